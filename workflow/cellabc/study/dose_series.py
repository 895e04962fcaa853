"""Which wells and readout make each dose–response curve, and its fit."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellabc.inputs.config import Analyses
from cellabc.statistics.contrasts import FINDINGS, ContrastStatus
from cellabc.statistics.dose_response import (
    Curve,
    CurveStatus,
    average_curves,
    fit_curve,
    remove_batch_factors,
)
from cellabc.study.closure import OTHER_WINDOW
from cellabc.study.endpoints import decide_experiment, select_readout_endpoints
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_means import format_period, references, with_common_times
from cellabc.study.readouts import FLAG_COLUMNS

FULL_PERCENT = 99


class DoseSeries(NamedTuple):
    """`wells` are the rows of the readouts that were fitted, with the control's at dose 0."""

    name: str
    quantity: str
    dose_unit: str
    wells: pd.DataFrame
    curve: Curve
    replicates: str

    @property
    def bound_count(self) -> int:
        """The wells that closed too soon to be timed, or that lie at a ceiling, and so bend the curve."""
        is_bound = (self.wells["bound"] != "") | (
            (self.wells["unit"] == "%") & (self.wells["value"] >= FULL_PERCENT)
        )
        return int(is_bound.sum()) * (self.curve.status != CurveStatus.TOO_FEW)

    @property
    def period(self) -> str:
        return format_period(self.wells.itertuples())


def dose_series(readouts: pd.DataFrame, analyses: Analyses) -> Iterator[DoseSeries]:
    """Fit a curve to each drug's doses. The response is the primary endpoint, or else the assay's first.

    A curve needs an effect, so there is none where no dose differs clearly from the control.
    """
    contrasts = compare_readouts(
        readouts, pd.DataFrame(columns=FLAG_COLUMNS), analyses, includes_exploratory=False
    )
    readouts, controls = with_common_times(readouts), references(readouts, analyses.control)
    endpoints = select_readout_endpoints(readouts, analyses.primary)
    endpoints.sort(key=lambda endpoint: endpoint.quantity != analyses.primary.quantity)
    statuses = {
        (decision.contrast.endpoint, decision.contrast.tested.condition): decision.status
        for decision in decide_experiment(contrasts, analyses)
    }
    curves = readouts[readouts["dose"] > 0].groupby(
        ["curve", "dose_unit", "assay", "cells_seeded"], sort=False
    )
    titles = [name or ", ".join(rows["condition"].unique()) for (name, *_), rows in curves]
    for title, ((_, unit, assay, cells), rows) in zip(titles, curves, strict=True):
        endpoint = next(endpoint for endpoint in endpoints if endpoint.assay == assay)
        # A time to half closure is missing just where a drug works.
        quantity = endpoint.quantity.replace("half_closure_time", "front_speed")
        comparable = readouts[(readouts["assay"] == assay) & (readouts["cells_seeded"] == cells)]
        untreated = _select_untreated(comparable, rows, controls.get(rows["group"].iloc[0]))
        wells = _select_comparable(pd.concat([untreated.assign(dose=0.0), rows]), quantity, endpoint.time_h)
        if (wells["dose"] > 0).any():
            verdicts = [
                statuses.get((endpoint.name, group)) for group in rows.sort_values("dose")["group"].unique()
            ]
            details = [str(assay), *[f"{cells} cells"] * bool(cells)] if titles.count(title) > 1 else []
            fit = _fit_series(wells, verdicts, analyses.confidence_level)
            yield DoseSeries(", ".join([title, *details]), quantity, unit, wells, *fit)


def _fit_series(
    wells: pd.DataFrame, verdicts: Sequence[ContrastStatus | None], confidence_level: float
) -> tuple[Curve, str]:
    """Fit a curve that does not contradict `verdicts`, which are those of its doses in rising order."""
    has_finding = not set(verdicts).isdisjoint(FINDINGS)
    replicates = "batches" if wells["batch"].nunique() > 1 else "wells"
    if ContrastStatus.CONFOUNDED in verdicts:
        return Curve(CurveStatus.CONFOUNDED), replicates
    if verdicts[-1] == ContrastStatus.NO_CLEAR_DIFFERENCE and not has_finding:
        return Curve(CurveStatus.NO_EFFECT), replicates
    curve, replicates = _fit_replicates(wells, confidence_level)
    is_unresolved = has_finding and curve.status == CurveStatus.NO_EFFECT
    return Curve(CurveStatus.UNRESOLVED) if is_unresolved else curve, replicates


def _select_untreated(comparable: pd.DataFrame, dosed: pd.DataFrame, control: str | None) -> pd.DataFrame:
    untreated = comparable[(comparable["dose"] == 0) & (comparable["curve"] == dosed["curve"].iloc[0])]
    if untreated.empty:
        untreated = comparable[(comparable["group"] == control) & ~(comparable["dose"] > 0)]
    # As in a contrast, the controls of other plates serve only if the doses' own have none.
    is_beside = untreated["batch"].isin(dosed["batch"])
    return untreated[is_beside] if is_beside.any() else untreated


def _select_comparable(wells: pd.DataFrame, quantity: str, time_h: float) -> pd.DataFrame:
    """Keep the rows of one quantity and time and, of speeds, those over their batch's commonest window."""
    wells = wells[(wells["quantity"] == quantity) & (wells["note"] != OTHER_WINDOW)]
    if not np.isnan(time_h):
        wells = wells[wells["time_h"] == time_h]
    elif quantity == "front_speed" and len(wells):
        sizes = wells.groupby(["batch", "start_h", "end_h"])["well"].transform("size")
        commonest = wells.loc[sizes.groupby(wells["batch"]).idxmax(), ["batch", "start_h", "end_h"]]
        wells = wells.merge(commonest)
    return wells.assign(value=wells["compared_value"])


def _fit_replicates(wells: pd.DataFrame, confidence_level: float) -> tuple[Curve, str]:
    """Batches that repeat doses are the replicates: each with its own curve, or else with its means."""
    is_repeated = (wells[wells["dose"] > 0].groupby("dose")["batch"].nunique() > 1).any()
    if is_repeated:
        curves = [_fit_rows(rows, confidence_level) for _, rows in wells.groupby("batch")]
        if len(logistics := [curve.logistic for curve in curves if curve.logistic]) == len(curves):
            return average_curves(logistics, confidence_level), "batches"
        wells = wells.groupby(["batch", "dose"], as_index=False)["value"].mean()
    return _fit_rows(wells, confidence_level), "batches' means" if is_repeated else "wells"


def _fit_rows(rows: pd.DataFrame, confidence_level: float) -> Curve:
    doses, values = rows["dose"].to_numpy(float), rows["value"].to_numpy(float)
    if (spent_df := rows["batch"].nunique() - 1) > 0:
        values = remove_batch_factors(doses, rows["batch"].to_numpy(str), values)
    return fit_curve(doses, values, confidence_level, spent_df)
