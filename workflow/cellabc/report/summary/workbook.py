"""One workbook of the results, with a column for each condition, as Prism's tables take them."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from io import BytesIO
from itertools import product, zip_longest
from typing import Any, NamedTuple

import pandas as pd
from xlsxwriter import Workbook

from cellabc.report.contrast_verdicts import CONTRAST_LABELS, CURVE_LABELS, NO_IC50
from cellabc.report.readable import SYNTHETIC, format_level
from cellabc.report.readout_tables import axis_label
from cellabc.report.summary.results import Results
from cellabc.report.summary.topics import SCALED_READOUTS, Branch, Topic
from cellabc.report.verdicts import WORDS, Severity, get_estimate_label
from cellabc.study.closure import AT_LEAST, AT_MOST, NOT_REACHED, OTHER_WINDOW
from cellabc.study.readout_means import format_period, with_common_times
from cellabc.study.readouts import QUANTITIES

# Excel's limits.
LONGEST_NAME, MAX_COLUMNS, MAX_ROWS = 31, 16_384, 1_048_576
WHOLE_TABLES = {"contrasts": "Comparisons", "dose_response": "IC50", "posteriors": "Estimates"}


class Sheet(NamedTuple):
    name: str
    about: str
    rows: Sequence[Sequence[Any]]
    # If set, the first column holds times or labels, and the rest may be split only into blocks this wide.
    block_width: int = 0


def workbook(results: Results, topics: Sequence[Topic]) -> bytes:
    sheets = [*_of_readouts(results), *_of_topics(results, topics)]
    for name, title in WHOLE_TABLES.items():
        if (table := results.table(name)) is not None:
            sheets.append(
                Sheet(title, f"All of tables/{name}.tsv.", [list(table), *table.to_numpy().tolist()])
            )
    labels = [*CONTRAST_LABELS.values(), *CURVE_LABELS.values(), NO_IC50, *map(get_estimate_label, WORDS)]
    meanings = [("Verdict", "Meaning"), *dict.fromkeys((label.name, label.meaning) for label in labels)]
    sheets.append(Sheet("Verdicts", "What each verdict means.", meanings))
    sheets = [part for sheet in sheets for part in _split_sheet(sheet)]
    contents = [["Sheet", "Holds"], *([sheet.name[:LONGEST_NAME], sheet.about] for sheet in sheets)]
    content = BytesIO()
    with Workbook(content, {"in_memory": True}) as book:
        # A fixed date gives the same bytes for the same results.
        book.set_properties({"created": datetime(2000, 1, 1)})
        bold = book.add_format({"bold": True})
        for sheet in [Sheet("Contents", "", [[SYNTHETIC]] * results.is_synthetic + contents), *sheets]:
            page = book.add_worksheet(sheet.name[:LONGEST_NAME])
            page.set_column(
                0, max(map(len, sheet.rows)) - 1, 36 if sheet.name in ("Contents", "Verdicts") else 14
            )
            page.set_footer(SYNTHETIC * results.is_synthetic)
            for down, row in enumerate(sheet.rows):
                for across, value in enumerate(row):
                    if pd.isna(value) or value == "":
                        continue
                    # Text is written as text, and never as the formula or link that it may look like.
                    is_number = not isinstance(value, str | bool) and abs(value) < float("inf")
                    write = page.write_number if is_number else page.write_string
                    write(down, across, value if is_number else str(value), None if down else bold)
    return content.getvalue()


def _split_sheet(sheet: Sheet) -> Iterator[Sheet]:
    """Continue a sheet beyond Excel's limits on further ones, each with the header and any first column."""
    fixed, block_width = (1, sheet.block_width) if sheet.block_width else (0, 1)
    step = (MAX_COLUMNS - fixed) // block_width * block_width or MAX_COLUMNS - fixed
    header, *body = sheet.rows
    starts = product(
        range(0, max(len(body), 1), MAX_ROWS - 1), range(fixed, max(len(header), fixed + 1), step)
    )
    for number, (top, left) in enumerate(starts, 1):
        suffix = f" {number}" * (number > 1)
        rows = [[*row[:fixed], *row[left : left + step]] for row in (header, *body[top : top + MAX_ROWS - 1])]
        about = f"The continuation of {sheet.name}." if suffix else sheet.about
        yield Sheet(sheet.name[: LONGEST_NAME - len(suffix)] + suffix, about, rows)


