from pathlib import Path

import pytest

from cellabc.study.analyses import chain_costs
from cellabc.study.plan import plan_analyses
from cellabc.study.project import load_project
from cellabc.study.samples import name_samples
from cellabc.validation.example import true_value

ROOT = Path(__file__).parents[2]
HEADER = "well,condition,assay,time_h,cells_seeded,proliferation,radius_um\n"
PAIRED = {"sequential_priors": {"untreated": "Mitomycin-C"}}


def plan(sheet, tmp_path, **settings):
    config = {
        "samples": str(sheet),
        "results": str(tmp_path),
        "example": str(ROOT / "resources/example.yaml"),
        **settings,
    }
    project = load_project(config)
    samples = name_samples(project.samples, tmp_path)
    return plan_analyses(list(samples.values()), project.config, {"perfect": True})


def typed_plan(rows, tmp_path, **settings):
    lines = [
        f"{well},{name},barrier,{time},20000,{'no' if name == 'arrested' else 'yes'},3200"
        for well, name, time in rows
    ]
    (tmp_path / "samples.csv").write_text(HEADER + "\n".join(lines))
    return plan(tmp_path / "samples.csv", tmp_path, **settings)


def outline(analyses):
    return [(a.kind, a.ends_h, "".join(sorted({sample.well for sample in a.samples}))) for a in analyses]


def test_the_example_has_the_papers_twenty_analyses(tmp_path):
    analyses = plan(ROOT / "config/samples.tsv", tmp_path, analyses=PAIRED)
    assert len({analysis.name for analysis in analyses}) == 20
    second_day = next(a for a in analyses if a.kind == "sequential" and a.ends_h == (24, 48))
    sources = [
        (source.kind, source.about.treatment, source.ends_h, list(names))
        for source, names in second_day.priors
    ]
    assert sources == [
        ("sequential", "untreated", (24,), ["D_earlier", "q_earlier", "lambda_earlier"]),
        ("uniform", "Mitomycin-C", (24, 48), ["D", "q"]),
    ]
    assert [period.label for period in second_day.periods] == ["24-48 h"]
    assert [len({record.well for record in group.records}) for group in second_day.fit.groups] == [9, 9]
    assert all(analysis.bench.perfect for analysis in analyses)


def test_real_wells_never_inherit_the_examples_perfect_bench(tmp_path):
    (analysis,) = typed_plan([("a", "x", 24)], tmp_path)
    assert not analysis.bench.perfect


def test_a_well_seen_in_two_periods_is_not_counted_twice(tmp_path):
    rows = [("a", "x", 0), ("a", "x", 10), ("a", "x", 20)]
    assert outline(typed_plan(rows, tmp_path)) == [("uniform", (20,), "a")]
    split = typed_plan(rows, tmp_path, analyses={"period_ends_h": [10, 20]})
    assert outline(split) == [("uniform", (10,), "a"), ("uniform", (20,), "a"), ("joint", (10, 20), "a")]


def test_rows_after_the_last_chosen_end_form_a_last_period(tmp_path):
    rows = [("a", "x", 0), ("a", "x", 10), ("a", "x", 20), ("a", "x", 30)]
    analyses = typed_plan(rows, tmp_path, analyses={"period_ends_h": [10]})
    assert outline(analyses) == [("uniform", (10,), "a"), ("uniform", (30,), "a"), ("joint", (10, 30), "a")]


def test_rows_after_the_fit_are_only_predicted(tmp_path):
    (analysis,) = typed_plan([("a", "x", 10), ("a", "x", 20)], tmp_path, analyses={"fit_until_h": 10})
    assert [[row.time_h for row in rows] for rows in (analysis.samples, analysis.later_samples)] == [
        [10],
        [20],
    ]


@pytest.mark.parametrize(("pairs", "expected"), [(None, []), ({"y": "arrested"}, ["y"])])
def test_only_the_conditions_named_are_paired(tmp_path, pairs, expected):
    rows = [("b", "y", 24), ("c", "arrested", 24)]
    analyses = typed_plan(rows, tmp_path, analyses={"sequential_priors": pairs})
    assert [analysis.about.treatment for analysis in analyses if analysis.kind == "sequential"] == expected


def test_a_fit_depends_on_neither_the_order_of_rows_nor_other_conditions(tmp_path):
    rows = [("a", "x", 24), ("b", "x", 24)]
    assert typed_plan(rows, tmp_path)[0].fit == typed_plan([("c", "y", 24), *rows[::-1]], tmp_path)[1].fit


def test_a_period_has_a_truth_only_where_the_value_holds_throughout():
    periods = [{"until_h": 24, "D": 1, "q": 5}, {"until_h": 48, "D": 2, "q": 5}]
    spans = [("D", 0, 24), ("D", 24, 72), ("D", 0, 48), ("q", 0, 48)]
    assert [true_value(periods, *span) for span in spans] == [1, 2, None, 5]


def test_a_fit_goes_before_those_that_wait_for_it_and_long_fits_before_short_ones(tmp_path):
    analyses = plan(ROOT / "config/samples.tsv", tmp_path, analyses=PAIRED)
    costs = chain_costs(analyses)
    assert all(costs[source.name] > costs[fit.name] for fit in analyses for source, _ in fit.priors)
    first_days = [fit for fit in analyses if fit.kind == "uniform" and fit.ends_h == (24,)]
    longest = max(first_days, key=lambda fit: costs[fit.name])
    assert longest.about.condition == "untreated, 30000 cells"


def test_a_missing_last_image_adds_no_period(tmp_path):
    rows = [(well, "x", time) for well in "abc" for time in (0, 10, 20)]
    assert outline(typed_plan(rows[:-1], tmp_path)) == [("uniform", (20,), "abc")]


def test_the_papers_method_takes_its_sources_as_priors_and_not_their_wells(tmp_path):
    rows, paired = [("a", "x", 24), ("c", "arrested", 24)], {"sequential_priors": {"x": "arrested"}}
    *_, sequential = typed_plan(rows, tmp_path, analyses=paired, inference={"method": "paper"})
    assert len(sequential.fit.groups) == 1 and [names for _, names in sequential.fit.priors] == [
        {"D": "D", "q": "q"}
    ]


def test_a_condition_without_colonies_at_0_h_takes_those_of_its_own_batch(tmp_path):
    lines = ["a,x,barrier,0,20000,yes,3200,one", "b,x,barrier,24,20000,yes,3300,one"]
    lines += ["c,y,barrier,24,20000,yes,3300,one", "d,z,barrier,24,20000,yes,3300,two"]
    (tmp_path / "samples.csv").write_text(HEADER.strip() + ",batch\n" + "\n".join(lines))
    analyses = plan(tmp_path / "samples.csv", tmp_path)
    assert ["".join(record.well for record in each.fit.groups[0].records) for each in analyses] == [
        "ab",
        "ac",
        "d",
    ]
    assert [each.assumed_radius_um for each in analyses] == [None, None, 3186]
