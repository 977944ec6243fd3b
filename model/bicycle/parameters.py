"""The bicycle's parameters. Their defaults are the `trail` preset.

The tyre figures are second-hand measurements of a 29 × 2.3 in tyre at 1.7 bar (docs/bikes.md has the credit).
Everything else is an estimate for a plausible trail bicycle with an 80 kg rider.
"""

import math

from singletrack.model.symbolic.variables import Variable, file_name, parameter, switch

WHEELS = ("rear_wheel", "front_wheel")
LINKS = ("frame", "lower_link", "coupler", "rocker")
"""The links of the rear four-bar, in the order in which parameters number them."""
PIVOTS = ("swingarm.pivot", "linkage.lower_joint", "linkage.upper_joint", "linkage.rocker_pivot")
"""The parameters that place the joint after each of those links."""

PLACE = (-5.0, 5.0)
FAR = (-1e7, 1e7)


def _point(prefix: str, x: float, z: float, what: str) -> list[Variable]:
    return [
        parameter(f"{prefix}_x", x, "m", PLACE, f"{what}, ahead of the rear contact"),
        parameter(f"{prefix}_z", z, "m", PLACE, f"{what}, above the ground"),
    ]


def _body(
    name: str, what: str, mass: float, centre: tuple[float, float], inertia: tuple[float, ...], lightest: float = 0.0
) -> list[Variable]:
    return [
        parameter(f"{name}.mass", mass, "kg", (lightest, 500.0), f"Mass of {what}"),
        *_point(f"{name}.com", *centre, "Centre of mass"),
        *(
            parameter(f"{name}.I{axis}{axis}", value, "kg.m2", (0.0, 200.0), f"Moment of inertia about {axis}")
            for axis, value in zip("xyz", inertia, strict=False)
        ),
        parameter(f"{name}.Ixz", inertia[3], "kg.m2", (-100.0, 100.0), "Entry of the inertia tensor, −∫xz dm"),
    ]


def _spring_and_damper(
    name: str, stiffness: float, preload: float, compression: float, rebound: float, knee: float, stop: float
) -> list[Variable]:
    return [
        switch(f"{name}.locked", False, "Locked at zero travel"),
        parameter(f"{name}.stiffness", stiffness, "N/m", (100.0, 1e7), "Spring rate at zero travel"),
        parameter(f"{name}.preload", preload, "m", (0.0, 0.2), "Shortening of the spring at zero travel"),
        parameter(f"{name}.progression", 0.0, "1", (0.0, 0.9), "Share of the air swept at full travel; 0 is a coil"),
        *(
            variable
            for way, damping in (("compression", compression), ("rebound", rebound))
            for variable in (
                parameter(f"{name}.{way}_damping", damping, "N.s/m", (0.0, 1e6), f"Low-speed {way}", tunable=True),
                parameter(
                    f"{name}.high_speed_{way}", 1.0, "1", (0.0, 10.0),
                    f"Slope above the knee, as a share of {way}_damping", tunable=True,
                ),
            )
        ),
        parameter(f"{name}.knee_speed", knee, "m/s", (1e-3, 10.0), "Where the high-speed slopes begin", tunable=True),
        parameter(f"{name}.stop_stiffness", stop, "N/m", (1e4, 1e9), "Stiffness of both end stops"),
    ]  # fmt: skip


