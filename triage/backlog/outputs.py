"""The results as a summary, and as .jsonl, .csv or .html files."""

import csv
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TextIO

from triage.backlog.filters import Filters
from triage.backlog.store import Store
from triage.errors import InputError
from triage.github.answers import label_for, reason_for_silence
from triage.github.config import Config
from triage.history.errors import cluster_id
from triage.reading.decoration import inert
from triage.render.backlog import Cause, Summary
from triage.render.secrets import masked

SUFFIXES = (".jsonl", ".csv", ".html")
_ISSUE_COLUMNS = ("row", "repository", "number", "url", "title", "state", "created_at", "label")
_REPORT_COLUMNS = ("verdict", "family", "cause", "evidence", "fix", "commands", "fatal_line")
_LAST_COLUMNS = ("cluster", "error_line", "same_problem", "key")
_FIELDS = (*_ISSUE_COLUMNS, "family", "key", "cluster", "error_line")
_ROWS = """SELECT key, repository, number, url, entries.title, state, entries.created_at, verdict,
    family, json_extract(fields, '$.key'), fatal_shape, error_line, coalesce(similar.issues, '[]'),
    report FROM issues JOIN results USING (key) JOIN entries USING (key)
    LEFT JOIN similar USING (key) WHERE is_wanted ORDER BY key"""
# After a semicolon too, where a spreadsheet of another locale starts a cell.
_FORMULA = re.compile(r"(?:^|(?<=;))(?=[\s\"]*[=+@-])")


def check_outputs(paths: list[Path], source: str) -> None:
    """Before the work, which may take hours."""
    for path in paths:
        if path.suffix.lower() not in SUFFIXES:
            raise InputError(f"{path}: an output's name must end in {', '.join(SUFFIXES)}")
        if not os.access(path.parent, os.W_OK) or os.path.isdir(path):  # noqa: PTH112 - never raises
            raise InputError(f"{path}: cannot write there")
        if os.path.realpath(path) == os.path.realpath(source):
            raise InputError(f"{path}: the output would replace the export")


@dataclass
class Results:
    store: Store
    config: Config
    name: str
    filters: Filters
    is_export: bool

    def summary(self) -> Summary:
        select = self.store.select
        causes: dict[str, Cause] = {}
        for cause, family, verdict, count in select(
            "cause, family, verdict, count(*)", "AND cause != '' GROUP BY 1, 2, 3"
        ):
            causes.setdefault(cause, Cause(cause, family)).verdicts[verdict] += count
        return Summary(
            self.name,
            Counter(dict(select("verdict, count(*)", "GROUP BY 1").fetchall())),
            sorted(causes.values(), key=lambda each: (-each.verdicts.total(), each.id)),
        )

    def write(self, path: Path) -> None:
        """The file appears whole or not at all."""
        suffix = path.suffix.lower()
        write = {".jsonl": self._jsonl, ".csv": self._csv, ".html": self._html}[suffix]
        encoding = "utf-8-sig" if suffix == ".csv" else "utf-8"  # Excel needs the mark
        partial = path.with_name(f".{path.name}.partial")
        try:
            try:
                with partial.open("w", encoding=encoding, errors="replace", newline="") as file:
                    write(file)
                partial.replace(path)
            finally:
                partial.unlink(missing_ok=True)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None

    def _rows(self) -> Iterator[tuple[dict[str, Any], str, str]]:
        """What is known of each issue, then its similar issues and its report in JSON."""
        rows = self.store.db.execute(_ROWS)
        for key, *posted, verdict, family, name, shape, line, similar, report in rows:
            repository, number, url, title, state, created_at = posted
            values = (
                key if self.is_export else None,
                *(repository, number, url, masked(title), state, created_at),
                self._label(key, verdict, family),
                *(family, name, shape and cluster_id(shape), line),
            )
            about = {field: value or None for field, value in zip(_FIELDS, values, strict=True)}
            yield about, similar, report

    def _label(self, key: int, verdict: str, family: str) -> str:
        label = label_for(verdict, family, self.config)
        return "" if label and reason_for_silence(self.store.issue(key), self.config) else label

    def _jsonl(self, file: TextIO) -> None:
        for about, similar, report in self._rows():
            file.write(f'{json.dumps(about)[:-1]}, "similar": {similar}, {report[1:]}\n')

    def _csv(self, file: TextIO) -> None:
        writer = csv.writer(file)
        writer.writerow(_ISSUE_COLUMNS + _REPORT_COLUMNS + _LAST_COLUMNS)
        for about, similar, text in self._rows():
            report = json.loads(text)
            finding = _first(report["findings"])
            fix = _first(finding.get("fixes"))
            cells = [about[name] for name in _ISSUE_COLUMNS] + [
                report["verdict"],
                about["family"],
                finding.get("id"),
                _first(finding.get("evidence")).get("text"),
                fix.get("summary"),
                "\n".join(fix.get("commands", [])),
                (report["fatal_line"] or {}).get("text"),
                about["cluster"],
                about["error_line"],
                ", ".join(_name(each) for each in json.loads(similar) if each["confident"]),
                about["key"],
            ]
            writer.writerow(map(_cell, cells))

    def _html(self, file: TextIO) -> None:
        from triage.backlog.pages import Page

        file.writelines(Page(self.store, self.summary(), self.filters, self.is_export).pieces())


def _first(items: list[dict[str, Any]] | None) -> dict[str, Any]:
    return items[0] if items else {}


def _name(similar: dict[str, Any]) -> str:
    place = f"#{similar['number']}" if similar["number"] else f"row {similar['row']}"
    return str(similar["key"] or place)


def _cell(value: object) -> str:
    """An apostrophe keeps a spreadsheet from running the text as a formula."""
    lines = str("" if value is None else value).replace("\t", " ").split("\n")
    return "\n".join(_FORMULA.sub("'", inert(line)) for line in lines)
