"""All that the readouts rest on, as rules hand it to jobs. The Snakefile imports this: keep it light."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from cellabc.assays.records import Record
from cellabc.inputs.batches import rows_by
from cellabc.inputs.sample import SHARE_COLUMNS
from cellabc.study.samples import NamedSample, condition_label, measurement_record


class Labels(NamedTuple):
    """`condition` is as typed, `treatment` adds one of several doses, and `group` the assay and density."""

    well: str
    condition: str
    group: str
    treatment: str
    assay: str
    cells_seeded: int | None
    batch: str | None
    dose: float | None
    dose_unit: str
    curve: str
    data: str


class Moment(NamedTuple):
    field: str
    record: Record
    shares: dict[str, float]


class Well(NamedTuple):
    labels: Labels
    moments: list[Moment]


def plan_readouts(samples: Iterable[NamedSample], results: Path) -> list[Well]:
    """In the sheet's order."""
    return [
        Well(build_labels(rows[0]), [_moment(row, results) for row in rows])
        for rows in rows_by(samples, lambda row: row.well).values()
    ]


def build_labels(row: NamedSample) -> Labels:
    names = row.well, row.typed_condition or row.condition, condition_label(row), row.condition, row.assay
    data = "synthetic" if row.is_marked_synthetic else "measured"
    return Labels(*names, row.cells_seeded, row.batch, row.dose, row.dose_unit, row.curve, data)


def _moment(row: NamedSample, results: Path) -> Moment:
    shares = {name: getattr(row, name) for name in SHARE_COLUMNS if row.has(name)}
    return Moment(row.field or "", measurement_record(row, results), shares)
