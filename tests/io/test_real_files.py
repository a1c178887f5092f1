"""Files as people have them, against what the formats' own libraries read in them."""

import cooler
import hictkpy
import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError, downsample, open_map
from tests.maps import as_read


@pytest.fixture
def formats(data_dir):
    return data_dir / "hic" / "formats"


def table(contacts):
    chunks = [
        np.column_stack(one) for chrom in contacts.bins.sizes for one in contacts.pixels(chrom)
    ]
    return np.concatenate(chunks)


@pytest.mark.parametrize(
    ("name", "group", "resolution"),
    [
        ("GM12878_chr21_whole.cool", "10000", None),
        ("LNCaP_two_regions.cool", "/", None),
        ("hicmatrix_bytes_attributes.cool", "/", None),
        ("coarse_chr21_chr22.mcool", "resolutions/50000", 50_000),
    ],
)
def test_coolers(formats, name, group, resolution):
    expected = cooler.Cooler(f"{formats / name}::{group}").pixels()[:]
    np.testing.assert_array_equal(table(open_map(formats / name, resolution)), expected)


@pytest.mark.parametrize(
    ("name", "size"), [("v8_chr22.hic", 10_000), ("v9_fly_100kb.hic", 100_000)]
)
def test_hic_files(formats, name, size):
    expected = hictkpy.File(formats / name, size).fetch().to_df()
    np.testing.assert_array_equal(table(open_map(formats / name)), expected)


def test_both_versions_of_hic2cool_give_the_same_weights(formats):
    old, new = (open_map(formats / f"hic2cool_{v}_2500kb.cool").weights() for v in ("042", "051"))
    np.testing.assert_allclose(old.values, new.values)


def test_a_dump_takes_no_other_maps_norm_vector(formats):
    path = formats / "chr22_5kb.RAWobserved.gz"
    rows = pd.read_csv(path, sep="\t", header=None).sort_values([0, 1]) / [5000, 5000, 1]
    contacts = open_map(path)
    assert (list(contacts.bins.sizes), contacts.weights()) == (["chr22"], None)
    np.testing.assert_array_equal(table(contacts), rows)


def test_triplets_and_dense_text(formats):
    path = formats / "bin_index_triplets_chr4_10kb.txt.gz"
    expected = np.loadtxt(path)[:, 2].reshape(250, 250)
    band = open_map(path, 10_000, "chr4").band("chr4", 250, raw=True)
    np.testing.assert_array_equal(band.crop(4000, 4250).square(), expected)
    path = formats / "dense_chr21_30-35Mb_10kb.txt.gz"
    np.testing.assert_array_equal(as_read(open_map(path, 10_000, "chr21")), np.loadtxt(path))


def test_balanced_hicpro_is_read_but_not_thinned(formats, tmp_path):
    path = formats / "hicpro_iced_1Mb.matrix.gz"
    np.testing.assert_array_equal(table(open_map(path)), np.loadtxt(path) - [1, 1, 0])
    with pytest.raises(InputError, match=r"not raw counts.*`raw` in HiC-Pro"):
        downsample(path, tmp_path / "out.cool", ratio=2)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("chr21_5kb.KRnorm.gz", "a norm vector, not a map"),
        ("hicpro_iced_1Mb_abs.bed.gz", "not a contact map"),
        ("coarse_chr21_chr22.mcool", " resolution=50000"),
        ("bin_index_triplets_chr4_10kb.txt.gz", "chroms=.* resolution="),
        ("dense_chr21_30-35Mb_10kb.txt.gz", "chroms=.* resolution="),
    ],
)
def test_what_needs_more_says_so(formats, name, message):
    with pytest.raises(InputError, match=message):
        open_map(formats / name)
