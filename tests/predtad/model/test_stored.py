"""Every format version that a release has written must open, and mean what it meant."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import predtad
from predtad.model.stored import FORMAT_VERSION

SAVED = Path(__file__).parent / "saved_models"


def made_up_sample():
    """From arithmetic alone, so that no random generator's stream matters."""
    number = np.arange(300)
    start = number**2 * 7919 % 19_000_000
    peaks = pd.DataFrame({"chrom": "chr1", "start": start, "end": start + 300})
    tracks = {"CTCF": peaks.assign(signal=number % 17 + 1.0), "H3K4me3": peaks[::3]}
    return predtad.load_sample(predtad.load_genome({"chr1": 20_000_000}), tracks)


@pytest.mark.parametrize("version", [str(number) for number in range(2, FORMAT_VERSION + 1)])
def test_each_format_predicts_what_it_did_when_it_was_written(version):
    found = predtad.predict(made_up_sample(), predtad.load_model(SAVED / version))
    expected = json.loads((SAVED / version / "expected.json").read_text())
    for name, values in expected.items():
        now = found.boundaries.start if name == "starts" else getattr(found, name)[::40]
        np.testing.assert_allclose(now, values, atol=1e-4)
    assert len(found.sites)
