"""A randomised block design in which blocks may add to every group, multiply every group, or both.

    value = group mean + block effect × (1 - f + f × group mean / grand mean) + error

This is Tukey's (1949) model of non-additivity, with f kept from 0, the two-way ANOVA, to 1. Days mostly
multiply speeds, and under the additive model that would pass for noise in the conditions with large effects.
"""

import numpy as np

from cellabc.statistics.contrasts import BlockEffects
from cellabc.statistics.estimates import Floats

# Blocks can multiply a quantity only if its grand mean lies this many of their sds above 0.
MIN_MEAN_SDS = 2


def fit_block_model(table: Floats) -> tuple[Floats, Floats, BlockEffects]:
    """Return each group's residual variance and its df, and the blocks' effects.

    table: shape (groups, blocks), with NaN where a group is not in a block.
    Two groups always get the additive model, which is the paired t test.
    """
    # Imported here, as it takes a second and only paired designs need it.
    from statsmodels.regression.linear_model import OLS

    (group_count, block_count), (groups, blocks) = table.shape, np.nonzero(~np.isnan(table))
    sum_to_zero = np.vstack([np.eye(block_count - 1), -np.ones(block_count - 1)])
    design = np.hstack([np.eye(group_count)[groups], sum_to_zero[blocks]])
    model = OLS(table[groups, blocks], design, hasconst=True)
    fit = model.fit()
    residuals, leverages = fit.resid, np.einsum("ij,ji->i", design, model.pinv_wexog)
    means, effects = fit.params[:group_count], sum_to_zero @ fit.params[group_count:]

    block_effects = BlockEffects()
    if group_count > 2:
        fraction, block_variance = 0.0, effects.var(ddof=1)
        if means.mean() > MIN_MEAN_SDS * np.sqrt(block_variance):
            interaction = (means[groups] / means.mean() - 1) * effects[blocks]
            interaction -= design @ (model.pinv_wexog @ interaction)
            squares = max(interaction @ interaction, np.finfo(float).tiny)
            fraction = float(np.clip(interaction @ residuals, 0, squares) / squares)
            residuals = residuals - fraction * interaction
            # The term costs a degree of freedom only where its bounds leave it free.
            leverages = leverages + (0 < fraction < 1) * interaction**2 / squares
        block_effects = BlockEffects(
            (1 - fraction) ** 2 * block_variance / block_count,
            (fraction and fraction / means.mean()) ** 2 * block_variance / block_count,
            block_count - 1,
        )
    dfs = np.bincount(groups, 1 - leverages).round(9).clip(min=0)
    return np.bincount(groups, residuals**2) / np.where(dfs > 0, dfs, np.inf), dfs, block_effects
