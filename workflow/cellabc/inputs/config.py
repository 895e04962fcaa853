"""The settings of a run, a model for each block. config/README.md explains them to users."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    field_validator,
    model_validator,
)

from cellabc.inputs import geometry
from cellabc.inputs.tables import key, label, nearest
from cellabc.inputs.validation import Checked, NonNegative, Number, Positive, Whole

MOST_SHARE = 2
# Wells that were imaged within this fraction of the time since the start count as imaged together.
TIME_TOLERANCE = 0.03
MIN_CONFIDENCE_LEVEL, MAX_CONFIDENCE_LEVEL = 0.8, 0.999
READOUT_QUANTITIES = (
    *("front_speed", "half_closure_time", "closure", "gap_width", "radius", "relative_wound_density"),
    *("wound_confluence", "cell_count", "cell_density", "field_confluence"),
)
FITTED_QUANTITIES = ("growth_rate", "division_share", "D", "q", "lambda")
WELL_QUANTITIES = (*READOUT_QUANTITIES, *FITTED_QUANTITIES)
ANIMAL_QUANTITIES = ("bias", "speed", "persistence")


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, Path) or type(value) in (int, float) else value


def _as_word(value: Any) -> Any:
    return value.strip().casefold() if isinstance(value, str) else value


def _distinct[Entries: Sequence[Any]](entries: Entries) -> Entries:
    if len(set(entries)) < len(entries):
        raise ValueError("an entry is given twice. Remove one.")
    return entries


def _number_or_range(value: Any, _: Any) -> Any:
    """Left to a union, each of the two would complain about the other."""
    if _as_word(value) in (None, "", "null", "none"):
        return None
    if isinstance(value, list | tuple):
        return TypeAdapter(Range).validate_python(value)
    try:
        return TypeAdapter(NonNegative, config=ConfigDict(allow_inf_nan=False)).validate_python(value)
    except ValidationError as error:
        if error.errors()[0]["type"] != "float_type":
            raise
    raise ValueError(f"it is {value!r} but must be a number or a list in [square brackets] or null.")


def _from_percent(value: Any) -> Any:
    if isinstance(value, str) and value.rstrip().endswith("%"):
        return TypeAdapter(Number).validate_python(value.rstrip()[:-1]) / 100
    return value


def _not_a_bare_percent(share: float) -> float:
    if share > MOST_SHARE:
        raise ValueError(
            f"it is {100 * share:g}% but must be at most {100 * MOST_SHARE}%. Write a quarter as 25% or 0.25."
        )
    return share


def _validate_confidence_level(level: float) -> float:
    """No level lies above 1, so 95 can only be a percentage."""
    fraction = level / 100 if level > 1 else level
    if not MIN_CONFIDENCE_LEVEL <= fraction <= MAX_CONFIDENCE_LEVEL:
        raise ValueError(
            f"it is {100 * fraction:g}% but must be from {MIN_CONFIDENCE_LEVEL:.0%} to "
            f"{MAX_CONFIDENCE_LEVEL:.1%}. For an error rate of 5%, write 0.95."
        )
    return fraction


def _by_quantity(known: Sequence[str], usual: Sequence[str]) -> BeforeValidator:
    """One number stands for the `usual` quantities."""

    def read(value: Any) -> Any:
        if _as_word(value) in (None, "", "null", "none"):
            return {}
        if not isinstance(value, dict):
            return dict.fromkeys(usual, TypeAdapter(Portion).validate_python(value))
        names = {key(name): name for name in known}
        if unknown := [str(name) for name in value if key(str(name)) not in names]:
            if unknown[0][:1].isdecimal():
                raise ValueError(f"'{unknown[0]}' looks like the end of a number. Write a decimal point.")
            hint = nearest(unknown[0], known) or f" Choose from {', '.join(known)}."
            raise ValueError(f"'{unknown[0]}' is no quantity that this can be guessed for.{hint}")
        return {names[key(str(name))]: guess for name, guess in value.items()}

    return BeforeValidator(read, json_schema_input_type=Number | str | dict[str, Number | str])


Text = Annotated[str, BeforeValidator(_as_text)]
Condition = Annotated[Text, AfterValidator(label)]
AnyCase = BeforeValidator(_as_word)
Share = Annotated[NonNegative, Field(le=0.5)]
Portion = Annotated[
    Positive,
    BeforeValidator(_from_percent, json_schema_input_type=Positive | str),
    AfterValidator(_not_a_bare_percent),
]
ConfidenceLevel = Annotated[
    Positive,
    BeforeValidator(_from_percent, json_schema_input_type=Positive | str),
    AfterValidator(_validate_confidence_level),
]
WellGuesses = Annotated[dict[str, Portion], _by_quantity(WELL_QUANTITIES, WELL_QUANTITIES[:1])]
AnimalGuesses = Annotated[dict[str, Portion], _by_quantity(ANIMAL_QUANTITIES, ANIMAL_QUANTITIES)]
Range = Annotated[
    tuple[Annotated[NonNegative, Field(allow_inf_nan=False)], ...], Field(min_length=2, max_length=2)
]
Ranges = Annotated[tuple[Range, ...], Field(max_length=24), AfterValidator(_distinct)]
Choice = Annotated[NonNegative | Range | None, WrapValidator(_number_or_range)]
Method = Annotated[Literal["moments", "exact", "abc"], AnyCase]
Distance = Literal[
    "hellinger", "trace", "frobenius", "spectral", "infinity", "one", "kl_observed", "kl_simulated"
]


class Block(Checked):
    model_config = ConfigDict(use_attribute_docstrings=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _empty_block_has_defaults(cls, value: Any) -> Any:
        return {} if value is None else value

    @field_validator("*", mode="before")
    @classmethod
    def _null_as_text(cls, value: Any, info: ValidationInfo) -> Any:
        """--config passes null as text. A control may well be named "none"."""
        words = ("", "null") if info.field_name == "control" else ("", "null", "none")
        is_optional = cls.model_fields[str(info.field_name)].default is None
        return None if is_optional and _as_word(value) in words else value

    def as_dict(self) -> dict[str, Any]:
        """Plain dicts and lists under the names that users type, as Snakemake's `config` holds them."""
        return self.model_dump(mode="json")


