"""Bias and persistence by moments, from the exact likelihood, or by ABC on transition matrices."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri
from threadpoolctl import threadpool_limits

from cellabc.arguments import Seed, as_seed, whole
from cellabc.errors import InputError
from cellabc.inference.arrays import moments, whitener
from cellabc.inference.posterior import Posterior
from cellabc.inference.sampler import asmc
from cellabc.statistics.estimates import combine_estimates
from cellabc.tracks.distances import DISTANCES
from cellabc.tracks.film import Film
from cellabc.tracks.jitter import get_reference_step, shared_min_step
from cellabc.tracks.likelihood import log_likelihood
from cellabc.tracks.mcmc import metropolis_hastings
from cellabc.tracks.moments import NAMES, MovieSums, compute_movie_sums, count_pairs, solve_movies
from cellabc.tracks.pairs import Pairs, refuse_groups
from cellabc.tracks.parameters import PRIOR, rescaled
from cellabc.tracks.simulate import Simulator, transition_matrix
from cellabc.tracks.wound import Wound

FEWEST_PAIRS = 10
BATCH_SIZE = 500
DRAWS = 4000


def fit_walk(
    tracks: pd.DataFrame | Sequence[pd.DataFrame],
    target: Any = None,
    min_step: float | None = None,
    method: str = "moments",
    seed: Seed = 1,
    *,
    remove_drift: bool = True,
    **abc_options: Any,
) -> Posterior:
    """Draws of `bias` and `persistence`; the methods of Jones et al. add their w, p and b.

    tracks: the columns track, frame, x and y, as from `read_tracks`; or a list of such tables. Each table, or
        each value of a column `animal`, is an animal.
    target: the wound, in the tracks' coordinates. One (x, y) is a point, two are a line and more a
        polygon; `Wound("direction", (dx, dy))` is a fixed direction. With none there is no bias.
    min_step: steps no longer than this, in the tracks' unit, are jitter. By default it is measured.
    method: "moments", whose uncertainty is that between animals if there are several; or, pooling all cells
        under uniform priors, "exact" or "abc" with the options of `fit_abc`.

    `.info` holds the `min_step`, the `counts` of what was used and left out and, for "moments", each film's
    `drift`, `position_error` and own `min_steps`, whether `drift_remains` in the bias, and the
    estimates of the `animals`.
    """
    if method not in ("moments", "exact", "abc") or (method != "abc" and abc_options):
        raise InputError(
            f"method must be 'moments', 'exact', or 'abc' with its options; got {method!r} and {abc_options}."
        )
    if min_step is not None and not min_step >= 0:
        raise InputError(f"min_step must be 0 or more, not {min_step}.")
    if target is None and method != "moments":
        raise InputError(f"the method {method!r} needs a target.")
    films = list(_films(tracks, None if target is None else Wound.of(target), remove_drift))
    if not films:
        raise InputError("there are no tracks to fit.")
    reference_step = None
    if min_step is None:
        jitters = [film.jitter for film in films]
        min_step, reference_step = shared_min_step(jitters), get_reference_step(jitters)
    movie_min_steps = [film.choose_min_step(min_step, reference_step) for film in films]
    paired = [
        film.pairs(film.steps.longer_than(scaled)) if method == "moments" else film.pairs_as_seen(min_step)
        for film, scaled in zip(films, movie_min_steps, strict=True)
    ]
    parts = [pairs for pairs, _ in paired]
    counts = {name: sum(tally[name] for _, tally in paired) for name in paired[0][1]}
    if (used := counts["pairs used"]) < FEWEST_PAIRS:
        found = "; ".join(f"{name}: {count:,}" for name, count in counts.items() if count)
        raise InputError(
            f"a fit needs {FEWEST_PAIRS} pairs of successive steps, and these tracks have {used} "
            f"({found}). Check the frames, and that min_step ({min_step:g}) suits their unit."
        )
    seed = as_seed(seed)
    # The arrays are small, and threaded BLAS would only spin.
    with threadpool_limits(1):
        if method == "moments":
            posterior = fit_moments(films, parts, movie_min_steps, seed)
        else:
            posterior = (fit_exact if method == "exact" else fit_abc)(Pairs.join(parts), seed, **abc_options)
    return replace(posterior, info=posterior.info | {"counts": counts, "min_step": min_step})


def _films(
    tracks: pd.DataFrame | Sequence[pd.DataFrame], wound: Wound | None, remove_drift: bool
) -> Iterator[Film]:
    for number, table in enumerate([tracks] if isinstance(tracks, pd.DataFrame) else tracks, start=1):
        refuse_groups(_checked(table))
        keys = [name for name in ("animal", "film") if name in table]
        for _, points in table.groupby(keys, sort=False, dropna=False) if keys else [("", table)]:
            animal = str(points["animal"].iloc[0]) if "animal" in keys else f"table {number}"
            yield replace(Film.of(points, wound, remove_drift), animal=animal)


def fit_moments(
    films: Sequence[Film], parts: Sequence[Pairs], min_steps: Sequence[float], seed: int
) -> Posterior:
    """Return normal draws with the estimates' means and 90% intervals, from each film's pairs in `parts`."""
    sums: dict[str, list[MovieSums]] = {}
    for film, pairs, min_step in zip(films, parts, min_steps, strict=True):
        correction = film.build_correction(film.steps.times(film.start_h, film.interval_h) >= 0)
        factors = correction.get_direction_factors(pairs, min_step)
        sums.setdefault(film.animal, []).append(compute_movie_sums(film, pairs, factors))
    sufficient = {animal: movies for animal, movies in sums.items() if count_pairs(movies) >= FEWEST_PAIRS}
    pooled = {"all": [movie for movies in sums.values() for movie in movies]}
    solved = {animal: solve_movies(movies) for animal, movies in (sufficient or pooled).items()}
    animals = {name: {animal: own[name] for animal, (own, _) in solved.items()} for name in NAMES}
    means = np.array([[each.mean for each in animals[name].values()] for name in NAMES])
    is_spread = len(solved) > 2 and np.ptp(means, axis=1).all()
    correlation = np.corrcoef(means)[0, 1] if is_spread else np.mean([own for _, own in solved.values()])
    rng = np.random.default_rng(seed)
    one, other = (rng.permutation(ndtri((np.arange(DRAWS) + 0.5) / DRAWS)) for _ in NAMES)
    scores = one, correlation * one + np.sqrt(max(1 - correlation**2, 0)) * other
    group = {
        name: combine_estimates(list(animals[name].values()))
        for name in (NAMES if films[0].wound else NAMES[1:])
    }
    samples = {name: each.mean + each.sd * scores[NAMES.index(name)] for name, each in group.items()}
    info = {
        "method": "moments",
        "animals": {
            name: {animal: each._asdict() for animal, each in animals[name].items()} for name in group
        },
        "drift": [film.drift.as_dict() for film in films],
        "min_steps": list(min_steps),
        "drift_remains": any(movie.drift_remains for movie in pooled["all"]),
        "position_error": [film.position_error.sd for film in films],
    }
    return Posterior(pd.DataFrame(samples), np.full(DRAWS, 1 / DRAWS), 0, info)


def _checked(tracks: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(tracks, pd.DataFrame):
        raise InputError("the tracks must be a DataFrame, or a list of them. Open a file with read_tracks.")
    if missing := [name for name in ("track", "frame", "x", "y") if name not in tracks]:
        raise InputError(
            f"the tracks lack the columns {', '.join(missing)}. Rename them, or use read_tracks."
        )
    numbers = tracks[["frame", "x", "y"]].dropna().apply(pd.to_numeric, errors="coerce").to_numpy(float)
    if not np.isfinite(numbers).all() or (numbers[:, 0] % 1).any():
        raise InputError("the tracks' x and y must be finite numbers, and their frames whole numbers.")
    return tracks


def fit_exact(pairs: Pairs, seed: int = 1) -> Posterior:
    chains = metropolis_hastings(log_likelihood(pairs), len(PRIOR.names), np.random.default_rng(seed))
    samples = rescaled(chains.draws.reshape(-1, len(PRIOR.names)))
    info = {
        "method": "metropolis-hastings",
        "rhat": float(chains.rhat.max()),
        "ess": float(chains.ess.min()),
        "acceptance": chains.acceptance,
        "likelihood_evaluations": chains.evaluations,
    }
    return Posterior(samples, np.full(len(samples), 1 / len(samples)), 0, info)


def fit_abc(
    pairs: Pairs,
    seed: int = 1,
    *,
    distance: str = "hellinger",
    bins: int = 13,
    particles: int = 500,
    budget: float = 30_000,
    quantile: float = 0.3,
    turns_per_frame: int = 1,
    anchored: bool = True,
    adjust: bool = True,
    split_peaks: bool = True,
    **engine: Any,
) -> Posterior:
    """ABC-SMC with quantile thresholds. The options are the `walk` settings; `engine` goes to `asmc`."""
    if distance not in DISTANCES:
        raise InputError(f"distance must be one of {', '.join(DISTANCES)}, not {distance!r}.")
    bins = whole(bins, "bins")
    simulator = Simulator.like(pairs, whole(turns_per_frame, "turns_per_frame"), anchored)
    observed = transition_matrix(pairs.first, pairs.second, bins)
    harmonics = _harmonics(bins) / len(pairs)

    def summarise(matrices: np.ndarray) -> np.ndarray:
        """Each matrix's distance from the observed one, then the moments that the adjustment uses."""
        return np.column_stack(
            [DISTANCES[distance](matrices, observed), matrices.reshape(len(matrices), -1) @ harmonics]
        )

    target = summarise(observed[None])
    posterior = asmc(
        lambda theta, rng: summarise(simulator.matrices(theta, rng, bins)),
        PRIOR,
        target,
        budget,
        seed,
        distance=lambda summaries, _: summaries[:, 0],
        particles=particles,
        method="smc",
        drop=1 - quantile,
        adjust=adjust,
        split_peaks=split_peaks,
        features=lambda summaries: _reachable((summaries - target)[:, 1:]),
        batch_size=BATCH_SIZE,
        **engine,
    )
    return replace(posterior, samples=rescaled(posterior.samples.to_numpy()))


def _reachable(offsets: np.ndarray) -> np.ndarray:
    """The particles' moments less the observed ones, with zeros for those that the adjustment must not use.

    Real tracks often have higher moments that no walk gives. The first two, the drift towards the wound
    and the mean turn, can still be matched without extrapolating.
    """
    mean, covariance = moments(offsets)
    axes = whitener(covariance)
    if np.linalg.norm(mean @ axes) <= np.quantile(np.linalg.norm((offsets - mean) @ axes, axis=1), 0.998):
        return offsets
    return offsets * (np.arange(offsets.shape[1]) < 2)


def _harmonics(bins: int) -> np.ndarray:
    """Weights (cells, moments) for the circular moments of a matrix, in which p′ and b′ are linear."""
    centres = (np.arange(bins) + 0.5) / bins * 2 * np.pi - np.pi
    second, first = (angles.ravel() for angles in np.meshgrid(centres, centres, indexing="ij"))
    plain = [np.cos(order * angle) for order in (1, 2, 3, 4) for angle in (second, second - first)]
    return np.column_stack([*plain, *(np.cos(first) * moment for moment in plain[:2])])
