"""The kinds of track. Each takes a data frame of any extent, and draws the region's part."""

import dataclasses
import re
import textwrap
from typing import Any, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Polygon, Rectangle

from hicarn_jax.common.chroms import plain_name
from hicarn_jax.common.page import plot_text
from hicarn_jax.common.region import Region

MB = 1e6
FONT_SIZE = 8
# Okabe and Ito's, which colour-blind readers can tell apart.
BLUE, VERMILION = "#0072b2", "#d55e00"
INK, FAINT = "#30363d", "#6b737c"
NOTE_FONT = {"fontsize": FONT_SIZE - 1.5, "color": FAINT, "style": "italic"}

SIGNAL_STEPS = 1500  # along a track: more than a print can show

_LABEL_LETTERS = 20
_GENE_LANES = 6
_GENE_LETTER = 0.068  # inches


@dataclasses.dataclass(frozen=True, eq=False)
class Track:
    """`note` is printed in the row, to say for instance why it is empty."""

    label: str
    frame: pd.DataFrame
    note: str = ""
    colour: str = INK

    def draw(self, axes: Axes, region: Region, width: float) -> float:
        axes.spines[["top", "right", "bottom", "left"]].set_visible(False)
        axes.set_yticks([])
        label = plot_text("\n".join(map(_wrapped, self.label.splitlines())))
        axes.set_ylabel(label, rotation=0, ha="right", va="center", fontsize=FONT_SIZE)
        axes.yaxis.set_label_coords(-0.45 / width, 0.5)
        rows = self._inside(region)
        height = self._draw(axes, rows, region, width) if len(rows) else 0.2
        note = plot_text(textwrap.shorten(self.note, int(width * 20), placeholder="\u2026"))
        if not len(rows):
            where = {"transform": axes.transAxes, "va": "center"}
            axes.text(0, 0.5, note or "none in this region", NOTE_FONT, **where)
        elif note:
            axes.set_title(note, NOTE_FONT, loc="left", y=1, pad=3)
        return max(height, 0.13 * (label.count("\n") + 1))

    def _inside(self, region: Region) -> pd.DataFrame:
        return overlapping(self.frame, region)

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        raise NotImplementedError


@dataclasses.dataclass(frozen=True, eq=False)
class Signal(Track):
    """Intervals with a `score`. `cutoff` is drawn as a dashed line."""

    limits: tuple[float, float] | None = None
    cutoff: float | None = None

    @classmethod
    def of_bins(cls, label: str, chrom: str, values: np.ndarray, size: int, **style: Any) -> Self:
        """From a value for each bin of `chrom`."""
        starts = np.arange(len(values)) * size
        frame = {"chrom": chrom, "start": starts, "end": starts + size, "score": values}
        return cls(label, pd.DataFrame(frame), **style)

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        rows = rows[np.isfinite(rows.score)].sort_values("start")
        start, end, score = (rows[name].to_numpy(float) for name in ("start", "end", "score"))
        if len(rows) > SIGNAL_STEPS:
            edges = np.linspace(region.start, region.end, SIGNAL_STEPS + 1)
            areas = np.column_stack([0 * score, score * (end - start)]).cumsum()
            reached = np.interp(edges, np.column_stack([start, end]).ravel(), areas)
            start, end, score = edges[:-1], edges[1:], np.diff(reached) / np.diff(edges)
        _bars(axes, start, end, score, self.colour, linewidth=0)
        axes.axhline(0, color=FAINT, linewidth=0.5)
        _scale(axes, *self.limits or (score.min(initial=0), score.max(initial=0)))
        if self.cutoff is not None:
            axes.axhline(self.cutoff, color=VERMILION, linewidth=0.7, linestyle="--")
        return 0.45


class Peaks(Track):
    """Intervals, as high as their `signal` or `score`. A `strand` is shown as an arrow."""

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        given = [name for name in ("signal", "score") if name in rows]
        varied = next((name for name in given if self.frame[name].nunique() > 1), None)
        heights = rows[varied].fillna(0).to_numpy(float) if varied else np.ones(len(rows))
        # The outline keeps a peak of 200 bp in sight.
        _bars(axes, rows.start, rows.end, heights, self.colour, linewidth=0.6)
        axes.axhline(0, color=self.colour, linewidth=0.6)
        if varied:
            _scale(axes, min(heights.min(), 0), heights.max())
        else:
            axes.set_ylim(0, 1)
        for strand, marker, colour in (("+", ">", VERMILION), ("-", "<", BLUE)):
            if "strand" in rows and (own := (rows.strand == strand).to_numpy()).any():
                at = _middles(rows)[own], heights[own]
                axes.plot(*at, marker, color=colour, markersize=4, clip_on=False)
        return 0.35 if varied else 0.16


class Boundaries(Track):
    """Intervals, each with a pointer at its middle, so that one of a single bin is plain too."""

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        spans = np.column_stack([rows.start, rows.end - rows.start]) / MB
        axes.broken_barh(spans.tolist(), (0, 0.22), color=self.colour, linewidth=0)
        axes.plot(_middles(rows), np.full(len(rows), 0.55), "^", color=self.colour, markersize=5)
        axes.set_ylim(0, 1)
        return 0.18


