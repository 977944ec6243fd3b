"""The frequency weightings of ISO 2631-1, by which a vibration counts as much as a person minds it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from singletrack.model.mechanics.vectors import vector
from singletrack.model.symbolic.algebra import Scalar, Vector
from singletrack.model.symbolic.procedure import assign, let

_BUTTERWORTH = math.sqrt(0.5)


class Section(NamedTuple):
    """(b₂ s² + b₁ s + b₀) / (s² + ω s / Q + ω²)"""

    natural: float
    quality: float
    numerator: tuple[float, float, float]
    """From b₀."""

    def advance(self, state: Vector, signal: Scalar, step: Scalar) -> Scalar:
        """By the trapezoidal rule, which is stable at any step. `state` is a value and its first two derivatives."""
        (value, rate, change), damping, stiffness = state, self.natural / self.quality, self.natural**2
        value, rate = let("value", value + step * (rate + step / 4 * change)), let("rate", rate + step / 2 * change)
        softening = let("softening", 1 / (1 + step * (damping / 2 + step * stiffness / 4)))
        change = let("change", (signal - stiffness * value - damping * rate) * softening)
        following = let("following", vector(value + step**2 / 4 * change, rate + step / 2 * change, change))
        assign(state, following)
        return let("weighted", vector(*self.numerator).dot(following))


def _radians(hertz: float) -> float:
    return 2 * math.pi * hertz


def _transition(hertz: float) -> Section:
    """Above it, people feel velocity rather than acceleration."""
    return Section(_radians(hertz), 0.63, (_radians(hertz) ** 2, _radians(hertz), 0))


_BAND = (
    Section(_radians(0.4), _BUTTERWORTH, (0, 0, 1)),
    Section(_radians(100), _BUTTERWORTH, (_radians(100) ** 2, 0, 0)),
)
_UPWARD_STEP = Section(_radians(3.35), 0.91, (_radians(2.37) ** 2, _radians(2.37) / 0.91, 1))

VERTICAL = (*_BAND, _transition(12.5), _UPWARD_STEP)
"""Wk."""
HORIZONTAL = (*_BAND, _transition(2.0))
"""Wd."""


def weighted(sections: Sequence[Section], states: Sequence[Vector], signal: Scalar, step: Scalar) -> Scalar:
    """The next value of the weighted signal. The states move on by the step."""
    for section, state in zip(sections, states, strict=True):
        signal = section.advance(state, signal, step)
    return signal
