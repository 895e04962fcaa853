"""Sentences on the contrasts of one endpoint, which the findings and the limits share."""

import json
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from markupsafe import Markup

from cellabc.inputs.batches import rows_by
from cellabc.report.contrast_verdicts import FLAG_REASONS
from cellabc.report.readable import decimals_for, format_level
from cellabc.report.summary import phrases
from cellabc.report.summary.phrases import count_rows, format_html, format_period, join_phrases
from cellabc.report.summary.results import Results, Row
from cellabc.report.summary.topics import UNSTATED_PERIODS, Branch, Topic, get_contrast_label
from cellabc.report.verdicts import VerdictLabel
from cellabc.statistics.contrasts import FINDINGS, ContrastStatus
from cellabc.study.endpoints import AGAINST_CONTROL

# With more contrasts or reasons than this, a sentence gives the largest or the first, and counts the rest.
MAX_ITEMS = 3
# What a contrast's reference is, by its kind, where there are several.
REFERENCES = {
    **dict.fromkeys(AGAINST_CONTROL, "the control"),
    "cell type": "the first cell type",
    "density": "the lowest density",
    "period": "the period before",
}
# The numbers of these contrasts stand, but only for what was seen.
UNREPLICATED = {ContrastStatus.ONE_ANIMAL: "movies", ContrastStatus.ONE_WELL: "wells"}


class Sentence(NamedTuple):
    """`figure` is the key of the figure that shows it."""

    labels: Sequence[VerdictLabel]
    text: Markup
    figure: str = ""


