"""Tells log from code, diff and prose, and finds where posts and runs begin."""

import re
from functools import lru_cache
from math import inf

from triage.reading.decoration import inert
from triage.reading.lines import REMEMBERED_LINES, Line, Role
from triage.reading.rows import PlacedRow
from triage.reading.sources import Source

_FENCE = re.compile(r"(?:```+|~~~+) ?([\w+#-]*)$")
_OUTPUT_LANGUAGES = {"", "shell", "console", "text", "txt", "log", "none", "bash", "sh", "cmd"}
_DIFF_LINE = re.compile(r"[-+@\\]|index \w+\.\.|(?:new|deleted) file")
_COMMENT = re.compile(r"(?:#(?!error|\d)|//|/\*|\* )")
_PERSONAL = [
    r"I(?: [a-z]{2,} |'(?:m|ve|d)\b)",
    r"i (?:am|get|got|have|tried|use|ran)\b",
    *(rf"{start}y [A-Za-z]" for start in "Mm"),
    *(rf"{start}e (?:are|get|got|have|use|run|tried|see)\b" for start in "Ww"),
    *(rf"{start}hank(?:s\b| you)" for start in "Tt"),
    *(rf"{start}nyone\b" for start in "Aa"),
]
# The word boundary is checked after the first letter, which lets the search skip ahead to one.
_PERSONAL_WORD = re.compile("|".join(rf"{word[0]}(?<![\w/.:\[-].){word[1:]}" for word in _PERSONAL))
_SENTENCE = re.compile(
    r"(?:Hi|Hello|Hey|However|Unfortunately|Finally|But)\b|(?:How|Why|What|Is|Can|Could"
    r"|Does|Any|Should) [^:]*\?$"
    r"|[A-Z][a-z]+ (?:[\w',.-]+ ){2,}[\w',.-]+:$"
)
_CHINESE_CLAUSE = re.compile(r"[\u4e00-\u9fff][\uff0c\uff1a]")
# Issue forms wrap their answers in fences, where only the plainest signs of a person count.
_FENCED_PROSE = re.compile(r"(?:.*?[,.] )?I(?: [a-z]{2,} |'m |'ve )|When (?:I|i|\w+ing) ")
# An error that a sentence only imagines, recalls or gives as an example. In lower case.
_ASIDE = re.compile(
    r"\b(?:as expected|used to|no longer|for example|e\.g\.|such as"
    r"|would (?:get|see|fail|raise)"
    r"|to (?:avoid|prevent)|(?:users?|people) (?:may|might|often)|previously|unrelated"
    r"|will now see)\b"
)
_PARAGRAPH = 500
"""In a longer line, such a phrase may be about something else."""
_WORDS_ONLY = re.compile(r"(?:[^:=\[\]]|://)*")
_QUOTED_MESSAGE = re.compile(r"""(?:ERROR|rror\W?):|\.cc:\d|(?<!\w)[`"'](?:[^\s`"]+ ){2}""")


def add_lines(lines: list[Line], rows: list[PlacedRow], source: Source, *, is_issue: bool) -> None:
    """Appends one source's lines, each with its role, post and run."""
    name, post = inert(source.name), source.post
    run = post + (max(lines[-1].run, 0) if lines else 0)
    fence: str | None = None
    in_diff, is_thread, frame_indent = False, is_issue, inf
    for row, number, count in rows:
        for text, original, indent, own_role, mark, is_typed in row.records:
            in_diff = mark == "starts_diff" or (in_diff and _continues_diff(text, indent))
            if mark == "fence":
                marker = _FENCE.match(text)
                role: Role = "code" if marker else "log"
                if text.count("```") < 2:
                    fence = None if fence is not None else marker[1].lower() if marker else ""
            elif in_diff or (fence and _is_markup_of(fence, text)):
                role = "code"
            elif own_role:
                role = own_role
            elif indent > frame_indent:
                role = "code"
            elif fence is not None:
                role = _fenced_role(text) if "I" in text or text[0] == "W" else "log"
            elif is_thread or text[-1] != ":" or text[:2] == "I ":
                role = _open_role(text)
            else:
                role = "log"
            if mark == "reply" and fence is None and (is_thread or role == "prose"):
                post, role = post + 1, "prose"
            if role == "prose":
                is_thread, run = True, run + 1
            elif is_typed:
                run += 1
            is_fenced, time = fence is not None, len(lines)
            lines.append(
                Line(
                    name, number, text, original, indent, row.worker, count, post,
                    role, is_fenced, run, time, time,
                )
            )  # fmt: skip
            frame_indent = indent if mark == "frame" else inf


def is_verbatim(line: Line) -> bool:
    """Whether it has the marks of a program's output, rather than of a person's words."""
    is_output = line.role == "log" and (line.is_fenced or not _WORDS_ONLY.fullmatch(line.text))
    return is_output or bool(_QUOTED_MESSAGE.search(line.text))


def is_own_words(line: Line) -> bool:
    """Outside code. An aside has the role of code, but a person wrote it."""
    return not line.is_fenced and (line.role != "code" or _open_role(line.text) == "code")


def _continues_diff(text: str, indent: int) -> bool:
    return indent > 0 or bool(_DIFF_LINE.match(text))


def _is_markup_of(fence: str, text: str) -> bool:
    """A changed line in a patch, or a comment in source code."""
    is_change = fence in ("diff", "patch") and text[0] in "+-"
    return is_change or (fence not in _OUTPUT_LANGUAGES and bool(_COMMENT.match(text)))


def _fenced_role(text: str) -> Role:
    return _sentence_role(text) if _FENCED_PROSE.match(text) else "log"


@lru_cache(maxsize=REMEMBERED_LINES)
def _open_role(text: str) -> Role:
    is_sentence = (
        _SENTENCE.match(text)
        or _PERSONAL_WORD.search(text)
        or (not text.isascii() and _CHINESE_CLAUSE.search(text))
    )
    return _sentence_role(text) if is_sentence else "log"


def _sentence_role(text: str) -> Role:
    return "code" if len(text) < _PARAGRAPH and _ASIDE.search(text.lower()) else "prose"