def _wheel(name: str, mass: float, diametral: float, polar: float) -> list[Variable]:
    return [
        parameter(f"{name}.{key}", start, unit, limits, description)
        for key, start, unit, limits, description in (
            ("radius", 0.37, "m", (0.05, 1.0), "From the hub to the crown"),
            ("crown_depth", 0.028, "m", (0.0, 0.2), "Radial semi-axis of the tyre's section"),
            ("crown_half_width", 0.025, "m", (0.0, 0.2), "Lateral semi-axis of the tyre's section"),
            ("mass", mass, "kg", (0.05, 100.0), "Mass of the wheel"),
            ("Ixx", diametral, "kg.m2", (1e-4, 20.0), "Moment of inertia about a diameter"),
            ("Iyy", polar, "kg.m2", (1e-4, 40.0), "Moment of inertia about the axle"),
            ("radial_stiffness", 75e3, "N/m", (1e4, 1e9), "Normal force per deflection"),
            ("radial_damping", 100.0, "N.s/m", (0.0, 1e5), "Normal force per rate of deflection"),
            ("slip_stiffness", 12.0, "1", (1.0, 1e4), "Longitudinal force per load and slip ratio"),
            ("cornering_stiffness", 10.5, "1/rad", (1.0, 1e4), "Lateral force per load and slip angle"),
            ("camber_stiffness", 0.91, "1/rad", (0.0, 3.0), "Lateral force per load and camber"),
            ("relaxation_length", 0.158, "m", (0.005, 1.0), "Distance over which the tyre builds its force"),
            ("carcass_damping", 0.003, "s", (1e-4, 0.05), "Damping of the carcass divided by its stiffness"),
            ("pneumatic_trail", 0.0185, "m", (0.0, 0.1), "Lever of the slip force behind the contact"),
            ("twisting_torque", 0.006, "m/rad", (0.0, 0.1), "Torque into the lean per load and camber"),
            ("rolling_resistance", 0.012, "1", (0.0, 0.3), "Resistance per load"),
        )
    ]


def _link_number(name: str, start: int, limits: tuple[int, int], what: str) -> Variable:
    choices = ", ".join(f"{number} {LINKS[number]}" for number in range(limits[0], limits[1] + 1))
    return parameter(name, start, "", limits, f"The link that carries {what}: {choices}")


def _terrain_axis(axis: str) -> list[Variable]:
    return [
        parameter(f"terrain.amplitude_{axis}", 0.0, "m", (-100.0, 100.0), f"Height of the sine wave along {axis}"),
        parameter(f"terrain.wavenumber_{axis}", 0.0, "rad/m", (0.0, 300.0), "2π over its wavelength"),
        parameter(f"terrain.slope_{axis}", 0.0, "1", (-1.0, 1.0), f"Constant rise per metre along {axis}"),
    ]


