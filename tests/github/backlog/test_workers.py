"""`triage label` on several cores."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.github import logs
from triage.backlog.method import Method
from triage.backlog.store import Stored
from triage.backlog.workers import Workers
from triage.errors import TriageError
from triage.github.config import Config
from triage.github.issues import Issue

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sets the cores of a process")


def work(task):
    if task == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return task, os.getpid(), os.getppid()


def test_all_cores_give_the_results_of_one(command, tmp_path):
    bodies = [logs.NO_CUDNN, logs.QUESTION, "RuntimeError: the widget has no handle"]
    issues = [{"title": f"Report {n % 7}", "body": bodies[n % 3]} for n in range(400)]
    (export := tmp_path / "issues.json").write_text(json.dumps(issues))

    def results(cores):
        output = Path(tmp_path, f"{len(cores)}.jsonl")
        subprocess.run(
            [*command, "label", export, "--output", output],
            env=os.environ | {"XDG_STATE_HOME": str(tmp_path / f"state-{len(cores)}")},
            preexec_fn=lambda: os.sched_setaffinity(0, cores),
            check=True,
        )
        return output.read_text().splitlines()

    cores = os.sched_getaffinity(0)
    assert len(shared := results(cores)) == 400
    assert shared == results({min(cores)})


def test_the_first_worker_starts_the_others():
    with closing(Workers(work, most=3)) as workers:
        workers.grow_to(5)
        for task in range(3):
            workers.give(task)
        assert not workers.idle
        outcomes = []
        while workers.busy:
            outcomes += workers.finished(waits=True)
    (_, first, its_parent), *others = sorted(outcomes)
    assert its_parent == os.getpid()
    assert [(task, parent) for task, _, parent in others] == [(1, first), (2, first)]


@pytest.mark.parametrize("tasks", [["die", "live"], ["live", "die"]])
def test_a_killed_worker_is_an_error_and_no_wait(tasks):
    with closing(Workers(work, most=2)) as workers, pytest.raises(TriageError, match="resume"):
        workers.grow_to(2)
        for task in tasks:
            workers.give(task)
        while workers.busy:
            workers.finished(waits=True)


def test_workers_that_are_no_forks_build_their_own_analyser(monkeypatch):
    method, batch = Method(Config(), (), False), [Stored(1, Issue("Fails", logs.NO_CUDNN), "")]
    expected = method.results(batch)
    monkeypatch.setattr("triage.backlog.workers._CAN_FORK", False)
    with closing(Workers(method.results, most=2)) as workers:
        workers.give(batch)
        assert workers.finished(waits=True) == [expected]
