"""Other processes to hand work to, one task each at a time."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, TypeVar

from triage.errors import TriageError

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_CAN_FORK = sys.platform == "linux"
_START_ANOTHER = None


class Workers(Generic[Task, Outcome]):
    """The first worker starts the others. On Linux they inherit all that it has loaded by then."""

    def __init__(self, work: Callable[[Task], Outcome], most: int) -> None:
        pairs = [multiprocessing.Pipe() for _ in range(most)]
        self._pipes = [ours for ours, _ in pairs]
        _start(work, [theirs for _, theirs in pairs], foreign=self._pipes)
        self.idle = self._pipes[:1]
        self.busy: list[Connection] = []

    def grow_to(self, count: int) -> None:
        """Does nothing while the first worker is busy."""
        first = self._pipes[0]
        if first in self.idle:
            for pipe in self._pipes[len(self.idle) + len(self.busy) : count]:
                with _alive():
                    first.send(_START_ANOTHER)
                self.idle.append(pipe)

    def give(self, task: Task) -> None:
        self.busy.append(pipe := self.idle.pop(0))
        with _alive():
            pipe.send(task)

    def finished(self, *, waits: bool) -> list[Outcome]:
        ready = wait(self.busy, None if waits else 0) if self.busy else []
        done = [pipe for pipe in self.busy if pipe in ready]
        self.busy = [pipe for pipe in self.busy if pipe not in done]
        self.idle += done
        with _alive():
            return [pipe.recv() for pipe in done]

    def close(self) -> None:
        """Each worker ends when it finds its pipe closed."""
        for pipe in self._pipes:
            pipe.close()


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise TriageError("a worker process was killed: run the command again to resume") from None


def _start(work: Callable[[Any], Any], pipes: list[Connection], foreign: list[Connection]) -> None:
    """A fork closes the `foreign` ends, since a pipe counts as open while any process holds it."""
    gc.freeze()  # so that a fork need not copy all objects to collect garbage
    context: Any = multiprocessing.get_context("fork" if _CAN_FORK else "spawn")
    context.Process(target=_serve, args=(work, pipes, foreign if _CAN_FORK else [])).start()
    for pipe in pipes:
        pipe.close()


def _serve(work: Callable[[Any], Any], pipes: list[Connection], foreign: list[Connection]) -> None:
    """It works for the first pipe. The other pipes are for the workers that it may start."""
    gc.set_threshold(200_000)  # an analysis makes many small objects, and few cycles
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    for pipe in foreign:
        pipe.close()
    own, *spare = pipes
    with suppress(EOFError, ConnectionError):
        while True:
            if (task := own.recv()) is _START_ANOTHER:
                _start(work, [spare.pop(0)], foreign=[own, *spare])
            else:
                own.send(work(task))


def _exit_with_parent() -> None:
    """Even in the middle of a task, which may be a long download."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
