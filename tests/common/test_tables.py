import gzip
import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hicarn_jax.common.errors import InputError
from hicarn_jax.common.intervals import read_intervals, read_loops
from hicarn_jax.common.tables import read_rows, read_table

CLEAN = "chr1\t100\t2000\t1.5\nchr1\t3000\t4000\t22.25\nchr2\t5000\t6000\t3\n"
EXPECTED = {
    "chrom": ["chr1", "chr1", "chr2"],
    "start": [100, 3000, 5000],
    "end": [2000, 4000, 6000],
    "score": [1.5, 22.25, 3.0],
}
HEADER = "chrom\tstart\tend\tscore\n"
NUMBERED = "".join(f'"{n}" {line}\n' for n, line in enumerate(CLEAN.splitlines(), 1))
SAVED_AS = {
    "clean": CLEAN,
    "header": HEADER + CLEAN,
    "header in a comment": "# made by hand\n#" + HEADER + CLEAN,
    "header in another case": " Chrom \tSTART\tEnd\tScore\n" + CLEAN,
    "track and browser lines": 'browser position chr1:1-9\ntrack name="a b" type=bed\n' + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "byte-order mark": "\ufeff" + HEADER + CLEAN,
    "blank rows": "\n" + CLEAN.replace("\n", "\n\t\t\t\n\n"),
    "no last newline": CLEAN.rstrip(),
    "title": "Table 2: peaks of 2024\t\t\t\n\n" + HEADER + CLEAN,
    "spaces": CLEAN.replace("\t", "   "),
    "one line typed with spaces": CLEAN.replace("chr2\t5000\t", "chr2 5000 "),
    "stray spaces": CLEAN.replace("\t", " \t "),
    "stray tab": CLEAN.replace("22.25", "22.25\t"),
    "commas": (HEADER + CLEAN).replace("\t", ","),
    "semicolons and decimal commas": (HEADER + CLEAN).replace("\t", ";").replace(".", ","),
    "thousands commas": CLEAN.replace("000", ",000"),
    "thousands points": CLEAN.replace("\t", ";").replace(".", ",").replace("000", ".000"),
    "thousands spaces": CLEAN.replace("000", "\xa0000"),
    "scientific notation": CLEAN.replace("3000", "3e+03"),
    "R write.table": '"chrom" "start" "end" "score"\n' + NUMBERED.replace("\t", " "),
    "R write.csv": '"","V1","V2","V3","V4"\n' + NUMBERED.replace("\t", ",").replace(" ", ","),
    "columns in another order": "score\tend\tchrom\tstart\n1.5\t2000\tchr1\t100\n"
    "22.25\t4000\tchr1\t3000\n3\t6000\tchr2\t5000\n",
}


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.txt"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_way_of_saving_gives_the_same_intervals(file, form):
    assert read_intervals(file(SAVED_AS[form])).to_dict("list") == EXPECTED


@pytest.mark.parametrize("name", ["a.bed.gz", "a.bed"])
def test_gzip_whatever_the_name(file, name):
    assert read_intervals(file(gzip.compress(CLEAN.encode()), name)).to_dict("list") == EXPECTED


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no rows"),
        (HEADER, "no rows"),
        (CLEAN + "chr3\t70", "line 4: 2 column"),
        (CLEAN + "chr3\t7\tabc\t1\n", "line 4, column 3: 'abc' is not a number"),
        (CLEAN + "chr3\t7.5\t9\t1\n", "line 4.*not a whole number"),
        (CLEAN + "#REF!\t#REF!\t9\t1\n", "line 4.*'#REF!' is not a number"),
        ("c\t1\t2\t.\t0\t+\n" * 2 + "c\t1\t2\ta\tb\t0\t+\n", "line 3.*is not a strand"),
        (CLEAN + "chr3\t-7\t9\t1\n", "line 4.*negative"),
        (CLEAN + "chr3\t70\t9\t1\n", "line 4.*before the start"),
        ("chr1\t1\t2\t1,234\nchr1\t3\t4\t5,678\n", "decimal comma or a thousands comma"),
        ("".join(f"a\t1\t2\t{x}\n" for x in ("723", "6.591", "2.080", "1.200")), "thousands point"),
        ("chr1\t5\nchr2\t7\n", "needs chromosome, start and end"),
        ("chrom\tstart\tend\tend\nchr1\t1\t2\t3\n", "2 columns 'end'"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (gzip.compress(CLEAN.encode() * 500)[:-20], "cut short"),
    ],
)
def test_what_cannot_be_read_names_its_cause(file, content, message):
    with pytest.raises(InputError, match=message):
        read_intervals(file(content))


def test_dropped_rows_are_counted_and_some_must_be_left(file, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("hicarn_jax"), "propagate", True)
    assert len(read_intervals(file(CLEAN + "chr3\tNA\t9\t1\n"))) == 3
    assert "dropped 1 of 4 rows" in caplog.text
    with pytest.raises(InputError, match="no usable rows"):
        read_intervals(file(HEADER + "chr3\tNA\t9\t1\n"))


