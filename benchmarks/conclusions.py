"""How often the summary page states a false finding, and how well its primary intervals cover.

Each synthetic experiment goes from widths or tracks to its verdicts through the library calls that the rules
make. For one in twenty the page's sentences are written too, and must state those verdicts and no others. The
generators, in conclusion_wells.py and conclusion_tracks.py, share no code with the library.

primary, any  Pages that state a false primary finding, and any false finding.
difference, ratio  Experiments in which all primary intervals of that kind hold the truth.
power  The rate of finding the one condition that differs, over that of ANOVA with Dunnett's test.
"""

import argparse
import re
from collections.abc import Collection, Iterator
from itertools import product

import numpy as np
import pandas as pd
from conclusion_tracks import VARIANTS, Imaging, generate_movie
from conclusion_wells import SHAPES, Layout, Scenario, generate_experiment, is_found_by_dunnett
from threadpoolctl import threadpool_limits

from cellabc.assays.records import Record
from cellabc.files import seed_from
from cellabc.inputs.config import Config
from cellabc.inputs.geometry import Barrier
from cellabc.report.contrasts import tabulate_contrasts
from cellabc.report.readout_tables import tabulate_doses
from cellabc.report.summary.findings import Findings
from cellabc.report.summary.results import Results
from cellabc.report.summary.setup import plan_page
from cellabc.report.summary.topics import find_topics
from cellabc.report.verdicts import with_verdicts
from cellabc.statistics.contrasts import Contrast
from cellabc.study.dose_series import dose_series
from cellabc.study.endpoints import decide_experiment
from cellabc.study.project import Project
from cellabc.study.readout_contrasts import compare_readouts
from cellabc.study.readout_means import mean_table
from cellabc.study.readout_plan import Labels, Moment, Well
from cellabc.study.readouts import fill_missing_labels, flagged_images, readout_table
from cellabc.tracks.contrasts import collect_animals, compare_tracks
from cellabc.tracks.estimates import group_table
from cellabc.tracks.wound import Wound
from cellabc.validation.synthetic_animals import Animal, summarised

Rng = np.random.Generator
PAGE_STRIDE = 20
CONFIG = Config()
ANALYSES, LEVEL, SETUP = (
    CONFIG.analyses,
    CONFIG.analyses.confidence_level,
    plan_page(Project(CONFIG), [], {}, {}),
)
LAYOUTS = [Layout(count, *sizes) for count, sizes in product((2, 7, 24), ((1, 3), (1, 6), (3, 2)))]
SCENARIOS = {
    "lagging then slowing, unequal follow-up and gaps": Scenario(
        "lagging then slowing", has_unequal_setup=True
    ),
    "lagging, every other sd doubled": Scenario("lagging", sd_ratios=(1, 2)),
    "one differs, as Dunnett assumes": Scenario(effect="one", has_additive_days=True),
    "slowing, graded speeds with sds to match": Scenario("slowing", effect="graded"),
}
# No test can both have Dunnett's power and keep its error rate in these, with few replicates.
HARD_SCENARIOS = {
    "the control's sd doubled": Scenario(sd_ratios=(1, *[0.5] * 23)),
    "one sd tripled": Scenario(sd_ratios=(0.5, 1.5, *[0.5] * 22)),
}
# The conditions, the animals of each, and how the conditions after the control differ from it in turn.
TRACK_DESIGNS = [
    *((2, 6, (name,)) for name in ("speed", "position error")),
    *((2, 3, (name,)) for name in ("length", "drift")),
    *((conditions, 3, tuple(VARIANTS)) for conditions in (2, 7, 24)),
]


def decide(contrasts: list[Contrast]) -> tuple[pd.DataFrame, set[int]]:
    """Return contrasts.tsv, and the rows of its findings."""
    table = tabulate_contrasts(decide_experiment(contrasts, ANALYSES), LEVEL).table
    return table, set(table.index[table["status"].isin(["higher", "lower"])])


def check_page(table: pd.DataFrame, finding_rows: set[int], tables: dict[str, pd.DataFrame]) -> None:
    """Check that the page's sentences state the table's findings, and that it claims nothing without one."""
    results = Results(
        SETUP, (), (), {**tables, "contrasts": table.astype({"n": float, "reference_n": float})}
    )
    findings = Findings(results, topics := find_topics(results))
    shown, overflow = findings.write_further()
    stated = {
        row.line - 2
        for sentence in (findings.write_lead(), *shown, *overflow)
        if sentence and {"Higher", "Lower"} & {label.name for label in sentence.labels}
        for topic in topics
        if topic.key == sentence.figure
        for row in topic.findings
    }
    assert stated == finding_rows
    assert "primary" in set(table["role"][list(stated)]) or not findings.select_reported_curves()


def score_page(table: pd.DataFrame, stated: set[int], true_rows: Collection[int]) -> dict[str, float]:
    false_rows = stated.difference(true_rows)
    return {"primary": any(table["role"][row] == "primary" for row in false_rows), "any": bool(false_rows)}


def is_covered(rows: pd.DataFrame, prefix: str, truth: np.ndarray) -> bool:
    """A ratio has no interval where the control may be 0, and then excludes nothing."""
    return not ((rows[f"{prefix}ci_low"] > truth) | (rows[f"{prefix}ci_high"] < truth)).any()


