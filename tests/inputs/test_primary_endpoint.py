import pytest

from cellabc.errors import InputError
from cellabc.inputs.config import Config
from cellabc.study.project import load_project


@pytest.fixture
def load_analyses(tmp_path):
    rows = [f"A1,control,scratch,{time_h},{width_um}" for time_h, width_um in ((0, 600), (24.2, 300))]
    (tmp_path / "sheet.csv").write_text("\n".join(["well,condition,assay,time_h,gap_width_um", *rows]))
    settings = {"samples": str(tmp_path / "sheet.csv"), "results": str(tmp_path / "results")}
    return lambda **analyses: load_project(settings | {"analyses": analyses}).config.analyses


@pytest.mark.parametrize("typed", [0.99, 99, "99%", "99 %", "0,99"])
def test_the_confidence_level_is_read_as_typed(load_analyses, typed):
    assert load_analyses(confidence_level=typed).confidence_level == pytest.approx(0.99)


@pytest.mark.parametrize("typed", ["Front speed", {"quantity": "FRONT_SPEED", "time_h": "24 h"}])
def test_the_primary_endpoint_is_read_as_typed_and_survives_snakemakes_config(load_analyses, typed):
    analyses = load_analyses(primary=typed)
    assert analyses.primary.quantity == "front_speed"
    assert Config.model_validate(Config(analyses=analyses).as_dict()).analyses == analyses


@pytest.mark.parametrize(
    ("analyses", "message"),
    [
        ({"confidence_level": 0.05}, "'analyses.confidence_level': it is 5%.*write 0.95"),
        ({"confidence_level": 1}, "'analyses.confidence_level': it is 100%"),
        ({"primary": {"quantity": "closur"}}, "'analyses.primary.quantity'.*'closure'"),
        ({"primary": {"quantity": "closure", "time": 24}}, "'analyses.primary.time'.*time_h"),
        ({"primary": {"quantity": "closure", "time_h": 12}}, "not measured at 12 h. Choose from 24.2"),
        ({"primary": {"time_h": 24}}, "needs a 'quantity'"),
        ({"primary": "radius"}, "'radius' needs barrier wells"),
        ({"primary": "bias"}, "needs a track sheet with a 'wound'"),
        ({"primary": {"quantity": "D", "time_h": 24}}, "'D' is compared over the whole time"),
    ],
)
def test_a_setting_that_cannot_be_met_is_refused_with_its_remedy(load_analyses, analyses, message):
    with pytest.raises(InputError, match=message):
        load_analyses(**analyses)
