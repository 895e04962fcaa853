import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from cellabc.inputs.config import ANIMAL_QUANTITIES, WELL_QUANTITIES, Analyses, Plan
from cellabc.report.advice import FITTED, TRACKED
from cellabc.report.walk_tables import QUOTED
from cellabc.statistics.comparisons import compare_estimates, compare_groups
from cellabc.statistics.estimates import Estimate
from cellabc.study.power import REPLICATES, Scatter, Subject, find_planned_level, simulate_curve
from cellabc.study.readouts import QUANTITIES
from cellabc.study.variation import from_animals, from_guesses, from_readouts, power_rows
from cellabc.tracks.groups import Group
from cellabc.tracks.windows import Window


def readouts(values, quantity="front_speed", **labels):
    """`values` has (batches, wells, times) for each condition."""
    rows = [
        {"group": name, "well": f"{name} {batch} {well}", "batch": str(batch), "time_h": 6.0 * (time + 1)}
        | {"treatment": name, "value": value, "compared_value": value, "note": "", "bound": "", "start_h": 0}
        for name, own in values.items()
        for (batch, well, time), value in np.ndenumerate(own)
    ]
    usual = {"assay": "scratch", "cells_seeded": 0, "dose": np.nan, "curve": "", "data": "synthetic"}
    return pd.DataFrame(rows).assign(quantity=quantity, unit=QUANTITIES[quantity].unit, **usual | labels)


def planned(table, conditions=None):
    return list(from_readouts(table, Analyses(), conditions))


def power(found, count):
    return next(row["power"] for row in power_rows(found, Plan(), 0.95, 1) if row["replicates"] == count)


def animals(means, se, quantity="speed"):
    def table(own):
        about = {"period": "all", "window": "all", "parameter": quantity, "se": se, "df": 30}
        counts = {"tracks": 30, "steps": 500, "drift_remains": False, "drift_shift": 0}
        return pd.DataFrame({"animal": list(own), "mean": list(own.values()), **about, **counts})

    return {
        Group("cells", name, True, True, True, 1, 0, (Window(),)): table(own) for name, own in means.items()
    }


def test_the_plan_knows_the_quantities_of_the_contrasts():
    assert set(WELL_QUANTITIES) == {*QUANTITIES, *FITTED}
    assert set(ANIMAL_QUANTITIES) == set(QUOTED) == set(TRACKED)


def is_lower(comparison, comparisons=1):
    return comparison.effect.compute_interval(find_planned_level(0.95, comparisons))[1] < 0


@pytest.mark.parametrize("level", [0.9, 0.95])
def test_a_guess_for_batches_gives_the_power_of_the_paired_t_test(level):
    plan = Plan(batch_cv=0.2)
    found = [row["power"] for row in power_rows(list(from_guesses(plan, 0)), plan, level, 1)]
    shift = 0.25 / (0.2 * np.sqrt(1.75 / 2)) * np.sqrt(REPLICATES)
    critical = stats.t.isf((1 - level) / 2, REPLICATES - 1)
    assert found == pytest.approx(stats.nct.sf(critical, REPLICATES - 1, shift), abs=0.03)


def test_wells_seen_at_three_times_among_three_conditions_match_the_real_contrasts():
    rng = np.random.default_rng(1)

    def plate(wells):
        speeds = np.array([1, 0.75, 1])[:, None, None] * rng.lognormal(0, 0.14, (3, wells, 1))
        return 15 * speeds * [1, 2, 3] + rng.normal(0, 2, (3, wells, 3))

    def is_seen(wells):
        control, *tested = ({"": side[:, -1]} for side in wells)
        return is_lower(compare_groups(dict(enumerate(tested)), control)[0], 2)

    pilot = planned(readouts(dict(zip("abc", plate(150)[:, None], strict=True)), "closure"))
    assert pilot[0][0].period == "18 h"
    assert power(pilot, 5) == pytest.approx(np.mean([is_seen(plate(5)) for _ in range(300)]), abs=0.09)


def test_batches_that_hold_both_conditions_are_paired_and_match_the_real_contrasts():
    rng = np.random.default_rng(2)

    def plates(batches):
        days = rng.lognormal(0, 0.25, (batches, 1, 1))
        return {
            name: level * days * rng.lognormal(0, 0.15, (batches, 2, 1))
            for name, level in (("a", 8), ("b", 6))
        }

    def is_seen(values):
        tested, control = (
            {str(day): wells.ravel() for day, wells in enumerate(values[name])} for name in "ba"
        )
        return is_lower(compare_groups({"": tested}, control)[""])

    pilot = planned(readouts(plates(150)))
    assert (pilot[0][0].replicate, pilot[0][0].is_paired) == ("batch", True)
    assert power(pilot, 4) == pytest.approx(np.mean([is_seen(plates(4)) for _ in range(300)]), abs=0.09)


