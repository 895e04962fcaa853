"""The lead, which gives the primary result, and the few further findings."""

import json
import math
from collections.abc import Iterator, Sequence
from itertools import chain, product

from markupsafe import Markup

from cellabc.inference.verdict import Status
from cellabc.inputs.batches import rows_by
from cellabc.report.contrast_verdicts import CURVE_LABELS, CURVE_REASONS, FALLS, NO_IC50, RISES
from cellabc.report.summary import phrases
from cellabc.report.summary.phrases import cite_cell, format_html, format_period, join_phrases
from cellabc.report.summary.results import Row
from cellabc.report.summary.sentences import MAX_ITEMS, UNREPLICATED, Sentence, SentenceBuilder
from cellabc.report.summary.topics import (
    SCALED_READOUTS,
    UNSTATED_PERIODS,
    Branch,
    Topic,
    Value,
    get_dose_key,
)
from cellabc.report.terms import READOUTS, get_title
from cellabc.report.verdicts import REASONS, get_estimate_label
from cellabc.statistics.contrasts import FINDINGS, ContrastStatus
from cellabc.statistics.decisions import Role
from cellabc.statistics.dose_response import CurveStatus
from cellabc.statistics.estimates import compute_critical_t
from cellabc.study.closure import AT_LEAST, AT_MOST

MAX_FURTHER_FINDINGS = 5
# The kinds of contrast over the whole time, in the order in which they are reported.
WHOLE_TIME_KINDS = ("readout", "treatment", "cell type", "density")
# A curve that has one of these still says something about the doses.
INFORMATIVE_CURVES = FALLS, RISES, CurveStatus.NOT_MONOTONE, CurveStatus.BETWEEN_DOSES, CurveStatus.POOR_FIT
DOUBLING_COLUMNS = ("doubling_h", "doubling_ci_low", "doubling_ci_high")
# Levels that depend on how the wells were set up, so that a rate says more about the cells.
LEVELS = ("radius", "gap_width", "cell_count", "cell_density")
# By the angle from the x axis towards the y axis, which points down an image, in steps of 45°.
DIRECTIONS = ("right", "lower right", "bottom", "lower left", "left", "upper left", "top", "upper right")


