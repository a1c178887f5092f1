"""Runs stages in order, skipping each whose settings and inputs are as they were."""

import dataclasses
import hashlib
import importlib.metadata
import json
import logging
import platform
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from hicarn_jax.common.output import atomic_file
from hicarn_jax.common.version import __version__
from predtad.inputs.records import read_record, write_record

_LOG = logging.getLogger("predtad.pipeline")
FORMAT_VERSION = 1
RECORD = "pipeline.json"
_LIBRARIES = (
    "jax",
    "flax",
    "optax",
    "cooler",
    "lightgbm",
    "scikit-learn",
    "numpy",
    "pandas",
    "scipy",
)


@dataclasses.dataclass(frozen=True)
class Stage:
    """`run` fills the workdir's folder `name`. `inputs` may be files that earlier stages write."""

    name: str
    settings: dict[str, Any]
    inputs: Sequence[Path]
    run: Callable[[], object]
    read_tracks: Callable[[], object] = lambda: None  # Only so that a bad one is refused early.


class Runner:
    def __init__(self, workdir: Path, config: dict[str, Any]) -> None:
        self.workdir, self._config = workdir, config
        self.ran: list[str] = []
        path = workdir / RECORD
        record = read_record(path, FORMAT_VERSION, "predtad pipeline") if path.exists() else {}
        self._stages: dict[str, Any] = record.get("stages", {})
        self._digests: dict[str, Any] = record.get("file_digests", {})
        self._current: list[str] = []

    def has_run(self, stage: Stage) -> bool:
        return stage.name in self._stages

    def run(self, stage: Stage) -> None:
        self._current.append(stage.name)
        fingerprint, folder = (
            self.fingerprint(stage.settings, stage.inputs),
            self.workdir / stage.name,
        )
        before = self._stages.get(stage.name, {})
        if before.get("fingerprint") == fingerprint and all(
            (folder / name).exists() for name in before["outputs"]
        ):
            _LOG.info("[%s] up to date", stage.name)
            self._save()
            return
        _LOG.info("[%s] running", stage.name)
        # Forgotten first, so that a stage that is killed is never taken for done.
        self._stages.pop(stage.name, None)
        folder.mkdir(parents=True, exist_ok=True)
        self._save()
        started = time.monotonic()
        stage.run()
        self._stages[stage.name] = {
            "fingerprint": fingerprint,
            "settings": stage.settings,
            "inputs": [str(path) for path in stage.inputs],
            "outputs": [str(path.relative_to(folder)) for path in _files([folder])],
            "seconds": round(time.monotonic() - started, 1),
            "versions": _versions(),
        }
        self.ran.append(stage.name)
        self._save()

    def fingerprint(self, settings: dict[str, Any], inputs: Sequence[Path]) -> str:
        """Of the release, the settings and the inputs' contents; not of dates."""
        contents = [self._digest(path) for path in _files(inputs)]
        text = json.dumps([__version__, settings, contents], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    def _digest(self, path: Path) -> str:
        # A map of many gigabytes is read again only when its size or its times have changed.
        status = path.stat()
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._digests.get(str(path), [None])[0] != stamp:
            with path.open("rb") as stream:
                self._digests[str(path)] = [
                    stamp,
                    hashlib.file_digest(stream, "sha256").hexdigest(),
                ]
        return self._digests[str(path)][1]

    def _save(self) -> None:
        record = {
            "config": self._config,
            "seed": self._config["seed"],
            "stages_of_last_run": self._current,
            "stages": self._stages,
            "file_digests": self._digests,
        }
        with atomic_file(self.workdir / RECORD) as scratch:
            write_record(scratch, FORMAT_VERSION, record)


def _files(paths: Iterable[Path]) -> list[Path]:
    found: list[Path] = []
    for path in paths:
        inside = (
            one for one in sorted(path.rglob("*")) if one.is_file() and ".partial-" not in str(one)
        )
        found += inside if path.is_dir() else [path]
    return found


def _versions() -> dict[str, str]:
    libraries = {name: importlib.metadata.version(name) for name in _LIBRARIES}
    return {"hicarn-jax": __version__, "python": platform.python_version(), **libraries}
