"""Every way of saving one map gives the same map, or a message that names the cause."""

import gzip

import numpy as np
import pandas as pd
import pytest

from hicarn_jax import InputError, open_map
from hicarn_jax.io import pairs_reader, spool
from tests.maps import as_read, reads, triplets

SIZE, LENGTH = 5000, 12
MATRIX = reads(40 / (1 + np.abs(np.subtract.outer(*[np.arange(LENGTH)] * 2))) ** 1.5)
MATRIX[3] = MATRIX[:, 3] = 0
UPPER, STARTS = np.triu(MATRIX), np.arange(LENGTH) * SIZE
DUMP = triplets(UPPER.astype(float), SIZE)
LOCI = [f"chr2:{start}-{start + SIZE}" for start in STARTS]
NAMED, SIZED = {"chroms": "chr2"}, {"chroms": "chr2", "resolution": SIZE}


def dense(labels=None, *, matrix=MATRIX, **options):
    frame = pd.DataFrame(matrix, labels, labels)
    return frame.to_csv(**{"sep": "\t", "lineterminator": "\n", **options})


def labelled(*columns):
    return dense(pd.MultiIndex.from_arrays(columns), header=False)


PLAIN = dense(header=False, index=False)
MASKED = np.where(np.outer(*[MATRIX.any(axis=0)] * 2), MATRIX, np.nan)
FORMS = {
    "dump": (DUMP, NAMED),
    "dump, with its resolution stated too": (DUMP, SIZED),
    "dump, shuffled": ("".join(np.random.default_rng(0).permutation(DUMP.splitlines(True))), NAMED),
    "dump, with NaN": (DUMP + f"{3 * SIZE}\t{4 * SIZE}\tNaN\n", NAMED),
    "dump, by R": (DUMP.replace("10000\t", "1e+04\t"), NAMED),
    "dump, from Windows": ("\ufeff" + DUMP.replace("\n", "\r\n"), NAMED),
    "dump, from a spreadsheet": ("a;b;n\n" + DUMP.replace("\t", ";").replace(".", ","), NAMED),
    "bin numbers": (triplets(UPPER), SIZED),
    "bin numbers, both triangles": (triplets(MATRIX, form="{} {} {}\n"), SIZED),
    "bin numbers, lower triangle": (triplets(UPPER.T), SIZED),
    "bin numbers, count first": ("count,i,j\n" + triplets(UPPER, form="{2},{0},{1}\n"), SIZED),
    "bin numbers, a further column": (
        "i,j,count,x\n" + triplets(UPPER, form="{},{},{},.5\n"),
        SIZED,
    ),
    "bin numbers, an empty column": (triplets(UPPER, form="{},{},,{}\n"), SIZED),
    "dense": (PLAIN, SIZED),
    "dense, one triangle": (dense(matrix=UPPER, header=False, index=False), SIZED),
    "dense, spaces and floats": (
        dense(matrix=MATRIX * 1.0, header=False, index=False, sep=" "),
        SIZED,
    ),
    "dense, tabs at line ends": (PLAIN.replace("\n", "\t\n"), SIZED),
    "dense, under a title": ("Sample 4" + "\t" * 11 + "\n\n" + PLAIN, SIZED),
    "dense, NA": (dense(matrix=MASKED, header=False, index=False, na_rep="NA"), SIZED),
    "dense, by pandas": (dense(sep=",", matrix=MASKED), SIZED),
    "dense, by pandas with no index": (dense(index=False), SIZED),
    "dense, by R": (dense([f"V{n}" for n in range(LENGTH)], index_label=False, sep=" "), SIZED),
    "dense, decimal commas": (dense(LOCI, matrix=MATRIX * 1.0, sep=";", decimal=","), {}),
    "dense, positions": (dense(STARTS), NAMED),
    "dense, loci": (dense(LOCI), {}),
    "dense, loci on top": (dense(LOCI, index=False), {}),
    "dense, cworld": (
        "# a note\n" + dense([f"b{s}|hg19|chr2:{s + 1}-{s + SIZE + 1}" for s in STARTS]),
        {},
    ),
    "dense, HOMER": (labelled(*[[f"chr2-{start}" for start in STARTS]] * 2), {}),
    "dense, TopDom": (labelled(["chr2"] * LENGTH, STARTS, STARTS + SIZE), {}),
}


