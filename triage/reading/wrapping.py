"""Joins the rows that a terminal or a mail program wrapped."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress, pairwise, repeat

from triage.reading.pastes import RECORD_START
from triage.reading.rows import PlacedRow, row_of
from triage.search.shapes import shape

_NARROWEST = 40
_NEVER_CONTINUES = re.compile(
    RECORD_START.pattern + r"|fatal: |[|+][-=+ ]|```|~~~|#{1,4} |>>> |\$ |[-*] \w"
)

Breaks = list[tuple[str, str]]
"""The text before and after each line break that wrapping could have made."""


def unwrap(rows: list[PlacedRow]) -> list[PlacedRow]:
    """Join what a terminal plainly wrapped in mid-word, or a mail program between words."""
    if len(rows) <= 3:
        return rows
    width = _terminal_width(rows, needed=3)
    if width and not _is_ragged(_breaks(rows), width):
        return _joined(rows, width, between_words=False)
    width = _mail_width(rows, needed=max(6, len(rows) * 0.4))
    return _joined(rows, width, between_words=True) if width else rows


def possible_unwrappings(rows: list[PlacedRow]) -> Iterator[list[PlacedRow]]:
    """One or two breaks cannot be told from chance, so these are only readings to try."""
    if len(rows) > 1 and (width := _terminal_width(rows, needed=1)):
        yield _joined(rows, width, between_words=False)
        breaks = _breaks(rows)
        if sum(len(above) == width for above, _ in breaks) > 2 and not _is_ragged(breaks, width):
            return
    if width := _mail_width(rows, needed=max(1, len(rows) / 10)):
        yield _joined(rows, width, between_words=True)


def _breaks(rows: list[PlacedRow], only: Iterable[bool] | None = None) -> Breaks:
    """`only` picks the rows whose ends are looked at."""
    return [
        (above[0].text.rjust(above[0].width), below[0].text)
        for above, below in compress(pairwise(rows), only or repeat(True))
        if len(above[0].text) + len(below[0].text) >= _NARROWEST and _continues(above, below)
    ]


def _continues(above: PlacedRow, below: PlacedRow) -> bool:
    (first, first_number, _), (second, number, _) = above, below
    return (
        number == first_number + 1
        and second.worker in ("", first.worker)
        and not _NEVER_CONTINUES.match(second.text)
    )


def _terminal_width(rows: list[PlacedRow], needed: int) -> int | None:
    """The length at which rows keep stopping, when hardly any is longer."""
    widths = [row.width for row, _, _ in rows]
    longest = sorted(widths, reverse=True)
    fifth = len(rows) // 5
    floor = max(_NARROWEST, longest[fifth])
    runs = zip(longest[: fifth + 1], longest[needed - 1 :], strict=False)
    if not (common := {one for one, other in runs if one == other and floor <= one <= 300}):
        return None
    by_length: dict[int, Breaks] = {}
    for above, rest in _breaks(rows, map(common.__contains__, widths)):
        by_length.setdefault(len(above), []).append((above, rest))
    kinds = {length: _kinds(found) for length, found in by_length.items()}
    width = max(kinds, key=lambda length: (kinds[length], length), default=0)
    return width if kinds.get(width, 0) >= (needed if width == longest[0] else 4) else None


def _kinds(breaks: Breaks) -> int:
    """Rows that are merely alike, as in a table or a progress display, count once."""
    before = {shape(above[-16:].encode()) for above, _ in breaks}
    return min(len(before), len({shape(rest[:12].encode()) for _, rest in breaks}))


def _mail_width(rows: list[PlacedRow], needed: float) -> int | None:
    """The width that explains most breaks: the next word would not have fitted."""
    width = 60
    for row, _, _ in rows:
        if row.width > width and " " in row.text.strip():
            width = row.width
            if width > 120:
                return None
    is_full = [_overflows(one[0].width, other[0].text, width) for one, other in pairwise(rows)]
    forced = _breaks(rows, is_full) if sum(is_full) >= needed else []
    return width if len(forced) >= needed and _kinds(forced) >= min(needed, 6) else None


def _is_ragged(breaks: Breaks, width: int) -> bool:
    """Whether many rows break a little short of the width, beside those exactly at it."""
    gaps = [width - len(above) for above, _ in breaks]
    return 2 * sum(1 < gap < 12 for gap in gaps) > gaps.count(0)


def _overflows(column: int, rest: str, width: int) -> bool:
    word = rest.partition(" ")[0]
    return bool(word) and column + 1 + len(word) > width


def _joined(rows: list[PlacedRow], width: int, *, between_words: bool) -> list[PlacedRow]:
    groups: list[tuple[PlacedRow, list[str]]] = [(rows[0], [])]
    for above, below in pairwise(rows):
        if between_words:
            is_cut, glue = _overflows(above[0].width, below[0].text, width), " "
        else:
            # A copy from a terminal drops a space that falls in the last column.
            gap = width - above[0].width
            is_cut, glue = 0 <= gap <= 1, " " * gap
        if is_cut and _continues(above, below):
            groups[-1][1].append(glue + below[0].text)
        else:
            groups.append((below, []))
    return [
        (row_of(row.text + "".join(rest), row.width, row.worker) if rest else row, number, count)
        for (row, number, count), rest in groups
    ]
