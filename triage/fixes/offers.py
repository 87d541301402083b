"""Works out which of a cause's fixes to offer, and words them for this set-up."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from triage.fixes.commands import NoCommand, render, render_check
from triage.fixes.fit import FitCheck, traits_of
from triage.fixes.goals import Goal, Gpu, Match, Plan, Provide, Require, Upgrade
from triage.fixes.neighbours import fitted
from triage.fixes.reading import meaning, read_step
from triage.fixes.remarks import amd_targets, applying, remarks
from triage.fixes.setup import Setup
from triage.fixes.shells import comment, shell_of
from triage.fixes.situation import Situation
from triage.fixes.steps import Run, Step, SystemPackage
from triage.report import Finding, Fix
from triage.rules.rulebook import Rulebook
from triage.rules.schema import Advice, FixTemplate
from triage.rules.scope import Scope

MAX_FIXES = 3
_NEXT = "Run `triage doctor` where it fails: with the machine's facts, another fix may apply."


class StepwiseFix(Fix):
    """Keeps its steps for `triage fix`. They are no field, and so no part of a report."""

    steps: Sequence[Step] = ()


@dataclass
class _Offer:
    fixes: list[Fix] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    objections: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    against_pins: list[Fix] = field(default_factory=list)


@dataclass
class Adviser:
    rulebook: Rulebook
    situation: Situation
    _limits_said: set[str] = field(default_factory=set, init=False)

    def add_fixes(self, finding: Finding, advice: Advice, scope: Scope) -> list[str]:
        """Returns next steps: what clashes, and what to do when no fix fits."""
        finding.explanation = " ".join([*self._limits(finding, scope), finding.explanation])
        assumed = scope.prose("{{framework}}") if self.situation.may_use_a_framework else ""
        named = f"{finding.id} {finding.title} {assumed or ''}"
        offer = self._offer(finding, advice, scope, self.situation.frameworks_in(named))
        finding.fixes = offer.fixes
        finding.references = list(dict.fromkeys(finding.references + offer.references))
        if offer.fixes:
            return offer.clashes
        why = f": the usual one {offer.objections[0]}" if offer.objections else ""
        return [*offer.clashes, f"No known fix fits this set-up{why}.", _NEXT]

    def _limits(self, finding: Finding, scope: Scope) -> list[str]:
        """What may defeat any fix, such as an unsupported card. A report says each once."""
        parsed = self.situation.parsed
        values = {"cause": finding.id, "family": finding.family}
        if scope.get("gfx"):
            values["targets"] = str(len(amd_targets(parsed, scope)))
        scope = scope.having({**scope.fields, **values}, scope.aliases)
        found = remarks(self.rulebook.advice.limit, parsed, scope)
        limits = [each for each in found if each not in self._limits_said]
        self._limits_said.update(limits)
        return limits

    def _offer(self, finding: Finding, advice: Advice, scope: Scope, implied: set[str]) -> _Offer:
        facts = dict(scope.facts)
        if len(implied) == 1:
            facts.setdefault("framework", min(implied))
        if self.situation.setup.os:
            facts["os"] = self.situation.setup.os
        scope = replace(scope, facts=facts)
        frameworks = self.situation.frameworks or implied
        check = FitCheck(self.situation, self.rulebook.tables, finding.family, frameworks)
        offer = _Offer()
        for template, references in self._templates(advice.fix, scope, []):
            fix = self._fix(template, scope, check, offer)
            if fix and not any(_is_same(fix, other) for other in offer.fixes):
                offer.fixes.append(fix)
                offer.references += references
                if len(offer.fixes) == MAX_FIXES:
                    break
        offer.fixes = [*offer.fixes, *offer.against_pins][:MAX_FIXES]
        return offer

    def _templates(
        self, templates: list[FixTemplate], scope: Scope, references: list[str]
    ) -> Iterator[tuple[FixTemplate, list[str]]]:
        for template in templates:
            if not applying(template, self.situation.parsed, scope):
                continue
            if template.use:
                shared = self.rulebook.fix_lists[template.use]
                yield from self._templates(shared.fix, scope, references + shared.references)
            else:
                yield template, references

    def _fix(
        self, template: FixTemplate, scope: Scope, check: FitCheck, offer: _Offer
    ) -> Fix | None:
        summary = scope.prose(template.summary)
        lines = _filled(template.commands or template.steps, scope)
        if summary is None or lines is None:
            return None
        try:
            steps = list(map(meaning if template.commands else read_step, lines))
        except ValueError:  # a value was not what its step takes
            return None
        if template.goal:
            plan = self._plan(template, scope)
            if plan and not plan.fits and template.upgrade:
                return None  # there is nothing newer to move to
            if plan and not plan.fits and not offer.fixes:
                offer.clashes += [each for each in plan.obstacles if each not in offer.clashes]
            if not plan or not (plan.steps or (plan.fits and steps)):
                return None
            steps, summary = [*plan.steps, *steps], _planned_summary(summary, plan)
        fix = StepwiseFix(summary, lines, scope.command(template.check) or "", template.needs_root)
        fix.steps = steps
        if not check.suits(fix.check, steps):
            fix.check = ""
        try:
            if not template.commands:
                self._word(fix, steps)
            objection = check.objection(fix, steps)
        except NoCommand:
            objection = "is for another system"
        if objection:
            offer.objections.append(objection)
        elif pin := check.broken_pin(steps):
            fix.summary += f". This gives up the project's {pin}"
            offer.against_pins.append(fix)
        else:
            return fix
        return None

    def _word(self, fix: Fix, steps: list[Step]) -> None:
        setup = self._in_shell_of(steps)
        fix.commands = render(fitted(steps, setup), setup, self.rulebook.tables)
        fix.check = render_check(fix.check, steps, setup)
        if (shell := shell_of(setup)) != shell_of(self.situation.setup):
            name = "cmd" if shell == "cmd" else "PowerShell"
            fix.commands[:0] = [comment(f"In {name}:", shell)] * (name not in fix.summary)
        if any(isinstance(step, SystemPackage) for step in steps):
            fix.needs_root = any(command.startswith("sudo ") for command in fix.commands)

    def _in_shell_of(self, steps: list[Step]) -> Setup:
        """A command that only one Windows shell runs decides the shell of its whole fix."""
        setup, table = self.situation.setup, self.rulebook.tables["command"]
        commands = (step.command for step in steps if isinstance(step, Run))
        shells = [
            row["shell"] for each in commands for row in traits_of(each, table) if "shell" in row
        ]
        return replace(setup, shell=shells[0]) if shells else setup

    def _plan(self, template: FixTemplate, scope: Scope) -> Plan | None:
        # In quotes, a specifier from the log passes the guard.
        quoted = _filled([f'"{each}"' for each in template.goal], scope)
        if quoted is None:
            return None
        values = [each[1:-1] for each in quoted]
        goal: Goal = Require(tuple(values))
        if template.provide:
            caller = scope.command(f'"{template.caller}"') or ""
            caller = caller.strip('"').partition(" ")[0]
            provider = re.split(r"(?<!^google)\.", values[0])[0] if "." in values[0] else ""
            goal = Provide(provider, values[0], None if caller == "user" else caller or None)
        elif template.upgrade:
            goal = Upgrade(tuple(each.split()[0] for each in values))  # without the table's flags
        elif not template.require:
            goal = Match(values[0]) if template.match else Gpu(values[0])
        from triage.fixes.planner import plan

        return plan(goal, self.situation.setup_for(scope), self.rulebook.tables)


def _filled(templates: list[str], scope: Scope) -> list[str] | None:
    lines = [scope.command(template) for template in templates]
    return None if None in lines else list(filter(None, lines))


def _planned_summary(summary: str, plan: Plan) -> str:
    headline = (summary or plan.summary) if plan.fits else plan.summary or "The nearest that fits"
    assumed = "; ".join(re.sub("^The ", "the ", each).rstrip(".") for each in plan.assumptions)
    return f"{headline.rstrip('.')}. Assumed: {assumed}" if assumed else headline


def _is_same(fix: Fix, other: Fix) -> bool:
    does_something = any(not command.startswith("#") for command in fix.commands)
    return fix.summary == other.summary or (
        does_something and fix.commands == other.commands and "install" in fix.commands[-1]
    )
