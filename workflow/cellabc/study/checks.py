"""The verdict on each estimate of one fit."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from cellabc.inference.arrays import Floats, quantiles
from cellabc.inference.misfit import Misfit
from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import NO_RESULT, Doubt, Status, Verdict, judge, misfit_doubts
from cellabc.quantities import DIVISION_SHARE, GROWTH_RATE, LEAST_ADVANCE_UM, Parameter
from cellabc.study.fitted import unknowns_of
from cellabc.study.model_errors import remove_model_errors
from cellabc.study.periods import Period

CONFLICT_SDS, MOST_MCSE_SDS = 3, 0.5
# Where crowding let a smaller share of the divisions through, no uncrowded cells were seen.
LEAST_ROOM = 0.6
# These doubts would all follow from a wrong starting radius.
DOUBTS_OF_THE_START = Status.AT_LIMIT, Status.AT_PRIOR_TOP, Status.NOT_IDENTIFIED


def fit_doubts(posterior: Posterior) -> list[Doubt]:
    flags = {Status.MISSED_REGION: "missed_region", Status.ROUGH_EMULATOR: "is_rough"}
    return [Doubt(status) for status, flag in flags.items() if posterior.info.get(flag)]


def inherited_doubts(sources: Mapping[str, Posterior]) -> list[Doubt]:
    """From the fits that another rests on, by their descriptions."""
    doubts = []
    for name, source in sources.items():
        status = Verdict(*fit_doubts(source), *misfit_doubts(Misfit(**source.info["misfit"]))).status
        if status in (*NO_RESULT, Status.POOR_FIT):
            doubts.append(
                Doubt(Status.RESTS_ON_NO_RESULT if status in NO_RESULT else Status.RESTS_ON_POOR_FIT, 0, name)
            )
    return list(Verdict(*doubts)[:1])


def conflicts(posterior: Posterior, priors: Sequence[tuple[Posterior, Mapping[str, str]]]) -> set[str]:
    """The unknowns that the new data have moved far from where their source had them."""
    found, posterior = set(), _restore_fitted_draws(posterior)
    for widened_source, names in priors:
        source = _restore_fitted_draws(widened_source)
        (now, _), (before, covariance) = posterior.moments(list(names)), source.moments(list(names.values()))
        found |= set(
            np.array(list(names))[np.abs(now - before) > CONFLICT_SDS * np.sqrt(np.diag(covariance))]
        )
    return found


def _restore_fitted_draws(posterior: Posterior) -> Posterior:
    return remove_model_errors(posterior, unknowns_of(posterior) if "unknowns" in posterior.info else {})


def _unseen_doubts(parameter: Parameter, seen: Mapping[str, Any], is_division_free: bool) -> list[Doubt]:
    """What the kind of data cannot tell, however narrow the interval."""
    if not seen["is_counted"]:
        return [Doubt(Status.EDGE_ALONE if is_division_free else Status.EDGE_DEFINED)]
    if parameter.name == "lambda" and seen["room"] < LEAST_ROOM:
        return [Doubt(Status.EXTRAPOLATED, 1 - seen["room"])]
    return [Doubt(Status.STILL_FRONT)] * (
        parameter.name == DIVISION_SHARE.name and seen["advance_um"] < LEAST_ADVANCE_UM
    )


def describe_doubling_time(rates: Floats, weights: Floats, confidence_level: float) -> dict[str, float]:
    """Return ln 2 over a rate's mean and limits. Cells that do not grow never double."""
    tail = (1 - confidence_level) / 2
    with np.errstate(divide="ignore"):
        hours = np.log(2) / np.maximum(
            [weights @ rates, *quantiles(rates, weights, [0.95, 0.05, 1 - tail, tail])], 0
        )
    return {
        f"doubling_{name}": value
        for name, value in zip(("h", "q05", "q95", "ci_low", "ci_high"), hours, strict=True)
    }


def estimates(
    posterior: Posterior,
    periods: Sequence[Period],
    inherited: Sequence[Doubt] = (),
    conflicting: set[str] | None = None,
    assumed_radius_um: float | None = None,
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """The analysis's rows of posteriors.tsv. `assumed_radius_um` is the barrier's, if nothing checks it."""
    unknowns, info = unknowns_of(posterior), posterior.info
    scores = ndtri((np.arange(1000) + 0.5) / 1000)
    prior = pd.DataFrame(
        {
            name: each.at(scores) if each.shape else np.linspace(*each.bounds, len(scores))
            for name, each in unknowns.items()
        }
    )
    # The model's error may reach beyond a stated range, which says nothing of what the data showed within it.
    ranges = {name: parameter for name, parameter in unknowns.items() if not parameter.shape}
    as_fitted = remove_model_errors(posterior, ranges)
    table = judge(as_fitted, unknowns, prior, Misfit(**info["misfit"]), [*inherited, *fit_doubts(posterior)])
    table = table.assign(**posterior.describe(), **posterior.compute_limits(confidence_level))
    rate = GROWTH_RATE.name if GROWTH_RATE.name in unknowns else "lambda"
    rows = []
    for period in periods:
        for row in table.to_dict("records"):
            name, doubts = row["parameter"], list(Verdict.from_json(row["doubts"]))
            if name != unknowns[name].name + period.suffix:
                continue
            if name in (conflicting or ()):
                doubts.append(Doubt(Status.CONFLICT))
            if assumed_radius_um and any(doubt.status in DOUBTS_OF_THE_START for doubt in doubts):
                doubts = [
                    doubt._replace(subject="") if doubt.status == Status.AT_LIMIT else doubt
                    for doubt in doubts
                ]
                doubts.append(Doubt(Status.UNSEEN_START, assumed_radius_um))
            parameter = unknowns[name]
            if seen := info.get("periods", {}).get(period.suffix):
                doubts += _unseen_doubts(parameter, seen, "lambda" in unknowns)
                # An extrapolation may be faster than any cell without a mistake in the input.
                if any(doubt.status == Status.EXTRAPOLATED for doubt in doubts):
                    doubts = [doubt for doubt in doubts if doubt.status != Status.IMPLAUSIBLE]
                # These models have more unknowns, so their budget may run out with the emulator still rough.
                if row["mcse"] > MOST_MCSE_SDS * row["sd"] and not info["is_rough"]:
                    doubts.append(Doubt(Status.ROUGH_EMULATOR))
            if parameter.name == rate:
                draws = posterior.samples[name].to_numpy()
                row |= describe_doubling_time(draws, posterior.weights, confidence_level)
            rows.append(
                period.about._asdict()
                | {"period": period.label, "start_h": period.start_h, "end_h": period.end_h, **row}
                | {"parameter": parameter.name, "symbol": parameter.symbol, "unit": parameter.unit}
                | {"replicates": info["replicates"], **info["variation"].get(parameter.name, {})}
                | {"model": info.get("model", "paper"), "misses": ", ".join(info.get("misses", ()))}
                | {"doubts": Verdict(*doubts).to_json()}
            )
    fresh = posterior.simulations - info["simulations_by_stage"]["borrowed"]
    return pd.DataFrame(rows).assign(simulations=posterior.simulations, fresh_simulations=fresh)
