"""An issue's posts and attachments as sources for the analyser."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from triage.errors import InputError, ServiceError
from triage.github import attachments
from triage.github.issues import Comment, Issue, comment_from, is_bot, issue_from
from triage.reading.sources import Source, from_text
from triage.report import Report

if TYPE_CHECKING:
    from triage.diagnosis.analyser import Analyser
    from triage.github.client import Client
    from triage.parsing.parsed import Parsed


def fetch_issue(client: "Client", repository: str, number: int) -> Issue:
    """With its comments, from wherever a rename or a transfer has put it."""
    try:
        issue = issue_from(client.get(f"/repos/{repository}/issues/{number}"))
    except ValueError as error:
        raise ServiceError(f"{repository}#{number}: GitHub sent no issue: {error}") from None
    issue.repository = issue.repository or repository
    # Whatever its count of comments says: to overlook our own is to post a second.
    issue.comments = fetch_comments(client, issue.path)
    return issue


def fetch_comments(client: "Client", issue_path: str) -> list[Comment]:
    return list(map(comment_from, client.items(f"{issue_path}/comments")))


@dataclass
class Thread:
    issue: Issue
    with_bystanders: bool = False
    with_attachments: bool = True
    skipped: list[str] = field(default_factory=list)
    is_incomplete: bool = False
    """An attachment failed in a way that may pass, so another try may say more."""
    _parsed: "Parsed | None" = field(default=None, init=False)

    def read(self, analyser: "Analyser") -> "Parsed":
        self._parsed = self._parsed or analyser.parse(self.sources(), self.issue.title)
        return self._parsed

    def explain(self, analyser: "Analyser") -> Report:
        try:
            report = analyser.explain_parsed(self.read(analyser))
        except InputError as error:
            report = Report("unknown", skipped=[str(error)])
        report.skipped += self.skipped
        return report

    def sources(self) -> Iterator[Source]:
        seen: set[str] = set()
        for post, text in self._posts():
            yield from_text(f"comment {post}" if post else "body", text, post)
            for url in attachments.links_in(text) if self.with_attachments else []:
                if url not in seen:
                    seen.add(url)
                    yield from self._attachment(url, post, len(seen))

    def _posts(self) -> Iterator[tuple[int, str]]:
        issue = self.issue
        yield 0, issue.body
        ours = {line for each in issue.comments if each.is_marked for line in each.body.split("\n")}
        if self.with_bystanders:
            comments = [c for c in issue.comments if not c.is_marked and not is_bot(c.author)]
        else:
            comments = list(filter(issue.is_reporters, issue.comments))
        for post, comment in enumerate(comments, 1):
            # A reply that quotes our comment must not make its words the reporter's.
            lines = comment.body.split("\n")
            kept = ("" if x[:1] == ">" and x[1:].strip() in ours else x for x in lines)
            yield post, "\n".join(kept)

    def _attachment(self, url: str, post: int, position: int) -> Iterator[Source]:
        name = attachments.file_name(url)
        if position == attachments.MAX_FILES + 1:
            self.skipped.append(f"attachments after the first {attachments.MAX_FILES}")
        if position > attachments.MAX_FILES:
            return
        try:
            yield Source(name, [attachments.download(url)], True, post)
        except attachments.Unavailable as error:
            self.skipped.append(f"{name}: {error}")
            self.is_incomplete |= error.is_passing
