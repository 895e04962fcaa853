import pytest

from cellabc.errors import InputError
from cellabc.inputs.config import Config
from cellabc.study.project import load_project


def test_guesses_need_no_sheet_and_are_read_as_typed():
    plan = {
        "effect": "12,5 %",
        "direction": " Higher",
        "well_cv": {"Front speed": "15%"},
        "animal_cv": {"Speed": "0,2"},
    }
    config = load_project({"plan": plan | {"batch_cv": None}}).config
    assert config.plan.ratio == 1.125
    assert config.plan.guesses == {("front_speed", "well"): 0.15, ("speed", "animal"): 0.2}
    assert Config.model_validate(config.as_dict()).plan == config.plan


@pytest.mark.parametrize(
    ("plan", "message"),
    [
        ({}, "nothing to analyse.*plan.well_cv"),
        ({"effect": 25}, "'plan.effect': it is 2500%.*25% or 0.25"),
        ({"effect": "100%"}, "'plan.effect': a fall of 100% leaves nothing"),
        ({"effect": "-25%"}, "'plan.effect'.*'plan.direction'"),
        ({"effect": 0}, "'plan.effect'.*above 0"),
        ({"effect": "big%"}, "'plan.effect'.*must be a number"),
        ({"direction": "down"}, "must be lower or higher"),
        ({"conditions": 1}, "must be at least 2"),
        ({"well_cv": 15}, "'plan.well_cv': it is 1500%"),
        ({"well_cv": "nan"}, "'plan.well_cv'.*number"),
        ({"well_cv": [0.1, 0.2]}, "'plan.well_cv'.*number"),
        ({"well_cv": {"frontsped": 0.1}}, "Did you mean 'front_speed'"),
        ({"well_cv": {"closure": 1, 5: None}}, "end of a number"),
        ({"well_cv": {"closure": 0}}, "'plan.well_cv.closure'.*above 0"),
        ({"animal_cv": {"radius": 0.1}}, "Choose from bias, speed, persistence"),
    ],
)
def test_a_bad_setting_gets_one_message(plan, message):
    with pytest.raises(InputError, match=message) as caught:
        load_project({"plan": plan})
    assert len(caught.value.problems) == 1
