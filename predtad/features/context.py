"""The default features: each track at several scales around a bin, and their contrasts.

A chromosome has no preferred direction, so every second row is computed on its mirror image.
The booster thereby learns one rule for both sides, and its smoothed output averages the two.
"""

from collections.abc import Callable, Iterator, Mapping

import numpy as np
from scipy import ndimage

from predtad.features.density import Marks, tent
from predtad.features.marks import is_anchor, shortfall
from predtad.inputs.genome import Genome

_STRANDED_WINDOWS = (
    (-3, 3),
    (-10, 10),
    (-10, -1),
    (1, 10),
    (-25, -11),
    (11, 25),
    (-60, -26),
    (26, 60),
)
Columns = Iterator[tuple[str, np.ndarray]]


class ContextFeatures:
    stride = 3

    def __init__(self, genome: Genome, marks: Mapping[str, Marks]) -> None:
        self._genome, self.shortfall = genome, shortfall(marks)
        self._plain: dict[str, np.ndarray] = {}
        self._stranded: dict[str, tuple[np.ndarray, np.ndarray]] = {}
        for prefix, own in marks.items():
            if "strand" in own.rows:
                self._stranded[prefix] = own.density(genome, "+"), own.density(genome, "-")
            else:
                self._plain[prefix] = own.density(genome)
        self.names = [name for name, _ in self._columns(slice(0, 1), np.array([0]))]
        self.channels = {f"{prefix} level": values for prefix, values in self._plain.items()}
        for prefix, (plus, minus) in self._stranded.items():
            self.channels |= {f"{prefix} forward": plus, f"{prefix} reverse": minus}

    def rows(self, bins: np.ndarray, names: list[str]) -> np.ndarray:
        matrix = np.full((len(bins), len(names)), np.nan, dtype=np.float32)
        places = {name: place for place, name in enumerate(names)}
        for span, rows in self._genome.by_chromosome(bins):
            columns = self._columns(span, bins[rows] - span.start)
            if found := {places[name]: values for name, values in columns if name in places}:
                matrix[rows, list(found)] = np.array(list(found.values()), np.float32).T
        return matrix

    def levels(self, bins: np.ndarray, channels: list[str]) -> np.ndarray:
        """For the networks: each channel over 30 kb around sorted `bins`; NaN for unknown ones."""
        matrix = np.full((len(bins), len(channels)), np.nan, dtype=np.float32)
        for span, rows in self._genome.by_chromosome(bins):
            for place, name in enumerate(channels):
                if name in self.channels and not np.isnan(self.channels[name][span.start]):
                    level = ndimage.uniform_filter1d(_root(self.channels[name][span]), self.stride)
                    matrix[rows, place] = level[bins[rows] - span.start]
        return matrix

    def _columns(self, span: slice, bins: np.ndarray) -> Columns:
        forward = bins // self.stride % 2 == 0
        for prefix, values in self._plain.items():
            line = _Line(values[span], bins, forward)
            columns = _anchor_columns(line) if is_anchor(prefix) else _track_columns(line)
            yield from ((f"{prefix} {name}", line.or_missing(v)) for name, v in columns)
        for prefix, strands in self._stranded.items():
            plus, minus = (_Line(values[span], bins, forward) for values in strands)
            columns = _stranded_columns(plus, minus)
            yield from ((f"{prefix} {name}", plus.or_missing(v)) for name, v in columns)


class _Line:
    """One track on one chromosome, seen from `bins`, each facing `forward` or back."""

    def __init__(self, values: np.ndarray, bins: np.ndarray, forward: np.ndarray) -> None:
        self.missing = bool(np.isnan(values[0]))
        self.values = _root(values)
        self.sums = np.concatenate([[0], self.values.cumsum()])
        self.bins, self.forward = bins, forward

    def smooth(self, width: int) -> np.ndarray:
        return tent(self.values, width)[self.bins]

    def mean(self, first: int, last: int) -> np.ndarray:
        """Over the bins from `first` to `last` ahead; behind, if they are negative."""
        low, count = self.bins + np.where(self.forward, first, -last), last - first + 1
        return (self.sums.take(low + count, mode="clip") - self.sums.take(low, mode="clip")) / count

    def distances(self, amount: float) -> tuple[np.ndarray, np.ndarray]:
        """How many bins behind and ahead it takes to gather `amount`."""
        down = self.bins + 1 - np.searchsorted(self.sums, self.sums[self.bins] - amount)
        up = np.searchsorted(self.sums, self.sums[self.bins + 1] + amount) - 1 - self.bins
        return np.where(self.forward, down, up), np.where(self.forward, up, down)

    def or_missing(self, column: np.ndarray) -> np.ndarray:
        return np.full(len(column), np.nan) if self.missing else column.round(6)