class Arcs(Track):
    """Loops, with BEDPE's columns. One with a single anchor in the region is drawn fainter."""

    def _inside(self, region: Region) -> pd.DataFrame:
        loops = cis_loops(self.frame, region.chrom)
        inside = [loops[end].between(region.start, region.end) for end in ("start", "end")]
        return loops.assign(whole=inside[0] & inside[1])[inside[0] | inside[1]]

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        radius, angle = (rows.end - rows.start).to_numpy() / (2 * MB), np.linspace(0, np.pi, 60)
        x = _middles(rows)[:, None] + np.outer(radius, np.cos(angle))
        # By the root of the length, so that short loops are not flat beside a long one.
        y = np.outer(np.sqrt(radius), np.sin(angle))
        alpha = np.where(rows.whole, 0.9, 0.3)
        arcs = list(np.stack([x, y], axis=-1))
        axes.add_collection(LineCollection(arcs, color=self.colour, alpha=alpha, linewidth=0.8))
        axes.set_ylim(1.05 * y[(rows.whole | ~rows.whole.any()).to_numpy()].max() or 1, 0)
        return 0.4


class Genes(Track):
    """Intervals with a `symbol` and a `strand`, and perhaps `coding`, `colour` and `bold`.

    Bold genes get room first, then coloured ones, then long coding ones. Others that do not code
    are left out, unless nothing codes. The row counts the genes that it does not show.
    """

    def _draw(self, axes: Axes, rows: pd.DataFrame, region: Region, width: float) -> float:
        usual = {"coding": True, "bold": False, "colour": None, "strand": "."}
        rows = rows.assign(**{name: value for name, value in usual.items() if name not in rows})
        rows = rows.assign(coloured=rows.colour.notna(), length=rows.end - rows.start)
        shown = rows[rows.bold | rows.coloured | rows.coding | ~rows.coding.any()]
        letter = _GENE_LETTER * (region.end - region.start) / width
        lanes: list[list[tuple[float, float]]] = [[] for _ in range(_GENE_LANES)]
        for gene in shown.sort_values(["bold", "coloured", "length"], ascending=False).itertuples():
            name = {"+": f"{gene.symbol}\u2192", "-": f"\u2190{gene.symbol}"}.get(gene.strand)
            name = name or str(gene.symbol)
            start, end = max(gene.start, region.start), min(gene.end, region.end)
            reach = (len(name) + 1) * letter / 2
            middle = min(max((start + end) / 2, region.start + reach), region.end - reach)
            lane = _take_room(lanes, min(start, middle - reach), max(end, middle + reach))
            if lane is None:
                continue
            colour = gene.colour if gene.coloured else self.colour
            size = (end - start) / MB, 0.16
            axes.add_artist(Rectangle((start / MB, lane), *size, color=colour, linewidth=0.5))
            font = {"size": FONT_SIZE - 1.5, "style": "italic", "weight": 700 if gene.bold else 400}
            axes.text(middle / MB, lane - 0.12, plot_text(name), font, ha="center", color=colour)
        used = float(sum(map(bool, lanes)))
        hidden = {"more": len(shown) - sum(map(len, lanes)), "non-coding": len(rows) - len(shown)}
        if words := " and ".join(f"{count:,} {kind}" for kind, count in hidden.items() if count):
            axes.text(region.end / MB, used - 0.1, f"{words} not shown", NOTE_FONT, ha="right")
            used += 0.6
        axes.set_ylim(used - 0.5, -0.7)
        return 0.19 * (used + 0.2)


def on_chrom(names: pd.Series, chrom: str) -> pd.Series:
    """Which of `names` are `chrom`, however it is spelled."""
    return names.isin([one for one in names.unique() if plain_name(str(one)) == plain_name(chrom)])


def overlapping(frame: pd.DataFrame, region: Region) -> pd.DataFrame:
    near = frame[(frame.end > region.start) & (frame.start < region.end)]
    return near[on_chrom(near.chrom, region.chrom)]


def cis_loops(loops: pd.DataFrame, chrom: str) -> pd.DataFrame:
    """The middles of the two anchors, as `start` and `end`, of the loops within `chrom`."""
    own = loops[on_chrom(loops.chrom1, chrom) & on_chrom(loops.chrom2, chrom)]
    middles = np.sort(np.column_stack([own.start1 + own.end1, own.start2 + own.end2]) / 2)
    return pd.DataFrame(middles, columns=["start", "end"], dtype=float)


def _wrapped(text: str) -> str:
    """A file's name breaks at its underscores and dots."""
    lines = [""]
    for word in re.findall(r"[^ _.]*[ _.]?", text):
        if lines[-1] and len(lines[-1] + word.rstrip()) > _LABEL_LETTERS:
            lines.append("")
        lines[-1] += word
    return "\n".join(textwrap.fill(line, _LABEL_LETTERS + 1) for line in lines)


def _take_room(lanes: list[list[tuple[float, float]]], left: float, right: float) -> int | None:
    for number, lane in enumerate(lanes):
        if all(end < left or start > right for start, end in lane):
            lane.append((left, right))
            return number
    return None


def _middles(rows: pd.DataFrame) -> np.ndarray:
    return (rows.start + rows.end).to_numpy(float) / (2 * MB)


def _bars(
    axes: Axes, start: np.ndarray, end: np.ndarray, top: np.ndarray, colour: str, linewidth: float
) -> None:
    """As one polygon, which is quick to draw and has no seams."""
    x = np.column_stack([start, start, end, end]).ravel() / MB
    corners = np.column_stack([x, np.outer(top, [0, 1, 1, 0]).ravel()])
    # `add_patch` would walk through every corner, for limits that are set anyway.
    axes.add_artist(Polygon(corners, color=colour, linewidth=linewidth))


def _scale(axes: Axes, low: float, high: float) -> None:
    high = high if high > low else low + 1
    axes.spines["left"].set_visible(True)
    axes.set_ylim(low, high)
    texts = [f"{end:.2g}" if abs(end) < 10 else f"{end:.0f}" for end in (low, high)]
    axes.set_yticks([low, high], [text.replace("-", "\u2212") for text in texts])
    for text, side in zip(axes.get_yticklabels(), ("bottom", "top"), strict=True):
        text.set_verticalalignment(side)  # type: ignore[arg-type]
