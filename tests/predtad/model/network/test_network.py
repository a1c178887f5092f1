import dataclasses

import numpy as np
import pytest
from scipy import signal, special

import predtad
from hicarn_jax.common.errors import InputError
from predtad.model.examples import make_split
from predtad.model.network import layers
from predtad.model.network.descent import descend
from predtad.model.network.ensemble import Ensemble
from predtad.model.network.fitting import fit_networks
from predtad.model.sampling import sampled_bins


def by_convolution(weights, inputs):
    """The network written another way, with SciPy's convolution and logistic function."""
    rest, width = list(weights), layers.WIDTH

    def convolve(values, outputs, taps=1, dilation=1):
        size = outputs * (taps * len(values) + 1)
        matrix = np.reshape(rest[:size], (outputs, -1))
        del rest[:size]
        kernel = np.zeros((outputs, len(values), (taps - 1) * dilation + 1))
        kernel[..., ::dilation] = matrix[:, :-1].reshape(outputs, taps, -1).swapaxes(1, 2)
        padded = np.pad(values, [(0, 0), (taps // 2 * dilation,) * 2])
        return np.vstack([signal.correlate(padded, k, "valid") for k in kernel]) + matrix[:, -1:]

    state = convolve(inputs, width)
    for dilation in layers.DILATIONS:
        value, gate = np.split(convolve(state, 2 * width, 3, dilation), 2)
        state = state + value * special.expit(gate)
    return convolve(state.clip(0), 1)[0]


def test_the_layers_are_gated_convolutions_of_each_crop_alone():
    rng = np.random.default_rng(0)
    weights, inputs = layers.initial_weights(3, rng).astype(float), rng.normal(size=(3, 90, 2))
    found = layers.forward(weights, inputs.reshape(3, -1), 2).reshape(90, 2)
    for crop in range(2):
        expected = by_convolution(weights, inputs[..., crop])
        np.testing.assert_allclose(found[:, crop], expected, atol=1e-9)


@pytest.mark.slow
def test_what_jax_learns_is_what_numpy_predicts_and_unknown_labels_teach_nothing():
    rng = np.random.default_rng(0)

    def batch():
        inputs = rng.choice([-1, 1], (1, 60, 4)).astype(np.float32)
        labels = np.roll(inputs, 2, axis=1) / 2 + 0.5
        labels[rng.random(labels.shape) < 0.7] = np.nan
        return inputs.reshape(1, -1), labels

    weights = descend(layers.initial_weights(1, rng), batch, 80, 0.1)
    inputs = batch()[0][:, :100]
    chance = special.expit(layers.forward(weights, inputs)[0])
    np.testing.assert_allclose(chance[2:], inputs[0, :-2] > 0, atol=0.1)


def test_a_long_chromosome_has_no_seams():
    rng = np.random.default_rng(0)
    networks = Ensemble(["CTCF: level"], 2 * layers.initial_weights(2, rng)[None])
    levels = rng.random((4500, 1), np.float32)
    whole, part = networks.scores(levels), networks.scores(levels[1000:])
    np.testing.assert_allclose(whole[1100:], part[100:], atol=1e-4)


@pytest.mark.parametrize("length", [17, 200])  # The first is shorter than the widest dilation.
def test_a_mirrored_chromosome_gets_the_mirrored_scores(length):
    rng = np.random.default_rng(0)
    channels = ["CTCF: level", "CTCF+motifs: forward", "CTCF+motifs: reverse"]
    networks = Ensemble(channels, layers.initial_weights(6, rng)[None])
    levels = rng.random((length, 3), np.float32)
    scores = networks.scores(levels)
    np.testing.assert_allclose(networks.scores(levels[::-1, [0, 2, 1]])[::-1], scores, atol=1e-5)
    assert not np.allclose(networks.scores(levels[::-1])[::-1], scores, atol=1e-3)


@pytest.mark.slow
def test_the_networks_add_to_the_trees(trained, samples, truth, quick):
    settings = dataclasses.replace(quick, epochs=0)
    trees = predtad.train(samples["normal"], truth["normal"], settings=settings)
    assert trees.model.networks is None
    assert trained.metrics["held_out"]["auc"] > trees.metrics["held_out"]["auc"]


@pytest.mark.slow
def test_out_of_fold_scores_do_not_know_the_labels_of_their_fold(trained, genome, quick):
    example = trained.example
    split = make_split(genome, example.labels, quick)
    bins, moved = sampled_bins(genome, split.chroms, 3), example.boundaries.copy()
    moved.loc[split.fold[genome.bin_of(moved)] == 0, ["start", "end"]] += 250_000
    one, two = (
        fit_networks([dataclasses.replace(example, boundaries=known)], split, bins, quick)[1][0]
        for known in (example.boundaries, moved)
    )
    np.testing.assert_array_equal(one == two, split.fold[bins] == 0)


@pytest.mark.slow
def test_damaged_networks_are_noticed(trained, tmp_path):
    trained.model.save(tmp_path)
    np.save(tmp_path / "networks.npy", 2 * trained.model.networks.weights)
    with pytest.raises(InputError, match=r"damaged: networks\.npy is not the file"):
        predtad.load_model(tmp_path)
