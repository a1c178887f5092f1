"""A TFDS dataset of a method's records, made from the user's own maps."""

import hashlib
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds
from tensorflow_datasets.core.utils import gcs_utils

from hicarn_jax.methods.base import Method
from hicarn_jax.methods.devices import Arrays
from hicarn_jax.training.pieces import Piece, split_pieces, split_records

# These data are local: TFDS must not look for them in its public bucket.
gcs_utils._is_gcs_disabled = True

_NOT_IN_RECORDS = (
    *("train", "validation", "loader", "workers", "cache_dir"),
    *("rows", "augment", "artefacts", "least_share", "diagonals"),
)


class HicRecords(tfds.core.GeneratorBasedBuilder):
    """Each set of files and settings is its own TFDS config, so a stale cache is never read."""

    VERSION = tfds.core.Version("2.0.0")

    def __init__(self, method: Method, data_dir: Path) -> None:
        self._method, self._pieces = method, split_pieces(method.config)
        config = tfds.core.BuilderConfig(name=_fingerprint(method, self._pieces))
        super().__init__(data_dir=data_dir, config=config)

    def _info(self) -> tfds.core.DatasetInfo:
        arrays = {
            name: tfds.features.Tensor(shape=shape, dtype=np.float32, encoding="zlib")
            for name, shape in self._method.record_shapes.items()
        }
        features = tfds.features.FeaturesDict({**arrays, "draws": np.int64, "depth": np.float32})
        return tfds.core.DatasetInfo(builder=self, features=features)

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[tuple[int, Arrays]]]:
        return {split: self._generate_examples(split) for split in self._pieces}

    def _generate_examples(self, split: str) -> Iterator[tuple[int, Arrays]]:
        return enumerate(split_records(self._method, self._pieces[split], split))


def _fingerprint(method: Method, pieces: dict[str, list[Piece]]) -> str:
    config = method.config
    files = {piece.path for split in pieces.values() for piece in split}
    recipe = [
        config.seed,
        list(method.record_shapes),
        {field: value for field, value in config.data.items() if field not in _NOT_IN_RECORDS},
        [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(files)],
        pieces,
    ]
    return hashlib.sha256(json.dumps(recipe, default=str).encode()).hexdigest()[:16]