class Lattice(Block):
    spacing_um: Positive = geometry.Scale.spacing_um
    """The width of one site; about one cell. Left out, it is learnt from the positions in a scratch."""
    time_step_h: Positive = geometry.Scale.time_step_h
    """The model's time step."""
    edge_closing_um: Positive = geometry.Scale.edge_closing_um
    """Gaps of up to twice this width are closed when a leading edge is traced."""


class Barrier(Block):
    well_diameter_um: Positive = geometry.Barrier.well_diameter_um
    """The side of the walled square lattice."""
    radius_um: Positive = geometry.Barrier.radius_um
    """The radius within which cells are seeded."""
    region_width_um: Positive = geometry.Barrier.region_width_um
    """A counting region's size along the transect."""
    region_height_um: Positive = geometry.Barrier.region_height_um
    """A counting region's size across the transect."""
    region_left_edges_um: tuple[Number, ...] = Field(
        default=geometry.Barrier.region_left_edges_um, max_length=24
    )
    """Where each region starts, from the colony's centre."""


class Scratch(Block):
    field_width_um: Positive | None = None
    """The field of view along x. By default that of the images."""
    field_height_um: Positive | None = None
    """The field of view along y. By default that of the images."""
    direction: Annotated[Literal["horizontal", "vertical"], AnyCase] | None = None
    """The way that the scratch runs in the field. By default as the images show."""
    bands: Whole = Field(default=geometry.Field.bands, ge=2, le=24)
    """Bands of distance from the scratch's middle in the density profile."""

    @property
    def is_complete(self) -> bool:
        return None not in (self.field_width_um, self.field_height_um, self.direction)


