"""Advice that depends on what the opening post shows, and on what it does not."""

import re
from collections.abc import Iterator, Mapping

from triage.parsing.parsed import Parsed
from triage.rules.schema import FixTemplate, Remark, Shown
from triage.rules.scope import Scope
from triage.rules.tables import row_for
from triage.search.prefilter import compiled

_LISTED_TARGET = re.compile(r"Name: (gfx[0-9a-f]{3,4})\b")
_MAX_LINES = 1500
_MAX_CARD_LINES = 50


def remarks(topics: Mapping[str, list[Remark]], parsed: Parsed, scope: Scope) -> Iterator[str]:
    """For each topic, the first wording that applies."""
    for wordings in topics.values():
        for remark in wordings:
            found = applying(remark, parsed, scope)
            if found and (text := found.prose(remark.text)):
                yield " ".join(text.split())
                break


def applying(advice: Remark | FixTemplate, parsed: Parsed, scope: Scope) -> Scope | None:
    """None if the advice does not apply, or else the scope with its needed lines' values."""
    if not scope.holds(advice.when):
        return None
    for needed in advice.needs:
        if not (found := _first(needed, parsed, scope)):
            return None
        scope = found
    return None if any(_first(each, parsed, scope) for each in advice.unless) else scope


def amd_targets(parsed: Parsed, scope: Scope) -> set[str]:
    """Of the AMD cards that the text names, that ROCm lists, or that the error is about."""
    card = parsed.vocabulary.card
    lines = [line for line, _ in parsed.scanner.matches(card) if line.post == 0][:_MAX_CARD_LINES]
    cards = {each["gpu"] for line in lines for each in compiled(card).finditer(line.text[:2000])}
    named = [row_for(scope.tables["card"], each).get("gfx", "") for each in cards]
    post = "\n".join([line.text for line in parsed.document.lines[:_MAX_LINES] if line.post == 0])
    return {*named, *_LISTED_TARGET.findall(post), scope.fields.get("gfx", "")} - {""}


def _first(shown: Shown, parsed: Parsed, scope: Scope) -> Scope | None:
    for line in parsed.scanner.lines_for(shown.text):
        if line.post == 0 and (groups := parsed.scanner.groups(shown.text, line.text)) is not None:
            found = scope.having({**scope.fields, **groups}, scope.aliases)
            if found.holds(shown.when):
                return found
    return None
