"""`triage patterns draft` and `triage patterns diff`: from a backlog to a pattern, and back."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from triage.backlog.analysis import analyse, results_for
from triage.backlog.clusters import cluster_table, clusters
from triage.backlog.labelling import Job, open_backlog
from triage.backlog.method import Method
from triage.backlog.store import Result, Store
from triage.diagnosis.analyser import Analyser
from triage.errors import InputError
from triage.github.progress import say
from triage.history import drafts
from triage.reading.decoration import inert
from triage.render.backlog import counted
from triage.render.secrets import masked

_CLUSTERS_LISTED = 25
_SAMPLES = 5
_ISSUES_NAMED = 10
# The order in which they are shown: what may do harm comes first.
_KINDS = DISPLACED, LOST, GAINED, REGRADED, REWORDED = (
    "Another cause takes the place of a known one",
    "No longer explained",
    "Newly explained",
    "The same cause, with another verdict",
    "The same cause, with other words or fixes",
)


class _Reading(NamedTuple):
    verdict: str
    cause: str

    def __str__(self) -> str:
        return f"{self.verdict} {self.cause}".strip()

    @property
    def is_explained(self) -> bool:
        return self.verdict != "unknown" and not self.cause.startswith("likely-")


def draft(job: Job, cluster_id: str | None) -> str:
    """The pattern file for a cluster, or without one a list of the clusters."""
    with open_backlog(job) as (store, method, _, _, arriving):
        analyse(store, method, arriving)
        found = clusters(store)
        if cluster_id is None:
            table = cluster_table(found[:_CLUSTERS_LISTED])
            return "\n".join(map(inert, table)) if found else "No error is left unexplained."
        if not (cluster := next((each for each in found if each.id == cluster_id), None)):
            raise InputError(f"there is no cluster {cluster_id}; leave it out to see the list")
        rest = "AND fatal_shape = ? ORDER BY key DESC"
        members = store.select("key, error_line", rest, cluster.shape).fetchall()
        names = [inert(_name(store, key)) for key, _ in members[:_ISSUES_NAMED]]
    lines = list(dict.fromkeys(line for _, line in members))
    regex = drafts.regex_for(lines)
    if not (working := _working_samples(regex, lines[: 4 * _SAMPLES], method)):
        say("no sample works as it stands: mend the regex, or add the lines around the error")
    return drafts.pattern_file(regex, (working or lines)[:_SAMPLES], names).rstrip()


def _working_samples(regex: str, samples: list[str], method: Method) -> list[str]:
    """Out of its log, a line may read as something else."""
    text = drafts.pattern_file(regex, samples, []).replace('family = ""', 'family = "gpu-fault"')
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "draft.toml").write_text(text.replace(' = ""  #', ' = "Draft"  #'), "utf-8")
        try:
            analyser = Analyser([*method.pattern_folders, Path(folder)])
        except InputError:
            return []
        reports = ((each, analyser.explain(each)) for each in samples)
        return [
            each for each, report in reports if [f.id for f in report.findings[:1]] == ["draft"]
        ]


def diff(job: Job, folders: list[Path]) -> Iterator[str]:
    """The lines that tell what `folders` change. The store keeps the results without them."""
    Analyser(folders)  # a bad pattern shows before the long fetch
    changes: dict[str, dict[str, list[int]]] = {kind: defaultdict(list) for kind in _KINDS}
    with open_backlog(job) as (store, before, _, _, arriving):
        if {each.resolve() for each in folders} & {
            f.resolve() for f in before.config.pattern_folders
        }:
            before = replace(before, config=replace(before.config, patterns=""))
        analyse(store, before, arriving)
        keys = [key for (key,) in store.select("key", "ORDER BY key")]
        for results in results_for(store, keys, replace(before, pattern_folders=tuple(folders))):
            for result in results:
                if change := _change(store, result):
                    changes[change[0]][change[1]].append(result.key)
        for kind, groups in changes.items():
            if groups:
                yield f"{kind}: {counted(sum(map(len, groups.values())), 'issue')}"
                yield from map(inert, _listed(store, groups, in_full=kind in (DISPLACED, LOST)))
                yield ""
    changed = sum(len(each) for groups in changes.values() for each in groups.values())
    yield f"{changed:,} of {counted(len(keys), 'issue')} would change."


def _change(store: Store, result: Result) -> tuple[str, str] | None:
    """Its kind, and a line that says it."""
    *reading, report = store.select("verdict, cause, report", "AND key = ?", result.key).fetchone()
    old, new = _Reading(*reading), _Reading(result.verdict, result.cause)
    if old == new:
        is_same = report == result.report or _advice(report) == _advice(result.report)
        return None if is_same else (REWORDED, str(new))
    if old.cause == new.cause != "":
        kind = REGRADED
    elif old.is_explained:
        kind = DISPLACED if new.is_explained else LOST
    else:
        kind = GAINED if new.verdict != "unknown" else LOST
    return kind, f"{old} -> {new}"


def _advice(report: str) -> object:
    findings = json.loads(report)["findings"][:1]
    return [
        (each["family"], each["title"], each["explanation"], each["fixes"]) for each in findings
    ]


def _listed(store: Store, groups: dict[str, list[int]], *, in_full: bool) -> Iterator[str]:
    for change, keys in sorted(groups.items(), key=lambda group: (-len(group[1]), group[0])):
        yield f"  {change}"
        shown = sorted(keys)[: None if in_full else _ISSUES_NAMED]
        for key in shown:
            yield f"    {_name(store, key)}  {masked(store.issue(key).title)[:80]}"
        if more := len(keys) - len(shown):
            yield f"    and {more:,} more"


def _name(store: Store, key: int) -> str:
    issue = store.issue(key)
    return issue.key or (f"#{issue.number}" if issue.number else f"row {key}")
