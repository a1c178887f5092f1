"""A forecast in plain words."""

import pandas as pd

from hicarn_jax.callers.loops.level import FEW_LOOPS
from hicarn_jax.evaluation.census import Census
from hicarn_jax.evaluation.forecast import FEWEST_SEEN

_QUOTED_FACTOR = 4
_WORTH_SEQUENCING = 1.25  # times the calls, at the largest factor
_COARSEST_FITTED = 25_000


def verdict_on_boundaries(forecast: pd.DataFrame, thinned: pd.DataFrame) -> str:
    """Their number levels off long before their places settle, so it tells of both."""
    text = _outlook(forecast, "boundaries")
    kept = thinned.boundaries_kept[thinned.reads_factor == 0.5].dropna()
    if len(kept) and forecast.boundaries[0] >= FEWEST_SEEN:
        text += (
            f" Half of the reads find {kept.iloc[0]:.0%} of these again; the rest are unsettled."
        )
    return text


def verdict_on_loops(forecast: pd.DataFrame, census: Census, resolution: int) -> str:
    text = _outlook(forecast, "loops")
    if census.level < FEW_LOOPS:
        text += " The reads so far point to far fewer loops than usual, as without cohesin."
    if resolution > _COARSEST_FITTED:
        text += " Most loops need bins of 25 kb or less, and the forecast was fitted there."
    if "guided_loops" not in forecast:
        return text
    if not census.prior_weight:
        return f"{text} The reads do not show loops at the tracks' peaks, so those add nothing."
    return f"{text} Guided by the peaks, {_outlook(forecast, 'guided_loops')}"


def _outlook(forecast: pd.DataFrame, kind: str) -> str:
    table = forecast.set_index("reads_factor")
    seen, most = table[kind].iloc[[0, -1]]
    calls, low, high = table.loc[_QUOTED_FACTOR, [kind, f"{kind}_low", f"{kind}_high"]]
    if seen < FEWEST_SEEN:
        return (
            f"{seen} called, too few to forecast from. Maps with {_QUOTED_FACTOR} times this depth "
            f"show {low:,} to {high:,}."
        )
    advice = (
        "so more reads would pay"
        if most >= _WORTH_SEQUENCING * seen
        else "so the number is levelling off"
    )
    return (
        f"{seen:,} called. Expect {calls:,} ({low:,} to {high:,}) with {_QUOTED_FACTOR} times the "
        f"reads and {most:,} with {table.index[-1]} times, {advice}."
    )
