"""How a backlog's issues are analysed. The analyser is loaded only in a process that uses it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from triage import __version__
from triage.backlog.store import Result, Stored
from triage.github.config import Config

if TYPE_CHECKING:
    from triage.github.project import ProjectAnalyser


@dataclass
class Method:
    config: Config
    pattern_folders: tuple[Path, ...]
    """Those beside the settings' own."""
    with_attachments: bool

    @cached_property
    def analyser(self) -> "ProjectAnalyser":
        from triage.github.project import ProjectAnalyser

        return ProjectAnalyser(self.config, self.pattern_folders)

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(f"{__version__} {self.analyser.digest}".encode()).hexdigest()[:16]

    def results(self, batch: list[Stored]) -> list[Result]:
        from triage.backlog.judging import judged

        return judged(batch, self.analyser, self.fingerprint, self.with_attachments)

    def __reduce__(self) -> tuple[object, ...]:
        """A worker that is no fork builds an analyser of its own."""
        return Method, (self.config, self.pattern_folders, self.with_attachments)
