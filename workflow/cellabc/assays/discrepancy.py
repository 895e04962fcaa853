"""What the lattice and the sheet may miss in real cells, as further errors of the summaries.

Each kind's size is learnt from the residuals, as in Frazier and Drovandi (2021), so a misfit widens the
intervals. There are two such errors of the same typical size. One is the well's own, and half of its variance
lasts through the well's times. The other is shared by a condition's wells, so more wells do not shrink it.
"""

from collections.abc import Iterable

import numpy as np

from cellabc.assays.bench import COUNTS, LENGTHS
from cellabc.inputs.geometry import Barrier, Field
from cellabc.quantities import Summary

PROFILE, NEIGHBOURS = "where the cells are", "the isolated shares"
# For each kind: the source, and the typical sd as a number and as a share of the value.
TYPICAL = {
    "gap": (LENGTHS, 10, 0),
    "radius": (LENGTHS, 10, 0),
    "total": (COUNTS, 0, 0.01),
    **dict.fromkeys(("count", "band", "ring"), (PROFILE, 1, 0.03)),
    "isolated": (NEIGHBOURS, 0.01, 0.1),
}
# A front of the wrong shape misplaces a share of the cells that a full band holds, however few this one has.
FRONT_SHARE = 0.04
LASTING = 0.5


def with_discrepancy(summary: Summary, cells_if_full: float) -> Summary:
    source, error, share = TYPICAL["total" if (summary.kind, summary.place) == ("count", 0) else summary.kind]
    error += FRONT_SHARE * cells_if_full * (source == PROFILE)
    summary = summary._replace(source=source, lasting=LASTING, discrepancy=error, relative_discrepancy=share)
    if source == LENGTHS:
        # The bench's error of an edge already stands for where it is drawn, so this is only its least.
        return summary._replace(error=max(summary.error, error))
    return summary._replace(
        error=float(np.hypot(summary.error, error)), error_share=float(np.hypot(summary.error_share, share))
    )


def in_colony(summaries: Iterable[Summary], barrier: Barrier, cells: int) -> list[Summary]:
    full = cells * barrier.region_width_um * barrier.region_height_um / (np.pi * barrier.radius_um**2)
    return [with_discrepancy(each, cells / 4 if each.kind == "ring" else full) for each in summaries]


def in_scratch(summaries: Iterable[Summary], field: Field, across_um: float, per_mm2: float) -> list[Summary]:
    """A band's name also says where it lies."""
    width = across_um / 2 / field.bands

    def named(summary: Summary) -> Summary:
        near, far = (round(edge * width, -1) for edge in (summary.place - 1, summary.place))
        where = f"{near:g}–{far:g} µm" if summary.place < field.bands else f"over {near:g} µm"
        return summary._replace(name=f"cell count {where} from the scratch's middle at {summary.time_h:g} h")

    full = 2 * width * field.size_um[1] * per_mm2 / 1e6
    return [with_discrepancy(named(each) if each.kind == "band" else each, full) for each in summaries]
