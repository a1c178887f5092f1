"""The verb `pileup`."""

from collections.abc import Sequence
from pathlib import Path

from hicarn_jax.common.chroms import Chroms, chrom_names
from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import Length
from hicarn_jax.common.output import PathLike, optional_folder
from hicarn_jax.common.spreadsheet import write_tsv
from hicarn_jax.common.tables import Source, files_among
from hicarn_jax.conditions.lists import listed_boundaries, listed_loops
from hicarn_jax.conditions.pileups import Pileups, pile_up_maps
from hicarn_jax.conditions.reach import Reach
from hicarn_jax.contacts.chromosomes import shared_chroms
from hicarn_jax.io.sources import MapSources, labels_of, listed, open_alike, unequal_depths


def pileup(
    maps: MapSources,
    out: PathLike | None = None,
    *,
    loops: Source | None = None,
    boundaries: Source | None = None,
    labels: Sequence[str] | None = None,
    window: Length | None = None,
    max_distance: Length | None = None,
    resolution: Length | None = None,
    chroms: Chroms = None,
    seed: int = 0,
) -> Pileups:
    """Averages observed over expected around a list of loops or of boundaries, in each map.

    A loop's enrichment is its centre over its flanks. A boundary's is the contact on either
    side of it over the contact across it.

    Args:
        maps: One map or several. Raw or balanced ones are best, as enhancement weakens loops.
        out: A folder for pileup.tsv, features.tsv, pileup.png and report.html.
        loops: BEDPE, a data frame, or the result of `call_loops`.
        boundaries: BED, a data frame, or the result of `call_tads`. Domains give their ends.
        labels: A name for each map. By default its file's.
        window: The insulation window, for boundaries. By default 200 kb, or 4 bins if more.
        max_distance: Loops this long or longer are left out. By default 2 Mb.
        resolution: The bin size. By default the coarsest of those that the maps open at.
        chroms: Only these chromosomes.
        seed: Of the resampling that gives the intervals.

    Returns:
        Each map's enrichment with its interval, each feature's, and the images.
    """
    sources, chroms = listed(maps), chrom_names(chroms)
    if not sources:
        raise InputError("name a map, as in `hicarn pileup MAP --loops=loops.bedpe --out=DIR`.")
    if (loops is None) == (boundaries is None):
        raise InputError("give one list of features: either --loops or --boundaries.")
    names, opened = labels_of(sources, labels), open_alike(sources, resolution, chroms)
    bins, shared, notes = opened[0].bins, shared_chroms(opened, chroms), unequal_depths(opened)
    reach = Reach.of(bins.resolution, max_distance, window)
    if loops is not None:
        kind, features = "loops", listed_loops(loops, bins, shared, reach.width)
    elif boundaries is not None:
        kind, features = "boundaries", listed_boundaries(boundaries, bins, shared)
    inputs = [*(one.path for one in opened), *files_among(loops, boundaries)]
    with optional_folder(out, inputs) as folder:
        named = dict(zip(names, opened, strict=True))
        result = pile_up_maps(named, features, reach.stencils[kind], reach.band_width, seed)
        if folder:
            _write(result, notes, folder)
    return result


def _write(result: Pileups, notes: list[str], folder: Path) -> None:
    from hicarn_jax.report.pileup_page import write_pileup_report

    write_tsv(result.summary, folder / "pileup.tsv")
    write_tsv(result.features, folder / "features.tsv")
    write_pileup_report(result, notes, folder)
