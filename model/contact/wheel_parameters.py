"""What the contact and the tyre know of a wheel. The figures are those of the `mountain` tyre at 1.7 bar;
docs/tyres.md says which are measured."""

from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Vector
from singletrack.model.symbolic.records import UNWATCHED, Parameter, Record, State, Switch

REFERENCE_LOAD = 400.0
"""In N: about what a wheel carries, and the load at which a tyre's figures hold. The carcass states are the
deflections that would store the same energy at this load."""


class ContactLaw(Record):
    ideal_rolling = Switch(False, "Rigid wheels that neither slip nor lift, instead of tyres")


CONTACT_LAW = ContactLaw("")
IDEAL = CONTACT_LAW.ideal_rolling


class WheelParameters(Record):
    radius = Parameter(0.37, "m", (0.005, 1.5), "From the hub to the crown")
    crown_depth = Parameter(0.028, "m", (0.0, 0.2), "Radial semi-axis of the tyre's section")
    crown_half_width = Parameter(0.025, "m", (0.0, 0.2), "Lateral semi-axis of the tyre's section")
    mass = Parameter(2.0, "kg", (1e-4, 100.0), "Mass of the wheel")
    Ixx = Parameter(0.09, "kg.m2", (1e-9, 20.0), "Moment of inertia about a diameter")
    Iyy = Parameter(0.175, "kg.m2", (1e-9, 40.0), "Moment of inertia about the axle")
    radial_stiffness = Parameter(75e3, "N/m", (1e4, 1e9), "Normal force per deflection")
    radial_damping = Parameter(100.0, "N.s/m", (0.0, 1e5), "Normal force per rate of deflection")
    rim_clearance = Parameter(0.04, "m", (0.001, 1.0), "Deflection at which the tyre is pinched against the rim")
    rim_stiffness = Parameter(1e6, "N/m", (0.0, 1e8), "What the rim adds to radial_stiffness from there; 0 is no rim")
    slip_stiffness = Parameter(12.0, "1", (1.0, 1e4), "Longitudinal force per load and slip ratio, at 400 N")
    cornering_stiffness = Parameter(10.5, "1/rad", (1.0, 1e4), "Lateral force per load and slip angle, at 400 N")
    camber_stiffness = Parameter(0.91, "1/rad", (0.0, 3.0), "Lateral force per load and camber")
    relaxation_length = Parameter(0.158, "m", (0.005, 1.0), "Distance over which the tyre builds its force")
    carcass_damping = Parameter(0.003, "s", (1e-4, 0.05), "Damping of the carcass divided by its stiffness")
    pneumatic_trail = Parameter(0.0185, "m", (0.0, 0.1), "Lever of the slip force behind the contact, at 400 N")
    twisting_torque = Parameter(0.006, "m/rad", (0.0, 0.1), "Torque into the lean per load and camber")
    turn_slip_stiffness = Parameter(
        3.0, "1", (0.0, 100.0), "Torque against turning, per load, curvature and squared pneumatic trail"
    )
    sliding_friction = Parameter(0.75, "1", (0.1, 1.0), "Friction in a full skid, as a share of the peak")
    stiffness_load_sensitivity = Parameter(
        0.2, "1", (0.0, 0.9), "Share by which both slip stiffnesses fall per share of more load, at 400 N"
    )
    friction_load_sensitivity = Parameter(
        0.1, "1", (0.0, 0.9), "Share of the friction that a very high load loses; half of that is lost at 400 N"
    )
    rolling_resistance = Parameter(0.012, "1", (0.0, 0.3), "Resistance per load")

    carcass_x = State("m", "Deflection along the contact's x axis")
    carcass_y = State("m", "Deflection along the contact's y axis")
    slope_x = State("1", "First guess of the ground's slope", scale=UNWATCHED)
    slope_y = State("1", "First guess of the ground's slope", scale=UNWATCHED)

    @property
    def shape(self) -> Vector:
        return vector(self.radius, self.crown_depth, self.crown_half_width)
