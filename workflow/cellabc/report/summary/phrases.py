"""Pieces of sentences, as escaped HTML. Each number names the table, line and column that it shows."""

import math
from collections.abc import Iterable, Sequence

from markupsafe import Markup

from cellabc.report.contrasts import DIFFERENCE_COLUMNS, RATIO_COLUMNS, get_difference_unit, is_relative
from cellabc.report.readable import decimals_for, format_p_value
from cellabc.report.summary.results import Row

MAX_NAMES, MAX_EXTRA_DECIMALS = 6, 3
UNITS = {"1/h": "per hour"}
MEAN_COLUMNS = ("mean", "ci_low", "ci_high")


def format_html(template: str, *parts: object) -> Markup:
    """Only `template` is trusted."""
    return Markup(template).format(*parts)


def format_name(text: str) -> Markup:
    return format_html("<b>{}</b>", text)


def format_time(label: str) -> Markup:
    return format_html('<span class="time">{}</span>', label.replace("-", "–"))


def format_period(label: str) -> Markup:
    """Such as " at 24 h" or " over 0–18 h"."""
    is_span = "-" in label or "–" in label
    return format_html(" {} {}", "over" if is_span else "at", format_time(label)) if label else Markup()


def join_phrases(parts: Iterable[str], conjunction: str = "and") -> Markup:
    *leading, last = items = list(dict.fromkeys(parts))
    if len(items) > MAX_NAMES + 1:
        leading, last = items[:MAX_NAMES], "others"
    if not leading:
        return format_html("{}", last)
    # A name may have commas of its own.
    has_commas = any("," in Markup(part).striptags() for part in items if "<data" not in part)
    return format_html("{} {} {}", Markup("; " if has_commas else ", ").join(leading), conjunction, last)


def cite_cell(row: Row, column: str, text: str) -> Markup:
    return format_html(
        '<data title="{}, line {}, {}">{}</data>', row.table, row.line, column, text.replace("-", "−")
    )


def format_cell(row: Row, column: str, decimals: int) -> Markup:
    return cite_cell(row, column, f"{row[column]:z,.{decimals}f}")


def count_rows(rows: Sequence[Row]) -> Markup:
    lines = " ".join(str(row.line) for row in rows)
    return format_html('<data title="{}, count of lines {}">{}</data>', rows[0].table, lines, len(rows))


def append_unit(number: str, unit: str) -> Markup:
    return format_html("{}{}", number, unit if unit in ("", "%") else f"\xa0{UNITS.get(unit, unit)}")


def count_decimals(value: float, significant: int = 3) -> int:
    """Return the decimals that show `value` to so many significant figures."""
    return max(0, significant - 1 - math.floor(math.log10(abs(value)))) if 0 < abs(value) < math.inf else 0


def format_interval(level: str, low: str, high: str = "") -> Markup:
    end = format_html("to {}", high) if high else "or more"
    return format_html('<span class="level">{}\xa0CI</span> {} {}', level, low, end)


def format_estimate(row: Row, unit: str, level: str, columns: Sequence[str] = MEAN_COLUMNS) -> Markup:
    """Such as "6.4 µm/h (95% CI 2.3 to 10.4)", with no more decimals than the interval warrants."""
    middle, low, high = (row[column] for column in columns)
    if not high - low > 1e-9 * abs(middle):
        return append_unit(format_cell(row, columns[0], count_decimals(middle)), unit)
    decimals = min(decimals_for(high - low), count_decimals(max(abs(low), abs(middle)), 4))
    middle, low, high = (format_cell(row, column, decimals) for column in columns)
    limits = format_interval(level, low, high if row[columns[2]] < math.inf else "")
    return format_html("{} ({})", append_unit(middle, unit), limits)


def format_change(row: Row, level: str, is_signed: bool, is_bound: bool) -> tuple[Markup, Markup]:
    """Return a contrast's size and its interval, which is empty if it has none.

    Unsigned they are "41%" and "95% CI 33% to 48%", and signed "−2%" and "95% CI −11% to +8%". A bound is
    "at least 41%" and "95% CI 33% or more".
    """
    relative = is_relative(row)
    columns = RATIO_COLUMNS if relative else DIFFERENCE_COLUMNS
    changes = {column: 100 * (row[column] - 1) if relative else row[column] for column in columns}
    middle, low, high = changes.values()
    decimals = (
        decimals_for((high - low) * (2 if relative else 1)) if high > low else count_decimals(middle, 2)
    )
    # A finding's interval must not seem to reach 0.
    if not is_signed:
        decimals = min(
            max(decimals, count_decimals(min(abs(low), abs(high)), 1)), decimals + MAX_EXTRA_DECIMALS
        )

    def cite_change(column: str) -> Markup:
        text = f"{changes[column] if is_signed else abs(changes[column]):+z,.{decimals}f}"
        has_sign = is_signed and round(changes[column], decimals) != 0
        return append_unit(cite_cell(row, column, text if has_sign else text[1:]), "%" * relative)

    size = append_unit(cite_change(columns[0]), "" if relative else get_difference_unit(row["unit"]))
    limits = columns[1:] if is_signed or middle > 0 else columns[:0:-1]
    if is_bound:
        return format_html("at least {}", size), format_interval(level, cite_change(limits[0]))
    return size, format_interval(level, *map(cite_change, limits)) if high > low else Markup()


def format_adjusted_p(row: Row) -> Markup:
    text = format_p_value(row["p_adjusted"])
    return format_html("adjusted {}", cite_cell(row, "p_adjusted", f"p {text}")) if text else Markup()
