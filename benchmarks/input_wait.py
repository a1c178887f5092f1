"""The share of a training step that is spent waiting on the tf.data pipeline.

python -m benchmarks.input_wait
"""

import tempfile
from pathlib import Path

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import hicarn_jax


def main(folder: Path) -> None:
    source = hicarn_jax.simulate(folder / "map.cool", megabases=[8], rates=False).counts
    for method, batch_size in (("multiscale", 4), ("hicarn1", 8)):
        config = hicarn_jax.default_config(method)
        config.data.train = (str(source),)
        # The perceptual term would only lengthen the step.
        config.loss.update({"perceptual": 0.0} if method == "hicarn1" else {})
        config.train.update(batch_size=batch_size, epochs=2, validate_every=1)
        hicarn_jax.train_and_evaluate(config, folder / method)
        events = EventAccumulator(str(folder / method / "logs"))
        events.Reload()
        # The second epoch, since the first one compiles.
        wait, rate = (
            events.Scalars(f"train/{x}")[-1].value for x in ("input_wait", "steps_per_second")
        )
        print(f"{method}: {1 / rate:.2f} s a step of {batch_size}, {wait:.2%} of it waiting")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
