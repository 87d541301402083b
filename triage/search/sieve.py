"""Reduces a log of any size to the lines worth reading, in bounded memory.

A small input passes whole. Of a large one, the sieve keeps the start, the end, and the
surroundings of each line that holds a known literal; no other line is ever decoded.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import chain, compress, count, repeat

from triage.search.literals import Literals
from triage.search.shapes import occurrences, shape
from triage.search.survey import REPEATS_LISTED, Found, Survey, Surveyor
from triage.search.windows import MARGIN, Window, windows

HEAD = 256 << 10
WHOLE_BUDGET = 1 << 20
"""The starts and ends of all sources together."""
BEFORE, AFTER = 4 << 10, 2 << 10
CONTEXT_BUDGET = 1 << 20
LINE_BUDGET = 4 << 20
REPEAT_BUDGET = 4000
KINDS_PER_LITERAL = 200


RawLine = tuple[int, bytes, int]
"""Its number, its text, and how many lines it stands for."""


class _Kept:
    """The lines kept from one source, as its windows pass."""

    def __init__(self, first: Window) -> None:
        self.window = first
        self.last_of_shape: dict[bytes, int] = {}
        self._lines: dict[int, tuple[int, bytes]] = {}
        """The number and text of each, by its offset."""
        self.repeats: Counter[bytes] = Counter()
        """The lines with a hit that were not kept for their own sake, by shape."""
        self._context: set[int] = set()
        self._newline = _newline_of(first.data)
        self._cursor, self._number = 0, 1
        self._number_at_stop: int | None = None

    def move_to(self, window: Window, line_feeds: int | None) -> None:
        """`line_feeds` spares counting the lines of this window again."""
        if self._number_at_stop:
            self._number = self._number_at_stop
        else:
            self._number_at(window.offset + window.start - self.window.offset)
        self.window, self._cursor = window, window.start
        self._number_at_stop = None
        if line_feeds is not None and self._newline == b"\n":
            self._number_at_stop = self._number + line_feeds

    def keep_found(self, found: Found) -> None:
        line = self._number_at(found.start), self.window.data[found.start : found.end]
        offset = self.last_of_shape[found.shape] = self.window.offset + found.start
        self._lines.setdefault(offset, line)
        self._context.discard(offset)

    def keep_span(self, start: int, end: int, *, is_context: bool = False) -> int:
        """Says how many bytes of it are new."""
        number, offset, added = self._number_at(start), self.window.offset + start, 0
        for data in self.window.data[start:end].splitlines(keepends=True):
            if offset not in self._lines and not data.isspace():
                self._lines[offset] = number, data
                self._context.update([offset] * is_context)
                added += len(data)
            offset += len(data)
            number += self._newline in data
        return added

    def finished(self) -> list[RawLine]:
        """The last line that was kept of a shape stands for those that were not."""
        shapes = (shape(self._lines[offset][1].rstrip(b"\r\n")) for offset in self._context)
        unkept = self.repeats - Counter(shapes)
        more = {self.last_of_shape[repeated]: n for repeated, n in unkept.items()}
        return [(*self._lines[offset], 1 + more.get(offset, 0)) for offset in sorted(self._lines)]

    def _number_at(self, position: int) -> int:
        start, end = sorted((self._cursor, position))
        newlines = occurrences(self._newline, self.window.data[start:end])
        self._number += newlines if position >= self._cursor else -newlines
        self._cursor = position
        return self._number


class Sieve:
    """Its budgets span all the sources of one report."""

    def __init__(self, literals: Literals) -> None:
        self._literals = literals
        self._kept_of_shape: dict[bytes, int] = {}
        self._kinds_per_literal: dict[int, int] = defaultdict(int)
        self._whole, self._context, self._lines = WHOLE_BUDGET, CONTEXT_BUDGET, LINE_BUDGET
        self._repeats = REPEAT_BUDGET
        self.overflowed = False
        """Whether a limit kept it from looking at a line that held a literal."""

    def sift(self, chunks: Iterable[bytes], *, may_fork: bool = False) -> list[RawLine]:
        rest = windows(chunks)
        first = next(rest)
        if first.is_last and len(first.data) <= min(HEAD, self._whole):
            self._whole -= len(first.data)
            return _all_of(first.data)
        from triage.search.crew import surveys

        kept = _Kept(first)
        if self._whole > 0:
            first = first._replace(start=first.line_end(min(HEAD, self._whole, len(first.data))))
            kept.keep_span(0, first.start)
            self._whole -= first.start
        searched = map(self._without_tail, chain([first], rest))
        for window, survey in surveys(searched, Surveyor(self._literals), may_fork=may_fork):
            kept.move_to(window, survey.line_feeds)
            # The tail comes first, so that it is not taken for the context of a line above it.
            if window.is_last:
                self._whole -= kept.keep_span(window.stop, len(window.data))
            self._keep(survey, kept)
        return kept.finished()

    def _without_tail(self, window: Window) -> Window:
        """The end of a source is kept whole, so it needs no search."""
        if not window.is_last or self._whole <= 0:
            return window
        tail = window.line_start(max(window.start, len(window.data) - MARGIN))
        return window._replace(stop=max(tail, window.start))

    def _keep(self, survey: Survey, kept: _Kept) -> None:
        self.overflowed |= not survey.is_complete
        for found in survey.lines:
            if found.shape not in self._kept_of_shape:
                self._keep_new(found, kept)
            elif self._is_worth_repeating(found, kept):
                kept.keep_found(found)
                self._kept_of_shape[found.shape] += 1
                self._repeats -= 1
            else:
                self._count(found.shape, 1, kept)
        for repeated, times in survey.repeats.items():
            self._count(repeated, times, kept)

    def _keep_new(self, found: Found, kept: _Kept) -> None:
        kinds = self._kinds_per_literal
        literal = next((each for each in found.literals if kinds[each] < KINDS_PER_LITERAL), None)
        if literal is None or self._lines <= 0:
            self.overflowed = True
            return
        kinds[literal] += 1
        kept.keep_found(found)
        self._kept_of_shape[found.shape] = 1
        self._lines -= found.end - found.start
        # Common literals must leave some context for the rare one that comes later.
        if self._context > 0 and kinds[literal] <= 8:
            start = kept.window.line_start(max(0, found.start - BEFORE))
            end = kept.window.line_end(found.end + AFTER)
            self._context -= kept.keep_span(start, end, is_context=True)

    def _is_worth_repeating(self, found: Found, kept: _Kept) -> bool:
        """The digits of the first repeats name ranks and versions. Each source gets one."""
        is_early = self._kept_of_shape[found.shape] < REPEATS_LISTED
        is_affordable = self._repeats > 0 and found.end - found.start < BEFORE
        return is_affordable and (is_early or found.shape not in kept.last_of_shape)

    def _count(self, repeated: bytes, times: int, kept: _Kept) -> None:
        if repeated in kept.last_of_shape:
            kept.repeats[repeated] += times
        else:
            self.overflowed = True


def _all_of(text: bytes) -> list[RawLine]:
    """The usual input is so small that it needs no window."""
    lines = text.splitlines()
    if len(lines) == text.count(b"\n") + (not text.endswith(b"\n")):  # no lone carriage return
        return list(compress(zip(count(1), lines, repeat(1)), map(bytes.strip, lines)))
    return [
        (number, data, 1)
        for number, line in enumerate(text.split(_newline_of(text)), 1)
        for data in line.split(b"\r")
        if data and not data.isspace()
    ]


def _newline_of(text: bytes) -> bytes:
    return b"\n" if b"\n" in text else b"\r"
