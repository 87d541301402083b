"""What a raw line shows of itself, wherever it stands."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from triage.reading.decoration import normalise, split_prefix, undecorate
from triage.reading.encodings import decode
from triage.reading.lines import REMEMBERED_LINES, Role
from triage.reading.pastes import RECORD_START, split_breaks, split_run_together
from triage.reading.structured import unwrap_json

_DIFF_START = re.compile(r"diff --git |@@ -\d+(?:,\d+)? \+\d|--- a/|\+\+\+ b/")
_CODE = re.compile(
    r"(?:-+> ?)?(?:\d+ )?(?:raise [\w.]+\(|assert[ (]|except\b.*:$|throw |print\(|echo [\"']"
    r"|(?:el)?if .*[\"'].*:$|return [\w.:]*[(\"']|with .*(?:assertRaises|raises)|self\.assert"
    r"|V?LOG\(\w+\)|<< ?\"|(?:logg\w+|log|warnings)\.\w+\(|[\w.]+ \+?= [(\[]?[rf]?[\"'])"
)
_PROMPT = re.compile(
    r"(?:\([\w.-]+\) ?)?(?:\$ |[\w.-]+@[\w.-]+[: ][^$#]{0,100}[$#] "
    r"|(?:PS )?[A-Z]:\\[^>]{0,150}> ?(?=\w))"
)
_REPLY = re.compile(
    r"\[(?![A-Z]+\])[A-Za-z][\w-]{1,38}\]$|.{1,60} · (?:Answer \d+|comment) · "
    r"|@?[\w-]{1,39} commented (?:on )?\w+ \d|from [\w-]+\.$"
)

Mark = Literal["", "starts_diff", "fence", "frame", "reply"]
Record = tuple[str, str, int, Role | None, Mark, bool]
"""Its clean text, its original, its indentation, its role if that is plain, what it marks, and
whether someone typed it."""


@dataclass(slots=True)
class Row:
    """A row of the screen, without its decoration and prefix."""

    text: str
    width: int
    """With its prefix."""
    worker: str
    records: list[Record]


PlacedRow = tuple[Row, int, int]
"""With its line's number, and how many lines it stands for."""


@lru_cache(maxsize=REMEMBERED_LINES)
def rows_in(data: bytes) -> list[Row]:
    whole = decode(data).rstrip("\r\n")
    # JSON, HTML, entities and colour codes each need one of these.
    if whole.isprintable() and not ('"' in whole or "<" in whole or "&" in whole or "[" in whole):
        worker, text = split_prefix(whole)
        return [row_of(text, len(whole), worker)] if text.strip() else []
    whole, owner = unwrap_json(whole) or (whole, "")
    rows = []
    for part in map(undecorate, split_breaks(whole)):
        worker, text = split_prefix(part)
        if text and not text.isspace():
            rows.append(row_of(text, len(part), worker or owner))
    return rows


def row_of(row: str, width: int, worker: str) -> Row:
    records: list[Record] = []
    for part in split_run_together(row):
        if not (text := normalise(part)):
            continue
        role: Role | None = (
            "log" if RECORD_START.match(text) else "code" if _CODE.match(text) else None
        )
        is_typed = ("$" in text or "@" in text or ">" in text) and bool(typed_command(text))
        indent = len(part) - len(part.lstrip())
        records.append((text, part.strip(), indent, role, _mark(text), is_typed))
    return Row(row, width, worker, records)


def typed_command(text: str) -> str:
    """What stands after a shell's prompt, if the line starts with one."""
    prompt = _PROMPT.match(text)
    return text[prompt.end() :] if prompt else ""


def _mark(text: str) -> Mark:
    if text.startswith(("```", "~~~")) or text.endswith("```"):
        return "fence"
    if text[0] in "d@-+" and _DIFF_START.match(text):
        return "starts_diff"
    if text.startswith('File "'):
        return "frame"
    may_be_reply = text[0] in "[f" or "·" in text or " commented " in text
    return "reply" if may_be_reply and _REPLY.match(text) else ""
