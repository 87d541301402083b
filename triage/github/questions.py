"""What to ask a reporter for: the one thing that an issue lacks, or more in case a fix fails."""

from collections.abc import Sequence
from itertools import islice

from triage.diagnosis.findings import notes
from triage.diagnosis.wording import Wording
from triage.fixes.remarks import remarks
from triage.parsing.parsed import Parsed
from triage.report import Finding, Report
from triage.rules.schema import GeneralAdvice
from triage.rules.scope import Scope

_MAX_FOLLOW_UPS = 3


def question_for(
    wanted: Sequence[str], report: Report, parsed: Parsed, advice: GeneralAdvice, scope: Scope
) -> str:
    if report.verdict not in ("unknown", "suspected") or parsed.mentions("request"):
        return ""
    has_error = bool(report.fatal_line or report.findings or parsed.events("gpu-none"))
    complains = parsed.mentions("set-up-complaint") or parsed.mentions("other-complaint")
    wording = Wording(parsed)
    if not (has_error or complains or wording.remarks("error_in_title", wording.title)):
        return ""
    for name in wanted:
        if _lacks(name, report, wording, scope):
            for question in notes(advice.question[name], scope):
                return question
    return ""


def follow_up_for(finding: Finding, parsed: Parsed, advice: GeneralAdvice, scope: Scope) -> str:
    """What a maintainer would ask for next, and the opening post does not show."""
    fix = next(iter(finding.fixes), None)
    # Such a fix only says that the card cannot work.
    if not fix or (finding.family == "gpu-unsupported" and not (fix.commands or fix.check)):
        return ""
    said = " ".join([fix.summary, *fix.commands])
    values = {"cause": finding.id, "family": finding.family, "fix": said}
    scope = scope.having({**scope.fields, **values}, scope.aliases)
    wanted = list(islice(remarks(advice.follow_up, parsed, scope), _MAX_FOLLOW_UPS))
    listed = " and ".join(filter(None, [", ".join(wanted[:-1]), *wanted[-1:]]))
    return listed and f"If it still fails, add {listed}."


def _lacks(name: str, report: Report, wording: Wording, scope: Scope) -> bool:
    facts = scope.facts
    if name == "text":
        quoted = [report.fatal_line, *(e for each in report.findings for e in each.evidence)]
        has_text = any(each and each.line > 0 for each in quoted)
        return not has_text and wording.remarks("screenshot", wording.everything)
    if name == "gpu":
        return not {"gpu", "gfx", "compute"} & facts.keys()
    if name == "framework":
        return "framework" in facts and facts["framework"] not in facts
    return name not in facts
