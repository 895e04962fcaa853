"""The base of every typed input, and pydantic's complaints put into plain words."""

import math
import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails, PydanticKnownError

from cellabc.inputs.numbers import TWO_READINGS, parse_number

Where = tuple[str | int, ...]

SECTION = "be a section of indented 'name: value' lines"
LIST = "be a list in [square brackets]"
DEMANDS = {
    "string_type": "be text",
    "float_type": "be a number",
    "int_type": "be a whole number",
    "int_from_float": "be a whole number",
    "int_parsing_size": "be a smaller number",
    "finite_number": "be a finite number",
    "bool_type": "be true or false",
    "bool_parsing": "be true or false",
    "tuple_type": LIST,
    "list_type": LIST,
    "dict_type": SECTION,
    "model_type": SECTION,
    "greater_than_equal": "be at least {ge:.10g}",
    "less_than_equal": "be at most {le:.10g}",
    "greater_than": "be above {gt:.10g}",
    "less_than": "be below {lt:.10g}",
    "too_short": "have at least {min_length} entries",
    "too_long": "have at most {max_length} entries",
    "literal_error": "be {expected}",
}


class Checked(BaseModel):
    """Input that has passed its checks, and cannot change afterwards."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True, defer_build=True
    )


def _as_number(whole: bool) -> BeforeValidator:
    """Text counts as in a table's cell, such as "0,04" or "17 µm"; true and false are no numbers."""

    def read(value: Any, info: ValidationInfo) -> Any:
        if not isinstance(value, str | bool):
            return value
        text = re.sub(r"_(?=\d{3}(?!\d))", "", str(value).strip())
        # A float would round a long seed.
        if whole and text.isdecimal():
            return int(text)
        if re.fullmatch(r"[\d.]+(:[\d.]+)+", text):
            raise ValueError(f"'{text}' is a clock time. Type a plain number, such as 1.5 for 1:30.")
        try:
            number = parse_number(text, column=info.field_name or "", whole=whole)
        except ValueError:
            if TWO_READINGS.fullmatch(text):
                raise
            number = math.nan
        if math.isnan(number):
            raise PydanticKnownError("int_type" if whole else "float_type")
        return number

    return BeforeValidator(read)


Number = Annotated[float, _as_number(whole=False)]
Whole = Annotated[int, _as_number(whole=True)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]


def faults(error: ValidationError) -> Iterator[tuple[Where, str]]:
    """Where each fault lies, and a sentence about it, such as "it is -1 but must be at least 0."

    A validator's own ValueError is passed on as it is worded.
    """
    for found in error.errors():
        # A faulty entry is not counted, which would make a list of the right length seem short.
        if found["type"] != "too_short" or len(found["input"]) < found["ctx"]["min_length"]:
            yield found["loc"], _sentence(found)


def _sentence(found: ErrorDetails) -> str:
    kind, details, value = found["type"], found.get("ctx", {}), found["input"]
    if kind == "missing":
        return "it is empty. Fill it in."
    if kind == "value_error":
        return str(details["error"])
    if kind not in DEMANDS:
        return f"{found['msg']}."
    demand = DEMANDS[kind].format(**details)
    if kind == "literal_error":
        demand = demand.replace("'", "")
    # Numbers from a config file arrive as text, and are shown as they were typed.
    shown = re.sub(r"'(-?[\d.]+)'", r"\1", repr(value))
    return f"it is {'empty' if value is None else shown} but must {demand}."
