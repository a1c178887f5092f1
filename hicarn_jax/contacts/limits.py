"""The sizes past which work is refused before anything is allocated."""

from hicarn_jax.common.errors import InputError

MOST_BINS = 50_000_000  # in a genome: 50 Gb at 1 kb
MOST_BAND_PIXELS = 1 << 29  # in one chromosome: 2 Mb of human chromosome 1 at 1 kb
MOST_ANALYSED_PIXELS = 1 << 27  # in one chromosome: 50 Mb of human chromosome 1 at 10 kb
MOST_DIAGONALS = 10_000
MOST_DENSE_BINS = 50_000  # in a square matrix: human chromosome 1 at 5 kb


def check_bins(count: int, resolution: int) -> None:
    if count > MOST_BINS:
        raise InputError(
            f"{count:,} bins of {resolution} bp are over the limit of {MOST_BINS:,}. Pass a "
            "coarser --resolution."
        )


def check_band(length: int, width: int, remedy: str) -> None:
    if width > MOST_DIAGONALS or length * width > MOST_BAND_PIXELS:
        raise InputError(
            f"{length:,} bins by {width:,} diagonals is over the limit of {MOST_DIAGONALS:,} "
            f"diagonals and {MOST_BAND_PIXELS:,} pixels a chromosome. {remedy}"
        )


def check_analysed_band(length: int, width: int) -> None:
    """Lower than `check_band`: an analysis holds several maps and chromosomes at once."""
    if length * width > MOST_ANALYSED_PIXELS:
        raise InputError(
            f"{length:,} bins by {width:,} diagonals is over the limit of {MOST_ANALYSED_PIXELS:,} "
            "pixels. Pass a coarser --resolution, or a shorter distance, window or region."
        )


def check_dense(length: int, what: object) -> None:
    if length > MOST_DENSE_BINS:
        raise InputError(
            f"{what} is a square of {length:,} bins, over the limit of {MOST_DENSE_BINS:,}. Use "
            "a .cool file, which holds only the pixels that have contacts."
        )
