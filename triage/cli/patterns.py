"""`triage patterns list|show|check|schema|draft|diff`."""

import sys
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triage import files
from triage.cli.bot import ConfigOption
from triage.cli.label import State
from triage.cli.options import PatternsOption
from triage.errors import InputError

if TYPE_CHECKING:
    from triage.backlog.labelling import Job

app = typer.Typer(no_args_is_help=True, help="Browse and test patterns, your own too.")

BacklogArgument = Annotated[
    str, typer.Argument(metavar="BACKLOG", help="owner/repo or an export, as for triage label.")
]
StateOption = Annotated[
    State | None, typer.Option(help="Default: all of an export; a repository as last labelled.")
]


@app.command("list")
def list_patterns(
    family: Annotated[str | None, typer.Option(help="Only this family, or harmless.")] = None,
    patterns: PatternsOption = None,
) -> None:
    """List the known causes."""
    from triage.render.patterns import pattern_table
    from triage.rules.cache import load_rulebook

    known = list(load_rulebook(patterns or []).patterns.values())
    families = sorted({pattern.family for pattern in known})
    if family and family not in families:
        raise InputError(f"there is no family {family}; choose from {', '.join(families)}")
    print(pattern_table([pattern for pattern in known if family in (None, pattern.family)]))


@app.command()
def show(
    cause: Annotated[str, typer.Argument(metavar="ID")], patterns: PatternsOption = None
) -> None:
    """Show one cause: its explanation, every fix, and its file with the source."""
    from difflib import get_close_matches

    from triage.render.patterns import pattern_page
    from triage.rules.cache import load_rulebook

    rulebook = load_rulebook(patterns or [])
    if cause not in rulebook.patterns:
        near = get_close_matches(cause, rulebook.patterns)
        hint = f"did you mean {' or '.join(near)}?" if near else "see triage patterns list"
        raise InputError(f"there is no pattern {cause}; {hint}")
    pattern = rulebook.patterns[cause]
    print(pattern_page(pattern, rulebook, Path(pattern.path).read_text("utf-8-sig")))


@app.command()
def check(
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="[DIR]...", help="The same as --patterns.")
    ] = None,
    patterns: PatternsOption = None,
) -> None:
    """Validate patterns and run their samples: your own if you name a folder, or else all."""
    from triage.diagnosis.analyser import Analyser
    from triage.diagnosis.samples import problems
    from triage.rules.lint import unknown_names
    from triage.rules.schema import FixList, Pattern

    own = [*(folders or []), *(patterns or [])]
    analyser = Analyser(own)
    rulebook = analyser.rulebook
    for folder in own:
        if (
            not any(folder.rglob("*.[tT][oO][mM][lL]"))
            and rulebook.model.parent != folder.absolute()
        ):
            raise InputError(f"{folder}: it holds no patterns; each is a file that ends in .toml")

    def is_wanted(path: str) -> bool:
        return not own or any(Path(path).is_relative_to(folder) for folder in own)

    checked = [pattern for pattern in rulebook.patterns.values() if is_wanted(pattern.path)]
    fix_lists = [each for each in rulebook.fix_lists.values() if is_wanted(each.path)]
    found = [f"{each.path}: {problem}" for each in checked for problem in problems(each, analyser)]
    # Such a file passed this check in an earlier release, so for a user it only warns.
    owners: list[Pattern | FixList] = [*checked, *fix_lists]
    slips = [
        f"{each.path}: {'warning: ' * bool(own)}{slip}"
        for each in owners
        for slip in unknown_names(each, rulebook)
    ]
    for line in [*found, *slips]:
        print(line, file=sys.stderr)
    count = len(found) + (0 if own else len(slips))
    print(f"{len(checked)} patterns checked, {count} problems")
    if count:
        raise typer.Exit(InputError.exit_status)


class FileKind(str, Enum):
    pattern = "pattern"
    fixes = "fixes"
    table = "table"


@app.command()
def schema(kind: Annotated[FileKind, typer.Argument()] = FileKind.pattern) -> None:
    """Print the JSON Schema of a pattern file, for an editor."""
    print((files.SCHEMAS / f"{kind.value}.json").read_text(encoding="utf-8"), end="")


@app.command()
def draft(
    backlog: BacklogArgument,
    cluster: Annotated[
        str | None, typer.Argument(metavar="[CLUSTER]", help="Leave it out to list them.")
    ] = None,
    state: StateOption = None,
    config: ConfigOption = None,
    patterns: PatternsOption = None,
) -> None:
    """List a backlog's unexplained errors, or print a first pattern file for one."""
    from triage.backlog import teaching

    print(teaching.draft(_job(backlog, state, config, patterns or []), cluster))


@app.command()
def diff(
    backlog: BacklogArgument,
    patterns: PatternsOption = None,
    state: StateOption = None,
    config: ConfigOption = None,
) -> None:
    """Show which issues of a backlog your patterns would answer differently."""
    from triage.backlog import teaching

    if not patterns:
        raise InputError("name the patterns to try, with --patterns DIR")
    print(*teaching.diff(_job(backlog, state, config, []), patterns), sep="\n")


def _job(backlog: str, state: State | None, config: Path | None, folders: list[Path]) -> "Job":
    from triage.backlog.filters import Filters
    from triage.backlog.labelling import Job

    filters = Filters(state.value if state else "", [], "", None)
    return Job(backlog, filters, config, folders, keeps_filters=not state)
