"""The bicycle as the plan sees it: one rigid body and a steering assembly, standing at its sag."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from singletrack.model.analysis.rig import Rig
from singletrack.model.bicycle.layout import POSTURES, USUAL_LEG
from singletrack.model.symbolic.variables import Value

STEERED = ("handlebar", "fork", "front_wheel")


class Wheel(NamedTuple):
    radius: float
    crown: float
    """The radius of the tyre's section at its crown."""
    spin_inertia: float
    cornering_stiffness: float
    camber_stiffness: float
    pneumatic_trail: float
    twisting_torque: float
    rolling_resistance: float


class Machine(NamedTuple):
    """Places are ahead of and above the rear contact. Inertias are about the centre of mass."""

    gravity: float
    mass: float
    centre_x: float
    centre_z: float
    Ixx: float
    Iyy: float
    Izz: float
    Ixz: float
    moving_share: float
    """Of the mass, which shifts with the rider's body."""
    reach_back: float
    reach_forward: float
    reach_up: float
    wheelbase: float
    tilt: float
    fork_offset: float
    steered_moment: float
    """The mass that steers, times its distance ahead of the steer axis."""
    steer_inertia: float
    steer_damping: float
    drag: float
    rear: Wheel
    front: Wheel


def measured(rig: Rig, parameters: Mapping[str, Value], steer_inertia: float) -> Machine:
    """`rig` has the `parameters` and is upright on level ground. It is left standing still."""

    def number(name: str, default: float = 0.0) -> float:
        return float(parameters.get(name, default))

    rig.set({"initial.speed": 0.0})
    rear_x, front_x, pitch = rig.get(["rear_wheel.contact_x", "front_wheel.contact_x", "frame.pitch"]).tolist()
    bodies = [name.removesuffix(".mass") for name in parameters if name.endswith(".mass")]
    bodies = [body for body in bodies if f"{body}.z" in rig.variables]
    masses = np.array([number(f"{body}.mass") for body in bodies])
    x, z = (rig.get([f"{body}.{axis}" for body in bodies]) for axis in "xz")
    x, mass = x - rear_x, float(masses.sum())
    centre_x, centre_z = float(masses @ x / mass), float(masses @ z / mass)
    ahead, above = x - centre_x, z - centre_z

    def own(entry: str) -> float:
        """A wheel has no Izz, as it equals its Ixx."""
        return sum(number(f"{body}.{entry}", number(f"{body}.Ixx") if entry == "Izz" else 0.0) for body in bodies)

    posture = POSTURES[int(number("posture"))]
    leg = math.hypot(*(number(f"torso.pivot_{axis}") - number(f"drivetrain.bottom_bracket_{axis}") for axis in "xz"))
    size = min(leg / USUAL_LEG, 1.0)
    back, forward, up = (size * number(f"{posture}.reach_{way}") for way in ("back", "forward", "up"))
    moving = number("torso.mass") + number("pelvis.share") * number("frame.mass")
    design_tilt, wheelbase, front = (
        number("geometry.steer_axis_tilt"),
        front_x - rear_x,
        _wheel(parameters, "front_wheel"),
    )
    offset = front.radius * math.sin(design_tilt) - number("geometry.trail") * math.cos(design_tilt)
    tilt = design_tilt - pitch
    off_axis = (x - wheelbase) * math.cos(tilt) + (z - front.radius) * math.sin(tilt) + offset
    return Machine(
        gravity=number("gravity"),
        mass=mass,
        centre_x=centre_x,
        centre_z=centre_z,
        Ixx=own("Ixx") + float(masses @ above**2),
        Iyy=own("Iyy") + float(masses @ (ahead**2 + above**2)),
        Izz=own("Izz") + float(masses @ ahead**2),
        Ixz=own("Ixz") - float(masses @ (ahead * above)),
        moving_share=moving / mass if back else 0.0,
        reach_back=back,
        reach_forward=forward,
        reach_up=up,
        wheelbase=wheelbase,
        tilt=tilt,
        fork_offset=offset,
        steered_moment=float((masses * off_axis)[np.isin(bodies, STEERED)].sum()),
        steer_inertia=steer_inertia,
        steer_damping=number("steering.damping"),
        drag=number("aero.drag"),
        rear=_wheel(parameters, "rear_wheel"),
        front=front,
    )


def _wheel(parameters: Mapping[str, Value], wheel: str) -> Wheel:
    def number(name: str) -> float:
        return float(parameters[f"{wheel}.{name}"])

    def on_tyres(name: str, rigid: float = 0.0) -> float:
        return rigid if parameters["ideal_rolling"] else number(name)

    depth = number("crown_depth")
    return Wheel(
        radius=number("radius"),
        crown=min(number("crown_half_width") ** 2 / depth, number("radius") / 2) if depth else 0.0,
        spin_inertia=number("Iyy"),
        cornering_stiffness=on_tyres("cornering_stiffness", 1e9),
        camber_stiffness=on_tyres("camber_stiffness"),
        pneumatic_trail=on_tyres("pneumatic_trail"),
        twisting_torque=on_tyres("twisting_torque"),
        rolling_resistance=on_tyres("rolling_resistance"),
    )
