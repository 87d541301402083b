"""Why a failure that its pattern is sure of may still be only suspected."""

import re

from triage.diagnosis.grouping import Failure
from triage.diagnosis.misspelling import doubt_of_name
from triage.diagnosis.relations import Course, Relation
from triage.diagnosis.wording import Wording
from triage.parsing.parsed import Parsed
from triage.reading.roles import is_verbatim

_CONVINCING_SIGNS = 5
_NEAR = 30
_WORDS_OF_A_MESSAGE = 3
_STATUS_NAME = re.compile(r"[a-z]+Error[A-Z]\w{8,}")


def doubt(failure: Failure, course: Course) -> str | None:
    """The first reason for doubt, in words for the report."""
    parsed, lead = course.parsed, failure.lead
    is_gpu_fault = lead.family in parsed.vocabulary.families["gpu"]
    if not (is_gpu_fault or _is_in_ml_stack(failure, parsed)):
        return "Nothing in the text shows a GPU or ML stack, so the advice may not fit."
    if lead.rank == "circumstance":
        is_alone = not (course.ending or parsed.document.is_issue)
        return None if is_alone else "The text does not show that this is what went wrong."
    if lead.line.post > 0 and any(block.last.post == 0 for block in course.unexplained):
        return "This comes from a reply. The opening post ends in another error."
    if course.relations[failure] is Relation.MAY_EXPLAIN and _has_telling_end(failure, course):
        return "The run went on past this and ended in another error, which may follow from it."
    if _ends_in_own_bug(failure, course):
        return "The run went on past this, and ended in what looks like the program's own bug."
    if lead.rank != "cause" and lead.line in parsed.tracebacks.handled:
        return "The program handled this error, and then failed in another way."
    if lead.family == "native-crash":
        return "The text shows the crash, but not what led to it."
    if lead.pattern.may_be_typo and (reason := doubt_of_name(lead, parsed)):
        return reason
    return _doubt_in_issue(failure, course) if parsed.document.is_issue else None


def _has_telling_end(failure: Failure, course: Course) -> bool:
    """A wrapper casts no doubt, unless the message that it passes on is unexplained."""
    endings = [each for each in course.unexplained if each.last.post == failure.lead.line.post]
    return any(block.key or block.message for block in endings)


def _doubt_in_issue(failure: Failure, course: Course) -> str | None:
    parsed, pattern = course.parsed, failure.lead.pattern
    is_in_title = any(line.number == 0 for line in failure.lines)
    if parsed.mentions("request"):
        return "The issue reads as a request, so the error may be only an example."
    if parsed.mentions("works-anyway") and not any(each.block for each in failure.members):
        return "The issue says that the program works, so the message may do no harm."
    if pattern.family in parsed.vocabulary.families["provokable"] and parsed.mentions(
        "provoked-crash"
    ):
        return "The crash seems provoked by an op's arguments, which would be a framework bug."
    if pattern.family == "model-code" or pattern.may_be_bug or failure.lead.match.may_be_bug:
        return "The project's own bug, or the framework's, would print the same."
    wording = Wording(parsed)
    if _may_be_a_defect(failure, wording):
        return "This may be a defect in the code that was built or run, and no fault of the set-up."
    if failure.is_fatal and not is_in_title and parsed.mentions("misbehaviour"):
        return "The title is about results or speed, so this error may be beside the point."
    if _is_only_described(failure, parsed):
        return "The error is described, not quoted. Paste the program's own output."
    if not is_in_title and _title_names_another(failure, parsed):
        return "The title names another error, so this one may be an aside."
    if not (failure.is_fatal or course.is_complained_of(failure) or _is_missed(failure, wording)):
        return "The run goes on after this message, and the issue may be about something else."
    return None


def _may_be_a_defect(failure: Failure, wording: Wording) -> bool:
    """Only causes that a defect can mimic have `may_be_bug_when`."""
    lead = failure.lead
    if not lead.pattern.may_be_bug_when:
        return False
    return (
        lead.scope.having(lead.scope.fields, {}).holds(lead.pattern.may_be_bug_when)
        or wording.remarks("tool_crashed", wording.everything)
        or wording.remarks("defect_report", wording.own_words)
    )


def _is_missed(failure: Failure, wording: Wording) -> bool:
    """Whether the warning costs an AMD card, and the title says that it is not to be seen."""
    is_amd = failure.lead.scope.facts.get("vendor") == "amd"
    is_lost = is_amd and failure.lead.effect == "gpu-lost"
    return is_lost and wording.remarks("gpu_unseen", wording.title)


def _is_in_ml_stack(failure: Failure, parsed: Parsed) -> bool:
    """One stray word far from the error is no sign: any project or system may use it."""
    place, is_issue = failure.lead.line.index, parsed.document.is_issue
    signs = (
        (line, "weak" in fields)
        for line, fields in parsed.mentions_of("ml-stack")
        if "weak" not in fields or line.role == "log"
    )
    return any(
        count == _CONVINCING_SIGNS
        or sign.number == 0
        or abs(sign.index - place) <= _NEAR
        or not (is_issue or is_weak)
        for count, (sign, is_weak) in enumerate(signs, 1)
    )


def _ends_in_own_bug(failure: Failure, course: Course) -> bool:
    lead = failure.lead.line
    return set(failure.lines).isdisjoint(course.parsed.fatal_lines) and any(
        course.is_own_bug(line) and line.post == lead.post and line.time > lead.time
        for line, _ in course.parsed.events("exception")[-1:]
    )


def _is_only_described(failure: Failure, parsed: Parsed) -> bool:
    lead = failure.lead
    if lead.pattern.family == "cpu-only-build" and lead.match.event == "gpu-none":
        return False  # such a build prints no error: the versions tell
    if lead.match.text:
        match = parsed.scanner.search(lead.match.text, lead.line.text)
        is_retyped = match is not None and (
            len(match[0].split()) >= _WORDS_OF_A_MESSAGE or _STATUS_NAME.fullmatch(match[0])
        )
    else:
        is_retyped = lead.line.role == "log" or lead.line is parsed.document.title
    return not (is_retyped or any(map(is_verbatim, failure.lines)))


def _title_names_another(failure: Failure, parsed: Parsed) -> bool:
    title = parsed.document.title
    if title not in parsed.fatal_lines:
        return False
    # A program that crashed had been built.
    is_crash = any(event.line is title for event in parsed.events("signal"))
    is_build = failure.lead.pattern.family == "source-build"
    return (is_crash and is_build) or all(line.role == "prose" for line in failure.lines)
