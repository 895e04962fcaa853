"""Simulation on a pool of threads, with the same result on any number of them."""

import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from cellabc.inference.arrays import Floats
from cellabc.inference.checkpoint import Checkpoint

Simulate = Callable[[Floats, np.random.Generator], Floats]
BATCHES_BETWEEN_SAVES = 64
SECONDS_BETWEEN_REPORTS = 10
log = logging.getLogger(__name__)


def simulate_in_batches(
    simulate: Simulate,
    theta: Floats,
    key: tuple[int, ...],
    threads: int = 1,
    batch_size: int = 100,
    checkpoint: Checkpoint | None = None,
    first_batch: int = 0,
) -> Floats:
    """Summaries for each row of `theta`. A batch is seeded by `key` and its number, whoever runs it."""

    def run_batch(start: int) -> Floats:
        rows = theta[start : start + batch_size]
        # The length keeps (1, 0) apart from (1,): NumPy pads a short seed with zeros.
        rng = np.random.default_rng([len(key), *key, first_batch + start // batch_size])
        summaries = np.asarray(simulate(rows.copy(), rng), float)
        if summaries.shape[:1] != (len(rows),):
            raise ValueError(f"simulate returned the shape {summaries.shape} for {len(rows)} rows of theta")
        return summaries.reshape(len(rows), -1)

    def run_group(starts: range) -> Floats:
        return np.concatenate(list(pool.map(run_batch, starts) if threads > 1 else map(run_batch, starts)))

    done, group, reported = [], BATCHES_BETWEEN_SAVES * batch_size, time.monotonic()
    with ThreadPoolExecutor(threads) as pool:
        for start in range(0, len(theta), group):
            stop = min(start + group, len(theta))
            run = partial(run_group, range(start, stop, batch_size))
            done.append(
                checkpoint.recall((*key, first_batch, start), theta[start:stop], run) if checkpoint else run()
            )
            if time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
                log.info("simulated %d of %d", stop, len(theta))
                reported = time.monotonic()
    return np.concatenate(done)


def share_of_rows(count: int, batch_size: int, part: int, parts: int) -> slice:
    """The whole batches that fall to job `part` (from 0) of `parts`; pass its start on as `first_batch`."""
    batches = -(-count // batch_size)
    return slice(*(batches * edge // parts * batch_size for edge in (part, part + 1)))
