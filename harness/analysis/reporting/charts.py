"""The report's plots, each with all rides in it."""

import html
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from plotly import graph_objects as go
from plotly.subplots import make_subplots

from singletrack.harness.analysis.reporting.rides import LOADS, RATES, TRAVELS, Ride
from singletrack.harness.runs.suspension_figures import FIGURES
from singletrack.model.analysis.state_space import Array

COLOURS = ("#1971c2", "#d9480f", "#2f9e44", "#9c36b5", "#e67700", "#0c8599", "#c2255c", "#495057")
MOST_POINTS = 20_000
"""Of a curve over time. A longer ride shows the highest and lowest value of each stretch."""
_BINS = 48
_MILLIMETRES = 1e3
_EVENTS = {"bottom_outs": ("bottom-out", "triangle-down"), "rim_strikes": ("rim strike", "x")}


class Chart(NamedTuple):
    title: str
    explanation: str
    figure: Any


class _Panels:
    """Plots side by side or one above another, in which each ride keeps its colour and one entry of the legend."""

    def __init__(self, rides: Sequence[Ride], titles: Sequence[str], stacked: bool = False) -> None:
        self._rides, self._stacked, self._listed = rides, stacked, set[int]()
        shape = (len(titles), 1) if stacked else (1, len(titles))
        self.figure = make_subplots(*shape, shared_xaxes=stacked, subplot_titles=titles, vertical_spacing=0.07)
        self.figure.update_layout(
            template="simple_white",
            height=90 + 190 * len(titles) if stacked else 380,
            margin={"l": 60, "r": 20, "t": 70, "b": 50},
            legend={"orientation": "h", "x": 0, "yref": "container", "y": 1, "yanchor": "top"},
        )
        self.figure.update_annotations(font_size=14)

    def add(self, panel: int, number: int, x: Array, y: Array, **style: Any) -> None:
        """Plotly reads some markup in names, so they are escaped."""
        name, colour = html.escape(self._rides[number].name, quote=False), COLOURS[number]
        trace = go.Scatter(
            x=x.astype(np.float32), y=y.astype(np.float32), name=name, legendgroup=str(number),
            showlegend=number not in self._listed, marker_color=colour, **{"mode": "lines", "line_width": 1.5} | style,
        )  # fmt: skip
        self.figure.add_trace(trace, **self._place(panel))
        self._listed.add(number)

    def label(self, panel: int, x: str, y: str) -> None:
        self.figure.update_xaxes(title_text=x, **self._place(panel))
        self.figure.update_yaxes(title_text=y, **self._place(panel))

    def _place(self, panel: int) -> dict[str, int]:
        return {"row": panel + 1, "col": 1} if self._stacked else {"row": 1, "col": panel + 1}


def charts(rides: Sequence[Ride]) -> Iterator[Chart]:
    """Those that have something to show."""
    every = [
        Chart(
            "Travel",
            "How much of the time each wheel spends at each depth.",
            _histograms(rides, TRAVELS, "Travel (mm)", _MILLIMETRES),
        ),
        Chart(
            "Shaft speed",
            "At the wheel. Compression is positive, and rebound negative.",
            _histograms(rides, RATES, "Speed (m/s)", 1),
        ),
        Chart(
            "Balance",
            "Each point pairs the same percentile of front and rear. On the dotted line, both ends work alike.",
            _balance(rides),
        ),
        Chart(
            "Tyre load",
            "The narrower, the steadier the grip. At zero the wheel is in the air.",
            _histograms(rides, LOADS, "Normal force (N)", 1),
        ),
        Chart("The ride", "Triangles mark bottom-outs, and crosses rim strikes.", _histories(rides)),
    ]
    return (chart for chart in every if chart.figure.data)


def _having(rides: Sequence[Ride], column: str) -> dict[int, Array]:
    return {number: ride.columns[column] for number, ride in enumerate(rides) if column in ride.columns}


def _histograms(rides: Sequence[Ride], columns: Mapping[str, str], label: str, factor: float) -> Any:
    """All on the same bins, which leave out the rarest values."""
    panels = _Panels(rides, [end.capitalize() for end in columns])
    samples = [_having(rides, column) for column in columns.values()]
    ranges = [np.percentile(values, (0.1, 99.9)) for of_end in samples for values in of_end.values()]
    edges = np.histogram_bin_edges(np.ravel(ranges), _BINS)
    for panel, of_end in enumerate(samples):
        for number, values in of_end.items():
            shares = 100 * np.histogram(values, edges)[0] / len(values)
            panels.add(panel, number, edges * factor, np.append(shares, 0), line_shape="hv")
        panels.label(panel, label, "Time (%)")
    return panels.figure


def _balance(rides: Sequence[Ride]) -> Any:
    panels, percentiles = _Panels(rides, ["Travel (mm)", "Speed (m/s)"]), np.linspace(1, 99, 50)
    for panel, (columns, factor) in enumerate(((TRAVELS, _MILLIMETRES), (RATES, 1))):
        rears, fronts, reached = _having(rides, columns["rear"]), _having(rides, columns["front"]), []
        for number in sorted(rears.keys() & fronts):
            reached += [np.percentile(end[number], percentiles) * factor for end in (rears, fronts)]
            panels.add(panel, number, *reached[-2:], mode="lines+markers", marker_size=4)
        if reached:
            low, high, dotted = np.min(reached), np.max(reached), {"dash": "dot", "color": "grey", "width": 1}
            panels.figure.add_shape(
                type="line", x0=low, y0=low, x1=high, y1=high, line=dotted, opacity=1, row=1, col=panel + 1
            )
        panels.label(panel, "Rear", "Front")
    return panels.figure


def _histories(rides: Sequence[Ride]) -> Any:
    rows = [
        *((f"{end.capitalize()} travel", column, "mm", _MILLIMETRES) for end, column in TRAVELS.items()),
        *((f"{end.capitalize()} tyre load", column, "N", 1) for end, column in LOADS.items()),
        ("Vertical acceleration of the rider", "pelvis.az", "m/s²", 1),
    ]
    rows = [row for row in rows if _having(rides, row[1])]
    panels, ends = _Panels(rides, [row[0] for row in rows], stacked=True), {name: end for end, name in TRAVELS.items()}
    for panel, (_, column, unit, factor) in enumerate(rows):
        for number, values in _having(rides, column).items():
            time, shown = rides[number].columns["time"], _extremes(values)
            panels.add(panel, number, time[shown], values[shown] * factor, line_width=1)
            for happened, word, symbol in _events(rides[number], ends[column]) if column in ends else ():
                style = {"mode": "markers", "marker_symbol": symbol, "marker_size": 11, "hovertext": word}
                panels.add(panel, number, time[happened], values[happened] * factor, **style)
        panels.label(panel, "Time (s)" if panel == len(rows) - 1 else "", unit)
    return panels.figure


def _events(ride: Ride, end: str) -> Iterator[tuple[Any, str, str]]:
    for name, (word, symbol) in _EVENTS.items():
        if (count := ride.columns.get(FIGURES[f"{end}_{name}"].output)) is not None and count.any():
            yield np.flatnonzero(np.diff(count) > 0)[:MOST_POINTS] + 1, word, symbol


def _extremes(values: Array) -> Any:
    """The rows to draw."""
    if len(values) <= MOST_POINTS:
        return np.arange(len(values))
    length = -(-2 * len(values) // MOST_POINTS)
    stretches = np.pad(values, (0, -len(values) % length), "edge").reshape(-1, length)
    return np.unique(np.arange(len(stretches)) * length + [stretches.argmin(1), stretches.argmax(1)])