def mirror_order(channels: list[str]) -> list[int]:
    """Where each channel comes from in a chromosome's mirror image, whose strands are swapped."""
    other = {"forward": "reverse", "reverse": "forward"}
    parts = (name.rpartition(" ") for name in channels)
    return [channels.index(f"{prefix} {other.get(last, last)}") for prefix, _, last in parts]


def _root(values: np.ndarray) -> np.ndarray:
    """Several sites spread over a window are to count for more than one strong site."""
    return np.sqrt(ndimage.gaussian_filter1d(np.nan_to_num(values), 0.7))


def _ratio(near: np.ndarray, far: np.ndarray) -> np.ndarray:
    return (near + 0.3) / (far + 0.3)


def _track_columns(line: _Line) -> Columns:
    close, near, middle, far = (line.smooth(width) for width in (7, 15, 37, 99))
    yield "within 60 kb", close
    yield "within 140 kb", near
    yield "within 1 Mb", far
    yield "left 80-300 kb", line.mean(-30, -8)
    yield "right 80-300 kb", line.mean(8, 30)
    yield "60 over 360 kb", _ratio(close, middle)
    yield "140 over 360 kb", _ratio(near, middle)
    yield "140 kb over 1 Mb", _ratio(near, far)
    yield "step", np.abs(np.log(_ratio(line.mean(-40, -1), line.mean(1, 40))))


def _anchor_columns(line: _Line) -> Columns:
    yield from _track_columns(line)
    for first, last in ((1, 10), (26, 60)):
        yield _window_name(-last, -first), line.mean(-last, -first)
        yield _window_name(first, last), line.mean(first, last)
    yield "within 2.4 Mb", line.smooth(245)
    yield "emptier side", np.minimum(line.mean(-30, -8), line.mean(8, 30))
    yield "strongest within 70 kb", ndimage.maximum_filter1d(line.values, 15)[line.bins]
    for amount in (10, 40):
        behind, ahead = line.distances(amount)
        yield f"left distance to {amount}", behind
        yield f"right distance to {amount}", ahead
    # Boundaries compete: a strong cluster close by takes the boundary from a weaker one.
    cluster = tent(line.values, 9)
    best = {width: ndimage.maximum_filter1d(cluster, width)[line.bins] for width in (11, 51, 81)}
    yield "against the best within 250 kb", _ratio(cluster[line.bins], best[51])
    yield "against the best within 400 kb", _ratio(best[11], best[81])


def _stranded_columns(plus: _Line, minus: _Line) -> Columns:
    def facing(one: _Line, other: _Line) -> Callable[[int, int], np.ndarray]:
        return lambda a, b: np.where(one.forward, one.mean(a, b), other.mean(a, b))

    forward, reverse = facing(plus, minus), facing(minus, plus)
    for first, last in _STRANDED_WINDOWS:
        yield f"forward {_window_name(first, last)}", forward(first, last)
        yield f"reverse {_window_name(first, last)}", reverse(first, last)
    # Loops end at sites that face each other, so at a boundary they face away.
    for first, last in ((-3, 12), (-6, 20), (0, 30), (0, 60)):
        away = forward(first, last) + reverse(-last, -first)
        yield f"divergent within {10 * last} kb", away - reverse(1, last) - forward(-last, -1)
    both = np.sqrt(np.abs(tent(plus.values, 9) * tent(minus.values, 9)))
    yield "both strands", tent(both, 7)[plus.bins]


def _window_name(first: int, last: int) -> str:
    if first < 0 < last:
        return f"within {10 * last} kb"
    near, far = sorted([abs(first), abs(last)])
    return f"{'left' if last < 0 else 'right'} {10 * near - 10}-{10 * far} kb"
