"""Pixel sizes in µm, from the units and resolutions that image files state."""

import math
import re

INCH_UM = 25_400
# Case folding turns the micro sign into Greek mu, and both signs for the ångström into one.
UNITS_UM = {"pm": 1e-6, "å": 1e-4, "in": INCH_UM, "micron": 1.0, "um": 1.0} | {
    name: size
    for symbol, prefix, size in (
        ("n", "nano", 1e-3),
        ("μ", "micro", 1.0),
        ("m", "milli", 1e3),
        ("c", "centi", 1e4),
        ("d", "deci", 1e5),
        ("", "", 1e6),
    )
    for name in (f"{symbol}m", f"{prefix}meter", f"{prefix}metre")
}
SCREEN_AND_PRINT_DPI = (72, 96, 150, 300)


def pixel_from_length(length: float, unit: str) -> float | None:
    """None for a unit that is no length, and for a screen's resolution that a converter turned into one."""
    # ImageJ writes what is not ASCII as Java does.
    unit = re.sub(r"\\u([0-9a-fA-F]{4})", lambda code: chr(int(code[1], 16)), unit)
    size = length * UNITS_UM.get(unit.strip().casefold().removesuffix("s"), 0)
    stamped = any(math.isclose(size * dpi, INCH_UM, rel_tol=2e-4) for dpi in SCREEN_AND_PRINT_DPI)
    return size if 0 < size < math.inf and not stamped else None


def pixel_from_dpi(dpi: float) -> float | None:
    """Programs stamp low or round resolutions on any picture, so those say nothing of the specimen."""
    stamped = any(math.isclose(dpi, usual, rel_tol=0.002) for usual in range(400, 1201, 20))
    return INCH_UM / float(dpi) if dpi >= 400 and not stamped else None
