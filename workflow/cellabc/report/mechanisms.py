"""The table of which mechanisms the data need."""

from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from cellabc.inference.verdict import NO_RESULT
from cellabc.report.readable import Section, Tabulated, number
from cellabc.report.verdicts import NOT_A_RESULT
from cellabc.study.fitted import load_posterior, verdicts_of
from cellabc.study.mechanisms import CLASSICAL, CLEAR_GAIN, Variant
from cellabc.study.periods import Period

SPEEDS_UP, CANNOT_TELL = "Crowding speeds these cells up.", "The data cannot tell."
# What is left out, and what it means if it is needed with a value below and above the one that is off.
MECHANISMS = {
    CLASSICAL: ("all that is added", *["The classical model does not describe these cells."] * 2),
    "q": ("adhesion", SPEEDS_UP, "Neighbours hold these cells back."),
    "pressure": ("pressure", SPEEDS_UP, SPEEDS_UP),
    "crowding": (
        "fitted crowding",
        "These cells keep dividing in a crowd.",
        "Crowding slows division sooner than the classical law has it.",
    ),
    "lag": ("the lag", *["These cells take about {value:.2g} h to get going."] * 2),
    "delay": (
        "the delay of division",
        *["These cells start to divide about {value:.2g} h after they move."] * 2,
    ),
    "loss": ("loss of cells", *["Cells are lost, at about {value:.1%} an hour."] * 2),
}
COLUMNS = ["condition", "period", "model", "variant", "held_out", "log_score", "verdict", "data"]
NOTE = (
    "Each variant is fitted to some of the wells and predicts the rest; a lone well predicts its last time. "
    "The log score is set against the full model's, and below "
    f"−{CLEAR_GAIN} the data need what was left out. Far below that, its size is rough."
)
NOTHING = "Models are compared where cells were counted after 0 h, and the model is not the paper's."


def variants_of(period: Period) -> list[Variant]:
    return [Variant(*fields) for fields in load_posterior(period.folder).info.get("variants", ())]


def reading(variant: Variant) -> str:
    _, below, above = MECHANISMS[variant.name]
    words = below if (variant.value or 0) < (variant.off or 0) else above
    return words.format(value=variant.value) if variant.is_needed else CANNOT_TELL


def _rows(period: Period) -> Iterator[dict[str, Any]]:
    info, about = load_posterior(period.folder).info, period.about
    is_result = not any(verdict.status in NO_RESULT for verdict in verdicts_of(period).values())
    labels = {
        "condition": about.condition,
        "period": period.label,
        "model": info["model"],
        "data": about.data,
    }
    labels["held_out"] = "wells" if about.wells > 1 else "last time"
    misses = f"It misses {', '.join(info['misses'])}." if info["misses"] else "It misses nothing clearly."
    yield labels | {
        "variant": "full",
        "log_score": 0.0,
        "verdict": misses if is_result else f"{NOT_A_RESULT}.",
    }
    for variant in variants_of(period) * is_result:
        name = CLASSICAL if variant.name == CLASSICAL else f"without {MECHANISMS[variant.name][0]}"
        yield labels | {"variant": name, "log_score": -variant.loss, "verdict": reading(variant)}


def tabulate_models(periods: Sequence[Period]) -> Tabulated:
    table = pd.DataFrame(
        [row for each in periods if variants_of(each) for row in _rows(each)], columns=COLUMNS
    )
    shown = table.assign(log_score=[number(score, ".1f") for score in table["log_score"]])
    shown.columns = pd.Index([name.replace("_", " ").capitalize() for name in COLUMNS[:-1]] + ["data"])
    return Tabulated("Models", table, [Section("What the data need", NOTE, shown)], NOTHING)
