"""Which parts a bicycle has beyond the standard ones. Each configuration is its own FMU. Nothing here needs SymPy."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from singletrack.model.mechanics.linkage_graph import Graph

_BODY = "(frame|pelvis|torso|handlebar|fork|swingarm)"
OPTIONAL_PARTS = {
    "flex": "flex.Flex",
    "(fork|shock)_dyno": "dyno.Dyno",
    "(steer|front|rear)_motor": "actuators.LaggedMotor",
    "host_ground": "host_ground.HostGround",
    "brakes": "actuators.LaggedBrakes",
    "steer_servo": "actuators.SteerServo",
    f"{_BODY}_push[2-9]?": "actuators.Push",
    f"{_BODY}_imu[2-9]?": "sensors.Imu",
    "(front|rear)_encoder": "sensors.Encoder",
}
"""From a pattern of names to the class, in `optional/`, of the parts that go by those names."""


def optional_class(name: str) -> str | None:
    return next((kind for pattern, kind in OPTIONAL_PARTS.items() if re.fullmatch(pattern, name)), None)


class PartFile(NamedTuple):
    """A user's file of parts. It goes by its text, so that it can be sent to another machine."""

    name: str
    source: str


@dataclass(frozen=True)
class Configuration:
    optional: tuple[str, ...] = ()
    """The names of the built-in optional parts, sorted."""
    files: tuple[PartFile, ...] = ()
    linkage: Graph | None = None
    """Of the rear suspension, unless it is a single pivot or a four-bar."""

    def naming(self, variables: Iterable[str]) -> "Configuration":
        """With each optional part that one of these variables belongs to."""
        named = {name.strip().lower().partition(".")[0] for name in variables if "." in name}
        return replace(self, optional=tuple(sorted({*self.optional, *filter(optional_class, named)})))

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()
