"""A repository's `.github/triage.toml`."""

import base64
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any, Literal, get_args
from urllib.parse import quote

from triage import files
from triage.errors import InputError
from triage.report import Family
from triage.strict import Strict

if TYPE_CHECKING:
    from triage.github.client import Client

CONFIG_PATH = ".github/triage.toml"
FAMILIES: tuple[Family, ...] = get_args(Family)
# These may well be the repository's own bugs.
NEVER_ANSWERED = ("model-code", "gpu-misuse", "native-crash")
LABELLED_ONLY = ("api-removed", "source-build")

SYSTEMS = ("linux", "windows", "macos", "wsl")
_DISTROS = (
    "ubuntu",
    "debian",
    "fedora",
    "rhel",
    "centos",
    "rocky",
    "amzn",
    "opensuse",
    "sles",
    "arch",
    "manjaro",
    "nixos",
    "alpine",
    "gentoo",
)

_MAX_LABEL = 50
_MAX_TEXT = 2000
_MAX_PATTERN_FILES = 200

Question = Literal["text", "gpu", "os", "driver", "cuda", "rocm", "python", "framework"]
Versioned = Literal[
    "rocm", "cuda", "cudnn", "driver", "python", "tensorflow", "torch", "jax", "numpy", "gcc"
]


@dataclass(kw_only=True)
class OwnFix(Strict):
    summary: str
    commands: list[str] = field(default_factory=list)
    check: str = ""
    needs_root: bool = False

    def __post_init__(self) -> None:
        _require_text("summary", self.summary)
        if len("".join([*self.commands, self.check])) > _MAX_TEXT:
            raise ValueError(f"commands: longer than {_MAX_TEXT} characters")


