"""Detail on top of a grid: fine nodes that are stored only where they are needed. docs/terrain.md has the layout."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from singletrack.model.analysis.state_space import Array
from singletrack.model.contact.surface import PAGE, PATCH, PATCH_NODES, SECTION, TILE_REACH, LayerHeader
from singletrack.model.errors import SingletrackError

Nodes = NDArray[np.float32]
Keys = NDArray[np.int64]
"""Rows of a patch's column and row, counted from the ride's origin."""
MOST_NODES = 100_000_000
_BATCH = 32
"""Patches that are computed at once: enough for NumPy, and few enough for the processor's cache."""
_SNAPS = 16
"""Points that are within the same sixteenth of a patch count as one, in the search for patches."""
_NODE_NUMBERS = np.arange(PATCH_NODES) - 1


@dataclass
class Layer:
    cell: float
    place: str
    heading: float = 0.0
    """Of its rows."""
    beyond: Literal["nothing", "continues", "repeats"] = "nothing"
    """What lies outside the rectangle around its patches."""
    is_friction: bool = False
    """It adds to the share of the friction rather than to the height."""
    patches: dict[tuple[int, int], Nodes] = field(default_factory=dict)

    @classmethod
    def repeating(cls, nodes: Nodes, cell: float, place: str) -> "Layer":
        """From a whole number of patches' nodes."""
        layer = cls(cell, place, beyond="repeats")
        for row, column in np.ndindex(nodes.shape[0] // PATCH, nodes.shape[1] // PATCH):
            band = nodes.take(row * PATCH + _NODE_NUMBERS, 0, mode="wrap")
            layer.patches[column, row] = band.take(column * PATCH + _NODE_NUMBERS, 1, mode="wrap")
        return layer

    @property
    def _cells_per_metre(self) -> complex:
        """With the turn into its own axes, and rounded as the file holds it."""
        return complex(np.complex64(np.exp(-1j * self.heading) / self.cell))

    def near(self, x: Array, y: Array, margin: float) -> Keys:
        """The patches that hold any node within `margin` of these points."""
        places = (np.ravel(x) + 1j * np.ravel(y)) * self._cells_per_metre / PATCH
        places = np.unique(np.round(places * _SNAPS)) / _SNAPS
        reach = (margin / self.cell + 2) / PATCH + 0.5 / _SNAPS
        shifts = np.linspace(-reach, reach, math.ceil(2 * reach) + 1)
        found = np.unique(
            [np.floor(places.real + east) + 1j * np.floor(places.imag + north) for east in shifts for north in shifts]
        )
        self.check_size(len(self.patches) + len(found))
        return np.column_stack([found.real, found.imag]).astype(np.int64)

    def check_size(self, patches: float) -> None:
        if patches * PATCH_NODES**2 > MOST_NODES:
            raise SingletrackError(
                f"{self.place}: its detail at {self.cell:g} m takes more than the limit of {MOST_NODES:,} nodes"
            )

    def batches(self, keys: Keys) -> Iterator[tuple[Array, Array, list[Nodes]]]:
        """The x and y of some patches' nodes, and their values, to be changed in place."""
        for first in range(0, len(keys), _BATCH):
            batch = keys[first : first + _BATCH]
            column, row = (PATCH * batch[:, axis, None] + _NODE_NUMBERS for axis in (0, 1))
            places = (column[:, None, :] + 1j * row[:, :, None]) / self._cells_per_metre
            blank = np.zeros((PATCH_NODES, PATCH_NODES), np.float32)
            yield places.real, places.imag, [self.patches.setdefault((c, r), blank.copy()) for c, r in batch.tolist()]

    def add(self, keys: Keys, heights: Callable[[Array, Array], Array]) -> None:
        for x, y, patches in self.batches(keys):
            for patch, values in zip(patches, np.broadcast_to(heights(x, y), x.shape), strict=True):
                patch += values

    def sections(self, start: int) -> tuple[LayerHeader, list[list[Nodes]]]:
        """Its directory, its pages and its patches, which begin `start` sections into the table."""
        keys, stored = np.array(list(self.patches)), dict[bytes, int]()
        numbers = [stored.setdefault(patch.tobytes(), len(stored) + 1) for patch in self.patches.values()]
        low, high, entry_keys, entries = self._entries(keys, numbers)

        page_keys, within = np.divmod(entry_keys - low, PAGE)
        directory = np.zeros((high - low)[::-1] // PAGE + 1, np.float32)
        used, page = np.unique(np.ravel_multi_index(page_keys.T[::-1], directory.shape), return_inverse=True)
        directory.reshape(-1)[used] = np.arange(1, len(used) + 1)
        pages = np.zeros((len(used) + 1, PAGE, PAGE, entries.shape[1]), np.float32)
        pages[page + 1, within[:, 1], within[:, 0]] = entries

        sections = [[directory], [pages], [np.frombuffer(patch, np.float32) for patch in stored]]
        starts = start + np.cumsum([0, *map(_section_count, sections)])
        header = LayerHeader(
            cosine=self._cells_per_metre.real,
            sine=-self._cells_per_metre.imag,
            first_column=low[0] * PATCH,
            first_row=low[1] * PATCH,
            columns=(high[0] - low[0] + 1) * PATCH,
            rows=(high[1] - low[1] + 1) * PATCH,
            repeats=self.beyond == "repeats",
            is_friction=self.is_friction,
            page_columns=directory.shape[1],
            directory=starts[0],
            pages=starts[1],
            patches=starts[2],
        )
        return header, sections

    def _entries(self, keys: Keys, numbers: list[int]) -> tuple[Keys, Keys, Keys, Array]:
        """The corners of the layer; and for each patch and its neighbours, its number and the bounds around it."""

        def bounds(patch: Nodes) -> tuple[float, float]:
            rises = (np.abs(patch[1:] - patch[:-1]).max(), np.abs(patch[:, 1:] - patch[:, :-1]).max())
            return patch.max(), math.hypot(*rises) / self.cell

        reach = math.ceil(TILE_REACH / self.cell / PATCH)
        low, high = keys.min(0), keys.max(0)
        around = keys + np.array(list(itertools.product(range(-reach, reach + 1), repeat=2)))[:, None]
        if self.beyond == "nothing":
            low, high = low - reach - 1, high + reach + 1
        around = around % (high + 1) if self.beyond == "repeats" else around.clip(low, high)
        flat, where = np.unique(around[..., 0] + 1j * around[..., 1], return_inverse=True)
        where, entries = where.reshape(len(around), -1), np.zeros((len(flat), 3))
        entries[where[len(around) // 2], 0] = numbers
        own = np.array([bounds(patch) for patch in self.patches.values()])
        for neighbours in where:
            np.maximum.at(entries[:, 1:], neighbours, own)
        return low, high, np.column_stack([flat.real, flat.imag]).astype(np.int64), entries


def _section_count(blocks: Sequence[Nodes]) -> int:
    return math.ceil(sum(block.size for block in blocks) / SECTION)


def packed(layers: Sequence[Layer], start: int) -> list[Nodes]:
    """What follows the first `start` numbers of a grid's table: the layers' headers, and then their sections."""
    headers = np.zeros((len(layers), len(LayerHeader._fields)), np.float32)
    blocks, length = [headers], start + headers.size
    for header, layer in zip(headers, layers, strict=True):
        header[:], sections = layer.sections(math.ceil(length / SECTION))
        for section in sections:
            blocks += [padding := np.zeros(-length % SECTION, np.float32), *section]
            length += padding.size + sum(block.size for block in section)
    return blocks
