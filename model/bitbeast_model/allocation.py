"""Shares a core's memory among slots."""

from bisect import bisect
from dataclasses import dataclass

from .core import Capacity
from .image import Image


@dataclass(frozen=True)
class Place:
    slot: int
    rows: range
    neurons: range


class _Gaps:
    """The free addresses below `total`. `_edges` has the start and the stop of each gap in turn."""

    def __init__(self, total: int) -> None:
        self._edges = [0, total]

    def first(self, size: int) -> range | None:
        if not size:
            return range(0)
        gaps = zip(self._edges[::2], self._edges[1::2], strict=True)
        return next((range(at, at + size) for at, stop in gaps if stop - at >= size), None)

    def flip(self, stretch: range) -> None:
        """Take a stretch that is free, or free one that is taken."""
        for edge in (stretch.start, stretch.stop):
            if (at := bisect(self._edges, edge)) and self._edges[at - 1] == edge:
                del self._edges[at - 1]
            else:
                self._edges.insert(at, edge)


class Allocator:
    """Gives each network the first gap that is large enough, counting `from_top` or from 0."""

    def __init__(self, capacity: Capacity, *, from_top: bool = False) -> None:
        self._capacity, self._from_top = capacity, from_top
        self._gaps = [_Gaps(total) for total in (capacity.slots, capacity.rows, capacity.neurons)]
        self._taken: dict[int, tuple[range, range, range]] = {}

    def take(self, image: Image) -> Place | None:
        """A place for `image`, or None until another is released."""
        capacity, sizes = self._capacity, (1, len(image.rows), len(image.records))
        slots, rows, neurons = map(_Gaps.first, self._gaps, sizes)
        if slots is None or rows is None or neurons is None:
            return None
        place = Place(slots.start, rows, neurons)
        if self._from_top:
            mirrored = _mirrored(rows, capacity.rows), _mirrored(neurons, capacity.neurons)
            place = Place(capacity.slots - 1 - slots.start, *mirrored)
        self._taken[place.slot] = slots, rows, neurons
        self._flip(self._taken[place.slot])
        return place

    def release(self, slot: int) -> None:
        self._flip(self._taken.pop(slot))

    def _flip(self, stretches: tuple[range, ...]) -> None:
        for gaps, stretch in zip(self._gaps, stretches, strict=True):
            gaps.flip(stretch)


def _mirrored(taken: range, total: int) -> range:
    return range(total - taken.stop, total - taken.start)