PARAMETERS = [
    switch("ideal_rolling", False, "Rigid wheels that neither slip nor lift, instead of tyres"),
    parameter("gravity", 9.81, "m/s2", (0.0, 30.0), "Acceleration of gravity"),
    parameter("geometry.wheelbase", 1.2, "m", (0.3, 4.0), "Distance between the hubs"),
    parameter("geometry.trail", 0.115, "m", (-0.3, 0.5), "Steer axis ahead of the front contact, on the ground"),
    parameter("geometry.steer_axis_tilt", 0.42, "rad", (-0.5, 1.0), "Back from the vertical"),
    *_body("frame", "the frame with the rider's pelvis and legs", 40.0, (0.43, 0.85), (2.6, 3.2, 1.5, 0.4), 0.5),
    *_body("torso", "the rider's upper body", 45.0, (0.44, 1.34), (2.0, 2.0, 1.1, -0.6)),
    *_point("torso.pivot", 0.27, 1.08, "Hinge of the torso"),
    parameter("torso.lean_bandwidth", 12.0, "rad/s", (0.1, 100.0), "How quickly the torso follows lean_command"),
    *_body("handlebar", "the handlebar and the upper fork", 2.2, (0.9, 0.97), (0.09, 0.05, 0.06, 0.015)),
    parameter("steering.damping", 0.3, "N.m.s/rad", (0.0, 1e3), "Steering damper, or the rider's arms", tunable=True),
    parameter("steering.stop_angle", 1.3, "rad", (0.05, math.pi), "Where the steering meets its stop"),
    parameter("steering.stop_stiffness", 500.0, "N.m/rad", (0.0, 1e6), "Stiffness of the stop; 0 is no stop"),
    *_body("fork", "the sliding part of the fork", 1.4, (1.11, 0.54), (0.025, 0.024, 0.008, 0.007)),
    *_spring_and_damper("fork", 9500.0, 0.005, 350.0, 600.0, knee=0.3, stop=5e5),
    parameter("fork.max_travel", 0.15, "m", (0.005, 0.4), "Travel between the end stops"),
    *_body("swingarm", "the axle carrier, with all links", 1.6, (0.24, 0.42), (0.015, 0.04, 0.04, -0.005)),
    *_point("swingarm.pivot", 0.465, 0.41, "Main pivot, between frame and lower link"),
    switch("linkage.four_bar", False, "A four-bar linkage instead of a single pivot"),
    *_point("linkage.lower_joint", 0.065, 0.36, "Joint between lower link and coupler"),
    *_point("linkage.upper_joint", 0.36, 0.6, "Joint between coupler and rocker"),
    *_point("linkage.rocker_pivot", 0.47, 0.59, "Pivot between rocker and frame"),
    _link_number("linkage.axle_link", 1, (1, 2), "the rear axle"),
    _link_number("linkage.brake_link", 1, (1, 2), "the rear brake"),
    *_point("shock.frame", 0.615, 0.61, "First eye of the shock"),
    _link_number("shock.frame_link", 0, (0, 3), "the first eye"),
    *_point("shock.swingarm", 0.415, 0.58, "Second eye of the shock"),
    _link_number("shock.swingarm_link", 1, (1, 3), "the second eye"),
    *_spring_and_damper("shock", 90000.0, 0.001, 2500.0, 5000.0, knee=0.1, stop=4e6),
    parameter("shock.max_stroke", 0.055, "m", (0.002, 0.2), "Stroke between the end stops"),
    *_wheel("rear_wheel", 2.4, 0.095, 0.185),
    *_wheel("front_wheel", 2.0, 0.09, 0.175),
    switch("drivetrain.chain", True, "Drive by a chain and freewheel instead of a torque between frame and wheel"),
    *_point("drivetrain.bottom_bracket", 0.44, 0.34, "Crank axle"),
    parameter("drivetrain.chainring_radius", 0.0647, "m", (0.01, 0.2), "Pitch radius: 2.02 mm a tooth"),
    parameter("drivetrain.sprocket_radius", 0.0364, "m", (0.01, 0.2), "Pitch radius of the gear", tunable=True),
    parameter("aero.drag", 0.25, "kg/m", (0.0, 10.0), "Drag per squared air speed: ½ ρ Cd A", tunable=True),
    *_terrain_axis("x"),
    *_terrain_axis("y"),
    parameter("terrain.friction", 1.0, "1", (0.0, 3.0), "Friction coefficient of the tyres", tunable=True),
    file_name("terrain.file", "Height grid added to the ground: an absolute path, or a name in the FMU's resources"),
    parameter("initial.x", 0.0, "m", FAR, "Centre of mass of the frame"),
    parameter("initial.y", 0.0, "m", FAR, "Centre of mass of the frame"),
    parameter("initial.height", 0.0, "m", (0.0, 100.0), "A start in the air, above the settled one; needs tyres"),
    parameter("initial.yaw", 0.0, "rad", (-1e4, 1e4), "Heading, left from x"),
    parameter("initial.roll", 0.0, "rad", (-1.45, 1.45), "Tilt to the right"),
    parameter("initial.steer", 0.0, "rad", (-math.pi, math.pi), "Steer to the left"),
    parameter("initial.roll_rate", 0.0, "rad/s", (-20.0, 20.0), "Rate of the roll angle"),
    parameter("initial.steer_rate", 0.0, "rad/s", (-50.0, 50.0), "Rate of the steer angle"),
    parameter("initial.speed", 5.0, "m/s", (-50.0, 50.0), "Rear radius × spin rate, rolling without slip"),
    parameter("solver.max_step", 0.005, "s", (1e-6, 0.1), "Upper bound on the internal step", tunable=True),
    parameter(
        "solver.tolerance", 1e-5, "1", (1e-10, 1e-3),
        "Error allowed per step, in m and rad; ideal rolling takes a ten-thousandth of it", tunable=True,
    ),
]  # fmt: skip
