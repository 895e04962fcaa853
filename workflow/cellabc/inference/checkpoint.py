"""Simulations saved as a job goes.

Every random draw follows from the seed, so a sampler that is killed replays its steps from the saved
simulations, and reaches the same state without repeating them.
"""

import hashlib
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from cellabc.files import PathLike, atomic, digest
from cellabc.inference.arrays import Floats


class Checkpoint:
    """A folder of saved simulations. `stamp` must change whenever the data, settings or code do."""

    def __init__(self, path: PathLike, stamp: object, every_seconds: float = 2.0) -> None:
        self.folder, self.stamp, self.every_seconds = Path(path), digest(stamp)[:24], every_seconds
        self.files = {}
        for file in self.folder.glob("{0}-{0}.npz".format("[0-9a-f]" * 24)):
            if file.name.startswith(self.stamp):
                with np.load(file) as saved:
                    self.files.update(dict.fromkeys(saved.files, file))
            else:
                file.unlink()
        self.unsaved: dict[str, Floats] = {}
        self.saved_at = time.monotonic()

    def recall(self, key: tuple[int, ...], theta: Floats, simulate: Callable[[], Floats]) -> Floats:
        """The saved summaries for these seeds and parameters, or else those that `simulate` returns."""
        name = hashlib.sha256(str([int(part) for part in key]).encode() + theta.tobytes()).hexdigest()[:24]
        if name in self.files:
            with np.load(self.files[name]) as saved:
                return saved[name]
        self.unsaved[name] = summaries = simulate()
        if time.monotonic() - self.saved_at >= self.every_seconds:
            with atomic(self.folder / f"{self.stamp}-{name}.npz") as scratch:
                np.savez(scratch, allow_pickle=False, **self.unsaved)
            self.unsaved, self.saved_at = {}, time.monotonic()
        return summaries

    def clear(self) -> None:
        """Remove the folder, once the job's result is safe."""
        shutil.rmtree(self.folder, ignore_errors=True)
