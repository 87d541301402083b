"""Finds every place where a pattern fits. Which of them matter is decided later."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from triage.parsing.blocks import ErrorBlock
from triage.parsing.events import Event
from triage.parsing.parsed import Parsed
from triage.reading.lines import Line
from triage.report import Certainty
from triage.rules.expressions import plain_names
from triage.rules.rulebook import Owners, Rulebook
from triage.rules.schema import Effect, LineQuery, Match, Neighbour, Pattern, Rank
from triage.rules.scope import Scope

MAX_DISTINCT_EVENTS = 200
"""Of each kind: the first half and the last."""
_NEIGHBOURS_TRIED = 50
_GROUP = re.compile(r"\(\?P?<(\w+)>")


@dataclass(eq=False)
class Candidate:
    pattern: Pattern
    match: Match
    lines: list[Line]
    """The line that matched, then its repeats."""
    scope: Scope
    support: list[Line]
    block: ErrorBlock | None
    """The error that the line is a part of."""
    is_earlier_attempt: bool

    def __post_init__(self) -> None:
        self.line = self.lines[0]
        self.rank: Rank = self.match.rank or self.pattern.rank
        self.effect: Effect = self.match.effect or self.pattern.effect
        self.certainty: Certainty = self.match.certainty or self.pattern.certainty
        self.family = self.pattern.family
        self.is_caught = bool(self.block and self.block.is_caught)
        is_exception = "exception" in self.scope.fields
        if self.is_caught or (not is_exception and "Warning: " in self.line.text):
            self.effect = "warning" if self.effect == "fatal" else self.effect
        elif is_exception:
            self.effect = "fatal"
        is_wrapped = bool(self.block and not self.block.key and not self.is_caught)
        self.is_fatal = self.effect == "fatal" or is_wrapped

    def explains(self, other: "Candidate") -> bool:
        explained = self.pattern.explains
        return other.pattern.id in explained or other.family in explained


class Matcher:
    def __init__(self, rulebook: Rulebook, parsed: Parsed, scope: Scope) -> None:
        self._rulebook, self._parsed, self._scope = rulebook, parsed, scope
        self._found: dict[str, list[Event]] = {}

    def candidates(self) -> Iterator[Candidate]:
        by_text = self._rulebook.by_text
        groups = [by_text[text] for text in self._parsed.scanner.candidates if text in by_text]
        by_event, events = self._rulebook.by_event, self._parsed.events
        kinds = filter(self._parsed.possible_kinds.__contains__, by_event)
        return self._matching(groups + [by_event[kind] for kind in kinds if events(kind)])

    def circumstances(self) -> Iterator[Candidate]:
        by_query: dict[str, Owners] = {}
        for pattern, match in self._rulebook.circumstances:
            by_query.setdefault(match.event or match.text, []).append((pattern, match))
        return self._matching(by_query.values())

    def _matching(self, groups: Iterable[Owners]) -> Iterator[Candidate]:
        """The owners of a group look for the same text or event."""
        for owners in groups:
            events = self._events(owners[0][1])
            for fields, lines in self._distinct(events) if events else []:
                for pattern, match in owners:
                    if candidate := self._fit(pattern, match, fields, lines):
                        yield candidate

    def _events(self, query: LineQuery) -> list[Event]:
        key = query.event or query.text
        if key not in self._found:
            parsed = self._parsed
            events = parsed.events(query.event) if query.event else parsed.text_events(query.text)
            self._found[key] = events
        return self._found[key]

    def _distinct(self, events: list[Event]) -> list[tuple[dict[str, str], list[Line]]]:
        """Events that differ in nothing that a pattern can ask about are tried once."""
        groups: dict[object, tuple[dict[str, str], list[Line]]] = {}
        for line, own_fields in events:
            fields = self._parsed.tracebacks.context.get(line, {}) | own_fields
            block = self._parsed.block_of.get(line)
            key = (line.run, line.post, line.role, block and block.is_caught, *fields.items())
            groups.setdefault(key, (fields, []))[1].append(line)
        distinct = list(groups.values())
        if len(distinct) > MAX_DISTINCT_EVENTS:
            half = MAX_DISTINCT_EVENTS // 2
            del distinct[half:-half]
            self._parsed.document.lost_repeats = True
            note = f"errors of one kind between the first and the last {half} distinct ones"
            if note not in self._parsed.document.skipped:
                self._parsed.document.skipped.append(note)
        return distinct

    def _fit(
        self, pattern: Pattern, match: Match, fields: dict[str, str], lines: list[Line]
    ) -> Candidate | None:
        decided = _decided(pattern, match, tuple(fields))  # neighbours are costly to find
        if not self._scope.having(fields, pattern.let).holds(decided):
            return None
        for line in dict.fromkeys([lines[0], lines[-1]]):
            known, support = dict(fields), []
            scope = self._scope.having(known, pattern.let)
            for neighbour in [*match.needs, *match.maybe]:
                if event := self._nearest(neighbour, line, scope):
                    known.update(event.fields | known)
                    support += [event.line] if neighbour.quote else []
                elif neighbour in match.needs:
                    break
            else:
                if scope.holds(match.when) and not any(
                    self._nearest(each, line, scope, vetoes=True) for each in match.unless
                ):
                    repeats = [other for other in lines if other is not line]
                    block = self._parsed.block_of.get(line)
                    is_past = line.run in self._parsed.earlier_attempts
                    return Candidate(
                        pattern, match, [line, *repeats], scope, support, block, is_past
                    )
        return None

    def _nearest(
        self, neighbour: Neighbour, line: Line, scope: Scope, *, vetoes: bool = False
    ) -> Event | None:
        events = self._events(neighbour)
        middle = bisect_left(events, line.index, key=lambda event: event.line.index)
        near = events[max(0, middle - _NEIGHBOURS_TRIED) : middle + _NEIGHBOURS_TRIED]
        for event in sorted(near, key=lambda event: abs(event.line.index - line.index - 0.25)):
            distance = abs(event.line.index - line.index)
            if neighbour.within is not None and distance > neighbour.within:
                return None
            if event.line.post not in (0, line.post):
                continue  # another person's machine
            block = self._parsed.block_of.get(event.line)
            if vetoes and neighbour.event == "exception" and block and not block.key:
                continue  # a wrapper says nothing of its own
            fields = {**scope.fields, **self._parsed.tracebacks.context.get(event.line, {})}
            if scope.having(fields | event.fields, scope.aliases).holds(neighbour.when):
                return event
        return None


@lru_cache(maxsize=2048)
def _decided(pattern: Pattern, match: Match, given: tuple[str, ...]) -> list[str]:
    """The conditions that no neighbour can change. None changes a value that the line has given."""
    if not (neighbours := [*match.needs, *match.maybe]):
        return match.when
    captured = {name for each in neighbours if each.text for name in _GROUP.findall(each.text)}
    has_event = any(each.event for each in neighbours)

    def may_change(name: str) -> bool:
        return name not in given and (has_event or name in captured or name in pattern.let)

    return [c for c in match.when if (names := plain_names(c)) and not any(map(may_change, names))]
