"""The report of `predtad compare`."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from hicarn_jax.common.page import Page, plot_text
from predtad.changes.alteration import Alteration
from predtad.changes.classes import CLASSES, GAINED, LOST, NOT_ASSESSABLE, UNCERTAIN
from predtad.changes.comparison import Comparison
from predtad.changes.distributions import track_levels
from predtad.report.figures import CLASS_COLOURS, importance_bars, panels

_MOST_PANELS = 40


def comparison_report(
    comparison: Comparison, tests: pd.DataFrame, alteration: Alteration | None
) -> Page:
    page = changes_page(comparison, "Boundary changes")
    rank = "probability" if comparison.predicted else "strength"
    changes = comparison.changes.sort_values(rank, ascending=False, kind="stable")
    for title, kinds, hidden in (
        (
            "likeliest" if comparison.predicted else "strongest",
            [LOST, GAINED],
            ["direction", "note"],
        ),
        ("likeliest uncertain", [UNCERTAIN], ["change", "marginal"]),
    ):
        if len(rows := changes[changes.change.isin(kinds)]):
            page.heading(f"The {title} changes")
            rows = rows.drop(columns=["name", *hidden]).dropna(axis=1, how="all")
            page.table(rows, most=15)
    if not comparison.profiles:
        page.text("No tracks were given, so there are no track tests and no alteration model.")
        return page
    page.heading("Tracks at each class of boundary")
    if comparison.predicted:
        page.note(
            "These classes were predicted from these very tracks. The tests below show what "
            "drove the predictions; they are no evidence for them."
        )
    if len(tests):
        page.figure(
            _distributions(comparison),
            "Each track's level in a boundary, where 1 is the genome's mean. Dots are class means. "
            "A * marks a track that was cut to match.",
        )
        page.text("Welch's t-test between classes, the smallest p-values first.")
        page.table(tests, most=15)
    if notes := comparison.track_notes:
        page.text("For these tests and figures, shared tracks are cut to their strongest peaks:")
        page.bullets(f"{track} of {sample}: {note}" for (sample, track), note in notes.items())
    if comparison.predicted:
        return page
    page.heading("The alteration model")
    if alteration is None:
        page.text("Not fitted: it needs two chromosomes, and ten boundaries of each class.")
        return page
    scores = alteration.scores
    page.note(alteration.verdict)
    row = {
        "Accuracy": scores["accuracy"],
        "Share of the largest class": scores["largest_class_share"],
        "Balanced accuracy (chance: 0.333)": scores["balanced_accuracy"],
    }
    page.table(pd.DataFrame([row | {f"AUC, {name}": auc for name, auc in scores["auc"].items()}]))
    figure, (plot,) = panels(1, 1, (7, 4.2))
    importance_bars(plot, alteration.importances.feature, alteration.importances.importance, "")
    page.figure(figure, "One row for each whole boundary, cross-validated by chromosome.")
    return page


def changes_page(comparison: Comparison, title: str) -> Page:
    """A page that opens with the counts and with how far to trust them."""
    normal, *others = comparison.samples
    page, margins = Page(f"{title}: {', '.join(others)} against {normal}"), comparison.margins
    if comparison.predicted:
        page.note(str(comparison.trust))
        rule = (
            "A predicted change counts only if it is more likely than not and, where both samples "
            "have CTCF, that is weaker in the one without the boundary. Other differences are "
            "uncertain. Below a probability of 2/3, a change is marginal."
        )
    elif comparison.changes.strength.isna().all():
        rule = "The lists give no strengths, so marginal changes cannot be told from firm ones."
    else:
        rule = (
            "A change's strength is the boundary's own. It is marginal if that lies within "
            f"{margins['marginal']:.2f} of the weakest boundary called in its sample, as the "
            "samples typically differ by that much at conserved boundaries."
        )
    page.table(comparison.counts)
    page.text(
        f"Lost boundaries are in {normal} alone, and gained ones in every sample but {normal}. "
        f"Boundaries that overlap or touch are conserved. {rule}"
    )
    reasons = comparison.changes.note[comparison.changes.change == NOT_ASSESSABLE].value_counts()
    if len(reasons):
        page.text(f"Not assessable: {'; '.join(f'{why} ({n})' for why, n in reasons.items())}.")
    return page


def _distributions(comparison: Comparison) -> Figure:
    levels = track_levels(comparison)
    change = comparison.changes.change[levels.index]
    samples_of: dict[str, list[str]] = {}
    for sample, track in levels:
        samples_of.setdefault(track, []).append(sample)
    tracks = sorted(samples_of, key=lambda track: (-len(samples_of[track]), track))[:_MOST_PANELS]
    figure, axes = panels(len(tracks), 4, (2.35, 2.0))
    for plot, track in zip(axes, tracks, strict=True):
        samples = samples_of[track]
        for shift, name in enumerate(CLASSES, -1):
            plot.boxplot(
                [levels[sample, track][change == name].dropna() for sample in samples],
                positions=[place + shift * 0.27 for place in range(len(samples))],
                widths=0.22,
                showfliers=False,
                showmeans=True,
                meanprops={"marker": ".", "markerfacecolor": "white", "markeredgecolor": "black"},
                patch_artist=True,
                boxprops={"facecolor": CLASS_COLOURS[name], "linewidth": 0.5},
                medianprops={"color": "black"},
            )
        names = [sample + "*" * ((sample, track) in comparison.track_notes) for sample in samples]
        plot.set_xticks(range(len(samples)), [plot_text(name) for name in names])
        plot.set_xlim(-0.6, len(samples) - 0.4)
        plot.set_title(plot_text(track), fontsize=9)
    handles = [Patch(color=colour, label=name) for name, colour in CLASS_COLOURS.items()]
    figure.legend(handles=handles, loc="outside upper center", ncols=3, frameon=False, fontsize=8)
    return figure
