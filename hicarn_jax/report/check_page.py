"""The report of `hicarn check`."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from hicarn_jax.common.page import Page
from hicarn_jax.evaluation.checking import Check
from hicarn_jax.evaluation.gain import PREDICTORS
from hicarn_jax.report.charts import add_legend, chart_row, colour, dots_by_group
from hicarn_jax.report.heatmaps import Panel, heatmaps

_FEATURES = {"loops": "Loops", "guided_loops": "Loops, guided", "boundaries": "Boundaries"}
# Each figure's name, its format, and a rule of thumb for mammalian Hi-C.
_QUALITY = {
    "contacts": ("Contacts", "{:,.0f}", "For loops in a human genome, 200 million or more."),
    "depth": ("Reads a pixel at 100 kb", "{:.3g}", "At 10 kb, under 3 is shallow and 30 deep."),
    "cis": ("In cis", "{:.0%}", "60 to 90%, in a whole genome."),
    "trans": ("In trans", "{:.0%}", "10 to 40%. More points to random ligation."),
    "under_20kb": ("Under 20 kb", "{:.0%}", "15 to 40%. More points to unligated ends."),
    "decay_slope": ("Decay, 100 kb to 1 Mb", "{:.2f}", "-0.7 to -1.3. Steeper without cohesin."),
    "coverage_spread": ("Coverage, top over bottom tenth", "{:.1f}", "1.5 to 4. 1 if balanced."),
    "masked_bins": ("Bins masked", "{:.1%}", "Up to 10%, centromeres included."),
    "scatter": ("Scatter", "{:.2f}", "1. Duplicates and pooled nuclei give more, rescaling less."),
    "hot_pixels": ("Hot pixels", "{:,.0f}", "None, or a few in repeats."),
    "pull_down": ("Pull-down", "{}", "Only in capture Hi-C, HiChIP and their kin."),
}


def check_page(checks: Sequence[Check]) -> Page:
    several = len(checks) > 1
    page = Page(
        f"What {len(checks)} libraries show" if several else f"What {checks[0].label} shows"
    )
    for check in checks:
        if several:
            page.heading(check.label)
        for line in check.verdict.splitlines():
            page.note(line)
    page.heading("Should you sequence more?")
    page.figure(
        _curves(checks),
        "Calls of hicarn loops and hicarn tads at their defaults. Up to 1 they were measured, by "
        "thinning. Above it they are forecast, with 90% intervals.",
    )
    page.table(pd.concat([_forecast_rows(check, several) for check in checks]).fillna(""), most=200)
    page.bullets(
        [
            "The forecast assumes a library complex enough to give new reads. If it has many "
            "duplicates already, more sequencing gives less than this.",
            "It counts calls, of which some are false. With more reads each is surer and better "
            "placed, even where their number levels off.",
            "The finest useful bin is the smallest at which 80% of bins have 1,000 contacts.",
        ]
    )
    page.heading("Library quality")
    page.table(_quality_rows(checks))
    page.figure(_decays(checks), "Mean count by separation, between mappable bins.")
    for check in checks:
        _add_trial(page, check, several)
    return page


def _curves(checks: Sequence[Check]) -> Figure:
    kinds = [kind for kind in _FEATURES if any(kind in check.forecast for check in checks)]
    figure, row = chart_row(len(kinds))
    for axes, kind in zip(row, kinds, strict=True):
        for place, check in enumerate(checks):
            if kind not in (ahead := check.forecast):
                continue
            measured, shade = pd.concat([check.thinned, ahead.head(1)]), colour(place)
            axes.plot(measured.reads_factor, measured[kind], "o-", color=shade)
            axes.plot(ahead.reads_factor, ahead[kind], "--", color=shade)
            ends = ahead[f"{kind}_low"], ahead[f"{kind}_high"]
            axes.fill_between(ahead.reads_factor, *ends, color=shade, alpha=0.2, linewidth=0)
        axes.set(xscale="log", xlabel="Times the reads", ylabel=_FEATURES[kind], ylim=(0, None))
        axes.set_xticks(2.0 ** np.arange(-3, 5), ["1/8", "1/4", "1/2", "1", "2", "4", "8", "16"])
        axes.minorticks_off()
    if len(checks) > 1:
        add_legend(figure, [check.label for check in checks])
    return figure


def _forecast_rows(check: Check, named: bool) -> pd.DataFrame:
    table = check.forecast
    rows = {"Map": check.label} if named else {}
    counts = {
        name: [
            f"{calls:,}" + f" ({low:,} to {high:,})" * (low < high)
            for calls, low, high in table[[kind, f"{kind}_low", f"{kind}_high"]].to_numpy().tolist()
        ]
        for kind, name in _FEATURES.items()
        if kind in table
    }
    finest = [f"{size / 1e3:g} kb" for size in table.finest_bin]
    return pd.DataFrame(
        {**rows, "Times the reads": table.reads_factor, **counts, "Finest useful bin": finest}
    )


def _quality_rows(checks: Sequence[Check]) -> pd.DataFrame:
    def shown(value: float, form: str) -> str:
        if isinstance(value, np.bool_):
            return "yes" if value else "no"
        return "not in this file" if np.isnan(value) else form.format(value)

    rows = [["Bin size", *(f"{check.resolution / 1e3:g} kb" for check in checks), ""]]
    for column, (name, form, usual) in _QUALITY.items():
        rows.append([name, *(shown(one.quality[column].iloc[0], form) for one in checks), usual])
    return pd.DataFrame(rows, columns=["", *(check.label for check in checks), "Usual"])


def _decays(checks: Sequence[Check]) -> Figure:
    figure, (axes,) = chart_row(1)
    for place, check in enumerate(checks):
        at = np.flatnonzero(check.decay[1:] > 0) + 1
        axes.loglog(at * check.resolution / 1e3, check.decay[at], color=colour(place))
    axes.set(xlabel="Separation (kb)", ylabel="Reads a pixel")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    if len(checks) > 1:
        add_legend(figure, [check.label for check in checks])
    return figure


def _add_trial(page: Page, check: Check, brief: bool) -> None:
    page.heading(f"Does enhancement help {check.label}?")
    page.text(
        f"A random {check.holdout:.0%} of the reads were hidden. The others were left raw, "
        f"smoothed, and enhanced by {check.model}. Deviance is each result's misfit to the hidden "
        "reads, and lower is better. Gain is the times the reads that would bring a raw map's "
        "average pixel as near its true rate; loops and boundaries gain far less."
    )
    page.table(_readable(check.scores.head(len(PREDICTORS))).drop(columns="chrom"))
    excerpt = check.excerpt
    panels = [Panel(label, band) for label, band in excerpt.bands.items()]
    page.figure(
        heatmaps(panels, chrom=excerpt.chrom, start=excerpt.start),
        "A stretch near the middle of the largest chromosome, without the hidden reads.",
    )
    if brief:
        return
    ranges = [f"{a / 1e3:g}-{b / 1e3:g} kb" for a, b in check.by_distance.iloc[:, :2].to_numpy()]
    by_distance = check.by_distance.iloc[:, 2:].assign(separation=ranges)
    page.figure(
        _chart(by_distance, "separation"),
        "By separation. Far pixels hold few reads, so any smoothing gains much there. A gain too "
        "large for the hidden reads to measure has no dot.",
    )
    by_chrom = check.scores.iloc[len(PREDICTORS) :]
    if len(by_chrom) > len(PREDICTORS):
        page.figure(_chart(by_chrom, "chrom"), "By chromosome.")


def _readable(scores: pd.DataFrame) -> pd.DataFrame:
    def gain(predictor: str, estimate: float, low: float, high: float) -> str:
        if np.isnan(estimate):
            return "not given"
        if predictor == "raw":
            return "1"
        if np.isinf(high):
            return "too large to measure" if np.isinf(low) else f"at least {low:.1f}"
        return f"{estimate:.1f} ({low:.1f} to {high:.1f})"

    columns = ["gain", "gain_low", "gain_high"]
    gains = [gain(*row) for row in scores[["predictor", *columns]].to_numpy()]
    return scores.drop(columns=columns).assign(**{"gain (90% interval)": gains})


def _chart(scores: pd.DataFrame, by: str) -> Figure:
    measured = np.isfinite(scores.gain).any()
    columns = {"gain": "Gain (times the reads)"} if measured else {}
    columns["deviance"] = "Deviance of hidden reads"
    figure, row = chart_row(len(columns))
    rows = {name: scores[scores.predictor == name].set_index(by) for name in PREDICTORS}
    for axes, (column, label) in zip(row, columns.items(), strict=True):
        dots_by_group(axes, {name: frame[column] for name, frame in rows.items()})
        axes.set(ylabel=label, **{"yscale": "log"} if column == "gain" else {"ylim": (0, None)})
    add_legend(figure, PREDICTORS)
    return figure
