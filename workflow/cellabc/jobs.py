"""What every workflow job does first, and the record that it leaves of how a result was made."""

import logging
import platform
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, is_dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from cellabc.files import PathLike, content_digest

RECORDED_PACKAGES = ("cellabc", "numpy", "numba", "scipy", "scikit-image", "pandas", "snakemake")


def start_job(log: PathLike) -> None:
    """Send progress and errors to the terminal and to `log`. Call it after the imports."""
    logger = logging.getLogger("cellabc")
    logger.setLevel(logging.INFO)
    for handler in (logging.StreamHandler(), logging.FileHandler(log, "w", encoding="utf-8")):
        handler.setFormatter(
            logging.Formatter("%(asctime)s %(job)s: %(message)s", "%X", defaults={"job": Path(log).stem})
        )
        logger.addHandler(handler)
    sys.excepthook = lambda *error: logger.error("failed", exc_info=error)
    # Threaded BLAS sums in an order that depends on the number of cores.
    threadpool_limits(1)


def provenance(settings: Mapping[str, Any], inputs: Iterable[PathLike]) -> dict[str, Any]:
    """The settings (seed and code hash among them), input hashes and versions behind a result."""
    return {
        "settings": _plain(dict(settings.items())),
        "inputs": {str(path): content_digest(path) for path in inputs},
        "versions": {"python": platform.python_version()}
        | {name: version(name) for name in RECORDED_PACKAGES},
    }


def _plain(value: Any) -> Any:
    """Typed objects as dicts, so that JSON keeps the names of their fields."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    elif hasattr(value, "model_dump"):
        value = value.model_dump()
    if isinstance(value := value._asdict() if hasattr(value, "_asdict") else value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def scatter_part(item: str) -> tuple[int, int]:
    """Snakemake's "2-of-8" as (1, 8): the job's number from 0, and the number of jobs."""
    part, parts = item.split("-of-")
    return int(part) - 1, int(parts)
