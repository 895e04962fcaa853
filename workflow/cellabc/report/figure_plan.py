"""The figures that a study calls for. The Snakefile imports this: keep it light.

Figures of one subject (a group of wells, a treatment or a density) share a folder and a job.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cellabc.files import slug
from cellabc.inputs.model_choice import PAPER
from cellabc.quantities import EARLIER
from cellabc.study.analyses import Analysis, by_group, periods_of, with_uniform_priors
from cellabc.study.periods import AFTER, ALONE, Period, main_periods
from cellabc.validation.example import true_value

Truths = Mapping[str, list[Mapping[str, Any]]]
GROUPS_ON_A_PAGE = 3


class Row(NamedTuple):
    """A row of panels: the periods that it shows, by their labels, and its other files, by what they hold."""

    heading: str
    periods: Mapping[str, Period]
    files: Mapping[str, str] = {}


class Drawing(NamedTuple):
    title: str
    synthetic: bool
    rows: Sequence[Row]


@dataclass
class Subject:
    label: str
    figures: dict[str, Drawing] = field(default_factory=dict)

    def add(self, kind: str, title: str, rows: Sequence[Row]) -> None:
        """No rows, no figure."""
        if rows:
            synthetic = any(
                period.about.data == "synthetic" for row in rows for period in row.periods.values()
            )
            self.figures[kind] = Drawing(f"{self.label}: {title}", synthetic, rows)

    @property
    def files(self) -> list[str]:
        rows = [row for drawing in self.figures.values() for row in drawing.rows]
        of_periods = {path for row in rows for period in row.periods.values() for path in period.files}
        return sorted(of_periods.union(*(row.files.values() for row in rows)))


def plan_first_look(analysis: Analysis, truths: Truths) -> Subject:
    subject, period = Subject(analysis.about.condition), analysis.period()
    subject.add("posterior", "posterior", [_curves(period.label, {"Posterior": period}, truths)])
    subject.add("predictions", "the fitted model against the data", [_prediction(analysis)])
    return subject


def plan_figures(study: Sequence[Analysis], truths: Truths) -> dict[str, Subject]:
    """Each subject by the name of its folder."""
    subjects: dict[str, Subject] = {}

    def subject(label: str) -> Subject:
        return subjects.setdefault(slug(label), Subject(label))

    sources = by_group(dict.fromkeys(source for analysis in study for source, _ in analysis.priors))
    treatments: dict[str, list[list[Analysis]]] = {}
    densities: dict[str, list[list[Analysis]]] = {}
    for name, analyses in by_group(study).items():
        about = analyses[0].about
        group = subject(about.condition)
        group.add("predictions", "the fitted model against the data", [*map(_prediction, analyses)])
        group.add("mechanisms", "motility, and what the data need", [*_mechanisms(analyses)])
        group.add("approaches", "two ways to fit two periods", [*_approaches(analyses, truths)])
        group.add("priors", "uniform and sequential priors", [*_priors(analyses, truths)])
        normals = [Row(describe(source), {"": source.period()}) for source in sources.get(name, [])]
        group.add("normality", "posteriors that the paper takes as normal priors", normals)
        assay, density = (
            ["scratch"] * (about.assay == "scratch"),
            [f"{about.cells_seeded} cells"] * bool(about.cells_seeded),
        )
        treatments.setdefault(", ".join([about.treatment, *assay]), []).append(analyses)
        densities.setdefault(", ".join([*assay, *density]) or about.assay, []).append(analyses)
    for label, alike in treatments.items():
        alike.sort(key=lambda analyses: analyses[0].about.cells_seeded or 0)
        uniform = [with_uniform_priors(analyses) for analyses in alike]
        sequential = [[fit for fit in analyses if fit.kind == "sequential"] for analyses in alike]
        for kind, priors, chosen in (
            ("posteriors", "uniform" if alike[0][0].model.name == PAPER else "the model's", uniform),
            ("posteriors_sequential", "sequential", sequential),
        ):
            rows = [_periods(analyses, truths) for analyses in chosen if analyses]
            subject(label).add(kind, f"posteriors under {priors} priors", rows)
    for label, alike in densities.items():
        for start in range(0, len(alike), GROUPS_ON_A_PAGE):
            page = subject(f"{label}, page {start // GROUPS_ON_A_PAGE + 1}" if start else label)
            fits = [fullest(analyses) for analyses in alike[start : start + GROUPS_ON_A_PAGE]]
            page.add("measurements", "measurements", [*map(_measurements, fits)])
            page.add("snapshots", "wells and simulations", [*map(_snapshots, fits)])
    return subjects


def fullest(analyses: Sequence[Analysis]) -> Analysis:
    """The group's fit that reaches furthest, in two stages if any does."""
    return max(with_uniform_priors(analyses), key=lambda fit: (fit.ends_h[-1], len(fit.ends_h)))


