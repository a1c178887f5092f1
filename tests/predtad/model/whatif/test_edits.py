"""An edit must give what predicting the edited sample afresh gives."""

import numpy as np
import pandas as pd
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.features.density import Marks
from predtad.model.whatif.edits import Edit
from predtad.model.whatif.windows import predict_edits

SIZE = 30_000_000
START, END = 12_000_000, 12_730_000


@pytest.fixture(scope="module")
def inputs(samples):
    """One chromosome's CTCF and H3K4me3, and a motif in each CTCF peak."""
    tracks = {
        name: samples["normal"].tracks[name].sites.query("chrom == 'chr1'")
        for name in ("CTCF", "H3K4me3")
    }
    tracks = {n: t[["chrom", "start", "end"]].assign(signal=t.strength) for n, t in tracks.items()}
    ctcf = tracks["CTCF"].drop(columns="signal")
    return tracks | {"motifs": ctcf.assign(strand=np.where(ctcf.start % 2, "+", "-"))}


def predicted(inputs, size=SIZE):
    genome = predtad.load_genome({"chr1": size})
    sample = predtad.load_sample(genome, {n: t for n, t in inputs.items() if n != "motifs"})
    return predtad.predict(sample, None, predtad.load_annotation(genome, motifs=inputs["motifs"]))


@pytest.fixture(scope="module")
def before(inputs):
    return predicted(inputs)


def edited(rows, action):
    """The rows of the edited chromosome, worked out without the product."""
    left, right = rows[rows.end <= START], rows[rows.start >= END]
    inside, length = rows.drop(left.index).drop(right.index), END - START

    def moved(frame, by):
        return frame.assign(start=frame.start + by, end=frame.end + by)

    mirrored = inside.assign(start=START + END - inside.end, end=START + END - inside.start)
    if "strand" in rows:
        mirrored["strand"] = inside.strand.map({"+": "-", "-": "+"})
    parts = {
        "remove": [right],
        "delete": [moved(right, -length)],
        "invert": [mirrored, right],
        "duplicate": [inside, moved(inside, length), moved(right, length)],
    }
    return pd.concat([left, *parts[action]])


@pytest.mark.parametrize("action", ["remove", "delete", "invert", "duplicate"])
def test_a_window_agrees_with_the_whole_edited_chromosome(before, action, monkeypatch):
    edit = Edit("chr1", START, END, action)
    ((wide, fine),) = predict_edits(before, [edit])
    # A sample read afresh would be ranked and scaled anew, so its marks are edited instead.
    marks = {
        name: Marks(**vars(own) | {"rows": edited(own.rows, action)})
        for name, own in before.marks.items()
    }
    monkeypatch.setattr("predtad.model.prediction.sample_marks", lambda *_: marks)
    genome = predtad.load_genome({"chr1": SIZE + edit.growth})
    whole = predtad.predict(predtad.Sample(genome, before.sample.tracks))
    bins = np.arange(START - 1_000_000, END + edit.growth + 1_000_000, 10_000) // 10_000
    np.testing.assert_allclose(wide.at(bins * 1e4 + 5000), whole.probability[bins], atol=2e-3)
    np.testing.assert_allclose(fine.at(bins * 1e4 + 5000), whole.site_probability[bins], atol=1e-4)
    assert np.abs(whole.probability[bins] - before.probability[bins]).max() > 0.1


def test_an_edit_that_touches_nothing_changes_exactly_nothing(before, inputs, bed):
    peaks = pd.concat([inputs["CTCF"], inputs["H3K4me3"]]).sort_values("start")
    widest = (peaks.start.shift(-1) - peaks.end.cummax()).argmax()
    start, end = peaks.end.iloc[widest], peaks.start.iloc[widest + 1]
    edits = bed([("1", start, end, "remove"), ("1", start, end, "INV")], "name")
    result = predtad.perturb(before, edits)
    for table in (result.boundaries, result.sites):
        assert set(table.edit) == {1, 2}
        assert (table.before == table.after).all()
        assert (table.call == "kept").all()


@pytest.fixture(scope="module")
def strongest(before):
    inner = before.boundaries.query("5e6 < start < 25e6")
    return inner.nlargest(1, "strength").iloc[0]


def test_losing_a_boundary_joins_the_genes_on_its_two_sides(before, strongest, bed):
    ends = before.boundaries.start + 100_000
    middle = strongest.start + 100_000
    beyond = ends[ends > middle].min() + 20_000
    places = {"LEFT": middle - 20_000, "RIGHT": middle + 20_000, "BEYOND": beyond}
    genes = bed(
        [("chr1", at, at + 99, "+", name) for name, at in places.items()], "strand", "symbol"
    )
    edit = bed([("chr1", strongest.start - 50_000, strongest.end + 50_000)])
    result = predtad.perturb(before, edit, action="remove", genes=genes)
    row = result.boundaries.query("start == @strongest.start").iloc[0]
    assert row.before == pytest.approx(strongest.strength, abs=1e-4)
    assert (row.call, result.edits.lost[0]) == ("lost", 1)
    assert row.after < 0.2
    assert dict(zip(result.genes.symbol, result.genes.joins, strict=True)) == {
        "LEFT": "RIGHT",
        "RIGHT": "LEFT",
    }


def test_a_boundary_goes_with_its_dna(before, strongest, bed):
    start, end = strongest.start - 400_000, strongest.end + 900_000
    edits = bed([("chr1", start, end, action) for action in ("delete", "invert", "dup")], "name")
    rows = predtad.perturb(before, edits).boundaries
    rows = rows[(rows.start - strongest.start).abs() <= 40_000]
    assert rows.groupby("edit").call.agg(set).tolist() == [
        {"deleted"},
        {"kept"},
        {"kept", "copied"},
    ]
    assert rows.after.iloc[0] == 0
    assert (rows.change[1:].abs() < 0.15).all()


def test_touching_a_narrow_peak_removes_it(before, inputs, strongest, bed):
    peak = inputs["CTCF"].query("@strongest.start < start < @strongest.end").nlargest(1, "signal")
    start, end = peak.start.iloc[0], peak.end.iloc[0]
    edits = bed([("chr1", start, end), ("chr1", start + 1, start + 3)])
    whole, cpg = predtad.perturb(before, edits, action="remove").edits.site_change
    assert whole == cpg != 0


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("chr1", 5, 9), "needs each edit's action"),
        (("chr1", 5, 9, "swap"), "action 'swap'"),
        (("chr1", 0, SIZE, "delete"), "leaves too little"),
    ],
)
def test_bad_edits_are_refused(before, bed, row, message):
    with pytest.raises(InputError, match=message):
        predtad.perturb(before, bed([row], *["name"] * (len(row) - 3)))
