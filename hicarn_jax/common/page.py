"""A report as one HTML file that needs no network. All text is escaped."""

import base64
import html
import io
import numbers
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from hicarn_jax.common.output import PathLike

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_STYLE = """
body { font: 16px/1.5 system-ui, sans-serif; color: #1c2127; max-width: 66rem;
       margin: 2rem auto; padding: 0 1rem; }
h2 { margin-top: 2.2rem; border-bottom: 1px solid #d5d9de; }
.note { background: #fff6dd; border-left: 4px solid #d9a300; padding: .6rem 1rem; }
.table { overflow-x: auto; }
table { border-collapse: collapse; font-size: .88rem; margin: .8rem 0; }
td { white-space: nowrap; }
th, td { padding: .25rem .5rem; border-bottom: 1px solid #e4e7ea; text-align: left; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
figure { margin: 1rem 0; }
img { max-width: 100%; }
figcaption, .aside { color: #58616b; font-size: .88rem; }
"""


class Page:
    """Add the parts in reading order, then `write`."""

    def __init__(self, title: str) -> None:
        self._title = html.escape(title)
        self._parts = [f"<h1>{self._title}</h1>"]

    def heading(self, text: str) -> None:
        self._parts.append(f"<h2>{html.escape(text)}</h2>")

    def text(self, text: str) -> None:
        self._parts.append(f"<p>{html.escape(text)}</p>")

    def note(self, text: str) -> None:
        """A paragraph that must not be missed: a verdict or a warning."""
        self._parts.append(f'<p class="note">{html.escape(text)}</p>')

    def bullets(self, items: Iterable[str]) -> None:
        self._parts.append(f"<ul>{''.join(f'<li>{html.escape(i)}</li>' for i in items)}</ul>")

    def table(self, frame: pd.DataFrame, *, most: int = 50, digits: int = 3) -> None:
        """The first `most` rows, without the index."""
        kinds = [
            ' class="number"' if pd.api.types.is_numeric_dtype(kind) else ""
            for kind in frame.dtypes
        ]

        def row(tag: str, values: Iterable[object]) -> str:
            cells = (
                f"<{tag}{kind}>{html.escape(_show(value, digits))}</{tag}>"
                for kind, value in zip(kinds, values, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        body = [row("td", values) for values in frame.head(most).itertuples(index=False)]
        rows = "\n".join([row("th", frame.columns), *body])
        self._parts.append(f'<div class="table"><table>{rows}</table></div>')
        if len(frame) > most:
            self._parts.append(f'<p class="aside">The first {most} of {len(frame):,} rows.</p>')

    def figure(self, figure: "Figure", caption: str = "", *, dpi: int = 110) -> None:
        picture = io.BytesIO()
        figure.savefig(picture, format="png", dpi=dpi)
        data, words = base64.b64encode(picture.getvalue()).decode(), html.escape(caption)
        self._parts.append(
            f'<figure><img src="data:image/png;base64,{data}" alt="{words}">'
            f"<figcaption>{words}</figcaption></figure>"
        )

    def html(self) -> str:
        head = (
            '<!doctype html>\n<html lang="en"><head><meta charset="utf-8">'
            '<meta name="viewport" content="width=device-width, initial-scale=1">'
            f"<title>{self._title}</title><style>{_STYLE}</style></head><body>"
        )
        return "\n".join([head, *self._parts, "</body></html>\n"])

    def write(self, path: PathLike) -> None:
        Path(path).write_text(self.html(), encoding="utf-8")


def plot_text(text: object) -> str:
    """A name from a file as a label, which matplotlib would otherwise read as a formula."""
    return str(text).replace("$", r"\$")


def _show(value: object, digits: int) -> str:
    if value is None or value is pd.NA or value != value:
        return ""
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    if isinstance(value, numbers.Real):
        number = float(value)
        return f"{number:.1e}" if 0 < abs(number) < 10**-digits else f"{number:,.{digits}f}"
    return str(value)
