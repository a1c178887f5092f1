import cooler
import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.analysis import call_loops
from tests.loop_maps import chromosome, peaks_at, saved


def test_the_output_keeps_the_reads(simulated, enhanced):
    raw, kept = (cooler.Cooler(str(path)) for path in (simulated.shallow, enhanced))
    reads = kept.matrix(field="reads", balance=False, sparse=True)[:]
    assert (reads != raw.matrix(balance=False, sparse=True)[:]).nnz == 0


@pytest.mark.slow
def test_peaks_raise_loops_toward_the_truth_unless_they_are_misplaced(enhancer, tmp_path, caplog):
    truth, reads = chromosome(15, 1.5)
    source = saved(tmp_path / "map.cool", reads)
    true = truth.rates.counts[:, :200]
    centres = truth.loops[:, 0], np.diff(truth.loops)[:, 0]

    def enhanced(name, shift=None):
        tracks = None if shift is None else {"CTCF": peaks_at(truth.loops, len(reads), shift)}
        record = hicarn_jax.enhance(
            source, tmp_path / name, model=enhancer, tracks=tracks, progress=False
        )
        contacts = hicarn_jax.open_map(tmp_path / name)
        assert contacts.enhancement == record
        return contacts.band("chr1", 200).counts, record

    (plain, _), (guided, record) = enhanced("plain.cool"), enhanced("guided.hic", 0)
    assert record.prior_weight > 0.8
    assert record.tracks[0].startswith("CTCF=")
    assert guided.sum() == pytest.approx(plain.sum(), rel=1e-3)
    assert plain[centres].sum() / true[centres].sum() < 0.8
    assert guided[centres].sum() == pytest.approx(true[centres].sum(), rel=0.1)
    # The log likelihood of unseen reads.
    fits = [
        (true * np.log(one + 1e-9) - one)[plain > 0].sum(dtype=float) for one in (plain, guided)
    ]
    assert fits[1] > fits[0]
    shifted, record = enhanced("shifted.cool", 1_400_000)
    assert record.prior_weight == 0
    np.testing.assert_array_equal(shifted, plain)
    loops = call_loops(tmp_path / "guided.hic", ctcf=peaks_at(truth.loops, len(reads)))
    assert np.isnan(loops.ctcf_share)
    assert "lean on those peaks" in caplog.text
