"""`triage label owner/repo`."""

import sqlite3
from contextlib import closing
from itertools import pairwise

import pytest

from tests.github import logs
from tests.github.fake_github import WORKFLOW_TOKEN
from tests.github.logs import NO_CUDNN, OUT_OF_MEMORY, QUESTION
from tests.github.server import Reply, error
from triage import files
from triage.backlog import analysis, method
from triage.backlog.store import open_store
from triage.github.config import Config
from triage.github.issues import Issue

REPOSITORY = "acme/models"


def families(done):
    return {row["number"]: row["family"] for row in done.rows if row["family"]}


@pytest.fixture
def kill_at(github, start):
    """Runs the command, and kills it once the server has dealt with a certain request."""

    def run(request, *arguments, skip=0):
        github.fail(request, lambda: process.kill(), skip=skip, after_effect=True)
        process = start("label", REPOSITORY, *arguments)
        process.communicate(timeout=120)
        assert process.returncode not in (0, 1, 2)
        github.requests.clear()

    return run


def test_a_dry_run_then_only_what_changed(github, label):
    memory = github.add(OUT_OF_MEMORY)
    github.add(OUT_OF_MEMORY, is_pull=True)
    github.add(OUT_OF_MEMORY, state="closed")
    github.add(None, author=None)
    asked = github.add(QUESTION)
    asked.comment(OUT_OF_MEMORY, "bystander", at="2021-01-01T00:00:00Z")
    github.add(github.upload("a.log", Reply(200, NO_CUDNN.encode())))
    done = label(REPOSITORY)
    assert [row["number"] for row in done.rows] == [1, 4, 5, 6]
    assert families(done) == {1: "gpu-memory", 6: "library-missing"}
    assert done.rows[0]["label"] == "cause:gpu-memory"
    assert "4 issues: 2 diagnosed" in done.stdout
    assert "would add up to 2 labels" in done.stdout

    memory.edit(state="closed")
    asked.comment(NO_CUDNN)
    github.requests.clear()
    done = label(REPOSITORY)
    assert families(done) == {5: "library-missing", 6: "library-missing"}
    assert "3 requests, 1 issue analysed" in done.stderr
    assert github.seen(r"issues\?state=all&since=")

    github.issues[6].is_deleted = True
    assert families(label(REPOSITORY, "--refresh")) == {5: "library-missing"}
    assert not github.writes


def test_new_patterns_are_applied_without_fetching_again(github, label, tmp_path):
    github.add(QUESTION).comment(logs.NO_WIDGETS, at="2021-01-01T00:00:00Z")
    assert label(REPOSITORY).rows[0]["verdict"] != "diagnosed"
    (tmp_path / "own").mkdir()
    (tmp_path / "own/widgets.toml").write_text(logs.OWN_PATTERN.format(certainty="diagnosed"))
    assert label(REPOSITORY, "--patterns", "own").rows[0]["findings"][0]["id"] == "widgets"
    assert len(github.seen("comments")) == 1


def test_a_new_version_or_classifier_voids_the_results(monkeypatch, tmp_path):
    with open_store(str(tmp_path)) as store:
        store.put(1, Issue("Title", QUESTION))

        def analysed(*folders):
            return analysis.analyse(store, method.Method(Config(), folders, False))

        assert (analysed(), analysed()) == (1, 0)
        monkeypatch.setattr(method, "__version__", "99")
        assert (analysed(), analysed()) == (1, 0)
        (tmp_path / "classifier.json").write_bytes(files.MODEL.read_bytes() + b" ")
        assert analysed(tmp_path) == 1


def test_a_killed_analysis_resumes_and_leaves_no_worker(github, label, kill_at):
    for _ in range(299):
        github.add(QUESTION)
    github.add(github.upload("a.log", Reply(200, NO_CUDNN.encode())))
    kill_at("a.log")  # returns once no process holds the command's stdout
    done = label(REPOSITORY)
    assert (len(done.rows), families(done)) == (300, {300: "library-missing"})
    # A dying worker may have asked for the attachment again, and be answered only now.
    assert len(github.seen("/repos/")) == 2


def test_filters(github, label):
    for month in range(1, 7):
        state, labels = "open" if month % 2 else "closed", ["gpu"] * (month != 5)
        github.add(QUESTION, state=state, labels=labels, updated_at=f"2024-0{month}-15T00:00:00Z")
    filters = ["--state", "all", "--label", "gpu", "--since", "2024-03-01"]
    assert [row["number"] for row in label(REPOSITORY, *filters).rows] == [3, 4, 6]
    assert [row["number"] for row in label(REPOSITORY, "--limit", "2").rows] == [3, 5]


def test_a_killed_fetch_resumes(github, label, kill_at):
    for number in range(1, 221):
        issue = github.add(QUESTION)
        moment = f"2021-01-01T00:{number // 60:02}:{number % 60 // 7:02}Z"
        issue.comment(QUESTION if number % 10 else OUT_OF_MEMORY, at=moment)
    github.comment_pages = 2
    kill_at("after=")
    kill_at("issues/comments.*page=2")
    done = label(REPOSITORY)
    assert [row["number"] for row in done.rows] == list(range(1, 221))
    assert families(done) == dict.fromkeys(range(10, 221, 10), "gpu-memory")
    assert len(github.requests) == 4  # settings, what changed, and two pages of comments


