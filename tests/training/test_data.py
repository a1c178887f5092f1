import itertools
import os

import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.common.config_flag import load_config
from hicarn_jax.methods import build_method
from hicarn_jax.training.data import Share
from hicarn_jax.training.loaders import load_data
from hicarn_jax.training.pieces import split_pieces, split_records

LOADERS = ["numpy", pytest.param("tfds", marks=pytest.mark.slow)]


def first(data, count, step=0, share=None):
    return list(itertools.islice(data.batches(step, share or Share(4, 0, 4)), count))


@pytest.mark.parametrize("loader", LOADERS)
@pytest.mark.parametrize("method", ["multiscale", "hicarn1"])
def test_batches_do_not_depend_on_where_a_run_starts_or_on_its_processes(
    method, loader, tiny_config, tmp_path
):
    data = load_data(build_method(tiny_config(method, data__loader=loader)), tmp_path)
    whole = first(data, 30)
    resumed = first(data, 2, step=28)
    shares = [first(data, 1, 29, Share.of(4, process, 3))[0] for process in range(3)]
    for name, array in whole[29].items():
        np.testing.assert_array_equal(resumed[1][name], array)
        np.testing.assert_array_equal(np.concatenate([share[name] for share in shares]), array)
    reads = "counts" if method == "multiscale" else "low"
    assert not np.array_equal(whole[28][reads], whole[29][reads])


@pytest.mark.parametrize("loader", LOADERS)
def test_an_epoch_holds_each_tile_once(loader, tiny_config, tmp_path):
    config = tiny_config("hicarn1", data__loader=loader)
    method = build_method(config)
    records = list(split_records(method, split_pieces(config)["train"], "train"))
    (epoch,) = first(load_data(method, tmp_path), 1, share=Share.of(len(records), 0, 1))
    expected = sorted(record["high"].sum(dtype=float) for record in records)
    np.testing.assert_allclose(np.sort(epoch["high"].sum(axis=(1, 2, 3), dtype=float)), expected)


@pytest.mark.slow
def test_the_dataset_is_cached_until_its_files_or_settings_change(tiny_config, maps, tmp_path):
    def datasets_after(**changes):
        load_data(build_method(tiny_config("hicarn1", data__loader="tfds", **changes)), tmp_path)
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("datasets/*/*/*/*-train*")}

    built = datasets_after()
    assert len(built) == 1
    assert datasets_after(train__epochs=9) == built
    assert len(datasets_after(data__ratio=32)) == 2
    os.utime(maps / "sim.cool")
    assert len(datasets_after()) == 3


def test_text_maps_and_the_authors_tiles_give_records(tiny_config, maps, tmp_path):
    def tiles(entry):
        config = tiny_config("hicarn1", data__train=(entry,))
        records = split_records(build_method(config), split_pieces(config)["train"], "train")
        return np.stack([record["high"] for record in records])

    expected = tiles("sim.cool@chr2")
    matrix = hicarn_jax.open_map(maps / "sim.cool").band("chr2", 300).square()
    np.savetxt(tmp_path / "dense.txt", matrix, fmt="%d")
    np.savez(tmp_path / "tiles.npz", data=expected[:, None], target=expected[:, None])
    np.testing.assert_array_equal(tiles(f"{tmp_path}/dense.txt@chr2"), expected)
    np.testing.assert_array_equal(tiles(f"{tmp_path}/tiles.npz"), expected)


def test_each_file_may_keep_its_own_bins_up_to_the_coarsest(tiny_config, tmp_path):
    coarse = hicarn_jax.simulate(tmp_path / "a.cool", megabases=[8], resolution=25_000, rates=False)
    config = tiny_config("multiscale", data__coarsen=(2, 4), data__own_resolutions=True)
    config.data.train = ("sim.cool@chr1", str(coarse.counts))
    records = split_records(build_method(config), split_pieces(config)["train"], "train")
    assert {int(record["resolution"][0]) // 1000 for record in records} == {10, 20, 40, 25}


def test_validation_pieces_never_train(tiny_config):
    pieces = split_pieces(tiny_config("multiscale", data__validation=("sim.cool@3+2",)))
    assert [piece.chrom for piece in pieces["train"]] == ["chr1"]


def test_by_default_the_end_of_a_chromosome_validates(tiny_config, maps):
    config = tiny_config("multiscale", data__train=("sim.cool@1",), data__validation=())
    (head,), (tail,) = (
        list(split_records(build_method(config), pieces, split))
        for split, pieces in split_pieces(config).items()
    )
    diagonal = hicarn_jax.open_map(maps / "sim.cool").band("chr1", 1).counts[:, 0]
    np.testing.assert_array_equal(
        np.concatenate([head["counts"][:, 0], tail["counts"][:, 0]]), diagonal
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"data__train": ()}, "names no maps"),
        ({"data__train": ("other.cool",)}, "no file.*data_dir"),
        ({"data__train": ("sim.cool@chr9",)}, "no chromosome 'chr9'"),
        ({"data__train": ("sim.cool@chr3",)}, "nothing for the train split"),
        ({"data__resolution": 5000}, "no 5000 bp map"),
    ],
)
def test_bad_data_gets_one_clear_error(changes, message, tiny_config, tmp_path):
    with pytest.raises(hicarn_jax.InputError, match=message):
        load_data(build_method(tiny_config("multiscale", **changes)), tmp_path)


def test_paper_configs_are_one_base_with_short_changes(pytestconfig):
    paper = f"{pytestconfig.rootpath}/configs/paper.py"
    base, changed = load_config(paper), load_config(f"{paper}:CH12-LX,hicarn2,64")
    chroms = [entry.split("@")[1] for entry in (*base.data.train, *base.data.validation)]
    assert sorted(map(int, [*chroms, *base.enhance.chroms])) == list(range(1, 23))
    assert (base.method, base.data.ratio, base.train.epochs, base.train.batch_size) == (
        "hicarn1",
        16,
        100,
        64,
    )
    assert (changed.method, changed.data.ratio) == ("hicarn2", 64)
    assert changed.enhance.chroms == ("4", "9", "15", "18")
    with pytest.raises(hicarn_jax.InputError, match="16, 32, 64, 100"):
        load_config(f"{paper}:50")


def test_a_field_without_its_section_is_refused(tiny_config, tmp_path):
    config = tiny_config("multiscale")
    config.epochs = 3
    with pytest.raises(hicarn_jax.InputError, match="no field epochs"):
        hicarn_jax.train_and_evaluate(config, tmp_path)
