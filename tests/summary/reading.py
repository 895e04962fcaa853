"""Check a summary's sentences against the TSV files, with none of the code that wrote them."""

import csv
import re
from functools import cache

from bs4 import BeautifulSoup

NOUNS = {
    "front_speed": "front speed",
    "growth_rate": "growth rate|doubling time",
    "division_share": "due to growth",
    "D": "motility",
    "q": "adhesion",
    "lambda": "division rate|doubling time of uncrowded cells",
    "bias": "attraction",
    "speed": "cell speed",
}
SECTIONS = ("found", "untold", "attention")


def plain(element):
    return " ".join(element.get_text().split())


def read_summary(results):
    @cache
    def lines(table):
        with open(results / table, encoding="utf-8", newline="") as stream:
            rows = enumerate(csv.DictReader(stream, delimiter="\t"), 2)
            return {line: {name: cell.removeprefix("'") for name, cell in row.items()} for line, row in rows}

    page = BeautifulSoup((results / "summary.html").read_text(encoding="utf-8"), "html.parser")
    for sentence in page.select(".sentence"):
        check(sentence, lines)
    return {name: [plain(each) for each in page.select(f"#{name} .sentence")] for name in SECTIONS} | {
        "page": page,
        "numbers": len(page.select(".sentence data")),
    }


def check(sentence, lines):
    text, names = plain(sentence), [plain(each) for each in sentence.select("b")]
    loose = "".join(sentence.find_all(string=True, recursive=False))
    assert not re.search(r"[0-9]|\bnan\b|\binf\b", loose), text
    rows = []
    for data in sentence.select("data"):
        if counted := re.fullmatch(r"(\S+), count of lines ([\d ]+)", data["title"]):
            assert int(data.text) == len(set(counted[2].split())), text
            continue
        table, line, column = re.fullmatch(r"(\S+), line (\d+), (\w+)", data["title"]).groups()
        rows.append(row := lines(table)[int(line)])
        if column == "p_adjusted":
            check_p_value(data.text, float(row[column]))
            continue
        value, shown = float(row[column]), data.text.replace(",", "").replace("−", "-")
        if column == "strength":
            value *= 100
        elif table.endswith("contrasts.tsv") and re.match("ratio|ci_|difference", column):
            value = check_change(data, row, column, names)
        elif sentence.find_parent(id="found") and "parameter" in row and "role" not in row:
            assert row["verdict"].startswith(("Good", "One animal", "Of these cells alone")), text
        assert abs(float(shown) - value) <= 0.5001 * 10 ** -len(shown.partition(".")[2]), text
        if quantity := row.get("parameter") or row.get("quantity"):
            assert re.search(NOUNS.get(quantity, quantity.rpartition("_")[2]), text.lower()), text
    periods = {row.get(name, "") for row in rows for name in ("period", "reference_period")}
    for time in sentence.select(".time") if rows else ():
        assert time.text in {period.replace("-", "–") for period in periods}, text
    if re.search(r"\b(higher|lower) (in|than)\b", loose):
        assert {"higher", "lower"} & {row.get("status") for row in rows}, text


def check_p_value(shown, p_value):
    _, relation, number = shown.split()
    limit = float(number)
    assert {"<": p_value < limit, ">": p_value > limit, "=": abs(p_value - limit) < 0.0051}[relation]


def check_change(data, row, column, names):
    """Return what a contrast's cell should show, which has a sign unless words give its direction."""
    is_relative = not column.startswith("difference")
    assert data.next_sibling.startswith("%") == is_relative
    assert row["role"] != "exploratory"
    change = 100 * (float(row[column]) - 1) if is_relative else float(row[column])
    if row["status"] not in ("higher", "lower"):
        assert not re.search("higher|lower", data.next_sibling)
        return change
    assert (row["status"] == "higher") == (change > 0)
    if column in ("ratio", "difference"):
        assert f" {row['status']} in " in data.next_sibling
        assert is_name_of(plain(data.find_next("b")), row["condition"]), names
    return abs(change)


def is_name_of(name, group):
    name = re.sub(r"^dose | seeded$| at dose 0$|(?<=\d) µM", "", name)
    return set(name.split(", ")) <= set(group.split(", "))
