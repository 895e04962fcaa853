"""A lab's own columns that say which well a row is, such as plate or dose, and so cannot be passed over."""

import re
from typing import Literal

from cellabc.files import unguarded
from cellabc.inputs.numbers import MISSING
from cellabc.inputs.tables import Table, label

OWN_NOTES = ("note", "comment")
KEEP_IT = "To keep a column of your own, start its name with 'note'."
Role = Literal["batch", "day", "replicate", "treatment", "selection"]

NUMBERED = "(_?(id|no|nr|num|number|name|label|code|barcode))?"
ROLES: dict[Role, str] = {
    "batch": "batch|plate|exp|expt|experiment|trial|passage|donor|patient|animal|mouse|"
    "bio(logical)?_?(rep|replicate|repeat)",
    "day": "((seed|seeding|plating|start|exp|experiment|imaging)_?)?(day|date|session|run)(_of_experiment)?",
    "replicate": "(tech(nical)?_?)?(rep|replicate|repeat)|dish",
    "treatment": r"treatment|drug|compound|inhibitor|(dose|conc|concentration)(_\w+)?|genotype|strain|clone|"
    "(cell_?)?line|cell_?type|s[ih]rna|construct|coating|substrate|medium|serum|group",
    "selection": "(ex|in)cluded?|omit|skip|ignore|discard|use|keep",
}
SIDE_BY_SIDE = re.compile(
    r"(^|_)(rep|replicate|repeat|well|dish|plate|exp|experiment|trial|run)(_?\d+|_[a-z])($|_)"
    r"|^n_?\d+$|^(count|isolated)_?\d+_(\d+|[a-z])$"
)


def role(column: str) -> Role | None:
    """What a column with this key says about its rows, if it says which well they are."""
    return next((name for name, words in ROLES.items() if re.fullmatch(f"({words}){NUMBERED}", column)), None)


def labels(table: Table, column: str) -> list[str]:
    """A column's labels. Those that number a plate, day or replicate may be saved as 1.0, or missing."""
    typed = [label(unguarded(cell)) for cell in table.text(column).tolist()]
    if column == "batch" or role(column) not in ("batch", "day", "replicate"):
        return typed
    return ["" if text.casefold() in MISSING else re.sub(r"^(\d+)[.,]0$", r"\1", text) for text in typed]


def side_by_side_problems(table: Table) -> list[str]:
    """Replicates typed next to each other, of which only the first would be read."""
    names = [
        f"'{table.names[column]}'"
        for column, cells in table.columns.items()
        if SIDE_BY_SIDE.search(column) and not column.startswith(OWN_NOTES) and (cells != "").any()
    ]
    if not names:
        return []
    return [
        f"{table.path}: replicates seem to stand side by side, in {', '.join(names)}. Give each well rows of "
        f"its own, with its name in 'well'. {KEEP_IT}"
    ]
