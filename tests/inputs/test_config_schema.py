"""Run this file to write the schema anew after a change to the settings."""

import yaml

from cellabc.inputs.bundle import ROOT
from cellabc.inputs.config import Config

PATH = ROOT / "workflow/schemas/config.schema.yaml"
BOUNDS = {"gt": "exclusiveMinimum", "ge": "minimum", "le": "maximum"}
HEADER = "# For editors. Written from cellabc/inputs/config.py by tests/inputs/test_config_schema.py.\n"


def plain(node):
    """Without titles, and with JSON Schema's names for the bounds that pydantic leaves under its own."""
    if isinstance(node, list):
        return list(map(plain, node))
    if isinstance(node, dict):
        return {BOUNDS.get(name, name): plain(inner) for name, inner in node.items() if name != "title"}
    return node


def schema():
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | plain(Config.model_json_schema())


def test_the_schema_for_editors_is_that_of_the_settings():
    assert yaml.safe_load(PATH.read_bytes()) == schema(), f"Run `python {__file__}`."


if __name__ == "__main__":
    text = yaml.safe_dump(schema(), sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
    PATH.write_text(HEADER + text, encoding="utf-8")