@pytest.fixture
def file(tmp_path):
    def write(content, name="map.txt"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else content.encode()
        path.write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return path

    return write


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_map(file, form):
    text, options = FORMS[form]
    contacts = open_map(file(text), **options)
    assert (contacts.bins.sizes, contacts.bins.resolution) == ({"chr2": LENGTH * SIZE}, SIZE)
    np.testing.assert_array_equal(as_read(contacts), MATRIX)


@pytest.mark.parametrize("form", ["dump, shuffled", "bin numbers, both triangles", "dense, loci"])
def test_chunk_sizes_change_nothing(file, form, monkeypatch):
    monkeypatch.setattr("hicarn_jax.common.lines._CHUNK_CHARACTERS", 400)
    monkeypatch.setattr(spool, "BLOCK_ROWS", 2)
    text, options = FORMS[form]
    np.testing.assert_array_equal(as_read(open_map(file(text, "a.gz"), **options)), MATRIX)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (DUMP, {}, "which one chromosome.* chroms="),
        (DUMP, {"chroms": "1,2"}, "which one chromosome"),
        (DUMP, {**NAMED, "resolution": 1000}, "no 1000 bp map"),
        (triplets(UPPER), NAMED, "its bin size.* resolution="),
        (PLAIN, {}, 'chroms="chr1" and resolution=10000'),
        (DUMP + DUMP, NAMED, "chr2:0 and chr2:0 twice"),
        (DUMP + f"{SIZE}\t0\t999\n", NAMED, "must be symmetric"),
        (DUMP + "0\t15000\t-1\n", NAMED, "negative"),
        (DUMP + "0\t15000\tinf\n", NAMED, "infinite"),
        (DUMP + "0\t150", NAMED, "2 column"),
        (DUMP + "0\t15000\tmany\n", NAMED, "'many' is not a number"),
        ("0\t0\t0\n1\t1\t0\n", SIZED, "no contacts"),
        ("16001\t16001\t2\n16001\t24571\t1\n24571\t9027983\t1\n", SIZED, "varying size"),
        (PLAIN[: PLAIN.rindex("\n", 0, -1)], SIZED, "11 rows of 12 cells"),
        (PLAIN[:-8], SIZED, "line 12.*cut short"),
        (dense([f"chr2:{n * n * 100}-{(n + 1) ** 2 * 100}" for n in range(LENGTH)]), {}, "varying"),
        (("0 " * 50_010 + "\n") * 2, SIZED, "over the limit of 50,000"),
        (gzip.compress(DUMP.encode())[:-30], NAMED, "cut short"),
        ("", {}, "is empty"),
        ("0 chr1 5 0 16 chr1 90 1\n" * 20, {}, "juicer_tools pre"),
        ("chr1\t0\t500\tchr1\t0\t500\t3\n" * 20, {}, "cooler load"),
        (gzip.compress(b"1" * (1 << 22)) * 8, {}, "a line of over"),
        (gzip.compress(b"BAM\1\0\0"), {}, "pairtools parse"),
        ("chr1\t0\t500\nchr1\t700\t900\n", SIZED, "not a contact map"),
        ("<html>\n<body>Not found</body>\n</html>\n", SIZED, "not a contact map"),
        (b"\x89PNG\r\n\x1a\n\0\0", SIZED, "not a contact map"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_what_cannot_be_read_names_its_cause(file, content, options, message):
    with pytest.raises(InputError, match=message):
        as_read(open_map(file(content), **options))


def test_a_dump_is_summed_to_a_coarser_resolution(file):
    coarse = np.triu(UPPER.reshape(6, 2, 6, 2).sum(axis=(1, 3)))
    np.testing.assert_array_equal(np.triu(as_read(open_map(file(DUMP), 2 * SIZE, "chr2"))), coarse)


@pytest.mark.parametrize("span", ["100k-160k", "100-160kb", "100,000-160,000"])
def test_a_matrix_of_a_region_goes_where_the_user_says(file, span):
    contacts = open_map(f"{file(PLAIN)}::chr2:{span}", SIZE)
    np.testing.assert_array_equal(as_read(contacts), np.pad(MATRIX, (20, 0)))
    with pytest.raises(InputError, match="has 12 bins"):
        open_map(f"{file(PLAIN)}::chr2:100k-200k", SIZE)


def test_bin_numbers_that_may_count_from_one_must_be_stated(file, caplog):
    path = file(triplets(np.pad(UPPER, (1, 0))))
    with pytest.raises(InputError, match=r"map\.txt::0-based or map\.txt::1-based"):
        open_map(path, **SIZED)
    for part, empty in (("1-based", 0), ("0-based", 1), ("chr2:100k-160k::1-based", 20)):
        contacts = open_map(f"{path}::{part}", **SIZED)
        np.testing.assert_array_equal(as_read(contacts), np.pad(MATRIX, (empty, 0)))
    path = file(triplets(np.pad(UPPER, (21, 0))))
    for source in (path, file(dense(np.arange(21, 33)), "dense.txt")):
        stated = as_read(open_map(f"{source}::1-based", **SIZED))
        np.testing.assert_array_equal(stated, np.pad(MATRIX, (20, 0)))
    assert not caplog.text
    open_map(path, **SIZED)
    assert "starts at bin 21, taken to count from 0. Name it as" in caplog.text
    with pytest.raises(InputError, match="has a bin 0"):
        open_map(f"{file(triplets(UPPER))}::1-based", **SIZED)


def test_labels_may_span_chromosomes(file):
    contacts = open_map(file(dense([f"{c}:{s}-{s + SIZE}" for c in "IV" for s in STARTS[:6]])))
    assert contacts.bins.sizes == {"I": 6 * SIZE, "V": 6 * SIZE}
    np.testing.assert_array_equal(as_read(contacts), MATRIX)


def test_a_norm_vector_beside_a_dump_divides(file):
    file("2.0\nNaN\n" + "0.5\n" * 11, "chr2_5kb.KRnorm")
    contacts = open_map(file(DUMP, "chr2_5kb.RAWobserved.gz"))
    assert contacts.bins.sizes == {"chr2": 13 * SIZE}
    np.testing.assert_array_equal(contacts.weights().values, [0.5, np.nan] + [2] * 11)
    file("2.0\n1.0\n", "chr2_5kb.KRnorm")
    with pytest.raises(InputError, match="has 2 values"):
        open_map(contacts.path)


def test_a_dump_that_belies_its_name_is_refused(file):
    with pytest.raises(InputError, match="off the 10000 bp bins"):
        open_map(file(DUMP, "chr2_10kb.RAWobserved"))
    with pytest.raises(InputError, match="between two chromosomes"):
        open_map(file(DUMP, "chr2_3_5kb.RAWobserved"))


def test_geos_folder(file, tmp_path, caplog):
    for chrom in ("chr10", "chr2"):
        for name, factor in (("MAPQGE30", 1), ("MAPQG0", 2)):
            for size in (5, 10):
                folder = f"{size}kb_resolution_intrachromosomal/{chrom}/{name}"
                file(
                    triplets(UPPER * factor, size * 1000), f"{folder}/{chrom}_{size}kb.RAWobserved"
                )
    file("4\n" * LENGTH, "10kb_resolution_intrachromosomal/chr2/MAPQGE30/chr2_10kb.KRnorm")
    file("", "10kb_resolution_intrachromosomal/chr10/MAPQGE30/chr10_10kb.KRnorm")
    file("50000\t10000\t7.0\n", "between/chr2_chr10/MAPQGE30/chr2_10_10kb.RAWobserved")
    file("50000\t10000\t7.0\n", "between/chr2_chr11/MAPQGE30/chr2_11_10kb.RAWobserved")
    contacts, expected = open_map(tmp_path), np.kron(np.eye(2), MATRIX)
    assert "left out chr2_11_10kb.RAWobserved" in caplog.text
    assert (list(contacts.bins.sizes), contacts.bins.resolution) == (["chr2", "chr10"], 10_000)
    np.testing.assert_array_equal(as_read(open_map(f"{tmp_path}::MAPQG0", SIZE)), 2 * expected)
    expected[5, LENGTH + 1] = expected[LENGTH + 1, 5] = 7
    np.testing.assert_array_equal(as_read(contacts), expected)
    np.testing.assert_array_equal(contacts.weights().values, [0.25] * LENGTH + [np.nan] * LENGTH)
    file(DUMP, "another_sample/MAPQGE30/chr2_5kb.RAWobserved")
    with pytest.raises(InputError, match="several samples"):
        open_map(tmp_path, SIZE)


def test_hicpro_finds_its_bins_where_the_pipeline_leaves_them(file):
    matrix = file(triplets(np.pad(UPPER, (1, 0))), "iced/5000/s_5000_iced.matrix")
    with pytest.raises(InputError, match=r"Put s_5000_abs\.bed beside it"):
        open_map(matrix)
    sizes = {"2L": 33_000, "X": 20_001}
    rows = [(c, s, min(s + SIZE, end)) for c, end in sizes.items() for s in range(0, end, SIZE)]
    bed = "".join(f"{c}\t{start}\t{end}\t{n}\n" for n, (c, start, end) in enumerate(rows, 1))
    file(bed, "raw/5000/s_5000_abs.bed")
    assert open_map(matrix).bins.sizes == sizes
    np.testing.assert_array_equal(as_read(open_map(matrix)), MATRIX)
    with pytest.raises(InputError, match="has a bin 12"):
        open_map(f"{matrix}::{file(bed[: bed.rindex('X')], 'short.bed')}")


PAIRS_HEADER = (
    "## pairs format v1.0\n#genome_assembly: dm6\n#chromsize: 2L 35000\n#chromsize: X 25000\n"
    "#columns: readID chr1 pos1 chr2 pos2 strand1 strand2 pair_type\n"
)


def pair_lines():
    """Reads on the first and last base of their bins, in any order and either way round."""
    rng, lines = np.random.default_rng(0), []
    for ends in np.argwhere(UPPER).repeat(UPPER[UPPER > 0], axis=0):
        sides = [
            f"{'2L' if end < 7 else 'X'}\t{end % 7 * SIZE + rng.choice([1, SIZE])}"
            for end in rng.permutation(ends)
        ]
        lines.append(f"read\t{sides[0]}\t{sides[1]}\t+\t-\tUU\n")
    return "".join(rng.permutation(lines))


@pytest.mark.parametrize("name", ["a.pairs", "a.pairs.gz", "a.txt"])
@pytest.mark.parametrize("block", [1 << 10, 1 << 20])
def test_pairs_are_binned(file, name, block, monkeypatch):
    monkeypatch.setattr(pairs_reader, "BLOCK_BYTES", block)
    dropped = "r\t!\t0\tX\t9\t-\t+\tNU\nr\tX\t5\tX\t9\t-\t+\tDD\n  \n"
    contacts = open_map(file(PAIRS_HEADER + dropped + pair_lines(), name), SIZE)
    assert (contacts.bins.sizes, contacts.bins.assembly) == ({"2L": 35000, "X": 25000}, "dm6")
    np.testing.assert_array_equal(as_read(contacts), MATRIX)


def test_hicpros_valid_pairs_are_binned(file):
    rows = sorted(line.split("\t") for line in pair_lines().splitlines())
    text = "".join("{}\t{}\t{}\t+\t{}\t{}\t-\t300\tf1\tf2\t42\t42\n".format(*r) for r in rows)
    np.testing.assert_array_equal(as_read(open_map(file(text, "s.allValidPairs"), SIZE)), MATRIX)


def test_pairs_with_no_header_and_no_resolution(file):
    contacts = open_map(file(".\t1\t10000\t1\t10001\n.\t1\t1\t2\t5\n", "a.pairs"))
    assert contacts.bins.sizes == {"1": 20_000, "2": 10_000}
    np.testing.assert_array_equal(as_read(contacts)[0], [0, 1, 1])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("", "no contacts"),
        ("r\tX\t5\tX\t25001\t+\t+\tUU\n", "25,001, off the end"),
        ("r\tX\t5\tX\t9\t+\t+\tUU\nr\tX\t5", "cut short"),
    ],
)
def test_bad_pairs(file, rows, message):
    with pytest.raises(InputError, match=message):
        open_map(file(PAIRS_HEADER + rows, "a.pairs"))


