"""The sentences on what the data cannot tell."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain

from markupsafe import Markup

from cellabc.inference.verdict import Status
from cellabc.inputs.batches import rows_by
from cellabc.report.contrast_verdicts import CONTRAST_LABELS, CURVE_LABELS, CURVE_REASONS, NO_IC50
from cellabc.report.summary.findings import INFORMATIVE_CURVES
from cellabc.report.summary.phrases import format_html, format_name, join_phrases
from cellabc.report.summary.results import Row
from cellabc.report.summary.sentences import Sentence, SentenceBuilder
from cellabc.report.summary.topics import Branch, Topic, get_dose_key
from cellabc.report.verdicts import REASONS, get_estimate_label
from cellabc.statistics.contrasts import FINDINGS, ContrastStatus
from cellabc.statistics.decisions import Role
from cellabc.statistics.dose_response import CurveStatus

UNCLEAR = ContrastStatus.NO_CLEAR_DIFFERENCE
REMEDIES = {Status.EDGE_ALONE: " Count cells at two times, or arrest division."}


class Limits(SentenceBuilder):
    def write_limits(self, reported_curves: Sequence[Row]) -> list[Sentence]:
        return [
            *(sentence for topic in self.topics for sentence in self._describe_contrasts(topic)),
            *self._describe_two_pairs(),
            *self._describe_unquoted(),
            *self._describe_missing_curves(reported_curves),
            *self._describe_periods(),
        ]

    def _describe_contrasts(self, topic: Topic) -> Iterator[Sentence]:
        """Describe what is no finding, unless the lead has all of it or an estimate's doubt explains it."""
        primary = {row["status"] for row in topic.contrasts if row["role"] == Role.PRIMARY}
        has_finding = not primary.isdisjoint(FINDINGS)
        unquoted = {value.group for value in topic.main if not value.is_quotable}
        rows = (
            row for row in topic.contrasts if row["contrast"] != "period" and row["status"] not in FINDINGS
        )
        for (role, _, status), same in rows_by(
            rows, lambda row: (row["role"], row["contrast"], row["status"])
        ).items():
            if role == Role.PRIMARY and not (has_finding or (UNCLEAR in primary and status != UNCLEAR)):
                continue
            if status == UNCLEAR:
                if described := [row for row in same if not _has_two_pairs(row)]:
                    yield self.describe_unclear(topic, described)
            elif topic.branch != Branch.FITS or any(
                unquoted.isdisjoint((row["condition"], row["reference_condition"])) for row in same
            ):
                yield self.describe_withheld(topic, same)

    def _describe_two_pairs(self) -> Iterator[Sentence]:
        """Endpoints share a sentence only if they are unclear for the same pairs of conditions."""
        by_pairs: dict[tuple, dict[str, list[Row]]] = defaultdict(dict)
        for topic in self.topics:
            for kind, rows in rows_by(
                filter(_has_two_pairs, topic.contrasts), lambda row: row["contrast"]
            ).items():
                pairs = frozenset((row["condition"], row["reference_condition"]) for row in rows)
                by_pairs[kind, rows[0]["replicates"], pairs][topic.term.noun] = rows
        for (_, replicates, _), by_noun in by_pairs.items():
            rows = list(chain(*by_noun.values()))
            text = "There was no clear difference in {} from {} in {}: two {} are too few to tell."
            sides = self.name_reference(rows), self.name_tested(rows, "or")
            yield self._finish_unclear(
                format_html(text, join_phrases(by_noun, "or"), *sides, replicates), rows
            )

    def _finish_unclear(self, text: Markup, rows: Sequence[Row]) -> Sentence:
        reasons = self.list_reasons(rows)
        return Sentence(
            [CONTRAST_LABELS[UNCLEAR]], text + format_html(" Note that {}.", reasons) * bool(reasons)
        )

    def _describe_unquoted(self) -> Iterator[Sentence]:
        topics_by_doubt: dict[tuple[Status, tuple[str, ...]], list[Topic]] = {}
        for topic in self.topics:
            doubted = (value for value in topic.main if not value.is_quotable)
            for status, same in rows_by(doubted, lambda value: value.status).items():
                groups = () if len(same) == len(topic.main) else tuple(value.group for value in same)
                topics_by_doubt.setdefault((status, groups), []).append(topic)
        for (status, groups), topics in topics_by_doubt.items():
            subject = format_html("The {}", join_phrases((topic.term.noun for topic in topics), "or"))
            if status == Status.EDGE_ALONE:
                subject = Markup("How much the cells moved and how much they divided")
            where = format_html(" in {}", self.name_groups(groups, "or")) if groups else ""
            text = format_html("{}{}: {}.{}", subject, where, REASONS[status], REMEDIES.get(status, ""))
            yield Sentence([get_estimate_label(status)], text)

    def _describe_missing_curves(self, reported_curves: Sequence[Row]) -> Iterator[Sentence]:
        rows, reported_lines = self.results.rows("dose_response"), {row.line for row in reported_curves}

        def get_status(row: Row) -> str:
            return CurveStatus.NO_EFFECT if row["status"] in INFORMATIVE_CURVES else str(row["status"])

        for status, same in rows_by(
            (row for row in rows if row.line not in reported_lines), get_status
        ).items():
            curves = format_html(" for {}", join_phrases(format_name(row["curve"]) for row in same))
            text = format_html("There is no IC₅₀{}: {}.", curves * (len(rows) > 1), CURVE_REASONS[status])
            yield Sentence([CURVE_LABELS.get(status, NO_IC50)], text, get_dose_key(same[0].line - 2))

    def _describe_periods(self) -> Iterator[Sentence]:
        unclear: dict[str, list[Row]] = {}
        for topic in self.topics:
            rows = (row for row in topic.contrasts if row["contrast"] == "period")
            by_status = rows_by(rows, lambda row: row["status"])
            if (same := by_status.pop(UNCLEAR, None)) and by_status.keys().isdisjoint(FINDINGS):
                unclear[topic.term.noun] = same
            yield from (
                self.describe_withheld(topic, same)
                for status, same in by_status.items()
                if status not in FINDINGS
            )
        if unclear:
            text = format_html(
                "There was no clear difference between periods in {}.", join_phrases(unclear, "or")
            )
            yield self._finish_unclear(text, list(chain(*unclear.values())))


def _has_two_pairs(row: Row) -> bool:
    """Two pairs leave one degree of freedom, and a secondary interval too wide to be worth quoting."""
    is_unclear = (row["role"], row["status"]) == (Role.SECONDARY, UNCLEAR) and row["contrast"] != "period"
    return bool(is_unclear and row["is_paired"] and row["n"] == 2)
