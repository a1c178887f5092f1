"""The output stands in for the input."""

import cooler
import hictkpy
import numpy as np
import pytest

import hicarn_jax
from hicarn_jax import InputError
from hicarn_jax.contacts import band
from hicarn_jax.io import cool_reader
from tests.maps import as_read, load_cool, reads, save_cool, true_rates

FIRST, SECOND = np.s_[:1200, :1200], np.s_[1200:1350, 1200:1350]


@pytest.fixture(scope="module")
def output(genome, enhancer):
    path = genome.path.with_name("out.cool")
    hicarn_jax.enhance(genome.path, path, model=enhancer, progress=False)
    return path


@pytest.fixture(scope="module")
def result(output):
    return load_cool(output)


def error(estimate, rates):
    return np.sum((estimate - rates) ** 2 / (rates + 0.1))


def test_the_same_bins_names_and_assembly(genome, output):
    before, after = (cooler.Cooler(str(path)) for path in (genome.path, output))
    assert after.bins()[["chrom", "start", "end"]][:].equals(
        before.bins()[["chrom", "start", "end"]][:]
    )
    assert after.info["genome-assembly"] == "dm6"


def test_expected_counts_at_the_inputs_depth(genome, result):
    assert result.dtype.kind == "f"
    assert np.isfinite(result).all()
    assert result.min() >= 0
    for chrom in (FIRST, SECOND):
        assert np.triu(result[chrom]).sum() == pytest.approx(
            np.triu(genome.matrix[chrom]).sum(), rel=0.02
        )


@pytest.mark.parametrize("rows", [np.s_[:10], np.s_[694:714], np.s_[1190:1200], np.s_[1340:1350]])
def test_nearer_the_truth_even_at_ends_and_where_strips_meet(genome, result, rows):
    near = np.abs(np.subtract.outer(*[np.arange(len(result))] * 2))[rows] < 200
    enhanced, raw, rates = (one[rows][near] for one in (result, genome.matrix, genome.rates))
    assert error(enhanced, rates) < 0.5 * error(raw, rates)


def test_no_seam_wherever_the_strips_fall(genome, enhancer, result, monkeypatch):
    monkeypatch.setattr("hicarn_jax.methods.multiscale.sweeping._STRIP_ROWS", 1000)
    moved = hicarn_jax.enhance_array(genome.matrix[FIRST], model=enhancer)
    np.testing.assert_allclose(result[FIRST], moved, rtol=0.01, atol=1e-4)


def test_what_is_not_enhanced_is_carried_over(genome, result):
    np.testing.assert_array_equal(np.triu(result, 200), np.triu(genome.matrix, 200))
    np.testing.assert_array_equal(result[:1200, 1200:], genome.matrix[:1200, 1200:])
    np.testing.assert_array_equal(result[1350:], genome.matrix[1350:])
    assert (np.diagonal(result[FIRST], 199) % 1 > 0).mean() > 0.9


def test_no_step_in_the_decay_at_the_bands_edge(genome, result):
    inside, outside = (
        sum(np.trace(result[FIRST], d) for d in span)
        / sum(np.trace(genome.rates[FIRST], d) for d in span)
        for span in (range(195, 200), range(200, 230))
    )
    assert inside == pytest.approx(outside, rel=0.07)


def test_gaps_stay_empty(genome, result):
    np.testing.assert_array_equal(result.any(axis=0), genome.matrix.any(axis=0))


def test_new_weights_balance_it_and_bad_bins_stay_masked(genome, output):
    weights = cooler.Cooler(str(output)).bins()["weight"][:]
    np.testing.assert_array_equal(np.isnan(weights), np.isnan(genome.weights))
    far = np.triu(np.nan_to_num(load_cool(output, balance=True)), 2)
    np.testing.assert_allclose((far + far.T).sum(axis=0)[np.isfinite(weights)], 1, atol=0.02)


def test_weights_only_if_the_input_has_them_or_they_are_asked_for(small, enhance, tmp_path):
    for balance in (False, True):
        enhance(small.path, balance=balance)
        assert ("weight" in cooler.Cooler(str(tmp_path / "out.cool")).bins().columns) == balance


def test_metadata_says_what_was_done(genome, output):
    record = cooler.Cooler(str(output)).info["metadata"]["hicarn"]
    assert (record["enhanced"], record["model"], record["chroms"]) == (
        True,
        "multiscale",
        ["2L", "X"],
    )
    assert record["input_depth"] == pytest.approx(4, rel=0.1)
    assert record["input_contacts"] == np.triu(genome.matrix).sum()