@pytest.mark.parametrize("key", ["hic", "hicarn", "deephic"])
def test_the_authors_npz(tmp_path, key):
    path = tmp_path / "chr2.npz"
    np.savez_compressed(path, **{key: MATRIX}, compact=np.flatnonzero(MATRIX.any(axis=0)))
    np.testing.assert_array_equal(as_read(open_map(path, **SIZED)), MATRIX)
    with pytest.raises(InputError, match=r"chroms=.* resolution="):
        open_map(path)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(InputError, match="cut short"):
        open_map(path, **SIZED)


class Marker:
    """Unpickling it creates a file."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


@pytest.mark.parametrize("key", ["hic", "about"])
def test_nothing_in_an_npz_is_unpickled(tmp_path, key):
    pickled = np.array([[Marker(tmp_path / "unpickled")]], object)
    np.savez(tmp_path / "a.npz", **{"hic": MATRIX, key: pickled})
    with pytest.raises(InputError):
        open_map(tmp_path / "a.npz", **SIZED)
    assert not (tmp_path / "unpickled").exists()


def test_an_npz_of_tiles_is_not_a_map(tmp_path):
    np.savez(tmp_path / "a.npz", data=np.zeros((1, 1, 40, 40)), target=np.zeros((1, 1, 40, 40)))
    with pytest.raises(InputError, match="tiles for training"):
        open_map(tmp_path / "a.npz", **SIZED)
