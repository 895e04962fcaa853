"""From the settings that a user gave to a Config, with every fault named."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

from pydantic import ValidationError

from cellabc.inputs.config import Block, Config
from cellabc.inputs.tables import key, nearest
from cellabc.inputs.validation import Where, faults


def check_settings(settings: Mapping[str, Any]) -> tuple[Config, list[str], set[str]]:
    """The config, the problems, and the top-level settings that they touch.

    A faulty setting is replaced by its default, so that the checks that do not rest on it can go on.
    """
    sound = deepcopy(dict(settings))
    try:
        return Config.model_validate(sound), [], set()
    except ValidationError as error:
        found = [(where, _unknown_name(where) or fault) for where, fault in faults(error)]
    for where, _ in found:
        _remove(sound, where)
    problems = [setting_problem(".".join(map(str, where)), fault) for where, fault in found]
    return Config.model_validate(sound), problems, {str(where[0]) for where, _ in found}


def setting_problem(setting: str, fault: str) -> str:
    return f"config, setting '{setting}': {fault}"


def _remove(section: dict[Any, Any], where: Where) -> None:
    """pydantic names a key that is neither text nor a whole number by its text."""
    for name in [name for name in section if where[0] in (name, str(name), repr(name))]:
        if where[1:] not in ((), ("[key]",)) and isinstance(section[name], dict):
            _remove(section[name], where[1:])
        else:
            del section[name]


def _entries(block: Any) -> dict[str, Any]:
    """A block's defaults by the names that users type; nothing for a single setting."""
    fields = type(block).model_fields if isinstance(block, Block) else {}
    return {field.alias or name: field.default for name, field in fields.items()}


def _unknown_name(where: Where) -> str | None:
    siblings = _entries(Config())
    for name in map(str, where):
        if siblings and name not in siblings:
            return f"there is no such setting.{_hint(name, siblings)}"
        siblings = _entries(siblings.get(name))
    return None


def _hint(name: str, siblings: dict[str, Any]) -> str:
    if name.isdecimal():
        return " If it is the end of a number, write that number without a comma."
    for section, block in _entries(Config()).items():
        if name == section:
            return " It belongs at the top level, without indentation."
        if name in _entries(block) and key(name) not in map(key, siblings):
            return f" It belongs, indented, under '{section}:'."
    return nearest(name, siblings) or f" Choose from {', '.join(siblings)}."
