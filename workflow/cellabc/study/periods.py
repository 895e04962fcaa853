"""What tables and figures say of an analysis and its periods. The Snakefile imports this: keep it light."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple


class About(NamedTuple):
    """These are columns of posteriors.tsv."""

    analysis: str
    condition: str
    treatment: str
    assay: str
    cells_seeded: int | None
    proliferation: bool
    data: str
    wells: int


class Period(NamedTuple):
    """One stage of one analysis. Its unknowns end in `suffix`, and `estimates` has its verdicts."""

    about: About
    start_h: float
    end_h: float
    suffix: str
    fit: str
    folder: str
    estimates: str
    truth: Mapping[str, float | None] = {}

    @property
    def label(self) -> str:
        return f"{self.start_h:g}-{self.end_h:g} h"

    @property
    def files(self) -> list[str]:
        return [f"{self.folder}/posterior.tsv", f"{self.folder}/posterior.json", self.estimates]


ALONE, JOINTLY, AFTER = "alone", "jointly", "after the earlier fit"


def main_periods(periods: Iterable[Period]) -> list[Period]:
    """One estimate for each period of one group. A joint fit serves only if no other does."""
    chosen: dict[str, Period] = {}
    for period in sorted(periods, key=lambda period: period.fit == JOINTLY):
        chosen.setdefault(period.label, period)
    return sorted(chosen.values(), key=lambda period: (period.end_h, -period.start_h))
