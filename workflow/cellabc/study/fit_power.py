"""The chance that a contrast of two fits reads Higher or Lower in the right direction.

That takes an interval that excludes no change, and two estimates that are Good. A posterior keeps doubts that
both conditions share, and leans towards the prior, so it is wider than the scatter of its mean.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cellabc.inference.arrays import Floats
from cellabc.inference.verdict import VAGUE_CV, Status, Verdict
from cellabc.inputs.config import WELL_QUANTITIES, Plan
from cellabc.statistics.estimates import compute_critical_t
from cellabc.study.fitted import unknowns_of
from cellabc.study.information import despite, diagonal
from cellabc.study.model_errors import CANCELLING_PARAMETERS
from cellabc.study.outlook import Outlook, remaining
from cellabc.study.power import REPLICATES, Curve, Subject, find_planned_level, plan_rows

# More replicates make a weakly determined estimate Good.
QUOTABLE = Status.GOOD, Status.WEAK
# These have no true zero, so their scatter does not go with their size.
ADDITIVE = "q", "division_share"
# No draw of the lab's errors counts for more than this quantile of the chances. It is below the readouts'
# median, because a fit's prior draws the scatter of a few wells towards the typical size, or to none.
MAX_CHANCE_QUANTILE = 0.25


def fit_power_rows(
    outlook: Outlook, estimates: pd.DataFrame, plan: Plan, confidence_level: float
) -> Iterator[dict[str, Any]]:
    """`estimates` are the fit's own. One well shows nothing of how wells vary."""
    is_paired = outlook.batches > 1
    replicate, seen = ("batch", outlook.batches) if is_paired else ("well", int(outlook.grown.number))
    comparisons = (plan.conditions or 2) - 1
    level = find_planned_level(confidence_level, comparisons)
    wells_each, times = round(outlook.grown.number / seen), 1 + bool(outlook.starts.number)
    for row in estimates.to_dict("records") if seen > 1 else ():
        name = row["parameter"]
        if name in WELL_QUANTITIES and Verdict.from_json(row["doubts"]).status in QUOTABLE:
            subject = Subject(
                name,
                replicate,
                row["condition"],
                row["period"],
                row["data"],
                seen,
                is_paired,
                comparisons,
                wells_each,
                times,
            )
            chances = _chances(outlook, name, seen, plan.ratio, level)
            low, ceiling, high = np.quantile(chances, [0.05, MAX_CHANCE_QUANTILE, 0.95], axis=1)
            curve = Curve(np.minimum(chances, ceiling[:, None]).mean(axis=1), low, high)
            yield from plan_rows(subject, np.nan, curve, plan)


def _chances(outlook: Outlook, name: str, seen: int, ratio: float, level: float) -> Floats:
    """(REPLICATES, draws of the lab's errors)."""
    wells = outlook.batch_information([outlook.grown, outlook.starts]) / seen
    batch = diagonal(outlook.effect_sds[1])

    def of_one(count: int, batch: Floats) -> Floats:
        information = count * despite(wells, batch) if outlook.batches > 1 else despite(count * wells, batch)
        return outlook.limit_information(information, [outlook.grown, outlook.starts])

    # The real posterior's variance, which a contrast uses, sets the scale.
    scale = outlook.draws[name].var() / outlook.variance(name, of_one(seen, batch)).mean()
    values, treated = np.full(len(outlook.rows), outlook.draws[name].median()), ratio
    if name in ADDITIVE:
        values, treated = outlook.posterior.samples[name].to_numpy()[outlook.rows], 1
    vague_sd = unknowns_of(outlook.posterior)[name].vague_sd
    # One named batch is shared by both conditions. Over several, the treatment's effect is taken to vary as
    # much as the batches do.
    is_shared = outlook.names_batches and outlook.batches == 1
    slopes, prior_sds = np.kron([1, -1], outlook.slopes(name)), np.tile(outlook.prior_sds, 2)
    # The least change in the inputs that moves the estimate by 1.
    change = prior_sds**2 * slopes / (prior_sds**2 @ slopes**2)
    chances, model_variance = [], outlook.compute_model_variance(name) * (name not in CANCELLING_PARAMETERS)
    for count in REPLICATES:
        information = despite(
            np.kron(np.eye(2), of_one(count, batch * (not is_shared))).astype(float),
            np.kron(np.ones((2, 2)), batch * is_shared).astype(float),
        )
        critical_t = compute_critical_t(count - 1 if outlook.batches > 1 else np.inf, level)
        pull = remaining(information, prior_sds) @ slopes
        learnt = (information @ pull[..., None])[..., 0]
        believed = pull @ slopes + 2 * model_variance
        believed, actual = np.sqrt(
            scale * (1 + treated) / 2 * np.array([believed, (learnt * pull).sum(axis=1)])
        )
        shift = learnt @ change * np.abs(values * (ratio - 1))
        alone = outlook.variance(name, of_one(count, batch))
        sds = np.sqrt(scale * alone * np.array([[1], [treated]]))
        is_good = sds <= (vague_sd or VAGUE_CV * np.abs(values) * np.array([[1], [ratio]]))
        chances.append(ndtr((shift - critical_t * believed) / actual) * is_good.all(axis=0))
    return np.array(chances)
