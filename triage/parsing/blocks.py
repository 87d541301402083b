"""Joins the lines of one error into a block, and sees whether the program got past it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import groupby

from triage.parsing.events import Event, Kind
from triage.parsing.tracebacks import Tracebacks
from triage.reading.lines import Line
from triage.reading.pastes import RECORD_START
from triage.reading.rows import typed_command

_MAX_MESSAGE_LINES = 30

Events = Callable[[Kind], list[Event]]


@dataclass(eq=False)
class ErrorBlock:
    """A chain of exceptions or another fatal line, with the rest of its message."""

    errors: list[Line]
    message: list[Line] = field(default_factory=list)
    key: Line | None = None
    """The last error that is no wrapper. A block without one says nothing of its own."""
    is_caught: bool = False

    @property
    def last(self) -> Line:
        return self.errors[-1]


def error_blocks(
    fatal_lines: list[Line], lines: list[Line], tracebacks: Tracebacks, events: Events
) -> list[ErrorBlock]:
    """In the order of the input."""
    if not fatal_lines:
        return []
    chains: dict[object, ErrorBlock] = {}
    for line in fatal_lines:
        chains.setdefault(tracebacks.chains.get(line, line), ErrorBlock([])).errors.append(line)
    blocks, fatal = list(chains.values()), set(fatal_lines)
    wrappers = {line for line, _ in events("wrapper")}
    for block in blocks:
        block.key = next((line for line in block.errors[::-1] if line not in wrappers), None)
        block.message = list(_message(block, lines, fatal))
    _mark_caught(blocks, tracebacks, events)
    return blocks


def earlier_attempts(blocks: list[ErrorBlock], lines: list[Line], events: Events) -> set[int]:
    """The failed runs that their reporter got past, to fail in another way later."""
    logged = [block.last for block in blocks if block.last.role == "log"]
    if len({line.run for line in logged}) < 2:
        return set()
    commands = {line.run: typed_command(line.text) for line in lines[::-1]}
    past = set()
    for _, in_post in groupby(logged, lambda line: (line.source, line.post)):
        *earlier, final = in_post
        said = [line.time for line, _ in events("got-past") if line.time < final.time]
        for line in earlier:
            is_rerun = commands[line.run] and commands[line.run] == commands[final.run]
            if line.run != final.run and (is_rerun or max(said, default=0) > line.time):
                past.add(line.run)
    return past


def _message(block: ErrorBlock, lines: list[Line], fatal: set[Line]) -> Iterator[Line]:
    """A message runs on to a blank line or a new record. A wrapper's may hold blank lines."""
    above = block.last
    for line in lines[above.index + 1 : above.index + 1 + _MAX_MESSAGE_LINES]:
        is_parted = block.key is not None and line.number > above.number + 1
        is_elsewhere = _process(line) != _process(above) or line.is_fenced != above.is_fenced
        if is_parted or is_elsewhere or line in fatal or RECORD_START.match(line.text):
            return
        yield (above := line)


def _mark_caught(blocks: list[ErrorBlock], tracebacks: Tracebacks, events: Events) -> None:
    """The program says so, or it makes progress and only then fails for good."""
    said = {e.line.index: e for e in events("caught") if e.line.role == "log"}
    exceptions = [block for block in blocks if block.last in tracebacks.context]
    for block in exceptions:
        first = tracebacks.starts.get(block.errors[0], block.errors[0])
        # Not a traceback's own message, where such words are advice to the reader.
        signs = [said.get(first.index), said.get(block.last.index + 1)]
        if (above := said.get(first.index - 1)) and "introduces" in above.fields:
            signs.append(above)
        block.is_caught = any(e and _process(e.line) == _process(block.last) for e in signs)
    finals = {_process(block.last): block.last.time for block in blocks if block.key}
    if all(finals.get(_process(block.last), 0) <= block.last.time for block in exceptions):
        return
    went_on = {
        _process(line): line.time
        for line, _ in events("progress")
        if line.time < finals.get(_process(line), 0)
    }
    for block in exceptions:
        block.is_caught |= block.last.time < went_on.get(_process(block.last), 0)


def _process(line: Line) -> tuple[str, int, str]:
    return line.source, line.run, line.worker
