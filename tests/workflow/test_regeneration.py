"""Every test of the default run is here, so that only one worker makes it."""

import os
import re
from contextlib import contextmanager

import numpy as np
import pandas as pd

INFERENCE = {
    "pilot_abc",
    "simulate_training",
    "stepwise_regression",
    "estimate_covariance",
    "final_asmc",
}


@contextmanager
def appended(path, text):
    content, state = path.read_bytes(), path.stat()
    path.write_bytes(content + text.encode())
    try:
        yield
    finally:
        path.write_bytes(content)
        os.utime(path, ns=(state.st_atime_ns, state.st_mtime_ns))


def refitted(jobs):
    return {"/".join(outputs.split("/")[2:4]) for rule, outputs in jobs if rule in INFERENCE}


def test_the_default_run_finds_the_true_values_of_every_branch(finished):
    table = pd.read_csv(finished.folder / "results/tables/posteriors.tsv", sep="\t")
    assert {"first_look", "uniform", "joint", "sequential", "walk_moments", "walk_exact", "walk_abc"} == set(
        table["analysis"]
    )
    assert not table.duplicated(["analysis", "condition", "period", "parameter"]).any()
    assert (table["data"] == "synthetic").all() and table["verdict"].notna().all()
    colonies = table[table["parameter"].isin(["D", "q", "lambda"])].dropna(subset="truth")
    assert len(colonies) > 20 and (np.abs(colonies["mean"] - colonies["truth"]) < 4 * colonies["sd"]).all()


def test_the_default_run_leaves_a_summary_that_its_tables_bear_out(finished, read_summary):
    said = read_summary(finished.folder / "results")
    assert said["numbers"] > 20 and said["page"].find(id="synthetic")
    assert len(said["page"].select("#found .lead")) == 1 and said["page"].select("#model figure")
    assert len(said["found"]) <= 6
    figures = list(finished.folder.glob("results/figures/summary/*.svg"))
    assert figures and all("Synthetic data" in path.read_text(encoding="utf-8") for path in figures)
    assert re.search("Vo et al.*Jones et al", said["page"].find(id="paragraph").text, re.S)


def test_the_default_run_plans_from_its_readouts_fits_and_animals(finished):
    table = finished.table("plan")
    assert {"cell_count", "D", "speed"} <= set(table["quantity"])
    assert set(table["data"]) == {"synthetic"} and set(table["variation"]) == {"run"}


def test_a_second_run_does_nothing(finished):
    assert finished.pending() == []


def test_a_change_of_style_redraws_every_figure_and_does_nothing_else(finished):
    with appended(finished.folder / "workflow/cellabc/report/style.py", "# edited\n"):
        jobs = finished.pending()
    outputs = {path for _, paths in jobs for path in paths.split(", ")}
    figures = {
        str(path.relative_to(finished.folder))
        for path in (finished.folder / "results/figures").rglob("*.p??")
        if path.parent.name != "summary"
    }
    assert figures and outputs == figures | {"results/summary.html", "results/tables/summary.xlsx"}


def test_an_edited_template_rewrites_the_summary_alone(finished):
    with appended(finished.folder / "workflow/cellabc/report/summary/templates/page.css", "\n"):
        assert [rule for rule, _ in finished.pending()] == ["write_summary"]


def test_a_change_to_the_model_reruns_every_colony_fit_and_no_track_fit(finished):
    with appended(finished.folder / "workflow/cellabc/models/walk.py", "# edited\n"):
        jobs = finished.pending()
    assert len(refitted(jobs)) == 11
    assert not [outputs for _, outputs in jobs if outputs.startswith("results/tracks")]


def test_a_changed_image_reruns_only_the_fits_that_use_it(finished):
    (image,) = (finished.folder / "results/example").glob("u12a_*_colony.tif")
    with appended(image, "changed"):
        jobs = finished.pending()
    assert [rule for rule, _ in jobs if rule.startswith("segment")] == ["segment_colony"]
    assert all(name.startswith("untreated") for name in refitted(jobs))
    periods = {name.split("/")[1] for name in refitted(jobs)}
    assert periods == {
        f"{kind}_{hours}" for kind in ("uniform", "sequential") for hours in ("0-12h", "0-6-12h")
    }


def test_a_new_condition_is_fitted_and_the_others_are_left_alone(finished):
    row = "D1\tdrug\tbarrier\t6\t2000\tyes\texample:colony\texample:transect\n"
    with appended(finished.folder / "tests/tiny/samples.tsv", row):
        jobs = finished.pending()
    assert [name.split("_")[0] for name in refitted(jobs)] == ["drug"]
    assert sum(rule.startswith("segment") for rule, _ in jobs) == 2


def test_rewording_a_verdict_simulates_nothing(finished):
    with appended(finished.folder / "workflow/cellabc/report/verdicts.py", "# edited\n"):
        rules = {rule for rule, _ in finished.pending()}
    assert {"check_fit", "tabulate_walks"} < rules
    assert not rules & {*INFERENCE, "fit_walks", "study_walks", "simulate_snapshots"}
