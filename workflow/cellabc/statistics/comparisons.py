"""Compare groups of replicates with a reference group, or two sets of posterior draws.

Replicates are nested in blocks, such as the wells of a batch. Blocks share errors, so where the two sides
have several, each block counts once, as the mean of its values.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from enum import StrEnum

import numpy as np
from scipy.special import ndtri

from cellabc.statistics.blocks import fit_block_model
from cellabc.statistics.contrasts import Comparison, PosteriorRatio
from cellabc.statistics.estimates import Estimate, Floats
from cellabc.statistics.variances import moderate_variances

# The values of one group, by block.
type Blocks = Mapping[str, Sequence[float]]

# Replicates that agree to this relative precision, as closed wounds do, say nothing of the error.
MIN_RELATIVE_SD = 1e-9
# A few thousand particles do not resolve a smaller tail probability.
MIN_RESOLVED_TAIL = 1e-3


class Design(StrEnum):
    PAIRED_BLOCKS = "paired_blocks"
    ONE_SHARED_BLOCK = "one_shared_block"
    SEPARATE_BLOCKS = "separate_blocks"
    # No block is shared and a side has only one, so the block may be what differs.
    CONFOUNDED = "confounded"
    # Each side is one estimate, so the interval holds only the errors of those two.
    SINGLE_ESTIMATES = "single_estimates"


def classify_design(tested: Collection[Hashable], reference: Collection[Hashable]) -> Design:
    """Classify a contrast by the distinct blocks of its two sides."""
    if shared_count := sum(block in reference for block in tested):
        return Design.PAIRED_BLOCKS if shared_count > 1 else Design.ONE_SHARED_BLOCK
    return Design.SEPARATE_BLOCKS if min(len(tested), len(reference)) > 1 else Design.CONFOUNDED


def get_replicates(blocks: Blocks) -> Floats:
    """Return the blocks' means or, if there is one block, its values."""
    if len(blocks) == 1:
        return np.asarray(next(iter(blocks.values())), float)
    return np.array([np.mean(values) for values in blocks.values()])


def compare_groups[Key: Hashable](tested: Mapping[Key, Blocks], reference: Blocks) -> dict[Key, Comparison]:
    """Compare each `tested` group with `reference`, within the blocks that hold both if there are any."""
    strata: dict[tuple[Design, str], dict[Key, Blocks]] = defaultdict(dict)
    for key, blocks in tested.items():
        design = classify_design(blocks, reference)
        shared = {name: values for name, values in blocks.items() if name in reference}
        strata[design, next(iter(shared)) if design == Design.ONE_SHARED_BLOCK else ""][key] = (
            shared or blocks
        )
    comparisons = {}
    for (design, block), groups in strata.items():
        if design == Design.PAIRED_BLOCKS:
            results = _compare_paired(list(groups.values()), reference)
        else:
            control = {block: reference[block]} if design == Design.ONE_SHARED_BLOCK else reference
            results = _compare_independent([get_replicates(blocks) for blocks in (control, *groups.values())])
        for key, comparison in zip(groups, results, strict=True):
            comparisons[key] = comparison._replace(design=design, block=block)
    return comparisons


def compare_estimates[Key: Hashable](
    tested: Mapping[Key, Mapping[str, Estimate]], reference: Mapping[str, Estimate]
) -> dict[Key, Comparison]:
    """Compare groups whose replicates are named estimates, such as those of animals.

    Sides are paired if they share two or more names, and at least half of each side's. An estimate's own
    error is part of the scatter between them, so it is used only where each side has a single one.
    """
    paired: dict[Key, Mapping[str, Estimate]] = {}
    independent: dict[Key, Mapping[str, Estimate]] = {}
    comparisons = {}
    for key, estimates in tested.items():
        shared = {name: estimate for name, estimate in estimates.items() if name in reference}
        if len(estimates) == len(reference) == 1:
            comparisons[key] = _compare_single_estimates(*estimates.values(), *reference.values())
        elif len(shared) > 1 and 2 * len(shared) >= max(len(estimates), len(reference)):
            paired[key] = shared
        else:
            independent[key] = estimates

    def get_blocks(estimates: Mapping[str, Estimate]) -> Blocks:
        return {name: [estimate.mean] for name, estimate in estimates.items()}

    comparisons |= compare_groups({key: get_blocks(paired[key]) for key in paired}, get_blocks(reference))
    samples = [get_replicates(get_blocks(estimates)) for estimates in (reference, *independent.values())]
    for key, comparison in zip(independent, _compare_independent(samples), strict=True):
        comparisons[key] = comparison._replace(design=Design.SEPARATE_BLOCKS)
    return comparisons


