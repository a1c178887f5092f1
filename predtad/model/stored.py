"""A trained model: LightGBM's own text file, the networks' weights, and a description in JSON."""

import dataclasses
import functools
import hashlib
import io
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import limited_threads
from predtad.features import Features
from predtad.features.context import ContextFeatures
from predtad.inputs.genome import Genome
from predtad.inputs.records import read_record, write_record
from predtad.model.calibration import Calibration
from predtad.model.network.ensemble import Ensemble
from predtad.model.sampling import every_bin, sampled_bins

FORMAT_VERSION = 3  # Version 2 had no site networks, and no calibration by depth.
SHIPPED = Path(__file__).parent.parent / "pretrained" / "default"
_BATCH = 8192
_NETWORK_SHARE = 0.6
_CHANNEL_KEYS = {"networks": "channels", "sites": "site_channels"}
_DESCRIBED = ("feature_set", "tracks", "threshold", "trained_on", "features")


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """Trees, networks and their calibration, from `train` or `load_model`.

    Only the shipped model has `sites`, the networks that place domain ends at CTCF sites. Another
    model borrows those for its finer sites, and keeps its boundaries where its labels had them.
    """

    booster: lightgbm.Booster
    networks: Ensemble | None
    feature_set: str
    features: list[str]
    tracks: dict[str, str]  # The kind of each track that it knows.
    calibration: Calibration
    threshold: float  # The least probability of a boundary.
    trained_on: dict[str, Any]
    sites: Ensemble | None = None

    def probability(self, features: Features, genome: Genome, chroms: list[str]) -> np.ndarray:
        """For every bin; NaN off `chroms`, which are in the genome's order."""
        parts = [sampled_bins(genome, [chrom], features.stride) for chrom in chroms]
        with limited_threads():
            scores = [self._scores(features, bins) for bins in parts]
        filled = every_bin(genome, np.concatenate(parts), np.concatenate(scores))
        return self.calibration.apply(genome, filled, features.shortfall)

    def save(self, folder: PathLike) -> None:
        """Writes the model into `folder`, for `load_model` and `--model`."""
        root = Path(folder).expanduser()
        root.mkdir(parents=True, exist_ok=True)
        trees = self.booster.model_to_string()
        (root / "model.txt").write_text(trees, encoding="utf-8", newline="\n")
        description = {name: getattr(self, name) for name in _DESCRIBED}
        description["calibration"] = dataclasses.asdict(self.calibration)
        description["trees_sha256"] = _digest(trees.encode())
        for name, key in _CHANNEL_KEYS.items():
            if ensemble := getattr(self, name):
                np.save(root / f"{name}.npy", ensemble.weights)
                description[key] = ensemble.channels
                description[f"{name}_sha256"] = _digest((root / f"{name}.npy").read_bytes())
        write_record(root / "model.json", FORMAT_VERSION, description)

    def _scores(self, features: Features, bins: np.ndarray) -> np.ndarray:
        """Log odds at the sampled bins of one chromosome."""
        scores = raw_scores(self.booster, features.rows(bins, self.features), np.arange(len(bins)))
        if self.networks and isinstance(features, ContextFeatures):
            levels = features.levels(bins, self.networks.channels)
            return blended(scores, self.networks.scores(levels))
        return scores


def load_model(folder: PathLike | None = None) -> Model:
    """Reads a trained model.

    Args:
        folder: A workdir of `predtad train`, or what `Model.save` wrote; by default the
            shipped model.

    Returns:
        The model, for `predict`.
    """
    root = Path(folder).expanduser() if folder else SHIPPED
    root = root.parent if root.name in ("model.json", "model.txt") else root
    description = read_record(root / "model.json", FORMAT_VERSION, "predtad train")
    try:
        trees = (root / "model.txt").read_text(encoding="utf-8")
        # LightGBM can abort the whole process on a damaged file.
        if _digest(trees.encode()) != description["trees_sha256"]:
            raise ValueError("model.txt is not the file that model.json describes")
        return Model(
            booster=lightgbm.Booster(model_str=trees),
            networks=_read_networks(root, description, "networks"),
            sites=_read_networks(root, description, "sites"),
            calibration=Calibration(**description["calibration"]),
            **{name: description[name] for name in _DESCRIBED},
        )
    except (KeyError, TypeError, ValueError, FileNotFoundError) as error:
        raise InputError(f"the model in {root} is damaged: {error}.") from error


@functools.cache
def shipped_sites() -> Ensemble:
    sites = load_model().sites
    assert sites is not None
    return sites


def blended(of_trees: np.ndarray, of_networks: np.ndarray) -> np.ndarray:
    return (1 - _NETWORK_SHARE) * of_trees + _NETWORK_SHARE * of_networks


def raw_scores(booster: lightgbm.Booster, rows: Any, which: np.ndarray) -> np.ndarray:
    """Log odds for the rows numbered `which`, a batch at a time."""
    batches = (which[first : first + _BATCH] for first in range(0, len(which), _BATCH))
    return np.concatenate([[], *(booster.predict(rows[b], raw_score=True) for b in batches)])


def _read_networks(root: Path, description: dict[str, Any], name: str) -> Ensemble | None:
    if (channels := description.get(_CHANNEL_KEYS[name])) is None:
        return None
    content = (root / f"{name}.npy").read_bytes()
    if _digest(content) != description[f"{name}_sha256"]:
        raise ValueError(f"{name}.npy is not the file that model.json describes")
    return Ensemble(channels, np.load(io.BytesIO(content), allow_pickle=False))


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
