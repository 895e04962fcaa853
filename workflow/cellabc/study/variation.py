"""How much wells, batches and animals vary, by a run's measurements or by a guess."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cellabc.files import seed_from
from cellabc.inputs.config import ANIMAL_QUANTITIES, Analyses, Plan
from cellabc.statistics.estimates import QUANTILE_LEVEL, Estimate, combine_estimates
from cellabc.study.closure import OTHER_WINDOW
from cellabc.study.endpoints import CEILING_PERCENT, select_readout_endpoints
from cellabc.study.power import Scatter, Subject, plan_rows, simulate_curve
from cellabc.study.readout_means import format_period, references, with_common_times
from cellabc.study.readouts import QUANTITIES
from cellabc.tracks.contrasts import Selection, collect_animals
from cellabc.tracks.groups import Group
from cellabc.tracks.measures import MEASURES
from cellabc.tracks.windows import Window

# Conditions whose mean is within this factor of the control's tell of its scatter too.
ALIKE = 2
# So near to a closed gap, wells agree because they can go no further.
NEAR_THE_END = 0.1
MOST_CONTROLS = 3
Planned = tuple[Subject, Scatter]


def power_rows(
    planned: Sequence[Planned], plan: Plan, confidence_level: float, seed: int
) -> Iterator[dict[str, Any]]:
    for subject, scatter in planned:
        rng = np.random.default_rng(seed_from(seed, "plan", subject.quantity))
        curve = simulate_curve(subject, scatter, plan.ratio, confidence_level, rng)
        yield from plan_rows(subject, scatter.sd * np.sqrt(1 + subject.is_paired), curve, plan)


def from_guesses(plan: Plan, conditions: int) -> Iterator[Planned]:
    """A batch's guess is of the ratio, to which each side adds half of the variance."""
    for (quantity, replicate), cv in plan.guesses.items():
        is_paired, comparisons = replicate == "batch", (plan.conditions or max(conditions, 2)) - 1
        yield (
            Subject(quantity, replicate, is_paired=is_paired, comparisons=comparisons),
            Scatter(cv / np.sqrt(1 + is_paired), is_log=_is_ratio(quantity)),
        )


def from_readouts(readouts: pd.DataFrame, analyses: Analyses, conditions: int | None) -> Iterator[Planned]:
    """For the first few controls. The next experiment has this one's times, and by default its conditions."""
    readouts = with_common_times(readouts[readouts["note"] != OTHER_WINDOW])
    endpoints = {
        (assay, name): time_h for assay, name, time_h in select_readout_endpoints(readouts, analyses.primary)
    }
    readouts = readouts.assign(value=readouts["compared_value"])
    controls = references(readouts, analyses.control)
    for name in list(dict.fromkeys(controls.values()))[:MOST_CONTROLS]:
        first = readouts[readouts["group"] == name].iloc[0]
        assay = readouts[readouts["assay"] == first["assay"]]
        # The endpoints come first, and of them the primary, as the page quotes the first.
        for quantity in sorted(
            QUANTITIES,
            key=lambda quantity: (
                quantity != analyses.primary.quantity,
                (first["assay"], quantity) not in endpoints,
            ),
        ):
            series = assay[assay["quantity"] == quantity]
            control = series[series["group"] == name]
            rows = _select_planned_time(series, control, endpoints.get((first["assay"], quantity), np.inf))
            compared = sum(controls.get(group, group) != group for group in rows["group"].unique())
            rows = rows[rows["cells_seeded"] == first["cells_seeded"]]
            # The wells that reached half closure are the fast ones, so a condition counts only if all did.
            rows = rows[~rows["group"].isin(rows["group"][rows["value"].isna()])]
            if name in set(rows["group"]) and (found := _between_wells(rows, name)):
                control_rows = rows[rows["group"] == name]
                subject = found[0]._replace(
                    quantity=quantity,
                    period=format_period(control_rows.itertuples()),
                    data=first["data"],
                    comparisons=conditions - 1 if conditions else max(compared, 1),
                    times=1 if control["well"].duplicated().any() else max(control["time_h"].nunique(), 1),
                )
                if subject.replicate == "batch":
                    subject = subject._replace(
                        wells_each=round(len(control_rows) / control_rows["batch"].nunique())
                    )
                yield subject, found[1]


def from_animals(
    tables: Mapping[Group, pd.DataFrame], control: str | None, conditions: int | None = None
) -> Iterator[Planned]:
    """Over the whole movie, for the first few cell types. `tables` are the groups' `Summary.animals`."""
    measured = collect_animals(tables)
    cell_types = list(dict.fromkeys(group.cell_type for group in tables))
    comparisons = conditions - 1 if conditions else max(len(tables) - len(cell_types) or len(tables) - 1, 1)
    for cell_type in cell_types[:MOST_CONTROLS]:
        for quantity in ANIMAL_QUANTITIES:
            animals = {
                group: measures[quantity].estimates
                for group in tables
                if group.cell_type == cell_type
                and quantity in (measures := measured[Selection(group, Window())])
                and measures[quantity].estimates
            }
            if found := _between_animals(animals, control, _is_ratio(quantity)):
                subject, scatter = found
                yield subject._replace(quantity=quantity, comparisons=comparisons), scatter


