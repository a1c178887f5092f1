"""The main job on a made-up map: simulate, thin, enhance, and draw."""

from pathlib import Path

from hicarn_jax.analysis.plotting import plot
from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.inference.enhance_file import enhance
from hicarn_jax.io.thinned import downsample
from hicarn_jax.simulation.files import simulate

_RATIO = 16
_REGION = "chr1:4M-6M"


def run_demo(folder: PathLike = "demo", *, seed: int = 0) -> Path:
    """Simulates a map, thins it to 1/16, enhances that, and draws all three.

    Args:
        folder: Where the maps and the picture go.
        seed: The same seed gives the same maps.

    Returns:
        The path of the picture.
    """
    with atomic_folder(folder) as scratch:
        deep = simulate(scratch / "deep.cool", megabases=[10], depth=40, seed=seed)
        shallow, enhanced = scratch / "shallow.cool", scratch / "enhanced.cool"
        downsample(deep.counts, shallow, ratio=_RATIO, seed=seed)
        enhance(shallow, enhanced, progress=False)
        assert deep.rates
        maps = {f"Before: 1/{_RATIO} of the reads": shallow, "After": enhanced, "Truth": deep.rates}
        plot(
            list(maps.values()),
            scratch / "demo.png",
            region=_REGION,
            labels=list(maps),
            title="Simulated data",
            dpi=130,
        )
    return Path(folder, "demo.png")
