"""Checks what a file's shape does not: its regexes, conditions, templates and names."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import regex

from triage.errors import InputError
from triage.rules.expressions import PLACEHOLDER, terms, tests
from triage.rules.schema import (
    Advice,
    FixList,
    FixTemplate,
    GeneralAdvice,
    LineQuery,
    NoComment,
    Note,
    Pattern,
    Remark,
    Shown,
    Table,
)
from triage.rules.step_syntax import step_words
from triage.search.anchors import anchors
from triage.search.prefilter import compiled

_MAX_REPEAT = 1000
_MIN_ANCHOR = 4


@dataclass
class Validator:
    path: Path
    tables: Mapping[str, Table]
    fix_lists: Mapping[str, FixList]
    regexes: set[str]
    """Collects every regex that it has passed."""

    def validate(self, item: Pattern | FixList | Table | GeneralAdvice) -> None:
        if isinstance(item, Pattern | FixList) and item.format == 1:
            with self._field("format"):
                if any(fix.steps or fix.goal for fix in item.fix):
                    raise ValueError("steps and goals need format = 2")
        if isinstance(item, Pattern):
            self._pattern(item)
        elif isinstance(item, FixList):
            self._fixes(item.fix)
            self._fix_nesting(item, depth=0)
        elif isinstance(item, Table):
            with self._field("key"):
                if terms(item.key)[0].column:
                    raise ValueError("must be the name of a value")
            for name in item.rows if item.match == "regex" else []:
                with self._field(f"rows.{name}"):
                    self._regex(name)
        else:
            self._notes("version_note", item.version_note)
            self._notes("collect", item.collect)
            self._notes("suspect", item.suspect)
            self._reasons(item.no_comment)
            for name, wordings in item.question.items():
                self._notes(f"question.{name}", wordings)
            for topic, remarks in (*item.limit.items(), *item.follow_up.items()):
                self._notes(topic, remarks)
                for number, remark in enumerate(remarks, 1):
                    self._lines(f"{topic}.{number}", remark)
            for advice in item.family.values():
                self._advice(advice)

    @contextmanager
    def _field(self, name: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, regex.error, RecursionError) as error:
            raise InputError(f"{self.path}: {name}: {error}") from None

    def _pattern(self, pattern: Pattern) -> None:
        with self._field("file name"):
            if not regex.fullmatch(r"[\w.-]+", pattern.id):
                raise ValueError("an id holds only letters, digits, dots and dashes")
        with self._field("match"):
            if not pattern.match:
                raise ValueError("give at least one")
        self._advice(pattern)
        self._reasons(pattern.no_comment)
        self._conditions("may_be_bug_when", pattern.may_be_bug_when)
        for number, match in enumerate(pattern.match, 1):
            self._query(f"match.{number}", match)
            with self._field(f"match.{number}.text"):
                if match.text and not anchors(match.text, _MIN_ANCHOR):
                    raise ValueError(f"each alternative needs {_MIN_ANCHOR} literal characters")
            for key in ("needs", "maybe", "unless"):
                for position, neighbour in enumerate(getattr(match, key), 1):
                    self._query(f"match.{number}.{key}.{position}", neighbour)
            with self._field("settle"):
                if (match.certainty or pattern.certainty) == "suspected" and not pattern.settle:
                    raise ValueError("a suspected cause must say what would settle it")

    def _advice(self, advice: Advice) -> None:
        for key in ("title", "explanation", "settle"):
            with self._field(key):
                self._template(getattr(advice, key))
        for name, expression in advice.let.items():
            with self._field(f"let.{name}"):
                self._expression(expression)
        self._notes("note", advice.note)
        self._fixes(advice.fix)

    def _reasons(self, reasons: list[NoComment]) -> None:
        for number, reason in enumerate(reasons, 1):
            self._conditions(f"no_comment.{number}", reason.when)
            for key in ("title", "says", "shows"):
                with self._field(f"no_comment.{number}.{key}"):
                    self._regex(getattr(reason, key))

    def _lines(self, name: str, advice: Remark | FixTemplate) -> None:
        for key in ("needs", "unless"):
            for position, shown in enumerate(getattr(advice, key), 1):
                self._query(f"{name}.{key}.{position}", shown)

    def _query(self, name: str, query: LineQuery | Shown) -> None:
        with self._field(f"{name}.text"):
            self._regex(query.text)
        self._conditions(name, query.when)

    def _notes(self, name: str, notes: Sequence[Note]) -> None:
        for number, note in enumerate(notes, 1):
            self._conditions(f"{name}.{number}", note.when)
            with self._field(f"{name}.{number}.text"):
                self._template(note.text)

    def _fixes(self, fixes: list[FixTemplate]) -> None:
        for number, fix in enumerate(fixes, 1):
            self._conditions(f"fix.{number}", fix.when)
            self._lines(f"fix.{number}", fix)
            with self._field(f"fix.{number}"):
                if fix.use and fix.use not in self.fix_lists:
                    raise ValueError(f"there is no fixes/{fix.use}.toml")
                for template in (fix.summary, fix.check, *fix.commands):
                    self._template(template)
                for template in (*fix.steps, *fix.goal, fix.caller):
                    self._template(template)
            for position, step in enumerate(fix.steps, 1):
                with self._field(f"fix.{number}.steps.{position}"):
                    step_words(PLACEHOLDER.sub("x", step))

    def _fix_nesting(self, fix_list: FixList, depth: int) -> None:
        with self._field("fix.use"):
            if depth > len(self.fix_lists):
                raise ValueError("fix lists use each other in a circle")
        for fix in fix_list.fix:
            if fix.use in self.fix_lists:
                self._fix_nesting(self.fix_lists[fix.use], depth + 1)

    def _conditions(self, name: str, conditions: list[str]) -> None:
        with self._field(f"{name}.when"):
            for test in (test for condition in conditions for test in tests(condition)):
                self._expression(test.expression)
                self._template(test.operand)
                if test.operator == "~":
                    self._regex(PLACEHOLDER.sub("x", test.operand))

    def _template(self, template: str) -> None:
        for expression in PLACEHOLDER.findall(template):
            self._expression(expression)

    def _expression(self, expression: str) -> None:
        for term in terms(expression):
            if term.key:
                self._expression(term.key)
            if term.column and term.name not in self.tables:
                raise ValueError(f"there is no table versions/{term.name}.toml")
            if (
                term.column
                and term.column not in self.tables[term.name].having(term.column).columns
            ):
                raise ValueError(f"the table {term.name} has no column {term.column}")

    def _regex(self, source: str) -> None:
        # The compiler unrolls a required repeat, so nested ones could exhaust time and memory.
        unrolled = 1
        for count in regex.findall(r"\)\{(\d+)", source):
            unrolled *= max(int(count), 1)
        longest = max(map(int, regex.findall(r"\{(\d+)", source)), default=1)
        if unrolled * longest > _MAX_REPEAT * 100 or longest > _MAX_REPEAT:
            raise ValueError(f"a repeat may require at most {_MAX_REPEAT} matches")
        compiled(source)
        self.regexes.add(source)
