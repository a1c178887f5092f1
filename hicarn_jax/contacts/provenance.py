"""What an enhanced map's metadata says about it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from hicarn_jax.common.errors import InputError

METADATA_KEY = "hicarn"
READS_COLUMN = "reads"  # of an enhanced cooler's pixels: the input's counts
FORMAT_VERSION = 2  # the first has no number, and lacks the fields that have defaults


@dataclasses.dataclass(frozen=True)
class Adaptation:
    """What came of tuning the model on the map. Deviances are of its hidden reads."""

    kept: bool
    reason: str
    deviance_before: float | None = None
    deviance_after: float | None = None


@dataclasses.dataclass(frozen=True)
class Enhancement:
    """Values over `depth_factor` are expected counts at the input's depth."""

    model: str
    version: str
    resolution: int
    max_distance: int
    depth_factor: float
    input_depth: float  # mean count between mappable bins 100 kb apart
    input_contacts: int
    chroms: tuple[str, ...]  # those that were enhanced; the others are carried over
    adaptation: Adaptation | None = None
    scatter: float = 1.0  # of the input: its counting noise's variance over its mean
    tracks: tuple[str, ...] = ()  # as NAME=FILE
    motifs: str | None = None
    prior_weight: float | None = None  # of the tracks, from 0 (they changed nothing) to 1

    def as_metadata(self) -> dict[str, Any]:
        return {
            METADATA_KEY: {
                "enhanced": True,
                "format_version": FORMAT_VERSION,
                **dataclasses.asdict(self),
            }
        }

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Enhancement | None":
        record = metadata.get(METADATA_KEY)
        if not isinstance(record, dict) or not record.get("enhanced"):
            return None
        if record.get("format_version", 1) > FORMAT_VERSION:
            raise InputError("this map was enhanced by a newer hicarn-jax. Upgrade to open it.")
        fields = {f.name: record[f.name] for f in dataclasses.fields(cls) if f.name in record}
        adaptation = fields.get("adaptation") and Adaptation(**record["adaptation"])
        names = {name: tuple(fields.get(name, ())) for name in ("chroms", "tracks")}
        return cls(**{**fields, **names, "adaptation": adaptation})
