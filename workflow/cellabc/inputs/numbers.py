"""Numbers as people type them: decimal commas, grouped thousands, units and words for "missing"."""

import math
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

MISSING = {"", "-", "–", "—", "na", "n/a", "#n/a", "n.a.", "nan", "nd", "n.d.", "none", "null"}
NUMBER = re.compile(r"([+-]?[\d.,' ]*\d[.,]?)(e[+-]?\d+)? ?(\D.*)?")
# "1,234" and "1.234" are each a fraction in one country and over a thousand in another.
TWO_READINGS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d*)?")
FRACTION = re.compile(r"[+-]?[\d.,' ]*?([.,])\d+(?:[eE][+-]?\d+)?")
UNITS = {
    "_h": {"h", "hr", "hrs", "hour", "hours"},
    "_s": {"s", "sec", "secs", "seconds"},
    "_um": {"um", "μm"},
    "_um2": {"um2", "μm2"},
}


def decimal_mark(cells: Iterable[str], separator: str) -> str | None:
    """The decimal mark that a table's unambiguous numbers show, or None if they show neither or both.

    ";" means that commas are decimal but that points may be too: in a table of semicolons without any
    such number, and in a workbook (no `separator`), whose true numbers always arrive with a point.
    """
    marks = {
        match[1]
        for cell in cells
        if (match := FRACTION.fullmatch(cell))
        and cell.count(match[1]) == 1
        and not TWO_READINGS.fullmatch(cell)
    }
    if (separator, marks) in ((";", set()), ("", {","})):
        return ";"
    return marks.pop() if len(marks) == 1 else None


def is_share(column: str) -> bool:
    return column.startswith("isolated") or column.endswith(("_confluence", "_wound_density"))


def parse_number(cell: str, mark: str | None = None, column: str = "", whole: bool = False) -> float:
    """One cell's value, or a ValueError that says what to type. `mark` comes from `decimal_mark`."""
    text = unicodedata.normalize("NFKC", cell).casefold().replace("−", "-").replace("’", "'").lstrip("'")
    if text in MISSING:
        return math.nan
    fault = ValueError(f"'{cell}' is not a number. Type a plain number, or leave the cell empty.")
    match = NUMBER.fullmatch(text)
    if not match:
        raise fault
    digits, exponent, unit = match[1], match[2] or "", match[3]
    is_percentage = unit == "%" and is_share(column)
    if unit and not is_percentage and unit not in UNITS.get(column[column.rfind("_") :], ()):
        raise fault
    if (either := TWO_READINGS.fullmatch(digits)) and not exponent:
        if _groups_thousands(cell, either[1], mark, whole):
            digits = digits.replace(either[1], "")
    elif not either and (grouped := GROUPED.fullmatch(digits)):
        digits = digits.replace(grouped[1], "")
    try:
        value = float(digits.replace(",", ".") + exponent)
    except ValueError:
        raise fault from None
    if math.isinf(value):
        raise fault
    return value / 100 if is_percentage else value


def _groups_thousands(cell: str, sign: str, mark: str | None, whole: bool) -> bool:
    if whole:
        if sign != mark and (sign == "," or mark in (",", ";")):
            return True
    elif sign == ".":
        if mark != ",":
            return False
    elif mark is not None:
        return mark == "."
    raise ValueError(
        f"'{cell}' could mean {cell.replace(sign, '')} or a fraction. Leave out the thousands separator, "
        f"or write the fraction as {cell.replace(sign, '.')}0."
    )


def parse_numbers(
    cells: NDArray[Any], mark: str | None, column: str, whole: bool
) -> tuple[NDArray[np.float64], dict[int, str]]:
    """A column's values, with NaN for empty and faulty cells, and each fault by its row."""
    values = np.full(len(cells), np.nan)
    if not whole:
        # Nearly all cells of a long column are plain, and convert at once.
        usual, other = (",", ".") if mark in (",", ";") else (".", ",")
        plain = (np.strings.find(cells, other) < 0) & (np.strings.find(cells, "_") < 0)
        plain &= np.strings.isdigit(np.strings.slice(cells, -1, None))
        with suppress(ValueError):
            chosen = cells[plain]
            values[plain] = (np.strings.replace(chosen, ",", ".") if usual == "," else chosen).astype(float)
    faults = {}
    rows = np.flatnonzero(~np.isfinite(values) & (cells != ""))
    for row, cell in zip(rows.tolist(), cells[rows].tolist(), strict=True):
        try:
            values[row] = parse_number(cell, mark, column, whole)
        except ValueError as fault:
            values[row], faults[row] = np.nan, str(fault)
    return values, faults