class Findings(SentenceBuilder):
    def write_lead(self) -> Sentence | None:
        """Give the primary contrasts or, where nothing is contrasted, the first value that can be quoted."""
        parts = [sentence for topic in self.topics for sentence in self._describe_primary(topic)]
        named = self.results.setup.analyses.primary.quantity
        if not parts and named and all(topic.parameter != named for topic in self.topics):
            text = format_html(
                "The primary endpoint, {}, has no result in this run.", get_title(named).lower()
            )
            return Sentence([], text)
        if not parts and (topic := self._select_lead_topic()):
            parts = list(self._describe_values(topic, is_lead=True))
        if not parts:
            return None
        return parts[0]._replace(text=Markup(" ").join(part.text for part in parts))

    def write_further(self) -> tuple[list[Sentence], list[Sentence]]:
        """Return the further findings that are shown, and the secondary ones that there is no room for."""
        whole_time, periods = self._describe_secondary(WHOLE_TIME_KINDS), self._describe_secondary(["period"])
        doses = list(self._describe_doses())
        losses = list(self._describe_losses())
        always = [*losses, *self._describe_doubling_time(), *self._describe_directions()]
        lead_topic, described_keys = self._select_lead_topic(), {sentence.figure for sentence in losses}
        values = [
            sentence
            for topic in self.topics
            if topic is not lead_topic and self._adds_to_contrasts(topic) and topic.key not in described_keys
            for sentence in self._describe_values(topic)
        ]
        room = MAX_FURTHER_FINDINGS - len(always)
        first = [*doses, *whole_time][:room]
        shown = [*first, *always, *[*values, *periods][: room - len(first)]]
        return shown, [sentence for sentence in (*doses, *whole_time, *periods) if sentence not in shown]

    def select_reported_curves(self) -> list[Row]:
        """Return the curves that say something, and that no verdict on their doses contradicts."""
        reported = []
        for row in self.results.rows("dose_response"):
            groups = set(json.loads(row["groups"]))
            statuses = {
                contrast["status"]
                for topic in self.topics
                for contrast in topic.contrasts
                if contrast["parameter"] == row["quantity"] and contrast["condition"] in groups
            }
            if row["status"] in INFORMATIVE_CURVES and statuses != {ContrastStatus.NO_CLEAR_DIFFERENCE}:
                reported.append(row)
        return reported

    def _describe_secondary(self, kinds: Sequence[str]) -> list[Sentence]:
        sentences = []
        for kind, topic in product(kinds, self.topics):
            rows = [row for row in topic.findings if (row["role"], row["contrast"]) == (Role.SECONDARY, kind)]
            if rows:
                sentences.append(self.describe_findings(topic, rows))
        return sentences

    def _describe_primary(self, topic: Topic) -> Iterator[Sentence]:
        rows = [row for row in topic.contrasts if row["role"] == Role.PRIMARY]
        by_status = rows_by(rows, lambda row: "finding" if row["status"] in FINDINGS else row["status"])
        findings, unclear = (
            by_status.pop("finding", []),
            by_status.pop(ContrastStatus.NO_CLEAR_DIFFERENCE, []),
        )
        if findings:
            yield self.describe_findings(topic, findings)
        if unclear:
            yield self.describe_unclear(topic, unclear, is_brief=bool(findings))
        if by_status and (findings or unclear):
            withheld = self.name_tested(list(chain(*by_status.values())))
            yield Sentence(
                [], format_html('It cannot be told for {}: <a href="#untold">see why</a>.', withheld)
            )
        else:
            yield from (self.describe_withheld(topic, same) for same in by_status.values())

    def _select_lead_topic(self) -> Topic | None:
        """Return the topic whose values lead a page that has no primary contrast."""
        if any(row["role"] == Role.PRIMARY for topic in self.topics for row in topic.contrasts):
            return None
        named = self.results.setup.analyses.primary.quantity
        quotable = [topic for topic in self.topics if any(value.is_quotable for value in topic.main)]
        return min(
            quotable, key=lambda topic: (topic.parameter != named, topic.parameter in LEVELS), default=None
        )

    def _adds_to_contrasts(self, topic: Topic) -> bool:
        """Values side by side invite a comparison, so they stand only where no contrast makes it.

        Attraction is the exception, as its contrasts do not say whether there is any.
        """
        is_contrasted = any(
            row["contrast"] != "period" and row["status"] not in UNREPLICATED for row in topic.contrasts
        )
        if topic.parameter in SCALED_READOUTS and topic.contrasts:
            return False
        return len(topic.main) <= MAX_ITEMS and (topic.parameter == "bias" or not is_contrasted)

    def _describe_values(self, topic: Topic, is_lead: bool = False) -> Iterator[Sentence]:
        if not (values := [value for value in topic.main if value.is_quotable]):
            return
        periods = {value.period for value in values}.difference(UNSTATED_PERIODS)
        period = format_period(periods.pop() if len(periods) == 1 else "")
        start = format_html("{}{} was", topic.title, period)
        low, high = values[0].row["ci_low"], values[0].row["ci_high"]
        # Only the primary result has an error rate of its own to spend on a claim about one condition.
        if is_lead and topic.parameter == "bias" and len(values) == 1:
            direction = "towards" if low > 0 else "away from" if high < 0 else ""
            claim = f"Cells moved {direction} the wound or cue" if direction else "There was no clear pull"
            start = format_html("{}: attraction was", claim)
        yield self._finish_values(
            topic, values, start, self._list_values(topic, values, topic.unit, not period)
        )

    def _describe_losses(self) -> Iterator[Sentence]:
        """Name the conditions that shrank, by intervals that hold for all conditions at once."""
        for topic in (topic for topic in self.topics if topic.parameter == "growth_rate"):
            error_rate = (1 - self.results.setup.analyses.confidence_level) / len(topic.main)
            critical_z = compute_critical_t(math.inf, 1 - error_rate)
            values = [
                value
                for value in topic.main
                if value.is_quotable
                and max(value.row["ci_high"], value.row["mean"] + critical_z * value.row["sd"]) < 0
            ]
            if values:
                start = Markup("Cells were lost: the growth rate was")
                yield self._finish_values(
                    topic, values, start, self._list_values(topic, values, topic.unit, False)
                )

    def _describe_doubling_time(self) -> Iterator[Sentence]:
        for topic in self.topics:
            values = [
                value
                for value in topic.main
                if value.is_quotable and value.row.get("doubling_h", math.nan) < math.inf
            ]
            if values:
                start = format_html(
                    "The doubling time{} was", " of uncrowded cells" * (topic.parameter == "lambda")
                )
                listed = self._list_values(topic, values, "h", False, DOUBLING_COLUMNS)
                yield self._finish_values(topic, values, start, listed)

    def _list_values(
        self,
        topic: Topic,
        values: Sequence[Value],
        unit: str,
        names_periods: bool,
        columns: Sequence[str] = phrases.MEAN_COLUMNS,
    ) -> Markup:
        def describe_value(value: Value) -> Markup:
            period = value.period if names_periods and value.period not in UNSTATED_PERIODS else ""
            note = value.row.get("note", "")
            bound = "".join(f"{words} " for words in (AT_LEAST, AT_MOST) if note.startswith(words))
            estimate = (
                "not reached by every well"
                if math.isnan(value.row[columns[0]])
                else phrases.format_estimate(value.row, unit, self.level, columns)
            )
            return format_html(
                "{}{} in {}{}", bound, estimate, self.name_groups([value.group]), format_period(period)
            )

        if len(values) <= MAX_ITEMS:
            return join_phrases(map(describe_value, values))
        ordered = sorted(values, key=lambda value: (math.isnan(value.row[columns[0]]), value.row[columns[0]]))
        return format_html("from {} to {}", describe_value(ordered[0]), describe_value(ordered[-1]))

    def _finish_values(self, topic: Topic, values: Sequence[Value], start: str, listed: str) -> Sentence:
        """Say how far the values carry: one well, one plate or one animal says nothing of others."""
        column = "animals" if topic.branch == Branch.TRACKS else "wells"
        lone = [value.group for value in values if value.row[column] == 1]
        is_one_plate = all(
            value.row.get("batches") == 1 or value.row.get("replicates") == "wells" for value in values
        )
        scope = format_html(", from one plate or day only" * is_one_plate)
        if any(value.status == Status.POOLED_CELLS for value in values):
            method = "ABC" if self.results.setup.quoted_walk == "abc" else "exact likelihood"
            scope = format_html(", by the {} of Jones et al., for these cells alone", method)
        elif len(lone) == len(values):
            scope = format_html(", from one {}{} only", topic.replicate, " each" * (len(values) > 1))
        elif lone:
            scope = format_html("; of these, {} had one {} only", self.name_groups(lone), topic.replicate)
        elif len(values) == 1:
            count = phrases.format_cell(values[0].row, column, 0)
            scope = format_html("; n\xa0=\xa0{} {}{}", count, column, scope)
        labels = (
            [] if topic.branch == Branch.READOUTS else list(dict.fromkeys(value.label for value in values))
        )
        return Sentence(labels, format_html("{} {}{}.", start, listed, scope), topic.key)

    def _describe_doses(self) -> Iterator[Sentence]:
        for row in self.select_reported_curves():
            name = phrases.format_name(row["curve"])
            curve = format_html(" of {}", name) if len(self.results.rows("dose_response")) > 1 else ""
            noun, key = READOUTS[row["quantity"]].noun, get_dose_key(row.line - 2)
            if row["status"] not in (FALLS, RISES):
                below, above = (
                    cite_cell(row, name, f"{row[name]:g}") for name in ("dose_below", "dose_above")
                )
                reason = Markup(CURVE_REASONS[row["status"]]).format(
                    change=row["change"], below=below, above=phrases.append_unit(above, row["dose_unit"])
                )
                yield Sentence(
                    [NO_IC50], format_html("The doses{} give no IC₅₀ for {}: {}.", curve, noun, reason), key
                )
                continue
            direction, short = ("fell", "IC₅₀") if row["status"] == FALLS else ("rose", "EC₅₀")
            dose = phrases.format_estimate(row, row["dose_unit"], self.level, ("ic50", "ci_low", "ci_high"))
            scope = ", with each dose on one plate or day only" * (row["replicates"] == "wells")
            text = "{} {} with the dose{}. The {}, the dose with half of the effect, was {}{}."
            yield Sentence(
                [CURVE_LABELS[row["status"]]],
                format_html(text, noun.capitalize(), direction, curve, short, dose, scope),
                key,
            )

    def _describe_directions(self) -> Iterator[Sentence]:
        if not (rows := self.results.rows("directions", "is_shared")):
            return
        items = [
            format_html(
                "{}, towards the image's {} (by {} of their path)",
                self.name_groups([row["group"]]),
                DIRECTIONS[round(row["direction_deg"] / 45) % len(DIRECTIONS)],
                phrases.append_unit(cite_cell(row, "strength", f"{100 * row['strength']:.0f}"), "%"),
            )
            for row in rows
        ]
        text = format_html("Cells shared a direction in {}", join_phrases(items))
        if self.results.setup.is_registered:
            yield Sentence([], format_html("{}.", text))
        else:
            label = get_estimate_label(Status.DRIFT_REMAINS)
            yield Sentence([label], format_html("{}; but {}.", text, REASONS[Status.DRIFT_REMAINS]))
