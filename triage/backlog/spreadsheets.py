"""The rows of a CSV file, however a spreadsheet saved it."""

import csv
from collections.abc import Iterable, Iterator
from copy import copy
from functools import partial
from itertools import chain, islice, tee
from typing import NamedTuple, TextIO

from triage.backlog.fields import Layout, Record, Row, known_fields
from triage.errors import InputError
from triage.reading.encodings import decode

MAX_CELL = 30 << 20
HEADER_WITHIN = 50
NO_HEADER = "found no header row with a column title or body"
_MAX_REREAD = 2 * MAX_CELL
_UNPAIRED = "its quotes do not pair up, or it is cut off"
_SEPARATORS = ",;\t|"


class Header(NamedTuple):
    position: int
    cells: list[str]
    separator: str = ""


def csv_rows(file: TextIO, name: str) -> Iterator[Row]:
    """Numbered as a spreadsheet shows them."""
    csv.field_size_limit(MAX_CELL)
    text = chain.from_iterable(_blocks(file))
    head = list(islice(text, HEADER_WITHIN))
    if not (header := best_header(_possible_headers(head))):
        raise InputError(f"{name}: {NO_HEADER}")
    layout = table_layout(list(map(mended, header.cells)), name)
    separator = header.separator
    spaced = f"{separator} " in head[header.position] and separator != "\t"
    # A copy of a tee reads lines again, when an open quote has swallowed the rows after its own.
    (lines,) = tee(chain(head[header.position + 1 :], text), 1)
    number, is_lost, reread = header.position + 1, False, 0
    read = partial(csv.reader, delimiter=separator, strict=True, skipinitialspace=spaced)
    reader = read(lines)
    while True:
        row_start, line_before = copy(lines), reader.line_num
        try:
            cells = next(reader, None)
        except csv.Error as error:
            lines = row_start
            next(lines)
            reread += sum(map(len, islice(copy(lines), reader.line_num - line_before - 1)))
            reader = read(lines)
            if reread > _MAX_REREAD:
                raise InputError(f"{name}: too many unpaired quotes after row {number}") from None
            if not is_lost:
                number += 1
                is_huge = "limit" in str(error)
                reason = f"a cell is over {MAX_CELL >> 20} MB" if is_huge else _UNPAIRED
                yield number, ValueError(reason)
            is_lost = True
            continue
        if cells is None:
            return
        fault = _fault(cells, layout)
        if is_lost and (fault or len(cells) < len(header.cells)):
            continue  # the remaining lines of the broken row
        number, is_lost = number + 1, False
        if not _is_blank(cells) and cells != header.cells:
            yield number, ValueError(fault) if fault else record(list(map(mended, cells)), layout)


def _blocks(file: TextIO) -> Iterator[list[str]]:
    """Whole lines without NULs, many at a time for speed."""
    while lines := file.readlines(1 << 16):
        yield [line.replace("\0", "") for line in lines] if "\0" in "".join(lines) else lines


def _possible_headers(head: list[str]) -> Iterator[Header]:
    for position, line in enumerate(head):
        for separator in _SEPARATORS:
            cells = next(csv.reader([line[:200_000]], delimiter=separator), [])
            yield Header(position, cells, separator)


def best_header(headers: Iterable[Header]) -> Header | None:
    """The first row with two known columns, if any: a lone `Summary` may be the sheet's title."""
    lone = []
    for header in headers:
        known = known_fields(header.cells)
        if known & {"title", "body"}:
            if len(known) > 1:
                return header
            lone.append(header)
    return max(lone, key=lambda header: sum(map(bool, header.cells)), default=None)


def table_layout(headers: list[str], name: str) -> Layout:
    layout = Layout(headers)
    for key in layout.doubled:
        raise InputError(f"{name}: more than one column is headed {key}: rename the others")
    return layout


def _fault(cells: list[str], layout: Layout) -> str:
    """Empty cells at a row's end may be left off, or added."""
    width = len(layout.headers)
    if len(cells) == width or (len(cells) > max(layout.texts) and _is_blank(cells[width:])):
        return ""
    return f"it has {len(cells)} cells, and the header has {width}"


def _is_blank(cells: Iterable[str]) -> bool:
    return not any(map(str.strip, cells))


def record(cells: list[str], layout: Layout) -> Record | ValueError:
    cells += [""] * (len(layout.headers) - len(cells))
    if _is_blank(map(cells.__getitem__, layout.texts)):
        return ValueError("it has neither a title nor a body")
    return Record(layout, cells)


def mended(text: str) -> str:
    """Text that was read as UTF-8, but may be in a Windows code page."""
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return decode(text.encode(errors="surrogateescape"))
    return text
