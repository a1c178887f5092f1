"""Survival of patients with high and with low values of one column."""

import dataclasses
import warnings

import numpy as np
import pandas as pd

from hicarn_jax.common.errors import InputError, listing
from hicarn_jax.common.table_layout import MISSING
from hicarn_jax.common.tables import Source, Table, drop_rows, read_table

_TIME_NAMES = ("time", "survival_time", "OS.time", "OS_MONTHS", "futime")
_EVENT_NAMES = ("event", "status", "OS", "OS_STATUS", "vital_status", "fustat")
_PATIENT_NAMES = ("patient", "patient_id", "bcr_patient_barcode", "case_id")
_CLINICAL_MISSING = r"(?i)\[(not \w+|unknown|discrepancy)\]|'?--"  # As TCGA and the GDC write it.
_EVENTS = dict.fromkeys(["1", "true", "yes", "dead", "deceased", "event"], 1.0)
_EVENTS |= dict.fromkeys(["0", "false", "no", "alive", "living", "censored"], 0.0)


@dataclasses.dataclass(frozen=True, eq=False)
class Survival:
    """Two groups of patients, their curves, and the tests between them."""

    column: str
    time_column: str
    groups: pd.DataFrame  # group, patients and events; the reference group first
    curves: dict[str, pd.DataFrame]  # Kaplan-Meier: time and survival
    tests: pd.DataFrame  # Cox: comparison, hazard_ratio, low_95, high_95 and p


def analyse_survival(
    patients: Source, column: str, *, time: str | None = None, event: str | None = None
) -> Survival:
    """Compares the survival of patients with high and with low values of one column.

    Args:
        patients: A table or data frame with one row for each patient.
        column: Numbers are split at their median, and also tested as they are. Text must have
            two values.
        time: The column of follow-up times, if it has no usual name such as time or OS_MONTHS.
        event: The column of events, as 1 and 0 or as words such as dead and alive.

    Returns:
        The groups, their Kaplan-Meier curves, and Cox tests.
    """
    from statsmodels.duration.survfunc import SurvfuncRight

    times, events = [time] if time else _TIME_NAMES, [event] if event else _EVENT_NAMES
    # Not by `column`: cBioPortal's comment line of display names may hold that name too.
    table = read_table(patients, known=[*times, *events])
    column, time = table.require(column), table.require(*times)
    frame = _patients(table, column, time, table.require(*events))
    upper, names = _two_groups(frame.value, column, table.source)
    if frame.event.sum() < 2:
        raise InputError(f"{table.source} has fewer than two events, so survival cannot be tested.")
    terms = {f"{names[1]} against {names[0]}": upper.astype(float)}
    if frame.value.nunique() > 2:
        terms["for each standard deviation"] = frame.value / frame.value.std()
    curves, groups = {}, []
    for name, part in zip(names, (frame[~upper], frame[upper]), strict=True):
        estimate = SurvfuncRight(part.time.to_numpy(), part.event.to_numpy())
        chances = np.r_[1, estimate.surv_prob]
        curves[name] = pd.DataFrame(
            {
                "time": np.r_[0, estimate.surv_times, part.time.max()],
                "survival": np.r_[chances, chances[-1]],
            }
        )
        groups.append({"group": name, "patients": len(part), "events": int(part.event.sum())})
    tests = [{"comparison": name, **_cox(frame, term)} for name, term in terms.items()]
    return Survival(column, time, pd.DataFrame(groups), curves, pd.DataFrame(tests))


def _patients(table: Table, column: str, time: str, event: str) -> pd.DataFrame:
    """time, event and value, for those who have all three."""
    if patient := table.find(*_PATIENT_NAMES):
        names = _words(table, patient)
        if (again := names.duplicated() & names.notna()).any():
            table.refuse(again, patient, "comes twice. Keep one row for each patient")
    cells = {
        name: table.text(name).mask(lambda text: text.str.fullmatch(_CLINICAL_MISSING), "")
        for name in (column, time, event)
    }
    table = dataclasses.replace(table, cells=pd.DataFrame(cells))
    frame = pd.DataFrame({"time": table.numbers(time), "event": _events(table, event)})
    if (bad := (frame.time < 0) | np.isinf(frame.time)).any():
        table.refuse(bad, time, "is not a length of time")
    if table.is_numeric(column):
        frame["value"] = table.numbers(column)
        if (bad := np.isinf(frame.value)).any():
            table.refuse(bad, column, "is not finite. For the logarithm of a count, add 1 first")
    else:
        # Among groups, as of treatment, "none" is one of them.
        text = table.text(column).str.lower()
        frame["value"] = text.mask(text.isin(set(MISSING) - {"none"}))
    return drop_rows(frame, frame.isna().any(axis=1), table.source, "lack a time, event or value")


def _cox(frame: pd.DataFrame, term: pd.Series) -> dict[str, float]:
    """NaN where the fit has no finite answer, as when one group has no events."""
    from statsmodels.duration.hazard_regression import PHReg

    keys = ("hazard_ratio", "low_95", "high_95", "p")
    model = PHReg(
        frame.time.to_numpy(), term.to_numpy()[:, None], frame.event.to_numpy(), ties="efron"
    )
    with warnings.catch_warnings(action="ignore"):
        try:
            fit = model.fit()
            values = np.array([*np.exp([fit.params[0], *fit.conf_int()[0]]), fit.pvalues[0]])
        except np.linalg.LinAlgError:
            values = np.full(len(keys), np.nan)
    converged = np.isfinite(values).all() and values[1] > 0
    return dict(zip(keys, values if converged else np.full(len(keys), np.nan), strict=True))


def _events(table: Table, column: str) -> pd.Series:
    # cBioPortal writes "1:DECEASED".
    words = _words(table, column).str.lower().str.replace(r"(:.*|[.,]0+)$", "", regex=True)
    events = words.map(_EVENTS).astype(float)
    if (bad := events.isna() & words.notna()).any():
        table.refuse(bad, column, "is not 1 for an event or 0 for a censored patient")
    return events


def _words(table: Table, column: str) -> pd.Series:
    text = table.text(column)
    return text.mask(text.str.lower().isin(MISSING))


def _two_groups(values: pd.Series, column: str, source: str) -> tuple[pd.Series, list[str]]:
    is_number = pd.api.types.is_numeric_dtype(values)
    levels = sorted(values.unique())
    if len(levels) < 2 or (len(levels) > 2 and not is_number):
        raise InputError(
            f"{source}: {column} has {len(levels)} value(s): {listing(levels, 5)}. "
            "It needs numbers, or two groups."
        )
    if not is_number:
        return (values == levels[1]).astype(bool), levels
    median = values.median()
    return (values > median) if median < levels[-1] else (values >= median), ["low", "high"]
