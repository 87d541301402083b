"""Writes the reference of the pattern format, and its JSON Schemas, from triage/rules/schema.py.

python -m tools.reference
"""

import ast
import dataclasses
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from triage.rules import schema

ROOT = Path(__file__).parent.parent
Schema = dict[str, Any]

_FILES = {"pattern": schema.Pattern, "fixes": schema.FixList, "table": schema.Table}
_HEADINGS = {
    "Pattern": "Pattern",
    "Match": "Match",
    "Neighbour": "Neighbour",
    "FixTemplate": "Fix",
    "Shown": "Shown line",
    "Note": "Note",
    "NoComment": "No comment",
    "FixList": "Shared fixes",
    "Table": "Table",
}
_TYPES = {"string": "text", "integer": "number", "boolean": "true or false", "object": "table"}
_ELSEWHERE = {
    "family": "a [family](usage.md#families), or `harmless`",
    "event": "an [event](patterns.md#events)",
}
_INTRODUCTION = """\
# Pattern format

This page lists every key of a pattern file. [Writing a pattern](patterns.md) shows how they work
together. The smallest pattern is:

```toml
format = 2
family = "harmless"
title = "The cluster's banner"
explanation = "The login node prints it for every job."
samples = ["NOTICE: scratch is purged every 30 days"]

[[match]]
text = 'scratch is purged every \\d+ days'
```

For completion and checks in an editor, save the JSON Schema beside your patterns, with
`triage patterns schema > pattern.schema.json`. An editor that uses Taplo finds it through a first
line of `#:schema ./pattern.schema.json`. For the other two kinds of file, add `fixes` or `table`
to the command.

This page is written by `python -m tools.reference`. To change it, edit `triage/rules/schema.py`.
"""


def outputs() -> dict[Path, str]:
    schemas = {name: _schema_of(shape) for name, shape in _FILES.items()}
    parts = {}
    for each in schemas.values():
        parts |= {each["title"]: each, **each.get("$defs", {})}
    page = "\n".join([_INTRODUCTION, *(_section(parts[name]) for name in _HEADINGS)])
    return {ROOT / "docs/pattern-format.md": page} | {
        ROOT / f"patterns/schemas/{name}.json": json.dumps(each, indent=1) + "\n"
        for name, each in schemas.items()
    }


def _schema_of(shape: type) -> Schema:
    whole = TypeAdapter(shape).json_schema()
    for part in [whole, *whole.get("$defs", {}).values()]:
        own = getattr(schema, part["title"])
        said = _docstrings(own)
        written = [each.name for each in dataclasses.fields(own) if each.init]
        # TOML has no null, and a key that only the loader sets is no part of a file.
        part["properties"] = {
            name: _without_null(part["properties"][name]) | {"description": said[name]}
            for name in written
        }
        part["description"] = inspect.getdoc(own)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | whole


def _without_null(key: Schema) -> Schema:
    key = key.get("anyOf", [{}])[0] | key
    return {k: v for k, v in key.items() if k not in ("anyOf", "title") and v is not None}


def _docstrings(shape: type) -> dict[str, str]:
    """The text under each field, inherited ones included."""
    found = {}
    for base in filter(dataclasses.is_dataclass, reversed(shape.__mro__)):
        for field, below in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr):
                found[field.target.id] = " ".join(below.value.value.split())
    return found


def _section(part: Schema) -> str:
    required = part.get("required", [])
    keys = sorted(part["properties"].items(), key=lambda key: key[0] not in required)
    rows = [f"## {_HEADINGS[part['title']]}", "", part["description"], ""]
    rows += ["| Key | Holds | Default | Meaning |", "| --- | --- | --- | --- |"]
    for name, key in keys:
        default = f"`{json.dumps(key['default'])}`" if key.get("default", "") != "" else ""
        cells = [f"`{name}`", _ELSEWHERE.get(name) or _kind(key)]
        cells += ["required" if name in required else default, key["description"]]
        rows.append(f"| {' | '.join(cell.replace('|', chr(92) + '|') for cell in cells)} |")
    return "\n".join(rows) + "\n"


def _kind(key: Schema) -> str:
    if "$ref" in key:
        heading = _HEADINGS[key["$ref"].rpartition("/")[2]]
        return f"[{heading}](#{heading.lower().replace(' ', '-')})"
    if choices := key.get("enum") or [key[name] for name in ["const"] if name in key]:
        return ", ".join(f"`{choice}`" for choice in choices)
    return f"list of {_kind(key['items'])}" if key["type"] == "array" else _TYPES[key["type"]]


if __name__ == "__main__":
    for path, content in outputs().items():
        path.parent.mkdir(exist_ok=True)
        path.write_text(content, encoding="utf-8")
