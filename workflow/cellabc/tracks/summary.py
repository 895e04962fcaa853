"""From a group's films to each animal's estimates. Each film is at once cut down to sums by track."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cellabc.files import PathLike, read_tsv
from cellabc.inputs.track_files import read_points, tabulate
from cellabc.inputs.track_sets import TrackSet, select
from cellabc.statistics.estimates import Estimate, estimate_cluster_mean
from cellabc.tracks.drift import Source
from cellabc.tracks.film import Film, films_of
from cellabc.tracks.groups import Group
from cellabc.tracks.measures import LAGS, MEASURES, Motion, Tally
from cellabc.tracks.moments import NAMES, MovieSums, compute_movie_sums, count_pairs, solve_movies
from cellabc.tracks.pairs import SHORT, Pairs, Steps
from cellabc.tracks.quality import film_record
from cellabc.tracks.windows import Window

TRIED_MIN_STEPS_UM = (0, 0.25, 0.5, 1, 2, 4)
NONE = Estimate(np.nan, np.nan, np.nan)
VALUES = [*Estimate._fields, "tracks", "steps", "drift_remains"]


@dataclass
class MomentEvidence:
    """One animal's sums for bias and persistence in one window, from each of its movies."""

    parts: list[MovieSums] = field(default_factory=list)
    has_wound: bool = True

    def add(self, sums: MovieSums, movie: Film) -> None:
        self.parts.append(sums)
        self.has_wound &= bool(movie.wound)

    def compute_rows(self, min_count: int) -> Iterator[tuple]:
        """Yield each parameter's name and `VALUES`; with under `min_count` pairs, the estimate is NaN."""
        pair_count = count_pairs(self.parts)
        estimates = solve_movies(self.parts)[0] if pair_count >= min_count else dict.fromkeys(NAMES, NONE)
        track_count = sum(part.track_count for part in self.parts)
        drift_remains = any(part.drift_remains for part in self.parts)
        for name in NAMES if self.has_wound else ["persistence"]:
            yield name, *estimates[name], track_count, pair_count, drift_remains


@dataclass
class TallyEvidence:
    """One animal's tallies of one measure in one window, from each of its movies."""

    parts: list[Tally] = field(default_factory=list)
    drift_remains: bool = False

    def add(self, tally: Tally, movie: Film, may_be_flow: bool = False) -> None:
        is_counted = tally.counts > 0
        self.parts.append(Tally(tally.totals[is_counted], tally.counts[is_counted], tally.error_se))
        self.drift_remains |= may_be_flow or not movie.remove_drift or movie.drift.source == Source.NOTHING

    def compute_row(self, min_count: int) -> tuple:
        """Return the `VALUES`; with under `min_count` steps, the estimate is NaN."""
        totals, counts, error_ses = zip(*self.parts, strict=True)
        track_counts = np.concatenate(counts)
        step_count, estimate = int(track_counts.sum()), NONE
        if step_count >= max(min_count, 1):
            estimate = estimate_cluster_mean(np.concatenate(totals), track_counts)
            estimate = estimate._replace(se=math.hypot(estimate.se, math.hypot(*error_ses) / step_count))
        return *estimate, len(track_counts), step_count, self.drift_remains


class Measurement(NamedTuple):
    """One movie's steps and pairs at its minimum step, what was left out, and its sums by window."""

    steps: Steps
    pairs: Pairs
    counts: dict[str, int]
    motion: Motion
    windows: dict[Window, tuple[MovieSums, dict[str, Tally]]]


def measure_movie(movie: Film, group: Group) -> Measurement:
    """Reduce `movie` to sums by track in each window of `group`, corrected for position error."""
    min_step = movie.choose_min_step(group.min_step_um, group.reference_step_um)
    steps = movie.steps.longer_than(min_step) if min_step else movie.steps
    pairs, counts = movie.pairs(steps)
    frame_time = movie.interval_h * 60 if group.has_clock else 1
    motion = Motion(movie, group.min_step_um, steps.stride * frame_time)
    windows = {}
    for window in group.windows:
        is_inside, selected = _find_steps_inside(movie, window), window.select(pairs)
        correction = movie.build_correction(is_inside)
        sums = compute_movie_sums(movie, selected, correction.get_direction_factors(selected, min_step))
        windows[window] = sums, motion.tallies(is_inside, correction.get_path_factors())
    return Measurement(steps, pairs, counts, motion, windows)


class WindowEvidence:
    """The evidence for every estimate, by animal, period and window."""

    def __init__(self) -> None:
        self._moments: dict[tuple, MomentEvidence] = defaultdict(MomentEvidence)
        self._measures: dict[tuple, TallyEvidence] = defaultdict(TallyEvidence)

    def add(self, movie: Film, measurement: Measurement) -> None:
        for window, (sums, tallies) in measurement.windows.items():
            key = movie.animal, *window.labels.values()
            self._moments[key].add(sums, movie)
            for name, tally in tallies.items():
                self._measures[*key, name].add(tally, movie, sums.flow.may_be_contraction)

    def compute_rows(self, min_count: int, animals: Container[str] | None = None) -> dict[tuple, tuple]:
        """Return the `VALUES` by animal, period, window and parameter; only of `animals`, if given."""
        rows = {
            (*key, name): tuple(values)
            for key, evidence in self._moments.items()
            if animals is None or key[0] in animals
            for name, *values in evidence.compute_rows(min_count)
        }
        return rows | {
            key: evidence.compute_row(min_count)
            for key, evidence in self._measures.items()
            if animals is None or key[0] in animals
        }


