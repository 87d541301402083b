"""The steps that take a set-up to a solution, naming no more than the installer needs to hear."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from triage.fixes.builds import AMD_OWN, Build
from triage.fixes.goals import Plan
from triage.fixes.index import Release, allows, base, is_framework, packages, set_of
from triage.fixes.needs import Need
from triage.fixes.obstacles import pythons_for, span
from triage.fixes.problem import Problem
from triage.fixes.resolving import Solution
from triage.fixes.steps import Install, NewEnvironment, Remove, Step
from triage.fixes.target import PYTHONS, USUAL_PYTHONS
from triage.rules.tables import numbers


@dataclass
class Moves:
    problem: Problem
    solution: Solution

    def plan(self) -> Plan:
        shown = [*(n.name for n in self.problem.wanted), *self._named]
        versions = {n: str(self.solution[n].version) for n in shown if n in self.solution}
        assumptions = tuple(dict.fromkeys(self._assumptions()))
        summary = self.problem.request.summary
        return Plan(True, versions, tuple(self._steps()), assumptions, summary=summary)

    @cached_property
    def _named(self) -> dict[str, Need]:
        """What moves, and then the neighbours that the installer must keep working."""
        wanted = [need.name for need in self.problem.wanted if need.name in self.solution]
        order = dict.fromkeys([*wanted, *(name for name in packages() if name in self.solution)])
        moving = [name for name in order if self._moves(name)]
        named = {name: self._requirement(name) for name in moving}
        for name in order:
            if name not in named and self._is_neighbour(name, moving):
                named[name] = Need(name, self._as_installed(name))
        return named

    def _moves(self, name: str) -> bool:
        problem, release = self.problem, self.solution[name]
        if self._changes_build(name):
            return True
        if problem.stays(release):
            asked = (need for need in problem.wanted if need.name == name)
            return any(need.extras for need in asked) or self._is_only_presumed(name)
        is_root = any(need.name == name for need in problem.roots)
        if name in problem.installed and not problem.installed[name] and not problem.is_fresh:
            is_root = any(need.name == name for need in problem.wanted)
        return is_root or self._needs_telling(name)

    def _is_only_presumed(self, name: str) -> bool:
        """A stated "2.15" counts as the last 2.15, but an earlier one may miss the goal."""
        stated = self.problem.setup.installed[name]
        asked = (need.specifier for need in self.problem.wanted if need.name == name)
        return len(numbers(stated)) == 2 and not all(
            allows(specifier, Version(".".join(map(str, numbers(stated))))) for specifier in asked
        )

    def _changes_build(self, name: str) -> bool:
        framework = self.problem.variant(set_of(name))
        if framework not in self.problem.request.on_gpu:
            return False
        if framework != "torch":
            return name == framework
        is_same = self.problem.installed_tag("torch") == self._build(name).tag
        return not (is_same and self.problem.stays(self.solution["torch"]))

    def _needs_telling(self, name: str) -> bool:
        """Whether an installer, which sees only what is declared, would get it wrong."""
        needs = [need for _, need in self._needs_on(name)]
        declared = [need.specifier for need in needs if need.is_declared]
        if not declared:
            return bool(needs)
        newest = self._newest(name, declared)
        return not all(allows(need.specifier, newest.version) for need in needs)

    def _is_neighbour(self, name: str, moving: list[str]) -> bool:
        if name not in self.problem.installed:
            return False
        if moving and not self.solution[name].date:
            # We do not know what it needs, but the installer does. One that predates the index
            # is more likely a misreading, which would make the whole command fail.
            return self.solution[name].version > self.problem.known(base(name))[-1].version
        uses = {need.name for need in self.problem.needs(self.solution[name])}
        is_used = any(user.name in moving for user, _ in self._needs_on(name))
        if is_framework(name):
            return is_used or not uses.isdisjoint(moving)
        # A package that another brings along is safe once that one is named.
        is_brought = any(need.is_declared for _, need in self._needs_on(name))
        return not is_brought and not uses.isdisjoint(moving)

    def _as_installed(self, name: str) -> str:
        release = self.problem.installed[name]
        if not release:
            return ""
        stated = self.problem.setup.installed
        given = numbers(stated[name] or stated[base(name)])
        is_short = len(given) < len(release.version.release)
        return f"=={'.'.join(map(str, given))}.*" if is_short else f"=={release.version}"

    def _requirement(self, name: str) -> Need:
        problem, release = self.problem, self.solution[name]
        extras = problem.extras(release)
        if name == "torchvision" and self._build(name).extra:
            extras.append(self._build(name).extra)
        if self._build(name).tag == AMD_OWN:
            # AMD numbers the companions' patch releases in its own way.
            minor = f"=={release.version.major}.{release.version.minor}.*"
            return Need(name, minor, tuple(extras))
        framework = problem.variant(set_of(name))
        follows = (
            framework in self.solution and problem.current(framework) is self.solution[framework]
        )
        # Each tensorflow-rocm is for one ROCm, which an installer cannot see.
        is_for_one_rocm = name == "tensorflow-rocm" and (
            problem.setup.rocm or name in problem.request.on_gpu
        )
        is_amds = is_for_one_rocm or self._build(name).find_links
        is_tied = follows or problem.current(name) is release or is_amds
        if problem.request.is_exact or (is_tied and not self._is_only_presumed_stay(release)):
            return Need(name, f"=={release.version}", tuple(extras))
        bounds = [need.specifier for need in problem.roots if need.name == name]
        for user, need in self._needs_on(name):
            is_settled = problem.current(user.name) is user
            if is_settled or (not need.is_declared and self._is_certain(user)):
                bounds.append(need.specifier)
        declared = [n.specifier for _, n in self._needs_on(name) if n.is_declared]
        current = problem.installed.get(name)
        is_still_allowed = current and all(allows(each, current.version) for each in bounds)
        if current and is_still_allowed and release.version > current.version:
            bounds.append(f">{current.version}")
            is_still_allowed = False
        if is_still_allowed or self._newest(name, bounds + declared) is not release:
            bounds.append(f"<={release.version}")
        return Need(name, _tightest(bounds, release.version), tuple(extras))

    def _is_only_presumed_stay(self, release: Release) -> bool:
        return self.problem.stays(release) and self._is_only_presumed(release.name)

    def _is_certain(self, release: Release) -> bool:
        """False for a package of unknown version, whose release is only our guess."""
        problem = self.problem
        is_unknown = release.name in problem.installed and not problem.installed[release.name]
        return not is_unknown or any(need.name == release.name for need in problem.wanted)

    def _newest(self, name: str, specifiers: list[str]) -> Release:
        offered = filter(self.problem.target.installs, self.problem.known(name))
        allowed = (r for r in offered if all(allows(each, r.version) for each in specifiers))
        return next(allowed, self.solution[name])

    def _needs_on(self, name: str) -> list[tuple[Release, Need]]:
        users = self.solution.values()
        return [(u, need) for u in users for need in self.problem.needs(u) if need.name == name]

    def _build(self, name: str) -> Build:
        """PyTorch's companions come from the same index as it does."""
        release = self.solution.get("torch" if set_of(name) == "torch" else name)
        build = self.problem.build(release) if release else None
        return build if isinstance(build, Build) else Build()

    def _steps(self) -> Iterator[Step]:
        problem = self.problem
        if problem.is_fresh:
            yield NewEnvironment(problem.target.python)
        elif gone := [*problem.replaced, *self._left_broken(), *self._to_swap()]:
            yield Remove(tuple(gone))
        groups: dict[Install, list[str]] = {}
        for name, need in self._named.items():
            build = self._build(name)
            kind = Install((), build.index, upgrade=problem.request.upgrade)
            kind = replace(kind, no_deps=self._would_overwrite_variant(name))
            groups.setdefault(kind, []).append(str(need))
        # An install that only names neighbours would do nothing.
        moving = {str(need) for name, need in self._named.items() if self._moves(name)}
        groups = {kind: each for kind, each in groups.items() if not moving.isdisjoint(each)}
        if others := self._not_indexed():
            groups.setdefault(Install((), upgrade=problem.request.upgrade), []).extend(others)
        links = next(filter(None, (self._build(name).find_links for name in self._named)), None)
        # A special build goes first, or the rest would bring the default one.
        for kind in sorted(groups, key=lambda kind: (not kind.index, kind.no_deps)):
            is_plain = not (kind.index or kind.no_deps)
            yield replace(
                kind, requirements=tuple(groups[kind]), find_links=links if is_plain else None
            )
        yield from dict.fromkeys(filter(None, (self._build(n).variable for n in self._named)))

    def _left_broken(self) -> list[str]:
        """Variants share files, so removing one breaks another that may be there already."""
        unsure = {base(n) for n in self.problem.replaced if not self.problem.setup.installed.get(n)}
        return [name for name in self._named if base(name) in unsure]

    def _to_swap(self) -> list[str]:
        """An installer takes two builds of one PyTorch version for the same thing."""
        swapped = (n for n in self._named if set_of(n) == "torch" and self._changes_build(n))
        return [name for name in swapped if name in self.problem.installed]

    def _would_overwrite_variant(self, name: str) -> bool:
        """tf-keras asks for `tensorflow`, which would land on top of tensorflow-rocm."""
        needs = self.problem.needs(self.solution[name])
        is_companion = set_of(name) and not is_framework(name)
        return bool(is_companion) and any(n.is_declared and base(n.name) != n.name for n in needs)

    def _not_indexed(self) -> list[str]:
        needs = [*self.problem.wanted, *(self.problem.pins if self.problem.is_fresh else [])]
        return [str(need) for need in needs if need.name not in packages()]

    def _assumptions(self) -> Iterator[str]:
        problem = self.problem
        yield from problem.request.assumptions
        for name in self._named:
            yield from self._build(name).assumptions
        if problem.request.is_exact and (others := self._not_indexed()):
            yield f"The installer finds a fitting {', '.join(others)}, which triage does not know."
        if problem.is_fresh:
            return
        if not problem.setup.python and (pythons := self._pythons()):
            yield f"Python is {span(pythons)}."
        if problem.request.is_exact and not problem.setup.vendor:
            yield "No GPU is needed, since none was named."
        has_build = any(self._build(name) != Build() for name in self._named)
        if not problem.setup.os and (has_build or problem.request.is_exact):
            yield f"The system is {problem.target.platform}."

    def _pythons(self) -> list[str]:
        """Those that the commands work on, unless that is all that the set-up could be."""
        problem = self.problem
        if problem.request.is_exact:
            return [problem.target.python]
        likely = set(USUAL_PYTHONS)
        for release in filter(None, problem.installed.values()):
            likely &= set(pythons_for(problem, [release]) or PYTHONS)
        working = set(PYTHONS)
        for name, need in self._named.items():
            allowed = [r for r in problem.known(name) if allows(need.specifier, r.version)]
            working &= set(pythons_for(problem, allowed) or PYTHONS)
        return [] if likely <= working else list(working & likely or working)


def _tightest(specifiers: list[str], chosen: Version) -> str:
    """One lower and one upper bound that say what all the specifiers do."""
    clauses = [clause for each in specifiers for clause in SpecifierSet(each)]
    is_pinned = any(c.operator == "==" and not c.version.endswith("*") for c in clauses)
    if is_pinned or {f">={chosen}", f"<={chosen}"} <= set(map(str, clauses)):
        return f"=={chosen}"
    lower = [c for c in clauses if c.operator in (">", ">=")]
    upper = [c for c in clauses if c.operator in ("<", "<=")]
    others = [str(c) for c in clauses if c.operator in ("==", "~=")]
    gaps = [str(c) for c in clauses if c.operator == "!=" and _is_above(c.version, chosen)]
    bounds = [
        *sorted(lower, key=lambda c: (Version(c.version), c.operator == ">"))[-1:],
        *sorted(upper, key=lambda c: (Version(c.version), c.operator == "<="))[:1],
    ]
    return ",".join(dict.fromkeys([*others, *map(str, bounds), *gaps]))


def _is_above(version: str, chosen: Version) -> bool:
    return numbers(version) > chosen.release
