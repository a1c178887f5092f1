"""What an enhanced map's metadata says about it."""

import dataclasses
from collections.abc import Mapping
from typing import Any

METADATA_KEY = "hicarn"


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

    def as_metadata(self) -> dict[str, Any]:
        return {METADATA_KEY: {"enhanced": True, **dataclasses.asdict(self)}}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, Any]) -> "Enhancement | None":
        record = metadata.get(METADATA_KEY)
        if not isinstance(record, dict) or not record.get("enhanced"):
            return None
        fields = {field.name: record[field.name] for field in dataclasses.fields(cls)}
        return cls(**{**fields, "chroms": tuple(record["chroms"])})
