"""Fine-tunes a model on the map that it is about to enhance, with no deep data."""

import dataclasses
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict
from tqdm.auto import tqdm

from hicarn_jax.common.errors import InputError
from hicarn_jax.config import DEFAULT_MODEL, completed
from hicarn_jax.contacts.band import Band
from hicarn_jax.contacts.contact_map import ContactMap
from hicarn_jax.contacts.hidden_reads import block_sums, hidden_deviance, scored_pixels, split_reads
from hicarn_jax.contacts.hot_pixels import tamed
from hicarn_jax.contacts.provenance import Adaptation
from hicarn_jax.contacts.scatter import map_scatter
from hicarn_jax.inference.enhancer import Enhancer
from hicarn_jax.methods import build_method
from hicarn_jax.methods.base import Method, Tree
from hicarn_jax.methods.devices import Arrays
from hicarn_jax.training.checkpoint import Checkpoint, load_checkpoint
from hicarn_jax.training.data import Share
from hicarn_jax.training.loop import train
from hicarn_jax.training.numpy_data import NumpyData

_STEPS = (200, 300)  # one for every three bins, within these
_HIDDEN_SHARE = 0.15
_BATCH = 4
_ROWS = 128
_LEARNING_RATE = 3e-4
_LEAST_SHARE = 0.3  # the model is needed at this map's depth alone
_BLENDS = (1.0, 0.6, 0.3)  # of the way to the new weights; a small map is soon known by heart
_PIECE_BINS = 2000
_MOST_BINS = 40_000  # more than the steps can learn from


def adapted(
    enhancer: Enhancer, contacts: ContactMap, chroms: Sequence[str], width: int, *, progress: bool
) -> tuple[Enhancer, Adaptation]:
    """The tuned enhancer if it predicts hidden reads clearly better, and else the given one."""
    base = enhancer.checkpoint
    if base.config.method != DEFAULT_MODEL:
        raise InputError(f"--adapt is for {DEFAULT_MODEL} models; {base.name} needs deep data.")
    rng = np.random.default_rng(0)
    pieces = list(_pieces(enhancer, contacts, chroms, enhancer.context_width(width), rng))
    if map_scatter(contacts) != 1:
        # Thinning, which training rests on, would teach the model to copy the noise.
        return enhancer, Adaptation(False, "its counts do not scatter as independent reads do")
    splits = [split_reads(piece, _HIDDEN_SHARE, rng) for piece in pieces]
    hidden, seen = [one.counts for one, _ in splits], [one for _, one in splits]
    method = build_method(_config(base, contacts.bins.resolution, width))
    records = [record for band in seen for record in method.records(band, None, rng, train=True)]
    if not records:
        return enhancer, Adaptation(False, "it has too few reads")
    steps = int(np.clip(sum(map(len, seen)) // 3, *_STEPS))
    weights = _tuned(base, method, _OneEpoch(method, records, steps, progress))
    before = _block_deviances(enhancer, seen, hidden, width)
    candidates = (_blended(enhancer, weights, share) for share in _BLENDS)
    tuned, after = min(
        ((one, _block_deviances(one, seen, hidden, width)) for one in candidates),
        key=lambda scored: scored[1].sum(),
    )
    gains = before - after
    kept = bool(gains.sum() > gains.std() * np.sqrt(len(gains)))
    reason = f"tuning predicts its hidden reads {'better' if kept else 'no better'}"
    pixels = sum(np.count_nonzero(scored_pixels(band.mask, width)) for band in seen)
    deviances = (float(blocks.sum() / max(pixels, 1)) for blocks in (before, after))
    return tuned if kept else enhancer, Adaptation(kept, reason, *deviances)


def _pieces(
    enhancer: Enhancer,
    contacts: ContactMap,
    chroms: Sequence[str],
    width: int,
    rng: np.random.Generator,
) -> Iterable[Band]:
    """An even sample of the parts of the map that have reads."""
    sample: list[tuple[float, Band]] = []
    for chrom in chroms:
        band = tamed(contacts.band(chrom, width, raw=True))
        mappable = np.flatnonzero(band.mask)
        if not enhancer.can_enhance(band):
            continue
        for part in np.array_split(mappable, -(-len(mappable) // _PIECE_BINS)):
            if enhancer.can_enhance(piece := band.crop(part[0], part[-1] + 1)):
                sample.append((rng.random(), piece))
        sample.sort(key=lambda entry: entry[0])
        sizes = np.cumsum([len(piece) for _, piece in sample])
        del sample[np.searchsorted(sizes, _MOST_BINS) + 1 :]
    return [piece for _, piece in sample]


def _tuned(base: Checkpoint, method: Method, data: NumpyData) -> Tree:
    with tempfile.TemporaryDirectory() as workdir:
        train(method, Path(workdir), data, start=base)
        return load_checkpoint(workdir).params


def _blended(enhancer: Enhancer, weights: Tree, share: float) -> Enhancer:
    base = enhancer.checkpoint
    params = jax.tree.map(lambda old, new: old + share * (new - old), base.params, weights)
    return Enhancer(dataclasses.replace(base, params=params))


def _config(base: Checkpoint, resolution: int, width: int) -> ConfigDict:
    data = {"resolution": resolution, "coarsen": (), "rows": _ROWS, "augment": False}
    return completed(
        {
            "method": base.config.method,
            "model": base.config.model,
            "data": {**data, "least_share": _LEAST_SHARE, "diagonals": width},
            "train": {"epochs": 1, "batch_size": _BATCH, "learning_rate": _LEARNING_RATE},
        }
    )


class _OneEpoch(NumpyData):
    """Draws from each record in proportion to its size, to fill so many steps."""

    def __init__(self, method: Method, records: list[Arrays], steps: int, progress: bool) -> None:
        bounds = np.cumsum([0, *(record["draws"] for record in records)])
        draws = np.diff(bounds * steps * _BATCH // bounds[-1])
        train = [{**record, "draws": n} for record, n in zip(records, draws, strict=True)]
        # The hidden reads are the judge, so the trainer's own validation is a formality.
        super().__init__(method, train, [{**records[0], "draws": np.asarray(1)}])
        self._steps, self._progress = steps, progress

    def batches(self, first_step: int, share: Share) -> Iterator[Arrays]:
        batches = super().batches(first_step, share)
        yield from tqdm(batches, "Adapting", self._steps, leave=False, disable=not self._progress)


def _block_deviances(
    enhancer: Enhancer, seen: list[Band], hidden: list[np.ndarray], width: int
) -> np.ndarray:
    blocks = []
    for band, reads in zip(seen, hidden, strict=True):
        deviance = hidden_deviance(reads[:, :width], enhancer(band, width, 1).counts, _HIDDEN_SHARE)
        blocks.append(block_sums(deviance * scored_pixels(band.mask, width)).sum(axis=1))
    return np.concatenate(blocks)