class Bench(Block):
    """Typical sizes of the errors of a real bench. The data refine them; see docs/methods.md."""

    perfect: bool = False
    """Assume no error at all, as Vo et al. did."""
    batch_seeding_cv: Share = 0.13
    """Error in cell number that a batch shares."""
    well_seeding_cv: Share = 0.13
    """Error in cell number from well to well."""
    batch_radius_sd_um: NonNegative = 20
    """Error in the starting radius or gap that a batch shares."""
    well_radius_sd_um: NonNegative = 15
    """Error in the starting radius or gap from well to well."""
    edge_sd_um: NonNegative = 30
    """Error in measuring a radius or a gap's width."""
    count_cv: Share = 0.02
    """Error in counting the cells of a region."""
    isolated_sd: Share = 0.003
    """Error in measuring an isolated share."""


class PrimaryEndpoint(Block):
    """The one quantity by which the experiment is judged. Choose it before you see the results."""

    quantity: Text | None = None
    """A readout, a fitted quantity, or the tracks' bias, persistence or speed. The data set the default."""
    time_h: Positive | None = None
    """The time of a readout, or the end of the front speed's window. By default the last that wells share."""

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_quantity(cls, value: Any) -> Any:
        return {"quantity": value} if isinstance(value, str) else value

    @field_validator("quantity")
    @classmethod
    def _normalize_quantity(cls, quantity: str | None) -> str | None:
        known = (*WELL_QUANTITIES, *ANIMAL_QUANTITIES)
        names = {key(name): name for name in known}
        if quantity is not None and key(quantity) not in names:
            hint = nearest(quantity, known) or f" Choose from {', '.join(known)}."
            raise ValueError(f"'{quantity}' is not a quantity that can be compared.{hint}")
        return quantity and names[key(quantity)]

    @property
    def max_window_end_h(self) -> float:
        """An image that was due at `time_h` may have been taken a little later."""
        is_stated = self.quantity == "front_speed" and self.time_h
        return (self.time_h or 0) * (1 + TIME_TOLERANCE) if is_stated else float("inf")


class Analyses(Block):
    confidence_level: ConfidenceLevel = 0.95
    """The level of the page's intervals, as 0.95 or 95%. One minus it is the rate of false findings."""
    primary: PrimaryEndpoint = PrimaryEndpoint()
    period_ends_h: tuple[Positive, ...] | None = None
    """The times at which periods end. By default, each time at which all the wells seen are seen last."""
    fit_until_h: Positive | None = None
    """Later rows are not fitted but predicted."""
    control: Condition | None = None
    """The condition that others are contrasted with. By default the sheet's first."""
    sequential_priors: dict[Condition, Condition] | None = None
    """For each proliferating condition, the non-proliferating one that shares its D and q."""


class Inference(Block):
    """Sizes count simulated wells or, in the paper's method, simulations of all an analysis's wells."""

    method: Annotated[Literal["emulator", "paper"], AnyCase] = "emulator"
    """Emulate each well, or run ABC as Vo et al. did."""
    pilot_batch: Whole = Field(default=60, ge=40)
    """Simulations in each round of the pilot."""
    training: Whole = Field(default=800, ge=200, le=200_000)
    """Simulations in the pilot's region that the regression learns from."""
    particles: Whole = Field(default=2000, ge=50, le=20_000)
    """The size of the posterior sample."""
    budget: Whole = Field(default=6000, ge=0)
    """The most simulations that the final stage may add."""
    enough_ess: NonNegative = 150
    """The emulator is refined until its error is that of the mean of this many independent draws."""
    reuse: bool = True
    """Let an analysis's simulations serve the emulators of others."""
    covariance: Whole = Field(default=100, ge=20)
    """Simulations that estimate W in the paper's method."""
    tolerance: NonNegative = 0
    """The paper's ASMC stops at this distance."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, value: Any) -> Any:
        """There, `adjust: false` chose the paper's method."""
        if not isinstance(value, dict) or "adjust" not in value:
            return value
        rest = {name: each for name, each in value.items() if name != "adjust"}
        return rest if TypeAdapter(bool).validate_python(value["adjust"]) else {"method": "paper"} | rest


