"""Surveys the windows of a large log on the other cores."""

import mmap
import signal
import sys
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from itertools import cycle, islice
from typing import TYPE_CHECKING

from triage.search.cpu import cores
from triage.search.survey import Survey, Surveyor
from triage.search.windows import BLOCK, MARGIN, Window

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

_WINDOWS_ALONE = 4
_MAX_WORKERS = 4
"""More would only wait for the process that reads."""
_SLOTS = 8
"""The windows that the workers hold between them, so that none waits for its next."""
_SLOT_SIZE = BLOCK + 2 * MARGIN


def surveys(
    windows: Iterator[Window], surveyor: Surveyor, *, may_fork: bool
) -> Iterator[tuple[Window, Survey]]:
    """In order. A worker that cannot start, or dies, leaves its share to this process."""
    for window in islice(windows, _WINDOWS_ALONE):
        yield window, surveyor.survey(window)
    _keep_freed_memory()
    may_fork = may_fork and sys.platform == "linux" and threading.active_count() == 1
    under_way: deque[tuple[Window, _Worker]] = deque()
    with ExitStack() as stack:
        turns: Iterator[_Worker] | None = None
        count = min(cores(), _MAX_WORKERS) if may_fork else 1
        slots = _SLOTS // count
        for window in windows:
            if count == 1:
                yield window, surveyor.survey(window)
                continue
            turns = turns or cycle([_Worker(surveyor, slots, stack) for _ in range(count)])
            if len(under_way) == count * slots:
                done, worker = under_way.popleft()
                yield done, worker.result() or surveyor.survey(done)
            under_way.append((window, next(turns).given(window)))
        for done, worker in under_way:
            yield done, worker.result() or surveyor.survey(done)


def _keep_freed_memory() -> None:
    """Else glibc gives each window's buffers back to the kernel, and faults them in for the next.

    Once it has freed a large block, it keeps twice that much. This one is never touched.
    """
    bytes(8 * BLOCK)


class _Worker:
    """Gets its windows through shared memory, as a pipe would cost more than the search."""

    def __init__(self, surveyor: Surveyor, slots: int, stack: ExitStack) -> None:
        import multiprocessing

        self._slots = cycle(range(0, slots * _SLOT_SIZE, _SLOT_SIZE))
        self._pipe: Connection | None = None
        with suppress(OSError):
            self._memory = stack.enter_context(mmap.mmap(-1, slots * _SLOT_SIZE))
            ours, theirs = multiprocessing.Pipe()
            with theirs:
                context = multiprocessing.get_context("fork")
                process = context.Process(target=self._work, args=(surveyor, ours, theirs))
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            self._pipe = stack.enter_context(ours)

    def given(self, window: Window) -> "_Worker":
        if self._pipe:
            slot = next(self._slots)
            self._memory[slot : slot + len(window.data)] = window.data
            # A write to a dead worker fails, and so does the wait for its result.
            with suppress(OSError):
                self._pipe.send((slot, len(window.data), window[1:]))
        return self

    def result(self) -> Survey | None:
        with suppress(OSError, EOFError):
            survey: Survey | None = self._pipe.recv() if self._pipe else None
            return survey
        return None

    def _work(self, surveyor: Surveyor, parents: "Connection", pipe: "Connection") -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        parents.close()  # so that the parent's death ends the wait below
        with suppress(OSError, EOFError):
            while True:
                slot, size, place = pipe.recv()
                pipe.send(surveyor.survey(Window(self._memory[slot : slot + size], *place)))