def _columns(columns: dict[str, Sequence[Any]]) -> list[Sequence[Any]]:
    return [list(columns), *zip_longest(*columns.values())]


def _of_readouts(results: Results) -> Iterator[Sheet]:
    if (readouts := results.table("readouts")) is None:
        return
    readouts = with_common_times(readouts).assign(name=readouts["group"].map(results.name))
    has_batches = (readouts.groupby("group")["batch"].nunique() > 1).any()
    for name, quantity in QUANTITIES.items():
        if (wells := readouts[readouts["quantity"] == name]).empty:
            continue
        notes = [f"{axis_label(name)}."]
        if name == "front_speed":
            if (wells := wells[wells["note"] != OTHER_WINDOW]).empty:
                continue
            notes.append(f"Over {format_period(wells.itertuples())}.")
        if name in SCALED_READOUTS:
            notes.append("Of each well's own width; Comparisons takes each advance over the mean width.")
        if bounds := list(wells["well"][wells["note"].isin([AT_LEAST, AT_MOST])]):
            notes.append(f"These wells may be faster than they read: {', '.join(bounds)}.")
        if (wells["note"] == NOT_REACHED).any():
            notes.append("Wells that never got there are blank, so a mean of the rest is too short.")
        for unit, suffix in {"well": "", **({"batch": ", batches"} if has_batches else {})}.items():
            title = quantity.title[: LONGEST_NAME - len(suffix)] + suffix
            each = (
                "a well"
                if unit == "well"
                else "a batch's mean. Test these, as a batch's wells are not independent"
            )
            replicates = 0
            if quantity.is_timed:
                rows, replicates = _side_by_side(wells, "time_h", "Time (h)", unit)
                about = f"An XY table with {replicates} replicates side by side, each {each}."
            else:
                means = wells.groupby(["name", unit], sort=False)["value"].mean(skipna=False)
                columns = {str(group): own.droplevel(0) for group, own in means.groupby("name", sort=False)}
                rows = _columns({group: list(_aligned(own, wells, unit)) for group, own in columns.items()})
                about = f"A column table. Each number is {each}."
            yield Sheet(title, " ".join([*notes, about]), rows, replicates)


def _aligned(values: Any, wells: pd.DataFrame, unit: str) -> Any:
    """A paired test pairs by place, so a batch has the same one in every condition."""
    return values.reindex(wells["batch"].unique()) if unit == "batch" else values


def _side_by_side(wells: pd.DataFrame, x: str, heading: str, unit: str) -> tuple[list[Sequence[Any]], int]:
    """Prism gives each condition the same number of columns. A well that is followed keeps its column."""
    places, blocks = sorted(wells[x].unique()), {}
    for group, own in wells.groupby("name", sort=False):
        if unit == "well" and not own.duplicated(unit).any():
            own = own.assign(**{unit: own.groupby(x).cumcount()})
        means = own.groupby([unit, x], sort=False)["value"].mean().unstack().reindex(own[unit].unique())
        blocks[group] = _aligned(means, wells, unit).T.reindex(places)
    width = max(block.shape[1] for block in blocks.values())
    columns = [[heading, *places]]
    for group, block in blocks.items():
        columns += [[group, *values] for values in block.to_numpy().T] + [[group]] * (width - block.shape[1])
    return list(zip_longest(*columns)), width


def _of_topics(results: Results, topics: Sequence[Topic]) -> Iterator[Sheet]:
    for topic in topics:
        values = {topic.format_value_label(results, value): value for value in topic.values}
        if topic.branch == Branch.TRACKS:
            rows = _columns({name: value.points for name, value in values.items()})
            title = topic.title + " (2)" * (topic.key != topic.parameter)
            yield Sheet(title, f"{topic.label}. A column table. Each number is an animal.", rows)
        elif topic.branch == Branch.FITS:
            ends = {"Mean": "mean", "Upper limit": "ci_high", "Lower limit": "ci_low", "Verdict": "verdict"}
            columns: dict[str, Sequence[Any]] = {
                name: [
                    each.row[end] if each.label.severity != Severity.NONE or end == "verdict" else ""
                    for end in ends.values()
                ]
                for name, each in values.items()
            }
            level = format_level(results.setup.analyses.confidence_level)
            about = (
                f"{topic.label}, from the model, with its {level} interval. These are not replicates to test."
            )
            yield Sheet(
                topic.title if len(topic.title) <= LONGEST_NAME else topic.parameter,
                about,
                _columns({"": list(ends), **columns}),
                block_width=1,
            )
