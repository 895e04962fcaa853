import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from cellabc.files import write_tsv
from cellabc.inputs.config import Analyses
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.report.readout_tables import tabulate_doses
from cellabc.study.closure import WellSeries, derive_scratch_readings
from cellabc.study.dose_series import dose_series
from cellabc.study.endpoints import decide_experiment
from cellabc.study.project import load_project
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_means import mean_table
from cellabc.study.readout_plan import plan_readouts
from cellabc.study.readouts import FLAG_COLUMNS, read_readouts, readout_table
from cellabc.study.samples import name_samples
from cellabc.validation.render_plate import TRUTH

DOSES = np.repeat([0, 0.03, 0.1, 0.3, 1, 3, 10, 30], 3)


@pytest.fixture
def readouts(tmp_path):
    def of(*wells, max_end_h=np.inf):
        """Each well is its cells, and its widths by time."""
        rows = [
            {"condition": "c", "assay": "scratch", **cells, "time_h": time, "gap_width_um": width}
            for cells, widths in wells
            for time, width in widths.items()
        ]
        pd.DataFrame(rows).to_csv(tmp_path / "wells.csv", index=False)
        project = load_project({"samples": str(tmp_path / "wells.csv"), "results": str(tmp_path)})
        planned = plan_readouts(name_samples(project.measured, tmp_path).values(), tmp_path)
        write_tsv(
            readout_table(planned, {}, project.config.barrier_geometry, None, max_end_h), tmp_path / "r.tsv"
        )
        return read_readouts(tmp_path / "r.tsv")

    return of


def values(table, quantity):
    return table.loc[table["quantity"] == quantity, "value"].tolist()


def get_primary(readouts, quantity=None, time_h=None):
    analyses = Analyses(primary={"quantity": quantity, "time_h": time_h})
    contrasts = compare_readouts(readouts, pd.DataFrame(columns=FLAG_COLUMNS), analyses)
    return tabulate_contrasts(decide_experiment(contrasts, analyses), 0.95).table.query("role == 'primary'")


def make_lagging_wells(condition, times_h, start_um=800, speeds=(9.8, 10, 10.2), **cells):
    """Return wells whose fronts reach their speed after a lag of 8 h."""
    return [
        (
            {"well": f"{condition}{index}", "condition": condition, **cells},
            {t: max(start_um - 2 * speed * (t - 8 * (1 - np.exp(-t / 8))), 0) for t in times_h},
        )
        for index, speed in enumerate(speeds)
    ]


def test_a_wells_readouts_are_those_worked_out_by_hand(readouts):
    table = readouts(({"well": "A"}, {0: 600, 10: 400, 20: 200, 40: 0}), ({"well": "B"}, {0: 500, 10: 450}))
    assert values(table, "closure") == pytest.approx([0, 100 / 3, 200 / 3, 100, 0, 10])
    assert values(table, "front_speed") == pytest.approx([10, 2.5])
    assert values(table, "half_closure_time") == pytest.approx([15, np.nan], nan_ok=True)
    half = mean_table(table, 0.95).query("quantity == 'half_closure_time'").iloc[0]
    assert np.isnan(half["mean"]) and half["note"] == "not reached in 1 of 2 wells"


@given(st.floats(0.1, 100), st.floats(200, 1000), st.sampled_from([1, 2, 6, 12, 24]))
def test_a_gap_that_closes_early_gives_its_speed_or_says_that_it_is_a_bound(speed, start, interval):
    times = np.arange(0, 49.0, interval)
    widths = np.maximum(start - 2 * speed * times, 0)
    reading = derive_scratch_readings([WellSeries("", times, widths, widths[:, None])], 0, np.inf)[0][-1]
    assert (reading.note == "at least") == (start - 2 * speed * interval < 0.1 * start)
    assert reading.value == pytest.approx(min(speed, start / 2 / interval))


@pytest.mark.parametrize(
    ("times_h", "start_um", "window"),
    [
        (range(0, 19, 6), 800, "0-18 h"),
        (range(0, 49, 6), 400, "0-24 h"),
        (range(0, 49, 12), 800, "0-36 h"),
        (np.arange(0, 49, 6) * 1.004, 800, "0-42 h"),
    ],
)
def test_like_cells_have_like_speeds_whatever_their_follow_up_gap_or_schedule(
    readouts, times_h, start_um, window
):
    wells = make_lagging_wells("control", range(0, 49, 6)) + make_lagging_wells("other", times_h, start_um)
    (row,) = get_primary(readouts(*wells)).itertuples()
    assert (row.period, row.status) == (window, "no_clear_difference") and row.ratio == pytest.approx(
        1, abs=0.005
    )