class SentenceBuilder:
    def __init__(self, results: Results, topics: Sequence[Topic]) -> None:
        self.results, self.topics = results, topics
        self.level = format_level(results.setup.analyses.confidence_level)

    def name_groups(self, groups: Iterable[str], conjunction: str = "and") -> Markup:
        return join_phrases((phrases.format_name(self.results.name(group)) for group in groups), conjunction)

    def name_tested(self, rows: Sequence[Row], conjunction: str = "and") -> Markup:
        """Many are counted, and left to the figure to name."""
        by_condition = {row["condition"]: row for row in rows}
        if len(by_condition) > phrases.MAX_NAMES:
            return format_html("{} conditions", count_rows(list(by_condition.values())))
        return self.name_groups(by_condition, conjunction)

    def name_reference(self, rows: Sequence[Row]) -> str:
        groups, kind = {row["reference_condition"] for row in rows}, rows[0]["contrast"]
        if kind == "period" or (
            len(groups) > 1 and (kind not in AGAINST_CONTROL or self.results.setup.analyses.control)
        ):
            return REFERENCES[kind]
        return self.name_groups(groups) if len(groups) == 1 else "the first condition of its kind"

    def describe_findings(self, topic: Topic, rows: Sequence[Row]) -> Sentence:
        """Describe `rows`, which are Higher or Lower and of one kind."""
        subject = _format_subject(topic, rows, is_capitalized=True)
        if len(rows) > MAX_ITEMS:
            directions = [
                format_html("{} in {}", status, self.name_tested(same))
                for status, same in rows_by(rows, lambda row: row["status"]).items()
            ]
            summary = format_html(
                "{}, than in {}", Markup(", and ").join(directions), self.name_reference(rows)
            )
            largest = self._list_changes(topic, [_select_largest(rows)], rows, names_reference=False)
            text = format_html("{} was {}. The largest change: {}.", subject, summary, largest)
        else:
            text = format_html("{} was {}.", subject, self._list_changes(topic, rows, rows))
        return self._finish_sentence(topic, rows, text, " Note that {}.")

    def describe_unclear(self, topic: Topic, rows: Sequence[Row], is_brief: bool = False) -> Sentence:
        """Describe `rows`, which have no clear difference, with what the data still allow."""
        subject, tested = _format_subject(topic, rows, is_capitalized=True), self.name_tested(rows, "or")
        if is_brief:
            return self._finish_sentence(
                topic, rows, format_html("There was no clear difference in {}.", tested), ""
            )
        start = format_html(
            "{} showed no clear difference from {} in {}", subject, self.name_reference(rows), tested
        )
        text = format_html("{}: the {}.", start, self._describe_measured(topic, rows))
        return self._finish_sentence(topic, rows, text, " Note that {}.")

    def describe_withheld(self, topic: Topic, rows: Sequence[Row]) -> Sentence:
        """Describe `rows`, which share a status that claims nothing, with any numbers that they have."""
        subject, reference = _format_subject(topic, rows), self.name_reference(rows)
        measured = [
            row
            for row in rows
            if not (_list_closed_groups(row) or (math.isnan(row["difference"]) and math.isnan(row["ratio"])))
        ]
        if rows[0]["status"] in UNREPLICATED and len(measured) == len(rows):
            text = self._describe_measured(topic, rows, format_html(" in {} from {}", subject, reference))
            remark = f" That describes these {UNREPLICATED[rows[0]['status']]} alone: {{}}."
            return self._finish_sentence(topic, rows, format_html("The {}.", text), remark)
        text = format_html(
            "Whether {} in {} differs from {} cannot be told: {}.",
            *(subject, self.name_tested(rows, "or"), reference),
            self.list_reasons(rows) or "the replicates all gave the same number",
        )
        # A fit that is in doubt has no number worth quoting.
        if measured and topic.branch != Branch.FITS:
            text += format_html(" As measured, the {}.", self._describe_measured(topic, measured))
        return self._finish_sentence(topic, rows, text, "")

    def list_reasons(self, rows: Sequence[Row]) -> Markup:
        """Give every flag of `rows`, with the conditions that share a reason named together."""
        flags = dict.fromkeys(
            (code, subject, tuple(counts))
            for row in rows
            for code, subject, counts in json.loads(row["flags"])
        )
        reasons = []
        for code, same in rows_by(flags, lambda flag: flag[0]).items():
            by_counts = list(rows_by(same, lambda flag: flag[2]).items())
            for counts, subjects in by_counts[:MAX_ITEMS]:
                names = [subject for _, subject, _ in subjects if subject]
                reasons.append(
                    Markup(FLAG_REASONS[code]).format(
                        *(format_html('<span class="count">{}</span>', count) for count in counts),
                        subject=self.name_groups(names) if names else "their joint fit",
                    )
                )
            reasons += [Markup("other conditions lack some too")] * (len(by_counts) > MAX_ITEMS)
        return Markup("; ").join(dict.fromkeys(reasons))

    def _finish_sentence(self, topic: Topic, rows: Sequence[Row], text: Markup, remark: str) -> Sentence:
        if remark and (reasons := self.list_reasons(rows)):
            text += format_html(remark, reasons)
        return Sentence(list(dict.fromkeys(map(get_contrast_label, rows))), text, topic.key)

    def _describe_measured(self, topic: Topic, rows: Sequence[Row], qualifier: str = "") -> Markup:
        shown = [_select_largest(rows)] if len(rows) > MAX_ITEMS else rows
        changes = self._list_changes(topic, shown, rows, names_tested=bool(qualifier))
        return format_html("{}change{} was {}", "largest " * (len(rows) > MAX_ITEMS), qualifier, changes)

    def _list_changes(
        self,
        topic: Topic,
        shown: Sequence[Row],
        rows: Sequence[Row],
        names_reference: bool = True,
        names_tested: bool = False,
    ) -> Markup:
        """Give each of `shown`, out of `rows`, with its interval and adjusted p, and then the replicates."""
        has_one_size = len({_format_replicates(topic, row).striptags() for row in shown}) == 1
        has_one_period = len({(row["period"], row["reference_period"]) for row in rows}) == 1
        # A control that the user named is the control at every density and in every cell type.
        has_one_reference = len({row["reference_condition"] for row in rows}) == 1 or bool(
            self.results.setup.analyses.control and rows[0]["contrast"] in AGAINST_CONTROL
        )
        items = []
        for row in shown:
            is_finding, is_first, is_last = row["status"] in FINDINGS, row is shown[0], row is shown[-1]
            size, limits = phrases.format_change(
                row, self.level, is_signed=not is_finding, is_bound=is_finding and _is_lower_bound(row)
            )
            item = format_html("{} {}", size, row["status"]) if is_finding else size
            if is_finding or names_tested or len(rows) > 1:
                item += format_html(" in {}", self.name_groups([row["condition"]]))
            if row["contrast"] == "period":
                periods = format_period(row["period"]), format_period(row["reference_period"])
                if is_first or not has_one_period:
                    item += format_html("{} than{}", *periods) if is_finding else periods[0]
            else:
                item += "" if has_one_period else format_period(row["period"])
                if is_finding and names_reference and (is_first or not has_one_reference):
                    item += format_html(
                        " than in {}", self.name_reference(rows if has_one_reference else [row])
                    )
            details = [
                limits,
                _format_means(topic, row) if len(rows) == 1 else "",
                phrases.format_adjusted_p(row),
                _format_replicates(topic, row) if is_last or not has_one_size else "",
            ]
            items.append(
                format_html("{} ({})", item, Markup("; ").join(filter(None, details)))
                if any(details)
                else item
            )
        return join_phrases(items)


