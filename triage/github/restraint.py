"""Why a comment would not help, although its cause may be right. The reasons are in patterns/."""

import re
from pathlib import Path

from triage import files
from triage.diagnosis.grouping import Failure
from triage.diagnosis.wording import Wording, holds
from triage.fixes.remarks import amd_targets
from triage.parsing.parsed import Parsed
from triage.report import Finding, Fix
from triage.rules.schema import NoComment

_SETTING = re.compile(r"\b\w+_\w+=[\w.]+\b(?![$/])")
_QUOTED_FLAG = re.compile(r"(?<=`)--[a-z][\w-]+")
_ROUTINE = re.compile(r"#|(?:sudo )?(?:apt\S* update|reboot|ldconfig|lspci|dmesg|mkdir)\b")


def reason_not_to_comment(
    finding: Finding, failure: Failure, parsed: Parsed, general: list[NoComment]
) -> str:
    lead, wording = failure.lead, Wording(parsed)
    fix = next(("\n".join([each.summary, *each.commands]) for each in finding.fixes), "")
    values = {
        "targets": str(len(amd_targets(parsed, lead.scope))),
        "built_in": "yes" * Path(lead.pattern.path).is_relative_to(files.PATTERNS),
        "cause": finding.id,
        "family": finding.family,
        "rank": lead.rank,
        "fix": " ".join(fix.split()),
        "in_title": "yes" * any(line.number == 0 for line in failure.lines),
        "only_in_title": "yes" * all(line.number == 0 for line in failure.lines),
        "heading": _heading(failure, parsed),
        "fix_in_use": "yes"
        * any(_is_in_use(each, wording.everything) for each in finding.fixes[:1]),
        "gpu_listed": "yes" * wording.remarks("gpu_listed", wording.everything),
    }
    scope = lead.scope.having({**lead.scope.fields, **values}, {})
    # Those that search the text come last, since they cost the most.
    rules = [*lead.pattern.no_comment, *general]
    for rule in sorted(rules, key=lambda rule: bool(rule.title or rule.says or rule.shows)):
        if (
            scope.holds(rule.when)
            and (not rule.title or holds(rule.title, wording.title))
            and (not rule.says or holds(rule.says, wording.own_words))
            and (not rule.shows or holds(rule.shows, wording.everything))
        ):
            return rule.because
    return ""


def _heading(failure: Failure, parsed: Parsed) -> str:
    """The issue form's heading that the error's first line stands under."""
    first = min(failure.lines, key=lambda line: line.index)
    above = (line for line in parsed.document.lines[: first.index][::-1] if line.post == first.post)
    return next((line.text[4:] for line in above if line.text.startswith("### ")), "")


def _is_in_use(fix: Fix, text: str) -> bool:
    """Whether the text shows a setting or a flag of the fix, or all of its telling commands."""
    options = _SETTING.findall("\n".join(fix.commands)) + _QUOTED_FLAG.findall(fix.summary)
    commands = [each.removeprefix("sudo ") for each in fix.commands if not _ROUTINE.match(each)]
    has_run = bool(commands) and all(each in text for each in commands)
    return has_run or any(each in text for each in options)
