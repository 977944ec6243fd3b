"""The figure of the modes against speed."""

import numpy as np
from matplotlib.figure import Figure

from singletrack.harness.analysis.modes import Stability
from singletrack.harness.analysis.plots import FRONT, REAR, THIRD

COLOURS = {
    "weave": FRONT, "capsize": REAR, "castering": THIRD, "wobble": "#9c36b5", "tyre": "#868e96", "flex": "#f59f00",
    "path": "#0c8599", "controller": "#212529",
}  # fmt: skip


def stability_figure(result: Stability, title: str) -> Figure:
    figure = Figure((11, 8), layout="constrained")
    growth, frequency = figure.subplots(2, sharex=True, height_ratios=(3, 2))
    for name, colour in COLOURS.items():
        if modes := [mode for mode in result.modes if mode.name == name]:
            speeds, values = np.array([mode.speed for mode in modes]), np.array([mode.eigenvalue for mode in modes])
            growth.plot(speeds, values.real, ".", color=colour, markersize=4, label=name)
            ringing = values.imag > 0
            frequency.plot(speeds[ringing], values.imag[ringing] / (2 * np.pi), ".", color=colour, markersize=4)
    for number, (low, high) in enumerate(result.self_stable):
        for axes in (growth, frequency):
            axes.axvspan(low, high, color=THIRD, alpha=0.12, linewidth=0, label=None if number else "stable")
    growth.axhline(0, color="black", linewidth=0.8)
    growth.set(ylabel="Real part (1/s)", ylim=(max(growth.get_ylim()[0], -30), None))
    growth.set_title(f"{title}: lateral modes. {result.verdict()}", parse_math=False)
    growth.legend(frameon=False, markerscale=3, loc="upper left", bbox_to_anchor=(1, 1))
    frequency.set(xlabel="Speed (m/s)", ylabel="Frequency (Hz)", ylim=(0, None))
    frequency.margins(x=0)
    return figure
