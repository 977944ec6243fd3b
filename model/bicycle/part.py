"""A part of the bicycle, whether built in or a user's: its variables, and a few methods, all optional."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from singletrack.model.symbolic.algebra import Expression, Scalar
from singletrack.model.symbolic.records import Record

if TYPE_CHECKING:
    from singletrack.model.bicycle.bicycle import Bicycle
    from singletrack.model.bicycle.solving.motion import Motion


class Part(Record):
    """Vectors are in the frame's axes, and positions are from the frame's centre of mass. The methods run in order."""

    def storage(self) -> Mapping[Expression, int]:
        """The arrays that `prepare` fills, with their lengths."""
        return {}

    def buffers(self) -> Mapping[Expression, int]:
        """The arrays that `remember` keeps, with their lengths."""
        return {}

    def equip(self, bicycle: "Bicycle") -> None:
        """Before the bicycle is assembled: replaces one of its standard parts."""

    def prepare(self, bicycle: "Bicycle") -> None:
        """Once for each set of parameters: refuses those that are impossible together, and fills tables."""

    def initial(self, bicycle: "Bicycle") -> Mapping[Expression, Scalar]:
        """The states that do not start at zero. For a coordinate that settles, this is a guess."""
        return {}

    def act(self, bicycle: "Bicycle") -> None:
        """On the assembled bicycle: attaches further bodies, applies forces, and gives states their derivatives."""

    def observe(self, motion: "Motion") -> Sequence[Scalar]:
        """What `remember` needs to know of the motion."""
        return ()

    def remember(self, observed: Sequence[Expression], step: Expression) -> Mapping[Expression, Scalar]:
        """After each of the solver's steps: the next value of each `Memory` that changes."""
        return {}

    def report(self, motion: "Motion") -> None:
        """With the accelerations known: assigns the outputs."""
