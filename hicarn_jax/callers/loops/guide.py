"""Peaks as a guide to one map: what they say of each candidate, and how far the reads agree."""

import dataclasses
import logging

import numpy as np
import pandas as pd

from hicarn_jax.callers.loops.prior import TRACKS, Pairs, Sites, peaks_per_mb
from hicarn_jax.common.arrays import moving_sums
from hicarn_jax.common.tables import Source
from hicarn_jax.common.tracks.files import Tracks
from hicarn_jax.common.tracks.placing import MisplacedError
from hicarn_jax.common.tracks.reading import read_sites
from hicarn_jax.contacts.contact_map import SIZES_INFERRED, ContactMap

_HOPEFUL_CHANCE = 0.01  # such a pair is a candidate, whether or not the reads have a summit there
_RADIUS, _DOT_RADIUS = 3, 2
_FLOOR = 1e-3
_LONGEST_CHROM = 1 << 40  # for a map that does not know where its chromosomes end
_CONTROL_STEPS = range(-40, 41, 5)
_SHARES = np.linspace(0, 0.98, 50)
_USUAL_SHARE = 0.95  # of a map's loops, that the peaks of its own cells explain
_LEAST_SHARE, _LEAST_EVIDENCE = 0.35, 6.0  # the second is a log likelihood ratio

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True)
class Guide:
    """Each track's peaks, by chromosome, and their number per Mb. It is false with none."""

    peaks: dict[str, dict[str, pd.DataFrame]] = dataclasses.field(default_factory=dict)
    densities: dict[str, float] = dataclasses.field(default_factory=dict)

    @classmethod
    def read(cls, tracks: Tracks | None, motifs: Source | None, contacts: ContactMap) -> "Guide":
        """Peaks of another build give a warning and no guide. Other faults are errors."""
        sizes, name = contacts.bins.sizes, str(contacts.path)
        if SIZES_INFERRED.keys() & contacts.metadata.keys():
            sizes = dict.fromkeys(sizes, _LONGEST_CHROM)
        try:
            return cls.of(read_sites(tracks or {}, sizes, motifs=motifs, known=TRACKS, name=name))
        except MisplacedError as error:
            _log.warning(f"The tracks are not used. {error.with_flags}")
            return cls()

    @classmethod
    def of(cls, tracks: dict[str, pd.DataFrame]) -> "Guide":
        peaks: dict[str, dict[str, pd.DataFrame]] = {}
        for track, table in tracks.items():
            for chrom, own in table.groupby("chrom"):
                peaks.setdefault(str(chrom), {})[track] = own
        return cls(peaks, {track: peaks_per_mb(table) for track, table in tracks.items()})

    def __bool__(self) -> bool:
        return bool(self.peaks)

    def pairs(self, chrom: str, start: int = 0) -> Pairs | None:
        """With positions counted from `start`. None on a chromosome that has no peaks."""
        if chrom not in self.peaks:
            return None
        pairs = Sites(self.peaks[chrom], self.densities).likely_pairs()
        return pairs._replace(positions=pairs.positions - start)


class PriorBand:
    """The loops that peaks expect in each pixel of a band, under `width` bins from the diagonal."""

    def __init__(self, pairs: Pairs, length: int, separations: range, resolution: int) -> None:
        bins = pairs.positions // resolution
        span = bins[:, 1] - bins[:, 0]
        inside = (bins[:, 0] >= 0) & (bins[:, 1] < length) & (span < separations.stop)
        chance = pairs.chance[inside]
        self.hopeful = bins[inside][
            (chance > _HOPEFUL_CHANCE) & (span[inside] >= separations.start)
        ]
        # By diagonal, with margins, and each pair shared among its four nearest pixels.
        self._band = np.zeros(
            (separations.stop + 4 * _RADIUS + 2, length + 2 * _RADIUS), np.float32
        )
        corner, beyond = np.divmod(pairs.positions[inside] / resolution - 0.5, 1)
        for step in np.ndindex(2, 2):
            share = np.where(step, beyond, 1 - beyond).prod(axis=1)
            np.add.at(
                self._band.ravel(),
                self._places(corner.astype(int) + step),
                (chance * share).astype(np.float32),
            )
        self._spans = separations
        self._masses = [np.bincount(end, chance, length) for end in bins[inside].T]

    def touched(self) -> np.ndarray:
        """The pixels that the dots of `hopeful` pairs would cover."""
        offsets = _offsets().T[(_offsets() ** 2).sum(axis=0) <= _DOT_RADIUS**2 + 1]
        first, second = (self.hopeful[:, None] + offsets).reshape(-1, 2).T
        length, span = len(self._masses[0]), second - first
        inside = (
            (first >= 0)
            & (second < length)
            & (span >= self._spans.start)
            & (span < self._spans.stop)
        )
        return np.column_stack(np.divmod(np.unique((first * length + second)[inside]), length))

    def features(self, pixels: np.ndarray) -> np.ndarray:
        anchors = [
            moving_sums(mass, -radius, radius)[end]
            for mass in self._masses
            for end in pixels.T
            for radius in (0, 1, 3)
        ]
        rows, columns = _offsets()
        distance = np.maximum(abs(rows), abs(columns))
        squares = np.column_stack([distance <= radius for radius in range(_RADIUS + 1)])
        sums = self._around(pixels) @ np.column_stack([_bell(), squares]).astype(np.float32)
        return np.log(np.column_stack([sums, *anchors]) + _FLOOR, dtype=np.float32)

    def favour(self, pixels: np.ndarray) -> np.ndarray:
        """How many times likelier a loop is at each pixel than nearby on its diagonal.

        It is 1 on average if the peaks are out of place, however they crowd where loops do.
        """
        last = len(self._masses[0]) - 1
        steps = (np.clip(step, -pixels[:, :1], last - pixels[:, 1:]) for step in _CONTROL_STEPS)
        sums = np.array([self._around(pixels + step) @ _bell() for step in steps]) + _FLOOR
        return sums[len(sums) // 2] / sums.mean(axis=0)

    def _around(self, pixels: np.ndarray) -> np.ndarray:
        steps = self._places(_offsets().T) - self._places(np.zeros((1, 2), int))
        return self._band.take(self._places(pixels)[:, None] + steps)

    def _places(self, pixels: np.ndarray) -> np.ndarray:
        first, second = pixels.T
        return (second - first + 2 * _RADIUS) * self._band.shape[1] + first + _RADIUS


def explained_share(probability: np.ndarray, favour: np.ndarray) -> tuple[float, float]:
    """The share of loops that lie where peaks favour them, and the log evidence that any do.

    `probability` is from the reads alone. The other loops are taken to lie anywhere.
    """
    fits = np.array([np.log1p(share * probability * (favour - 1)).sum() for share in _SHARES])
    return float(_SHARES[fits.argmax()]), float(fits.max())


def fit_weight(probability: np.ndarray, favour: np.ndarray) -> float:
    """From 0, where the reads' loops ignore the peaks, to 1, where they agree as well as usual."""
    share, evidence = explained_share(probability, favour)
    if share < _LEAST_SHARE or evidence < _LEAST_EVIDENCE:
        return 0.0
    return min(share / _USUAL_SHARE, 1.0)


def _offsets() -> np.ndarray:
    return np.mgrid[-_RADIUS : _RADIUS + 1, -_RADIUS : _RADIUS + 1].reshape(2, -1)


def _bell() -> np.ndarray:
    return np.exp(-(_offsets() ** 2).sum(axis=0) / 2).astype(np.float32)
