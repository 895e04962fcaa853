"""Verdicts in a biologist's words. They are worded here and nowhere else, and never read back."""

from collections.abc import Mapping
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from cellabc.inference.verdict import NO_RESULT, Doubt, Status, Verdict
from cellabc.quantities import EARLIER

Severity = StrEnum("Severity", "CLEAR UNCLEAR CAUTION NONE")


class VerdictLabel(NamedTuple):
    """A verdict's one name, on the page, in the tables and in the workbook."""

    name: str
    meaning: str
    severity: Severity


NOT_A_RESULT = "Not a result"
# Each has its name, and what follows it.
WORDS = {
    Status.GOOD: ("Good", ": this number can be quoted with its interval."),
    Status.TOO_FEW_STEPS: (NOT_A_RESULT, ": too few steps ({value:.0f} pairs, and a fit needs {subject})."),
    Status.CHAINS_DISAGREE: (
        NOT_A_RESULT,
        ": the sampler's chains disagree (R-hat {value:.2f}); see the ABC fit.",
    ),
    Status.UNLIKE_ANY: (
        NOT_A_RESULT,
        ": no simulation resembles the data in {subject}. These are only the closest values found; "
        "check the pixel size, the geometry and the overlays.",
    ),
    Status.RESTS_ON_NO_RESULT: (NOT_A_RESULT, ": it rests on a fit that is not one ({subject})."),
    Status.MISSED_REGION: (
        NOT_A_RESULT,
        ": the pilot missed part of the posterior; raise inference.pilot_batch.",
    ),
    Status.POOR_FIT: ("Poor fit", ": the model rarely gives {subject} (p = {value:.2g})."),
    Status.RESTS_ON_POOR_FIT: ("Poor fit", ": it rests on a fit that is poor ({subject})."),
    Status.CONFLICT: (
        "These data disagree with the experiment that gave the prior",
        "; prefer the uniform prior's fit.",
    ),
    Status.EDGE_ALONE: (
        "The edge alone cannot tell",
        ": movement and division both advance it, so this rests on the priors. "
        "Count cells at two times, or arrest division.",
    ),
    Status.STILL_FRONT: ("Not defined", ": the front hardly advanced."),
    Status.EXTRAPOLATED: (
        "An extrapolation",
        ": crowding held back {value:.0%} of divisions, and this is the rate without it. Quote growth_rate.",
    ),
    Status.EDGE_DEFINED: (
        "For comparisons only",
        ": without counts of cells, its size depends on where the edge is drawn.",
    ),
    Status.WITHIN_MODEL: ("Within this model only", ": models.tsv says whether the data need it."),
    Status.NOT_IDENTIFIED: ("Not identified", ": the data say little beyond the prior."),
    Status.AT_LIMIT: ("At its upper limit", " of {value:g}{remedy}."),
    Status.AT_PRIOR_TOP: ("At its upper limit", " of {value:g}: widen parameters.{subject}."),
    Status.AT_LOWER_LIMIT: (
        "Cannot be told from its lower limit",
        " of {value:g}: read the interval as an upper bound.",
    ),
    Status.IMPLAUSIBLE: (
        "Implausible",
        ": cells are not known for {subject} above {value:g}; "
        "check the times, the cell number and the pixel size.",
    ),
    Status.WEAK: ("Weakly determined", ": the interval is wide."),
    Status.ROUGH_EMULATOR: (
        "Approximate",
        ": fresh simulations differ from the emulator; raise inference.budget.",
    ),
    Status.FEW_DRAWS: ("Few draws", ": the interval's ends rest on an effective sample of {value:.0f}."),
    Status.TIED: ("The data fix it only in combination", " with {partner}."),
    Status.DRIFT_REMAINS: (
        "May be drift",
        ": drift was not removed, as that takes resting cells or cells on several sides of a wound.",
    ),
    Status.POOLED_CELLS: (
        "Of these cells alone",
        ": this fit pools the cells, so its interval leaves out how animals vary. Quote walk_moments.",
    ),
    Status.ONE_ANIMAL: ("One animal", ": the interval describes its movie alone, and not how animals vary."),
    Status.ACROSS_ANIMALS: ("Good", ": the interval holds the differences between {value:.0f} animals."),
    Status.UNSEEN_START: (
        "No colony was measured at 0 h",
        ", so it rests on barrier.radius_um being {value:g}: check that setting, or add wells at 0 h.",
    ),
}
# Why an estimate is in doubt, with no detail of the fit. Each follows a colon or a comma.
REASONS = {
    **dict.fromkeys(NO_RESULT, "the fit gave no result"),
    Status.TOO_FEW_STEPS: "there are too few steps",
    **dict.fromkeys((Status.POOR_FIT, Status.RESTS_ON_POOR_FIT), "the model does not match the data"),
    Status.CONFLICT: "the data disagree with the experiment that gave the prior",
    Status.EDGE_ALONE: "only the edge was measured, and both movement and division advance it",
    Status.STILL_FRONT: "the edge hardly moved",
    Status.NOT_IDENTIFIED: "the measurements say too little about it",
    **dict.fromkeys((Status.AT_LIMIT, Status.AT_PRIOR_TOP), "it may be larger than the model allows"),
    Status.AT_LOWER_LIMIT: "it may be too small to measure",
    Status.IMPLAUSIBLE: "it is faster than cells can be, so check the times, cell number and pixel size",
    Status.EXTRAPOLATED: "the cells were too crowded to show it",
    Status.EDGE_DEFINED: "no cells were counted, so its size depends on where the edge is drawn",
    Status.WITHIN_MODEL: "it has a meaning only within this model",
    Status.WEAK: "the interval is too wide to be of use",
    Status.ROUGH_EMULATOR: "the fit needs more simulations",
    Status.FEW_DRAWS: "the fit needs more particles",
    Status.TIED: "the data fix it only together with another parameter",
    Status.UNSEEN_START: "no colony was measured at the start",
    Status.DRIFT_REMAINS: "drift or a flow of the tissue looks the same as attraction, and some may remain",
    Status.POOLED_CELLS: "the fit pools the cells, so it does not show how animals vary",
    Status.ONE_ANIMAL: "one animal does not show how animals vary",
}


