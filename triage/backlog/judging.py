"""Turns a batch of stored issues into their results."""

import json
import re
from collections import deque
from contextlib import suppress
from itertools import chain

from triage.backlog.store import Result, Stored
from triage.github.project import IssueReport, ProjectAnalyser
from triage.github.threads import Thread
from triage.history import errors
from triage.render.secrets import masked, masked_report
from triage.report import SCHEMA_VERSION, Report

_to_json = json.JSONEncoder(default=vars, check_circular=False).encode
_TITLE_TAG = re.compile(r"^\[[^\]]*\]:? *")


def judged(
    batch: list[Stored], analyser: ProjectAnalyser, fingerprint: str, with_attachments: bool
) -> list[Result]:
    threads = deque(Thread(each.issue, with_attachments=with_attachments) for each in batch)
    if not with_attachments:  # which would be too large to hold
        _prepare(threads, analyser)
    reports = [_report(threads.popleft(), analyser) for _ in batch]
    return [
        _result(stored, report, fingerprint if is_complete else "")
        for stored, (report, is_complete) in zip(batch, reports, strict=True)
    ]


def _prepare(threads: deque[Thread], analyser: ProjectAnalyser) -> None:
    """One stage at a time keeps the processor's caches warm. Each thread keeps the outcome."""
    with suppress(Exception):  # it comes again when that issue is judged
        texts = [thread.read(analyser) for thread in threads]
        for stage in ("possible_kinds", "facts", "blocks"):
            for parsed in texts:
                getattr(parsed, stage)


def _report(thread: Thread, analyser: ProjectAnalyser) -> tuple[Report, bool]:
    """With whether another try would give the same."""
    try:
        return masked_report(analyser.judge(thread)), not thread.is_incomplete
    except Exception as error:  # one odd issue must not cost the other thousands
        note = f"all: triage failed on it ({type(error).__name__})"
        return IssueReport("unknown", skipped=[note]), False


def _result(stored: Stored, report: Report, fingerprint: str) -> Result:
    family = cause = title = line = ""
    if report.findings:
        first = report.findings[0]
        family, cause, title = first.family, first.id, first.title
    if report.verdict == "unknown" or cause.startswith("likely-"):
        line = _unexplained_line(stored, report)
    text = _to_json({"schema_version": SCHEMA_VERSION, **vars(report)})
    shape = line and errors.shape(line)
    return Result(stored.key, fingerprint, report.verdict, family, cause, title, shape, line, text)


def _unexplained_line(stored: Stored, report: Report) -> str:
    quoted = [report.fatal_line, *(line for each in report.findings for line in each.evidence)]
    lines = (errors.error_line(each.text) for each in quoted if each)
    title = _TITLE_TAG.sub("", stored.issue.title)
    others = map(errors.error_line, [*(each.body for each in stored.issue.comments), title])
    found = next(filter(None, chain(lines, [stored.error_line], others)), "")
    if not found and report.fatal_line and not errors.is_speech(report.fatal_line.text):
        found = report.fatal_line.text[:300]
    return found and masked(errors.message(found))
