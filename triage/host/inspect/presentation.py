"""Doctor's report, followed by the lines that it rests on."""

import json
import re
import textwrap
from dataclasses import replace

from triage.host.inspect.doctor import written
from triage.parsing.doctor import HEADING
from triage.reading.decoration import inert
from triage.render.markdown import fenced, prose, to_markdown
from triage.report import Report

_SEEN = "What doctor saw:"
_AMISS = re.compile(
    r" cannot (?:be imported|use the GPU) |damaged library|' not found"
    r"|^import \S+ fails|^GPU test: \S+ (?!computes)"
)
Outputs = dict[str, str]


def doctor_json(report: Report, lines: list[str], outputs: Outputs) -> str:
    extra = {"observations": lines, "test_outputs": outputs}
    return json.dumps(json.loads(report.to_json()) | extra, indent=2)


def doctor_markdown(report: Report, lines: list[str], outputs: Outputs) -> str:
    if report.findings:
        answer = [to_markdown(without_facts(report))]
    else:
        headline, *paragraphs = without_finding(lines)
        answer = [f"### {headline}", *map(prose, paragraphs)]
    printed = (fenced(text.splitlines()) for text in outputs.values())
    return "\n\n".join([f"## {HEADING}", *answer, _SEEN, fenced(written(lines)), *printed])


def text_without_finding(lines: list[str], *, in_kernel: bool = False) -> str:
    paragraphs = without_finding(lines)
    if in_kernel:  # it runs no script, and has only its own Python
        kept = (each for each in paragraphs if not re.search("`triage run |--python PATH", each))
        paragraphs = [each.replace("`triage doctor", "`%triage doctor") for each in kept]
    return "\n\n".join(textwrap.fill(inert(each), 100) for each in paragraphs)


def observations_text(lines: list[str], outputs: Outputs) -> str:
    printed = (f"\n{text}" for text in outputs.values())
    return "\n".join([_SEEN, *written(lines), *printed])


def without_facts(report: Report) -> Report:
    """The lines below the report state them already."""
    return replace(report, environment={})


def without_finding(lines: list[str]) -> list[str]:
    """A headline and its paragraphs."""
    if broken := list(filter(_AMISS.search, lines)):
        return ["Something is wrong, and no known cause explains it", f"{'; '.join(broken)}."]
    return ["This environment looks healthy", *_all_clear(lines)]


def _all_clear(lines: list[str]) -> list[str]:
    """What was checked, and what to do next."""
    text = "\n".join(lines)
    builds = ", ".join(re.findall(r"(?m)^build ([^:]+):", text))
    if builds:
        said = [f"Doctor checked {builds} and this machine, and every package's requirements."]
    else:
        said = ["Doctor checked every package's requirements, and this machine."]
        said.append("This Python has no TensorFlow, PyTorch or JAX.")
    if tested := re.search(r"(?m)^import test: ([1-9]\d*)", text):
        said.append(f"Every import that it tried works ({tested[1]}).")
    if computed := re.findall(r"(?m)^GPU test: (\S+) computes", text):
        said.append(f"The GPU computes in {', '.join(computed)}.")
    if builds and "GPUs: none" in lines:
        said.append("It sees no GPU, so programs run on the CPU.")
    notes = [f"N{line[1:]}." for line in lines if line.startswith("note: ")]
    if "\nimport test: " in text:
        advice = ["If a program fails all the same: `triage run -- python your_script.py`"]
    else:
        advice = ["Nothing was imported. To test the imports and the GPU: `triage doctor --import`"]
    if not builds:
        advice.append("To check another environment: `triage doctor --python PATH`")
    return [" ".join(said), *notes, *advice]
