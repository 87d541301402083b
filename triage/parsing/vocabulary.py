"""The words that the parser knows: the files of patterns/vocabulary/, joined."""

import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple

from triage.parsing.events import Kind
from triage.report import Family
from triage.strict import Strict

Regex = str | list[str]
"""A list holds alternatives. `{{name}}` stands for one of the file's `parts`."""


@dataclass(kw_only=True)
class EventEntry(Strict):
    """A line that `text` matches is an event. Of one kind's entries, the first to match counts."""

    kind: Kind
    text: Regex
    fields: dict[str, str] = field(default_factory=dict)
    derive: str = ""
    """The function of derived.py that works out more fields from the named groups.

    A group whose name begins with `_` is only for that function.
    """
    frequent: bool = False
    """Healthy logs are full of it, so a large log is not searched for it."""
    titles_only: bool = False
    regex: str = field(default="", init=False)


@dataclass(kw_only=True)
class ImpliedEntry(Strict):
    fact: str
    value: str
    text: Regex


@dataclass(kw_only=True)
class FormField(Strict):
    label: str
    answers: list[str]


@dataclass(kw_only=True)
class Provider(Strict):
    name: str
    layer: Literal["package", "bundled", "cuda", "rocm", "driver", "python", "system"]
    libraries: str = ""
    symbols: str = ""


@dataclass(kw_only=True)
class VocabularyFile(Strict):
    format: Literal[1]
    parts: dict[str, str] = field(default_factory=dict)
    event: list[EventEntry] = field(default_factory=list)
    stated: list[str] = field(default_factory=list)
    provider: list[Provider] = field(default_factory=list)
    cards: list[str] = field(default_factory=list)
    implied: list[ImpliedEntry] = field(default_factory=list)
    form: list[FormField] = field(default_factory=list)
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    families: dict[str, list[Family]] = field(default_factory=dict)
    computed: dict[str, list[str]] = field(default_factory=dict)
    words: dict[str, Regex] = field(default_factory=dict)
    remarks: dict[str, Regex] = field(default_factory=dict)

    def expand(self, regex: Regex) -> str:
        joined = regex if isinstance(regex, str) else "|".join(regex)
        parts: dict[str, Regex] = {"cards": self.cards, **self.parts}
        return re.sub(r"\{\{(\w+)\}\}", lambda name: self.expand(parts[name[1]]), joined)


class Implied(NamedTuple):
    fact: str
    value: str
    regex: str


@dataclass(eq=False)
class Vocabulary:
    events: dict[Kind, list[EventEntry]] = field(default_factory=dict)
    stated: list[str] = field(default_factory=list)
    providers: list[Provider] = field(default_factory=list)
    card: str = ""
    implied: list[Implied] = field(default_factory=list)
    form: list[FormField] = field(default_factory=list)
    spellings: dict[str, dict[str, str]] = field(default_factory=dict)
    families: dict[str, list[str]] = field(default_factory=dict)
    computed: dict[str, list[str]] = field(default_factory=dict)
    """For each kind of event, and for `any` line, the fields that no regex here captures."""
    words: dict[str, str] = field(default_factory=dict)
    """Regexes that are asked of one given line, by name."""
    remarks: dict[str, str] = field(default_factory=dict)
    """Like `words`, but so seldom asked that no text is searched for them beforehand."""

    def add(self, file: VocabularyFile) -> None:
        for entry in file.event:
            entry.regex = file.expand(entry.text)
            self.events.setdefault(entry.kind, []).append(entry)
        self.stated += map(file.expand, file.stated)
        self.providers += file.provider
        if file.cards:
            self.card = f"(?<gpu>{file.expand(file.cards)})"
        self.implied += [Implied(e.fact, e.value, file.expand(e.text)) for e in file.implied]
        self.form += [replace(e, answers=list(map(file.expand, e.answers))) for e in file.form]
        self.spellings |= file.spellings
        self.families |= {name: list(families) for name, families in file.families.items()}
        for kind, names in file.computed.items():
            self.computed.setdefault(kind, []).extend(names)
        self.words |= {name: file.expand(regex) for name, regex in file.words.items()}
        self.remarks |= {name: file.expand(regex) for name, regex in file.remarks.items()}

    @cached_property
    def form_label(self) -> str:
        labels = "|".join(each.label for each in self.form)
        return rf"^[\W\d]{{0,6}}(?<label>{labels})(?: \([^)]*\))?[*: ]*(?<answer>.*)"

    @property
    def form_regexes(self) -> list[str]:
        """Those that are asked of one label, or of the answer to it."""
        return [regex for each in self.form for regex in (each.label, *each.answers)]

    @property
    def fact_regexes(self) -> list[str]:
        """Those that are sought in every line."""
        return [*self.stated, self.card, self.form_label, *(e.regex for e in self.implied)]
