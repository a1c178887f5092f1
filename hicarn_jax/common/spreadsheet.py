"""Tables that are safe to open in a spreadsheet."""

import re

import pandas as pd

from hicarn_jax.common.output import PathLike

_FORMULA = re.compile(r"\s*[=+\-@].", re.DOTALL)


def write_tsv(frame: pd.DataFrame, path: PathLike, *, header: bool = True) -> None:
    """Writes no index. Text that a spreadsheet would run as a formula gets a leading `'`."""
    safe = frame.rename(columns=_as_text)
    for place, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            values = frame.iloc[:, place].astype(object)
            safe.isetitem(place, values.map({one: _as_text(one) for one in values.unique()}))
    safe.to_csv(
        path,
        sep="\t",
        header=header,
        index=False,
        na_rep="NA",
        float_format="%.6g",
        lineterminator="\n",
    )


def _as_text(value: object) -> object:
    if not isinstance(value, str):
        return value
    return re.sub(r"[\t\r\n]", " ", f"'{value}" if _FORMULA.match(value) else value)
