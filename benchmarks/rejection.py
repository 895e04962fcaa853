"""The default method against plain rejection ABC, which assumes nothing normal, on counts near zero.

python benchmarks/rejection.py [DRAWS]

Two small synthetic scratches are counted in four bands after 6 h. A draw from the prior is kept only if it
gives all eight counts exactly, so the kept draws are from the exact posterior.
"""

import sys

import numpy as np
from reference import errors, mean_and_sd, worst_medians
from threadpoolctl import threadpool_limits

from cellabc.assays.bench import PERFECT
from cellabc.assays.design import Cohort, Design, WellPlan
from cellabc.assays.scratch import ScratchAssay
from cellabc.inference.emulated import Emulated
from cellabc.inference.method import Sizes
from cellabc.inference.problem import Problem
from cellabc.inputs.config import Inference
from cellabc.inputs.geometry import Field, Scale
from cellabc.models.lattice import LatticeModel

FIELD, HOURS = Field(Scale(time_step_h=0.1), 144, 432, "horizontal", 4), 6
PRIOR = {"D": (0.0, 500.0), "q": 0.0, "lambda": (0.0, 0.1)}
# The total, and the three inner bands.
OBSERVED = [[13, 0, 1, 4], [14, 0, 0, 4]]
# Twelve cells, in the three outermost rows of either side.
START = np.zeros(FIELD.shape, bool)
START[[0, 1, 2, -3, -2, -1], ::4] = True


def main(draws: int) -> None:
    threadpool_limits(1)
    assay, is_count = ScratchAssay(FIELD, "start", START), np.array([False, *[True] * 5, False])
    wells = [WellPlan(name, None, assay, {HOURS: is_count}) for name in "ab"]
    experiment = Design(LatticeModel(FIELD.scale), [Cohort("x", wells, PRIOR, PERFECT)], [HOURS]).experiment()
    (setup,), rng = experiment.setups, np.random.default_rng(1)
    kept = rng.uniform(*experiment.bounds.T, (draws, 2))
    for counts in OBSERVED:
        kept = np.vstack(
            [part[(setup.simulate(part, rng) == counts).all(axis=1)] for part in np.array_split(kept, 100)]
        )
    exact = mean_and_sd(kept, np.ones(len(kept)))
    print(f"{len(kept):,} of {draws:,} draws kept: means {exact[0].round(4)}, sds {exact[1].round(4)}")
    sizes = Sizes(**Inference().model_dump(include=set(Sizes._fields)))
    fits = [
        Emulated(Problem(experiment, np.array(OBSERVED, float), seed), sizes).fit().posterior
        for seed in range(5)
    ]
    found = [errors(fit.samples.to_numpy(), fit.weights, exact) for fit in fits]
    print("medians over 5 seeds: means within {:.3f} sd, sds within {:.1%}".format(*worst_medians(found)))
    print(f"signed: {np.median(found, axis=0).round(2).tolist()}")


if __name__ == "__main__":
    main(int(float(sys.argv[1])) if sys.argv[1:] else 4_000_000)