class Summary:
    """What a group's films show, by animal. An estimate needs `fewest` steps, or pairs of them."""

    def __init__(self, group: Group, fewest: int) -> None:
        self.group, self.fewest = group, fewest
        self.records: list[dict[str, Any]] = []
        self.pairs_as_seen: list[Pairs] = []
        self._cells: list[dict[str, Any]] = []
        # The second holds the same movies with their mean step subtracted, where that may be drift.
        self._evidence, self._shifted_evidence = WindowEvidence(), WindowEvidence()
        self._shifted_animals: set[str] = set()
        self._min_steps: dict[tuple, MomentEvidence] = defaultdict(MomentEvidence)
        self._curves: dict[tuple, TallyEvidence] = defaultdict(TallyEvidence)

    def add_files(self, files: Iterable[tuple[str, TrackSet]], remove_drift: bool) -> None:
        """A path is its set's file or, for a synthetic one, the film that was rendered for it."""
        opened, tracks = "", pd.DataFrame()
        for path, source in files:
            if path != opened:
                opened, tracks = path, tabulate(read_points(path))
            left_out = tracks.attrs["left_out"]
            for points, film in films_of(select(tracks, source.part), source, remove_drift):
                steps, pairs, counts = self.add_estimates(film)
                self._add_min_steps(film, steps)
                self.records.append(film_record(film, source, points, steps, pairs, left_out | counts))
                min_step = film.choose_min_step(self.group.min_step_um, self.group.reference_step_um)
                self.records[-1]["min_step_um"] = min_step
                self.pairs_as_seen.append(film.pairs_as_seen(self.group.min_step_um)[0])
                left_out = {}

    def add_estimates(self, film: Film, lags: Iterable[int] = LAGS) -> tuple[Steps, Pairs, dict[str, int]]:
        """Add `film`, with curves at `lags`. Return its steps, its pairs and the counts of exclusions."""
        measurement = measure_movie(film, self.group)
        self._evidence.add(film, measurement)
        if shifted := film.subtract_mean_step():
            self._shifted_animals.add(film.animal)
        self._shifted_evidence.add(film, measure_movie(shifted, self.group) if shifted else measurement)
        if Window() in measurement.windows:
            self._cells.append(_by_track(film, measurement.windows[Window()][1]))
        motion, is_inside = measurement.motion, _find_steps_inside(film, Window())
        for lag in lags:
            msd = motion.tally_msd(motion.compute_squared_displacements(lag), is_inside)
            self._curves[film.animal, lag, "msd"].add(msd, film)
            autocorrelation = motion.tally(motion.autocorrelation(lag), is_inside)
            self._curves[film.animal, lag, "autocorrelation"].add(autocorrelation, film)
        return measurement.steps, measurement.pairs, measurement.counts

    def _add_min_steps(self, film: Film, steps: Steps) -> None:
        pairs = film.pairs(steps.ignoring(SHORT))[0]
        lengths = np.abs(steps.move)
        shorter = np.minimum(lengths[pairs.step], lengths[pairs.step + 1])
        windows = [window for window in self.group.windows if not window.distance_um]
        corrections = [film.build_correction(_find_steps_inside(film, window)) for window in windows]
        for min_step in sorted({*TRIED_MIN_STEPS_UM, self.group.min_step_um}):
            longer = pairs[shorter > min_step]
            for window, correction in zip(windows, corrections, strict=True):
                selected = window.select(longer)
                sums = compute_movie_sums(
                    film, selected, correction.get_direction_factors(selected, min_step)
                )
                self._min_steps[film.animal, window.labels["period"], min_step].add(sums, film)

    def animals(self) -> pd.DataFrame:
        """Tabulate each animal's estimates. `drift_shift` is their change if the mean step were drift."""
        shifted = self._shifted_evidence.compute_rows(self.fewest, self._shifted_animals)
        rows = []
        for key, values in self._evidence.compute_rows(self.fewest).items():
            shift = shifted.get(key, values)[0] - values[0]
            rows.append((*key, *values, 0.0 if math.isnan(shift) else shift))
        return pd.DataFrame(rows, columns=["animal", "period", "window", "parameter", *VALUES, "drift_shift"])

    def min_steps(self) -> pd.DataFrame:
        rows = [
            (*key, *row)
            for key, evidence in self._min_steps.items()
            for row in evidence.compute_rows(self.fewest)
        ]
        return pd.DataFrame(rows, columns=["animal", "period", "min_step_um", "parameter", *VALUES])

    def curves(self) -> pd.DataFrame:
        rows = [(*key, *evidence.compute_row(self.fewest)) for key, evidence in self._curves.items()]
        table = pd.DataFrame(rows, columns=["animal", "lag_steps", "parameter", *VALUES])
        return table.assign(lag=table["lag_steps"] * self.group.step_time, lag_unit=self.group.time_unit)

    def cells(self) -> pd.DataFrame:
        return pd.concat(map(pd.DataFrame, self._cells))


def _find_steps_inside(movie: Film, window: Window) -> np.ndarray:
    """Return which steps of `movie` start in `window`, after wounding."""
    time = movie.steps.times(movie.start_h, movie.interval_h)
    return window.holds(time, movie.steps.sight_of(movie.wound)[1]) & (time >= 0)


def read_summary_table(path: PathLike) -> pd.DataFrame:
    return read_tsv(path, text=("animal", "film", "track"))


def _by_track(film: Film, tallies: dict[str, Tally]) -> dict[str, Any]:
    means = {
        name: tallies[name].totals / np.where(tallies[name].counts, tallies[name].counts, np.nan)
        for name in MEASURES
        if name in tallies
    }
    labels = {"animal": film.animal, "film": film.name, "track": film.steps.names}
    return labels | {"steps": tallies["speed"].counts} | means
