"""A period's posterior, parameters and verdicts, read back from its analysis's files."""

import os
from dataclasses import replace
from functools import cache

import pandas as pd

from cellabc.estimates import read_estimates
from cellabc.inference.posterior import Posterior
from cellabc.inference.verdict import Verdict
from cellabc.quantities import DIVISION_SHARE, GROWTH_RATE, Parameter
from cellabc.study.periods import Period


@cache
def load_posterior(folder: str) -> Posterior:
    return Posterior.load(f"{folder}/posterior.tsv")


@cache
def _estimates(path: str) -> pd.DataFrame:
    return read_estimates([path])


def unknowns_of(posterior: Posterior) -> dict[str, Parameter]:
    return {name: Parameter(**fields) for name, fields in posterior.info["unknowns"].items()}


def parameters_of(period: Period) -> dict[str, Parameter]:
    """Those that are free, by their plain names. A model's added mechanisms have a table of their own."""
    unknowns = unknowns_of(load_posterior(period.folder))
    names = sorted(unknowns, key=lambda name: not name.startswith((GROWTH_RATE.name, DIVISION_SHARE.name)))
    # A first stage has the verdicts of the fit that it came from, which may have found no growth to share.
    source = os.path.dirname(period.estimates)
    if (
        period.suffix
        and source != period.folder
        and DIVISION_SHARE.name not in load_posterior(source).samples
    ):
        names = [name for name in names if unknowns[name].name != DIVISION_SHARE.name]
    return {
        each.name: each
        for name in names
        if name == (each := unknowns[name]).name + period.suffix and not each.is_added
    }


def posterior_of(period: Period) -> Posterior:
    """The period's free parameters under their plain names, in the rows of the whole analysis."""
    whole, names = (
        load_posterior(period.folder),
        {name + period.suffix: name for name in parameters_of(period)},
    )
    return replace(whole, samples=whole.samples[list(names)].rename(columns=names), info={})


def estimates_of(period: Period) -> pd.DataFrame:
    table = _estimates(period.estimates)
    table = table[table["period"] == period.label].set_index("parameter", drop=False)
    return table.loc[list(parameters_of(period))].reset_index(drop=True)


def verdicts_of(period: Period) -> dict[str, Verdict]:
    """By the parameters' symbols."""
    table = estimates_of(period)
    return dict(zip(table["symbol"], map(Verdict.from_json, table["doubts"]), strict=True))
