import dataclasses

import numpy as np
import pytest

import predtad
from hicarn_jax.common.errors import InputError
from predtad.model.examples import make_split
from predtad.model.network import layers
from predtad.model.network.ensemble import Ensemble
from predtad.model.network.fitting import fit_networks
from predtad.model.stored import sampled_bins


def test_the_layers_and_their_gradient_are_pytorchs():
    torch = pytest.importorskip("torch")
    rng, width, (channels, length, crops) = np.random.default_rng(0), layers.WIDTH, (3, 90, 2)
    weights = layers.initial_weights(channels, rng).astype(float)
    inputs, slope = rng.normal(size=(channels, length, crops)), rng.normal(size=(length, crops))
    flat, used = torch.tensor(weights, requires_grad=True), 0

    def convolve(values, outputs, taps, dilation=1):
        nonlocal used
        size = outputs * (taps * values.shape[1] + 1)
        matrix, used = flat[used : used + size].reshape(outputs, -1), used + size
        kernel = matrix[:, :-1].reshape(outputs, taps, -1).transpose(1, 2)
        return torch.conv1d(values, kernel, matrix[:, -1], padding="same", dilation=dilation)

    state = convolve(torch.tensor(inputs).permute(2, 0, 1), width, 1)
    for dilation in layers.DILATIONS:
        state = state + torch.nn.functional.glu(convolve(state, 2 * width, 3, dilation), dim=1)
    expected = convolve(state.relu(), 1, 1)[:, 0].T
    expected.backward(torch.tensor(slope))

    tape, inputs = [], inputs.reshape(channels, -1)
    found = layers.forward(weights, inputs, crops, tape)
    np.testing.assert_allclose(found, expected.detach().ravel(), atol=1e-10)
    gradient = layers.backward(weights, inputs, crops, tape, slope.ravel())
    np.testing.assert_allclose(gradient, flat.grad, atol=1e-10)


@pytest.mark.parametrize("length", [17, 200])  # The first is shorter than the widest dilation.
def test_a_mirrored_chromosome_gets_the_mirrored_scores(length):
    rng = np.random.default_rng(0)
    channels = ["CTCF: level", "CTCF+motifs: forward", "CTCF+motifs: reverse"]
    networks = Ensemble(channels, layers.initial_weights(6, rng)[None])
    levels = rng.random((length, 3), np.float32)
    scores = networks.scores(levels)
    np.testing.assert_allclose(networks.scores(levels[::-1, [0, 2, 1]])[::-1], scores, atol=1e-5)
    assert not np.allclose(networks.scores(levels[::-1])[::-1], scores, atol=1e-3)


def test_the_networks_add_to_the_trees(trained, samples, truth, quick):
    settings = dataclasses.replace(quick, epochs=0)
    trees = predtad.train(samples["normal"], truth["normal"], settings=settings)
    assert trees.model.networks is None
    assert trained.metrics["held_out"]["auc"] > trees.metrics["held_out"]["auc"]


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


def test_damaged_networks_are_noticed(trained, tmp_path):
    trained.model.save(tmp_path)
    np.save(tmp_path / "networks.npy", 2 * trained.model.networks.weights)
    with pytest.raises(InputError, match=r"damaged: networks\.npy is not the file"):
        predtad.load_model(tmp_path)
