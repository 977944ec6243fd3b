"""The modes of a linear bicycle, by name."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from singletrack.model.analysis.linear import Linearisation
from singletrack.model.analysis.state_space import Array, StateSpace

Eigenvalues = NDArray[np.complex128]

CONTROLLER = "controller"
"""The name of its states, and of the modes that are mostly theirs."""
LATERAL_MODES = ("weave", "capsize", "castering", "wobble", "tyre", "flex", "path", CONTROLLER)
PLACE = ("rear_wheel.contact_x", "rear_wheel.contact_y", "frame.yaw")
"""On level ground nothing depends on these, so each would only add an eigenvalue of zero."""
SLOWEST_HOP = 40.0
"""In rad/s. A wheel between its tyre and its spring hops at about 100."""
_IN_PLANE_MODES = {
    "speed": ("speed",),
    "suspension": ("frame.z", "frame.vz", "frame.pitch", "frame.pitch_rate"),
    "wheel hop": ("rear_wheel.travel", "rear_wheel.travel_rate", "fork.travel", "fork.rate"),
    "wheel spin": tuple(n for w in ("rear", "front") for n in (f"{w}_wheel.spin_rate", f"state.{w}_wheel.carcass_x")),
}
_WHIPPLE = ("frame.roll", "steer_angle", "frame.roll_rate", "steer_rate")


class Spectrum(NamedTuple):
    states: tuple[str, ...]
    values: Eigenvalues
    shares: Array
    """In each eigenvalue's column, how much each state takes part in it, whatever their units."""

    def share_of(self, names: tuple[str, ...]) -> Array:
        return np.asarray(self.shares[np.isin(self.states, names)].sum(axis=0))

    def only(self, chosen: NDArray[np.bool_]) -> "Spectrum":
        return self._replace(values=self.values[chosen], shares=self.shares[:, chosen])


def spectrum(states: tuple[str, ...], matrix: Array) -> Spectrum:
    values, shapes = np.linalg.eig(matrix)
    shares = np.abs(shapes * np.linalg.pinv(shapes).T)
    return Spectrum(states, values.astype(complex), shares / shares.sum(axis=0))


def in_heading_axes(model: StateSpace) -> StateSpace:
    """With the side velocity square to the heading, so that only the place depends on the heading."""
    if "frame.vy" not in model.states:
        return model
    side, heading = model.states.index("frame.vy"), model.states.index("frame.yaw")
    forth, back = np.eye(len(model.states)), np.eye(len(model.states))
    forth[side, heading], back[side, heading] = -model.speed, model.speed
    return replace(model, A=forth @ model.A @ back, B=forth @ model.B, C=model.C @ back)


def free_motion(model: StateSpace, driven: tuple[str, ...] = ()) -> Spectrum:
    """With the inputs held, and without place, heading and the `driven` states."""
    kept = in_heading_axes(model).select([name for name in model.states if name not in (*PLACE, *driven)])
    return spectrum(kept.states, kept.A)


def is_lateral(modes: Spectrum, linear: Linearisation) -> NDArray[np.bool_]:
    """Judged by the bicycle's own states."""
    return modes.share_of(linear.lateral_states) > (1 - modes.share_of((CONTROLLER,))) / 2


def named(modes: Spectrum, linear: Linearisation, no_slip: StateSpace) -> Iterator[tuple[str, complex]]:
    """`no_slip` is the steering model of the same bicycle in ideal rolling."""
    others = np.zeros(len(modes.values), bool)
    for name, states in (("path", PLACE), ("driven", linear.driven_states), (CONTROLLER, (CONTROLLER,))):
        theirs = (modes.share_of(states) > 0.5) & ~others
        yield from ((name, value) for value in modes.values[theirs])
        others |= theirs
    lateral = is_lateral(modes, linear)
    yield from _lateral_names(modes.only(lateral & ~others), _whipple_modes(no_slip))
    yield from _in_plane_names(modes.only(~lateral & ~others))


def _whipple_modes(no_slip: StateSpace) -> list[tuple[str, complex]]:
    """The four modes of roll and steer, by the order of their eigenvalues."""
    modes = free_motion(no_slip)
    values = np.sort(modes.values[np.argsort(np.abs(modes.values) / (modes.share_of(_WHIPPLE) + 1e-30))[:4]])
    names = ["castering", "capsize", "weave", "weave"]
    if np.count_nonzero(values.imag) == 2:
        unpaired = iter(names)
        names = ["weave" if value.imag else next(unpaired) for value in values]
    return list(zip(names, values, strict=True))


def _lateral_names(modes: Spectrum, whipple: list[tuple[str, complex]]) -> Iterator[tuple[str, complex]]:
    """The Whipple bicycle's names go to the nearest eigenvalues. Of the other oscillations, wobble steers most."""
    from scipy.optimize import linear_sum_assignment

    values = modes.values
    flexing = modes.share_of(tuple(name for name in modes.states if name.startswith("state.flex."))) > 0.5
    names = np.where(flexing, "flex", "tyre").astype(object)
    nearest = linear_sum_assignment(np.abs(values[:, None] - [value for _, value in whipple]))
    for ours, theirs in zip(*nearest, strict=True):
        name, value = whipple[theirs]
        # Where castering has merged with a tyre mode into an oscillation, it is no longer itself.
        if name != "castering" or value.imag or not values[ours].imag:
            names[ours] = name
    if (ringing := np.isin(names, ("tyre", "flex")) & (values.imag != 0)).any():
        wobble = values[np.argmax(np.where(ringing, modes.share_of(("steer_rate",)), -1))]
        names[(values == wobble) | (values == wobble.conjugate())] = "wobble"
    return zip(names, values, strict=True)


def _in_plane_names(modes: Spectrum) -> Iterator[tuple[str, complex]]:
    """By the states that take most part. Those of a part give its name: `state.pelvis.…` gives `pelvis`."""
    groups = dict(_IN_PLANE_MODES)
    for state in modes.states:
        if state.startswith("state.") and not any(state in members for members in groups.values()):
            part = state.split(".")[1].removesuffix("_rate")
            groups[part] = (*groups.get(part, ()), state)
    leading = np.argmax([modes.share_of(members) for members in groups.values()], axis=0)
    for value, name in zip(modes.values, np.array(list(groups))[leading].tolist(), strict=True):
        cannot_hop = "frame.z" not in modes.states or abs(value) < SLOWEST_HOP
        yield "suspension" if name == "wheel hop" and cannot_hop else name, value