def compare_draws(tested: Floats, reference: Floats, is_log: bool) -> tuple[Comparison, PosteriorRatio]:
    """Compare equally weighted pairs of posterior draws. Ties, as when both are 0, count as no change.

    Simultaneous intervals reach further into the tails than the draws do, so the effect is taken as normal.
    Its sd is raised if the draws themselves put more mass beyond 0.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = np.where(tested == reference, 1, tested / reference)
    median, low, high = np.quantile(ratios, [0.5, 0.05, 0.95], method="inverted_cdf")
    p_increase = (1 + np.sign(tested - reference).mean()) / 2
    is_log = is_log and bool(min(tested.min(), reference.min()) > 0)
    effects = np.log(ratios) if is_log else tested - reference
    center, sd, tail = float(np.median(effects)), float(effects.std()), min(p_increase, 1 - p_increase)
    if MIN_RESOLVED_TAIL < tail < 0.25:
        sd = max(sd, abs(center) / -ndtri(tail))
    comparison = Comparison(
        Estimate(center, sd, np.inf),
        tested.mean(),
        reference.mean(),
        is_log=is_log,
        reference_variance=reference.var(),
        covariance=np.mean((tested - reference) * (reference - reference.mean())),
    )
    return comparison, PosteriorRatio(median, low, high, p_increase)


def _compare_single_estimates(tested: Estimate, reference: Estimate) -> Comparison:
    se = np.hypot(tested.se, reference.se)
    df = se**4 / (tested.se**4 / tested.df + reference.se**4 / reference.df) if se else tested.df
    return Comparison(
        Estimate(tested.mean - reference.mean, se, df),
        *(tested.mean, reference.mean, 1, 1),
        reference_variance=reference.se**2,
        covariance=-(reference.se**2),
        design=Design.SINGLE_ESTIMATES,
    )


def _estimate_errors(
    means: Floats, variances: Floats, dfs: Floats, tested_counts: Floats, reference_counts: Floats
) -> Iterator[tuple[float, float, float]]:
    """Yield each difference's standard error and df, and the reference's fraction of its variance."""
    if not (len(tested_counts) and np.sqrt(variances @ dfs) > MIN_RELATIVE_SD * np.abs(means).max()):
        return ((np.nan, np.nan, 0) for _ in tested_counts)
    tested, reference, df = moderate_variances(means, variances, dfs, tested_counts, reference_counts)
    return zip(np.sqrt(tested + reference), df, reference / (tested + reference), strict=True)


def _compare_independent(samples: Sequence[Floats]) -> Iterator[Comparison]:
    """Fit a one-way layout, whose reference is `samples[0]`."""
    counts = np.array([len(sample) for sample in samples], float)
    means = np.array([sample.mean() for sample in samples])
    variances = np.array([sample.var(ddof=min(len(sample) - 1, 1)) for sample in samples])
    errors = _estimate_errors(means, variances, counts - 1, counts[1:], counts[:1])
    for mean, count, (se, df, fraction) in zip(means[1:], counts[1:], errors, strict=True):
        yield Comparison(
            Estimate(mean - means[0], se, df),
            *(mean, means[0], int(count), int(counts[0])),
            reference_variance=fraction * se**2,
            covariance=-fraction * se**2,
            reference_fraction=fraction,
            has_own_variances=len(samples) == 2 and counts.min() > 1,
        )


def _compare_paired(groups: Sequence[Blocks], reference: Blocks) -> Iterator[Comparison]:
    """Fit a randomised block design to the blocks' means. Each difference uses only its shared blocks."""
    table = np.array(
        [[np.mean(blocks.get(name, np.nan)) for name in reference] for blocks in (reference, *groups)]
    )
    table = table[:, ~np.isnan(table[1:]).all(axis=0)]
    variances, dfs, block_effects = fit_block_model(table)
    counts = (~np.isnan(table[1:])).sum(axis=1).astype(float)
    errors = _estimate_errors(np.nanmean(table, axis=1), variances, dfs, counts, counts)
    for row, (se, df, fraction) in zip(table[1:], errors, strict=True):
        tested, control = row[~np.isnan(row)], table[0, ~np.isnan(row)]
        comparison = Comparison(
            Estimate(tested.mean() - control.mean(), se, df),
            *(tested.mean(), control.mean(), len(tested), len(tested)),
            reference_variance=fraction * se**2,
            covariance=-fraction * se**2,
            reference_fraction=fraction,
            block_effects=block_effects,
        )
        if len(groups) == 1:
            # One contrast has an exact interval, the paired t's and Fieller's, whatever the blocks do.
            variance, covariance = np.cov(control, tested - control)[0] / len(control)
            comparison = comparison._replace(reference_variance=variance, covariance=covariance)
        yield comparison
