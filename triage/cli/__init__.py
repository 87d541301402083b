"""Thin commands that import their work lazily, so that each starts fast."""

import gc
import io
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from triage.errors import TriageError

_SIGINT_STATUS = 130
_SIGPIPE_STATUS = 141


def main() -> None:
    gc.set_threshold(200_000)  # triage makes many small objects, and few cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # a console's code page may lack a character
    try:
        try:
            _dispatch(sys.argv[1:])
        finally:
            if sys.stdout:
                sys.stdout.flush()
            gc.freeze()  # or Python collects it all as it exits
    except TriageError as error:
        _fail(error)
    except KeyboardInterrupt:
        sys.exit(_SIGINT_STATUS)
    except BrokenPipeError:
        _drop_output()
        sys.exit(_SIGPIPE_STATUS)
    except OSError as error:  # such as a full disk under the output
        _drop_output()
        _fail(TriageError(f"{error.filename or 'cannot go on'}: {error.strerror or error}"))


def _fail(error: TriageError) -> NoReturn:
    from triage.reading.decoration import inert

    with suppress(OSError):
        print(f"triage: {inert(' '.join(str(error).splitlines()))}", file=sys.stderr)
    sys.exit(error.exit_status)


def _drop_output() -> None:
    """Python flushes once more as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def _dispatch(arguments: list[str]) -> None:
    """The commonest calls skip typer's parser, which takes longer than explaining a small log."""
    if plain := _plain_explain(arguments):
        from triage.cli.explaining import explain_and_print
        from triage.cli.output import Format

        explain_and_print(plain[0], Format(plain[1]))
    elif (
        len(arguments) == 4
        and arguments[::2] in (["label", "--output"], ["label", "-o"])
        and _are_plain(arguments[1::2])
    ):
        from triage.backlog.filters import Filters
        from triage.backlog.labelling import Job, label_backlog

        label_backlog(Job(arguments[1], Filters("", [], "", None), None, [], [Path(arguments[3])]))
    else:
        from triage.cli.app import app

        app(prog_name="triage")


def _plain_explain(arguments: list[str]) -> tuple[list[str], str] | None:
    """The sources and format of `explain [SOURCE]... [--format FORMAT]`."""
    names, output_format = arguments[1:], "text"
    if names[-2:-1] == ["--format"] and names[-1] in ("text", "json", "markdown"):
        names, output_format = names[:-2], names[-1]
    return (names, output_format) if arguments[:1] == ["explain"] and _are_plain(names) else None


def _are_plain(names: list[str]) -> bool:
    """On Windows it is typer that expands wildcards."""
    return not any(name.startswith(("-", "~")) or "*" in name or "?" in name for name in names)
