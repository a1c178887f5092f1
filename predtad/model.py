"""A trained model: LightGBM's own text file, and a description in JSON."""

import dataclasses
import hashlib
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from predtad.calibration import Calibration
from predtad.features import Features
from predtad.genome import Genome
from predtad.records import read_record, write_record

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "pretrained" / "default"
_BATCH = 8192


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    booster: lightgbm.Booster
    feature_set: str
    features: list[str]
    tracks: dict[str, str]  # The kind of each track that it knows.
    calibration: Calibration
    threshold: float  # The least probability of a boundary.
    trained_on: dict[str, Any]

    def probability(self, features: Features, genome: Genome, chroms: list[str]) -> np.ndarray:
        """For every bin; NaN off `chroms`, which are in the genome's order."""
        parts = [sampled_bins(genome, [chrom], features.stride) for chrom in chroms]
        scores = [
            raw_scores(self.booster, features.rows(bins, self.features), np.arange(len(bins)))
            for bins in parts
        ]
        filled = every_bin(genome, np.concatenate(parts), np.concatenate(scores))
        return self.calibration.apply(genome, filled)

    def save(self, folder: PathLike) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        trees = self.booster.model_to_string()
        (Path(folder) / "model.txt").write_text(trees, encoding="utf-8", newline="\n")
        description = {name: getattr(self, name) for name in _DESCRIBED}
        description |= {"calibration": dataclasses.asdict(self.calibration)}
        description |= {"trees_sha256": _digest(trees)}
        write_record(Path(folder) / "model.json", FORMAT_VERSION, description)


_DESCRIBED = ("feature_set", "tracks", "threshold", "trained_on", "features")


def load_model(folder: PathLike | None = None) -> Model:
    """From a workdir of `predtad train`; the shipped model if none is named."""
    root = Path(folder).expanduser() if folder else SHIPPED
    root = root.parent if root.name in ("model.json", "model.txt") else root
    description = read_record(root / "model.json", FORMAT_VERSION, "predtad train")
    try:
        trees = (root / "model.txt").read_text(encoding="utf-8")
        # LightGBM can abort the whole process on a damaged file.
        if _digest(trees) != description["trees_sha256"]:
            raise ValueError("model.txt is not the file that model.json describes")
        return Model(
            booster=lightgbm.Booster(model_str=trees),
            calibration=Calibration(**description["calibration"]),
            **{name: description[name] for name in _DESCRIBED},
        )
    except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
        raise InputError(f"the model in {root} is damaged: {error}.") from error


def sampled_bins(genome: Genome, chroms: list[str], stride: int) -> np.ndarray:
    spans = (genome.spans[chrom] for chrom in chroms)
    return np.concatenate([np.arange(span.start, span.stop, stride) for span in spans])


def every_bin(genome: Genome, bins: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Interpolates between sampled bins; NaN on chromosomes that have none."""
    filled = np.full(genome.n_bins, np.nan)
    for span in genome.spans.values():
        part = slice(*np.searchsorted(bins, [span.start, span.stop]))
        if part.start < part.stop:
            filled[span] = np.interp(np.arange(span.start, span.stop), bins[part], values[part])
    return filled


def raw_scores(booster: lightgbm.Booster, rows: Any, which: np.ndarray) -> np.ndarray:
    """Log odds for the rows numbered `which`, a batch at a time."""
    batches = (which[first : first + _BATCH] for first in range(0, len(which), _BATCH))
    return np.concatenate([[], *(booster.predict(rows[b], raw_score=True) for b in batches)])


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
