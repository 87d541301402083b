"""Finds what is valid in a pattern file but surely a slip: a name that nothing gives a value."""

from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from difflib import get_close_matches

from triage.rules.expressions import PLACEHOLDER, terms, tests
from triage.rules.rulebook import Rulebook
from triage.rules.schema import FixList, Pattern
from triage.search.prefilter import compiled

_NOT_TEMPLATES = {"samples", "counter_samples", "references"}


def unknown_names(owner: Pattern | FixList, rulebook: Rulebook) -> Iterator[str]:
    """A shared fix list may use the names of any pattern."""
    patterns = [owner] if isinstance(owner, Pattern) else rulebook.patterns.values()
    known = _fact_names(rulebook).union(*(_own_names(each, rulebook) for each in patterns))
    for name in sorted(set(_names(_expressions(owner))) - known):
        near = get_close_matches(name, known, 1)
        hint = f"; did you mean {near[0]}?" if near else ""
        yield f"{name} is no fact, field, group or `let` name, so it is never known{hint}"


def _fact_names(rulebook: Rulebook) -> set[str]:
    vocabulary = rulebook.vocabulary
    implied = {each.fact for each in vocabulary.implied}
    regexes = [*vocabulary.fact_regexes, *vocabulary.form_regexes]
    return _groups(regexes) | implied | set(vocabulary.computed["any"])


def _own_names(pattern: Pattern, rulebook: Rulebook) -> set[str]:
    queries = [q for m in pattern.match for q in (m, *m.needs, *m.maybe, *m.unless)]
    names = set(pattern.let) | _groups(query.text for query in queries)
    if pattern.no_comment:
        names.update(rulebook.vocabulary.computed["no-comment"])
    for kind in {query.event for query in queries if query.event}:
        entries = rulebook.vocabulary.events.get(kind, [])
        names |= _groups(entry.regex for entry in entries)
        names.update(rulebook.vocabulary.computed.get(kind, []), *(e.fields for e in entries))
    return names


def _groups(regexes: Iterable[str]) -> set[str]:
    return {name for regex in regexes for name in compiled(regex).groupindex}


def _expressions(item: object, key: str = "") -> Iterator[str]:
    """Those of every condition, template and `let`, however deep."""
    if is_dataclass(item):
        for field in fields(item):
            if field.name not in _NOT_TEMPLATES:
                yield from _expressions(getattr(item, field.name), field.name)
    elif isinstance(item, list | dict):
        for each in item.values() if isinstance(item, dict) else item:
            yield from _expressions(each, key)
    elif isinstance(item, str):
        yield from PLACEHOLDER.findall(item)
        if key in ("when", "may_be_bug_when"):
            yield from (test.expression for test in tests(item))
        elif key == "let":
            yield item


def _names(expressions: Iterable[str]) -> Iterator[str]:
    for term in (term for expression in expressions for term in terms(expression)):
        if term.key:
            yield from _names([term.key])
        elif term.name and not term.column:
            yield term.name
