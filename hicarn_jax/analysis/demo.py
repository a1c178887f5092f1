"""The main job on a made-up map: simulate, thin, enhance, and draw."""

from pathlib import Path

from hicarn_jax.common.output import PathLike, atomic_folder
from hicarn_jax.inference.enhance_file import enhance
from hicarn_jax.io.read import open_map
from hicarn_jax.io.thinned import downsample
from hicarn_jax.report.heatmaps import save_heatmaps
from hicarn_jax.simulation.files import simulate

_RATIO = 16
_SHOWN_BINS = (400, 600)


def run_demo(folder: PathLike = "demo", *, seed: int = 0) -> Path:
    """Writes the maps into `folder`, and returns the path of their picture."""
    with atomic_folder(folder) as scratch:
        deep = simulate(scratch / "deep.cool", megabases=[10], depth=40, seed=seed)
        shallow, enhanced = scratch / "shallow.cool", scratch / "enhanced.cool"
        downsample(deep.counts, shallow, ratio=_RATIO, seed=seed)
        enhance(shallow, enhanced, progress=False)
        assert deep.rates
        maps = {f"Before: 1/{_RATIO} of the reads": shallow, "After": enhanced, "Truth": deep.rates}
        start, stop = _SHOWN_BINS
        bands = {
            label: open_map(path).band("chr1", stop - start).crop(start, stop)
            for label, path in maps.items()
        }
        save_heatmaps(
            bands, scratch / "demo.png", chrom="chr1", start=start * 10_000, title="Simulated data"
        )
    return Path(folder, "demo.png")
