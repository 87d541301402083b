"""The files under patterns/. As plain dataclasses, they load from the cache without pydantic.

The docstrings are for users: `python -m tools.reference` makes the reference from them.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

from triage.parsing.events import Kind
from triage.report import Certainty, Family
from triage.strict import Strict

Rank = Literal["cause", "general", "symptom", "circumstance"]
Effect = Literal["fatal", "gpu-lost", "warning"]


@dataclass(kw_only=True, eq=False)
class LineQuery(Strict):
    """A line to look for."""

    text: str = ""
    """A regex that is searched in one line. Its named groups become values."""
    event: Kind | None = None
    """Instead of `text`: a kind of line that triage recognises. Its fields become values."""
    when: list[str] = field(default_factory=list)
    """Conditions that must all hold."""

    def __post_init__(self) -> None:
        if bool(self.text) == bool(self.event):
            raise ValueError("give either text or event")


@dataclass(kw_only=True, eq=False)
class Neighbour(LineQuery):
    """Another line that a match looks for."""

    within: int | None = None
    """How many lines away it may be. Without this the whole text counts, and the nearest wins."""
    quote: bool = True
    """Whether the report quotes it as evidence."""


@dataclass(kw_only=True, eq=False)
class Match(LineQuery):
    """One way to recognise the cause."""

    needs: list[Neighbour] = field(default_factory=list)
    """Other lines that must be there. They add their values."""
    maybe: list[Neighbour] = field(default_factory=list)
    """Other lines that add their values if they are there."""
    unless: list[Neighbour] = field(default_factory=list)
    """Other lines that must not be there."""
    rank: Rank | None = None
    """Replaces the pattern's own `rank`, for this match."""
    effect: Effect | None = None
    """Replaces the pattern's own `effect`, for this match."""
    certainty: Certainty | None = None
    """Replaces the pattern's own `certainty`, for this match."""
    may_be_bug: bool = False
    """Like the pattern's own `may_be_bug`, for this match alone."""


@dataclass(kw_only=True, eq=False)
class Note(Strict):
    """A sentence that is added to the explanation."""

    text: str
    """It is left out if one of its values is unknown."""
    when: list[str] = field(default_factory=list)
    """Conditions that must all hold."""


@dataclass(kw_only=True, eq=False)
class Shown(Strict):
    """A line of the log, or of an issue's title or opening post."""

    text: str
    """A regex that is searched in one line."""
    when: list[str] = field(default_factory=list)
    """Conditions that must all hold. They may use the regex's named groups."""


@dataclass(kw_only=True, eq=False)
class Remark(Note):
    """A note that also depends on the lines of the text."""

    needs: list[Shown] = field(default_factory=list)
    """Lines that must be there. They add their values."""
    unless: list[Shown] = field(default_factory=list)
    """Lines that must not be there."""


@dataclass(kw_only=True, eq=False)
class NoComment(Strict):
    """A reason for the bot only to label. All that it names must hold."""

    because: str
    """The reason, for the bot's log."""
    when: list[str] = field(default_factory=list)
    """Conditions that must all hold."""
    title: str = ""
    """A regex for the issue's title."""
    says: str = ""
    """A regex for the reporter's own words: the opening post outside code blocks."""
    shows: str = ""
    """A regex for the whole opening post, logs included."""


@dataclass(kw_only=True, eq=False)
class NoCommentList(Strict):
    format: Literal[1]
    no_comment: list[NoComment]


@dataclass(kw_only=True, eq=False)
class FixTemplate(Strict):
    """One way to mend it. Give a goal, steps, commands or `use`."""

    summary: str = ""
    """What to do, in a line. Start it with "If" or "For" when it suits only some readers: the next
    fix is then shown too. A goal may leave it out."""
    commands: list[str] = field(default_factory=list)
    """Commands that are printed as they are. Format 1 has only these."""
    steps: list[str] = field(default_factory=list)
    """Steps such as `install numpy<2`, which triage words for the reader's installer and shell.
    Beside a goal, they follow its plan."""
    require: list[str] = field(default_factory=list)
    """A goal: these requirements hold, as in `["numpy<2"]`."""
    upgrade: list[str] = field(default_factory=list)
    """A goal: these packages are the newest that fit, in the variant and build in use."""
    provide: str = ""
    """A goal: this name exists, as in `jax.random.KeyArray`."""
    caller: str = ""
    """With `provide`: the package that uses the name, which may move instead. For a name without a
    module, any of its dependencies may be the provider."""
    match: str = ""
    """A goal: this package agrees with the installed ones."""
    gpu: str = ""
    """A goal: a build of this framework drives the card."""
    check: str = ""
    """A command that shows whether it worked."""
    needs_root: bool = False
    """Whether the commands need root."""
    when: list[str] = field(default_factory=list)
    """Conditions that must all hold."""
    needs: list[Shown] = field(default_factory=list)
    """Lines that must be there for the fix to be offered."""
    unless: list[Shown] = field(default_factory=list)
    """Lines that rule the fix out, such as the output of a command that it would ask for."""
    proven: str = ""
    """The lab scenario that ran this fix through to repair."""
    use: str = ""
    """Instead of all but the conditions: the id of a shared list, `fixes/<id>.toml`."""

    def __post_init__(self) -> None:
        if bool(self.summary or self.goal) == bool(self.use):
            raise ValueError("give either summary or use")
        ways = [self.commands, self.require, self.upgrade, self.provide, self.match, self.gpu]
        if sum(map(bool, ways)) > 1:
            raise ValueError("give only one of commands, require, upgrade, provide, match and gpu")
        if self.commands and self.steps:
            raise ValueError("give either commands or steps")
        if self.caller and not self.provide:
            raise ValueError("caller goes with provide")

    @property
    def goal(self) -> list[str]:
        """The templates that the planner is given."""
        single = filter(None, [self.provide, self.match, self.gpu])
        return self.require or self.upgrade or list(single)


