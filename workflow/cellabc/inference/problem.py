"""An experiment with its data, and the simulations that are made to fit it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from cellabc.files import seed_from
from cellabc.inference.arrays import Floats
from cellabc.inference.batches import Simulate, share_of_rows, simulate_in_batches
from cellabc.inference.checkpoint import Checkpoint
from cellabc.inference.experiment import Experiment

BATCH_SIZE = 10
# Each stage has random numbers of its own.
Stage = IntEnum("Stage", "PILOT TRAINING COVARIANCE FINAL PREDICTION EXPERIMENTS")


class Rows(NamedTuple):
    """Simulations: a row of `values` holds the first `inputs` columns and then the summaries."""

    columns: list[str]
    inputs: int
    values: Floats


Table = dict[str, Rows]


@dataclass(frozen=True)
class Problem:
    experiment: Experiment
    data: Sequence[Floats]
    seed: int
    threads: int = 1
    checkpoint: Checkpoint | None = None

    def rng(self, *step: object) -> np.random.Generator:
        return np.random.default_rng([0, self.seed, seed_from(*step)])

    def run(
        self, simulate: Simulate, inputs: Floats, *step: object, share: tuple[int, int] = (0, 1)
    ) -> Floats:
        """The inputs beside their summaries, for the `share` of rows that falls to one job of several."""
        rows, key = share_of_rows(len(inputs), BATCH_SIZE, *share), (self.seed, seed_from(*step))
        if not len(inputs[rows]):
            return np.empty(0)
        options = self.threads, BATCH_SIZE, self.checkpoint, rows.start // BATCH_SIZE
        return np.hstack([inputs[rows], simulate_in_batches(simulate, inputs[rows], key, *options)])


def joined(tables: Iterable[Table]) -> Table:
    whole: Table = {}
    for name, rows in (entry for table in tables for entry in table.items()):
        parts = [part.values.reshape(-1, len(rows.columns)) for part in (whole.get(name), rows) if part]
        whole[name] = rows._replace(values=np.vstack(parts))
    return whole


def count_rows(table: Table) -> int:
    return sum(rows.values.size // len(rows.columns) for rows in table.values())
