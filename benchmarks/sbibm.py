"""C2ST of `cellabc.asmc` at its defaults on two tasks of Lueckmann et al. (2021). 0.5 is perfect.

python benchmarks/sbibm.py DATA_FOLDER [SEEDS]
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.neighbors import KernelDensity
from sklearn.neural_network import MLPClassifier

import cellabc

DRAWS = 10_000


def two_moons(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angle, radius = rng.uniform(-np.pi / 2, np.pi / 2, len(theta)), rng.normal(0.1, 0.01, len(theta))
    first, second = theta.T / np.sqrt(2)
    return np.column_stack(
        [radius * np.cos(angle) + 0.25 - abs(first + second), radius * np.sin(angle) + second - first]
    )


def gaussian_mixture(theta: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rng.normal(theta, rng.choice([1, 0.1], (len(theta), 1)))


def smoothed(posterior: cellabc.Posterior, seed: int) -> np.ndarray:
    """Draws from a kernel density estimate whose bandwidth is chosen by cross-validation."""
    theta = posterior.samples.to_numpy()
    scale = theta.std(axis=0)
    widths = {"bandwidth": np.geomspace(0.002, 1, 28)}
    search = GridSearchCV(KernelDensity(), widths, cv=KFold(5, shuffle=True, random_state=seed))
    density = search.fit(theta / scale).best_estimator_.fit(theta / scale, sample_weight=posterior.weights)
    return density.sample(DRAWS, random_state=seed) * scale


def c2st(draws: np.ndarray, reference: np.ndarray) -> float:
    points = (np.concatenate([draws, reference]) - reference.mean(axis=0)) / reference.std(axis=0)
    labels = np.repeat([0, 1], [len(draws), len(reference)])
    network = MLPClassifier((10 * draws.shape[1],) * 2, max_iter=10_000, random_state=1)
    return cross_val_score(network, points, labels, cv=KFold(5, shuffle=True, random_state=1)).mean()


def main(folder: Path, seeds: int) -> None:
    for simulate, limit in ((two_moons, 1), (gaussian_mixture, 10)):
        task = folder / "sbibm" / simulate.__name__
        observed = pd.read_csv(task / "observation.csv").iloc[0]
        reference = pd.read_csv(task / "reference_posterior_samples.csv.bz2").to_numpy()
        prior = dict.fromkeys(["first", "second"], stats.uniform(-limit, 2 * limit))
        fits = {seed: cellabc.asmc(simulate, prior, observed, seed=seed) for seed in range(1, seeds + 1)}
        scores = [c2st(smoothed(fit, seed), reference) for seed, fit in fits.items()]
        print(f"{task.name}: median C2ST {np.median(scores):.3f}; by seed {np.round(scores, 3)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if len(sys.argv) > 2 else 5)
