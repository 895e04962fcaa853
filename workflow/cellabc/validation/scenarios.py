"""The synthetic experiments of the `calibration` target. The Snakefile imports this: keep it light."""

from typing import NamedTuple

# Plausible for adherent cells, and holding every estimate of Vo et al. True values are drawn from it,
# and the fits use it.
PRIOR = {"D": (100.0, 400.0), "q": (0.1, 0.65), "lambda": (0.02, 0.05)}
MISFIT_EXPERIMENTS = 100


class Scenario(NamedTuple):
    """`design` says what is measured and how it is fitted, and the rest how its data are really made.

    `errors` are the sd of the log cell number, both for the batch and for each well, and the sd of a
    measured radius in µm. `variation` is the CV of each rate between wells and between batches. With
    neither, the data come from the very levels that the fit assumes.
    """

    design: str
    errors: tuple[float, float] | None = None
    variation: tuple[float, float] = (0, 0)
    misfit: str | None = None


COVERAGE_SCENARIOS = {
    "perfect_bench": Scenario("perfect"),
    "bench_0pct_0um": Scenario("untreated", (0, 0)),
    "bench_10pct_30um": Scenario("untreated", (0.1, 30)),
    "bench_20pct_60um": Scenario("untreated", (0.2, 60)),
    "scratch": Scenario("scratch"),
    "scratch_gap_only": Scenario("gap"),
    "two_stages": Scenario("stages"),
    "shared_D_and_q": Scenario("shared"),
    # Two identical conditions. The first has the coverage, and their contrast the false alarms.
    "wells_vary_20pct": Scenario("twins", (0, 0), (0.2, 0)),
    "batches_vary_20pct": Scenario("batches", (0, 0), (0.1, 0.2)),
}
MISFIT_SCENARIOS = {
    "treated_no_misfit": Scenario("treated"),
    "pixel_size_times_1.3": Scenario("treated", (0.1, 30), misfit="pixel size"),
    "half_the_cells_lost": Scenario("treated", (0.1, 30), misfit="lost cells"),
    "transect_500um_off": Scenario("treated", (0.1, 30), misfit="offset"),
}
SCENARIOS = COVERAGE_SCENARIOS | MISFIT_SCENARIOS


def experiment_count(scenario: str, experiments: int) -> int:
    return experiments if scenario in COVERAGE_SCENARIOS else min(experiments, MISFIT_EXPERIMENTS)
