"""A document with its events and facts, each worked out when it is first asked for."""

from collections.abc import Iterator
from functools import cached_property

from triage.parsing import devices, doctor, facts, installers, tracebacks
from triage.parsing.blocks import ErrorBlock, earlier_attempts, error_blocks
from triage.parsing.derived import DERIVATIONS
from triage.parsing.events import Event, Kind
from triage.parsing.parts import Parts
from triage.parsing.vocabulary import EventEntry, Vocabulary
from triage.reading.lines import Document, Line
from triage.search.prefilter import Prefilter, Shortlist

_ALSO_IN_CODE: set[Kind] = {"ml-stack", "provoked-crash"}
_DERIVED: set[Kind] = {
    *("version-stated", "exception", "fatal", "outcome", "gpu-none", "part-missing"),
    *installers.KINDS,
}
"""The kinds that do not come only from the vocabulary's entries."""
_OF_ONE_LINE = ("gpu", "gpu_in_title", "set_up", "standard_modules", "trouble")
"""Common words that are only asked of a given line, so no text is searched for their literals."""
_ENDS_A_RUN: list[Kind] = [
    "exception",
    "signal",
    "requirement-unresolved",
    "system-package-error",
    "build-error",
    "fatal",
    "wrapper",
]


class ParserPrefilter(Prefilter):
    """Starts with the parser's own regexes."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        super().__init__()
        entries = [entry for each in vocabulary.events.values() for entry in each]
        in_lines = [entry for entry in entries if not entry.titles_only]
        providers = [r for each in vocabulary.providers for r in (each.libraries, each.symbols)]
        self.add(
            rare=[
                tracebacks.HEADER,
                tracebacks.EXCEPTION,
                *(entry.regex for entry in in_lines if not entry.frequent),
            ],
            frequent=[
                tracebacks.CHAINED,
                tracebacks.FRAME,
                vocabulary.words["resolver_start"],
                *vocabulary.fact_regexes,
                *doctor.REGEXES,
                *(entry.regex for entry in in_lines),
            ],
            seldom=[regex for name, regex in vocabulary.words.items() if name not in _OF_ONE_LINE],
            # These are asked of one name or title, so no line has to be found for them.
            others=[
                *filter(None, providers),
                *vocabulary.form_regexes,
                *vocabulary.words.values(),
                *(entry.regex for entry in entries),
            ],
        )
        self.events = Shortlist([(entry.regex, entry) for entry in entries], self)
        self.implied = Shortlist([(entry.regex, entry) for entry in vocabulary.implied], self)
        self.stated = Shortlist([(r, r) for r in [*vocabulary.stated, vocabulary.card]], self)


class Parsed:
    def __init__(
        self, document: Document, vocabulary: Vocabulary, prefilter: ParserPrefilter
    ) -> None:
        self._prefilter = prefilter
        self.document, self.vocabulary = document, vocabulary
        self.scanner = doctor.scanner_for(document, prefilter)
        self._events: dict[Kind, list[Event]] = {}
        self._mentioned: dict[Kind, bool] = {}

    @cached_property
    def _possible(self) -> dict[Kind, list[EventEntry]]:
        possible: dict[Kind, list[EventEntry]] = {}
        for entry in self._prefilter.events.given(self.scanner.candidates):
            possible.setdefault(entry.kind, []).append(entry)
        return possible

    @cached_property
    def facts(self) -> dict[str, facts.Fact]:
        seen, prefilter = self.scanner.candidates, self._prefilter
        stated, implied = prefilter.stated.given(seen), prefilter.implied.given(seen)
        return facts.parse_facts(
            self.scanner, self.document.lines, self.vocabulary, stated, implied
        )

    @cached_property
    def tracebacks(self) -> tracebacks.Tracebacks:
        return tracebacks.parse_tracebacks(self.scanner, self.document.lines)

    @cached_property
    def resolver_reports(self) -> list[installers.Report]:
        return installers.parse_reports(self.scanner, self.document.lines, self.vocabulary)

    @cached_property
    def fatal_lines(self) -> list[Line]:
        """The lines that surely ended a run, in the order of the input."""
        lines = {
            event.line
            for kind in _ENDS_A_RUN
            for event in self.events(kind)
            if "weak" not in event.fields
        }
        return sorted(lines, key=lambda line: line.time)

    @cached_property
    def blocks(self) -> list[ErrorBlock]:
        return error_blocks(self.fatal_lines, self.document.lines, self.tracebacks, self.events)

    @cached_property
    def block_of(self) -> dict[Line, ErrorBlock]:
        return {line: block for block in self.blocks for line in (*block.errors, *block.message)}

    @cached_property
    def earlier_attempts(self) -> set[int]:
        return earlier_attempts(self.blocks, self.document.lines, self.events)

    def says(self, words: str, text: str) -> bool:
        """Whether a text holds one of the vocabulary's `words` of this name."""
        return bool(self.scanner.search(self.vocabulary.words[words], text))

    def events(self, kind: Kind) -> list[Event]:
        if kind not in self._possible and kind not in _DERIVED:
            return []
        if kind not in self._events:
            events = self._found(kind)
            if len(events) > 1:
                firsts = {event.line: event for event in reversed(events)}
                events = sorted(firsts.values(), key=lambda event: event.line.index)
            self._events[kind] = events
        return self._events[kind]

    @cached_property
    def possible_kinds(self) -> set[Kind]:
        """There are no events of any other."""
        return _DERIVED.union(self._possible)

    def text_events(self, regex: str) -> list[Event]:
        """The matches of a pattern's own regex, outside code."""
        return [Event(*match) for match in self.scanner.matches(regex)]

    def mentions(self, kind: Kind) -> bool:
        """Whether the opening post has such an event, without the cost of finding them all."""
        if kind not in self._possible:
            return False
        if kind not in self._mentioned:
            self._mentioned[kind] = next(self.mentions_of(kind), None) is not None
        return self._mentioned[kind]

    def mentions_of(self, kind: Kind) -> Iterator[Event]:
        for rule in self._possible.get(kind, ()):
            for line in self._lines_for(rule):
                counts = line.post == 0 and (line.role != "code" or kind in _ALSO_IN_CODE)
                if counts and self.scanner.search(rule.regex, line.text):
                    yield Event(line, dict(rule.fields))

    def _lines_for(self, rule: EventEntry) -> list[Line]:
        if rule.titles_only:
            return [self.document.title] if self.document.title else []
        return self.scanner.lines_for(rule.regex)

    def _by_rules(self, kind: Kind) -> list[Event]:
        events = []
        for rule in self._possible.get(kind, ()):
            for line in self._lines_for(rule):
                if (
                    line.role != "code"
                    and (groups := self.scanner.groups(rule.regex, line.text)) is not None
                ):
                    fields = {**rule.fields, **groups}
                    derived = DERIVATIONS[rule.derive](fields) if rule.derive else {}
                    if derived is not None:
                        kept = {name: value for name, value in fields.items() if name[0] != "_"}
                        events.append(Event(line, kept | derived))
        return events

    def _found(self, kind: Kind) -> list[Event]:
        if kind == "gpu-none" and doctor.saw_no_gpu(self.scanner):
            return []
        if kind == "part-missing":
            parts = Parts(self.scanner, self.vocabulary, self.tracebacks.context)
            return list(parts.missing(self._by_rules(kind), self.events))
        if kind in installers.KINDS and self.resolver_reports:
            return installers.reread(kind, self._by_rules(kind), self.resolver_reports)
        return self._unruled(kind) + self._by_rules(kind)

    def _unruled(self, kind: Kind) -> list[Event]:
        """Events that take more than one line to see."""
        if kind == "version-stated":
            return facts.statements(self.facts)
        if kind == "exception":
            return self.tracebacks.exceptions
        if kind == "fatal":
            return self.tracebacks.unfinished
        if kind == "outcome":
            return doctor.outcomes(self.fatal_lines, self.events)
        if kind == "gpu-none":
            return [Event(line, {}) for line in devices.empty_answers(self.document.lines)]
        return []
