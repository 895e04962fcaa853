"""All that a fit depends on, as rules hand it to jobs. The Snakefile imports this: keep it light."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cellabc.assays.bench import Bench
from cellabc.inputs.geometry import Barrier, Field
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.lattice import LatticeModel
from cellabc.models.sheet import SheetModel

AnyModel = LatticeModel | FlexibleLattice | SheetModel
# A number fixes a parameter, and a pair bounds its prior. Any other has the model's own prior.
Choices = Mapping[str, float | tuple[float, ...] | None]


class Record(NamedTuple):
    """One well at one time: its typed numbers, and the `files` that hold the rest, by kind."""

    well: str
    batch: str | None
    time_h: float
    files: Mapping[str, str]
    radius_um: float | None = None
    counts: Sequence[float | None] | None = None
    isolated: Sequence[float | None] | None = None
    gap_width_um: float | None = None
    gap_area_um2: float | None = None
    start_density_per_mm2: float | None = None
    positions_pixel_um: float | None = None


class Group(NamedTuple):
    """The wells of one condition, assay and density. Groups of one `suffix` share their unknowns."""

    name: str
    geometry: Barrier | Field
    cells_seeded: int | None
    bench: Bench
    choices: Choices
    records: Sequence[Record]
    suffix: str = ""
    # It decides how cells are summarised. With none, they are on the settings' lattice.
    model: AnyModel | None = None


class Fit(NamedTuple):
    """`priors` are the paper's: files of posteriors, each with its name for the unknowns that it informs."""

    seed: int
    model: AnyModel
    ends_h: tuple[float, ...]
    groups: Sequence[Group]
    method: str = "emulator"
    priors: Sequence[tuple[str, Mapping[str, str]]] = ()


def record_files(groups: Iterable[Group]) -> list[str]:
    return [path for group in groups for record in group.records for path in record.files.values()]
