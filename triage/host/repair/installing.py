"""Carries out a plan with the project's own installer, which reads its own settings."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from triage.errors import InputError
from triage.host.console import run, say
from triage.host.inspect.imports import imported_by
from triage.host.inspect.project import Project
from triage.host.repair.conda import Conda
from triage.host.repair.environment import Environment
from triage.host.repair.plans import Plan
from triage.host.repair.resolver import find_uv
from triage.projects.locks import read_lock
from triage.projects.source import Source


@dataclass
class Installer:
    environment: Environment
    project: Project
    scratch: Path
    lock: tuple[int, ...]

    def check(self) -> None:
        if self.project.installer == "poetry" and not shutil.which("poetry"):
            raise InputError(
                f"{self.project.folder} is a Poetry project, but poetry is not on PATH"
            )

    def apply(self, plan: Plan) -> str | None:
        """Returns the installer's last words if it fails."""
        if self.project.installer == "conda":
            plan = self._left_by_conda(plan)
        commands = self._commands(plan)
        if self.project.installer == "uv-project":
            commands = chain(commands, self._locking_of_strays(plan, self._locked()))
        return next(filter(None, map(self._run, commands)), None)

    def _locking_of_strays(self, plan: Plan, locked_before: set[str]) -> Iterator[list[str]]:
        """A release may use a package without requiring it, and the next sync would remove that."""
        installed, locked = self.environment.read(), self._locked()
        new = {each.package for each in plan.changes if not each.before}
        strays = ((locked_before | new) - locked) & set(installed.versions)
        users = [each.package for each in plan.changes if each.after and each.package in locked]
        scripts = {module.partition(".")[0] for module in imported_by(self.project.folder)}
        used = [
            name
            for name in sorted(strays)
            for module in installed.modules(name)[:1]
            if module in scripts or any(installed.imports(user, module) for user in users)
        ]
        if used:
            say(f"  pyproject.toml also gains {', '.join(used)}, which a sync would remove.")
            kept = (f"--upgrade-package={name}=={installed.versions[name]}" for name in used)
            yield [find_uv(), "add", "--frozen", *used]
            yield [find_uv(), "lock", *kept, "--python", str(self.environment.python)]

    def _locked(self) -> set[str]:
        """Without the project's own packages, whose names `uv add` would seek in an index."""
        lock = read_lock(Source.read(self.project.files[-1]))
        return {each.name for group in lock.groups for each in group.entries}

    def _run(self, command: list[str]) -> str | None:
        environ, folder = self.environment.environ, self.project.folder
        done = run("installing", command, environ, folder=folder, inherit=self.lock)
        words = " ".join(done.output.split())[-400:] or f"{command[0]} failed"
        return words if done.status else None

    def _left_by_conda(self, plan: Plan) -> Plan:
        """conda changes what it installed, and pip the rest."""
        conda, installed = Conda(self.environment), self.environment.read()
        own = {
            each.package: each.after
            for each in plan.changes
            if each.before and each.after and each.after != each.before
            if installed.is_condas(each.package)
        }
        if not own:
            return plan
        if not conda.program or self._run(conda.command(own)):
            say(f"  conda cannot supply {', '.join(own)}, so pip does.")
            return plan
        return replace(plan, changes=[each for each in plan.changes if each.package not in own])

    def _commands(self, plan: Plan) -> Iterator[list[str]]:
        installer, python = self.project.installer, str(self.environment.python)
        exact = [f"{each.package}=={each.after}" for each in plan.changes if each.after]
        again = [f"{c.package}=={c.after}" for c in plan.changes if c.before == c.after]
        if gone := [each.package for each in plan.changes if not each.after]:
            yield [*self._pip("uninstall"), *gone]
        if installer == "uv-project" and exact != again:
            locking = ["add", "--no-sync", *plan.recorded] if plan.recorded else ["lock"]
            moves = (word for pin in exact for word in ("--upgrade-package", pin))
            yield [find_uv(), *locking, *moves, "--python", python]
            # Without --inexact, uv would remove whatever the project does not list.
            yield [find_uv(), "sync", "--inexact", "--no-install-project", "--python", python]
        if installer == "poetry" and exact != again:
            yield ["poetry", "add", "--no-interaction", *plan.recorded]
        if exact != again:
            yield [*self._pip("install"), "--no-deps", "-r", self._listed(exact)]
        if again:
            yield [
                *self._pip("install"),
                "--no-deps",
                "--force-reinstall",
                "-r",
                self._listed(again),
            ]

    def _pip(self, verb: str) -> list[str]:
        python = str(self.environment.python)
        if self.project.uses_pip and "pip" in self.environment.read().versions:
            return [python, "-m", "pip", verb, "--no-compile" if verb == "install" else "--yes"]
        return [find_uv(), "pip", verb, "--python", python]

    def _listed(self, pins: list[str]) -> str:
        """In a file, since an index's address may hold a password."""
        path = self.scratch / "install.txt"
        path.write_text("\n".join([*self.project.sources, *pins]) + "\n", encoding="utf-8")
        return str(path)
