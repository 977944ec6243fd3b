"""What a fit has found, in words and as a bike file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from singletrack.harness.files.writing import replacing
from singletrack.model.analysis.state_space import Array

MARK = "# Written by singletrack fit."
VAGUE = 0.2
"""An uncertainty of this share of a parameter's size leaves it all but unknown."""
TANGLED, HOPELESSLY_TANGLED = 3.0, 30.0
"""By how much a parameter is less certain than if the others were known."""
PARTNERS = 0.7
"""The correlation from which two tangled parameters are named together."""


@dataclass(frozen=True)
class Fit:
    """Parameters found from a log."""

    values: dict[str, float]
    """By each name or pattern that was free."""
    uncertainties: dict[str, float]
    """One standard deviation."""
    correlations: Array
    indistinguishable: list[tuple[str, ...]]
    """Groups of parameters that the log cannot tell apart."""
    undetermined: list[str]
    """Other parameters of which it says next to nothing."""
    settled: bool
    time: Array
    measured: dict[str, Array]
    simulated: dict[str, Array]
    bike: dict[str, Any]
    """The table of a bike file with these values."""

    def misfit(self, name: str) -> float:
        """The RMS of measured less simulated."""
        return float(np.sqrt(np.nanmean((self.measured[name] - self.simulated[name]) ** 2)))

    def __str__(self) -> str:
        width = max(map(len, (*self.values, *self.measured)))
        lines = [f"{name:{width}}  {value:.5g} ± {self.uncertainties[name]:.2g}" for name, value in self.values.items()]
        for name, column in self.measured.items():
            share = self.misfit(name) / np.nanstd(column)
            lines.append(f"{name:{width}}  misses by {self.misfit(name):.2g} RMS, {share:.0%} of its own spread")
        lines += [f"The log cannot tell {' from '.join(group)}." for group in self.indistinguishable]
        lines += [f"The log says little of {name}." for name in self.undetermined]
        if not self.settled:
            lines.append("The search did not settle, so these values are not to be trusted.")
        return "\n".join(lines)

    def write(self, path: Path) -> None:
        heading = "".join(f"# {line}\n" for line in str(self).splitlines())
        with replacing(path, is_fitted_bike) as unfinished:
            unfinished.write_bytes(f"{MARK}\n{heading}{tomli_w.dumps(self.bike)}".encode())


def is_fitted_bike(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MARK)) == MARK.encode()


def doubts(names: list[str], covariance: Array, sizes: Array) -> tuple[list[tuple[str, ...]], list[str]]:
    """The groups that cannot be told apart, and the other parameters that are all but unknown."""
    from scipy.sparse.csgraph import connected_components

    spreads = np.sqrt(np.diagonal(covariance))
    correlations = covariance / np.outer(spreads, spreads)
    inflation, vague = np.sqrt(np.abs(np.diagonal(np.linalg.inv(correlations)))), spreads > VAGUE * sizes
    tangled = (inflation > HOPELESSLY_TANGLED) | (vague & (inflation > TANGLED))
    count, labels = connected_components((np.abs(correlations) > PARTNERS) & (tangled | tangled[:, None]))
    groups = [tuple(np.array(names)[labels == label].tolist()) for label in range(count)]
    alone = [name for name, is_vague in zip(names, vague, strict=True) if is_vague and (name,) in groups]
    return [group for group in groups if len(group) > 1], alone
