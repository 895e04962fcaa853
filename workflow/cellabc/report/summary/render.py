"""Put the page together, and write its figures and workbook beside it."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from cellabc.files import PathLike, atomic, read_tsv, write_text
from cellabc.report.advice import advice_sentences
from cellabc.report.readable import format_level
from cellabc.report.style import save_editable
from cellabc.report.summary import account
from cellabc.report.summary.attention import attention, failed_names
from cellabc.report.summary.embedding import data_uri
from cellabc.report.summary.figures import Plot, claim_plots
from cellabc.report.summary.findings import Findings
from cellabc.report.summary.fit_figures import draw_fit_checks
from cellabc.report.summary.limits import Limits
from cellabc.report.summary.player import make_player
from cellabc.report.summary.results import Results
from cellabc.report.summary.setup import PLAN_TABLES, TEMPLATES
from cellabc.report.summary.topics import find_topics
from cellabc.report.summary.workbook import workbook
from cellabc.statistics.decisions import Role

FORMATS = ("svg", "pdf")
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Shown(NamedTuple):
    plot: Plot
    svg: str
    pdf: str


def write_summary(results: Results, page: PathLike, figures: PathLike, book: PathLike) -> None:
    topics = find_topics(results)
    findings, content = Findings(results, topics), workbook(results, topics)
    with atomic(book) as scratch:
        scratch.write_bytes(content)
    curves = findings.select_reported_curves()
    plots, of_fits = list(claim_plots(results, topics, curves)), list(draw_fit_checks(results))
    _make_way(Path(figures), [plot.key for plot in plots + of_fits])
    plans = (_read_plan(results, path) if path else None for path in map(results.path, PLAN_TABLES))
    lead, (further, overflow) = findings.write_lead(), findings.write_further()
    limits = Limits(results, topics).write_limits(curves)
    contrast_lines = {topic.key: account.list_contrast_lines(results, topic.contrasts) for topic in topics}
    parameter_lines = account.list_parameter_lines(results)
    labels = [
        *(
            label
            for sentence in (*filter(None, [lead]), *further, *overflow, *limits)
            for label in sentence.labels
        ),
        *(line.label for lines in (*contrast_lines.values(), *parameter_lines.values()) for line in lines),
    ]
    environment = Environment(loader=FileSystemLoader(TEMPLATES), autoescape=True, undefined=StrictUndefined)
    text = environment.get_template("page.html").render(
        setup=results.setup,
        level=findings.level,
        error_rate=format_level(round(1 - results.setup.analyses.confidence_level, 9)),
        synthetic=results.is_synthetic,
        is_mixed=len(results.kinds_of_data) > 1,
        failed=failed_names(results) if results.failed else "",
        design=account.design(results, curves),
        not_run=account.not_run(results),
        lead=lead,
        further=further,
        overflow=overflow,
        limits=limits,
        labels=list(dict.fromkeys(labels)),
        comparisons=contrast_lines,
        exploratory_count=len(results.rows("contrasts", f"role == '{Role.EXPLORATORY}'")),
        plots=_saved(plots, Path(figures)),
        player=make_player(results, topics),
        attention=attention(results, topics),
        fit_plots=_saved(of_fits, Path(figures)),
        mechanisms=account.mechanisms(results),
        parameters=parameter_lines,
        workbook=data_uri(content, XLSX),
        advice=advice_sentences(*plans),
    )
    write_text(text, page)


def _read_plan(results: Results, path: str) -> pd.DataFrame:
    """Name its conditions as the rest of the page does."""
    table = read_tsv(path, ("condition",))
    return table.assign(condition=table["condition"].map(results.name, na_action="ignore"))


def _make_way(folder: Path, keys: Sequence[str]) -> None:
    """Remove the last page's figures, and not the copies that a user has edited beside them."""
    written = folder / ".written"
    for key in written.read_text().split() if written.exists() else ():
        for suffix in FORMATS:
            (folder / f"{key}.{suffix}").unlink(missing_ok=True)
    write_text("\n".join(keys), written)


def _saved(plots: Iterable[Plot], folder: Path) -> Sequence[Shown]:
    shown = []
    for plot in plots:
        svg, pdf = [folder / f"{plot.key}.{suffix}" for suffix in FORMATS]
        save_editable(plot.figure, svg, pdf)
        shown.append(
            Shown(
                plot,
                data_uri(svg.read_bytes(), "image/svg+xml"),
                data_uri(pdf.read_bytes(), "application/pdf"),
            )
        )
    return shown
