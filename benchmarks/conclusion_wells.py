"""Synthetic scratch experiments with a known truth, for conclusions.py. Nothing here imports cellabc."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

Rng = np.random.Generator
SPEED_UM_PER_H, WELL_CV, WIDTH_SD_UM, START_UM, START_SD_UM = 8.0, 0.12, 8, 900, 50
DAY_CV, INTERACTION_CV, CELL_COUNT = 0.2, 0.06, 800
# Each front's advance at unit speed, by the time in hours.
SHAPES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "linear": lambda times: times,
    "lagging": lambda times: 1.3 * (times - 8 * (1 - np.exp(-times / 8))),
    "lagging then slowing": lambda times: 48 * times**2 / (times**2 + 30**2),
    "slowing": lambda times: 60 * (1 - np.exp(-times / 40)),
}


class Layout(NamedTuple):
    conditions: int
    days: int
    wells: int


class Scenario(NamedTuple):
    """`effect` is "", "one" for one slower or faster condition, or "graded" for speeds down to a tenth.

    sd_ratios: repeated over the conditions, of which the first is the control.
    has_unequal_setup: every other condition is imaged for half as long, and every third has a narrower gap.
    has_additive_days: a day adds to every speed, as a two-way ANOVA assumes; otherwise it multiplies them.
    """

    shape: str = "linear"
    effect: str = ""
    sd_ratios: tuple[float, ...] = (1,)
    has_unequal_setup: bool = False
    has_additive_days: bool = False


class SyntheticWell(NamedTuple):
    condition: int
    day: int
    times_h: np.ndarray
    widths_um: np.ndarray
    cell_count: int


def generate_experiment(
    layout: Layout, scenario: Scenario, rng: Rng
) -> tuple[list[SyntheticWell], np.ndarray]:
    """Return the wells, and each condition's true mean speed."""
    speeds = np.full(layout.conditions, SPEED_UM_PER_H)
    sds = WELL_CV * SPEED_UM_PER_H * np.resize(scenario.sd_ratios, layout.conditions)
    interaction_sd = INTERACTION_CV * SPEED_UM_PER_H * (layout.days > 1)
    if scenario.effect == "one":
        # Dunnett's test then has a power of about two thirds.
        count = layout.days if layout.days > 1 else layout.wells
        sd = np.hypot(sds[0] / np.sqrt(layout.wells if layout.days > 1 else 1), interaction_sd)
        speeds[1] += rng.choice([-1, 1]) * 1.15 * simulate_dunnett_quantile(layout) * sd * np.sqrt(2 / count)
    if scenario.effect == "graded":
        speeds *= np.linspace(1, 0.1, layout.conditions)
        sds *= 0.1 + 0.9 * speeds / SPEED_UM_PER_H
    wells = []
    for day in range(layout.days):
        day_effect = DAY_CV * rng.standard_normal() * (layout.days > 1)
        for condition, (speed, sd) in enumerate(zip(speeds, sds, strict=True)):
            mean = speed + day_effect * (SPEED_UM_PER_H if scenario.has_additive_days else speed)
            mean += interaction_sd * sd / sds[0] * rng.standard_normal()
            is_short, is_narrow = (scenario.has_unequal_setup and condition % n == 1 for n in (2, 3))
            times_h = np.arange(0.0, 25 if is_short or not scenario.has_unequal_setup else 49, 6)
            for _ in range(layout.wells):
                start_um = rng.normal(START_UM * (0.6 if is_narrow else 1), START_SD_UM)
                widths_um = start_um - 2 * rng.normal(mean, sd) * SHAPES[scenario.shape](times_h)
                widths_um = np.maximum(widths_um + rng.normal(0, WIDTH_SD_UM, len(times_h)), 0)
                cell_count = round(CELL_COUNT * (1 + day_effect / 2) * rng.lognormal(0, 0.1))
                wells.append(SyntheticWell(condition, day, times_h, widths_um, cell_count))
    return wells, speeds


@cache
def simulate_dunnett_quantile(layout: Layout) -> float:
    """Return the two-sided 5% point of Dunnett's statistic, by simulation."""
    rng, draws = np.random.default_rng(0), 200_000
    df = (layout.conditions - 1) * (layout.days - 1) or layout.conditions * (layout.wells - 1)
    means = rng.standard_normal((draws, layout.conditions))
    statistics = np.abs(means[:, 1:] - means[:, :1]).max(axis=1) / np.sqrt(2 * rng.chisquare(df, draws) / df)
    return float(np.quantile(statistics, 0.95))


def is_found_by_dunnett(layout: Layout, wells: list[SyntheticWell]) -> bool:
    """Test condition 1 as a reviewer would: a one-way ANOVA of wells, or a two-way one of days' means."""
    slopes = np.array([np.polyfit(well.times_h, well.widths_um, 1)[0] for well in wells])
    table = slopes.reshape(layout.days, layout.conditions, layout.wells)
    table = table.mean(axis=2).T if layout.days > 1 else table[0]
    residuals, df = table - table.mean(axis=1, keepdims=True), table.size - layout.conditions
    if layout.days > 1:
        residuals, df = residuals - residuals.mean(axis=0), df - layout.days + 1
    se = np.sqrt(2 * (residuals**2).sum() / df / table.shape[1])
    return bool(abs(table[1].mean() - table[0].mean()) > simulate_dunnett_quantile(layout) * se)
