import numpy as np
import pytest
import statsmodels.api as sm

from cellabc.inference.emulator import Surface
from cellabc.inference.regression import stepwise_bic


def statsmodels_search(terms, target):
    def fit(kept):
        return sm.OLS(target, np.column_stack([np.ones(len(target)), terms[:, sorted(kept)]])).fit()

    kept = set(range(terms.shape[1]))
    while True:
        best = min(
            [kept, *(kept ^ {term} for term in range(terms.shape[1]))], key=lambda subset: fit(subset).bic
        )
        if best == kept:
            return sorted(kept), fit(kept).params[1:]
        kept = best


@pytest.mark.parametrize("seed", range(6))
def test_the_search_keeps_the_terms_and_slopes_that_statsmodels_does(seed):
    rng = np.random.default_rng(seed)
    terms = (
        rng.normal(size=(200, 10)) + rng.normal(size=(200, 3)) @ rng.normal(0, 2, (3, 10))
    ) * 10.0 ** np.arange(-3, 7)
    targets = terms / terms.std(axis=0) @ (
        rng.normal(size=(10, 2)) * (rng.random((10, 2)) < 0.6)
    ) + rng.normal(size=(200, 2))
    for target, slopes in zip(targets.T, stepwise_bic(terms, targets).T, strict=True):
        kept, expected = statsmodels_search(terms, target)
        assert list(np.flatnonzero(slopes)) == kept
        assert slopes[kept] == pytest.approx(expected, rel=1e-5)


def test_a_surface_finds_a_cubic_and_its_slopes_beside_constant_and_repeated_summaries():
    rng = np.random.default_rng(1)
    x, y = (points := rng.normal(size=(500, 2))).T
    cubic = 3000 + x * x * y - 2 * y
    summaries = np.column_stack([np.full(500, 0.1), cubic, cubic]) + rng.normal(0, [0, 0.01, 0.01], (500, 3))
    (surface,) = Surface.fit_family([points], [summaries])
    slopes = [Surface(surface.terms[: len(own.T)], own)(points) for own in surface.differentiate([0, 1])]
    fitted = np.stack([surface(points), *slopes], axis=1)
    assert fitted[0] == pytest.approx(np.outer([0.1, 0, 0], np.ones(500)))
    assert fitted[1] == pytest.approx(np.array([cubic, 2 * x * y, x * x - 2]), abs=0.02)
    assert surface.kept(1, "xy") == ["y", "x × x × y"]


@pytest.mark.parametrize("departure", [0, 1])
def test_a_family_is_fitted_as_closely_as_its_rows_allow_whether_or_not_its_members_differ(departure):
    rng, member_count, row_count = np.random.default_rng(1), 12, 60
    points, own_slopes = (
        rng.normal(size=(member_count, row_count, 5)),
        departure * rng.normal(size=(member_count, 5, 1)),
    )
    exact = points[..., :1] ** 3 + points @ own_slopes + np.arange(member_count)[:, None, None]
    surfaces = Surface.fit_family(points, exact + rng.normal(size=exact.shape))
    errors = np.array([surface(rows).T for surface, rows in zip(surfaces, points, strict=True)]) - exact
    # Least squares on the true terms has this mean square; fitting each member alone would give 0.35 or more.
    least = (1 + 5 * departure) / row_count
    assert np.mean(errors**2) < 1.5 * least + 0.03
