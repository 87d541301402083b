"""Knows which regexes a line could match, from the literals that each one needs."""

import pickle
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from functools import cache
from itertools import accumulate, repeat
from typing import Any, Generic, NamedTuple, TypeVar

import regex

from triage.search.anchors import Conditions, anchors, conditions, rarity
from triage.search.literals import Literals

Entry = TypeVar("Entry")
Line = TypeVar("Line")

REGEX_SECONDS = 1.0
"""What one regex may spend on one document before it is set aside."""


class Program(NamedTuple):
    pattern: regex.Pattern[str]
    conditions: Conditions

    def search(self, text: str, seconds: float | None = None) -> regex.Match[str] | None:
        """Raises TimeoutError after `seconds`."""
        if self.conditions and not self.could_match(text):
            return None
        return self.pattern.search(text, concurrent=False, timeout=seconds)

    def could_match(self, text: str) -> bool:
        """Looking for a few literals takes a tenth of the time of a regex that fails."""
        lower = text.lower()
        for way in self.conditions:  # any() and all() would double the time
            for choice in way:
                for literal in choice:
                    if literal in lower:
                        break
                else:
                    break
            else:
                return True
        return not self.conditions


_stored: dict[str, bytes] = {}
"""Programs that a cached prefilter brought. Loading one is twenty times faster than making it."""


@cache
def program(source: str) -> Program:
    if source in _stored:
        stored: Program = pickle.loads(_stored[source])
        return stored
    return Program(regex.compile(source, regex.IGNORECASE), conditions(source))


def compiled(source: str) -> regex.Pattern[str]:
    return program(source).pattern


class Page(Generic[Line]):
    """Lines as one block of bytes, so that a single search covers them all."""

    def __init__(self, lines: Sequence[Line], texts: Iterable[str]) -> None:
        self.block = "\n".join(texts).encode()
        self._lines = lines
        self._ends = list(accumulate(map(len, self.block.splitlines(keepends=True))))

    def lines_at(self, offsets: list[int]) -> list[Line]:
        """In order, and each once."""
        lines, ends = self._lines, self._ends
        if len(offsets) == 1:
            return [lines[bisect_left(ends, offsets[0])]]
        return [lines[index] for index in sorted(set(map(bisect_left, repeat(ends), offsets)))]


class LineFinder:
    """Finds, for each of many regexes, where a text holds one of its literals."""

    def __init__(self, owners: dict[bytes, list[str]]) -> None:
        """`owners` are the regexes that need each literal."""
        self._owners = list(owners.values())
        self._literals = Literals(dict(enumerate(owners)))
        self.sources = {source for each in self._owners for source in each}

    def plus(self, sources: Iterable[str], shortest: int = 3) -> "LineFinder":
        """One that knows these too, as far as they have literals of this length."""
        new = sorted(each for each in set(sources) - self.sources if anchors(each, shortest))
        if not new:
            return self
        owners = dict(zip(self._literals.texts, map(list, self._owners), strict=True))
        for source in new:
            for literal in _without_longer({a.encode().lower() for a in anchors(source, shortest)}):
                owners.setdefault(literal, []).append(source)
        return LineFinder(owners)

    def find(self, block: bytes) -> dict[str, list[int]]:
        """The offsets at which those literals end, in no order."""
        found: dict[str, list[int]] = {}
        for literal, offsets in sorted(self._literals.places(block).items()):
            for source in self._owners[literal]:
                found[source] = found[source] + offsets if source in found else offsets
        return found


def _without_longer(literals: set[bytes]) -> list[bytes]:
    """One that holds another finds no more lines than that one."""
    return sorted(each for each in literals if sum(other in each for other in literals) == 1)


class Prefilter:
    """Built once for a rulebook, and cached with it. A shallow copy can be added to."""

    def __init__(self) -> None:
        self.usual = self.seldom = LineFinder({})
        self.in_raw_bytes = Literals({})
        self.trusted: set[str] = set()
        """The regexes that are known to end soon on any line."""
        self._rare: set[str] = set()
        self._programs: dict[str, bytes] = {}

    def add(
        self,
        *,
        rare: Collection[str] = (),
        frequent: Collection[str] = (),
        seldom: Collection[str] = (),
        others: Collection[str] = (),
    ) -> None:
        """Only `rare` regexes are sought in the middle of a large log. `seldom` ones are sought
        when one of them is first asked about. `others` are only kept compiled."""
        self.usual = self.usual.plus([*rare, *frequent])
        self.seldom = self.seldom.plus(set(seldom) - self.usual.sources, shortest=2)
        if new := set(rare) - self._rare:
            self._rare = self._rare | new
            fragments = {_raw_fragment(literal) for source in new for literal in anchors(source)}
            fragments.update(self.in_raw_bytes.texts)
            self.in_raw_bytes = Literals(dict(enumerate(sorted(fragments))))
            _ = self.in_raw_bytes.with_digits  # compiled now, so that it is cached too
        unknown = {*rare, *frequent, *seldom, *others} - self._programs.keys()
        self._programs = self._programs | {each: pickle.dumps(program(each)) for each in unknown}

    def trust_all(self) -> None:
        self.trusted = set(self._programs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        _stored.update(self._programs)


class Shortlist(Generic[Entry]):
    """Picks the entries of a list whose regex could match a text, without trying each."""

    def __init__(self, entries: Iterable[tuple[str, Entry]], prefilter: Prefilter) -> None:
        self._entries: list[Entry] = []
        self._places: dict[str, list[int]] = {}
        self._always: list[int] = []
        for place, (source, entry) in enumerate(entries):
            self._entries.append(entry)
            is_anchored = source in prefilter.usual.sources
            (self._places.setdefault(source, []) if is_anchored else self._always).append(place)

    def given(self, seen: Iterable[str]) -> list[Entry]:
        """In their own order. `seen` are the regexes that have a literal in the text."""
        places = [place for source in self._places.keys() & seen for place in self._places[source]]
        return [self._entries[place] for place in sorted(places + self._always)]


def _raw_fragment(literal: str) -> bytes:
    """Quotes may be escaped, and colons padded or coloured, in a line that is not yet cleaned."""
    rarest = max(re.split(r"""["'<>&]| :|: """, literal), key=rarity)
    return (rarest if rarity(rarest) >= 7 else literal).encode().lower()
