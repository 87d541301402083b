"""Versions, systems and GPUs, from log lines, issue forms, tools' tables and paths."""

import re
from functools import lru_cache
from typing import NamedTuple

from triage.parsing import doctor
from triage.parsing.events import Event
from triage.parsing.scanner import Scanner
from triage.parsing.vocabulary import Implied, Vocabulary
from triage.reading.lines import Line
from triage.search.prefilter import compiled


class Fact(NamedTuple):
    value: str
    line: Line


_TEMPLATE_HINT = re.compile(r"\(e\.g\.[^)]*\)")


def parse_facts(
    scanner: Scanner,
    lines: list[Line],
    vocabulary: Vocabulary,
    stating: list[str],
    implications: list[Implied],
) -> dict[str, Fact]:
    """The last two are those of the vocabulary's entries that could match."""
    found = doctor.stated_facts(scanner)
    for line, fields in scanner.matches(vocabulary.form_label):
        below = lines[line.index + 1].text if line.index + 1 < len(lines) else ""
        is_a_label = ":" in below[:40] and line.text[:1] != "#"
        is_heading = "answer" not in fields and not is_a_label and below[:1] != "#"
        answer = below if is_heading else fields.get("answer", "")
        stated = _form_facts(fields["label"], answer, scanner, vocabulary)
        if "gpu" in stated and _is_listed_by_a_tool(scanner, vocabulary):
            del stated["gpu"]
        found += [(*_canonical(*each, vocabulary), line) for each in stated.items()]
    for regex in stating:
        if statement := _first_statement(scanner, regex):
            line, fields = statement
            found += [
                (*_canonical(name, value, vocabulary), line) for name, value in fields.items()
            ]
    settled = set()
    for name, value, regex in implications:
        if name in settled:
            continue
        statement = _first_statement(scanner, regex)
        # Replies suggest Docker, conda or WSL more often than they report using them.
        if statement and (statement[0].post == 0 or value != "yes"):
            found.append((name, value, statement[0]))
            if statement[0].post == 0:  # no later entry could win
                settled.add(name)
    found += doctor.fallback_facts(scanner)
    facts: dict[str, Fact] = {}
    for name, value, line in sorted(found, key=lambda entry: entry[2].post):
        facts.setdefault(name, Fact(value, line))
    return _completed(facts)


def statements(facts: dict[str, Fact]) -> list[Event]:
    """The lines that the facts come from. `states` lists the facts of each."""
    names: dict[Line, list[str]] = {}
    for name, fact in facts.items():
        names.setdefault(fact.line, []).append(name)
    return [Event(line, {"states": " ".join(stated)}) for line, stated in names.items()]


def parse_gpus(scanner: Scanner, vocabulary: Vocabulary) -> list[str]:
    """Every card that the opening post names."""
    names = {
        fields["gpu"].lower().replace(" ", ""): fields["gpu"]
        for line, fields in reversed(scanner.matches(vocabulary.card))
        if line.post == 0
    }
    distinct = [names[key] for key in names if not any(key != o and key in o for o in names)]
    return distinct[::-1][:8]


def _first_statement(scanner: Scanner, regex: str) -> tuple[Line, dict[str, str]] | None:
    for line in scanner.lines_for(regex):
        text = _TEMPLATE_HINT.sub("", line.text) if "(e.g" in line.text else line.text
        if (groups := scanner.groups(regex, text)) is not None:
            return line, groups
    return None


def _form_facts(
    label: str, answer: str, scanner: Scanner, vocabulary: Vocabulary
) -> dict[str, str]:
    stated: dict[str, str] = {}
    for regex in _answers_to(label, vocabulary):
        stated = (scanner.groups(regex, answer) or {}) | stated
    return stated


@lru_cache(maxsize=256)
def _answers_to(label: str, vocabulary: Vocabulary) -> list[str]:
    fields = (each for each in vocabulary.form if compiled(each.label).search(label))
    return [regex for each in fields for regex in each.answers]


def _is_listed_by_a_tool(scanner: Scanner, vocabulary: Vocabulary) -> bool:
    """A form may offer only some cards to choose from, so lspci knows better."""
    first = _first_statement(scanner, vocabulary.card)
    return bool(first and scanner.search(vocabulary.remarks["card_listing"], first[0].text))


def _canonical(name: str, value: str, vocabulary: Vocabulary) -> tuple[str, str]:
    if name == "gpu":
        return name, value
    value = value.lower()
    if name == "python_digits":
        return "python", f"{value[0]}.{value[1:]}"
    if name == "sm":
        return "compute", f"{value[:-1]}.{value[-1]}"
    return name, vocabulary.spellings.get(name, {}).get(
        value, value.replace("tensorflow_", "tensorflow-")
    )


def _completed(facts: dict[str, Fact]) -> dict[str, Fact]:
    if wsl := facts.pop("wsl", None):
        # People name the Windows host too, so only a backslashed path shows native Windows.
        is_native = "os" in facts and "\\" in facts["os"].line.text
        if not is_native:
            facts |= {"wsl": wsl, "os": Fact("linux", wsl.line)}
    if "kernel_driver" in facts:
        facts.setdefault("driver", facts["kernel_driver"])
    if rocm := facts.get("tensorflow_rocm"):
        facts["tensorflow"] = Fact(".".join(rocm.value.split(".")[:3]), rocm.line)
    return facts
