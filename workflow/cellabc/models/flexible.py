"""The paper's walk with the mechanisms that real cells need. The Snakefile imports this: keep it light."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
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
    from cellabc.models.cells import Cells

# Cells that are wider than their sites have fewer neighbours than on the lattice, and clumps have more.
# Either raises the isolated share to a power that hardly changes with density. For hard discs on sites of
# 18 µm it is 1 at a width of 10 µm, 0.6 at 18 µm and 0.3 at 25 µm.
CLUMPING = Parameter(
    *("clumping", "clumping", "", "exponent of the isolated shares", (0.05, 3), 0.8),
    shape=Shape(0.8, 0.3),
    is_added=True,
    affects_start=True,
)


@dataclass(frozen=True)
class FlexibleLattice:
    """A site's width is the cells' own if it `is_size_stated`, or if the data show their positions.

    has_clumping: isolated shares are measured in colonies, whose cells are simulated from a random start.
    """

    is_size_stated: bool = False
    shows_start: bool = True
    has_clumping: bool = False
    name = "lattice"

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        # Cells that are wider than their sites crowd each other sooner, so `crowding` carries that doubt too.
        is_size_known = self.is_size_stated or self.shows_start
        return (
            # D is a lone cell's, and the data show a crowd's, which cells off a lattice raise by pushing.
            # Where the sites are not the cells' size, a negative q takes up less of that.
            replace(MOTILITY, model_sd=0.2 if is_size_known else 0.3),
            Parameter(
                "q",
                "q",
                "",
                "adhesion",
                (-1, 1),
                0.1,
                shape=Shape(0.1, 0.35),
                off=0,
                vague_sd=0.2,
                is_brake=True,
            ),
            PROLIFERATION,
            create_crowding_parameter(0.5 if is_size_known else 0.6),
            LAG,
            DELAY,
            LOSS,
            *[CLUMPING] * self.has_clumping,
        )

    def advance(
        self,
        cells: Cells,
        from_h: float,
        to_h: float,
        values: Mapping[str, float],
        rng: np.random.Generator,
    ) -> None:
        timing = from_h, to_h, values["lag"], values["delay"]
        cells.advance_state(
            timing, *(values[name] for name in ("D", "q", "lambda", "crowding", "loss")), rng=rng
        )

    def diffusivity(self, values: Mapping[str, Any], per_mm2: float, cells: Cells) -> NDArray[np.float64]:
        """Of the population, where neighbouring sites are filled independently."""
        filled, q = min(per_mm2 * (cells.spacing_um / 1000) ** 2, 1), values["q"]
        free = 1 - q * filled
        return values["D"] * free**2 * np.maximum(free - 5 * q * filled * (1 - filled), 0)
