import types

import numpy as np
import pandas as pd

from predtad.report.locus import Locus, locus_figure


def test_a_locus_shares_scales_and_says_what_was_cut_or_dropped():
    spans = pd.DataFrame({"chrom": "chr1", "start": [100_000, 300_000], "end": [200_000, 400_000]})
    comparison = types.SimpleNamespace(
        genome=types.SimpleNamespace(spans={"chr1": slice(0, 50)}),
        samples=["a", "b"],
        boundaries={"a": spans, "b": spans[:0]},
        changes=spans.assign(change=["lost", "uncertain"], name=["lost_1_marginal", "uncertain_1"]),
        profiles={("a", "CTCF"): np.arange(50.0), ("b", "CTCF"): np.zeros(50)},
        track_notes={("b", "CTCF"): "cut from 90 to 9 peaks", ("a", "RAD21"): "left out"},
    )
    genes = spans.assign(symbol=["RET", "X"], strand="+", coding=True, expression=["up", ""])
    figure = locus_figure(comparison, genes, Locus("chr1", 0, 500_000, "RET"))
    rows = {axes.get_ylabel().replace("\n", " "): axes for axes in figure.axes}
    assert rows["CTCF a"].get_ylim() == rows["CTCF b"].get_ylim() == (0, 49)
    assert rows["CTCF b"].get_title("left") == "cut from 90 to 9 peaks"
    assert [text.get_text() for text in rows["RAD21 a"].texts] == ["left out"]
    assert [text.get_text() for text in rows["CTCF a"].texts] == ["lost (marginal)"]
    assert figure.axes[-1].texts[0].get_text() == "\u25b2RET\u2192"
