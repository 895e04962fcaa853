"""Each group's means over its animals, and the direction that cells with no wound have in common."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from cellabc.inference.verdict import Doubt, Status, Verdict
from cellabc.statistics.estimates import Estimate, combine_estimates, compute_hotelling_p, estimate_between_sd
from cellabc.tracks.contrasts import Animals, Measured, get_unit
from cellabc.tracks.measures import MEASURES

ALL_ANIMALS = "all"
# The fraction of the error rate that the claims of a shared direction have between them.
DIRECTION_ERROR_FRACTION = 0.1
# The mean resultant length of animals' directions that agree, to about 25°.
MIN_AGREEMENT = 0.9


def describe_estimate(estimate: Estimate, name: str, confidence_level: float) -> dict[str, float]:
    intervals = estimate.describe_intervals(confidence_level)
    limits = np.clip(list(intervals.values()), *MEASURES[name].limits)
    return {"mean": estimate.mean, "sd": estimate.sd} | dict(zip(intervals, limits, strict=True))


def group_table(measured: Measured, fewest: int, confidence_level: float) -> pd.DataFrame:
    """A row for each group, window and measure, with its `doubts`."""
    rows = []
    for (group, window), measures in measured.items():
        for name, animals in measures.items():
            estimates = list(animals.estimates.values())
            mean = combine_estimates(estimates) if estimates else Estimate(np.nan, np.nan, np.nan)
            row: dict[str, Any] = {"group": group.label, **window.labels, "parameter": name}
            row |= {"unit": get_unit(name, group), **describe_estimate(mean, name, confidence_level)}
            row["between_sd"] = estimate_between_sd(estimates)
            sizes = {"animals": len(animals.estimates), "cells": animals.tracks, "pairs": animals.steps}
            rows.append(
                row | sizes | {"doubts": _verdict(name, animals, fewest).to_json(), "data": group.data}
            )
    return pd.DataFrame(rows)


def _verdict(name: str, animals: Animals, fewest: int) -> Verdict:
    if not (count := len(animals.estimates)):
        return Verdict(Doubt(Status.TOO_FEW_STEPS, animals.most_steps, f"{fewest} in one animal"))
    doubts = [Doubt(Status.DRIFT_REMAINS)] * (animals.drift_remains and MEASURES[name].feels_drift)
    doubts += [Doubt(Status.ONE_ANIMAL)] * (count == 1)
    return Verdict(*doubts or [Doubt(Status.ACROSS_ANIMALS, count)])


def directions(cells: pd.DataFrame) -> Iterator[dict[str, Any]]:
    """From one group's `Summary.cells`: each animal's test over its tracks, then one over the animals."""
    cells = cells.dropna(subset="x_index") if "x_index" in cells else cells[:0]
    means = []
    for animal, own in cells[cells["steps"] > 0].groupby("animal", sort=False):
        vectors = ((own["x_index"] + 1j * own["y_index"]) * own["steps"] / own["steps"].mean()).to_numpy()
        means.append(vectors.mean())
        yield _direction(str(animal), vectors, "tracks")
    if len(means) > 1:
        yield _direction(ALL_ANIMALS, np.array(means), "animals")


def mark_shared_directions(table: pd.DataFrame, confidence_level: float) -> pd.DataFrame:
    """Add `is_shared` to the groups' stacked `directions`, in each group's last row: that of all its animals.

    The test over a few animals has next to no power, so it is enough that each shows the same direction.
    """
    threshold = DIRECTION_ERROR_FRACTION * (1 - confidence_level) / max(table["group"].nunique(), 1)
    is_shared = pd.Series(False, table.index)
    for _, rows in table.groupby("group"):
        animals, is_significant = rows[:-1], rows["p_value"].astype(float) < threshold
        agreement = abs(np.exp(1j * np.radians(animals["direction_deg"].to_numpy(float))).sum())
        is_unanimous = is_significant[:-1].all() and agreement > MIN_AGREEMENT * len(animals)
        is_shared[rows.index[-1]] = is_significant.iloc[-1] or is_unanimous
    return table.assign(is_shared=is_shared)


def _direction(animal: str, vectors: np.ndarray, replicates: str) -> dict[str, Any]:
    return {
        "animal": animal,
        "direction_deg": np.degrees(np.angle(vectors.mean())),
        "strength": abs(vectors.mean()),
        "p_value": compute_hotelling_p(vectors),
        "replicates": f"{len(vectors)} {replicates}",
    }
