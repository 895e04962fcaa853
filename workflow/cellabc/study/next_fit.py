"""One fit's part of the plan."""

from typing import Any

import numpy as np
import pandas as pd

from cellabc.assays.design import Design
from cellabc.files import seed_from
from cellabc.inference.posterior import Posterior
from cellabc.inputs.config import Plan
from cellabc.study.additions import advice_rows, open_estimates
from cellabc.study.fit_power import fit_power_rows
from cellabc.study.outlook import Outlook


def plan_from_fit(
    design: Design,
    posterior: Posterior,
    factors: pd.DataFrame,
    estimates: pd.DataFrame,
    plan: Plan | None,
    confidence_level: float,
    seed: int,
) -> dict[str, list[dict[str, Any]]]:
    """Rows of the advice and, with a `plan`, of the chances. Nothing is simulated unless a row needs it."""
    undetermined, rng = open_estimates(estimates), np.random.default_rng(seed_from(seed, "plan"))
    outlook = Outlook(design, posterior, factors, rng, tries_other_times=not undetermined.empty)
    return {
        "advice": list(advice_rows(outlook, undetermined)),
        "plan": list(fit_power_rows(outlook, estimates, plan, confidence_level)) if plan else [],
    }
