"""Does the time step change what the model gives? One well is simulated many times at each of several."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from cellabc.assays.bench import PERFECT
from cellabc.assays.fit import load_problem
from cellabc.assays.records import Fit
from cellabc.inference.batches import simulate_in_batches
from cellabc.inference.problem import BATCH_SIZE
from cellabc.inputs.lattice import is_whole_steps
from cellabc.models.lattice import LatticeModel

PAPER_STEPS_H = (0.1, 0.08, 0.06, 0.04, 0.02)
# How a well's regions combine into one number of each kind.
TOTALS: dict[str, Any] = {
    "radius": np.mean,
    "gap": np.mean,
    "count": np.sum,
    "isolated": np.mean,
}
log = logging.getLogger(__name__)


def usable_steps(model: LatticeModel, hours: float, values: Mapping[str, Any]) -> list[LatticeModel]:
    """The model at the paper's steps and its own: those that divide `hours` and can hold the values."""
    steps = sorted({*PAPER_STEPS_H, model.scale.time_step_h}, reverse=True)
    return [
        other
        for other in (replace(model, scale=replace(model.scale, time_step_h=step)) for step in steps)
        if is_whole_steps(hours, other.scale)
        and all(values[each.name] <= each.limits[1] for each in other.parameters)
    ]


def simulate_time_steps(fit: Fit, estimates: Mapping[str, float], wells: int, threads: int) -> pd.DataFrame:
    """A row for each time step, well and kind of summary, at the same parameters on a perfect bench."""
    group, hours, tables = fit.groups[0], fit.ends_h[-1], []
    records = [record for record in group.records if record.time_h in (0, hours)]
    group = group._replace(bench=PERFECT, records=records, choices={**group.choices, **estimates})
    for number, model in enumerate(usable_steps(LatticeModel(group.geometry.scale), hours, group.choices)):
        setups = load_problem(fit._replace(model=model, groups=[group])).experiment.setups
        setup = max(setups, key=lambda setup: setup.summaries[-1].time_h)
        summaries = simulate_in_batches(
            setup.simulate, np.empty((wells, 0)), (fit.seed, number), threads, BATCH_SIZE
        )
        step = model.scale.time_step_h
        for kind, total in TOTALS.items():
            if columns := [
                n for n, each in enumerate(setup.summaries) if (each.kind, each.time_h) == (kind, hours)
            ]:
                tables.append(
                    pd.DataFrame(
                        {"time_step_h": step, "kind": kind, "value": total(summaries[:, columns], axis=1)}
                    )
                )
        log.info("simulated %d wells with a time step of %g h", wells, step)
    return pd.concat(tables)