class Validation(Block):
    """The size of the `validation` target."""

    runs: Whole = Field(default=5, ge=2, le=100)
    """Runs of each sampler."""
    particles: Whole = Field(default=120, ge=20, le=5000)
    """Particles in each run."""
    tolerance: Positive = 2
    """The distance at which ASMC and RSMC stop."""
    budget: Whole = Field(default=60_000, ge=100)
    """A run that has not reached the tolerance ends after this many data sets."""
    step_simulations: Whole = Field(default=400, ge=10, le=10_000)
    """Wells at each time step."""


class Calibration(Block):
    """The size of the `calibration` target's colony and scratch scenarios."""

    experiments: Whole = Field(default=300, ge=10, le=100_000)
    """Synthetic experiments in each scenario, each fitted by a complete run."""
    complete_runs: Whole = Field(default=10, ge=1, le=1000)
    """Those of them that are fitted again with another seed."""
    foreign_experiments: Whole = Field(default=40, ge=2, le=100_000)
    """Experiments for each generator of cells that no fitted model made, with 3 wells and again with 12."""
    scenarios: tuple[Text, ...] | None = None
    """The names of the scenarios to run, as in the calibration's tables. By default all."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, value: Any) -> Any:
        """There, experiments shared a `table` of simulations."""
        return {name: value[name] for name in value if name != "table"} if isinstance(value, dict) else value


class WalkAbc(Block):
    distance: Annotated[Distance, AnyCase] = "hellinger"
    """How far a simulated matrix is from the observed one."""
    particles: Whole = Field(default=500, ge=100, le=20_000)
    """The size of the posterior sample."""
    budget: Whole = Field(default=30_000, ge=2000, le=10_000_000)
    """The most matrices that one fit may simulate."""
    quantile: Number = Field(default=0.3, ge=0.05, le=0.9)
    """The quantile of one population's distances that is the next one's threshold."""
    anchored: bool = True
    """Simulate each step from the observed step before it, rather than whole tracks."""
    adjust: bool = True
    """Sharpen the posterior with the matrix's circular moments."""
    split_peaks: bool = True
    """Give each well-separated peak of the particles a perturbation kernel of its own."""


class Walk(Block):
    """Settings of the track analysis; see docs/tracks.md."""

    min_step_um: NonNegative | None = None
    """Steps no longer than this are jitter. By default it is measured, for each cell type."""
    remove_drift: bool = True
    """Take each film's drift from its steps, where resting cells or the geometry tell it from attraction."""
    registered: bool = False
    """State that the movies were registered, or are known not to drift, so that no verdict doubts it."""
    min_pairs: Whole = Field(default=30, ge=10)
    """A window with fewer pairs of steps is reported, but not fitted."""
    periods_h: Ranges = ()
    """[from, to] in hours after wounding. With none, the whole recording is one period."""
    windows_um: Ranges | None = None
    """[from, to] in µm from the wound. They may overlap. By default about seven cover the cells."""
    methods: Annotated[tuple[Method, ...], Field(min_length=1), AfterValidator(_distinct)] | None = None
    """The fits beside `moments`, which is always made. By default all; no `exact` with unseen turns."""
    quoted: Annotated[Method, AnyCase] = "moments"
    """The fit whose bias and persistence the page gives; it joins `methods`. Comparisons are by moments."""
    turns_per_frame: Whole = Field(default=1, ge=1, le=20)
    """The turns that a cell makes from one frame to the next. Above 1 there is no exact likelihood."""
    bins: Whole = Field(default=13, ge=5, le=31)
    """Intervals of angle on each side of a transition matrix."""
    abc: WalkAbc = WalkAbc()
    calibration_experiments: Whole = Field(default=1000, ge=10)
    """Synthetic experiments for each method in the `calibration` target."""
    example: Text | None = None
    """The true values behind the sheet's `example:` rows. Giving it also runs the studies of Jones et al."""

    @property
    def paper_methods(self) -> tuple[str, ...]:
        usual = ("exact", "abc") if self.turns_per_frame == 1 else ("abc",)
        methods = dict.fromkeys([*(self.methods or usual), self.quoted])
        return tuple(method for method in methods if method != "moments")


