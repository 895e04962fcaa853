"""The two assays for the flexible lattice. A scratch's cells go on beyond the frame."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from cellabc.assays.barrier import BarrierAssay
from cellabc.assays.bench import Bench
from cellabc.assays.discrepancy import in_colony, in_scratch
from cellabc.assays.scratch import ScratchAssay
from cellabc.models.cells import Cells, row_profile
from cellabc.models.density import BEYOND_UM, Floats, beyond_frame, monolayer_density
from cellabc.models.flexible import CLUMPING
from cellabc.models.walk import Lattice, site_addresses
from cellabc.quantities import Summary


@dataclass(frozen=True)
class LatticeBarrier(BarrierAssay):
    def summaries(self, time_h: float, bench: Bench) -> list[Summary]:
        return in_colony(super().summaries(time_h, bench), self.barrier, self.cells)

    def start(self, errors: Mapping[str, float], rng: np.random.Generator) -> Cells:
        cells = Cells(super().start(errors, rng), self.barrier.scale.spacing_um, True)
        cells.clumping = errors.get(CLUMPING.name, 1)
        return cells

    def measure(self, cells: Cells, is_requested: NDArray[np.bool_]) -> Floats:  # type: ignore[override]
        measured = super().measure(cells, is_requested)
        measured[:, 1 + len(self.barrier.regions) :] **= cells.clumping
        return measured


@dataclass(frozen=True, eq=False)
class LatticeScratch(ScratchAssay):
    def summaries(self, time_h: float, bench: Bench) -> list[Summary]:
        return in_scratch(
            super().summaries(time_h, bench), self.field, self.field.size_um[0], self._monolayer_per_mm2
        )

    def start(self, errors: Mapping[str, float], rng: np.random.Generator) -> Cells:
        spacing, margin = self.field.scale.spacing_um, self.field.scale.sites(BEYOND_UM)
        if self.occupied is None:
            seen = super().start(errors, rng).occupied
            densities = beyond_frame(row_profile(seen, spacing))
        else:
            seen, densities = self.occupied, self._beyond
        above, below = (
            rng.random((2, margin, seen.shape[1])) < densities[:, None, None] * (spacing / 1000) ** 2
        )
        whole = np.vstack([above, seen, below])
        lattice, places = Lattice(whole.shape), site_addresses(np.flatnonzero(whole), whole.shape)
        lattice.seed(places, len(places), rng)
        return Cells(lattice, spacing, False, margin)

    @cached_property
    def _monolayer_per_mm2(self) -> float:
        if self.occupied is None:
            return self.density_per_mm2
        return monolayer_density(row_profile(self.occupied, self.field.scale.spacing_um))

    @cached_property
    def _beyond(self) -> Floats:
        return beyond_frame(row_profile(np.asarray(self.occupied), self.field.scale.spacing_um))
