"""Small maps for tests, written and read with cooler alone, so that it checks our own code."""

import cooler
import numpy as np
import pandas as pd
import scipy.linalg

from hicarn_jax.simulation.chromosome import simulate_chromosome


def true_rates(length, *, depth=10, seed=0, resolution=10_000):
    rng = np.random.default_rng(seed)
    return simulate_chromosome(length, rng, depth=depth, resolution=resolution).rates.square()


def plain_rates(length, depth, domain=None):
    """Decay as 1 / separation, and domains of one size if asked."""
    bins = np.arange(length)
    rates = depth * 11 / (abs(bins[:, None] - bins) + 1.0)
    return rates * np.where(np.equal.outer(*[bins // domain] * 2), 1.5, 0.75) if domain else rates


def duplicated(counts, copies, seed=0):
    """Each read comes `copies` times on average. That gives a scatter of 2 * copies - 1."""
    upper = np.triu(counts)
    upper = upper + np.random.default_rng(seed).negative_binomial(upper + 1e-9, 1 / copies)
    return upper + np.triu(upper, 1).T


def reads(rates, seed=0):
    upper = np.triu(np.random.default_rng(seed).poisson(rates))
    return upper + np.triu(upper, 1).T


def save_cool(path, matrix, sizes, resolution=10_000, *, columns=None, square=False, **options):
    bins = cooler.binnify(pd.Series(sizes), resolution).assign(**columns or {})
    row, column = np.nonzero(matrix if square else np.triu(matrix))
    pixels = pd.DataFrame({"bin1_id": row, "bin2_id": column, "count": matrix[row, column]})
    cooler.create_cooler(
        str(path),
        bins,
        pixels,
        dtypes={"count": matrix.dtype},
        symmetric_upper=not square,
        triucheck=not square,
        **options,
    )
    return path


def load_cool(path, *, balance=False):
    return cooler.Cooler(str(path)).matrix(balance=balance)[:]


def as_read(contacts):
    """The genome's matrix by our reader, whose pixels must be sorted and above the diagonal."""
    matrix, last = np.zeros((len(contacts.bins),) * 2), -1
    for chrom in contacts.bins.sizes:
        for row, column, value in contacts.pixels(chrom):
            keys = np.concatenate([[last], row.astype(int) * len(matrix) + column])
            assert (np.diff(keys) > 0).all()
            assert (column >= row).all()
            matrix[row, column] = matrix[column, row] = value
            last = keys[-1]
    return matrix


def triplets(matrix, unit=1, form="{}\t{}\t{}\n"):
    places = zip(*np.nonzero(matrix), strict=True)
    return "".join(form.format(i * unit, j * unit, matrix[i, j]) for i, j in places)


def write_bands(path, bands):
    """A cooler with a chromosome for each band. Whole numbers are stored as integers."""
    matrix = scipy.linalg.block_diag(*(band.square() for band in bands.values()))
    size = next(iter(bands.values())).resolution
    sizes = {chrom: len(band) * size for chrom, band in bands.items()}
    return save_cool(path, matrix if (matrix % 1).any() else matrix.astype(np.int32), sizes, size)
