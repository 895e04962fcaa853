"""What files' names say, by a pattern such as "{condition}_{replicate}_{time_h}h.tif"."""

import re
from collections.abc import Iterable

from cellabc.errors import InputError
from cellabc.inputs.design_columns import role
from cellabc.inputs.plate_map import is_column
from cellabc.inputs.sample import COLUMNS
from cellabc.inputs.tables import label, nearest

# These add up, as in Incucyte's 01d04h30m.
TIME_FIELDS = {"time_d": 24, "time_h": 1, "time_min": 1 / 60}
NUMBERED = (*TIME_FIELDS, "frame")
NUMBER, WORD = r"(?<!\d)\d+(?:[.,]\d+)?", r"[^\W_]+"
Fields = dict[str, str]


def match_names(pattern: str, names: Iterable[str]) -> dict[str, Fields]:
    """The fields of each name that matches, whatever its letter case. A * stands for any text.

    "a.1.5h" may be a at 1.5 h or a.1 at 5 h. The reading is taken that makes fewer wells, or more starts.
    """
    parts = re.split(r"\{([^{}]*)\}", pattern.replace("\\", "/"))
    for field in parts[1::2]:
        if not (field.isidentifier() and (field in NUMBERED or is_column(field))):
            hint = nearest(field, [*NUMBERED, "replicate", *COLUMNS])
            raise InputError(
                f"The pattern's {{{field}}} is no column of the sheet.{hint} Use * for text to pass over."
            )
    names = list(names)
    readings = [_read(parts, names, text) for text in ("[^/]+?", "[^/]+")]
    return min(readings, key=_oddness)


def _read(parts: list[str], names: list[str], text: str) -> dict[str, Fields]:
    # A replicate is one word if it can be, so that a condition may hold the separator.
    forms = [re.compile(_expression(parts, text, short), re.IGNORECASE) for short in (WORD, text)]
    matches = {name: forms[0].fullmatch(name) or forms[1].fullmatch(name) for name in names}
    return {
        name: {field: label(value) for field, value in match.groupdict().items()}
        for name, match in matches.items()
        if match
    }


def _expression(parts: list[str], text: str, short: str) -> str:
    pieces = []
    for place, part in enumerate(parts):
        if place % 2 == 0:
            pieces.append("[^/]*?".join(map(re.escape, part.split("*"))))
        elif part in parts[1:place:2]:
            pieces.append(f"(?P={part})")
        else:
            is_short = part in ("well", "field") or role(part) == "replicate"
            pieces.append(f"(?P<{part}>{NUMBER if part in NUMBERED else short if is_short else text})")
    return "".join(pieces)


def _oddness(found: dict[str, Fields]) -> tuple[int, int]:
    wells = {tuple(fields[name] for name in fields if name not in NUMBERED) for fields in found.values()}
    return len(wells), sum(bool(fields.get("time_h", "").strip("0.,")) for fields in found.values())
