"""The figure of a fit."""

from matplotlib.figure import Figure

from singletrack.harness.analysis.fitting.result import Fit
from singletrack.harness.analysis.plots import FRONT


def fit_figure(result: Fit, title: str) -> Figure:
    figure = Figure((13, 1 + 1.9 * len(result.measured)), layout="constrained")
    rows = figure.subplots(len(result.measured), sharex=True, squeeze=False)[:, 0]
    for axes, (name, measured) in zip(rows, result.measured.items(), strict=True):
        axes.plot(result.time, measured, ".", color="#868e96", markersize=2, label="measured")
        axes.plot(result.time, result.simulated[name], color=FRONT, linewidth=0.8, label="fitted")
        axes.set_ylabel(name)
        axes.margins(x=0)
    rows[0].set_title(title, parse_math=False)
    rows[0].legend(frameon=False, markerscale=4, loc="upper left", bbox_to_anchor=(1, 1))
    rows[-1].set_xlabel("Time (s)")
    return figure
