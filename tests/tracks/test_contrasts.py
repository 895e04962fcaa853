import numpy as np
import pandas as pd
import pytest

from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.tracks.estimates import ALL_ANIMALS, mark_shared_directions
from cellabc.validation.synthetic_animals import Cells, summarised, synthetic_animal


@pytest.fixture(scope="module")
def tables():
    rng = np.random.default_rng(1)
    return summarised({name: [synthetic_animal(Cells(), rng) for _ in range(2)] for name in "abcd"})


def test_a_cell_type_without_the_named_control_gets_no_treatment_contrast(tables):
    labels = ("neutrophil", "control"), ("neutrophil", "A"), ("macrophage", "A"), ("macrophage", "B")
    relabelled = {
        group._replace(cell_type=cell_type, condition=condition): table
        for (group, table), (cell_type, condition) in zip(tables.items(), labels, strict=True)
    }
    contrasts = compare_tracks(list(relabelled), collect_animals(relabelled), "control")
    assert {contrast.reference.condition for contrast in contrasts if contrast.kind == "treatment"} == {
        "neutrophil, control"
    }


@pytest.mark.parametrize("control_name", ["a", "b"])
def test_a_side_without_a_wound_gives_a_flagged_contrast_of_attraction(tables, control_name):
    (control, control_table), (treated, treated_table), *_ = tables.items()
    pair = {
        control._replace(has_wound=False): control_table[control_table["parameter"] != "bias"],
        treated: treated_table,
    }
    contrasts = compare_tracks(list(pair), collect_animals(pair), control_name)
    (contrast,) = [contrast for contrast in contrasts if contrast.endpoint == "bias"]
    assert [flag.code for flag in contrast.flags] == ["no_wound"]


@pytest.mark.parametrize(
    ("directions_deg", "p_values", "is_expected"),
    [
        ([5, -10, 8], [1e-5] * 3, True),
        ([5, 120, -100], [1e-5] * 3, False),
        ([5, -10, 8], [1e-5, 0.2, 1e-5], False),
    ],
)
def test_three_animals_share_a_direction_if_each_shows_the_same(directions_deg, p_values, is_expected):
    table = pd.DataFrame(
        {"animal": [*"abc", ALL_ANIMALS], "direction_deg": [*directions_deg, 0], "p_value": [*p_values, 0.1]}
    )
    marked = mark_shared_directions(table.assign(group="cells"), 0.95)
    assert list(marked["is_shared"]) == [False, False, False, is_expected]
