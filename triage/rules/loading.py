"""Reads and validates the pattern files. A cached rulebook never imports this."""

import hashlib
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path

from triage import files
from triage.datafiles import read_toml
from triage.errors import InputError
from triage.parsing.events import Kind
from triage.parsing.parsed import ParserPrefilter
from triage.parsing.vocabulary import Vocabulary, VocabularyFile
from triage.rules.rulebook import Owners, Rulebook
from triage.rules.schema import FixList, GeneralAdvice, NoCommentList, Pattern, Table
from triage.rules.statuses import add_meanings
from triage.rules.validation import Validator
from triage.search.anchors import anchors

_ADVICE = files.PATTERNS / "advice.toml"
_NO_COMMENT = files.PATTERNS / "no-comment.toml"
_VOCABULARY = files.PATTERNS / "vocabulary"
_MEANINGS = files.PATTERNS / "statuses/meanings"

_Item = Pattern | FixList | Table | GeneralAdvice


class BrokenFile(InputError):
    def __init__(self, path: Path, error: InputError) -> None:
        super().__init__(str(error))
        self.path = path


def build_rulebook() -> Rulebook:
    """From the built-in files alone."""
    advice = read_toml(_ADVICE, GeneralAdvice)
    advice.no_comment = read_toml(_NO_COMMENT, NoCommentList).no_comment
    vocabulary, shelf = Vocabulary(), _Shelf()
    for path in sorted(_toml_files(files.PATTERNS)):
        shelf.digest.update(_stamp(path))
        if path.parent == _VOCABULARY:
            vocabulary.add(read_toml(path, VocabularyFile))
        elif path.parent not in (_MEANINGS, files.RELEASES) and path not in (_ADVICE, _NO_COMMENT):
            shelf.add(path)
    shelf.unchecked += add_meanings(sorted(_toml_files(_MEANINGS)), shelf.patterns)
    shelf.unchecked.append((_ADVICE, advice))
    shelf.digest.update(_content(files.MODEL) + _content(files.STATUS_CATALOGUE))
    regexes = shelf.validated() | set(vocabulary.remarks.values())
    rulebook = shelf.rulebook(advice, vocabulary, ParserPrefilter(vocabulary), files.MODEL, regexes)
    rulebook.prefilter.trust_all()
    return rulebook


def extend(
    built_in: Rulebook, folders: Sequence[Path], left_out: Collection[Path] = ()
) -> Rulebook:
    """A copy with a user's files, each of which replaces a built-in one of its name."""
    shelf = _Shelf(dict(built_in.patterns), dict(built_in.fix_lists), dict(built_in.tables))
    shelf.digest.update(built_in.digest.encode())
    for folder in folders:
        for path in sorted(set(_toml_files(folder)).difference(left_out)):
            with _blaming(path):
                shelf.digest.update(_stamp(path))
                shelf.add(path)
    model = _model(folders)
    shelf.digest.update(_content(model))
    regexes, prefilter = shelf.validated(), copy(built_in.prefilter)
    return shelf.rulebook(built_in.advice, built_in.vocabulary, prefilter, model, regexes)


def extend_leniently(
    built_in: Rulebook, folders: Sequence[Path], forgiven: Sequence[Path]
) -> tuple[Rulebook, list[BrokenFile]]:
    """Leaves out the files below the `forgiven` folders that do not load, and returns them too."""
    broken: list[BrokenFile] = []
    while True:
        try:
            return extend(built_in, folders, {each.path for each in broken}), broken
        except BrokenFile as error:
            if not any(error.path.is_relative_to(folder) for folder in forgiven):
                raise
            broken.append(error)


@dataclass
class _Shelf:
    """What has been read so far."""

    patterns: dict[str, Pattern] = field(default_factory=dict)
    fix_lists: dict[str, FixList] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    unchecked: list[tuple[Path, _Item]] = field(default_factory=list)
    digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    def add(self, path: Path) -> None:
        item: _Item
        if path.parent.name == "versions":
            item = read_toml(path, Table)
            item.replaced, self.tables[path.stem] = self.tables.get(path.stem), item
            item.columns = {column for row in item.rows.values() for column in row}
            item.literals = {name: [a.lower() for a in anchors(name, 2)] for name in item.rows}
        elif path.parent.name == "fixes":
            item = self.fix_lists[path.stem] = read_toml(path, FixList)
            item.path = str(path)
        else:
            item = self.patterns[path.stem] = read_toml(path, Pattern)
            item.id, item.path = path.stem, str(path)
        self.unchecked.append((path, item))

    def validated(self) -> set[str]:
        """Returns the regexes of the files that it checked."""
        regexes: set[str] = set()
        for path, item in self.unchecked:
            with _blaming(path):
                Validator(path, self.tables, self.fix_lists, regexes).validate(item)
        return regexes

    def rulebook(
        self,
        advice: GeneralAdvice,
        vocabulary: Vocabulary,
        prefilter: ParserPrefilter,
        model: Path,
        regexes: set[str],
    ) -> Rulebook:
        by_text, by_event, circumstances = _index(self.patterns)
        seldom = {
            neighbour.text
            for pattern in self.patterns.values()
            for match in pattern.match
            for neighbour in (*match.needs, *match.maybe, *match.unless)
        }
        seldom.update(match.text for _, match in circumstances)
        prefilter.add(rare=by_text, seldom=seldom - {""}, others=regexes)
        return Rulebook(
            self.patterns,
            self.fix_lists,
            self.tables,
            advice,
            by_text,
            by_event,
            circumstances,
            vocabulary,
            prefilter,
            model,
            self.digest.hexdigest(),
        )


def _stamp(path: Path) -> bytes:
    return path.stem.encode(errors="replace") + _content(path)


def _toml_files(folder: Path) -> Iterator[Path]:
    """Not hidden ones, such as the `._name.toml` that macOS puts beside a file."""
    for path in folder.rglob("*.*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() == ".toml" and not is_hidden:
            yield path


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise BrokenFile(path, error) from None


def _content(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _model(extra_folders: Sequence[Path]) -> Path:
    for folder in reversed(extra_folders):
        if (own := folder.absolute() / files.MODEL.name).exists():
            return own
    return files.MODEL


def _index(patterns: dict[str, Pattern]) -> tuple[dict[str, Owners], dict[Kind, Owners], Owners]:
    by_text: dict[str, Owners] = {}
    by_event: dict[Kind, Owners] = {}
    circumstances: Owners = []
    for pattern in patterns.values():
        for match in pattern.match:
            if (match.rank or pattern.rank) == "circumstance":
                circumstances.append((pattern, match))
            elif match.event:
                by_event.setdefault(match.event, []).append((pattern, match))
            else:
                by_text.setdefault(match.text, []).append((pattern, match))
    return by_text, by_event, circumstances
