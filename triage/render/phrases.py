"""Wording that the formats share."""

import re

from triage.report import Finding, Fix, Harmless, Report

_LOGGER_PREFIX = re.compile(r"^.{0,200}?\.(?:cc|cpp|h):\d+\] ")
_CONDITIONAL = re.compile(r"(?:If|For|On|With|Without|When|Unless|In)\b|.*\bAssum")
_THREAD_OR_CODE = re.compile(
    r"/(?:issues|pull|discussions|questions)/|/blob/(?!.*\.(?:md|rst))|//(?:discuss|forums?)\."
)
_PACKAGES = {
    "tensorflow": "TensorFlow", "keras": "Keras", "torch": "PyTorch", "torchvision": "torchvision",
    "jax": "JAX", "jaxlib": "jaxlib", "numpy": "NumPy", "protobuf": "protobuf", "python": "Python",
}  # fmt: skip
_TOOLS = {
    "cuda": "CUDA", "cudnn": "cuDNN", "rocm": "ROCm", "driver": "driver", "gcc": "GCC",
    "bazel": "Bazel",
}  # fmt: skip
_PLACES = {"wsl": "under WSL", "container": "in a container", "colab": "in Colab"}
_SYSTEMS = {
    "macos": "macOS", "rhel": "RHEL", "centos": "CentOS", "opensuse": "openSUSE",
    "amzn": "Amazon Linux",
}  # fmt: skip


def headline_without_finding(report: Report) -> str:
    if report.verdict == "harmless" and not report.harmless:  # of `triage check`
        return "No fault found"
    if report.verdict == "harmless":
        return "Nothing failed: this text holds only known noise"
    if report.fatal_line:
        return "The run failed, and no known cause explains it"
    return "No known failure in this text"


def extent(finding: Finding) -> str:
    """How widely it occurred, if more than once."""
    at_least = "at least " * finding.is_undercounted
    if finding.workers > 1:
        return f"on {at_least}{finding.workers:,} workers"
    return f"{at_least}{finding.count:,} times" if finding.count > 1 else ""


def harmless_name(harmless: Harmless) -> str:
    return harmless.title + (f" ({harmless.count:,} times)" if harmless.count > 1 else "")


def short_quote(text: str, limit: int = 400) -> str:
    text = _LOGGER_PREFIX.sub("... ", text)
    return text if len(text) <= limit else text[:limit] + "..."


def fixes_shown(finding: Finding) -> list[Fix]:
    """The best fix, and the next one if the facts do not decide between them."""
    best = finding.fixes[:2]
    is_open = finding.certainty == "suspected" or any(
        _CONDITIONAL.match(f.summary) for f in best[:1]
    )
    return best if is_open else best[:1]


def documentation(finding: Finding) -> list[str]:
    """Other people's threads and source files stay in the JSON and in `patterns show`."""
    return [address for address in finding.references if not _THREAD_OR_CODE.search(address)][:2]


def environment_line(report: Report) -> str:
    """Such as "TensorFlow 2.15 and Python 3.11, on Ubuntu, with RTX 3060 and CUDA 12.2"."""
    facts = {name: value for name, value in report.environment.items() if isinstance(value, str)}
    names = _PACKAGES | {"tensorflow": facts.get("tf_package", "TensorFlow")}
    software = [f"{label} {facts[name]}" for name, label in names.items() if name in facts]
    system = facts.get("distro") or facts.get("os")
    where = [f"on {_SYSTEMS.get(system, system.title())}"] if system else []
    where += [words for name, words in _PLACES.items() if name in facts]
    hardware = list(report.environment.get("gpus", [])) or [facts.get("gfx", "")]
    hardware += [f"{label} {facts[name]}" for name, label in _TOOLS.items() if name in facts]
    equipment = _listed(list(filter(None, hardware)))
    parts = [_listed(software), " ".join(where)]
    return ", ".join(filter(None, [*parts, "with " * bool(equipment and any(parts)) + equipment]))


def _listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
