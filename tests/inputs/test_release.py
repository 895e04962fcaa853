"""release_0_1/ holds the project that version 0.1 wrote, with that version's paper.yaml and examples.

Its stored/ holds a posterior that version 0.1 fitted to synthetic radii.
"""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import yaml

from cellabc import Posterior
from cellabc.inputs.as_typed import as_typed
from cellabc.inputs.samples import read_samples
from cellabc.inputs.settings import check_settings

RELEASE = Path(__file__).parent / "release_0_1"


@pytest.fixture(autouse=True)
def in_a_copy(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "project"))


def config_of(path, **other):
    typed, problems = as_typed(yaml.safe_load(Path(path).read_bytes()) | other, [path], [])
    config, more, _ = check_settings(typed)
    assert problems + more == []
    return config


def part_like(loaded, stated):
    if not isinstance(stated, dict):
        return loaded
    return {name: part_like(loaded[name], value) for name, value in stated.items()}


@pytest.mark.parametrize("name", ["config", "paper", "examples/mdck", "examples/neutrophils", "examples/pc3"])
def test_a_config_keeps_its_values(name):
    stated = yaml.safe_load(Path(f"config/{name}.yaml").read_bytes())
    if name == "paper":
        assert stated["inference"].pop("adjust") is False
        stated["inference"]["method"] = "paper"
    assert part_like(config_of(f"config/{name}.yaml").as_dict(), stated) == stated


@pytest.mark.parametrize("name", ["config", "examples/mdck", "examples/pc3"])
def test_a_sheet_keeps_its_wells(name):
    Path("measurements.csv").write_text("time_h,radius_um,cells,count_1\n0,1,2,3\n12,1,2,3\n24,1,2,3\n")
    config, problems = config_of(f"config/{name}.yaml", data_dir="."), []
    samples, _ = read_samples(config.samples, config, problems)
    assert problems == []
    with open(config.samples, encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    for sample, row in zip(samples, rows, strict=True):
        stated = {column: yaml.safe_load(cell or "") for column, cell in ({"batch": ""} | row).items()}
        assert part_like(sample.as_dict(), stated) == stated


def test_settings_of_the_former_engine_still_open():
    config = config_of(
        "config/config.yaml", inference={"adjust": "yes"}, calibration={"table": 8000, "experiments": 50}
    )
    assert (config.inference.method, config.calibration.experiments) == ("emulator", 50)


def test_the_project_runs_unchanged_and_finds_its_true_values():
    run = subprocess.run([sys.executable, "-m", "snakemake", "-c2"], text=True, capture_output=True)
    assert run.returncode == 0, run.stderr[-4000:]
    table = pd.read_csv("results/tables/posteriors.tsv", sep="\t")
    assert set(table["analysis"]) == {"first_look", "uniform"}
    assert ((table["mean"] - table["truth"]).abs() < 3.5 * table["sd"]).all()


def test_a_stored_posterior_opens_whole():
    posterior, stored = Posterior.load("stored/posterior.tsv"), pd.read_csv("stored/posterior.tsv", sep="\t")
    assert posterior.samples.assign(weight=posterior.weights).equals(stored)
    assert posterior.describe()["mean"][0] == pytest.approx(stored["D"] @ stored["weight"])
    assert posterior.info["method"] == "asmc" and posterior.simulations > 200
