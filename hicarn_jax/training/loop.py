"""The training loop."""

import contextlib
import dataclasses
import logging
import signal
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jax
import numpy as np
from flax import jax_utils
from jax.experimental import multihost_utils
from ml_collections import ConfigDict

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.output import PathLike
from hicarn_jax.common.threads import limited_threads
from hicarn_jax.config import completed
from hicarn_jax.methods import build_method
from hicarn_jax.methods.base import Method, Tree
from hicarn_jax.methods.devices import Arrays, stack
from hicarn_jax.training import steps
from hicarn_jax.training.checkpoint import ADDED_FIELDS, Checkpoint, Description, load_checkpoint
from hicarn_jax.training.data import Data, Share, validation_examples
from hicarn_jax.training.loaders import load_data
from hicarn_jax.training.logs import Logs
from hicarn_jax.training.workdir import Workdir, as_begun, keep_absent

_log = logging.getLogger(__name__)


def train_and_evaluate(
    config: ConfigDict, workdir: PathLike, data: Data | None = None
) -> Description:
    """Trains an enhancer, or resumes its run. SIGTERM saves the run and raises SystemExit.

    Args:
        config: As from `default_config`, with the maps in `data.train`.
        workdir: The folder for checkpoints and logs.
        data: Any source of NumPy batches, in place of the config's loader.

    Returns:
        The description of the best checkpoint.
    """
    path = Path(workdir).expanduser()
    config = as_begun(completed(config), path)
    for field in ("epochs", "batch_size", "validate_every"):
        if config.train[field] < 1:
            raise InputError(f"train.{field} is 1 or more, not {config.train[field]}.")
    start, method = _start(config), build_method(config)
    with contextlib.closing(Logs(path / "logs")) as logs:
        try:
            return train(method, path, data, start=start, logs=logs)
        except _Terminated as stop:
            _log.warning(f"Saved at step {stop.step}. The same command resumes the run.")
            raise


def train(
    method: Method,
    workdir: Path,
    data: Data | None,
    *,
    start: Checkpoint | None,
    logs: Logs | None = None,
) -> Description:
    """`start` replaces the random weights of a new run."""
    folder = Workdir(workdir, method.config, method.score)
    constants = jax_utils.replicate(method.constants())
    data = data or load_data(method, workdir)
    with limited_threads():
        _Run(method, data, folder, constants, start and start.params, logs).finish()
    assert folder.best
    return folder.best


class _Terminated(SystemExit):
    def __init__(self, step: int) -> None:
        super().__init__(128 + signal.SIGTERM)
        self.step = step


