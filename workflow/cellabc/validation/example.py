"""The synthetic example's true values. Only its generator and the final comparison read them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from cellabc.errors import InputError
from cellabc.inputs.sample import Sample

FIRST_LOOK = "test point"


class Example:
    def __init__(self, path: str) -> None:
        self.path, self.values = path, yaml.safe_load(Path(path).read_text(encoding="utf-8"))

    def first_look_rows(self) -> list[Sample]:
        """The paper's test point, as rows of a sample sheet."""
        point = self.values["first_look"]
        row = {
            "condition": FIRST_LOOK,
            "assay": "barrier",
            "time_h": float(point["periods"][-1]["until_h"]),
            "cells_seeded": point["cells_seeded"],
            "proliferation": True,
            "image": "example:colony",
            "nuclei_image": "example:transect",
        }
        return [Sample(well=f"{FIRST_LOOK} {number + 1}", **row) for number in range(point["wells"])]

    def periods(self, condition: str, cells_seeded: int, proliferation: bool) -> list[dict[str, float]]:
        """The true D, q and λ of a group of wells, for each period up to its `until_h`."""
        if condition == FIRST_LOOK:
            return self.values["first_look"]["periods"]
        if cells_seeded not in self.values["densities"]:
            raise InputError(f"{self.path}: add true values for {cells_seeded} cells under 'densities'.")
        return [
            period | ({} if proliferation else {"lambda": 0})
            for period in self.values["densities"][cells_seeded]
        ]


def true_value(
    periods: list[Mapping[str, Any]], parameter: str, start_h: float, end_h: float
) -> float | None:
    """None where the value changes within these hours. The last period runs on."""
    ends = [period["until_h"] for period in periods[:-1]]
    spans = zip([0, *ends], [*ends, float("inf")], periods, strict=True)
    values = {period[parameter] for start, end, period in spans if start < end_h and end > start_h}
    return values.pop() if len(values) == 1 else None