@pytest.mark.parametrize("ending", ["cool", "mcool", "hic", "npz"])
def test_each_format_holds_the_same_map_and_is_refused_as_input(small, enhancer, tmp_path, ending):
    path, again = tmp_path / f"a.{ending}", tmp_path / "b.cool"
    hicarn_jax.enhance(small.path, path, model=enhancer, balance=True)
    contacts = hicarn_jax.open_map(path)
    expected = hicarn_jax.enhance_array(small.matrix, model=enhancer)
    np.testing.assert_array_equal(as_read(contacts), expected)
    assert np.isfinite(contacts.weights().values).mean() > 0.8
    with pytest.raises(InputError, match="already enhanced"):
        hicarn_jax.enhance(path, again, model=enhancer)
    with pytest.raises(InputError, match="already enhanced"):
        hicarn_jax.downsample(path, again, ratio=2)


def test_training_refuses_an_enhanced_map(output):
    from hicarn_jax.training.pieces import split_pieces

    config = hicarn_jax.default_config()
    config.data.train = (str(output),)
    with pytest.raises(InputError, match="already enhanced"):
        split_pieces(config)


def test_depth_factor_chroms_and_max_distance(genome, result, enhance):
    np.testing.assert_allclose(enhance(genome.path, depth_factor=16), 16 * result, rtol=1e-6)
    some = enhance(genome.path, chroms="chrX", max_distance=500_000)
    np.testing.assert_array_equal(some[FIRST], genome.matrix[FIRST])
    np.testing.assert_array_equal(np.triu(some, 50), np.triu(genome.matrix, 50))
    assert error(some[SECOND], genome.rates[SECOND]) < 0.7 * error(
        genome.matrix[SECOND], genome.rates[SECOND]
    )


def test_an_npz_holds_the_chosen_chromosome(genome, enhancer, result, tmp_path):
    hicarn_jax.enhance(genome.path, tmp_path / "x.npz", model=enhancer, chroms="X")
    with np.load(tmp_path / "x.npz") as file:
        np.testing.assert_allclose(file["hic"], result[SECOND], rtol=0.05)


def test_whole_counts_keep_the_totals_at_every_distance(genome, result, enhance):
    whole = enhance(genome.path, integer=True)
    assert whole.dtype.kind == "i"
    assert np.abs(whole - result).max() < 1
    assert np.abs(np.triu(whole - result).sum(axis=1)).max() < 1.001
    assert np.triu(whole, 150).sum() == pytest.approx(np.triu(result, 150).sum(), rel=0.01)


@pytest.mark.parametrize("integer", [False, True])
def test_chunks_and_chromosome_order_change_nothing(
    genome, enhance, tmp_path, monkeypatch, integer
):
    expected = enhance(genome.path, integer=integer)
    monkeypatch.setattr(cool_reader, "CHUNK_PIXELS", 9000)
    monkeypatch.setattr(band, "_CHUNK_PIXELS", 7000)
    sizes = {chrom: genome.sizes[chrom] for chrom in ("X", "Y", "contig", "2L")}
    moved = save_cool(tmp_path / "moved.cool", np.roll(genome.matrix, -1200, (0, 1)), sizes)
    np.testing.assert_array_equal(np.roll(enhance(moved, integer=integer), 1200, (0, 1)), expected)


@pytest.mark.slow
@pytest.mark.parametrize("model", ["hicarn1", "hicarn2"])
def test_the_papers_models_give_the_same_kind_of_file(tmp_path, model):
    rates = true_rates(100, depth=4)
    rates[40:43] = rates[:, 40:43] = 0
    matrix, path = reads(rates), tmp_path / "out.hic"
    source = save_cool(tmp_path / "in.cool", matrix, {"1": 995_000})
    enhancer = hicarn_jax.Enhancer(model)
    record = hicarn_jax.enhance(source, path, model=enhancer, max_distance=600_000, balance=True)
    result = hictkpy.File(path, 10_000).fetch(count_type="float").to_numpy()
    assert (record.model, result.min()) == (model, 0)
    assert np.triu(result).sum() == pytest.approx(np.triu(matrix).sum(), rel=0.02)
    np.testing.assert_array_equal(result.any(axis=0), matrix.any(axis=0))
    np.testing.assert_array_equal(np.triu(result, 60), np.triu(matrix, 60))
    assert error(np.tril(result, 59), np.tril(rates, 59)) < error(
        np.tril(matrix, 59), np.tril(rates, 59)
    )
    # Tiles start every 28 bins and end 40 later: neighbours differ no more there than elsewhere.
    relative = np.diagonal(result, 20) / np.maximum(np.diagonal(rates, 20), 1e-9)
    steps = np.abs(np.diff(relative))
    assert steps[[7, 27, 58, 70]].mean() < 2.5 * np.median(steps) + 0.05
    with pytest.raises(InputError, match=r"is for bins of 10000 bp.*default model"):
        hicarn_jax.enhance(source, path, model=enhancer, resolution=20_000)
