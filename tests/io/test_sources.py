import cooler
import hictkpy
import numpy as np
import pytest

from hicarn_jax import InputError, downsample, open_map
from hicarn_jax.io.sources import labels_of, listed, open_alike
from tests.maps import as_read, reads, save_cool, true_rates

MATRIX = reads(true_rates(40)).astype(np.int32)


@pytest.fixture(scope="module")
def cool(tmp_path_factory):
    return save_cool(tmp_path_factory.mktemp("sources") / "a.cool", MATRIX, {"chr1": 400_000})


def test_every_kind_of_source_is_the_same_map(cool):
    sources = [cool, f"{cool}::/", cooler.Cooler(str(cool)), hictkpy.File(cool), open_map(cool)]
    for source, contacts in zip(sources, open_alike(sources, "20kb"), strict=True):
        assert listed(source) == [source]
        assert labels_of([source]) == ["a.cool"]
        np.testing.assert_array_equal(as_read(open_map(source)), MATRIX)
        assert np.triu(as_read(contacts)).sum() == np.triu(MATRIX).sum()
        assert len(contacts.bins) == 20


@pytest.mark.parametrize("name", ["a.hic", "a.mcool"])
def test_an_open_file_keeps_its_resolution(simulated, tmp_path, name):
    downsample(simulated.shallow, tmp_path / name, ratio=1)
    assert open_map(hictkpy.File(tmp_path / name, 20_000)).bins.resolution == 20_000


def test_what_is_no_map_is_refused():
    with pytest.raises(InputError, match=r"cooler\.Cooler.*not ndarray"):
        open_map(MATRIX)


def test_a_flag_that_is_no_length_is_named(hicarn, cool):
    status, _, errors = hicarn("downsample", cool, "b.cool", "--resolution=fine")
    assert (status, errors[:32]) == (1, "hicarn: --resolution is a length")