def describe(analysis: Analysis) -> str:
    period, earlier = analysis.period(), analysis.period(EARLIER).label
    own = "uniform priors" if analysis.model.name == PAPER else f"{analysis.model.name} model"
    priors = "sequential prior" if analysis.kind == "sequential" else own
    if period.fit == ALONE:
        return f"{period.label}, {priors}"
    if period.fit == AFTER:
        return f"{period.label} after the {earlier} fit, {priors}"
    return f"{earlier} and {period.label} jointly, {priors}"


def with_truth(period: Period, truths: Truths) -> Period:
    values = truths.get(period.about.condition)
    names = [name for name in values[0] if name != "until_h"] if values else []
    return period._replace(
        truth={name: true_value(values or [], name, period.start_h, period.end_h) for name in names}
    )


def _curves(heading: str, periods: Mapping[str, Period], truths: Truths) -> Row:
    return Row(heading, {label: with_truth(period, truths) for label, period in periods.items()})


def _periods(analyses: Sequence[Analysis], truths: Truths) -> Row:
    periods = {period.label: period for period in main_periods(periods_of(analyses))}
    return _curves(analyses[0].about.condition, periods, truths)


def _approaches(analyses: Sequence[Analysis], truths: Truths) -> Iterator[Row]:
    joint = {analysis.ends_h: analysis for analysis in analyses if analysis.kind == "joint"}
    for staged in analyses:
        if staged.kind == "uniform" and staged.ends_h in joint:
            for suffix in (EARLIER, ""):
                periods = {
                    "Approach 1: jointly": joint[staged.ends_h].period(suffix),
                    "Approach 2: after the earlier fit": staged.period(suffix),
                }
                if suffix:
                    periods["The earlier wells alone"] = staged.priors[0][0].period()
                yield _curves(staged.period(suffix).label, periods, truths)


def _priors(analyses: Sequence[Analysis], truths: Truths) -> Iterator[Row]:
    by_folder = {str(analysis.folder): analysis for analysis in analyses if analysis.kind == "sequential"}
    for period in main_periods(periods_of(by_folder.values())):
        uniform, source = (lender.period(period.suffix) for lender in by_folder[period.folder].lenders)
        periods = {
            "Under uniform priors": uniform,
            "Under the sequential prior": period,
            f"That prior, from {source.about.treatment}": source,
        }
        yield _curves(period.label, periods, truths)


def _mechanisms(analyses: Sequence[Analysis]) -> Iterator[Row]:
    if analyses[0].model.name != PAPER:
        for period in main_periods(periods_of(with_uniform_priors(analyses))):
            yield Row(period.label, {"": period})


def _prediction(analysis: Analysis) -> Row:
    periods = {period.label: period for period in analysis.periods}
    return Row(describe(analysis), periods, {"table": str(analysis.folder / "predictions.tsv")})


def _measurements(analysis: Analysis) -> Row:
    files = {"table": str(analysis.folder.parent / "measurements.tsv")}
    return Row(analysis.about.condition, {"": analysis.period()}, files)


def _snapshots(analysis: Analysis) -> Row:
    """The simulation, and the folders of overlays of a well at the start and of one at the end."""
    files = {"lattices": str(analysis.folder.parent / "snapshots.npz")}
    for record in analysis.as_group(analysis.samples).records:
        moment = {0: "start", analysis.ends_h[-1]: "end"}.get(record.time_h)
        for kind, file in record.files.items():
            if moment and kind not in ("positions", "profile"):
                files.setdefault(f"{kind}_{moment}", file.removesuffix(".json"))
    return Row(analysis.about.condition, {"": analysis.period()}, files)
