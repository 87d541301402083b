"""Chooses the few dozen lines of a log that someone else would need in order to help."""

from collections.abc import Iterator

from triage.classifier.features import troubled_lines
from triage.parsing import doctor
from triage.parsing.parsed import Parsed
from triage.reading.lines import Line
from triage.reading.rows import typed_command
from triage.report import Report
from triage.search.shapes import shape

MAX_LINES = 48
_ABOVE_THE_ERROR, _BELOW_IT = 14, 4
_AT_EACH_END = 4


def excerpt(parsed: Parsed, report: Report) -> list[Line]:
    """In the order of the input. Of lines that differ only in their numbers, one is taken."""
    chosen: dict[bytes, Line] = {}
    for line in _by_importance(parsed, report):
        if not line.text.startswith(doctor.PREFIX):
            chosen.setdefault(shape(line.text.encode()), line)
        if len(chosen) == MAX_LINES:
            break
    return sorted(chosen.values(), key=lambda line: line.time)


def _by_importance(parsed: Parsed, report: Report) -> Iterator[Line]:
    lines = parsed.document.lines
    quoted = [report.fatal_line, *(each for found in report.findings for each in found.evidence)]
    at = {(line.source, line.number): line for line in lines}
    key_lines = [
        at[each.source, each.line] for each in quoted if each and (each.source, each.line) in at
    ]
    yield from key_lines
    for error in (key_lines or parsed.fatal_lines)[:1]:
        around = lines[max(0, error.index - _ABOVE_THE_ERROR) : error.index + 1 + _BELOW_IT]
        yield from (line for line in around if line.source == error.source)
        yield parsed.tracebacks.starts.get(error, error)
    yield from [line for line in lines if typed_command(line.text)][-_AT_EACH_END:]
    yield from lines[-_AT_EACH_END:]
    yield from (fact.line for fact in parsed.facts.values())
    yield from lines[:_AT_EACH_END]
    yield from troubled_lines(parsed)
    yield from reversed(lines)
