"""Which model fits a row. The measured wells of one assay share a model, so that they can be compared."""

from collections.abc import Iterable, Sequence

from cellabc.inputs.config import Config
from cellabc.inputs.sample import EXAMPLE_IMAGES, Sample

PAPER, LATTICE, SHEET = "paper", "lattice", "sheet"
CELL_COLUMNS = ("nuclei_image", "nuclei_labels", "positions")


def is_example(row: Sample) -> bool:
    return bool(row.files.items() & EXAMPLE_IMAGES.items())


def model_names(rows: Iterable[Sample], config: Config) -> dict[str, str]:
    """By assay."""
    rows = list(rows)
    return {
        assay: _model_name([row for row in rows if row.assay == assay], config)
        for assay in {row.assay for row in rows}
    }


def _model_name(rows: Sequence[Sample], config: Config) -> str:
    if config.model != "auto":
        return config.model
    if config.inference.method == "paper" or all(map(is_example, rows)):
        return PAPER
    rows = [row for row in rows if not is_example(row)]
    starts = [row for row in rows if row.assay == "scratch" and row.time_h == 0]
    starts = [row for row in starts if row.files or row.has("gap_width_um", "gap_area_um2")]
    can_start = all(row.has(*CELL_COLUMNS, "start_density_per_mm2") for row in starts)
    shows_cells = any(row.has(*CELL_COLUMNS, "isolated") for row in rows if row.time_h > 0)
    # Only the lattice has an adhesion.
    needs_sites = shows_cells or config.parameters.get("q")
    return LATTICE if needs_sites and can_start and not any(row.profile for row in rows) else SHEET
