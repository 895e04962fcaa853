"""Whether an estimate can be quoted. A verdict is a value; report/verdicts.py puts it into words."""

import json
from collections.abc import Mapping, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np
import pandas as pd

from cellabc.inference.arrays import moments
from cellabc.inference.misfit import UNLIKE_ANY_LEVEL, Misfit
from cellabc.inference.posterior import Posterior
from cellabc.quantities import Parameter

# From the gravest to the mildest.
Status = StrEnum(
    "Status",
    "TOO_FEW_STEPS CHAINS_DISAGREE UNLIKE_ANY RESTS_ON_NO_RESULT MISSED_REGION "
    "POOR_FIT RESTS_ON_POOR_FIT CONFLICT EDGE_ALONE STILL_FRONT NOT_IDENTIFIED "
    "AT_LIMIT AT_PRIOR_TOP AT_LOWER_LIMIT IMPLAUSIBLE "
    "EXTRAPOLATED EDGE_DEFINED WITHIN_MODEL WEAK ROUGH_EMULATOR FEW_DRAWS TIED UNSEEN_START "
    "DRIFT_REMAINS POOLED_CELLS ONE_ANIMAL ACROSS_ANIMALS GOOD",
)
NO_RESULT = tuple(Status)[:5]
# A posterior that keeps more of the prior's sd than this has learnt little.
LITTLE_LEARNT = 0.7
FEW_DRAWS, CLEAR_SHIFT, CLEAR_COST = 80, 0.3, 0.5
VAGUE_CV, TIED_CORRELATION, BOUND_SDS, NEAR_SHARE = 0.4, 0.9, 2, 0.2


class Doubt(NamedTuple):
    status: Status
    value: float = 0
    subject: str = ""


class Verdict(tuple[Doubt, ...]):
    """Its doubts, the gravest first. What is no result needs no further one."""

    def __new__(cls, *doubts: Doubt) -> Verdict:
        ordered = sorted(doubts, key=lambda doubt: list(Status).index(doubt.status))
        return super().__new__(cls, ordered[:1] if ordered and ordered[0].status in NO_RESULT else ordered)

    @property
    def status(self) -> Status:
        return self[0].status if self else Status.GOOD

    def to_json(self) -> str:
        return json.dumps(self, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> Verdict:
        return cls(*(Doubt(Status(status), *rest) for status, *rest in json.loads(text)))


def judge(
    posterior: Posterior,
    parameters: Mapping[str, Parameter],
    prior_draws: pd.DataFrame,
    misfit: Misfit,
    shared: Sequence[Doubt] = (),
) -> pd.DataFrame:
    """`posterior.describe()` with the checks and each row's `doubts` as JSON, the `shared` ones too."""
    table = posterior.describe()
    prior = prior_draws[list(table["parameter"])]
    table["sd_over_prior"] = table["sd"].to_numpy() / prior.std().to_numpy()
    table["shift_in_prior_sds"] = (
        table["mean"].to_numpy() - prior.mean().to_numpy()
    ) / prior.std().to_numpy()
    # Ranks follow a ridge however it curves.
    covariance = moments(posterior.samples.rank().to_numpy(), posterior.weights)[1]
    sds = np.maximum(np.sqrt(np.diag(covariance)), 1e-150)
    correlations, verdicts = np.abs(covariance / np.outer(sds, sds) - np.eye(len(table))), []
    for row, ties in zip(table.to_dict("records"), correlations, strict=True):
        name = row["parameter"]
        low_cost = posterior.info.get("low_costs", {}).get(name, np.inf)
        doubts = [*shared, *misfit_doubts(misfit), *_own_doubts(row, parameters[name], low_cost)]
        if row["ess"] < FEW_DRAWS:
            doubts.append(Doubt(Status.FEW_DRAWS, row["ess"]))
        if ties.max() > TIED_CORRELATION and row["cv"] > VAGUE_CV / 2 and not parameters[name].vague_sd:
            doubts.append(Doubt(Status.TIED, ties.max(), table["parameter"][ties.argmax()]))
        verdicts.append(Verdict(*doubts).to_json())
    return table.assign(misfit_p=misfit.p_value, doubts=verdicts)


def misfit_doubts(misfit: Misfit) -> list[Doubt]:
    status = Status.UNLIKE_ANY if misfit.p_value < UNLIKE_ANY_LEVEL else Status.POOR_FIT
    return [Doubt(status, misfit.p_value, ", ".join(misfit.culprits))] * misfit.flagged


def _own_doubts(row: Mapping, parameter: Parameter, low_cost: float) -> list[Doubt]:
    high = parameter.bounds[1]
    if parameter.vague_sd:
        return [Doubt(Status.WEAK)] * bool(row["sd"] > parameter.vague_sd)
    if parameter.shape:
        return _shaped_doubts(row, parameter)
    is_at_top = high - row["mean"] < BOUND_SDS * row["sd"]
    # A prior that is too narrow is not narrowed either, but its mass moves up.
    if row["sd_over_prior"] > LITTLE_LEARNT and not (is_at_top and row["shift_in_prior_sds"] > CLEAR_SHIFT):
        return [Doubt(Status.NOT_IDENTIFIED)]
    if is_at_top and low_cost < CLEAR_COST:
        return [Doubt(Status.NOT_IDENTIFIED)]
    if is_at_top and high < parameter.limits[1]:
        return [Doubt(Status.AT_PRIOR_TOP, high, parameter.name)]
    if is_at_top:
        return [Doubt(Status.AT_LIMIT, high, parameter.limit_remedy)]
    return _size_doubts(row, parameter)


def _shaped_doubts(row: Mapping, parameter: Parameter) -> list[Doubt]:
    """Such a prior has no hard top, and the data can move it far without making it narrower."""
    if row["sd_over_prior"] > LITTLE_LEARNT and abs(row["shift_in_prior_sds"]) < 1:
        return [Doubt(Status.NOT_IDENTIFIED)]
    return [Doubt(Status.WITHIN_MODEL)] if parameter.is_added else _size_doubts(row, parameter)


def _size_doubts(row: Mapping, parameter: Parameter) -> list[Doubt]:
    # A long upper tail makes the sd large too, though the interval stays clear of the limit.
    height = row["mean"] - parameter.bounds[0]
    if height < BOUND_SDS * row["sd"] and row["q05"] - parameter.bounds[0] < NEAR_SHARE * height:
        return [Doubt(Status.AT_LOWER_LIMIT, parameter.bounds[0])]
    if parameter.plausible and row["q05"] > parameter.plausible:
        return [Doubt(Status.IMPLAUSIBLE, parameter.plausible, parameter.meaning)]
    return [Doubt(Status.WEAK)] * bool(row["cv"] > VAGUE_CV)
