"""The sheet's doses: their numbers in one unit, and the dose–response curve that each belongs to."""

import math
import re
import unicodedata
from contextlib import suppress

from cellabc.inputs.batches import Cells, rows_by
from cellabc.inputs.design_columns import role
from cellabc.inputs.numbers import MISSING, parse_number
from cellabc.inputs.tables import Table

DOSE_COLUMN = re.compile(r"(dose|conc|concentration)(_([munpf]?m|[munp]?g_[mu]?l|gy|i?u_ml))?")
CONTROL = re.compile(
    r"con|ctl|ctrl?|cntrl|control|untreated|veh|vehicle|dmso|mock|wt|wild.?type|0+([.,]0+)?", re.IGNORECASE
)
AMOUNT = re.compile(
    r"(?<![^\W_])(\d[\d.,]*(?:e[+-]?\d+)?|\.\d+) ?([^\W\d_]+(?:/[^\W\d_]+)?|%)?", re.IGNORECASE
)
CONCENTRATION = re.compile(r"([mμunpf]?)(m|g/ml)", re.IGNORECASE)
PREFIXES = {"": 1, "m": 1e-3, "μ": 1e-6, "u": 1e-6, "n": 1e-9, "p": 1e-12, "f": 1e-15}


def dose_in(name: str) -> str | None:
    """The concentration in a name such as "drug 10 µM". In "8 µm pores" there is none."""
    found = [
        match[0]
        for match in AMOUNT.finditer(name)
        if _kind_and_size(unit := match[2] or "")[0] != unit and not unit.endswith("m")
    ]
    return found[0] if len(found) == 1 else None


def settle_doses(rows: list[Cells], table: Table) -> None:
    """Give each row its well's `dose`, and each dose of a condition a `condition` of its own.

    A dose that is no number, such as "high", still sets conditions apart, but lies on no curve.
    """
    column = min(filter(DOSE_COLUMN.fullmatch, table.columns), key=lambda name: name != "dose", default=None)
    if column is None:
        return
    header_unit = re.sub(r"^[^\W_]+|[\s_()\[\]]", "", table.names[column])
    for well in rows_by(rows, lambda row: row.get("well")).values():
        for row in well:
            # A table of counts names its wells as they were typed.
            row.setdefault("as_typed", {}).update(
                {name: row[name] for name in (column, "condition") if name in row}
            )
        typed = dict.fromkeys(row.pop(column) for row in well if column in row)
        unit = well[0].get("dose_unit", header_unit)
        amounts = {_amount(text, unit, table): text for text in typed if text.casefold() not in MISSING}
        # A drug may be added after the first image.
        given = {amount: text for amount, text in amounts.items() if amount[0] != 0} or amounts
        for row in well if given else ():
            row["dose_text"] = ", ".join(given.values())
            if len(given) == 1 and (amount := next(iter(given)))[0] is not None:
                row["dose"], row["dose_unit"] = amount
    _convert_units([row for row in rows if row.get("dose")])
    named = [row for row in rows if "condition" in row]
    _name_curves(
        [row for row in named if "dose" in row],
        [c for c in table.columns if role(c) == "treatment" and c not in (column, "dose_unit")],
    )
    for condition, same in rows_by(named, lambda row: row["condition"]).items():
        by_dose = rows_by(
            same, lambda row: (row["dose"], row["dose_unit"]) if "dose" in row else row.get("dose_text")
        )
        for alike in by_dose.values() if len(by_dose) > 1 else ():
            for row in alike if alike[0].get("dose", "dose_text" in alike[0]) else ():
                row["typed_condition"] = condition
                row["condition"] = f"{condition} {alike[0]['dose_text']}"


def _amount(text: str, header_unit: str, table: Table) -> tuple[float | None, str]:
    if CONTROL.fullmatch(text):
        return 0, ""
    if match := AMOUNT.fullmatch(unicodedata.normalize("NFKC", text)):
        with suppress(ValueError):
            value = parse_number(match[1], table.decimal_mark)
            return value, (match[2] or header_unit) if value else ""
    return None, text


def _kind_and_size(unit: str) -> tuple[str, float]:
    match = CONCENTRATION.fullmatch(unicodedata.normalize("NFKC", unit))
    return (f"per {match[2].casefold()}", PREFIXES[match[1].casefold()]) if match else (unit, 1)


def _convert_units(rows: list[Cells]) -> None:
    """100 nM beside 1 and 10 µM is 0.1 µM."""
    for alike in rows_by(rows, lambda row: _kind_and_size(row["dose_unit"])[0]).values():
        by_size = rows_by((row["dose_unit"] for row in alike), _kind_and_size)
        unit = max(by_size.values(), key=len)[0]
        for row in alike:
            dose = row["dose"] * _kind_and_size(row["dose_unit"])[1] / _kind_and_size(unit)[1]
            row["dose"], row["dose_unit"] = float(f"{dose:.12g}"), unit


def _name_curves(rows: list[Cells], treatments: list[str]) -> None:
    """A curve holds the wells that differ only in dose: "drug 1" and "drug 10", or "low" and "high"."""

    def others(row: Cells) -> tuple[str, ...]:
        return tuple(row[column] for column in treatments if column in row)

    for row in rows:
        row["curve"] = ", ".join(dict.fromkeys(filter(None, [_without_dose(row), *others(row)])))
    dosed = rows_by((row for row in rows if row["dose"]), lambda row: row["curve"])
    lone = [same[0] for same in dosed.values() if len({row["dose"] for row in same}) == 1]
    for shared, firsts in rows_by(lone, others).items():
        if len({row["dose"] for row in firsts}) == len(firsts) > 1:
            for row in [row for first in firsts for row in dosed[first["curve"]]]:
                row["curve"] = ", ".join(shared)


def _without_dose(row: Cells) -> str:
    def dropped(match: re.Match[str]) -> str:
        typed = AMOUNT.match(row["dose_text"])
        with suppress(ValueError):
            if (typed and typed[1] == match[1]) or math.isclose(parse_number(match[1]), row["dose"]):
                return ""
        return match[0]

    return " ".join(AMOUNT.sub(dropped, row["condition"]).split()).strip(" _-,.()")