class Plan(Block):
    """The next experiment; see docs/planning.md. A guess serves where the run does not show the variation."""

    direction: Annotated[Literal["lower", "higher"], AnyCase] = "lower"
    """The way that the treatment is expected to change a quantity."""
    effect: Portion = 0.25
    """The change to be seen, as a share of the control's value: 0.25 or 25%."""
    conditions: Annotated[Whole, Field(ge=2, le=1000)] | None = None
    """The conditions in the next experiment, with the control. By default as many as in this one."""
    well_cv: WellGuesses = Field(default={})
    """A guess at the sd between wells over their mean, by quantity. One number is for front_speed."""
    batch_cv: WellGuesses = Field(default={})
    """The same for the ratio of treated to control, between batches that hold both."""
    animal_cv: AnimalGuesses = Field(default={})
    """The same between animals. One number is for bias, persistence and speed."""

    @field_validator("effect", mode="before")
    @classmethod
    def _has_no_sign(cls, effect: Any) -> Any:
        if str(effect).lstrip().startswith(("-", "−")):
            raise ValueError("give its size without a sign. 'plan.direction' says whether it is a fall.")
        return effect

    @field_validator("effect")
    @classmethod
    def _leaves_something(cls, effect: float, info: ValidationInfo) -> float:
        if effect >= 1 and info.data.get("direction") == "lower":
            raise ValueError(
                f"a fall of {100 * effect:g}% leaves nothing. Give less, or set 'plan.direction' to higher."
            )
        return effect

    @property
    def ratio(self) -> float:
        """The treated value over the control's."""
        return 1 - self.effect if self.direction == "lower" else 1 + self.effect

    @property
    def guesses(self) -> dict[tuple[str, str], float]:
        """By quantity and kind of replicate."""
        kinds = {"well": self.well_cv, "batch": self.batch_cv, "animal": self.animal_cv}
        return {(name, kind): cv for kind, guessed in kinds.items() for name, cv in guessed.items()}


class Config(Block):
    """Settings of a cellabc run. Give `samples`, `tracks` or a guess under `plan`; the rest has defaults."""

    samples: Text | None = None
    """The sheet of barrier and scratch wells."""
    tracks: Text | None = None
    """The sheet of track files."""
    data_dir: Text = "."
    """The folder that relative paths in the sheets start from."""
    results: Text = "results"
    """The folder for everything that the run makes."""
    seed: Whole = Field(default=1, ge=0)
    """Fixes every random draw."""
    model: Annotated[Literal["auto", "lattice", "sheet", "paper"], AnyCase] = "auto"
    """The model of colonies and scratches. `auto` picks it from the kind of data; see docs/models.md."""
    lattice: Lattice = Lattice()
    barrier: Barrier = Barrier()
    scratch: Scratch = Scratch()
    parameters: Annotated[dict[Text, Choice], BeforeValidator(lambda block: block or {})] = Field(default={})
    """A number fixes a parameter, [low, high] bounds its uniform prior, and null leaves it free."""
    bench: Bench = Bench()
    analyses: Analyses = Analyses()
    inference: Inference = Inference()
    validation: Validation = Validation()
    calibration: Calibration = Calibration()
    example: Text | None = None
    """The file of true values from which the synthetic example is rendered."""
    walk: Walk = Walk()
    plan: Plan = Plan()

    @field_validator("samples", "tracks", "example", "data_dir", "results")
    @classmethod
    def _as_path(cls, path: str | None) -> str | None:
        return path and os.path.expanduser(path.replace("\\", "/"))

    def as_dict(self) -> dict[str, Any]:
        """Without a spacing that was not stated, so that reading this again does not take it as stated."""
        settings = super().as_dict()
        if "spacing_um" not in self.lattice.model_fields_set:
            del settings["lattice"]["spacing_um"]
        return settings

    @property
    def scale(self) -> geometry.Scale:
        return geometry.Scale(**dict(self.lattice))

    @property
    def barrier_geometry(self) -> geometry.Barrier:
        return geometry.Barrier(self.scale, **dict(self.barrier))

    @property
    def field_geometry(self) -> geometry.Field:
        """Only for a `scratch` block that is complete."""
        return geometry.Field(self.scale, **dict(self.scratch))
