"""One row of the sample sheet, which is one well at one time. config/README.md explains the columns."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from cellabc.inputs.validation import Checked, NonNegative, Number, Positive, Where, Whole

IMAGE_COLUMNS = ("image", "mask", "nuclei_image", "nuclei_labels")
SHARE_COLUMNS = ("field_confluence", "wound_confluence", "relative_wound_density")
FILE_COLUMNS = (*IMAGE_COLUMNS, "positions", "profile")
EXAMPLE_IMAGES = {"image": "example:colony", "nuclei_image": "example:transect"}
REGION_COLUMNS = {"counts": "count", "isolated": "isolated"}


class Regions(Checked):
    """The columns count_1, count_2, … and isolated_1, …, with None for a region that was left empty."""

    counts: tuple[NonNegative | None, ...] | None = None
    isolated: tuple[Annotated[NonNegative, Field(le=1)] | None, ...] | None = None


class Sample(Regions):
    line: int = 0
    well: str = Field(description="The well's name.")
    # One label for all that sets wells apart: the columns batch, plate, day and their like.
    batch: str | None = None
    condition: str = Field(description="The treatment or cell line.")
    assay: Literal["barrier", "scratch"] = Field(description="The kind of experiment.")
    time_h: NonNegative = Field(
        description="Hours since the barrier was lifted or the first image of the scratch; empty for a stack."
    )
    cells_seeded: Annotated[Whole, Field(ge=1)] | None = None
    proliferation: bool = True
    dose: NonNegative | None = None
    field: str | None = None
    pixel_size_um: Positive | None = None
    override_pixel_size: bool = False
    stack_position: int | str | None = None
    stack_frame: Annotated[Whole, Field(ge=1)] | None = None
    frame_interval_h: Positive | None = None
    use_image: bool | None = None
    image: str | None = None
    mask: str | None = None
    channel: int | str | None = None
    nuclei_image: str | None = None
    nuclei_labels: str | None = None
    nuclei_channel: int | str | None = None
    nuclei_pixel_size_um: Positive | None = None
    offset_x_um: Number | None = None
    offset_y_um: Number | None = None
    positions: str | None = None
    profile: str | None = None
    counts_table: str | None = None
    radius_um: Positive | None = None
    gap_width_um: NonNegative | None = None
    gap_area_um2: NonNegative | None = None
    start_density_per_mm2: Positive | None = None
    field_confluence: Annotated[NonNegative, Field(le=1)] | None = None
    wound_confluence: Annotated[NonNegative, Field(le=1)] | None = None
    relative_wound_density: Annotated[Number, Field(ge=-2, le=2)] | None = None
    # From inputs/doses.py. Where a condition has several doses, each is a `condition` of its own.
    typed_condition: str | None = None
    dose_text: str | None = None
    dose_unit: str = ""
    curve: str = ""

    @property
    def files(self) -> dict[str, str]:
        """The images and positions that the row names, by column."""
        return {column: path for column in FILE_COLUMNS if (path := getattr(self, column))}

    def has(self, *columns: str) -> bool:
        return any(getattr(self, column) is not None for column in columns)

    def as_dict(self) -> dict[str, Any]:
        return self.model_dump(mode="json")


DERIVED = ("line", "typed_condition", "dose_text", "dose_unit", "curve")
COLUMNS = tuple(name for name in Sample.model_fields if name not in (*DERIVED, *REGION_COLUMNS))
REQUIRED = tuple(name for name in COLUMNS if Sample.model_fields[name].is_required())


def region_column(key: str) -> str | None:
    """The plain name of a region's column, as count_1 for count1 or count_01; None for other columns."""
    numbered = re.fullmatch(r"(count|isolated)_?(\d+)", key)
    return f"{numbered[1]}_{int(numbered[2])}" if numbered else None


def region_columns(regions: int) -> dict[str, list[str]]:
    """The columns behind each field of Regions."""
    return {field: [f"{stem}_{n + 1}" for n in range(regions)] for field, stem in REGION_COLUMNS.items()}


def region_fields(cells: dict[str, Any], regions: int) -> dict[str, list[Any]]:
    return {
        field: [cells.get(column) for column in columns]
        for field, columns in region_columns(regions).items()
        if cells.keys() & columns
    }


def column_at(where: Where) -> str:
    """The column that holds the value at this place in a Sample."""
    field = str(where[0])
    return f"{REGION_COLUMNS[field]}_{int(where[1]) + 1}" if field in REGION_COLUMNS else field
