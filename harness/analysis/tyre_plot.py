"""The figure of a tyre's steady curves."""

from collections.abc import Mapping
from itertools import accumulate, pairwise

import numpy as np
from matplotlib.figure import Figure

from singletrack.harness.analysis.plots import FRONT, REAR
from singletrack.model.analysis.state_space import Array
from singletrack.model.analysis.tyre_rig import SWEEPS

_DEGREE = 180 / np.pi
_PANELS = (
    ("slip_ratio", "Slip ratio (%)", 100.0, "longitudinal_force", "Longitudinal force (N)"),
    ("slip_angle", "Slip angle (°)", _DEGREE, "lateral_force", "Lateral force (N)"),
    ("camber", "Camber (°)", _DEGREE, "lateral_force", "Lateral force (N)"),
)


def tyre_figure(curves: Mapping[str, Array], title: str) -> Figure:
    figure = Figure((13, 6.5), layout="constrained")
    figure.suptitle(f"{title}: the front tyre under {curves['load'][0]:.0f} N", parse_math=False)
    axes = figure.subplot_mosaic([[*SWEEPS], ["slip_ratio", "slip_angle moment", "camber moment"]])
    ends = pairwise(accumulate(map(len, SWEEPS.values()), initial=0))
    for (slip, label, factor, force, force_label), (first, last) in zip(_PANELS, ends, strict=True):
        along = curves[slip][first:last] * factor
        axes[slip].plot(along, curves[force][first:last], color=FRONT)
        axes[slip].set(xlabel=label, ylabel=force_label)
        if lower := axes.get(f"{slip} moment"):
            lower.plot(along, curves["aligning_moment"][first:last], color=REAR)
            lower.set(xlabel=label, ylabel="Aligning moment (N·m)")
    return figure
