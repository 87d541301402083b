"""`triage label`, step by step."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from triage.backlog.analysis import analyse
from triage.backlog.clusters import cluster_table, clusters
from triage.backlog.exports import Export
from triage.backlog.feedback import by_cause, feedback_table, note_labels
from triage.backlog.filters import Filters
from triage.backlog.method import Method
from triage.backlog.outputs import Results, check_outputs
from triage.backlog.plan import Planned, plan_writes
from triage.backlog.similar import find_similar
from triage.backlog.store import COMPLETE, Store, open_store
from triage.errors import InputError
from triage.github.addresses import (
    api_url,
    issue_address,
    repository_address,
    require_our_site,
)
from triage.github.config import Config, fetch_config, read_config
from triage.github.pacing import Pacer
from triage.github.progress import duration, say
from triage.reading.decoration import inert
from triage.render.backlog import counted, summary_text

if TYPE_CHECKING:
    from triage.github.client import Client

_EXPORT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xlsx", ".md")
_CLUSTERS_SHOWN = 5


@dataclass
class Job:
    source: str
    filters: Filters
    config_path: Path | None
    pattern_folders: list[Path]
    outputs: list[Path] = field(default_factory=list)
    refresh: bool = False
    apply: bool = False
    comment: bool = False
    keeps_filters: bool = False
    """A repository is listed with the filters of the last run, if there was one."""


class Backlog(NamedTuple):
    store: Store
    method: Method
    client: "Client | None"
    repository: str
    """Empty for an export."""
    arriving: Iterator[int] | None
    """Reads an export into the store, and gives each row's key."""


@contextmanager
def open_backlog(job: Job) -> Iterator[Backlog]:
    """With the issues up to date or arriving, but not analysed."""
    repository = _repository_named(job.source)
    config = read_config(job.config_path) if job.config_path else None
    client = _client(must_write=job.apply) if repository or job.apply else None
    with open_store(_identity(job.source), is_offline=not client) as store:
        arriving, home = None if repository else _import(store, job), repository
        if arriving and job.apply:  # the settings are those of the repository that its rows name
            arriving = iter(list(arriving))
            home = _only_repository(store)
        if client and home and not config:
            config = fetch_config(client, home)
        method = Method(config or Config(), tuple(job.pattern_folders), bool(repository))
        if config or job.pattern_folders:  # a bad pattern shows before the long fetch
            for problem in method.analyser.problems:
                say(problem)
        if client and repository:
            from triage.backlog.fetching import Fetcher

            filters = replace(job.filters, state=job.filters.state or "open")
            if job.keeps_filters and (listing := store.note("listing")):
                filters = Filters(**listing["filters"])
            Fetcher(client, store, repository).fetch(filters, refresh=job.refresh)
        yield Backlog(store, method, client, repository, arriving)


def label_backlog(job: Job) -> None:
    check_outputs(job.outputs, job.source)
    with open_backlog(job) as (store, method, client, repository, arriving):
        config = method.config
        analysed = analyse(store, method, arriving, find_similar(store, is_export=not repository))
        note_labels(store, config, client if repository else None)
        if client and repository:
            say(
                f"{counted(client.request_count, 'request')}, {counted(analysed, 'issue')} analysed"
            )
        _report(store, config, job, repository)
        plan = plan_writes(store, config, with_comments=job.comment)
        if client and job.apply:
            from triage.backlog.writing import Writer

            writer = Writer(client, store)
            writer.apply(plan, method.analyser, config)
            print(f"\nAdded {_tally(writer.done)}." + " --undo takes it back." * bool(writer.done))
        else:
            print(f"\n{_forecast(plan)}")


def undo_last_run(source: str) -> None:
    from triage.backlog.writing import Writer

    client = _client(must_write=True)
    with open_store(_identity(source)) as store:
        writer = Writer(client, store)
        if writer.undo():
            print(f"Took back {_tally(writer.done)}.")
        else:
            print("Nothing to take back: no --apply on this source has left anything.")


def _client(*, must_write: bool) -> "Client":
    from triage.github.client import Client

    client = Client()
    if must_write:
        client.require_token()
    return client


def _repository_named(source: str) -> str:
    """Empty for an export. A file or a folder wins over a repository of its name."""
    is_path = os.path.lexists(source)
    is_url = "://" in source
    if is_path or (source.lower().endswith(_EXPORT_SUFFIXES) and not is_url):
        return ""
    if address := repository_address(source):
        require_our_site(address)
        return address.repository
    if is_url:
        raise InputError("only a repository's URL can be labelled, as in https://HOST/OWNER/REPO")
    return ""


def _identity(source: str) -> str:
    if repository := _repository_named(source):
        return f"{api_url()} {repository.lower()}"
    return "stdin" if source == "-" else os.path.abspath(source)  # noqa: PTH100 - keeps /dev/fd/63


def _import(store: Store, job: Job) -> Iterator[int]:
    export = Export(job.source)
    store.unwant_all()
    for row, issue in export.issues(job.filters):
        store.put(row, issue)
        yield row
    # A row may hold another issue than last time, so a comment that it lacks was not deleted.
    store.db.execute("DELETE FROM answers WHERE comment = 'gone'")
    store.commit()
    if export.bad_rows:
        say(f"{counted(export.bad_rows, 'bad row')} skipped")


def _only_repository(store: Store) -> str:
    names = set()
    for key in store.keys(COMPLETE):
        issue = store.issue(key)
        if not issue_address(issue.name):
            raise InputError(
                f"--apply needs each issue's url, or repo and number: row {key} lacks it"
            )
        if address := issue_address(issue.url):
            require_our_site(address)
        names.add(issue.repository.lower())
    if len(names) > 1:
        raise InputError(f"--apply takes one repository at a time, and the export has {len(names)}")
    return names.pop() if names else ""


def _report(store: Store, config: Config, job: Job, repository: str) -> None:
    name = repository or ("stdin" if job.source == "-" else Path(job.source).name)
    filters = replace(job.filters, state=job.filters.state or ("open" if repository else ""))
    results = Results(store, config, name, filters, is_export=not repository)
    for path in job.outputs:
        results.write(path)
    print(summary_text(results.summary()))
    if recurring := [each for each in clusters(store)[:_CLUSTERS_SHOWN] if each.size > 1]:
        hint = "`triage patterns draft SOURCE CLUSTER` starts a pattern for one."
        print("", *map(inert, cluster_table(recurring)), hint, sep="\n")
    if feedback := by_cause(store):
        print("", *map(inert, feedback_table(feedback)), sep="\n")
    sys.stdout.flush()
    if incomplete := store.select("count(*)", "AND analyser = ''").fetchone()[0]:
        say(f"{counted(incomplete, 'issue')} not read in full: see `skipped` in a .jsonl output")


def _forecast(plan: list[Planned]) -> str:
    labels = sum(bool(each.label) for each in plan)
    comments = sum(each.with_comment for each in plan)
    if not plan:
        return "Dry run: --apply would write nothing."
    writes = _tally(Counter({"add label": labels, "post comment": comments}))
    time = duration(Pacer().seconds_for(labels + comments))
    return f"Dry run: --apply would add up to {writes}, in about {time}."


def _tally(actions: Counter[str]) -> str:
    parts = [counted(count, action.split()[1]) for action, count in actions.items() if count]
    return " and ".join(sorted(parts, key=lambda part: "comment" in part)) or "nothing"
