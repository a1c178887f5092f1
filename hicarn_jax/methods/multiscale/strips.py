"""Turns a band into the multiscale network's inputs."""

import dataclasses

import numpy as np

from hicarn_jax.contacts.band import Band, outer, upstream, with_lower
from hicarn_jax.contacts.decay import coverage, distance_decay
from hicarn_jax.contacts.pull_down import PullDown
from hicarn_jax.methods.multiscale.grain import grain
from hicarn_jax.models.multiscale import BELOW, FARTHEST, MARGIN

_FINEST_REAL = 10_000  # finer bins are learned from simulations, so are presented as these
_WHOLE_BIN_COLUMNS = 6  # of a profile; the others come in pairs of sides
_GROUP_STARTS = np.array([0, 1, 2, 3, 5, 9, 17, 33, 65, 129])
_GROUPS = np.eye(len(_GROUP_STARTS), dtype=np.float32)[
    np.searchsorted(_GROUP_STARTS, np.arange(FARTHEST), "right") - 1
]


@dataclasses.dataclass(frozen=True)
class Strips:
    """Everything that is estimated from a whole chromosome, ready to be cut into strips."""

    counts: np.ndarray
    decay: np.ndarray
    profile: np.ndarray
    grain: np.ndarray
    bin_size: np.ndarray
    affinity: np.ndarray | None

    @classmethod
    def of(cls, band: Band, pull_down: PullDown | None = None) -> "Strips":
        affinity = pull_down.pixels(band.width) if pull_down else None
        decay = distance_decay(band, affinity)
        near = band if band.width == FARTHEST else Band(band.counts[:, :FARTHEST], band.resolution)
        return cls(
            with_lower(band.counts, BELOW),
            np.concatenate([decay[BELOW:0:-1], decay]),
            _profile(near, decay[:FARTHEST], band.mask, affinity),
            grain(band, decay),
            np.log([np.clip(band.resolution / _FINEST_REAL, 1, 10)], dtype=np.float32),
            None if affinity is None else with_lower(affinity, BELOW),
        )

    @property
    def width(self) -> int:
        return len(self.decay) - BELOW

    def mirrored(self, diagonals: int) -> "Strips":
        """The first diagonals, read from the chromosome's other end."""

        def turned(pixels: np.ndarray) -> np.ndarray:
            return with_lower(upstream(pixels[:, BELOW : BELOW + diagonals])[::-1], BELOW)

        whole, by_side = np.split(self.profile[::-1], [_WHOLE_BIN_COLUMNS], axis=1)
        swapped = by_side.reshape(len(whole), -1, 2, len(_GROUP_STARTS))[:, :, ::-1]
        return dataclasses.replace(
            self,
            counts=turned(self.counts),
            decay=self.decay[: BELOW + diagonals],
            profile=np.hstack([whole, swapped.reshape(by_side.shape)]),
            affinity=None if self.affinity is None else turned(self.affinity),
        )

    def cut(self, start: int, rows: int) -> dict[str, np.ndarray]:
        """The network's arguments for `rows` rows. They may run past either end."""
        bins = rows + len(self.decay) + 2 * MARGIN
        pulled = {} if self.affinity is None else {"affinity": rows_of(self.affinity, start, rows)}
        return {
            **pulled,
            "counts": rows_of(self.counts, start, rows),
            "decay": self.decay,
            "profile": rows_of(self.profile, start - BELOW - MARGIN, bins),
            "grain": self.grain,
            "bin_size": self.bin_size,
        }


def rows_of(array: np.ndarray, start: int, rows: int) -> np.ndarray:
    """`array[start : start + rows]`, with zeros for the rows that do not exist."""
    result = np.zeros((rows, array.shape[1]), np.float32)
    present = array[max(start, 0) : max(start + rows, 0)]
    result[max(-start, 0) :][: len(present)] = present
    return result


def _profile(
    band: Band, decay: np.ndarray, mask: np.ndarray, affinity: np.ndarray | None
) -> np.ndarray:
    """For each bin: its coverage, and its reads against the prior, by side and by distance."""
    # The first diagonals hold most reads but say least about the others, so they count less.
    trust = np.minimum(1, (1 + np.arange(band.width, dtype=np.float32)) / 5)
    affinity = None if affinity is None else affinity[:, : band.width]
    factors = coverage(band, decay, trust=trust, prior_reads=8.0, affinity=affinity)
    observed = _by_group(band.counts, _GROUPS)
    pairs = outer(factors, band.width)
    expected = _by_group(pairs if affinity is None else pairs * affinity, _GROUPS * decay[:, None])
    log_factors = np.log(np.where(factors > 0, factors, 1))
    reads = expected.sum(axis=1)
    columns = [
        np.ones(len(band)),
        log_factors,
        np.log(observed.sum(axis=1) + 1) / 3 - 1,
        np.full(len(band), np.log(decay[10] + 1e-3) / 3),
        np.full(len(band), _unevenness(observed, expected, factors)),
        np.log(reads + 1) / 3 - 1,
        np.log((observed + 1) / (expected + 1)),
        np.arcsinh((observed - expected) / np.sqrt(expected + 0.5)) / 2,
        np.log(expected + 0.1) / 4,
    ]
    return (np.column_stack(columns) * mask[:, None]).astype(np.float32)


def _by_group(band: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Sums over groups of diagonals, downstream of each bin and then upstream."""
    return np.hstack([band @ groups, np.ascontiguousarray(upstream(band)) @ groups])


def _unevenness(observed: np.ndarray, expected: np.ndarray, factors: np.ndarray) -> float:
    """How much neighbouring bins differ in coverage, beyond counting noise. 0 if balanced."""
    far = np.tile(_GROUP_STARTS >= 2, 2)
    reads = observed[:, far].sum(axis=1)
    flat = expected[:, far].sum(axis=1) / np.maximum(factors, 1e-6)
    both = (flat[1:] > 0) & (flat[:-1] > 0)
    if not both.any():
        return 0.0
    # A pair's reads split binomially; the excess variance is the coverage's.
    total, share = (reads[1:] + reads[:-1])[both], flat[1:][both] / (flat[1:] + flat[:-1])[both]
    noise = total * share * (1 - share)
    excess = (reads[1:][both] - total * share) ** 2 - noise
    variance = excess.sum() / max(2 * (noise**2).sum(), 1e-6)
    return float(np.sign(variance) * np.sqrt(min(abs(variance), 1)) * 4)
