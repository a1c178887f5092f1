"""Real `hicarn` processes: several devices, several hosts, and being killed."""

import os
import signal
import socket
import subprocess
import sys
import time

import jax
import numpy as np
import pytest

import hicarn_jax
from hicarn_jax.training.checkpoint import newest_step, restore_item

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def start(tiny_config, tmp_path_factory):
    """Starts HiCARN-2, which has the most state. Its batch of 7 divides among no devices."""
    folder = tmp_path_factory.mktemp("config")
    config = tiny_config("hicarn2", train__epochs=4, train__learning_rate=1e-4)
    (folder / "config.py").write_text(
        "from hicarn_jax.config import completed\n"
        f"def get_config(): return completed({config.to_dict()!r})\n"
    )

    def start(workdir, *flags, devices=1):
        arguments = ["train", f"--config={folder}/config.py", f"--workdir={workdir}", *flags]
        return hicarn(arguments, devices)

    return start


@pytest.fixture(scope="module")
def unbroken(start, tmp_path_factory):
    workdir = tmp_path_factory.mktemp("unbroken")
    finish(start(workdir))
    return workdir


def hicarn(arguments, devices):
    environment = {
        **os.environ,
        "JAX_PLATFORMS": "cpu",
        "JAX_NUM_CPU_DEVICES": str(devices),
    }
    command = [sys.executable, "-m", "hicarn_jax", *map(str, arguments)]
    return subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True)


def finish(process, status=0):
    try:
        _, errors = process.communicate(timeout=600)
    finally:
        process.kill()
    assert process.returncode == status, errors
    return errors


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def last_state(workdir):
    return restore_item(newest_step(workdir / "last"), "state")


def assert_close_runs(workdir, reference):
    ours, theirs = (hicarn_jax.load_checkpoint(run / "last") for run in (workdir, reference))
    assert ours.description.step == theirs.description.step
    assert ours.description.validation == pytest.approx(theirs.description.validation, rel=2e-3)
    for one, other in zip(*map(jax.tree.leaves, (ours.params, theirs.params)), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-5)
    stats = [jax.tree.leaves(last_state(run)["stats"]) for run in (workdir, reference)]
    for one, other in zip(*stats, strict=True):
        np.testing.assert_allclose(one, other, atol=5e-3)


def test_two_processes_of_two_devices_train_as_one_does_and_one_logs(start, unbroken, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        flags = [f"--coordinator=127.0.0.1:{probe.getsockname()[1]}", "--num_processes=2"]
    processes = [start(tmp_path, *flags, f"--process_id={index}", devices=2) for index in range(2)]
    try:
        assert ["epoch 1," in finish(process) for process in processes] == [True, False]
    finally:
        for process in processes:
            process.kill()
    assert len(list((tmp_path / "logs").iterdir())) == 1
    assert_close_runs(tmp_path, unbroken)


def test_a_run_that_is_terminated_and_then_killed_ends_where_an_unbroken_one_does(
    start, unbroken, tmp_path
):
    process = start(tmp_path)
    wait_for(lambda: newest_step(tmp_path / "last"), process)
    process.terminate()
    assert "The same command resumes" in finish(process, 128 + signal.SIGTERM)

    # In the middle of saving, which is the worst moment.
    process = start(tmp_path)
    wait_for(lambda: any((tmp_path / "last").glob("*tmp*")), process)
    process.kill()
    finish(process, -signal.SIGKILL)

    assert "Resuming at step" in finish(start(tmp_path))
    jax.tree.map(np.testing.assert_array_equal, last_state(tmp_path), last_state(unbroken))
    assert newest_step(tmp_path / "best").name == newest_step(unbroken / "best").name


def test_two_devices_enhance_as_one_does(enhancer, tmp_path):
    source = hicarn_jax.simulate(tmp_path / "in.cool", megabases=[25], depth=2).counts
    finish(hicarn(["enhance", source, tmp_path / "two.cool"], devices=2))
    hicarn_jax.enhance(source, tmp_path / "one.cool", model=enhancer)
    one, two = (
        hicarn_jax.open_map(tmp_path / f"{n}.cool").band("chr1", 200) for n in ("one", "two")
    )
    np.testing.assert_allclose(two.counts, one.counts, rtol=1e-4, atol=1e-6)
