"""Units of length and time, as programs spell them."""

from cellabc.inputs.tables import key

LENGTHS = {
    "um": ("um", "micron", "microns", "micrometer", "micrometre", "micrometers", "micrometres", "âum"),
    "px": ("px", "pix", "pixel", "pixels"),
    "nm": ("nm", "nanometer", "nanometre", "nanometers", "nanometres"),
    "mm": ("mm", "millimeter", "millimetre", "millimeters", "millimetres"),
    "cm": ("cm",),
    "inch": ("inch", "inches"),
}
# Inches are left out: they come from an image's print resolution, and not from the microscope.
MICRONS = {"um": 1.0, "nm": 1e-3, "mm": 1e3, "cm": 1e4}
SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        1e-6: ("us", "usec"),
        1e-3: ("ms", "msec", "millisec", "millisecond", "milliseconds"),
        1.0: ("s", "sec", "secs", "second", "seconds"),
        60.0: ("min", "mins", "minute", "minutes"),
        3600.0: ("h", "hr", "hrs", "hour", "hours"),
        86400.0: ("d", "day", "days"),
    }.items()
    for spelling in spellings
}


def length_unit(text: str) -> str | None:
    """The key in LENGTHS of the unit that `text` names; an unknown unit as it is spelt; None for no unit."""
    spelling = key(text)
    return next((unit for unit, spellings in LENGTHS.items() if spelling in spellings), spelling or None)
