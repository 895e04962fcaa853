"""Which channels of a file show nuclei."""

import re
from typing import Any

from numpy.typing import NDArray

from cellabc.errors import InputError
from cellabc.imaging.filters import grey, is_blank
from cellabc.imaging.nuclei import merged_stains, typical_diameter_px
from cellabc.inputs.image_file import COLOURS, ImageFile, SeveralStains

DNA_STAIN = re.compile(r"dapi|hoechst|draq|h2b|sir.?dna", re.IGNORECASE)
TRANSMITTED = re.compile(r"phase|bright|trans|\b(dic|bf|ph\d?|tl)\b", re.IGNORECASE)
# Channels whose objects differ more than this in size do not all show nuclei.
SIZE_RATIO = 1.5


def nuclear_plane(file: ImageFile, channel: int | str | None) -> NDArray[Any]:
    """The channel, or several joined by "+". With none given: a named DNA stain, or else every stain."""
    if channel is not None:
        if "+" not in str(channel) or channel in file.names:
            return grey(file.plane(channel))
        return merged_stains([grey(file.plane(name)) for name in str(channel).split("+")])
    try:
        return grey(file.plane())
    except SeveralStains as error:
        choose = error.problems[0]
    names = file.names if file.palette is None else COLOURS
    numbers = [n for n, name in enumerate(names, 1) if DNA_STAIN.search(name)] or [
        n for n, name in enumerate(names, 1) if not TRANSMITTED.search(name)
    ]
    planes = [grey(file.plane(n if file.palette is None else names[n - 1])) for n in numbers]
    if len(planes) == 1:
        return planes[0]
    sizes = [typical_diameter_px(plane) for plane in planes if not is_blank(plane)]
    if not planes or (sizes and max(sizes) > SIZE_RATIO * min(sizes)):
        raise InputError(f"{choose} If the nuclei have several colours, name them all, as in 1+2.")
    return merged_stains(planes)
