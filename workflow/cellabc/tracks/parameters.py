"""The walk's parameters and their prior."""

import numpy as np
import pandas as pd

from cellabc.inference.priors import Uniform
from cellabc.quantities import Parameter

PRIOR = Uniform(dict.fromkeys("wpb", (0, 1)))
MEANINGS = {
    "w": "the share of biased steps",
    "p": "the persistence of the others",
    "b": "the bias of those steps",
    "persistence": "persistence",
    "bias": "bias",
}
REMEDIES = {"p": "cells hardly turn between frames; check that the tracks were not smoothed"}
PARAMETERS = {
    name: Parameter(name, name, "", meaning, (0, 1), 0.5, limit_remedy=REMEDIES.get(name, ""))
    for name, meaning in MEANINGS.items()
}


def rescaled(theta: np.ndarray) -> pd.DataFrame:
    """Rows of (w, p, b) with the paper's p′ and b′, which stay identified where w, p and b are not."""
    w, p, b = np.transpose(theta)
    return pd.DataFrame(np.column_stack([w, p, b, (1 - w) * p, w * b]), columns=list(PARAMETERS))
