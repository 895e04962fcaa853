"""The endpoints, which the page speaks of, in one shape whether they are readouts, fitted or of tracks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from cellabc.inference.verdict import Status
from cellabc.report.contrast_verdicts import CONTRAST_LABELS
from cellabc.report.summary.results import Results, Row
from cellabc.report.terms import FITTED, READOUTS, TRACKED, Term
from cellabc.report.verdicts import Severity, VerdictLabel, get_estimate_label
from cellabc.statistics.contrasts import FINDINGS, ContrastStatus
from cellabc.statistics.decisions import Role
from cellabc.study.closure import OTHER_WINDOW
from cellabc.study.endpoints import ReadoutEndpoint, select_fitted_endpoints, select_readout_endpoints
from cellabc.study.readout_means import WHOLE_SERIES, with_common_times
from cellabc.study.readouts import QUANTITIES
from cellabc.tracks.windows import ALL

Branch = StrEnum("Branch", "READOUTS FITS TRACKS")
# Periods that go without saying.
UNSTATED_PERIODS = (ALL, WHOLE_SERIES, "")
# Their contrasts are of values scaled to a common width, and not of the means in the tables.
SCALED_READOUTS = ("closure", "half_closure_time")


class Value(NamedTuple):
    """A group's mean over one period, and its wells' or animals' own values.

    status: the verdict of a fit or of tracks. A readout has none, and so counts as GOOD.
    wells: the index of each point among the readouts.
    """

    group: str
    period: str
    row: Row
    points: Sequence[float]
    status: Status = Status.GOOD
    wells: Sequence[int] = ()

    @property
    def label(self) -> VerdictLabel:
        return get_estimate_label(self.status)

    @property
    def is_quotable(self) -> bool:
        return self.label.severity == Severity.CLEAR or self.status in (
            Status.ONE_ANIMAL,
            Status.POOLED_CELLS,
        )


@dataclass
class Topic:
    """`main` has each group's value over its whole time, and `contrasts` the primary and secondary rows."""

    key: str
    endpoint: str
    branch: Branch
    parameter: str
    term: Term
    unit: str
    values: list[Value]
    main: list[Value]
    contrasts: list[Row] = field(default_factory=list)

    @property
    def title(self) -> str:
        return self.term.noun[0].upper() + self.term.noun[1:]

    @property
    def label(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit not in ("", "cells") else self.title

    @property
    def shared_period(self) -> str:
        """The period of all its values, if they have one in common that is worth stating."""
        periods = {value.period for value in self.values}
        return periods.pop() if len(periods) == 1 and periods.isdisjoint(UNSTATED_PERIODS) else ""

    @property
    def is_synthetic(self) -> bool:
        return any(value.row["data"] == "synthetic" for value in self.values)

    @property
    def replicate(self) -> str:
        return "animal" if self.branch == Branch.TRACKS else "well"

    @property
    def findings(self) -> list[Row]:
        return [row for row in self.contrasts if row["status"] in FINDINGS]

    def format_value_label(self, results: Results, value: Value) -> str:
        """Name the group of `value`, and its period if that distinguishes it from the topic's others."""
        name = results.name(value.group)
        return name if self.shared_period or value.period in UNSTATED_PERIODS else f"{name}, {value.period}"


def get_contrast_label(row: Row) -> VerdictLabel:
    return CONTRAST_LABELS[ContrastStatus(row["status"])]


def get_dose_key(index: int) -> str:
    return f"dose_response_{index + 1}" if index else "dose_response"


def find_topics(results: Results) -> list[Topic]:
    """Return the primary endpoint first, and then the others in the order of their branches."""
    topics = [*_find_readout_topics(results), *_find_fit_topics(results), *_find_track_topics(results)]
    planned = results.rows("contrasts", f"role != '{Role.EXPLORATORY}'")
    for topic in topics:
        topic.contrasts = [
            row for row in planned if (row["endpoint"], row["unit"]) == (topic.endpoint, topic.unit)
        ]
    named = results.setup.analyses.primary.quantity
    return sorted(
        topics,
        key=lambda topic: (
            all(row["role"] != Role.PRIMARY for row in topic.contrasts),
            topic.parameter != named,
        ),
    )


def _find_readout_topics(results: Results) -> Iterator[Topic]:
    if (readouts := results.table("readouts")) is None:
        return
    readouts = with_common_times(readouts)
    for endpoint in select_readout_endpoints(readouts, results.setup.analyses.primary):
        assay, name, time_h = endpoint
        wells = readouts[(readouts["assay"] == assay) & (readouts["quantity"] == name)]
        wells = wells[(wells["note"] != OTHER_WINDOW) & ((wells["time_h"] == time_h) | np.isnan(time_h))]
        groups = dict(list(wells.groupby("group")))
        values = [
            Value(group, row["period"], row, list(groups[group]["value"]), wells=list(groups[group].index))
            for row in results.rows("readout_means", f"quantity == '{name}'")
            if (group := row["group"]) in groups and _is_at_endpoint(row, endpoint)
        ]
        key, term = name, READOUTS[name]
        if readouts["assay"].nunique() > 1:
            key, term = endpoint.name, term._replace(noun=f"{term.noun} in the {assay} assay")
        if values:
            yield Topic(
                key, endpoint.name, Branch.READOUTS, name, term, QUANTITIES[name].unit, values, values
            )


def _is_at_endpoint(row: Row, endpoint: ReadoutEndpoint) -> bool:
    """Compare loosely, as the time has been through a text file."""
    return bool(np.isclose(row["time_h"], endpoint.time_h, rtol=1e-9, equal_nan=True))


def _find_fit_topics(results: Results) -> Iterator[Topic]:
    points = _collect_points(results.rows("wells"), "condition")
    for name in select_fitted_endpoints(
        {row["parameter"] for row in results.estimates}, results.setup.analyses.primary
    ):
        values = [
            Value(*key, row, points.get((*key, name), []), Status(row["status"]))
            for row in results.estimates
            if row["parameter"] == name and (key := (row["condition"], row["period"]))
        ]
        order = list(dict.fromkeys(value.group for value in values))
        # Each group's whole time comes first, and then its periods in their order.
        values.sort(key=lambda value: (order.index(value.group), value.row["start_h"], -value.row["end_h"]))
        main = list({value.group: value for value in reversed(values)}.values())[::-1]
        yield Topic(name, name, Branch.FITS, name, FITTED[name], values[0].row["unit"], values, main)


def _find_track_topics(results: Results) -> Iterator[Topic]:
    whole = f"window == '{ALL}'"
    points, rows = _collect_points(results.rows("animals", whole), "group"), results.rows("tracks", whole)
    fitted = {
        (row["group"], row["period"], row["parameter"]): row
        for row in results.rows(
            "walk_posteriors", f"{whole} and analysis == 'walk_{results.setup.quoted_walk}'"
        )
    }
    # Those fits know nothing of drift, so they cannot stand in for an estimate that drift may explain.
    rows = [
        row
        if row["status"] == Status.DRIFT_REMAINS
        else fitted.get((row["group"], row["period"], row["parameter"]), row)
        for row in rows
    ]
    for name, term in TRACKED.items():
        measured = [row for row in rows if row["parameter"] == name]
        # Movies with no clock give speeds by the frame.
        for index, unit in enumerate(dict.fromkeys(row["unit"] for row in measured)):
            values = [
                Value(*key, row, points.get((*key, name), []), Status(row["status"]))
                for row in measured
                if row["unit"] == unit and (key := (row["group"], row["period"]))
            ]
            main = [value for value in values if value.period == ALL]
            yield Topic(name + "_other_clock" * index, name, Branch.TRACKS, name, term, unit, values, main)


def _collect_points(rows: Sequence[Row], group: str) -> dict[tuple[str, ...], list[float]]:
    points: dict[tuple[str, ...], list[float]] = {}
    for row in rows:
        if not np.isnan(row["mean"]):
            points.setdefault((row[group], row["period"], row["parameter"]), []).append(row["mean"])
    return points
