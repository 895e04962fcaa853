"""How often a contrast of two fits is a false finding, where a treatment's effect varies between days.

Each synthetic experiment has a control and a treatment on each of three days, seen as density profiles. A day
multiplies D and λ of both, and the treatment multiplies them again by a factor of its own with a median of 1.
Both conditions are fitted together, as the workflow does. No verdict of a fit withholds a contrast here.
"""

import argparse

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from cellabc.assays.bench import Bench
from cellabc.assays.design import Cohort
from cellabc.inference.method import Sizes
from cellabc.inputs.config import Analyses, Config
from cellabc.quantities import REFERENCE
from cellabc.statistics.comparisons import compare_draws
from cellabc.statistics.contrasts import FINDINGS, Contrast, Side
from cellabc.study.contrasts import cancel_model_errors
from cellabc.study.endpoints import decide_experiment, select_fitted_endpoints
from cellabc.study.fitted import unknowns_of
from cellabc.validation.foreign import (
    COVERS,
    fit_cohorts,
    grow_replicate,
    measure_wells,
    plan_wells,
    select_model,
)
from cellabc.validation.foreign_scenarios import PROFILES
from cellabc.validation.foreign_wells import draw_cells

BENCH, SIZES = Bench(**dict(Config().bench)), Sizes(pilot_batch=40, training=200, particles=256, budget=300)
DAYS, DAY_CV, RATES = 3, 0.15, ("D", "lambda")


def run_experiment(number: int, effect_cv: float, ratio: float, wells_per_day: int) -> dict[str, bool]:
    """Return whether each endpoint was a finding. The first is the primary."""
    rng = np.random.default_rng([number, round(100 * effect_cv)])
    cells, wells, cohorts = draw_cells(PROFILES, rng) | {"cover": rng.uniform(*COVERS)}, {}, []
    day_factors = rng.lognormal(0, DAY_CV, (DAYS, len(RATES)))
    treated_factors = day_factors * ratio * rng.lognormal(0, effect_cv, day_factors.shape)
    for condition, suffix, factors in (("treated", "", treated_factors), ("control", REFERENCE, day_factors)):
        plans = []
        for day, row in enumerate(factors):
            values = cells | {name: cells[name] * factor for name, factor in zip(RATES, row, strict=True)}
            grown = {
                f"{condition} {day} {index}": grow_replicate(PROFILES, values, int(rng.integers(2**62)), rng)
                for index in range(wells_per_day)
            }
            wells |= (measured := measure_wells(PROFILES, grown))
            plans += plan_wells(measured, f"day {day}")
        cohorts.append(Cohort(condition, plans, {}, BENCH, suffix))
    posterior = cancel_model_errors(fit_cohorts(select_model(PROFILES), cohorts, wells, SIZES, number)[0])
    unknowns, contrasts = unknowns_of(posterior), []
    for name in select_fitted_endpoints(unknowns, Analyses().primary):
        tested, reference = (posterior.samples[name + suffix].to_numpy() for suffix in ("", REFERENCE))
        comparison = compare_draws(tested, reference, is_log=not unknowns[name].vague_sd)[0]
        sides = Side("treated", ""), Side("control", "")
        contrasts.append(Contrast("treatment", name, "", *sides, comparison, "batches", True, name))
    return {
        decision.contrast.parameter: decision.status in FINDINGS
        for decision in decide_experiment(contrasts, Analyses())
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--experiments", type=int, default=200)
    parser.add_argument("--effect-cv", type=float, default=0.3, help="of the treatment's factor between days")
    parser.add_argument("--ratio", type=float, default=1, help="its median; any other gives the power")
    parser.add_argument("--wells", type=int, default=2, help="of each condition on each day")
    options = parser.parse_args()
    threadpool_limits(1)
    rows = []
    for number in range(options.experiments):
        rows.append(run_experiment(number, options.effect_cv, options.ratio, options.wells))
        table = pd.DataFrame(rows)
        counts = table.assign(any=table.any(axis=1)).sum()
        print(f"Findings in {len(table)} synthetic experiments:", counts.to_dict(), flush=True)
