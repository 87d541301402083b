"""The analyser as a repository's settings make it. The bot and `triage label` both use it."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path

from triage.diagnosis.analyser import Analyser
from triage.diagnosis.grouping import Failure
from triage.diagnosis.relations import Course
from triage.errors import InputError
from triage.fixes.offers import Adviser
from triage.fixes.situation import Choices, Situation
from triage.github.answers import earns_comment
from triage.github.config import Config
from triage.github.questions import follow_up_for, question_for
from triage.github.restraint import reason_not_to_comment
from triage.github.support import first_unsupported
from triage.github.threads import Thread
from triage.parsing.parsed import Parsed
from triage.report import Fix, Report
from triage.rules.scope import Scope


@dataclass
class IssueReport(Report):
    no_comment: str = ""
    """Why a comment on the cause would not help, although the cause may be right."""
    unsupported: str = ""
    """The card, system or version that the project does not support."""
    support_reply: str = ""
    question: str = ""
    follow_up: str = ""
    """What the comment asks for, in case its fix does not help."""


@dataclass
class _ProjectSituation(Situation):
    declared: frozenset[str] = frozenset()

    @cached_property
    def frameworks(self) -> set[str]:
        return super().frameworks & self.declared or set(self.declared)

    @property
    def may_use_a_framework(self) -> bool:
        return bool(self.declared)


class ProjectAnalyser(Analyser):
    def __init__(self, config: Config, more_folders: Sequence[Path] = ()) -> None:
        """A broken file among the project's patterns is left out. In `more_folders` it raises."""
        self.config = config
        self.problems: list[str] = []
        """What is wrong with the project's patterns and settings, to be shown once."""
        self._left_out: set[str] = set()
        self._first_failure: Failure | None = None
        folders, choices = [*config.pattern_folders, *more_folders], Choices(config.installer)
        try:
            super().__init__(folders, choices)
        except InputError:
            if not all(folder.is_dir() for folder in folders):
                raise
            super().__init__((), choices)
            self._load_what_works(folders)
        self.problems += self._unknown_causes()

    @property
    def digest(self) -> str:
        """Changes with whatever could change a report."""
        config = self.config
        settings = (
            *(config.frameworks, config.installer, config.fixes, config.support, config.ask_for),
            *(config.mute, config.comment_on_members, sorted(self._left_out)),
        )
        return hashlib.sha256(f"{self.rulebook.digest} {settings}".encode()).hexdigest()

    def judge(self, thread: Thread) -> IssueReport:
        report = thread.explain(self)
        judged = report if isinstance(report, IssueReport) else IssueReport(**vars(report))
        if thread.issue.is_from_member and not self.config.comment_on_members:
            reason = (
                "a member of the project opened it" if judged.findings or judged.harmless else ""
            )
            judged = replace(judged, unsupported="", support_reply="", question="", follow_up="")
            return replace(judged, no_comment=reason)
        return judged

    def diagnose(self, parsed: Parsed, *, patterns: bool = True, classifier: bool = True) -> Report:
        plain = super().diagnose(parsed, patterns=patterns, classifier=classifier)
        report, config = IssueReport(**vars(plain)), self.config
        for finding in report.findings:
            if own := config.fixes.get(finding.id):
                finding.fixes.insert(0, Fix(own.summary, own.commands, own.check, own.needs_root))
        if report.findings:
            report.no_comment = self._reason_not_to_comment(report, parsed)
            report.follow_up = self._follow_up(report, parsed)
        if config.support:
            report.unsupported, report.support_reply = first_unsupported(
                config.support, parsed, self.rulebook.tables["card"]
            )
        if config.ask_for:
            advice, scope = self.rulebook.advice, self._scope(parsed)
            report.question = question_for(config.ask_for, report, parsed, advice, scope)
        return report

    def _reason_not_to_comment(self, report: Report, parsed: Parsed) -> str:
        cause = report.findings[0].id
        if cause in self.config.mute:
            return "the settings mute this cause"
        if cause in self._left_out:
            return "the project's own pattern for this cause is broken"
        # A project that gives its own fix wants it said. A question is not a fix, and may be asked.
        if cause in self.config.fixes or report.verdict != "diagnosed" or not self._first_failure:
            return ""
        general = self.rulebook.advice.no_comment
        return reason_not_to_comment(report.findings[0], self._first_failure, parsed, general)

    def _follow_up(self, report: IssueReport, parsed: Parsed) -> str:
        finding, failure = report.findings[0], self._first_failure
        if report.no_comment or report.verdict != "diagnosed" or not failure:
            return ""
        if not earns_comment(report.verdict, finding.family, self.config, finding.id):
            return ""
        return follow_up_for(finding, parsed, self.rulebook.advice, failure.lead.scope)

    def _scope(self, parsed: Parsed) -> Scope:
        scope, declared = super()._scope(parsed), self.config.frameworks
        if declared is None or scope.facts.get("framework") in declared:
            return scope
        facts = {name: value for name, value in scope.facts.items() if name != "framework"}
        return replace(scope, facts=facts | ({"framework": declared[0]} if declared else {}))

    def _add_findings(
        self, report: Report, failures: list[Failure], course: Course, adviser: Adviser
    ) -> None:
        self._first_failure = next(iter(failures), None)
        if (declared := self.config.frameworks) is not None:
            plain = adviser.situation
            situation = _ProjectSituation(plain.parsed, plain.scope, plain.choices)
            situation.declared = frozenset(declared)
            adviser = replace(adviser, situation=situation)
        super()._add_findings(report, failures, course, adviser)

    def _load_what_works(self, folders: list[Path]) -> None:
        from triage.classifier.model import load_model
        from triage.rules.loading import extend_leniently

        built_in_model = self.rulebook.model
        self.rulebook, broken = extend_leniently(
            self.rulebook, folders, self.config.pattern_folders
        )
        self._left_out = {each.path.stem for each in broken}
        problems = list(map(str, broken))
        if self.rulebook.model != built_in_model:
            try:
                self.model = load_model(self.rulebook.model, thorough=True)
            except InputError as error:
                if not self.config.patterns or self.rulebook.model.parent != folders[0].absolute():
                    raise
                problems.append(str(error))
                self.rulebook.model = built_in_model
        for problem in problems:
            self.problems.append(f"left out {problem.removeprefix(self.config.patterns + '/')}")

    def _unknown_causes(self) -> Iterator[str]:
        """Not an error: a release may drop a cause, and the other settings still hold."""
        known = {*self.rulebook.patterns, *self._left_out}
        known.update(f"likely-{family}" for family in self.rulebook.advice.family)
        for key, causes in {"mute": self.config.mute, "fixes": self.config.fixes}.items():
            for cause in sorted(set(causes) - known):
                hint = "".join(f"; did you mean {n}?" for n in get_close_matches(cause, known, 1))
                yield f"the setting {key} names {cause}, which is no cause's id{hint}"