def _is_ratio(quantity: str) -> bool:
    return quantity in MEASURES and MEASURES[quantity].is_positive


def _select_planned_time(rows: pd.DataFrame, control: pd.DataFrame, max_time_h: float) -> pd.DataFrame:
    """Select the last time up to `max_time_h` at which every well of the control has room to change."""
    if control.empty or control["time_h"].isna().all():
        return rows[:0] if (control["bound"] != "").any() else rows
    means, first = control.groupby("time_h")["value"].mean(), control.iloc[0]
    least = NEAR_THE_END * means.max() * (first["quantity"] == "gap_width")
    most = CEILING_PERCENT if first["unit"] == "%" else np.inf
    times = means.index[(means > least) & (means < most) & (means.index > 0) & (means.index <= max_time_h)]
    return rows[rows["time_h"] == times.max()]


def _between_wells(rows: pd.DataFrame, control: str) -> Planned | None:
    """The replicates are batches wherever this run's contrasts would take them so."""
    batches = rows.groupby("group")["batch"].agg(set)
    most_shared = max((len(each & batches[control]) for each in batches.drop(control)), default=0)
    if len(batches[control]) == 1 or most_shared == 1:
        cells = rows.groupby(["group", "batch"]).ngroup()
        return _between(rows.assign(unit=rows["well"], cell=cells), control, "well", may_pair=False)
    means = rows.groupby(["group", "batch"], as_index=False)["value"].mean()
    return _between(means.assign(unit=means["batch"], cell=means["group"]), control, "batch", may_pair=True)


def _between_animals(
    animals: Mapping[Group, Mapping[str, Estimate]], control: str | None, is_log: bool
) -> Planned | None:
    """A share of nothing is no change, so a control without a clear value gives way to a group with one."""
    replicated = [group for group, estimates in animals.items() if len(estimates) > 1]
    clear = [
        group
        for group in replicated
        if combine_estimates(list(animals[group].values())).p_value < 1 - QUANTILE_LEVEL
    ]
    if not (candidates := clear or replicated):
        return None
    base = next((group for group in candidates if group.condition == control), candidates[0])
    means, errors, _ = np.transpose(list(animals[base].values()))
    rows = pd.DataFrame(
        {"group": group.label, "cell": group.label, "unit": name, "value": each.mean}
        for group, own in animals.items()
        if group.steps_like(base)
        for name, each in own.items()
    )
    if not (found := _between(rows, base.label, "animal", may_pair=True, is_log=is_log)):
        return None
    min_sd = np.sqrt(np.mean(np.nan_to_num(errors) ** 2)) / abs(means.mean())
    return found[0]._replace(period="all", data=base.data), found[1]._replace(min_sd=min_sd)


def _between(
    rows: pd.DataFrame, control: str, replicate: str, may_pair: bool, is_log: bool = False
) -> Planned | None:
    """`rows` has a value for each group and unit. The units of one `cell` have one mean."""
    rows = rows.assign(mean=rows.groupby("group")["value"].transform("mean"))
    own = rows[rows["group"] == control]
    rows["level"] = rows["mean"] / own["mean"].iloc[0]
    if (rows := rows[rows["level"].between(1 / ALIKE, ALIKE)]).empty:
        return None
    twins = rows[(rows["group"] != control) & rows["unit"].isin(own["unit"])]
    is_paired = may_pair and bool((twins.groupby("group").size() > 1).any())
    # On logarithms the relative scatter is the same at every level.
    residuals, df, shared_sd = _residuals(rows.assign(level=1) if is_log else rows, is_paired)
    if not (df and np.abs(residuals).max() > 1e-9):
        return None
    scatter = Scatter(float(np.linalg.norm(residuals) / np.sqrt(df)), shared_sd, df, len(own), is_log=is_log)
    seen = rows["unit"].nunique() if is_paired else int(rows.duplicated("cell", keep=False).sum())
    return Subject("", replicate, control, seen=seen, is_paired=is_paired), scatter


def _residuals(rows: pd.DataFrame, is_paired: bool) -> tuple[np.ndarray, int, float]:
    """Each value's own deviation as the control would show it, their df, and the sd that pairs share."""
    weights, relative = np.sqrt(rows["level"].to_numpy()), (rows["value"] / rows["mean"]).to_numpy()
    terms = pd.get_dummies(rows[["cell", "unit"] if is_paired else ["cell"]].astype(str)).to_numpy(float)
    effects, _, rank, _ = np.linalg.lstsq(terms * weights[:, None], relative * weights)
    residuals, df = (relative - terms @ effects) * weights, len(rows) - int(rank)
    shared = 0.0
    if is_paired and df:
        whole = np.var(relative, ddof=rows["cell"].nunique())
        shared = np.sqrt(max(whole - np.sum(residuals**2) / df, 0))
    return residuals, df, shared
