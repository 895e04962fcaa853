"""One well simulated at the posterior mean, for a picture."""

from typing import Any

import numpy as np
from scipy.ndimage import convolve

from cellabc.assays.fit import load_design
from cellabc.assays.records import Fit
from cellabc.assays.scratch import ScratchAssay
from cellabc.imaging.edge import leading_edge, open_gap
from cellabc.inference.posterior import Posterior
from cellabc.inputs.geometry import Barrier
from cellabc.models.sheet import SheetModel

NEIGHBOURS = np.array([[0, 1, 0], [1, 0, 1], [0, 1, 0]])
MARGIN_SITES, DETAIL_SITES = 5, (28, 39)


def snapshots(fit: Fit, posterior: Posterior) -> dict[str, Any]:
    """The cells and the edge at the start and at the end, with boxes as (row, column, rows, columns).

    Of a sheet, its densities.
    """
    design, rng = load_design(fit)[0], np.random.default_rng(fit.seed)
    cohort, means = design.cohorts[0], dict(zip(posterior.samples, posterior.moments()[0], strict=True))
    assay: Any = max(cohort.wells, key=lambda well: max(well.seen)).assay
    lattices = design.states(cohort, assay, means, [0, fit.ends_h[-1]], rng)
    if isinstance(fit.model, SheetModel):
        first, last = (sheet.profile() for sheet in lattices)
        return {"edges_um": first.edges_um, "start": first.densities, "end": last.densities}
    geometry = assay.field if isinstance(assay, ScratchAssay) else assay.barrier
    cells = {
        moment: lattice.occupied.copy() for moment, lattice in zip(("start", "end"), lattices, strict=True)
    }
    trace, scale = leading_edge if isinstance(geometry, Barrier) else open_gap, geometry.scale
    pictures = cells | {f"{moment}_edge": trace(cells[moment], scale.closing_sites) for moment in cells}
    pictures["isolated"] = cells["end"] & (
        convolve(cells["end"].astype(int), NEIGHBOURS, mode="constant") == 0
    )
    regions, corner = np.empty((0, 4), int), 0.0
    if isinstance(geometry, Barrier):
        centre, regions = geometry.centre, geometry.regions
        seen = np.concatenate([np.argwhere(cells["end"]), regions[:, :2], regions[:, :2] + regions[:, 2:]])
        first = max(0, centre - np.abs(seen - centre).max() - MARGIN_SITES)
        kept = slice(first, 2 * centre + 1 - first)
        pictures = {name: picture[kept, kept] for name, picture in pictures.items()}
        regions, corner = regions - [first, first, 0, 0], (first - centre - 0.5) * scale.spacing_um
    elif geometry.direction == "vertical":
        pictures = {name: picture.T for name, picture in pictures.items()}
    size = np.minimum(DETAIL_SITES, pictures["end"].shape)
    return pictures | {
        "spacing_um": scale.spacing_um,
        "corner_um": np.array([corner, corner]),
        "regions": regions,
        "detail": regions[-1] if len(regions) else np.append((pictures["end"].shape - size) // 2, size),
    }
