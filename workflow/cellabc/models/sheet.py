"""A monolayer as a continuum. The Snakefile imports this: the solver is in continuum.py.

    ∂C/∂t = A(t) ∇·(D(C) ∇C) + A(t − delay) λ C g(C / capacity) − loss C
    A(t) = 1 − exp(−t / lag), and 0 before t = 0
    D(C) = D (1 − pressure + pressure C / 1000 per mm²)
    g(x) = (1 − x) / (1 + (crowding − 1) x), and 0 above x = 1

At a crowding of 1, g is the logistic law; otherwise it is that of Smith (1963).
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cellabc.models.mechanisms import (
    DELAY,
    LAG,
    LOSS,
    MOTILITY,
    PROLIFERATION,
    create_crowding_parameter,
)
from cellabc.quantities import Parameter, Shape

if TYPE_CHECKING:
    from cellabc.models.continuum import Sheet

# D is the diffusivity at this density, which is also that of a monolayer whose cells were not counted.
USUAL_PER_MM2 = 1000
CAPACITY_CV = 0.06


@dataclass(frozen=True)
class SheetModel:
    """`has_counts` says whether cells were counted after 0 h. Edges alone show little of division."""

    has_counts: bool = True
    name = "sheet"

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        capacity = Parameter(
            *("capacity", "capacity", "cells/mm²", "carrying capacity", (200, 30_000), 2200),
            is_log=True,
            shape=Shape(2200, 0.5),
            # Real wells differ in their final density, which would otherwise read as a loss that varies.
            well_sd=CAPACITY_CV * self.has_counts,
            batch_sd=CAPACITY_CV * self.has_counts,
            source=PROLIFERATION.name,
            is_added=True,
            is_division=True,
        )
        pressure = Parameter(
            *("pressure", "pressure", "", "motility from crowding", (0, 1), 0.5),
            shape=Shape(0.3, 0.8),
            off=0,
            is_added=True,
        )
        return MOTILITY, PROLIFERATION, capacity, pressure, create_crowding_parameter(0.8), LAG, DELAY, LOSS

    def advance(
        self, sheet: Sheet, from_h: float, to_h: float, values: Mapping[str, float], rng: Any
    ) -> None:
        intercept = self.diffusivity(values, 0, sheet)
        slope = self.diffusivity(values, 1, sheet) - intercept
        division = values["lambda"], 1 / (values["capacity"] or np.inf), values["crowding"]
        timing = from_h, to_h, values["lag"], values["delay"]
        sheet.advance_state(timing, intercept, slope, *division, values["loss"])

    def diffusivity(self, values: Mapping[str, Any], per_mm2: float, sheet: Sheet) -> NDArray[np.float64]:
        return values["D"] * (1 + values["pressure"] * (per_mm2 / USUAL_PER_MM2 - 1))