def test_peak_formats_are_told_apart(file):
    narrow = read_intervals(file("chr1\t100\t300\tp\t5\t.\t7.5\t-1\t-1\t40\n"))
    assert (narrow.signal[0], narrow.summit[0]) == (7.5, 40)
    assert read_intervals(file("chr1\t100\t300\tp\t5\t.\t7.5\t-1\t-1\n")).signal[0] == 7.5
    assert "signal" not in read_intervals(file("chr1\t100\t300\tp\t5\t+\t100\t300\t255,0,0\n"))
    assert list(read_intervals(file("1\t100\t300\n")).iloc[0]) == ["1", 100, 300]


@pytest.mark.parametrize(
    ("tail", "summit"),
    [
        ("7.5\t-1\t3.2\t30\t2.1\t2.2\t1\t2\t5\t30\t1\t2\t5\t30", 30),
        ("7.5\t-1\t3.2\t2.15\t2.2\t1\t2\t5\t1\t2\t5", None),
        ("0\t0\t0\t2\t1,1\t0,199\t7.5\t3.1\t2.5", None),
    ],
    ids=["IDR of narrow peaks", "IDR of broad peaks", "gappedPeak"],
)
def test_peaks_with_more_columns_keep_their_signal(file, tail, summit):
    peak = read_intervals(file(f"chr1\t100\t300\t.\t1000\t.\t{tail}\n")).iloc[0]
    assert (peak.signal, peak.get("summit")) == (7.5, summit)


@pytest.mark.parametrize("short", [1, 2, 4])
def test_rows_of_a_bed_may_differ_in_length(file, short):
    rows = [f"chr1\t{n}0\t{n}5" + (f"\tp{n}\t{n}\n" if n > short else "\n") for n in range(1, 6)]
    frame = read_intervals(file("".join(rows)))
    assert (list(frame.start), frame.score[4]) == ([10, 20, 30, 40, 50], 5)


def test_an_open_quote_swallows_no_rows(file):
    with pytest.raises(InputError, match="line 1: a quotation mark is not closed"):
        read_intervals(file('c\t1\t2\t"a\nc\t3\t4\tb\nc\t5\t6\tc"\nc\t7\t8\td\n'))


def test_a_tab_after_every_row_does_not_make_row_names(file):
    assert read_intervals(file(HEADER + CLEAN.replace("\n", "\t\n"))).to_dict("list") == EXPECTED


def test_a_first_row_of_missing_values_is_data(file):
    table = read_table(file("baseMean\tlogFC\tpadj\nA\t0\tNA\tNA\nB\t5\t1.5\t0.1\nC\t6\t2\t0.2\n"))
    assert list(table.text("row_names")) == ["A", "B", "C"]
    np.testing.assert_array_equal(table.numbers(table.require("LOGFC")), [np.nan, 1.5, 2])


def test_a_table_of_text_finds_its_header_by_name(file):
    table = read_table(file("My samples\n\nTrack,File\nCTCF,a b.bed\n"), known=["track"])
    assert table.cells.to_dict("list") == {"Track": ["CTCF"], "File": ["a b.bed"]}


def test_a_cell_of_several_lines_is_one_cell(file):
    table = read_table(file('id,note,time\n1,"two\nlines",5\n2,plain,6\n3,plain,7\n4,plain,8\n'))
    assert list(table.numbers("time")) == [5, 6, 7, 8]


def test_rows_of_any_length(file):
    text = "set a,about,X,Y,Z\r\n\r\nset b,,X,,\r\n"
    assert read_rows(file(text)) == [["set a", "about", "X", "Y", "Z"], ["set b", "", "X"]]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    rows=st.lists(
        st.tuples(
            st.sampled_from(["chr1", "2", "tig7"]),
            st.integers(0, 2**40),
            st.floats(-1e9, 1e9, allow_nan=False),
        ),
        min_size=1,
        max_size=300,
    ),
    delimiter=st.sampled_from("\t,; "),
    header=st.booleans(),
    chunk=st.sampled_from([200, 1 << 25]),
)
def test_reading_undoes_writing_at_any_chunk_size(tmp_path_factory, rows, delimiter, header, chunk):
    frame = pd.DataFrame(rows, columns=["chrom", "start", "score"])
    frame.insert(2, "end", frame.start + 5)
    path = tmp_path_factory.mktemp("table") / "a.txt"
    frame.to_csv(path, sep=delimiter, header=header, index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("hicarn_jax.common.lines._CHUNK_CHARACTERS", chunk)
        assert read_intervals(path).to_dict("list") == frame.to_dict("list")


LOOPS = {"chrom1": ["c"], "start1": [1], "end1": [2], "chrom2": ["c"], "start2": [7], "end2": [9]}


@pytest.mark.parametrize(
    "text",
    [
        "c\t1\t2\tc\t7\t9\n",
        "c\t7\t9\tc\t1\t2\tloop\t5\t.\t.\n",
        "#chr1\tx1\tx2\tchr2\ty1\ty2\tcolor\n# juicer_tools\nc\t1\t2\tc\t7\t9\t0,255,255\n",
    ],
)
def test_loops_come_with_their_anchors_in_order(file, text):
    assert read_loops(file(text)).to_dict("list") == LOOPS
    assert read_loops(pd.DataFrame(LOOPS)).to_dict("list") == LOOPS


@pytest.mark.parametrize("text", ["", "#chrom1\tstart1\tend1\n", "chrom1\tstart1\tend1\n"])
def test_a_caller_may_have_found_nothing(file, text):
    assert read_loops(file(text)).to_dict("list") == {name: [] for name in LOOPS}
    assert read_intervals(file(text), allow_empty=True).empty
