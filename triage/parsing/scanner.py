"""Runs many regexes over a document, each only on the lines that hold one of its literals."""

import time
from functools import cached_property, lru_cache
from operator import attrgetter

import regex

from triage.reading.lines import Document, Line
from triage.search.prefilter import REGEX_SECONDS, Page, Prefilter, program

Fields = dict[str, str]

_SHORT_LINE = 500


class Scanner:
    def __init__(self, document: Document, prefilter: Prefilter) -> None:
        self._document, self._prefilter = document, prefilter
        self._seconds_left: dict[str, float] = {}
        self._lines: dict[str, list[Line]] = {}
        self._page = Page(document.lines, map(attrgetter("text"), document.lines))

    @cached_property
    def candidates(self) -> dict[str, list[int]]:
        """Its keys are the usual regexes that have a literal in the document."""
        return self._prefilter.usual.find(self._page.block)

    def has(self, text: str) -> bool:
        """Whether any line holds exactly this."""
        return text.encode() in self._page.block

    def lines_for(self, source: str) -> list[Line]:
        """The lines that a regex could match."""
        if source in self._lines:
            return self._lines[source]
        if source in self._prefilter.usual.sources:
            offsets = self.candidates.get(source)
        elif source in self._prefilter.seldom.sources:
            offsets = self._seldom_candidates.get(source)
        else:
            return self._document.lines
        lines = self._lines[source] = self._page.lines_at(offsets) if offsets else []
        return lines

    @cached_property
    def _seldom_candidates(self) -> dict[str, list[int]]:
        return self._prefilter.seldom.find(self._page.block)

    def matches(self, source: str) -> list[tuple[Line, Fields]]:
        """The lines outside code that a regex matches, with its named groups."""
        found = []
        for line in self.lines_for(source):
            if line.role != "code" and (match := self.search(source, line.text)):
                found.append((line, _fields(match)))
        return found

    def groups(self, source: str, text: str) -> Fields | None:
        match = self.search(source, text)
        return _fields(match) if match else None

    def search(self, source: str, text: str) -> regex.Match[str] | None:
        """Every regex runs through here, so that none can hang the program."""
        is_trusted = source in self._prefilter.trusted
        if is_trusted and len(text) <= _SHORT_LINE:
            return _remembered_search(source, text)
        if (seconds := self._seconds_left.get(source, REGEX_SECONDS)) <= 0:
            return None
        ready, start = program(source), time.perf_counter()
        try:
            match = ready.search(text, None if is_trusted else seconds)  # a limit costs time
            # Capped, so that a process that was suspended does not blame the regex.
            seconds -= min(time.perf_counter() - start, REGEX_SECONDS / 4)
        except TimeoutError:
            match, seconds = None, 0
        self._seconds_left[source] = seconds
        if seconds <= 0:
            self._document.skipped.append(f"a regex that ran too long: {source[:80]}")
        return match


@lru_cache(maxsize=4096)  # half of a backlog's lines come from the issue template
def _remembered_search(source: str, text: str) -> regex.Match[str] | None:
    return program(source).search(text)


def _fields(match: regex.Match[str]) -> Fields:
    if match.lastindex is None:
        return {}
    return {name: value for name, value in match.groupdict().items() if value}
