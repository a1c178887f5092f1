"""A run's figures, for TensorBoard and for the terminal. Only the first process writes."""

import functools
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jax

from hicarn_jax.common.errors import InputError

_log = logging.getLogger(__name__)


class Logs:
    def __init__(self, folder: Path) -> None:
        try:
            from tensorboardX import SummaryWriter
        except ModuleNotFoundError as error:
            raise InputError(
                'training needs its extra. In the project\'s folder, run `pip install ".[train]"`.'
            ) from error
        # Opened at the first write, so that a run that is refused leaves no folder.
        self._open = functools.partial(SummaryWriter, str(folder))
        self._writer: Any = None

    def write(
        self, step: int, epoch: float, train: Mapping[str, float], validation: Mapping[str, float]
    ) -> None:
        if jax.process_index():
            return
        self._writer = self._writer or self._open()
        line = [f"epoch {epoch:g}, step {step}"]
        for split, figures in (("train", train), ("validation", validation)):
            for name, value in figures.items():
                self._writer.add_scalar(f"{split}/{name}", value, step)
            shown = ("loss", "mse", "ssim", "steps_per_second")
            line += [f"{split} {name} {figures[name]:.5g}" for name in shown if name in figures]
        self._writer.flush()
        _log.info("; ".join(line))

    def close(self) -> None:
        if self._writer:
            self._writer.close()
