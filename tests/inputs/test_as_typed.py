import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from snakemake.cli import parse_config
from snakemake.common.configfile import load_configfile
from snakemake.utils import update_config

from cellabc.cli import main
from cellabc.inputs.as_typed import as_typed
from cellabc.inputs.settings import check_settings


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*texts, arguments=()):
    """The config and its problems, from files and --config as Snakemake merges them."""
    merged, paths = {}, [Path(f"{number}.yaml") for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text, encoding="utf-8")
        update_config(merged, load_configfile(path))
    update_config(merged, parse_config(arguments))
    typed, problems = as_typed(merged, paths, arguments)
    config, more, _ = check_settings(typed)
    return config, problems + more


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("walk: {windows_um: [[000, 050], [050, 100]]}", "walk: {windows_um: [[0, 50], [50, 100]]}"),
        ("walk: {windows_um: [[5,100],[50,150]]}", "walk: {windows_um: [[5, 100], [50, 150]]}"),
        (
            "barrier: {region_left_edges_um: [-900,180,540]}",
            "barrier: {region_left_edges_um: [-900, 180, 540]}",
        ),
        ("seed: 010", "seed: 10"),
        ("inference: {budget: 1_000, reuse: off}", "inference: {budget: 1000, reuse: false}"),
        ("lattice: {time_step_h: 1.125}", "lattice: {time_step_h: 1.125e+0}"),
        ("results: 2024-05-03\ndata_dir: 2024.10", "results: '2024-05-03'\ndata_dir: '2024.10'"),
        (
            "validation: &few {particles: 0100}\ninference: {<<: *few}",
            "{validation: &a {particles: 100}, inference: *a}",
        ),
        ('{"analyses": {"control": 0.10}, "seed": 1e3}', "{analyses: {control: '0.10'}, seed: 1000}"),
    ],
)
def test_a_value_is_read_as_typed(typed, plain):
    expected, problems = check_settings(yaml.safe_load(plain))[:2]
    assert read(typed) == (expected, problems) == (expected, [])


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=40)
@given(
    st.from_regex(r"[0-9][0-9._]{0,4}[0-9]", fullmatch=True)
    | st.sampled_from(["no", "On", "TRUE", "None", "1:10", "0x1F", "+1", "2024-05-03", ".nan"])
)
def test_a_condition_keeps_its_name(name):
    config, problems = read(f"analyses:\n  control: {name}\n  sequential_priors:\n    {name}: {name}\n")
    assert (config.analyses.control, config.analyses.sequential_priors, problems) == (name, {name: name}, [])


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("analyses: {fit_until_h: 24:00}", "'analyses.fit_until_h': '24:00' is a clock time"),
        ("walk: {periods_h: [[1, 6:30]]}", "'walk.periods_h.0.1': '6:30' is a clock time"),
        ("seed: 0x10", "'seed': it is '0x10' but must be a whole number"),
        ("seed: yes", "'seed': it is 'yes' but must be a whole number"),
        ("seed: 1.5", "'seed': it is 1.5 but must be a whole number"),
        ("parameters: {D: [0, .inf]}", "'parameters.D.1': it is '.inf' but must be a number"),
        ("inference: {budget: 3.000}", "'3.000' could mean 3000 or a fraction"),
        ("barrier:\n  radius_um: 3,186", "'3,186' could mean 3186 or a fraction"),
        (
            "lattice: {spacing_um: 17,5}",
            "'lattice.5': there is no such setting. If it is the end of a number",
        ),
        (
            "barrier:\n  region_left_edges_um: [-3,168, -2,106]",
            "0.yaml, line 2: '-3,168' could be one number",
        ),
        ("barrier: {region_left_edges_um: [-3,168,-702,0]}", "'-3,168' could be one number"),
        ("barrier: {region_left_edges_um: [1,404]}", "'1,404' could be one number"),
        ("analyses: {period_ends_h: [12,5, 24]}", "'12,5' could be one number"),
        ("analyses: {sequential_priors: {0.1: a, 0.10: b}}", "cannot tell 0.10 from 0.1"),
        (
            "analyses: {sequential_priors: {a: }}",
            "'analyses.sequential_priors.a': it is empty but must be text",
        ),
        ("lattice: {spacing_um: 12, spacing_um: 13}", "'spacing_um' is already set on line 1"),
        ("walk: {methods: [abc, ABC]}", "'walk.methods': an entry is given twice"),
        ("on: 1", "'on': there is no such setting"),
    ],
)
def test_what_cannot_be_read_as_typed_is_refused_with_its_place(typed, message):
    (problem,) = read(typed)[1]
    assert message in problem


def test_the_last_source_wins_though_yaml_made_them_alike():
    assert read("seed: 010", "seed: 8")[0].seed == 8
    assert read("seed: 8", "seed: 010")[0].seed == 10
    assert read("seed: 010", arguments=["seed=8"])[0].seed == 8


def test_arguments_are_read_as_typed():
    config, problems = read(arguments=["results=007", "data_dir=1.10", "analyses={control: 0.10}"])
    assert (config.results, config.data_dir, config.analyses.control, problems) == ("007", "1.10", "0.10", [])
    (problem,) = read(arguments=["barrier={region_left_edges_um: [-3,168, 0]}"])[1]
    assert "--config barrier: '-3,168' could be one number" in problem


def test_the_check_and_snakemake_read_alike(capsys):
    main(["init", "."])
    Path("mine.yaml").write_text("analyses: {control: 0.10}\nwalk: {periods_h: [[1:00, 6]]}\n")
    assert main(["check", "--configfile", "mine.yaml"]) == 1
    problems = capsys.readouterr().err.splitlines()
    assert "'1:00' is a clock time" in problems[0] and "no condition '0.10'" in problems[1]
    command = [
        sys.executable,
        "-m",
        "snakemake",
        "-n",
        "--configfile",
        "mine.yaml",
        "--config",
        "data_dir=01",
    ]
    plan = subprocess.run(command, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert all(problem in plan.stdout for problem in [*problems, "there is no folder 01."]), plan.stdout
