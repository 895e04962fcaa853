import ast
from pathlib import Path

LIBRARY = Path(__file__).parents[1] / "workflow/cellabc"
LAYERS = [
    "inputs",
    "imaging",
    "statistics",
    "inference",
    "models",
    "assays",
    "tracks",
    "study",
    "validation",
    "report",
]


def test_no_package_imports_one_above_it():
    upwards = [
        f"{path.relative_to(LIBRARY)} imports {node.module}"
        for level, layer in enumerate(LAYERS)
        for path in (LIBRARY / layer).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom)
        for name in node.names
        if f"{node.module}.{name.name}".startswith(
            tuple(f"cellabc.{above}." for above in LAYERS[level + 1 :])
        )
    ]
    assert upwards == []