@dataclass(kw_only=True, eq=False)
class Advice(Strict):
    """What a finding says."""

    title: str
    """What went wrong, in a line. Backticks mark code."""
    explanation: str
    """Why, in a few sentences."""
    settle: str = ""
    """The one step that would confirm it, with its command in backticks. Required when anything in
    the file is `suspected`."""
    references: list[str] = field(default_factory=list)
    """Addresses that back the explanation and the fixes."""
    let: dict[str, str] = field(default_factory=dict)
    """Names for expressions, as in `let = { wanted = "lib.cuda|tf.cuda" }`."""
    note: list[Note] = field(default_factory=list)
    """Sentences that are added to the explanation when they apply."""
    fix: list[FixTemplate] = field(default_factory=list)
    """Alternatives, best first. The first three that apply are shown."""


@dataclass(kw_only=True, eq=False)
class Pattern(Advice):
    """One cause, in `<id>.toml`. The file's name is its id."""

    format: Literal[1, 2]
    """2, or 1 for a file without steps and goals."""
    family: Literal[Family, "harmless"]
    """The kind of cause, which is also its label on GitHub."""
    match: list[Match]
    """Ways to recognise it. Any one is enough."""
    rank: Rank = "cause"
    """`cause` names a root cause. `general` is a broad rule that yields to a `cause`. `symptom` is
    a knock-on error, reported only when its run shows no cause. `circumstance` is no error at all,
    such as two stated versions, and is tried last."""
    effect: Effect = "fatal"
    """`fatal`: the run or install fails. `gpu-lost`: it goes on without the GPU. `warning`: it goes
    on, and may fail later. A match on an exception is fatal unless the program caught it."""
    certainty: Certainty = "diagnosed"
    """The most that a match can prove."""
    may_be_bug: bool = False
    """Whether a framework's own bug prints the same. In an issue it is then only `suspected`."""
    may_be_typo: bool = False
    """A missing Python name is only `suspected` unless a release in the index had it."""
    may_be_bug_when: list[str] = field(default_factory=list)
    """Conditions under which the same holds. A compiler's crash or a reproducer in the issue then
    has that effect too."""
    no_comment: list[NoComment] = field(default_factory=list)
    """When the bot should label an issue but not comment on it."""
    explains: list[str] = field(default_factory=list)
    """Ids or families whose findings in the same run are this cause's knock-on errors."""
    samples: list[str] = field(default_factory=list)
    """Texts for which this pattern must be the first finding, with a fix."""
    counter_samples: list[str] = field(default_factory=list)
    """Near misses, for which it must not be reported."""
    id: str = field(default="", init=False)
    path: str = field(default="", init=False)


@dataclass(kw_only=True, eq=False)
class FixList(Strict):
    """Fixes that several patterns share, in `fixes/<id>.toml`."""

    format: Literal[1, 2]
    """2, or 1 for a file without steps and goals."""
    fix: list[FixTemplate]
    """Alternatives, best first."""
    references: list[str] = field(default_factory=list)
    """Addresses that back them."""
    path: str = field(default="", init=False)


@dataclass(kw_only=True, eq=False)
class Table(Strict):
    """Facts by version or by name, in `versions/<name>.toml`."""

    format: Literal[1]
    """Always 1."""
    description: str
    """What the table and each of its columns hold."""
    key: str
    """The name of the value that picks a row."""
    match: Literal["version", "regex"]
    """With `version`, the row `"2.15"` fits 2.15.x. With `regex`, a row's name is searched in the
    value. The longest fit wins."""
    sources: list[str]
    """Addresses that back the rows."""
    rows: dict[str, dict[str, str]]
    """The columns of each row. A row named `default` stands in when none fits."""
    literals: dict[str, list[str]] = field(default_factory=dict, init=False)
    """What each regex row needs, so that most need not be compiled."""
    columns: set[str] = field(default_factory=set, init=False)
    replaced: Any = field(default=None, init=False)
    """The built-in table of the same name, if this one is a user's."""

    def having(self, column: str) -> "Table":
        """A copy made from an earlier release lacks the columns that were added since."""
        is_later = column not in self.columns and self.replaced
        table: Table = self.replaced.having(column) if is_later else self
        return table


@dataclass(kw_only=True, eq=False)
class GeneralAdvice(Strict):
    """advice.toml: what a report says beyond its patterns."""

    format: Literal[1, 2]
    version_note: list[Note]
    collect: list[Note]
    suspect: list[Note]
    family: dict[str, Advice]
    question: dict[str, list[Note]]
    """For each thing that an issue may lack, ways to ask for it. The first that fits is used."""
    limit: dict[str, list[Remark]]
    """What a vendor does not support, by topic. It is said before any cause's explanation."""
    follow_up: dict[str, list[Remark]]
    """What the bot's comment asks for in case its fix fails, the most telling first."""
    no_comment: list[NoComment] = field(default_factory=list)
    """Read from no-comment.toml."""
