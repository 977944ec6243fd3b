"""All that a user's own part is written with. docs/parts.md shows how."""

from singletrack.model.bicycle.bicycle import Bicycle
from singletrack.model.bicycle.part import Part
from singletrack.model.bicycle.parts.rigid_body import RigidBody
from singletrack.model.bicycle.parts.wheel import TyreLaw
from singletrack.model.bicycle.solving.motion import Motion
from singletrack.model.contact.curve_tread import Slip
from singletrack.model.mechanics.joints import hinge, slide
from singletrack.model.mechanics.springs import linear_damper, linear_spring, stops
from singletrack.model.mechanics.vectors import X, Y, Z, point, vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import choose, clamp, larger, let, lookup, refuse_if, smaller
from singletrack.model.symbolic.records import Freedom, Input, Memory, Output, Outputs, Parameter, Point, State, Switch

__all__ = [
    "Bicycle", "Freedom", "Input", "Memory", "Motion", "Output", "Outputs", "Parameter", "Part", "Point", "RigidBody",
    "Scalar", "Slip", "State", "Switch", "TyreLaw", "Vector", "X", "Y", "Z", "choose", "clamp", "hinge", "larger",
    "let", "linear_damper", "linear_spring", "lookup", "point", "refuse_if", "slide", "smaller", "stops", "vector",
]  # fmt: skip
