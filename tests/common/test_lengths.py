import numpy as np
import pytest

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.lengths import parse_span, to_bp


@pytest.mark.parametrize(
    "length",
    [2_500_000, 2.5e6, np.int64(2_500_000), "2.5M", "2.5 Mb", "2500kb", "2,500,000", "2.5e6 bp"],
)
def test_one_length_however_it_is_typed(length):
    assert to_bp(length, "window") == 2_500_000


@pytest.mark.parametrize("length", ["2,5M", "ten", "", -1, 0.5, float("nan"), True, "1e999"])
def test_what_is_no_length_is_refused(length):
    with pytest.raises(InputError, match="`window` is a length"):
        to_bp(length, "window")


@pytest.mark.parametrize(
    "span", ["40,000,000-42,500,000", "40M - 42.5M", "40-42.5Mb", "4e7..42500k"]
)
def test_spans(span):
    assert parse_span("chr1", span) == (40_000_000, 42_500_000)


def test_python_names_the_keyword_and_a_command_the_flag():
    text = "no a--b.txt. Pass --resolution=5000, --chroms=chr1 or --raw_p, or run `cooler --ok`."
    assert InputError(text).with_flags == text
    assert str(InputError(text)) == (
        'no a--b.txt. Pass resolution=5000, chroms="chr1" or `raw_p`, or run `cooler --ok`.'
    )
