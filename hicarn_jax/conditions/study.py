"""The libraries of two conditions, opened and checked before any work."""

import dataclasses
import itertools
import os
import re
import threading
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from hicarn_jax.common.chroms import Chroms
from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.lengths import Length
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.bins import Bins
from hicarn_jax.contacts.chromosomes import shared_chroms
from hicarn_jax.contacts.contact_map import ContactMap, lengthened
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.io.read import MapSource, open_map
from hicarn_jax.io.sources import MapSources, labels_of, listed, unequal_depths

SIDES = ("A", "B")


@dataclasses.dataclass(frozen=True)
class Study:
    """`maps`, `names` and `sides` (0 for A, 1 for B) are by library, and `labels` by condition.

    `spellings` has, for each chromosome to compare, each library's name for it.
    """

    maps: list[ContactMap]
    names: list[str]
    sides: np.ndarray
    labels: list[str]
    spellings: dict[str, list[str]]
    _reading: threading.Lock = dataclasses.field(default_factory=threading.Lock)

    @classmethod
    def open(
        cls,
        conditions: tuple[MapSources, MapSources],
        labels: Sequence[str] | None,
        resolution: Length | None,
        chroms: Chroms,
    ) -> "Study":
        first, second = map(_libraries, conditions)
        if not (first and second):
            raise InputError("each condition needs a map, as in `hicarn compare A1,A2 B1,B2`.")
        if labels and not len(labels) == len(set(labels)) == 2:
            raise InputError(
                f"give 2 different labels, one for each condition, not {listing(labels)}."
            )
        maps = [open_map(source, resolution, chroms) for source in first + second]
        _refuse_other_bins(maps)
        unequal_depths(maps)
        for one in maps:
            one.refuse_enhanced()
        maps = [lengthened(one, maps) for one in maps]
        names, sides = labels_of(first + second), np.repeat([0, 1], [len(first), len(second)])
        labels = labels or _condition_names([names[: len(first)], names[len(first) :]])
        study = cls(maps, names, sides, list(labels), shared_chroms(maps, chroms))
        for pair in itertools.combinations(range(len(maps)), 2):
            study._refuse_copies(*pair)
        return study

    @property
    def bins(self) -> Bins:
        return self.maps[0].bins

    def libraries(self, side: int) -> list[int]:
        return np.flatnonzero(self.sides == side).tolist()

    def band(self, library: int, chrom: str, width: int) -> Band:
        """Its reads, without hot pixels. Any thread may ask."""
        with self._reading:
            band = self.maps[library].band(self.spellings[chrom][library], width, raw=True)
        return tamed(band)

    def _counts(self, library: int) -> Iterator[np.ndarray]:
        for names in self.spellings.values():
            yield from (
                chunk.value for chunk in self.maps[library].pixels(names[library], raw=True)
            )

    def _refuse_copies(self, *pair: int) -> None:
        """Different libraries part in their first pixels, so little is read."""
        chunks = itertools.zip_longest(*map(self._counts, pair))
        first = next(chunks, None)
        if first and all(itertools.starmap(np.array_equal, itertools.chain([first], chunks))):
            paths = dict.fromkeys(self.maps[one].path for one in pair)
            raise InputError(
                f"the same map is given twice ({listing(paths)}). Give each library once: a copy "
                "agrees with it as no replicate does."
            )


def _libraries(condition: MapSources) -> list[MapSource]:
    """Text lists them with commas, unless it is one file's name."""
    if isinstance(condition, str) and not os.path.exists(condition):
        return [name.strip() for name in condition.split(",") if name.strip()]
    return listed(condition)


def _refuse_other_bins(maps: Iterable[ContactMap]) -> None:
    sizes = {one.bins.resolution: one.path for one in maps}
    if len(sizes) > 1:
        each = listing(f"{size:,} bp in {path}" for size, path in sizes.items())
        raise InputError(
            f"the maps have bins of different sizes: {each}. Bin them alike, or pass "
            f"--resolution={np.lcm.reduce(list(sizes))} to sum them to one size."
        )


def _condition_names(names: list[list[str]]) -> list[str]:
    """One library's name, or the words that several start with; if that will not do, A and B."""
    starts = []
    for own in names:
        ends = [gap.start() for gap in re.finditer(r"[_\-. ]|$", own[0])]
        shared = [end for end in ends if len({name[: end + 1] for name in own}) == 1]
        starts.append(own[0][: max(shared, default=0)])
    return starts if all(starts) and starts[0] != starts[1] else list(SIDES)
