"""What reading produces."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Literal

Role = Literal["log", "code", "prose"]

REMEMBERED_LINES = 1024
"""The issues of a backlog repeat the lines of their template, so what a line shows is cached."""


@dataclass(slots=True, eq=False)
class Line:
    source: str
    number: int
    """Where it stands in the user's own file. An issue's title is line 0."""
    text: str
    """Without decoration, prefix or indentation."""
    original: str = ""
    """The text as it is quoted: with its own quotation marks and spacing."""
    indent: int = 0
    worker: str = ""
    """The rank, container or process that its prefix named."""
    count: int = 1
    """How many lines of a large log it stands for."""
    post: int = 0
    """0 for a log or an opening post, then one more for each reply."""
    role: Role = "log"
    is_fenced: bool = False
    run: int = 0
    """Lines share a run until prose or a shell prompt parts them."""
    time: int = 0
    """Its place in the input."""
    index: int = 0
    """Its place in `Document.lines`, where each worker's lines stand together."""


@dataclass
class Document:
    lines: list[Line]
    is_issue: bool = False
    skipped: list[str] = field(default_factory=list)
    lost_repeats: bool = False
    """A limit left some lines or matches unread, so any count may be too low."""
    unwrapped: Callable[[], Iterable["Document"]] = tuple
    """Other readings of a short paste, in case its lines were wrapped."""

    @property
    def title(self) -> Line | None:
        return self.lines[0] if self.lines and self.lines[0].number == 0 else None
