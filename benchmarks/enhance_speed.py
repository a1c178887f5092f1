"""Times the default model on a simulated human genome and region, beside the PyTorch baseline.

    python -m benchmarks.enhance_speed [--formats]

--formats adds weights, .mcool and .hic, which take some minutes.
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import hicarn_jax
from benchmarks import torch_baseline
from benchmarks.measure import hicarn
from hicarn_jax.contacts.simulate import HUMAN_MB


def main(folder: Path, formats: bool) -> None:
    genome, region, out = (folder / f"{name}.cool" for name in ("genome", "region", "out"))
    hicarn_jax.simulate(genome, megabases=HUMAN_MB, contacts=1e8, rates=False, seed=1)
    hicarn_jax.simulate(region, megabases=[5], depth=3, rates=False, seed=1)

    rate = torch_baseline.inference_rate(512)
    baseline = len(hicarn_jax.open_map(genome).bins) * torch_baseline.TILES_PER_BIN / rate
    print(f"baseline: {rate:.1f} tiles a second, so {baseline:.0f} s a genome")

    cost = hicarn("enhance", genome, out)
    print(f"genome, command: {cost}; {baseline / cost.seconds:.1f}x the baseline")
    costs = [hicarn("enhance", region, out) for _ in range(5)]
    print(f"5 Mb, command, median of 5: {statistics.median_low(costs)}")

    enhancer = hicarn_jax.Enhancer()
    for name, source in (("5 Mb, first call", region), ("5 Mb, again", region), ("genome", genome)):
        started = time.perf_counter()
        record = hicarn_jax.enhance(source, out, model=enhancer, progress=False)
        print(f"{name}, Python: {time.perf_counter() - started:.2f} s")
    print(
        f"the genome has {record.input_contacts:,} contacts; output, {out.stat().st_size:,} bytes"
    )

    for name, *flags in (
        (("out.cool", "--balance"), ("out.mcool",), ("out.hic",)) if formats else ()
    ):
        print("genome, command,", name, *flags, hicarn("enhance", genome, folder / name, *flags))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), "--formats" in sys.argv)
