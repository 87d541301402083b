"""What a report earns an issue, under a repository's settings."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from triage.github.config import LABELLED_ONLY, Config
from triage.github.issues import MARKER, Issue, is_bot
from triage.report import Report

Subject = Literal["", "cause", "support", "question", "similar"]

CAUSE_MARK = "<!-- cause: "
_EARLIER_START, _EARLIER_END = "<!-- earlier issues -->", "<!-- end -->"
# GitHub takes 65,536 characters. The rest is for the links and the footer.
_MAX_TEXT_BYTES = 50_000


class Answer(NamedTuple):
    label: str
    comment: str
    subject: Subject = ""
    """What the comment is about."""
    cause: str = ""


def reason_for_silence(issue: Issue, config: Config) -> str:
    if issue.is_pull_request:
        return "it is a pull request"
    if is_bot(issue.author):
        return "a bot opened it"
    if issue.has_label(config.opt_out_label):
        return f"it has the label {config.opt_out_label}"
    return ""


def label_for(verdict: str, family: str, config: Config) -> str:
    return config.cause_labels.get(family, "") if verdict == "diagnosed" else ""


def earns_comment(verdict: str, family: str, config: Config, cause: str = "") -> bool:
    is_wanted = verdict in config.comment_verdicts or _asks(verdict, config)
    has_own_fix = family in LABELLED_ONLY and cause in config.fixes
    return is_wanted and (verdict == "harmless" or family in config.comment_families or has_own_fix)


def has_comment(report: Mapping[str, Any], config: Config) -> bool:
    """Whether `answer_for` would give a comment, from a report as JSON."""
    first = report["findings"][0] if report["findings"] else {"id": "", "family": ""}
    return bool(_subject(report, first["id"], first["family"], config))


def answer_for(report: Report, config: Config) -> Answer:
    from triage.render import comment

    fields, verdict = vars(report), report.verdict
    cause, family = next(((each.id, each.family) for each in report.findings), ("", ""))
    label = label_for(verdict, family, config)
    match subject := _subject(fields, cause, family, config):
        case "support":
            text = comment.unsupported(fields["unsupported"], fields["support_reply"])
        case "cause":
            text = comment.advice(
                report,
                with_fix=verdict in config.comment_verdicts,
                with_question=_asks(verdict, config),
                own_fix=cause in config.fixes,
                follow_up=fields.get("follow_up", ""),
            )
            text = f"{CAUSE_MARK}{cause} -->\n\n{text}" if cause else text
        case "question":
            text = comment.question(fields["question"])
        case _:
            return Answer(label, "", cause=cause)
    return Answer(label, signed(text, config), subject, cause)


def _subject(report: Mapping[str, Any], cause: str, family: str, config: Config) -> Subject:
    if report.get("unsupported"):
        return "support"
    if report.get("no_comment") or cause in config.mute:
        return ""
    if earns_comment(report["verdict"], family, config, cause):
        return "cause"
    return "question" if report.get("question") else ""


def signed(text: str, config: Config) -> str:
    from triage.render.comment import shortened, signature

    text = shortened(text, _MAX_TEXT_BYTES)
    return f"{MARKER}\n\n{text}\n\n{signature(config.opt_out_label, config.footer)}"


def with_earlier_issues(answer: Answer, links: str, config: Config) -> Answer:
    """The links follow what the comment says, or make a comment of their own."""
    if not links:
        return answer
    section = f"{_EARLIER_START}\n\n{links}\n\n{_EARLIER_END}"
    if not answer.comment:
        return answer._replace(comment=signed(section, config), subject="similar")
    ending = signed("", config).removeprefix(f"{MARKER}\n\n")
    return answer._replace(comment=f"{answer.comment.removesuffix(ending)}\n\n{section}{ending}")


def earlier_issues_in(comment: str) -> tuple[str, bool]:
    """The links in one of our comments, and whether they are all that it says."""
    # Quoted text comes before the section, and could imitate its start.
    before, found, rest = comment.replace("\r\n", "\n").rpartition(f"\n{_EARLIER_START}\n")
    links, _, after = rest.partition(f"\n{_EARLIER_END}\n")
    if not (found and after.lstrip().startswith("<sub>")):
        return "", False
    return links.strip(), before.strip() == MARKER


def _asks(verdict: str, config: Config) -> bool:
    return verdict == "suspected" and config.ask_when_suspected
