"""The plan of a next experiment, in a few sentences for a biologist."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from cellabc.report.terms import FITTED, TRACKED
from cellabc.study.readouts import QUANTITIES

ENOUGH = 0.8
# A variation that was learnt from fewer replicates than this can easily be off by half.
FEW_SEEN = 10
# An addition that narrows an interval by less than this is within the error of the forecast.
WORTH_ADDING = 0.15
CURVE = ["quantity", "replicate", "condition"]
PLURALS = {"well": "wells", "batch": "batches", "animal": "animals"}
ADDITIONS = {
    "0 h wells": "{wells} wells measured at 0 h",
    "another time": "measurements at {time_h:g} h",
    "nuclei counts": "counts of nuclei at every time",
    "arrested control": "{wells} wells with division arrested",
    "more wells": "{wells} more wells",
}


def advice_sentences(plan: pd.DataFrame | None, advice: pd.DataFrame | None) -> list[str]:
    """Plain text, from plan.tsv and plan_advice.tsv as `read_tsv` gives them. Either may be missing."""
    sentences = [] if plan is None else list(_replicate_sentences(plan))
    return sentences + ([] if advice is None else list(_addition_sentences(advice)))


def enough_replicates(curve: pd.DataFrame, chance: str = "power") -> int | None:
    enough = curve["replicates"][curve[chance] >= ENOUGH]
    return int(enough.min()) if len(enough) else None


def quantity_text(quantity: str, period: object = "") -> str:
    if quantity not in QUANTITIES:
        return (FITTED | TRACKED)[quantity].noun
    title, _, is_timed = QUANTITIES[quantity]
    return title.lower() + (f" at {period}" if is_timed and isinstance(period, str) and period else "")


def addition_text(row: Any) -> str:
    needs_wells = row.addition == "another time" and row.wells > 0
    words = "{wells} more wells, measured at {time_h:g} h" if needs_wells else ADDITIONS[row.addition]
    return words.format(wells=int(row.wells), time_h=row.time_h)


def _replicate_sentences(plan: pd.DataFrame) -> Iterator[str]:
    """For the leading readout, the leading fitted quantity, and each measure of tracks."""
    if plan.empty:
        yield (
            "This run does not show how replicates vary, so it cannot say how many the next one needs. "
            "That takes two animals, or two control wells that differ and have not closed, or a guess under "
            "'plan' in the config."
        )
        return
    curves: dict[tuple[str, str], pd.DataFrame] = {}
    # A radius is mostly that of the barrier, which no treatment changes.
    ordered = plan.sort_values("quantity", key=lambda names: names == "radius", kind="stable")
    for (quantity, replicate, _), curve in ordered.groupby(CURVE, sort=False, dropna=False):
        kind = "readout" if quantity in QUANTITIES else "fit" if quantity in FITTED else quantity
        curves.setdefault((str(kind), str(replicate)), curve)
    yield from map(_needed, curves.values())
    learnt = [curve for curve in curves.values() if 0 < curve["seen"].iloc[0] < FEW_SEEN]
    if learnt:
        yield _doubt(learnt[0])
    if set(plan["replicate"][plan["seen"] > 0]) - {"animal"} == {"well"}:
        yield "These wells do not show how repeats on other days would vary; that takes several batches."


def _needed(curve: pd.DataFrame) -> str:
    first, count = curve.iloc[0], enough_replicates(curve)
    row = curve[curve["replicates"] == (count or curve["replicates"].max())].iloc[0]
    change = f"a {100 * first['effect']:.3g}% {'fall' if first['direction'] == 'lower' else 'rise'}"
    aim = f"{change} in {quantity_text(first['quantity'], first['period'])}"
    details = [f"against {first['condition']}"] * bool(first["seen"])
    details += [f"in one of {first['comparisons']:.0f} comparisons"] * bool(first["comparisons"] > 1)
    aim += f" ({'; '.join([*details, 'as the primary endpoint'])})"
    basis = f"If the guessed variation of {100 * first['cv']:.3g}% holds, " * (first["variation"] == "guess")
    basis += "With replicates like these synthetic ones, " * (first["data"] == "synthetic")
    chance = f"{row['power']:.0%}"
    if row["power_q05"] < row["power_q95"]:
        chance += f", and may be from {row['power_q05']:.0%} to {row['power_q95']:.0%}"
    if count:
        sentence = f"{basis}to see {aim}, use {_describe_size(row)}. The chance is then {chance}."
    else:
        sentence = f"{basis}{aim} is hard to see. Even with {_describe_size(row)}, the chance is {chance}."
    return sentence[0].upper() + sentence[1:]


def _describe_size(row: pd.Series) -> str:
    """Give each condition's replicates, at each time if times take their own wells, and the total."""
    units, at_each_time = (
        f"{row['replicates']} {PLURALS[row['replicate']]}",
        " at each time" * bool(row["times"] > 1),
    )
    if row["replicate"] == "animal":
        return (
            f"{units}, each with every condition"
            if row["is_paired"]
            else f"{units} for each condition ({row['total']} in all)"
        )
    if row["replicate"] == "well":
        return f"{units} for each condition{at_each_time} ({row['total']} wells in all)"
    if not row["seen"]:
        return f"{units}, each with every condition"
    scope = ", each with" if row["is_paired"] else " for each condition, each with"
    wells = f"{row['wells_each']} {'well' if row['wells_each'] == 1 else 'wells'}"
    wells += " of every condition" * bool(row["is_paired"])
    return f"{units}{scope} {wells}{at_each_time} ({row['total']} wells in all)"


def _doubt(curve: pd.DataFrame) -> str:
    first, most = curve.iloc[0], curve["replicates"].max()
    low, high = (enough_replicates(curve, chance) or f"over {most}" for chance in ("power_q95", "power_q05"))
    sentence = f"Only {first['seen']} {PLURALS[first['replicate']]} showed the variation, so this is rough"
    if low == high:
        return f"{sentence}."
    return f"{sentence}: {quantity_text(first['quantity'])} may need from {low} to {high} of them."


def _addition_sentences(advice: pd.DataFrame) -> Iterator[str]:
    """For the first fit, the addition that narrows its undetermined estimates most on average."""
    if advice.empty:
        return
    own = next(iter(advice.groupby("condition", sort=False, dropna=False)))[1]
    best = own[own["addition"] == own.groupby("addition", sort=False)["narrowing"].mean().idxmax()]
    helped, first = best[best["narrowing"] >= WORTH_ADDING], next(best.itertuples())
    subject = f"{first.condition}{'; synthetic data' * (first.data == 'synthetic')}"
    if helped.empty:
        names = _listed([quantity_text(name) for name in best["parameter"]])
        yield f"No single addition to the experiment would tell much more about {names} ({subject})."
        return
    gains = [f"of {quantity_text(row.parameter)} by about {row.narrowing:.0%}" for row in helped.itertuples()]
    yield (
        f"To settle what these data leave open ({subject}), the next experiment gains most from "
        f"{addition_text(first)}. "
        f"That should cut the relative uncertainty {_listed(gains)}."
    )


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
