from typing import Literal

import pytest
from pydantic import ValidationError

from cellabc.inputs.validation import Checked, Positive, Whole, faults


class Dish(Checked):
    width_um: Positive | None = None
    cells: Whole = 1
    coat: Literal["none", "collagen"] = "none"


def test_typed_numbers_are_read_as_in_a_table():
    assert Dish(width_um="0,5 µm", cells="20,000") == Dish(width_um=0.5, cells=20000)
    assert Dish(cells=str(2**60 + 1)).cells == 2**60 + 1


@pytest.mark.parametrize(
    ("name", "value", "sentence"),
    [
        ("width_um", 0, "it is 0 but must be above 0."),
        ("width_um", "wide", "it is 'wide' but must be a number."),
        ("width_um", float("inf"), "it is inf but must be a finite number."),
        ("cells", True, "it is True but must be a whole number."),
        ("cells", None, "it is empty but must be a whole number."),
        ("coat", "glass", "it is 'glass' but must be none or collagen."),
    ],
)
def test_a_fault_is_one_plain_sentence(name, value, sentence):
    with pytest.raises(ValidationError) as caught:
        Dish(**{name: value})
    assert list(faults(caught.value)) == [((name,), sentence)]
