"""The verdicts of contrasts and of dose–response curves, and the reasons that flags give, in words."""

from collections.abc import Iterable

from cellabc.inference.verdict import Status
from cellabc.report.verdicts import REASONS, Severity, VerdictLabel, get_estimate_label
from cellabc.statistics.contrasts import ContrastStatus, DiagnosticFlag
from cellabc.statistics.dose_response import CurveStatus

DOUBTFUL = VerdictLabel(
    "Doubtful", "Something other than the condition may explain the numbers.", Severity.CAUTION
)
NO_RESULT = get_estimate_label(Status.UNLIKE_ANY)
CONTRAST_LABELS = {
    ContrastStatus.HIGHER: VerdictLabel(
        "Higher", "A finding: the whole interval lies above no change.", Severity.CLEAR
    ),
    ContrastStatus.LOWER: VerdictLabel(
        "Lower", "A finding: the whole interval lies below no change.", Severity.CLEAR
    ),
    ContrastStatus.NO_CLEAR_DIFFERENCE: VerdictLabel(
        "No clear difference",
        "It could be chance. That does not show that there is no effect.",
        Severity.UNCLEAR,
    ),
    ContrastStatus.EXPLORATORY: VerdictLabel(
        "Exploratory",
        "Not a planned comparison, so never a finding. Test it in a new experiment.",
        Severity.UNCLEAR,
    ),
    ContrastStatus.ONE_ANIMAL: VerdictLabel(
        "In these movies alone", "With one animal a side, the animals may be what differs.", Severity.CAUTION
    ),
    ContrastStatus.ONE_WELL: VerdictLabel(
        "Of these wells alone", "With one well on a side, the wells may be what differs.", Severity.CAUTION
    ),
    ContrastStatus.UNDECIDED: VerdictLabel(
        "Undecided", "Some gaps closed too soon to show how far their cells could go.", Severity.CAUTION
    ),
    ContrastStatus.NO_SPREAD: VerdictLabel(
        "No interval", "The replicates all gave the same number, as closed scratches do.", Severity.NONE
    ),
    **dict.fromkeys((ContrastStatus.DOUBTFUL, ContrastStatus.CONFOUNDED), DOUBTFUL),
    **dict.fromkeys(
        (
            ContrastStatus.NO_RESULT,
            ContrastStatus.ONE_TRACK,
            ContrastStatus.UNLIKE_STEPS,
            ContrastStatus.UNLIKE_TIMES,
        ),
        NO_RESULT,
    ),
}
# Each follows a colon. A flag's `subject` and `counts` fill the fields.
FLAG_REASONS: dict[str, str] = {
    **{status.value: f"in {{subject}}, {reason}" for status, reason in REASONS.items()},
    "one_well": "a side has one well, which does not show how wells vary",
    "one_animal": "each side is one animal, which does not show how animals vary",
    "lone_animal": "{subject} is one animal, taken to vary as the others do",
    "one_track": "a side has a single track",
    "unlike_steps": "their frames were taken at different intervals",
    "unlike_times": "they were not imaged at the same times while their gaps were open",
    "confounded": "they were never on the same plate or day, so that may be what differs",
    "closed_unseen": "wells of {subject} had closed by their second image, and may be faster",
    "closed": "wells of {subject} had closed, and might have gone further",
    "no_gap": "{subject} had no gap at the start, or under a fifth of the other scratches'",
    "no_wound": "{subject} has no wound, so give it a pretend one",
    "wells_omitted": "{0} of {1} wells of {subject} were not open over the whole window, and do not count",
    "batches_omitted": "{0} of the {1} batches of {subject} were not imaged at those times, and do not count",
    "some_without_gap": "{0} of {1} wells of {subject} had no gap at the start, and do not count",
    "not_measured": "it was not measured in {subject}",
    "not_reached": "some wells of {subject} never reached it",
    "unequal_missing": "missing or excluded measurements number {0} in {subject}, against {1} in the control",
    "animals_omitted": "{0} of {1} animals of {subject} had too few steps, and do not count",
    "shared_motion": "the cells of {subject} share a motion that may be drift",
    "no_growth": "no net growth was found in {subject}, so no share of the advance is due to it",
    Status.DRIFT_REMAINS: "drift or a flow of the tissue may remain in {subject}, and looks like attraction",
}

# A curve's `status` is one of these, or the CurveStatus that kept it from an IC50.
FALLS, RISES, TOO_SLOW = "falls", "rises", "doubtful"
NO_IC50 = VerdictLabel(
    "No IC50", "These doses do not show the dose that has half of the effect.", Severity.NONE
)
CURVE_LABELS = {
    FALLS: VerdictLabel("Falls with the dose", "A curve fits, and has doses on its slope.", Severity.CLEAR),
    RISES: VerdictLabel("Rises with the dose", "A curve fits, and has doses on its slope.", Severity.CLEAR),
    **dict.fromkeys((TOO_SLOW, CurveStatus.CONFOUNDED), DOUBTFUL),
}
BRACKET = "half of the {change} lies between the doses {below} and {above}"
CURVE_REASONS: dict[str, str] = {
    CurveStatus.TOO_FEW: "a curve needs four doses, counting the control, and a replicate",
    CurveStatus.NO_EFFECT: "the doses had no clear effect",
    CurveStatus.NOT_MONOTONE: "the response is not monotone, as it both rises and falls with the dose",
    CurveStatus.ABOVE: "it may lie above the highest dose, so add higher ones",
    CurveStatus.BELOW: "it may lie below the lowest dose, so add lower ones",
    CurveStatus.BETWEEN_DOSES: f"{BRACKET}, and too few doses lie on that slope, so add some there",
    CurveStatus.POOR_FIT: f"{BRACKET}, but a logistic curve does not fit",
    CurveStatus.UNRESOLVED: "the replicates scatter too much to give a curve",
    CurveStatus.CONFOUNDED: "some doses were never on the same plate or day as the control",
    TOO_SLOW: "some wells had closed too soon to show how far their cells could go",
}


def format_flag(flag: DiagnosticFlag) -> str:
    return FLAG_REASONS[flag.code].format(*flag.counts, subject=flag.subject or "their joint fit")


def format_verdict(status: ContrastStatus, flags: Iterable[DiagnosticFlag]) -> str:
    """Give the verdict's name, then every flag of either side."""
    name, reasons = CONTRAST_LABELS[status].name, "; ".join(dict.fromkeys(map(format_flag, flags)))
    if not reasons:
        return f"{name}."
    is_cause = CONTRAST_LABELS[status].severity in (Severity.CAUTION, Severity.NONE)
    return f"{name}: {reasons}." if is_cause else f"{name}. Note that {reasons}."