def run_wells(layout: Layout, scenario: Scenario, rng: Rng, checks_page: bool) -> dict[str, float]:
    """The designs of seven conditions are dose series, so that their pages may state an IC50 too."""
    generated, speeds = generate_experiment(layout, scenario, rng)
    wells, frames = [], {}
    for number, well in enumerate(generated):
        name, dose = (
            str(well.condition),
            3.0**well.condition * (well.condition > 0) * (layout.conditions == 7),
        )
        labels = Labels(
            f"w{number}", name, name, name, "scratch", None, str(well.day), dose, "", "drug", "synthetic"
        )
        frames[labels.well] = [
            {"time_h": 24, "is_used": True, "doubts": [], "positions_um": range(well.cell_count)}
        ]
        records = (
            Record(labels.well, labels.batch, time_h, {"field": labels.well}, gap_width_um=width_um)
            for time_h, width_um in zip(well.times_h, well.widths_um, strict=True)
        )
        wells.append(Well(labels, [Moment("", record, {}) for record in records]))
    readouts = fill_missing_labels(readout_table(wells, frames, Barrier(), None))
    contrasts = compare_readouts(
        readouts, flagged_images(wells, frames), ANALYSES, includes_exploratory=False
    )
    table, stated = decide(contrasts)
    if checks_page:
        tables = {"readouts": readouts, "readout_means": mean_table(readouts, LEVEL)}
        tables["dose_response"] = tabulate_doses(list(dose_series(readouts, ANALYSES)), LEVEL).table
        check_page(table, stated, tables)

    primary = table[table["role"] == "primary"]
    assert len(primary) == layout.conditions - 1 and set(primary["parameter"]) == {"front_speed"}
    true_speeds = speeds[primary["condition"].astype(int)]
    times_h = np.arange(0, float(re.findall(r"-([\d.]+) h", primary["period"].iloc[0])[0]) + 1, 6)
    slope = np.polyfit(times_h, SHAPES[scenario.shape](times_h), 1)[0]
    scores = score_page(table, stated, primary.index[true_speeds != speeds[0]])
    scores["difference"] = is_covered(primary, "difference_", slope * (true_speeds - speeds[0]))
    scores["ratio"] = is_covered(primary, "", true_speeds / speeds[0])
    if scenario.effect == "one":
        direction = "higher" if speeds[1] > speeds[0] else "lower"
        scores |= {
            "found": primary["status"].iloc[0] == direction,
            "dunnett": is_found_by_dunnett(layout, generated),
        }
    return scores


def run_tracks(
    conditions: int, animals: int, variants: tuple[str, ...], rng: Rng, checks_page: bool
) -> dict[str, float]:
    """With two conditions, the second differs in every one of `variants` at once."""
    setups = [Imaging(), *(VARIANTS[variants[index % len(variants)]] for index in range(conditions - 1))]
    if conditions == 2 and len(variants) > 1:
        setups[1] = Imaging(step_um=1.25, error_um=0.3, frame_count=20, drift_um=0.3 + 0.15j)
    movies = {
        str(index): [Animal(generate_movie(imaging, rng), *[None] * 3) for _ in range(animals)]
        for index, imaging in enumerate(setups)
    }
    summaries = summarised(movies, Wound("point", (0, 0)))
    measured = collect_animals(summaries)
    table, stated = decide(compare_tracks(list(summaries), measured, None))
    if checks_page:
        check_page(
            table, stated, {"tracks": with_verdicts(group_table(measured, CONFIG.walk.min_pairs, LEVEL))}
        )
    is_slow = table["condition"].map(lambda label: setups[int(label.split()[-1])].step_um < setups[0].step_um)
    scores = score_page(table, stated, table.index[is_slow & (table["parameter"] == "speed")])
    primary = table[table["role"] == "primary"]
    withheld = table["status"][table["role"] != "exploratory"].eq("doubtful").mean()
    return scores | {
        "difference": is_covered(primary, "difference_", np.zeros(len(primary))),
        "withheld": withheld,
    }


def run_designs(part: str, experiments: int, pattern: str) -> Iterator[tuple[str, pd.Series]]:
    if part == "tracks":
        designs = {
            f"{conditions} × {animals} animals; unequal {', '.join(variants)}": (
                run_tracks,
                conditions,
                animals,
                variants,
            )
            for conditions, animals, variants in TRACK_DESIGNS
        }
    else:
        designs = {
            f"{layout.conditions} × {layout.days} days × {layout.wells} wells; {name}": (
                run_wells,
                layout,
                scenario,
            )
            for (name, scenario), layout in product(
                (SCENARIOS if part == "wells" else HARD_SCENARIOS).items(), LAYOUTS
            )
        }
    for name, (run, *arguments) in designs.items():
        if re.search(pattern, name):
            rng = np.random.default_rng(seed_from(name))
            yield (
                name,
                pd.DataFrame(
                    [run(*arguments, rng, number % PAGE_STRIDE == 0) for number in range(experiments)]
                ).mean(),
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", choices=["wells", "tracks", "hard"], help="by default, all")
    parser.add_argument("--experiments", type=int, default=500, help="for each design")
    parser.add_argument("--only", default="", help="a regular expression for the designs' names")
    options = parser.parse_args()
    threadpool_limits(1)
    print(f"Synthetic data: {options.experiments} experiments for each design")
    for part in options.parts or ["wells", "tracks", "hard"]:
        for name, rates in run_designs(part, options.experiments, options.only):
            power = f"  power {rates['found'] / rates['dunnett']:.2f}" if "found" in rates else ""
            print(f"{name:<76}", *(f"{key} {rate:6.1%} " for key, rate in rates.items()), power, flush=True)
