"""Keeps the built rulebook between runs, so that a normal run validates nothing."""

import hashlib
import os
import pickle
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import regex

from triage import files
from triage.errors import InputError
from triage.rules.rulebook import Rulebook
from triage.search.cpu import can_use_hyperscan

_CACHES_KEPT = 8


def load_rulebook(extra_folders: Sequence[Path] = ()) -> Rulebook:
    """The built-in patterns with those of `extra_folders`, validated once and then cached."""
    for folder in extra_folders:
        if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises where this says no
            raise InputError(f"{folder}: no such folder of patterns")
    # The name is taken before the build, in case a file changes during it.
    return _named(_file_name(extra_folders), tuple(extra_folders))


@lru_cache(maxsize=2)
def _named(name: str, extra_folders: tuple[Path, ...]) -> Rulebook:
    """Remembered, since several parts of one command may each ask for it."""
    if cached := _cached(name):
        return cached
    from triage.rules.loading import build_rulebook, extend

    rulebook = extend(load_rulebook(), extra_folders) if extra_folders else build_rulebook()
    for folder in _cache_folders():
        with suppress(OSError):
            _store(rulebook, folder / name)
            break
    return rulebook


def _cached(name: str) -> Rulebook | None:
    for folder in _cache_folders():
        with suppress(Exception), (folder / name).open("rb") as file:  # any damage means a rebuild
            if _is_ours(os.fstat(file.fileno())):
                cached: Rulebook = pickle.load(file)
                cached.prefilter.usual.find(b"")  # fails if another Hyperscan or CPU made it
                return cached
    return None


def _cache_folders() -> Iterator[Path]:
    """The user's own, then one for a container whose home is missing or read-only."""
    own = files.user_folder("XDG_CACHE_HOME", "~/.cache")
    if sys.platform == "win32":
        # Python shows no owners there, but Windows keeps others out of a user's profile.
        is_private = own.resolve().is_relative_to(Path.home().resolve())
        yield own if is_private else Path.home() / ".cache/triage"
        return
    if not str(own).startswith("~"):  # as it stays for a user who has no home
        yield own
    spare = Path(os.environ.get("TMPDIR") or "/tmp") / f"triage-cache-{os.getuid()}"
    with suppress(OSError):
        if not os.path.lexists(spare) or _is_ours(spare.lstat()):
            yield spare


def _is_ours(status: os.stat_result) -> bool:
    """Loading a pickle runs it, so nobody else may have been able to write it."""
    return sys.platform == "win32" or (status.st_uid == os.getuid() and not status.st_mode & 0o022)


def _store(rulebook: Rulebook, cache: Path) -> None:
    import tempfile

    cache.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Room is made first, in case the disk is full of older ones. The built-in one stays, as
    # every edit to a user's patterns starts from it.
    kept = {*cache.parent.glob("*.rulebook"), *cache.parent.glob("*.partial")}
    kept.discard(cache.with_name(_file_name(())))
    for stale in sorted(kept, key=os.path.getmtime, reverse=True)[_CACHES_KEPT - 1 :]:
        stale.unlink(missing_ok=True)
    descriptor, partial = tempfile.mkstemp(".partial", dir=cache.parent)
    try:
        with open(descriptor, "wb") as file:  # noqa: PTH123
            pickle.dump(rulebook, file)
        Path(partial).replace(cache)
    finally:
        Path(partial).unlink(missing_ok=True)


def _file_name(extra_folders: Sequence[Path]) -> str:
    """Changes with any pattern file, and with the code that defines what is cached."""
    package = Path(__file__).parent.parent
    code = [package / stage for stage in ("search", "parsing", "rules")]
    folders = [*code, files.PATTERNS, *(folder.absolute() for folder in extra_folders)]
    state = [sys.version, regex.__version__, str(can_use_hyperscan())]
    for folder in folders:
        state += sorted(_file_states(str(folder)))
    return hashlib.sha256("\n".join(state).encode(errors="replace")).hexdigest()[:24] + ".rulebook"


def _file_states(folder: str) -> Iterator[str]:
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.name.lower().endswith((".toml", ".json", ".tsv", ".py")):
                    status = entry.stat()
                    yield f"{entry.path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                elif entry.is_dir(follow_symlinks=False) and entry.name != "__pycache__":
                    yield from _file_states(entry.path)
    except OSError as error:
        raise InputError(f"{error.filename}: {error.strerror}") from None