def test_the_list_of_all_comments_may_be_capped_or_absent(github, label):
    for number in range(1, 106):
        github.add(QUESTION).comment(QUESTION, at=f"{2020 + number}-01-01T00:00:00Z")
        github.issues[number].updated_at = "2020-01-01T00:00:00Z"
    github.issues[105].comments[0].body = OUT_OF_MEMORY
    github.comment_pages = 1
    assert families(label(REPOSITORY)) == {105: "gpu-memory"}
    assert len(github.seen("comments")) == 3

    for issue in github.issues.values():
        issue.edit(title="Renamed")
    github.fail("issues/comments", error(404, "Not Found"))
    assert families(label(REPOSITORY)) == {105: "gpu-memory"}
    assert len(github.seen(r"\d/comments")) == 105


def test_apply_then_undo(github, run):
    plain, removed, touched, kept = (github.add(OUT_OF_MEMORY) for _ in range(4))
    cudnn, locked = github.add(NO_CUDNN, labels=["bug"]), github.add(OUT_OF_MEMORY, locked=True)
    silenced = github.add(OUT_OF_MEMORY, labels=["no-triage"])
    kept.label("cause:gpu-memory", "maintainer")
    removed.label("cause:gpu-memory")
    removed.unlabel("cause:gpu-memory", "maintainer")

    assert "Added 4 labels." in run("label", REPOSITORY, "--apply").stdout
    done = run("label", REPOSITORY, "--apply", "--comment")
    assert "Added 4 comments." in done.stdout
    assert "Added nothing" in run("label", REPOSITORY, "--apply", "--comment").stdout
    assert (removed.labels, removed.comments, silenced.comments, locked.comments) == ([],) * 4

    done = run("label", REPOSITORY, "--undo", token=WORKFLOW_TOKEN, status=2)
    assert "the last run wrote as maintainer" in done.stderr

    touched.comments[0].body += "\nEdit: see the FAQ."
    touched.unlabel("cause:gpu-memory")
    touched.label("cause:gpu-memory")
    done = run("label", REPOSITORY, "--undo")
    assert "Took back 3 comments." in done.stdout
    assert "#3 keeps its comment" in done.stderr
    assert plain.labels == ["cause:gpu-memory"]
    assert "Took back 3 labels." in run("label", REPOSITORY, "--undo").stdout
    assert (plain.labels, plain.comments, cudnn.labels) == ([], [], ["bug"])
    assert touched.labels == kept.labels == ["cause:gpu-memory"]
    assert github.labels == {"cause:gpu-memory"}
    assert "Nothing to take back" in run("label", REPOSITORY, "--undo").stdout

    assert "Added 3 labels." in run("label", REPOSITORY, "--apply").stdout


@pytest.mark.parametrize("moment", ["POST .*/comments", "POST .*/labels"])
def test_a_kill_between_a_write_and_its_record(github, run, kill_at, moment):
    issues = [github.add(OUT_OF_MEMORY) for _ in range(3)]
    kill_at(moment, "--apply", "--comment", skip=1)
    run("label", REPOSITORY, "--apply", "--comment")
    assert [(len(each.comments), len(each.events)) for each in issues] == [(1, 1)] * 3
    kill_at("DELETE", "--undo", skip=2)
    run("label", REPOSITORY, "--undo")
    assert [(each.comments, each.labels) for each in issues] == [([], [])] * 3
    assert not github.labels


def test_issues_that_moved_on_since_they_were_read(github, run):
    issues = [github.add(OUT_OF_MEMORY) for _ in range(3)]
    run("label", REPOSITORY)
    issues[0].is_deleted, issues[1].transferred_to = True, "acme/other"
    done = run("label", REPOSITORY, "--apply")
    assert "#1 is passed over: it is deleted" in done.stderr
    assert "#2 is passed over: it was transferred" in done.stderr
    assert [len(each.labels) for each in issues] == [0, 0, 1]


def test_writes_are_a_second_apart(github, run):
    github.add(OUT_OF_MEMORY)
    run("label", REPOSITORY, "--apply", "--comment", real_time=True)
    assert [later.time - first.time > 0.8 for first, later in pairwise(github.writes)] == [True]


def test_progress_tells_the_time_left(github, run):
    for _ in range(14):
        github.add(OUT_OF_MEMORY)
    assert " of 14, about " in run("label", REPOSITORY, "--apply").stderr


def test_state_that_cannot_be_used(github, run, tmp_path):
    run("label", REPOSITORY)
    (path,) = (tmp_path / "state/triage").glob("*.sqlite")
    with closing(sqlite3.connect(path)) as db:
        db.executescript("PRAGMA user_version = 99; BEGIN EXCLUSIVE")
        assert "another triage label" in run("label", REPOSITORY, status=2).stderr
    assert "state of format 99" in run("label", REPOSITORY, status=2).stderr
    path.write_text("not a database")
    assert "move the file away" in run("label", REPOSITORY, status=2).stderr


def test_a_deleted_comment_is_not_posted_by_a_later_run(github, run):
    issue = github.add(OUT_OF_MEMORY)
    run("label", github.name, "--apply")
    run("label", github.name, "--apply", "--comment")
    assert len(issue.comments) == 1
    issue.edit(comments=[])
    run("label", github.name, "--apply", "--comment")
    assert issue.comments == []
