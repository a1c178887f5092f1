import re

import pandas as pd
import pytest


@pytest.mark.slow
def test_the_tutorial_runs_as_typed(hicarn, enhancer, pytestconfig, monkeypatch):
    for module in ("inference.enhance_file", "analysis.checking"):
        monkeypatch.setattr(f"hicarn_jax.{module}.as_enhancer", lambda *_: enhancer)
    page = (pytestconfig.rootpath / "docs" / "tutorial.md").read_text()
    for command in re.findall("^hicarn (.*)", page, re.MULTILINE):
        status, _, errors = hicarn(*command.split())
        assert status == 0, errors
    with_loops, without = pd.read_csv("pileup/pileup.tsv", sep="\t").itertuples()
    assert with_loops.low > without.high
