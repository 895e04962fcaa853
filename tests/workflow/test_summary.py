"""The summary that runs leave. CELLABC_EXAMPLES=1 adds the examples on real data, which take minutes."""

import os
import re
import shlex
from contextlib import chdir

import pytest

from cellabc.cli import main
from cellabc.inputs.bundle import ROOT

SMALL = "inference={training: 400, pilot_batch: 60, particles: 600, enough_ess: 50, budget: 400}"
slow = pytest.mark.skipif(not os.environ.get("CELLABC_EXAMPLES"), reason="set CELLABC_EXAMPLES=1 to run it")


def test_fits_of_single_wells_make_no_finding(finished_lab, read_summary):
    said = read_summary(finished_lab.folder / "results")
    assert said["found"] and all("one well" in line for line in said["found"])
    chips = {chip.text for chip in said["page"].select("#found .chip")}
    assert "Of these wells alone" in chips and not chips & {"Higher", "Lower"}


def test_the_tutorial(new_lab, read_summary):
    """With its first two wells of each condition, to be quick."""
    new_lab.folder /= "practice"
    assert main(["init", str(new_lab.folder), "--images"]) == 0
    for image in new_lab.folder.glob("synthetic_images/*_[34]_*"):
        image.unlink()
    tutorial = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8")
    with chdir(new_lab.folder):
        assert main(shlex.split(re.search("^cellabc (scan .*)", tutorial, re.M)[1])) == 0
    new_lab.run("measure", "--cores", "2")
    said = read_summary(new_lab.folder / "results")
    assert (
        said["found"][0].startswith("Front speed over")
        and "lower in synthetic drug A than" in said["found"][0]
    )
    assert said["attention"][0] == "1 doubtful image was left out of all results."
    assert said["page"].find(id="synthetic")
    assert said["page"].select("main > section")[-1]["id"] == "advice"
    assert (
        "fits" in said["page"].find(id="not-run").text and not (new_lab.folder / "results/colonies").exists()
    )


@slow
def test_haemocytes(checkout, shared_data, read_summary):
    settings = f"data_dir={shared_data / 'haemocytes'}", "walk={methods: [moments]}"
    checkout.run("tracks", "--cores", "1", "--config", *settings, config="config/examples/haemocytes.yaml")
    said = read_summary(checkout.folder / "results/haemocytes")
    assert said["found"][0].startswith("Whether attraction in wounded differs from unwounded cannot be told")


@slow
def test_profiles(checkout, shared_data, read_summary):
    settings = f"data_dir={shared_data / 'scratch_profiles'}", SMALL
    checkout.run("--cores", "1", "--config", *settings, config="config/examples/profiles.yaml")
    said = read_summary(checkout.folder / "results/profiles")
    assert any(re.match("Growth rate.* lower in .*18000 cells", line) for line in said["found"])


@slow
def test_3t3(new_lab, shared_data, read_summary):
    new_lab.folder /= "3t3"
    scan = ["--pattern", "3t3.{dose}.0.5fbs.{time_h}h.{replicate}.jpg", "--pixel-size-um", "0.8"]
    assert main(["init", str(new_lab.folder)]) == 0
    assert main(["scan", str(shared_data / "scratch_3t3"), *scan, "--project", str(new_lab.folder)]) == 0
    for target in (["measure"], ["--config", SMALL]):
        new_lab.run(*target, "--cores", "1")
        said = read_summary(new_lab.folder / "results")
        assert re.match(r"Front speed over 0–24 h was .* lower in dose 250 than in con ", said["found"][0])
    assert any("only their edge was measured" in line for line in said["untold"])
