"""The paper's method against the default one, at the test point.

python benchmarks/paper_method.py

Run it in the checkout after `snakemake first_look`. ABC at the tolerance ε adds an even ball of that squared
radius to the data's noise, so with d parameters each sd should be √(1 + ε / (d + 2)) times the exact one.
"""

from accuracy import example_analyses, stored
from threadpoolctl import threadpool_limits

from cellabc.assays.fit import load_method
from cellabc.inference.method import Sizes

SIZES = Sizes(pilot_batch=100, training=2000, covariance=100, particles=300, budget=15_000, tolerance=2)

if __name__ == "__main__":
    threadpool_limits(1)
    analysis = example_analyses()[0]
    paper, default = (
        load_method(analysis.fit._replace(method="paper"), SIZES).fit().posterior,
        stored(analysis),
    )
    table, tolerance = paper.describe().set_index("parameter"), paper.info["tolerance"]
    print(f"{paper.simulations:,} experiments, tolerance {tolerance:.2f}, ESS {paper.ess:.0f}")
    shifts = (table["mean"] - default.mean()) / default.std()
    print(f"means, in the default's sds: {shifts.round(2).to_dict()}")
    print(f"sds over the default's: {(table['sd'] / default.std()).round(2).to_dict()}")
    print(f"expected from the tolerance: {(1 + tolerance / (len(table) + 2)) ** 0.5:.2f}")
