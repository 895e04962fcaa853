"""What to add to an experiment that left an estimate open, and how far each addition would narrow it."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.on_sheet import SheetBarrier
from cellabc.inference.arrays import Floats
from cellabc.inference.verdict import Status, Verdict
from cellabc.inputs.config import WELL_QUANTITIES
from cellabc.quantities import UPPER
from cellabc.study.information import Key, despite, diagonal, key_of
from cellabc.study.outlook import Outlook, Wells

OPEN = Status.EDGE_ALONE, Status.NOT_IDENTIFIED, Status.AT_LOWER_LIMIT, Status.WEAK, Status.TIED
EDGES = "gap", "radius"


class Addition(NamedTuple):
    """`design` is the whole experiment with the addition, which takes so many new `wells`."""

    name: str
    design: list[Wells]
    wells: int = 0
    time_h: float | None = None
    is_start_seen: bool = False


def open_estimates(estimates: pd.DataFrame) -> pd.DataFrame:
    statuses = [Verdict.from_json(doubts).status for doubts in estimates["doubts"]]
    table = estimates.assign(status=[status.value for status in statuses])
    return table[table["status"].isin(OPEN) & table["parameter"].isin(WELL_QUANTITIES)]


def advice_rows(outlook: Outlook, estimates: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """For each of the open `estimates`, the additions from the best to the worst."""
    if estimates.empty:
        return
    now = _information(outlook, Addition("", [outlook.grown, outlook.starts]))
    best: dict[str, tuple[Addition, Floats]] = {}
    for addition in _additions(outlook):
        then = _information(outlook, addition)
        shares = np.array([_share_left(outlook, name, now, then) for name in estimates["parameter"]])
        if addition.name not in best or shares.mean() < best[addition.name][1].mean():
            best[addition.name] = addition, shares
    for number, row in enumerate(estimates.to_dict("records")):
        about = {name: row[name] for name in ("condition", "period", "parameter", "status", "data")}
        about |= {"unit": row["unit"] if pd.notna(row["unit"]) else "", "width": row["q95"] - row["q05"]}
        for rank, (addition, shares) in enumerate(sorted(best.values(), key=lambda each: each[1][number]), 1):
            yield about | {
                "rank": rank,
                "addition": addition.name,
                "time_h": addition.time_h,
                "wells": addition.wells,
                "narrowing": round(1 - shares[number], 2),
                "expected_width": about["width"] * shares[number],
            }


def _additions(outlook: Outlook) -> Iterator[Addition]:
    """A lone well's estimate is that well's own, of which no other grown well tells."""
    grown, starts, count = outlook.grown, outlook.starts, int(outlook.grown.number)
    is_colony = isinstance(outlook.assay, BarrierAssay | SheetBarrier)

    def at(time_h: float) -> frozenset[Key]:
        return frozenset(
            (kind, place, time_h) for kind, place, time in grown.seen if time == outlook.times_h[-1]
        )

    def counted(wells: Wells) -> Wells:
        times = {time for *_, time in wells.seen}
        counts = [key_of(each) for each in outlook.setup.summaries if each.kind not in EDGES]
        return wells._replace(seen=wells.seen | {key for key in counts if key[2] in times})

    if is_colony and outlook.setup.summaries[0].time_h == 0:
        yield Addition("0 h wells", [grown, starts, Wells(count, at(0))], count)
    for time_h in outlook.more_times_h:
        # A colony that was seen only once may have been fixed for it.
        if len(outlook.times_h) > 1 or not is_colony:
            yield Addition("another time", [grown._replace(seen=grown.seen | at(time_h)), starts], 0, time_h)
        elif count > 1:
            yield Addition("another time", [grown, starts, Wells(count, at(time_h))], count, time_h)
    if all(kind in EDGES for kind, *_ in grown.seen) and counted(grown) != grown:
        yield Addition("nuclei counts", [counted(grown), counted(starts)], is_start_seen=not is_colony)
    if count > 1:
        if "lambda" in outlook.experiment.unknowns and _has_other_unknowns(outlook):
            arrested = [each._replace(is_arrested=True) for each in (grown, starts)]
            yield Addition("arrested control", [grown, starts, *arrested], count)
        yield Addition("more wells", [grown, starts, grown], count)


def _has_other_unknowns(outlook: Outlook) -> bool:
    return not all(each.is_division for each in outlook.experiment.unknowns.values())


def _information(outlook: Outlook, addition: Addition) -> Floats:
    """Unless the sheet names batches, arrested wells are taken to come from a suspension of their own."""
    covariance = diagonal(outlook.level_sds(addition.is_start_seen)[1])
    parts = [
        outlook.batch_information(wells, addition.is_start_seen) / outlook.batches
        for is_arrested in (False, True)
        for wells in [[each for each in addition.design if each.is_arrested == is_arrested]]
    ]
    batches = [parts[0] + parts[1]] if outlook.names_batches else parts
    information = outlook.batches * np.sum([despite(each, covariance) for each in batches], axis=0)
    # Arrested wells have a discrepancy of their own, and show what the others cannot.
    dividing = outlook.batches * despite(parts[0], covariance)
    limited = outlook.limit_information(
        dividing, [wells for wells in addition.design if not wells.is_arrested]
    )
    return information - dividing + limited


def _share_left(outlook: Outlook, name: str, now: Floats, then: Floats) -> float:
    """The precision that the addition brings is added to the real posterior's."""
    before, after = (outlook.variance(name, each) for each in (now, then))
    real = (outlook.width(name) / (2 * ndtri(UPPER))) ** 2
    return float((1 + real * max(np.median(1 / after - 1 / before), 0)) ** -0.5)
