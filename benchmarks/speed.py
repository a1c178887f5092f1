"""Times every verb of `hicarn` and `predtad`, as a command and from Python, in one table.

    python -m benchmarks.speed
    python -m benchmarks.speed enhance "predtad compare" --size=small --folder=inputs

The inputs are simulated from a fresh seed. A command's time includes its start; one of under
five seconds is the median of three runs. A Python call that trains nothing follows one on the
small input, so its imports are done. With --busy, each command also runs beside twice as many
spinning processes as there are cores. The whole table takes 20 minutes on two cores.

Imports take several times as long without bytecode, which pip writes and uv does not. If Python
may not write it either, first run `python -m compileall` on the environment and this clone.
"""

import argparse
import contextlib
import logging
import secrets
import shutil
import statistics
import sys
import tempfile
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from benchmarks import measure
from benchmarks.speed_cases import CASES, ENHANCE, LARGE, RECIPES, SMALL, Case, Size

_SHORT = 5.0  # seconds
_COLUMNS = ("Verb", "Input", "Command, s", "Its CPU, s", "Its peak, GB", "Python, s", "Busy")


class Bench:
    """Each size has a folder, in which cases find their inputs and write to `out`."""

    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self._seed = folder.absolute(), seed

    def command(self, case: Case, size: Size, *, once: bool = False) -> measure.Cost:
        program, *words = case.words(size)

        def run() -> measure.Cost:
            with self.ready(case, size):
                return getattr(measure, program)(*words)

        first = run()
        if once or first.seconds >= _SHORT:
            return first
        return statistics.median_low([first, run(), run()])

    def python(self, case: Case, size: Size) -> float:
        # TFDS prints its progress, which would land in the table.
        with self.ready(case, size), contextlib.redirect_stdout(sys.stderr):
            started = time.perf_counter()
            case.call(size)
            return time.perf_counter() - started

    @contextlib.contextmanager
    def ready(self, case: Case, size: Size) -> Iterator[None]:
        out = self.folder / size.name / "out"
        # Or `train` would resume the last run.
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        with contextlib.chdir(out.parent):
            for name in RECIPES:
                if name in case.command:
                    self._make(name, size)
            yield

    def _make(self, name: str, size: Size) -> None:
        if not Path(name).exists():
            needs, recipe = RECIPES[name]
            if needs:
                self._make(needs, size)
            recipe(size, self._seed)


def time_case(bench: Bench, case: Case, sizes: list[Size], python: bool, busy: bool) -> list[str]:
    """Prints the case's rows, and returns what is to be said below the table."""
    if python and case.warm_up:
        bench.python(case, SMALL)
    notes = []
    for size in sizes if len(case.inputs) > 1 else [SMALL]:
        seconds = f"{bench.python(case, size):.2f}" if python else ""
        cost = bench.command(case, size)
        figures = f"{cost.seconds:.1f}", f"{cost.cpu_seconds:.1f}", f"{cost.gigabytes:.2f}"
        slowdown = ""
        if busy:
            with measure.busy_machine():
                slowdown = f"{bench.command(case, size, once=True).seconds / cost.seconds:.1f}x"
        _row(f"`{case.name}`", case.inputs[size is LARGE], *figures, seconds, slowdown)
        if case is ENHANCE and size is LARGE:
            from benchmarks.speed_floor import against_baseline, against_floor

            output = bench.folder / size.name / "out" / "map.cool"
            notes = [against_baseline(output, cost.seconds), against_floor(output, cost.seconds)]
    return notes


def _named(verb: str) -> list[Case]:
    exact = [case for case in CASES if case.name == verb]
    return exact or [case for case in CASES if verb in case.name]


def _row(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def main(scratch: Path) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("verbs", nargs="*", help="the whole name of a row, or part of several")
    parser.add_argument("--size", choices=[SMALL.name, LARGE.name], help="only this size")
    parser.add_argument("--folder", type=Path, default=scratch, help="keeps the inputs")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(1 << 30))
    parser.add_argument("--nopython", action="store_true", help="only the commands")
    parser.add_argument("--busy", action="store_true", help="also on a busy machine")
    options = parser.parse_args()
    cases = [case for verb in options.verbs for case in _named(verb)] if options.verbs else CASES
    if not cases:
        parser.error(f"choose from {', '.join(case.name for case in CASES)}")
    sizes = [size for size in (SMALL, LARGE) if options.size in (None, size.name)]
    logging.disable(logging.WARNING)
    bench, notes, failed = Bench(options.folder, options.seed), [], False
    print(f"New inputs are made with --seed={options.seed}.", file=sys.stderr)
    _row(*_COLUMNS)
    _row(*["---"] * len(_COLUMNS))
    for case in cases:
        try:
            notes += time_case(bench, case, sizes, not options.nopython, options.busy)
        except Exception:  # One broken verb should not cost the other rows.
            traceback.print_exc()
            _row(f"`{case.name}`", "failed", *[""] * (len(_COLUMNS) - 2))
            failed = True
    for note in notes:
        print(f"\n{note}")
    return int(failed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(temporary)))
