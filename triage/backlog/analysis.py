"""Analyses the issues that have no current result, on all cores."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, islice

from triage.backlog.method import Method
from triage.backlog.store import Result, Store, Stored
from triage.github.progress import Progress
from triage.search.cpu import cores

_SMALLEST_BATCH, _LARGEST_BATCH = 10, 100
_BATCH_BESIDE_CHORES = 25
"""The core that the chores leave stays idle until the first worker has finished its batch."""
_ISSUES_WORTH_A_PROCESS = 50
_CHORES_AT_A_TIME = 8
"""A worker that has finished waits for these."""
_SECONDS_AT_RISK = 0.5
"""The work that a kill may cost."""


class _Queue:
    """Issues whose keys may still be arriving."""

    def __init__(self, store: Store, keys: Iterable[int]) -> None:
        self._store = store
        self.waiting: deque[int] = deque()
        self.total, self.is_whole = 0, False
        self.arrivals = self._read(keys)
        """Each step takes in one more key."""

    def next_batch(self, most: int = _LARGEST_BATCH) -> list[Stored]:
        """Large ones take less time an issue, and small ones let the workers end together."""
        share = len(self.waiting) // (2 * cores())
        count = min(max(share, _SMALLEST_BATCH), most, len(self.waiting))
        return [self._store.stored(self.waiting.popleft()) for _ in range(count)]

    def _read(self, keys: Iterable[int]) -> Iterator[None]:
        for key in keys:
            self.waiting.append(key)
            self.total += 1
            yield
        self.is_whole = True


def analyse(
    store: Store,
    method: Method,
    arriving: Iterable[int] | None = None,
    afterwards: Iterable[object] = (),
) -> int:
    """Returns how many issues needed it. `arriving` gives their keys as it stores them.

    That, and then the steps of `afterwards`, fill the time spent waiting for the workers.
    """
    keys = store.unanalysed(method.fingerprint) if arriving is None else arriving
    if arriving is not None and store.has_results():
        keys = (key for key in arriving if not store.has_result(key, method.fingerprint))
    done, committed = 0, time.monotonic()
    for results in results_for(store, keys, method, afterwards):
        store.put_results(results)
        done += len(results)
        if time.monotonic() - committed > _SECONDS_AT_RISK:
            store.commit()
            committed = time.monotonic()
    store.commit()
    return done


def results_for(
    store: Store, keys: Iterable[int], method: Method, afterwards: Iterable[object] = ()
) -> Iterator[list[Result]]:
    """In no order. Few batches are under way at once, so memory stays flat."""
    queue, done = _Queue(store, keys), 0
    deque(islice(queue.arrivals, _ISSUES_WORTH_A_PROCESS), maxlen=0)
    run = _here if queue.is_whole or cores() == 1 else _by_workers
    with Progress("Analysing") as progress:
        for results in run(queue, method, afterwards):
            yield results
            progress.total = queue.total if queue.is_whole else 0
            progress.show(done := done + len(results))


def _here(queue: _Queue, method: Method, afterwards: Iterable[object]) -> Iterator[list[Result]]:
    deque(queue.arrivals, maxlen=0)
    while queue.waiting:
        yield method.results(queue.next_batch())
    deque(afterwards, maxlen=0)


def _by_workers(
    queue: _Queue, method: Method, afterwards: Iterable[object]
) -> Iterator[list[Result]]:
    """This process keeps a core for its chores, and then leaves it to one more worker."""
    from triage.backlog.workers import Workers

    chores, has_chores = chain(queue.arrivals, afterwards), True
    batch: list[Stored] = []  # read ahead, so that no worker waits for the store
    with closing(Workers(method.results, most=cores())) as workers:
        while has_chores or batch or workers.busy:
            if finished := workers.finished(waits=not has_chores):
                worthwhile = 1 + len(queue.waiting) // _ISSUES_WORTH_A_PROCESS
                workers.grow_to(min(worthwhile, cores() - has_chores))
            most = _BATCH_BESIDE_CHORES if has_chores else _LARGEST_BATCH
            while (batch := batch or queue.next_batch(most)) and workers.idle:
                workers.give(batch)
                batch = []
            yield from finished
            has_chores = bool(list(islice(chores, _CHORES_AT_A_TIME)))
