"""The contrasts that the readouts, the fits and the tracks each write, to be decided together."""

from collections.abc import Iterable

from pydantic import TypeAdapter

from cellabc.files import PathLike, read_json, write_json
from cellabc.statistics.contrasts import Contrast


def save_part(contrasts: Iterable[Contrast], path: PathLike) -> None:
    write_json(list(map(_convert_to_dict, contrasts)), path)


def load_parts(paths: Iterable[PathLike]) -> list[Contrast]:
    return TypeAdapter(list[Contrast]).validate_python([row for path in paths for row in read_json(path)])


def _convert_to_dict(value: object) -> object:
    """JSON would write named tuples as lists, which a person cannot read."""
    if not isinstance(value, tuple):
        return value
    items = list(map(_convert_to_dict, value))
    return dict(zip(value._fields, items, strict=True)) if hasattr(value, "_fields") else items
