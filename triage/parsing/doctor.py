"""The lines that `triage doctor` writes about a machine. docs/doctor.md lists them."""

import re
from collections.abc import Callable

from regex import Match

from triage.parsing.events import Event, Kind
from triage.parsing.scanner import Fields, Scanner
from triage.reading.lines import Document, Line
from triage.search.prefilter import Prefilter

FORMAT = 1
HEADING = "Report of triage doctor"
PREFIX = "doctor: "
BULLET = "- "
"""Keeps the lines apart when they are pasted into Markdown, or taken for wrapped text."""
QUOTE = "Warning: "
"""Marks a message of the system, which every pattern may read, though it ended no run."""

_STARTS = (PREFIX, BULLET + PREFIX)
_V = r"\d+(?:\.\d+)*"
_FRAMEWORK = "(?<framework>tensorflow|torch|jax)"
# Each named group is a fact. These outrank what a log says of the same machine.
_STATED = [
    r"doctor: system (?<os>\w+) (?<arch>\w+)(?:, distro (?<distro>[\w-]+))?"
    rf"(?:.*, glibc (?<glibc>{_V}))?",
    rf"doctor: python (?<python>{_V})",
    rf"doctor: package tensorflow-rocm (?<tensorflow_rocm>{_V})",
    r"doctor: package (?<tf_package>tensorflow-(?:gpu|cpu|rocm|macos|intel)) ",
    rf"doctor: build tensorflow (?<tensorflow>{_V})",
    *(
        rf"doctor: package {name} (?<{name}>{_V})"
        for name in ("keras", "numpy", "protobuf", "torch", "jax", "jaxlib")
    ),
    r"doctor: package nvidia-\S+-cu(?<wheel_cuda>\d\d) ",
    rf"doctor: GPU \d+ (?<vendor>nvidia): (?<gpu>[^,]+)(?:, compute (?<compute>{_V}))?",
    r"doctor: GPU \d+ (?<vendor>amd): (?<gpu>[^,]+), (?<gfx>gfx\w+)",
    rf"doctor: NVIDIA driver (?<driver>{_V})",
    rf"doctor: libcuda.so.1 supports CUDA (?<driver_cuda>{_V})",
    rf"doctor: ROCm (?<rocm>{_V}) in ",
    rf"doctor: the program loaded {_FRAMEWORK}$",
]
_IMPLIED = [
    ("container", "doctor: system .*, in a container"),
    ("wsl", "doctor: system .*, under WSL"),
    ("conda", "doctor: python .*, from conda"),
]
_BUILD = rf"doctor: build {_FRAMEWORK} "
NO_GPU = "doctor: GPUs: none"
NEIGHBOURS = (
    r"doctor: a change of (?<name>[\w.-]+) must keep working:"
    r"(?<others>(?: [a-z0-9][\w.-]*(?:==[\w.+]+)?)+)$"
)

REGEXES = [*_STATED, _BUILD, NO_GPU, NEIGHBOURS, *(regex for _, regex in _IMPLIED)]


class _SeparatingScanner(Scanner):
    """Shows doctor's lines only to regexes written for them: `nvidia-smi: absent` is no GPU."""

    def search(self, source: str, text: str) -> Match[str] | None:
        is_private = text.startswith(PREFIX) and not text.startswith(PREFIX + QUOTE)
        return None if is_private and PREFIX not in source else super().search(source, text)


def scanner_for(document: Document, prefilter: Prefilter) -> Scanner:
    """Scanner for a document, from which doctor's own advice is first taken out."""
    plain = Scanner(document, prefilter)
    if not (plain.has(PREFIX) and any(line.text.startswith(_STARTS) for line in document.lines)):
        return plain
    kept: list[Line] = []
    heading_at, is_readable = None, True
    for line in document.lines:
        if line.text.strip("#* ") == HEADING:
            heading_at = len(kept)
        elif line.text.startswith(_STARTS):
            line.text = line.text.removeprefix(BULLET)
            line.original, line.role = line.original.removeprefix(BULLET), "log"
            if version := re.fullmatch(rf"{PREFIX}format (\d{{1,9}})", line.text):
                if heading_at is not None:
                    del kept[heading_at:]
                heading_at, is_readable = None, int(version[1]) == FORMAT
                if not is_readable:
                    document.skipped.append(f"doctor's lines in format {version[1]}: update triage")
            if not is_readable:
                continue
        kept.append(line)
    for index, line in enumerate(kept):
        line.index = index
    document.lines[:] = kept
    return _SeparatingScanner(document, prefilter)


def has_lines(scanner: Scanner) -> bool:
    return isinstance(scanner, _SeparatingScanner)


def stated_facts(scanner: Scanner) -> list[tuple[str, str, Line]]:
    if not has_lines(scanner):
        return []
    found = [
        (name, value, line)
        for regex in _STATED
        for line, fields in scanner.matches(regex)[:1]
        for name, value in fields.items()
    ]
    return found + [(name, "yes", e[0]) for name, regex in _IMPLIED for e in scanner.matches(regex)]


def fallback_facts(scanner: Scanner) -> list[tuple[str, str, Line]]:
    """The only installed framework is the one in use, unless a log shows another."""
    builds: list[tuple[Line, Fields]] = scanner.matches(_BUILD)
    is_alone = len({fields["framework"] for _, fields in builds}) == 1
    return [("framework", builds[0][1]["framework"], builds[0][0])] if is_alone else []


def saw_no_gpu(scanner: Scanner) -> bool:
    """Then an empty list of GPUs is the right answer, and no symptom."""
    return bool(scanner.matches(NO_GPU))


def outcomes(fatal_lines: list[Line], events: Callable[[Kind], list[Event]]) -> list[Event]:
    """The lines that show how a run went, which says more than an inspection can."""
    kinds: list[Kind] = ["progress", "gpu-ready", "gpu-none"]
    lines = [*fatal_lines, *(event.line for kind in kinds for event in events(kind))]
    return [Event(line, {}) for line in lines]
