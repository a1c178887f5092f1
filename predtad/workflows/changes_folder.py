"""A comparison on disk: BED files and tables for people, and a record for `predtad genes`."""

import json
import logging
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.spreadsheet import write_tsv
from predtad.changes.alteration import fit_alteration_model
from predtad.changes.classes import ALL_CLASSES, GAINED, LOST, UNCERTAIN
from predtad.changes.comparison import Comparison
from predtad.changes.distributions import track_tests
from predtad.inputs.genome import Genome
from predtad.inputs.records import read_record, write_bed, write_record
from predtad.report.changes import comparison_report

_LOG = logging.getLogger(__name__)
FORMAT_VERSION = 2  # The first had no probabilities, and no uncertain class.
_RECORD, _PROFILES = "comparison.json", "profiles.npz"


def write_comparison(comparison: Comparison, folder: Path, *, seed: int = 0) -> None:
    """Also tests the tracks and fits the alteration model, for the report."""
    changes, (normal, *others) = comparison.changes, comparison.samples
    tests, alteration = track_tests(comparison), fit_alteration_model(comparison, seed=seed)
    for change in ALL_CLASSES:
        path = folder / f"{change.replace(' ', '_')}.bed"
        rows = changes[changes.change == change]
        if change == UNCERTAIN:
            rows = rows.sort_values("probability", ascending=False, kind="stable")
            rows = rows.assign(name=rows["name"] + "_" + rows.direction)
        scored = rows.assign(strength=rows.probability.fillna(rows.strength))
        write_bed(path, scored, f"{change} boundaries: {', '.join(others)} against {normal}")
    write_tsv(changes, folder / "changes.tsv")
    write_tsv(comparison.counts, folder / "counts.tsv")
    write_tsv(tests, folder / "track_tests.tsv")
    no_importances = pd.DataFrame(columns=["feature", "importance"])
    importances = alteration.importances if alteration else no_importances
    write_tsv(importances, folder / "alteration_importance.tsv")
    record = {
        "predicted": comparison.predicted,
        "trust": comparison.trust,
        "margins": comparison.margins,
        "alteration_model": alteration and alteration.scores,
        "genome": {"name": comparison.genome.name, "sizes": comparison.genome.sizes},
        "profiles": list(comparison.profiles),
        "track_notes": [[*key, note] for key, note in comparison.track_notes.items()],
        "peak_counts": _as_lists(comparison.peak_counts),
        "changes": _as_lists(changes),
        "boundaries": {name: _as_lists(frame) for name, frame in comparison.boundaries.items()},
    }
    write_record(folder / _RECORD, FORMAT_VERSION, record)
    np.savez_compressed(
        folder / _PROFILES, *(v.astype(np.float32) for v in comparison.profiles.values())
    )
    comparison_report(comparison, tests, alteration).write(folder / "report.html")
    for (sample, track), note in comparison.track_notes.items():
        _LOG.info("In the track tests and figures, %s of %s is %s.", track, sample, note)
    for row in comparison.counts.itertuples():
        marginal = f" ({row.marginal} marginal)" if row.marginal else ""
        _LOG.info("%6d %s%s", row.boundaries, row.change, marginal)
    if alteration:
        _LOG.info(alteration.verdict)
    if comparison.predicted:
        _LOG.warning(comparison.trust)


def read_comparison(folder: PathLike) -> Comparison:
    root = Path(folder).expanduser()
    record = read_record(root / _RECORD, FORMAT_VERSION, "predtad compare")
    try:
        with np.load(root / _PROFILES, allow_pickle=False) as arrays:
            profiles = {(s, t): arrays[f"arr_{n}"] for n, (s, t) in enumerate(record["profiles"])}
        kinds = {"chrom": str, "start": np.int64, "end": np.int64, "strength": float}
        changes = pd.DataFrame(record["changes"])
        if record["format_version"] == 1:
            direction = changes.change.where(changes.change.isin([LOST, GAINED]), "")
            changes = changes.assign(direction=direction, probability=np.nan)
        return Comparison(
            Genome(**record["genome"]),
            record["predicted"],
            changes.astype(kinds | {"marginal": "boolean", "probability": float}),
            {name: pd.DataFrame(rows).astype(kinds) for name, rows in record["boundaries"].items()},
            record["margins"],
            pd.DataFrame(record["peak_counts"]),
            profiles,
            {(sample, track): note for sample, track, note in record.get("track_notes", ())},
        )
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"the comparison in {root} is damaged. Run `predtad compare` again."
        ) from error


def _as_lists(frame: pd.DataFrame) -> dict[str, Any]:
    return {column: json.loads(frame[column].to_json(orient="values")) for column in frame}
