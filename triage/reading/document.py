"""Runs the reading steps in order: sources in, one document out."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import attrgetter

from triage.errors import InputError
from triage.reading.decoration import inert, normalise, undecorate
from triage.reading.encodings import ascii_compatible
from triage.reading.lines import Document, Line
from triage.reading.pastes import MAX_LINE
from triage.reading.roles import add_lines
from triage.reading.rows import PlacedRow, rows_in
from triage.reading.sources import Source
from triage.reading.structured import without_notebook_cells
from triage.reading.unpack import Unpacker
from triage.reading.wrapping import possible_unwrappings, unwrap
from triage.search.literals import Literals
from triage.search.sieve import RawLine, Sieve

MAX_SKIPPED_NAMED = 5
SHORT_PASTE = 40


def read(sources: Iterable[Source], literals: Literals, title: str | None = None) -> Document:
    """`literals` mark the lines of a large log that are worth keeping."""
    sieve, skipped = Sieve(literals), list[str]()
    texts = [
        (source, [(row, number, count) for number, data, count in raw for row in rows_in(data)])
        for source, raw in _sifted(sources, sieve, skipped)
    ]
    if len(skipped) > MAX_SKIPPED_NAMED:
        skipped[MAX_SKIPPED_NAMED:] = [f"and {len(skipped) - MAX_SKIPPED_NAMED:,} more files"]
    if sieve.overflowed:
        skipped.append("some of a flood of error lines; the first of each kind were read")
    skipped = [inert(note) for note in skipped]
    document = _assembled([(source, unwrap(rows)) for source, rows in texts], title, skipped)
    document.lost_repeats = sieve.overflowed
    if len(texts) == 1 and len(texts[0][1]) <= SHORT_PASTE:
        ((source, rows),) = texts
        document.unwrapped = lambda: (
            _assembled([(source, reading)], title, list(skipped))
            for reading in possible_unwrappings(rows)
        )
    return document


def _assembled(
    texts: list[tuple[Source, list[PlacedRow]]], title: str | None, skipped: list[str]
) -> Document:
    lines = []
    if title and (text := undecorate(title[:MAX_LINE]).strip()):
        lines.append(Line("title", 0, normalise(text), text, role="prose", run=-1))
    for source, rows in texts:
        add_lines(lines, rows, source, is_issue=title is not None)
    if any(map(attrgetter("worker"), lines)):
        lines = _by_worker(lines)
    return Document(lines, title is not None, skipped)


def _sifted(
    sources: Iterable[Source], sieve: Sieve, skipped: list[str]
) -> Iterator[tuple[Source, list[RawLine]]]:
    """A member that is no log is skipped, unless nothing else can be read either."""
    unpacker, anything = Unpacker(skipped), False
    for packed in sources:
        try:
            for source in unpacker.unpack(packed):
                try:
                    chunks = without_notebook_cells(ascii_compatible(source))
                    # A string comes from a program that calls us, which must not be forked.
                    yield source, sieve.sift(chunks, may_fork=not source.is_text)
                    anything = True
                except InputError as error:
                    _skip_or_raise(source, error, skipped)
        except InputError as error:
            _skip_or_raise(packed, error, skipped)
    if skipped and not anything:
        raise InputError(skipped[0])


def _skip_or_raise(source: Source, error: InputError, skipped: list[str]) -> None:
    if not source.is_member:
        raise error
    skipped.append(str(error))


def _by_worker(lines: list[Line]) -> list[Line]:
    """Puts each worker's lines back together, so that interleaved tracebacks read as one."""
    gathered: list[Line] = []
    for _, stretch in groupby(lines, lambda line: (line.source, line.run)):
        by_worker: dict[str, list[Line]] = {}
        for line in stretch:
            by_worker.setdefault(line.worker, []).append(line)
        for own_lines in by_worker.values():
            gathered += own_lines
    for index, line in enumerate(gathered):
        line.index = index
    return gathered