@pytest.mark.parametrize(("between", "se"), [(0.2, 0.03), (0, 0.2)])
def test_animals_match_the_real_contrasts_even_if_their_tracks_are_all_of_the_scatter(between, se):
    rng = np.random.default_rng(3)

    def side(name, count, level):
        return {f"{name}{n}": level * rng.lognormal(0, np.hypot(between, se)) for n in range(count)}

    def is_seen():
        sides = (side("b", 4, 0.75), side("a", 4, 1))
        tested, control = ({name: Estimate(np.log(x), se, 30) for name, x in side.items()} for side in sides)
        return is_lower(compare_estimates({"": tested}, control)[""])

    pilot = list(from_animals(animals({"a": side("a", 400, 1)}, se), None))
    assert power(pilot, 4) == pytest.approx(np.mean([is_seen() for _ in range(1000)]), abs=0.07)


def test_a_scatter_from_three_wells_promises_less_than_a_known_one_and_shows_its_range():
    def simulate(scatter):
        return simulate_curve(Subject("front_speed", "well"), scatter, 0.75, 0.95, np.random.default_rng(1))

    sure, learnt = simulate(Scatter(0.1)), simulate(Scatter(0.1, df=2))
    # The chance over a scaled inverse chi-square, by quadrature over curves at known scatters.
    sds = 0.1 * np.sqrt(2 / stats.chi2.ppf((np.arange(12) + 0.5) / 12, 2))
    curves = [simulate(Scatter(sd)) for sd in sds]
    at_median = simulate(Scatter(0.1 * np.sqrt(2 / stats.chi2.median(2)))).power
    expected = np.minimum([each.power for each in curves], at_median).mean(axis=0)
    assert learnt.power == pytest.approx(expected, abs=0.035)
    assert learnt.power_q05[2] < 0.2 < learnt.power[2] < sure.power[2] - 0.15 < learnt.power_q95[2]


def test_plates_that_each_have_their_own_control_wells_count_wells():
    rng = np.random.default_rng(4)
    table = readouts({name: rng.normal(8, 0.4, (2, 30, 1)) * [[[1]], [[1.5]]] for name in "abc"})
    table = table[(table["group"] == "a") | ((table["group"] == "b") == (table["batch"] == "0"))]
    ((subject, scatter),) = planned(table)
    assert (subject.replicate, subject.comparisons) == ("well", 2)
    assert scatter.sd == pytest.approx(0.05, rel=0.2)


def test_nothing_is_planned_on_one_well_on_wells_that_agree_exactly_or_on_a_closed_gap():
    assert planned(readouts({"a": np.full((1, 1, 1), 8.0), "b": np.full((1, 1, 1), 6.0)})) == []
    assert planned(readouts({"a": np.full((1, 3, 1), 8.0)})) == []
    assert list(from_animals(animals({"a": {"fish": 1.0}, "b": {"other": 2.0}}, 0.1), None)) == []
    closures = np.array([[[40, 99], [50, 100], [55, 100.0]]])
    assert planned(readouts({"a": closures}, "closure"))[0][0].period == "6 h"


def test_wells_that_are_fixed_at_each_time_are_counted_at_each_time_and_in_all():
    rng = np.random.default_rng(5)
    table = readouts({name: rng.normal(500, 30, (1, 3, 3)) for name in "ab"}, "cell_count")
    for wells, times in ((table["well"], 1), (table["well"] + table["time_h"].astype(str), 3)):
        row = next(
            row
            for row in power_rows(planned(table.assign(well=wells)), Plan(), 0.95, 1)
            if row["replicates"] == 4
        )
        assert (row["times"], row["total"]) == (times, 8 * times)


def test_a_bias_is_planned_on_the_wounded_animals_if_the_control_has_none():
    means = {"unwounded": {"a": 0.01, "b": -0.01, "c": 0.0}, "wounded": {"d": 0.2, "e": 0.25, "f": 0.22}}
    ((subject, _),) = from_animals(animals(means, 0.01, "bias"), "unwounded")
    assert (subject.condition, subject.seen) == ("cells, wounded", 3)


@settings(max_examples=10)
@given(st.lists(st.floats(0.5, 20), min_size=4, max_size=4), st.floats(0.01, 100))
def test_the_scatter_does_not_depend_on_the_unit_and_every_chance_is_one(values, unit):
    wells = dict(zip("ab", np.reshape(values, (2, 1, 2, 1)), strict=True))
    found, scaled = (planned(readouts({name: own * k for name, own in wells.items()})) for k in (1, unit))
    for (_, one), (_, other) in zip(found, scaled, strict=False):
        assert one.sd == pytest.approx(other.sd)
    assert all(0 <= row["power"] <= 1 for row in power_rows(found, Plan(), 0.95, 1))