@dataclass(kw_only=True)
class Support(Strict):
    """What the project runs on, and what to tell a reporter who has something else."""

    reply: str
    cards: list[str] = field(default_factory=list)
    systems: list[str] = field(default_factory=list)
    versions: dict[Versioned, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        from packaging.specifiers import InvalidSpecifier, SpecifierSet

        _require_text("reply", self.reply)
        if not (self.cards or self.systems or self.versions):
            raise ValueError("give cards, systems or versions")
        if not all(re.search(r"\w", card) for card in self.cards):
            raise ValueError("cards: one has no name")
        # A misspelt name would turn away everyone who has that system.
        known = rf"(?i){'|'.join(SYSTEMS)}|(?:{'|'.join(_DISTROS)})(?: \d+(?:\.\d+)*)?"
        for system in self.systems:
            if not re.fullmatch(known, system):
                raise ValueError(
                    f"systems: {system!r} is none of {', '.join(SYSTEMS + _DISTROS)}. "
                    'A distribution may have a release, as in "ubuntu 24.04"'
                )
        for name, specifier in self.versions.items():
            try:
                SpecifierSet(specifier)
            except InvalidSpecifier:
                raise ValueError(f'versions.{name}: give a range such as ">=6.2,<7"') from None


def _require_text(key: str, text: str) -> None:
    if not 0 < len(text.strip()) <= _MAX_TEXT:
        raise ValueError(f"{key}: give 1 to {_MAX_TEXT} characters")


@dataclass(kw_only=True)
class Config(Strict):
    format: Literal[1] = 1
    label_prefix: str = "cause:"
    labels: dict[Family, str] = field(default_factory=dict)
    opt_out_label: str = "no-triage"
    comment_verdicts: list[Literal["diagnosed", "suspected", "harmless"]] = field(
        default_factory=lambda: ["diagnosed"]
    )
    comment_families: list[Family] = field(
        default_factory=lambda: [f for f in FAMILIES if f not in NEVER_ANSWERED + LABELLED_ONLY]
    )
    ask_when_suspected: bool = False
    footer: str = ""
    patterns: str = ""
    """Once loaded, a folder on this machine."""
    mute: list[str] = field(default_factory=list)
    frameworks: list[Literal["tensorflow", "torch", "jax"]] | None = None
    installer: Literal["pip", "uv", "uv-project", "poetry", "conda", "notebook"] | None = None
    fixes: dict[str, OwnFix] = field(default_factory=dict)
    support: list[Support] = field(default_factory=list)
    ask_for: list[Question] = field(default_factory=list)
    comment_on_members: bool = False
    similar_issues: bool = False

    def __post_init__(self) -> None:
        for family in NEVER_ANSWERED:
            if family in self.comment_families or family in self.labels:
                raise ValueError(f"{family} never gets a comment or a label: take it out")
        for name in [*self.cause_labels.values(), self.opt_out_label]:
            if len(name) > _MAX_LABEL or name != name.strip():
                raise ValueError(f"label {name!r}: up to {_MAX_LABEL} characters, no outer spaces")
        if not self.opt_out_label:
            raise ValueError("opt_out_label: give a name")
        if len(self.footer) > _MAX_TEXT:
            raise ValueError(f"footer: longer than {_MAX_TEXT} characters")
        folder = PurePosixPath(self.patterns)
        if folder.is_absolute() or ".." in folder.parts:
            raise ValueError("patterns: give a folder of the repository, from its root")

    @property
    def cause_labels(self) -> dict[str, str]:
        """By family. An empty name turns a family's label off."""
        answered = (family for family in FAMILIES if family not in NEVER_ANSWERED)
        return {family: self.labels.get(family, self.label_prefix + family) for family in answered}

    @property
    def pattern_folders(self) -> list[Path]:
        return [Path(self.patterns)] if self.patterns else []


def read_config(path: Path) -> Config:
    from triage.datafiles import read_toml

    config = read_toml(path, Config)
    if config.patterns:
        root = path.parent.parent if path.parent.name == ".github" else path.parent
        config.patterns = str(root / config.patterns)
    return config


def fetch_config(client: "Client", repository: str) -> Config:
    """From the default branch, with a local copy of the patterns that it names."""
    found = _contents(client, repository, CONFIG_PATH)
    if not isinstance(found, dict):
        return Config()
    # GitHub sends no content for a file over 1 MB, which must not pass for empty settings.
    if found.get("encoding", "base64") != "base64" or "content" not in found:
        raise InputError(f"{repository}: {CONFIG_PATH}: must be a plain file of up to 1 MB")
    from triage.datafiles import parse_toml

    config = parse_toml(_decoded(found), Config, f"{repository}: {CONFIG_PATH}")
    if config.patterns:
        config.patterns = str(_fetch_patterns(client, repository, config.patterns))
    return config


def _fetch_patterns(client: "Client", repository: str, folder: str) -> Path:
    entries = list(_pattern_entries(client, repository, str(PurePosixPath(folder))))
    if not 0 < len(entries) <= _MAX_PATTERN_FILES:
        raise InputError(
            f"{repository}: {CONFIG_PATH}: patterns: {folder} must be a folder that holds "
            f"1 to {_MAX_PATTERN_FILES} .toml files"
        )
    digest = hashlib.sha256(repr(entries).encode()).hexdigest()[:16]
    copy = files.user_folder("XDG_CACHE_HOME", "~/.cache") / "repositories" / digest
    try:
        for path, _ in entries:
            if not (file := copy / path).exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                partial = file.with_suffix(f".{os.getpid()}.partial")
                partial.write_bytes(_decoded(_contents(client, repository, path) or {}))
                partial.replace(file)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}: check XDG_CACHE_HOME") from None
    return copy


def _pattern_entries(client: "Client", repository: str, folder: str) -> Iterator[tuple[str, str]]:
    listing = _contents(client, repository, folder)
    for entry in listing if isinstance(listing, list) else []:
        name = entry["name"]
        if name.startswith(".") or "/" in name or "\\" in name:
            continue
        if entry["type"] == "dir":
            yield from _pattern_entries(client, repository, f"{folder}/{name}")
        elif entry["type"] == "file" and name.lower().endswith(".toml"):
            yield f"{folder}/{name}", entry["sha"]


def _contents(client: "Client", repository: str, path: str) -> Any:
    from triage.github.client import Refusal

    try:
        return client.get(f"/repos/{repository}/contents/{quote(path)}")
    except Refusal as refusal:
        if refusal.status != 404:
            raise
        return None


def _decoded(file: dict[str, Any]) -> bytes:
    return base64.b64decode(file.get("content", ""))
