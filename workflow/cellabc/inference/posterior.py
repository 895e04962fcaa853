"""A weighted sample from a posterior."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cellabc.arguments import Seed, whole
from cellabc.files import PathLike, read_json, read_tsv, write_json, write_tsv
from cellabc.inference.arrays import Floats, effective_size, moments, quantiles


@dataclass(frozen=True)
class Posterior:
    """`samples` has a column a parameter, `weights` sum to 1, and `simulations` counts data sets."""

    samples: pd.DataFrame
    weights: Floats
    simulations: int
    info: dict[str, Any] = field(default_factory=dict)

    @property
    def ess(self) -> float:
        """Draws of Markov chains are worth fewer than their weights say, which `info` records."""
        return min(self.info.get("ess", np.inf), effective_size(self.weights))

    def moments(self, names: Sequence[str] | None = None) -> tuple[Floats, Floats]:
        """The mean and covariance of all parameters, or of the named ones."""
        return moments((self.samples[list(names)] if names else self.samples).to_numpy(), self.weights)

    def describe(self) -> pd.DataFrame:
        """A row a parameter: mean, sd, 90% interval, CV, effective sample size and Monte Carlo error."""
        mean, covariance = self.moments()
        sd = np.sqrt(np.diag(covariance))
        low, high = self.compute_limits(0.9).values()
        table = pd.DataFrame(
            {"parameter": self.samples.columns, "mean": mean, "sd": sd, "q05": low, "q95": high}
        )
        mcse = sd * self.info.get("mcse_sds", self.ess**-0.5)
        return table.assign(cv=table["sd"] / table["mean"].abs(), ess=self.ess, mcse=mcse)

    def compute_limits(self, level: float) -> dict[str, Floats]:
        """Return `ci_low` and `ci_high`: the limits of each parameter's central interval at `level`."""
        tails = [(1 - level) / 2, (1 + level) / 2]
        low, high = np.transpose(
            [quantiles(values, self.weights, tails) for values in self.samples.to_numpy().T]
        )
        return {"ci_low": low, "ci_high": high}

    def resample(self, count: float, rng: Seed) -> pd.DataFrame:
        """Equally weighted draws, by systematic resampling, in random order."""
        count, rng = whole(count, "count", 0), np.random.default_rng(rng)
        rows = np.cumsum(self.weights)[:-1].searchsorted((np.arange(count) + rng.random()) / count)
        return self.samples.iloc[rng.permutation(rows)].reset_index(drop=True)

    def to_arviz(self, seed: Seed = 1) -> Any:
        """One chain of as many equally weighted draws as the sample is worth. Needs the `arviz` extra."""
        import arviz

        draws = self.resample(round(self.ess), seed)
        return arviz.from_dict({"posterior": {name: draws[name].to_numpy()[None] for name in draws}})

    def save(self, path: PathLike) -> None:
        """Write the samples and a `weight` column as TSV, and the rest beside it with the suffix .json."""
        column = "weight"
        while column in self.samples:
            column = f"sample_{column}"
        record = {"simulations": self.simulations, **self.info, "weight_column": column}
        write_json(record, Path(path).with_suffix(".json"))
        write_tsv(self.samples.assign(**{column: self.weights}), path)

    @classmethod
    def load(cls, path: PathLike) -> Posterior:
        samples, info = read_tsv(path), read_json(Path(path).with_suffix(".json"))
        weights = samples.pop(info.pop("weight_column", "weight")).to_numpy(float)
        return cls(samples, weights, info.pop("simulations"), info)
