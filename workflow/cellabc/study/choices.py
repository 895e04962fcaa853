"""A project's model, and what its settings leave free. The Snakefile imports this: keep it light."""

from collections.abc import Iterator, Sequence

from cellabc.assays.records import AnyModel, Choices
from cellabc.inputs.config import Config
from cellabc.inputs.lattice import fitting_step
from cellabc.inputs.model_choice import CELL_COLUMNS, LATTICE, PAPER, model_names
from cellabc.inputs.sample import Sample
from cellabc.inputs.samples import rows_by
from cellabc.inputs.settings import setting_problem
from cellabc.inputs.tables import nearest
from cellabc.inputs.wells import place
from cellabc.models.flexible import FlexibleLattice
from cellabc.models.lattice import LatticeModel
from cellabc.models.sheet import SheetModel
from cellabc.quantities import Parameter


def model_of(config: Config, rows: Sequence[Sample], synthetic: bool = False) -> AnyModel:
    """For rows of one assay. Rendered wells were grown by the paper's model."""
    name = PAPER if synthetic and config.model == "auto" else model_names(rows, config)[rows[0].assay]
    if name == LATTICE:
        shows_start = rows[0].assay == "scratch" and any(row.has(*CELL_COLUMNS) for row in rows)
        has_clumping = rows[0].assay == "barrier" and any(row.has(*CELL_COLUMNS, "isolated") for row in rows)
        return FlexibleLattice("spacing_um" in config.lattice.model_fields_set, shows_start, has_clumping)
    if name == PAPER:
        return LatticeModel(config.scale)
    return SheetModel(any(row.time_h > 0 and row.has(*CELL_COLUMNS, "profile", "counts") for row in rows))


def choices_of(config: Config, model: AnyModel, divides: bool) -> Choices:
    divides = divides and config.parameters.get("lambda") != 0
    stated = {**_select_defaults(config.parameters, model), **config.parameters}
    return {
        each.name: stated.get(each.name) if divides or not each.is_division else 0.0
        for each in model.parameters
    }


def _select_defaults(stated: Choices, model: AnyModel) -> Choices:
    """Return the values of the mechanisms that are off unless the settings name them.

    No lag with a pressure of 0 or 1 states a classical equation, and edges alone show nothing of division.
    """
    has_no_lag = stated.get("lag") == 0
    if isinstance(model, SheetModel) and (
        not model.has_counts or (has_no_lag and stated.get("pressure") in (0, 1))
    ):
        return {"crowding": 1.0, "delay": 0.0, "loss": 0.0}
    return {"delay": 0.0} if has_no_lag else {}


def free_names(choices: Choices) -> list[str]:
    return [name for name, choice in choices.items() if not isinstance(choice, float)]


def parameter_problems(config: Config, rows: Sequence[Sample]) -> Iterator[str]:
    if config.inference.method == PAPER and config.model not in ("auto", PAPER):
        yield setting_problem("model", "the paper's method fits only the paper's model. Set it to paper.")
    assays = rows_by(rows, lambda row: row.assay)
    models = {assay: model_of(config, alike) for assay, alike in assays.items()}
    used = list(dict.fromkeys(models.values())) or [LatticeModel(config.scale)]
    known = dict.fromkeys(each.name for model in used for each in model.parameters)
    for name, value in config.parameters.items():
        # A sheet has no adhesion, which is what a q of 0 says too.
        if name not in known and (name != "q" or value):
            hint = nearest(name, known) or f" Choose from {', '.join(known)}."
            if any(
                parameter.name == name
                for model in (FlexibleLattice(has_clumping=True), SheetModel())
                for parameter in model.parameters
            ):
                fault = f"the {used[0].name} model has no such parameter. Remove it, or set 'model'."
            else:
                fault = f"there is no such setting.{hint}"
            yield setting_problem(f"parameters.{name}", fault)
    found = (
        setting_problem(f"parameters.{each.name}", wrong)
        for model in used
        for each in model.parameters
        if (wrong := _choice_fault(each, config, rows))
    )
    yield from dict.fromkeys(found)
    for (condition, divides), group in rows_by(rows, lambda row: (row.condition, row.proliferation)).items():
        if not free_names(choices_of(config, models[group[0].assay], divides)):
            yield (
                f"{place(config, *group)}: condition '{condition}' has nothing to estimate. "
                "Under 'parameters', give one a range or null."
            )


def _choice_fault(parameter: Parameter, config: Config, rows: Sequence[Sample]) -> str | None:
    if (value := config.parameters.get(parameter.name)) is None:
        return None
    (least, limit), (lowest, highest) = (
        parameter.limits,
        value if isinstance(value, tuple) else (value, value),
    )
    if isinstance(value, tuple) and lowest >= highest:
        remedy = "Give [low, high], or one number to fix the parameter."
        return f"the range [{lowest:g}, {highest:g}] is empty. {remedy}"
    if lowest < least:
        return f"{lowest:g} is below the {least:g} {parameter.unit} that the model can hold. Raise it."
    if highest <= limit * (1 + 1e-9):
        return None
    step = parameter.limit_remedy and fitting_step(
        config.lattice.time_step_h * limit / highest, {row.time_h for row in rows}
    )
    remedy = f", or set 'lattice.time_step_h' to {step:g}" if step else ""
    return f"{highest:g} is beyond the {limit:g} that the model can hold. Lower it{remedy}."