def test_conditions_that_share_no_time_are_not_compared(readouts):
    wells = [
        well
        for name, end_h in (("control", 36), ("like", 36), ("short", 18))
        for well in make_lagging_wells(name, (0, end_h))
    ]
    assert get_primary(readouts(*wells))["status"].tolist() == ["no_clear_difference", "unlike_times"]


def test_days_with_schedules_of_their_own_are_each_compared_over_their_own_window(readouts):
    wells = [
        well
        for day, end_h in enumerate((18, 24, 36))
        for name, speeds in (("control", (10, 10.2 + day / 10)), ("drug", (7, 7.1)))
        for well in make_lagging_wells(name, (0, end_h), speeds=speeds, batch=day)
    ]
    (row,) = get_primary(readouts(*wells)).itertuples()
    assert (row.status, row.n, row.replicates) == ("lower", 3, "batches") and row.ratio == pytest.approx(
        0.7, abs=0.01
    )


def test_one_well_that_lacks_its_last_image_costs_the_shorter_of_a_well_and_a_time(readouts):
    for times_h, window, count in ((range(0, 37, 6), "0-30 h", 3), ((0, 18, 36), "0-36 h", 2)):
        wells = make_lagging_wells("control", times_h) + make_lagging_wells("other", times_h)
        del wells[-1][1][36]
        (row,) = get_primary(readouts(*wells)).itertuples()
        assert (row.period, row.n) == (
            window,
            count,
        ) and "number 1 in other, scratch, against 0" in row.verdict


def test_neither_one_narrow_scratch_nor_one_failed_scan_ends_the_window(readouts):
    times_h = range(0, 37, 3)
    wells = make_lagging_wells("control", times_h) + make_lagging_wells("other", times_h)
    wells.append(({"well": "narrow", "condition": "other"}, make_lagging_wells("", times_h, 200)[0][1]))
    wells[0][1][18] = 0
    table = readouts(*wells)
    assert get_primary(table)["period"].tolist() == ["0-36 h"]
    assert table.query("note == 'not over the shared window'")["well"].tolist() == ["narrow"]


def test_a_stated_time_ends_the_window(readouts):
    wells = make_lagging_wells("control", range(0, 37, 6)) + make_lagging_wells("other", range(0, 37, 6))
    assert get_primary(readouts(*wells, max_end_h=12.3), "front_speed", 12)["period"].tolist() == ["0-12 h"]


def test_closure_allows_for_unequal_starting_widths(readouts):
    times_h = range(0, 37, 6)
    table = readouts(*make_lagging_wells("control", times_h), *make_lagging_wells("narrow", times_h, 400))
    open_gap, closed_gap = (next(get_primary(table, "closure", time_h).itertuples()) for time_h in (18, 36))
    assert open_gap.status == "no_clear_difference" and open_gap.difference == pytest.approx(0, abs=1e-6)
    assert closed_gap.status == "undecided"


def test_a_well_with_no_gap_at_the_start_has_no_speed(readouts):
    unscratched = [({"well": f"u{n}", "condition": "unscratched"}, {0: 6 + n, 12: 6}) for n in range(3)]
    table = readouts(*make_lagging_wells("control", (0, 12)), *unscratched)
    assert set(table.query("condition == 'unscratched'")["quantity"]) == {"gap_width"}
    (row,) = get_primary(table).itertuples()
    assert (row.parameter, row.status) == (
        "front_speed",
        "no_result",
    ) and "no gap at the start" in row.verdict


def test_the_speeds_of_the_3t3_experiment_give_dose_250_and_no_ic50(readouts):
    speeds = {0: (5.8, 4.2, 8.9), 8: (1.8, 6.1, 7.5), 16: (4.1, 4.1, 6.6), 32: (2.3, 5.7, 1.2)}
    speeds |= {62: (6.5, 5.1, 3.7), 125: (6.1, 4.5, 5.4), 250: (-0.1, -1.1, 1.5)}
    table = readouts(
        *(
            ({"well": f"{dose} {index}", "dose": dose}, {0: 800, 24: 800 - 48 * speed})
            for dose in speeds
            for index, speed in enumerate(speeds[dose])
        )
    )
    assert get_primary(table)["status"].tolist() == ["no_clear_difference"] * 5 + ["lower"]
    (row,) = tabulate_doses(list(dose_series(table, Analyses())), 0.95).table.itertuples()
    assert (row.status, row.dose_below, row.dose_above) == ("between_doses", 125, 250) and np.isnan(row.ic50)