class _Run:
    def __init__(
        self,
        method: Method,
        data: Data,
        folder: Workdir,
        constants: Tree,
        start: Tree,
        logs: Logs | None,
    ) -> None:
        self._data, self._folder, self._constants, self._logs = data, folder, constants, logs
        train = method.config.train
        self._share = Share.of(train.batch_size, jax.process_index(), jax.process_count())
        self._room = -(-train.batch_size // jax.process_count())
        self._epoch_steps = -(-int(data.draws.sum()) // train.batch_size)
        self._last_step = train.epochs * self._epoch_steps
        self._period = train.validate_every * self._epoch_steps
        self._validation = validation_examples(method, data)
        self._description = Description(
            folder.settings, method.depth_range(data.depths), tuple(method.config.data.train)
        )
        optimizer = method.optimizer(self._epoch_steps)
        self._train_step = steps.make_train_step(method, optimizer)
        self._validation_step = steps.make_validation_step(method)
        initial = steps.initial_state(method, optimizer, self._validation[0], start)
        state = folder.resumed(initial)
        self._step = int(state.step)
        self._state = steps.replicated(jax.device_get(state))

    def finish(self) -> None:
        if self._step and jax.process_index() == 0:
            _log.info(f"Resuming at step {self._step} of {self._last_step}.")
        batches = iter(self._data.batches(self._step, self._share))
        with _termination() as terminated:
            while self._step < self._last_step:
                stop = min((self._step // self._period + 1) * self._period, self._last_step)
                metrics = self._train_until(stop, batches, terminated)
                validation = self._validate() if self._step == stop else {}
                self._save(metrics, validation)
                if _any_process(terminated.is_set()):
                    raise _Terminated(self._step)

    def _train_until(
        self, stop: int, batches: Iterator[Arrays], terminated: threading.Event
    ) -> dict[str, float]:
        history: list[Any] = []
        started, waited, pending = time.perf_counter(), 0.0, None
        while self._step < stop:
            asked = time.perf_counter()
            batch = steps.shard(next(batches), self._room)
            waited += time.perf_counter() - asked
            self._state, metrics = self._train_step(self._state, self._constants, batch)
            self._step += 1
            # One step behind, so that the devices always have the next one queued.
            if pending is not None:
                history.append(self._finite(_on_host(pending)))
            pending = metrics
            if _any_process(terminated.is_set()):
                break
        history.append(self._finite(_on_host(pending)))
        seconds = time.perf_counter() - started
        means = {name: float(np.mean([one[name] for one in history])) for name in history[0]}
        return {**means, "steps_per_second": len(history) / seconds, "input_wait": waited / seconds}

    def _validate(self) -> dict[str, float]:
        sums, share = [], self._share
        for first in range(0, len(self._validation), share.batch_size):
            ours = self._validation[first : first + share.batch_size][share.start : share.stop]
            batch = steps.shard(stack(ours or self._validation[:1]), self._room)
            batch["present"] *= bool(ours)
            sums.append(_on_host(self._validation_step(self._state, self._constants, batch)))
        return {
            name: sum(float(one[name]) for one in sums) / len(self._validation) for name in sums[0]
        }

    def _save(self, metrics: dict[str, float], validation: dict[str, float]) -> None:
        state = _on_host(self._state)
        self._finite([state.params, validation])
        description = dataclasses.replace(self._description, step=self._step, validation=validation)
        self._folder.save(description, state)
        if self._logs:
            self._logs.write(self._step, self._step / self._epoch_steps, metrics, validation)

    def _finite(self, tree: Tree) -> Tree:
        if not all(np.isfinite(leaf).all() for leaf in jax.tree.leaves(tree)):
            raise InputError(
                f"the loss is not finite at step {self._step}, so training stopped. The "
                f"checkpoints in {self._folder.path} are from before. Lower train.learning_rate."
            )
        return tree


def _start(config: ConfigDict) -> Checkpoint | None:
    """The model that `train.start_from` names, if any. `config` takes on an earlier layout."""
    if not config.train.start_from:
        return None
    start = load_checkpoint(config.train.start_from)
    keep_absent(config, start.config.model, ADDED_FIELDS[3])
    # A network may gain its errors' layers, which start with no effect on its rates.
    free = {"dtype", "discriminator_channels"}
    free |= set() if start.config.model.get("error_channels") else {"error_channels"}
    shared = [field for field in config.model if field not in free]
    if any(start.config.model.get(field) != config.model[field] for field in shared):
        raise InputError(f"train.start_from names {start.name}, which is another architecture.")
    return start


def _on_host(replicated: Tree) -> Tree:
    return jax.tree.map(lambda array: np.array(array.addressable_data(0))[0, ...], replicated)


def _any_process(flag: bool) -> bool:
    """All processes must stop at the same step."""
    if jax.process_count() == 1:
        return flag
    return bool(multihost_utils.process_allgather(np.asarray(flag)).any())


@contextlib.contextmanager
def _termination() -> Iterator[threading.Event]:
    """An event that SIGTERM sets."""
    event = threading.Event()
    if threading.current_thread() is not threading.main_thread():
        yield event
        return
    previous = signal.signal(signal.SIGTERM, lambda *_: event.set())
    try:
        yield event
    finally:
        signal.signal(signal.SIGTERM, previous)
