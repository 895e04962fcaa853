"""The figures of the `validation` target."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cellabc.inference.posterior import Posterior
from cellabc.quantities import Parameter
from cellabc.report.page import Page
from cellabc.report.posteriors import DASHES, density, label_density, mark_truths
from cellabc.report.style import BLACK, BLUE, COLOURS, GREEN, VERMILION
from cellabc.report.validation_tables import SAMPLER_LABELS, STEP_SUMMARIES

SAMPLERS = {"asmc": (VERMILION, "-"), "rsmc": (BLACK, "--"), "apmc": (BLUE, "-."), "apmc_all": (GREEN, ":")}
COMPARISONS = (
    (("rsmc",), "simulations", "Data sets simulated", "At equal tolerance"),
    (
        ("apmc", "apmc_all"),
        "generalised_variance",
        "Generalised variance,\nover ASMC's median",
        "At equal cost",
    ),
)


def draw_sampler_posteriors(
    posteriors: Mapping[str, Sequence[Posterior]],
    parameters: Mapping[str, Parameter],
    truth: Mapping[str, float | None],
    label: str,
    synthetic: bool,
) -> Figure:
    page = Page(f"{label}: the samplers' posteriors", synthetic)
    heading = f"Each curve pools {len(posteriors['asmc'])} runs."
    for axes, name in zip(page.row(heading, len(parameters), 1.9), parameters, strict=True):
        for sampler, (colour, dashes) in SAMPLERS.items():
            runs = posteriors[sampler]
            values = np.concatenate([run.samples[name] for run in runs])
            weights = np.concatenate([run.weights for run in runs]) / len(runs)
            axes.plot(
                *density(values, weights, parameters[name].bounds),
                dashes,
                color=colour,
                label=SAMPLER_LABELS[sampler],
            )
        mark_truths(axes, [(truth.get(name), BLACK)])
        label_density(axes, parameters[name].label)
    return page.finish()


def draw_sampler_costs(runs: pd.DataFrame, label: str, synthetic: bool) -> Figure:
    page = Page(f"{label}: the samplers' cost and precision", synthetic)
    variances = runs["generalised_variance"]
    runs = runs.assign(generalised_variance=variances / variances[runs["sampler"] == "asmc"].median())
    is_cut_short = runs["sampler"].isin(["asmc", "rsmc"]) & (runs["stopped_by"] != "tolerance")
    heading = (
        f"{is_cut_short.sum()} runs ended before they reached the tolerance." if is_cut_short.any() else ""
    )
    for axes, (rivals, column, quantity, title) in zip(page.row(heading, 2, 2.2), COMPARISONS, strict=True):
        values = {sampler: runs.loc[runs["sampler"] == sampler, column] for sampler in ("asmc", *rivals)}
        names = [SAMPLER_LABELS[sampler].replace(" ", "\n", 1) for sampler in values]
        axes.boxplot(
            list(values.values()),
            tick_labels=names,
            widths=0.5,
            showfliers=False,
            medianprops={"color": BLACK},
        )
        for place, (sampler, points) in enumerate(values.items(), 1):
            spread = np.linspace(-0.12, 0.12, len(points))
            axes.plot(place + spread, points, "o", color=SAMPLERS[sampler][0], ms=3.5)
        axes.set(title=title, ylabel=quantity, ylim=(0, None))
    return page.finish()


def draw_time_steps(simulated: pd.DataFrame) -> Figure:
    page = Page("simulated wells at each time step, with the same D, q and λ", synthetic=True)
    kinds = simulated.groupby("kind", sort=False)
    for axes, (kind, rows) in zip(page.row("", len(kinds), 1.9), kinds, strict=True):
        name, factor = STEP_SUMMARIES[kind]
        for number, (step, values) in enumerate(rows.groupby("time_step_h", sort=False)["value"]):
            curve = density(factor * values.to_numpy(), np.full(len(values), 1 / len(values)), (0, np.inf))
            axes.plot(*curve, DASHES[number % len(DASHES)], color=COLOURS[number], label=f"τ = {step:g} h")
        label_density(axes, name)
    return page.finish()
