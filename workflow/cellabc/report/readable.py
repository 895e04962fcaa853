"""Tables for people to read, as Markdown and as a web page."""

import html
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cellabc.files import PathLike, write_text, write_tsv

SYNTHETIC = "Synthetic data: not measurements of real cells."
PAGE_STYLE = (
    "body{font:14px sans-serif;margin:1.5em}table{border-collapse:collapse}"
    "th,td{border-bottom:1px solid #ccc;padding:.3em .7em;text-align:left;vertical-align:top}"
    "table{width:max-content}td{max-width:24em}"
)


@dataclass(frozen=True)
class Section:
    """`table` has a `data` column, which is shown only if it mixes synthetic and measured rows."""

    heading: str
    note: str
    table: pd.DataFrame


@dataclass(frozen=True)
class Tabulated:
    """A table in full, and the sections in which people read it."""

    title: str
    table: pd.DataFrame
    sections: Sequence[Section]
    if_empty: str = ""

    def save(self, path: PathLike) -> None:
        """Write `path` as TSV, and files with the suffixes .md and .html beside it."""
        from tabulate import tabulate  # here, as figures use only this module's number formats

        markdown, page = [f"# {self.title}"], [f"<h1>{self.title}</h1>"]
        for section in (section for section in self.sections if len(section.table)):
            kinds = set(section.table["data"])
            note = section.note
            if "synthetic" in kinds:
                note = f"{SYNTHETIC if len(kinds) == 1 else 'Some rows are synthetic data.'} {note}"
            table = section.table.drop(columns="data") if len(kinds) == 1 else section.table
            cells, names = table.fillna("").astype(str).to_numpy().tolist(), list(table.columns)
            escaped = [[escape_markdown(cell) for cell in row] for row in cells]
            markdown += [
                f"## {section.heading}",
                note,
                tabulate(escaped, names, "github", disable_numparse=True),
            ]
            page += [
                f"<h2>{section.heading}</h2><p>{html.escape(note)}</p>",
                tabulate(cells, names, "html", disable_numparse=True),
            ]
        if self.table.empty:
            markdown.append(self.if_empty)
            page.append(f"<p>{self.if_empty}</p>")
        head = f'<!doctype html><meta charset="utf-8"><title>{self.title}</title><style>{PAGE_STYLE}</style>'
        write_text("\n\n".join(markdown) + "\n", Path(path).with_suffix(".md"))
        write_text("\n".join([head, *page]) + "\n", Path(path).with_suffix(".html"))
        write_tsv(self.table, path)


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$])", r"\\\1", " ".join(text.split()))


def interval(middle: float, low: float, high: float, least_decimals: int = 0) -> str:
    """Such as "230 (209 to 252)", with the decimals that show the interval's width to two figures."""
    # Identical replicates give an interval whose width is only floating-point residue.
    if not high - low > 1e-9 * max(abs(middle), 1e-3):
        return number(middle, "z.4g")
    decimals = decimals_for(high - low, least_decimals)
    return f"{middle:z.{decimals}f} ({low:z.{decimals}f} to {high:z.{decimals}f})"


def format_level(confidence_level: float) -> str:
    return f"{100 * confidence_level:g}%"


def format_p_value(p_value: float) -> str:
    """Give `p_value` with its relation, such as "= 0.031" or "< 0.001"; "" for NaN."""
    if p_value < 0.001 or p_value > 0.99:
        return "< 0.001" if p_value < 0.001 else "> 0.99"
    return "" if math.isnan(p_value) else f"= {p_value:.{3 if p_value < 0.1 else 2}f}"


def decimals_for(width: float, least: int = 0) -> int:
    return max(least, 1 - math.floor(math.log10(width))) if 0 < width < math.inf else 2


def number(value: float, form: str) -> str:
    return "" if pd.isna(value) else format(value, form)