def _format_subject(topic: Topic, rows: Sequence[Row], is_capitalized: bool = False) -> Markup:
    periods = {row["period"] for row in rows if row["contrast"] != "period"}
    period = periods.pop() if len(periods) == 1 and periods.isdisjoint(UNSTATED_PERIODS) else ""
    return format_html("{}{}", topic.title if is_capitalized else topic.term.noun, format_period(period))


def _list_closed_groups(row: Row) -> set[str]:
    """Return the sides whose gaps had closed, so that their cells might have gone further."""
    return {subject for code, subject, _ in json.loads(row["flags"]) if code in ("closed", "closed_unseen")}


def _is_lower_bound(row: Row) -> bool:
    """Return whether the size of a finding can only be understated: just the faster side had closed."""
    is_tested_faster = (row["status"] == ContrastStatus.HIGHER) != (row["parameter"] == "half_closure_time")
    return _list_closed_groups(row) == {row["condition" if is_tested_faster else "reference_condition"]}


def _select_largest(rows: Sequence[Row]) -> Row:
    if all(math.isnan(row["difference"]) for row in rows):
        return max(rows, key=lambda row: abs(math.log(row["ratio"])))
    return max(rows, key=lambda row: 0 if math.isnan(row["difference"]) else abs(row["difference"]))


def _format_means(topic: Topic, row: Row) -> Markup:
    """Give the two means of a readout. Those of other contrasts are not the means that the figures show."""
    width = row["difference_ci_high"] - row["difference_ci_low"]
    if topic.branch != Branch.READOUTS or not width > 0:
        return Markup()
    decimals = max(
        decimals_for(width), phrases.count_decimals(max(abs(row["mean"]), abs(row["reference_mean"])), 2)
    )
    tested, reference = (phrases.format_cell(row, name, decimals) for name in ("mean", "reference_mean"))
    return format_html("{} against {}", tested, phrases.append_unit(reference, topic.unit))


def _format_replicates(topic: Topic, row: Row) -> Markup:
    return _format_counts(topic, row) + _format_scope(topic, row)


def _format_counts(topic: Topic, row: Row) -> Markup:
    tested, reference = (phrases.format_cell(row, column, 0) for column in ("n", "reference_n"))
    unit = topic.replicate if topic.branch == Branch.FITS or row["replicates"] != "batches" else "batch"
    unit += "" if row["n"] == row["reference_n"] == 1 else "es" if unit == "batch" else "s"
    if row["is_paired"]:
        return format_html("n\xa0=\xa0{} {}, paired", tested, unit)
    if row["n"] != row["reference_n"]:
        return format_html("n\xa0=\xa0{} and {} {}", tested, reference, unit)
    # Two periods of a fit rest on the same wells.
    return format_html("n\xa0=\xa0{} {}{}", tested, unit, " a side" * (row["contrast"] != "period"))


def _format_scope(topic: Topic, row: Row) -> str:
    if row["replicates"] == "wells" and row["status"] != ContrastStatus.CONFOUNDED:
        return ", from one plate or day only"
    return ", over several batches" * (topic.branch == Branch.FITS and row["replicates"] == "batches")
