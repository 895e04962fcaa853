"""Wells named by their place on a plate, such as B7."""

import re

PLACE = re.compile(r"(?<![^\W_])([A-P])[ /_-]?0*([1-9]|1\d|2[0-4])(?![^\W_])", re.IGNORECASE)


def plain_well(name: str) -> str:
    """B7 for "b07" or "B/7"; any other name as it is."""
    match = PLACE.fullmatch(name)
    return f"{match[1].upper()}{match[2]}" if match else name


def well_in(text: str) -> str | None:
    """The well in a label such as "B07-Site_0" or "HT1080 (B7)"."""
    found = list(PLACE.finditer(text))
    return plain_well(found[-1][0]) if found else None


def plate_place(name: str) -> tuple[int, int] | None:
    """The row and column, from 0, of a well such as B7 or "B7 (plate 2)"."""
    match = PLACE.fullmatch(name.partition(" (")[0])
    return (ord(match[1].upper()) - ord("A"), int(match[2]) - 1) if match else None
