"""Coverage, false alarms and power at the 95% level of the estimates by moments.

Each synthetic experiment has two like groups of 3 to 6 animals, and a third with half the pull. Each contrast
is tested on its own. Then the moments' sd against the exact fit's, on the reference walks.
"""

import argparse

import numpy as np
import pandas as pd
import yaml
from threadpoolctl import threadpool_limits

from cellabc import fit_walk
from cellabc.inputs.bundle import ROOT
from cellabc.report.walk_tables import QUOTED
from cellabc.statistics.estimates import combine_estimates
from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.validation.synthetic_animals import KINDS, Cells, summarised, synthetic_animal, true_values
from cellabc.validation.synthetic_tracks import PAPER_AXIS, walk_tracks

TRUTH_ANIMALS, LEVEL = 2000, 0.95


def truth_of(cells: Cells, rng: np.random.Generator) -> pd.Series:
    return pd.DataFrame(true_values(synthetic_animal(cells, rng)) for _ in range(TRUTH_ANIMALS)).mean()


def experiment(cells: Cells, truth: pd.Series, rng: np.random.Generator) -> dict[str, float]:
    kinds = {"control": cells, "like": cells, "halved": cells._replace(pull=cells.pull / 2)}
    animals = {
        name: [synthetic_animal(kind, rng) for _ in range(rng.integers(3, 7))] for name, kind in kinds.items()
    }
    tables = summarised(animals)
    measured, result = collect_animals(tables), {}
    for name in QUOTED:
        groups = [
            combine_estimates(list(own[name].estimates.values())) for own in list(measured.values())[:2]
        ]
        intervals = [group.compute_interval(LEVEL) for group in groups]
        result[f"covers {name}"] = np.mean([low <= truth[name] <= high for low, high in intervals])
    for contrast in compare_tracks(list(tables), measured, "control"):
        effect = contrast.comparison.effect
        if contrast.tested.condition.endswith("like") and contrast.parameter in QUOTED:
            result[f"false {contrast.parameter}"] = effect.p_value < 1 - LEVEL
        elif contrast.tested.condition.endswith("halved") and contrast.parameter == "bias":
            result["power"] = effect.compute_interval(LEVEL)[1] < 0
    return result


def sd_ratios(data_sets: int, rng: np.random.Generator) -> pd.DataFrame:
    study = yaml.safe_load((ROOT / "resources/example_tracks.yaml").read_bytes())["studies"]
    rows = []
    for name, theta in study["reference_walks"].items():
        for _ in range(data_sets):
            tracks = walk_tracks(theta, np.zeros(study["tracks"]), study["steps"], PAPER_AXIS, rng)
            moments, exact = (
                fit_walk(tracks, PAPER_AXIS, 0, method).samples.std() for method in ("moments", "exact")
            )
            rows.append({"walk": name, **(moments / exact[moments.index])})
    return pd.DataFrame(rows).groupby("walk", sort=False).median()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--experiments", type=int, default=500, help="of each kind")
    parser.add_argument("--data-sets", type=int, default=5, help="of each reference walk")
    options = parser.parse_args()
    threadpool_limits(1)
    results = {}
    for seed, (kind, cells) in enumerate(KINDS.items() if options.experiments else ()):
        rng = np.random.default_rng(seed)
        truth = truth_of(cells, rng)
        shares = pd.DataFrame(experiment(cells, truth, rng) for _ in range(options.experiments)).mean()
        results[kind] = pd.concat([truth, shares])
    print(pd.DataFrame(results).round(3).to_string())
    if options.data_sets:
        print(sd_ratios(options.data_sets, np.random.default_rng(1)).round(2).to_string())