def get_estimate_label(status: Status) -> VerdictLabel:
    name = WORDS[status][0]
    if status not in REASONS:
        return VerdictLabel(name, "The number can be quoted with its interval.", Severity.CLEAR)
    if status in NO_RESULT:
        return VerdictLabel(name, "There is no number to report.", Severity.NONE)
    return VerdictLabel(name, f"{REASONS[status][0].upper()}{REASONS[status][1:]}.", Severity.CAUTION)


def _filled(words: str, doubt: Doubt) -> str:
    name = doubt.subject.removesuffix(EARLIER)
    return words.format(
        value=doubt.value,
        subject=doubt.subject or "the measurements taken together",
        remedy=doubt.subject and f": {doubt.subject}",
        partner=name if name == doubt.subject else f"the earlier {name}",
    )


def worded(verdict: Verdict) -> str:
    return " ".join(_filled("".join(WORDS[doubt.status]), doubt) for doubt in verdict or [Doubt(Status.GOOD)])


def headline(verdict: Verdict) -> str:
    return WORDS[verdict.status][0]


def with_verdicts(table: pd.DataFrame) -> pd.DataFrame:
    """From the column `doubts`: `verdict` for people, and `status` for programs."""
    verdicts = list(map(Verdict.from_json, table["doubts"]))
    return table.assign(verdict=list(map(worded, verdicts)), status=[each.status.value for each in verdicts])


def joined(verdicts: Mapping[str, Verdict], short: bool = False, only_doubts: bool = False) -> str:
    """Each distinct verdict once, with the symbols that have it."""
    symbols: dict[str, list[str]] = {}
    for symbol, verdict in verdicts.items():
        if verdict or not only_doubts:
            symbols.setdefault(headline(verdict) if short else worded(verdict).removesuffix("."), []).append(
                symbol
            )
    return " ".join(f"{text} ({', '.join(names)})." for text, names in symbols.items())
