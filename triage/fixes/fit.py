"""The check that every fix passes before it is shown: it must not contradict the report."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, lru_cache

from triage.fixes.commands import manager_of, walk
from triage.fixes.installers import PROJECTS, name_of
from triage.fixes.setup import Setup
from triage.fixes.situation import Situation
from triage.fixes.steps import Install, Run, SetVariable, Step
from triage.parsing.ranges import are_disjoint
from triage.report import Fix
from triage.rules.schema import Table
from triage.rules.tables import could_fit, fits, numbers
from triage.search.prefilter import compiled


@dataclass
class FitCheck:
    situation: Situation
    tables: Mapping[str, Table]
    family: str
    frameworks: set[str]
    """Those that advice may be about."""

    def objection(self, fix: Fix, steps: list[Step]) -> str | None:
        """Why the fix must not be shown, in words that follow "it"."""
        return next(self._objections(fix, steps), None)

    def broken_pin(self, steps: list[Step]) -> str | None:
        """A requirement of the project that the steps would leave unmet."""
        for step in steps:
            for requirement in step.requirements if isinstance(step, Install) else ():
                for pin in self.situation.setup.pins:
                    if _breaks(requirement, pin, upgrade=getattr(step, "upgrade", False)):
                        return pin
        return None

    def suits(self, check: str, steps: list[Step]) -> bool:
        *_, (_, setup) = walk([*steps, Run("#")], self.situation.setup)
        foreign = self.situation.frameworks_in(check) - self.frameworks
        return not foreign and not self._is_for_another_system(check, setup)

    def _objections(self, fix: Fix, steps: list[Step]) -> Iterator[str]:
        situation = self.situation
        named = situation.frameworks_in("\n".join(fix.commands))
        if not named and fix.summary.startswith("For "):
            named = situation.frameworks_in(fix.summary.partition(",")[0])
        if named and not named & self.frameworks:
            yield "is for another framework"
        here = situation.setup
        for command, (_, setup) in zip(
            fix.commands, walk(map(Run, fix.commands), here), strict=True
        ):
            if self._is_for_another_system(command, setup):
                yield "is for another system"
            traits = traits_of(command, self.tables["command"])
            if any("hides_gpu" in each for each in traits) and situation.wants_gpu(self.family):
                yield "would give up the GPU"
        for step, setup in walk(steps, here):
            if isinstance(step, Install) and setup.python and not (step.index or step.find_links):
                for requirement in step.requirements:
                    if not can_install(requirement, setup.python):
                        yield f"needs `{requirement}`, which has no wheel for Python {setup.python}"
        changes = [step for step in steps if not (isinstance(step, Run) and step.command[0] == "#")]
        if changes and all(_is_so(step, situation) for step in changes):
            yield "is already in place"
        if (
            changes
            and situation.tried
            and all(_was_tried(step, situation.tried) for step in changes)
        ):
            yield "has been tried"
        # Only the first step: after another, the folder may be there.
        value = changes[0].value if changes and isinstance(changes[0], SetVariable) else None
        if value and value[0] == "/" and value in situation.absent_folders:
            yield "points at a folder that does not exist"

    def _is_for_another_system(self, command: str, setup: Setup) -> bool:
        return any(
            (setup.os and setup.os not in traits.get("os", setup.os))
            or (setup.distro and manager_of(setup) != traits.get("manager", manager_of(setup)))
            or (self._vendor and self._vendor != traits.get("vendor", self._vendor))
            or ("needs_conda" in traits and self._lacks_conda(setup))
            or ("tool" in traits and not self.situation.speaks_of(traits["tool"]))
            or ("not_with" in traits and self._is_ruled_out(traits))
            for traits in traits_of(command, self.tables["command"])
        )

    def _is_ruled_out(self, traits: dict[str, str]) -> bool:
        speaks_of = self.situation.speaks_of
        is_allowed = "but_with" in traits and speaks_of(traits["but_with"])
        return speaks_of(traits["not_with"]) and not is_allowed

    @cached_property
    def _vendor(self) -> str | None:
        """Only if a card shows it: a wheel for the other vendor talks of that vendor."""
        facts = self.situation.scope.facts
        is_sure = ("gpu" in facts or "gfx" in facts) and not self.situation.has_both_vendors
        return facts.get("vendor") if is_sure else None

    def _lacks_conda(self, setup: Setup) -> bool:
        is_other = setup.installer in ("uv", "embedded", *PROJECTS) or self.situation.speaks_of(
            "other_python"
        )
        is_new = setup.installer != self.situation.setup.installer
        return is_other and not is_new and "conda" not in self.situation.scope.facts


@lru_cache(maxsize=2048)
def traits_of(command: str, table: Table) -> list[dict[str, str]]:
    """The rows of the table `command` that apply."""
    code = command.partition("  # ")[0]
    found = [
        row
        for regex, row in table.rows.items()
        if could_fit(table, regex, code) and compiled(regex).search(code)
    ]
    return [row for row in found if "hides_gpu" in row] if command[:1] == "#" else found


@lru_cache(maxsize=1024)
def can_install(requirement: str, python: str) -> bool:
    """False only if the index has releases that meet it, and none has a wheel for this Python."""
    name = name_of(requirement)
    specifier = re.sub(r"^\[.*?\]", "", requirement[len(name) :])
    if not specifier:
        return True
    from triage.fixes import index
    from triage.fixes.target import ARCHES, SYSTEMS, Target

    if name not in index.packages():
        return True
    minor = ".".join(python.split(".")[:2])
    targets = [Target(minor, os, arch) for os in SYSTEMS for arch in set(ARCHES.values())]
    try:
        meeting = [each for each in index.releases(name) if index.allows(specifier, each.version)]
        return (
            numbers(minor) < (3, 6)
            or not meeting
            or any(t.installs(each) for each in meeting for t in targets)
        )
    except ValueError:  # not a specifier
        return True


def _breaks(requirement: str, pin: str, *, upgrade: bool) -> bool:
    name = name_of(requirement)
    if not name or name != name_of(pin):
        return False
    wanted, pinned = (re.sub(r"^\[.*?\]", "", each[len(name) :]) for each in (requirement, pin))
    return are_disjoint(wanted, pinned) if wanted else upgrade and pinned.startswith("==")


def _is_so(step: Step, situation: Situation) -> bool:
    setup = situation.setup
    if not isinstance(step, Install) or step != Install(step.requirements) or not step.requirements:
        return False
    for requirement in step.requirements:
        name = name_of(requirement)
        version, specifier = setup.installed.get(name, ""), requirement[len(name) :]
        if name in situation.package_folders and _has_no_older_wheel(name, specifier, setup.python):
            continue
        # A short version such as 2.17 may be any of its patch releases.
        if not (specifier and version.count(".") >= 2 and fits(version, specifier)):
            return False
    return True


def _has_no_older_wheel(name: str, specifier: str, python: str | None) -> bool:
    """Whatever release this Python has installed then meets the lower bound."""
    bound = re.fullmatch(r">=([\d.]+)", specifier)
    return bool(bound and python and not can_install(f"{name}<{bound[1]}", python))


def _was_tried(step: Step, told: str) -> bool:
    told = re.sub(r"""["'`\]]""", "", told)
    if isinstance(step, SetVariable) and step.value:
        return bool(re.search(rf"{step.name} ?(?:[=:]|to) ?{re.escape(step.value)}(?!\.?\w)", told))
    if isinstance(step, Install) and step.requirements and not (step.index or step.reinstall):
        flag = r"(?=.*(?:--upgrade|-U)\b)" if step.upgrade else ""
        wanted = (re.escape(each.replace("]", "")) for each in step.requirements)
        needs = "".join(rf"(?=.* {each}(?![\w<>=\[-]|\.\d))" for each in wanted)
        is_exact = step.upgrade or any(name_of(each) != each for each in step.requirements)
        return is_exact and bool(re.search(rf"\b(?:install|add){flag}{needs}", told))
    return isinstance(step, Run) and " " in step.command and step.command in told