def test_wells_that_closed_at_once_are_never_called_slower(readouts):
    slow = [({"well": f"c{n}"}, {0: 900, 24: 300 + n}) for n in range(3)]
    fast = [({"well": f"f{n}", "condition": "fast"}, {0: 400 + n, 24: 0}) for n in range(3)]
    assert get_primary(readouts(*slow, *fast))["status"].tolist() == ["undecided"]


def test_a_half_closure_that_was_not_seen_is_a_bound(readouts):
    seen = [({"well": f"c{n}"}, {0: 900, 6: 300 + n, 24: 0}) for n in range(3)]
    unseen = [({"well": f"u{n}", "condition": "unseen"}, {0: 900, 24: n}) for n in range(3)]
    slow = [({"well": f"s{n}", "condition": "slow"}, {0: 900, 24: 400 + n}) for n in range(3)]
    means = mean_table(readouts(*seen, *unseen), 0.95).query("quantity == 'half_closure_time'")
    assert means["note"].tolist() == ["", "at most in 3 of 3 wells"]
    assert get_primary(readouts(*seen, *unseen), "half_closure_time")["status"].tolist() == ["undecided"]
    assert get_primary(readouts(*unseen, *slow), "half_closure_time")["status"].tolist() == ["higher"]


def test_a_condition_that_lacks_its_first_images_gets_no_closure(readouts):
    table = readouts(
        ({"well": "a"}, {0: 800, 24: 400}), ({"well": "b", "condition": "late"}, {24: 400, 48: 100})
    )
    assert set(table.loc[table["quantity"] == "closure", "well"]) == {"a"}
    assert values(table, "front_speed") == pytest.approx([400 / 48, 300 / 48])


def test_fields_are_one_well_and_a_missing_one_makes_no_step(readouts):
    table = readouts(
        ({"well": "A", "field": 1}, {0: 800, 10: 700, 20: 600}),
        ({"well": "A", "field": 2}, {0: 400, 20: 200}),
    )
    assert values(table, "gap_width") == [600, 500, 400] and values(table, "front_speed") == pytest.approx(
        [5]
    )


def test_wells_imaged_minutes_apart_share_a_mean(readouts):
    table = readouts(({"well": "A"}, {0: 600, 23.9: 300}), ({"well": "B"}, {0: 600, 24.1: 200}))
    assert mean_table(table, 0.95).query("quantity == 'gap_width'")[
        ["time_h", "mean"]
    ].to_numpy().tolist() == [
        [0, 600],
        [24, 250],
    ]


def test_conditions_on_different_plates_are_not_told_apart(readouts):
    wells = [
        ({"well": f"{name}{n}", "condition": name, "plate": name}, {0: 900, 24: end + n})
        for name, end in (("a", 300), ("b", 600))
        for n in range(3)
    ]
    assert get_primary(readouts(*wells))["status"].tolist() == ["confounded"]


def test_batches_each_give_an_ic50_and_the_control_is_dose_0(readouts):
    wells = [
        (
            {
                "well": f"w{n}",
                "plate": midpoint,
                "condition": "drug" if dose else "DMSO",
                "dose": dose or None,
            },
            {0: 900, 10: 900 - 20 * TRUTH._replace(midpoint=midpoint).predict_response(dose) + n % 3},
        )
        for midpoint in (0.5, 1, 2)
        for n, dose in enumerate(DOSES)
    ]
    table = readouts(*wells)
    (row,) = tabulate_doses(list(dose_series(table, Analyses())), 0.95).table.itertuples()
    expected = np.exp(stats.ttest_1samp(np.log([0.5, 1, 2]), 0).confidence_interval(0.9))
    assert (row.curve, row.doses, row.replicates) == ("drug", 8, "batches")
    assert (row.q05, row.q95) == pytest.approx(expected, rel=0.03)
    assert set(table["condition"]) == {"DMSO", "drug"}
