"""Hooks into IPython's cells, and adds the `%triage` magic."""

import re
import sys
import traceback
from typing import TYPE_CHECKING, Any

from triage.errors import TriageError
from triage.host.gpu_words import speaks_of_gpu
from triage.notebook.capture import Capture, Printed

if TYPE_CHECKING:
    from triage.notebook.cells import Cell

_USAGE = "usage: %triage doctor [--import]"
_loaded: dict[int, "Extension"] = {}


def load(shell: Any) -> None:
    unload(shell)
    extension = _loaded[id(shell)] = Extension(shell)
    shell.events.register("pre_run_cell", extension.before_cell)
    shell.events.register("post_run_cell", extension.after_cell)
    shell.register_magic_function(extension.magic, "line", "triage")


def unload(shell: Any) -> None:
    if extension := _loaded.pop(id(shell), None):
        shell.events.unregister("pre_run_cell", extension.before_cell)
        shell.events.unregister("post_run_cell", extension.after_cell)
        shell.magics_manager.magics["line"].pop("triage", None)
        extension.capture.close()


class Extension:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self.capture = Capture()
        self._losses_told: set[str] = set()
        self._is_own_cell = False

    def before_cell(self, _info: Any = None) -> None:
        self._is_own_cell = False
        self.capture.start()

    def after_cell(self, result: Any) -> None:
        printed = self.capture.stop()
        try:
            if result and not self._is_own_cell and (cell := self._cell(result, printed)):
                self._explain(cell)
        except Exception as error:  # IPython would print a traceback under the user's own
            print(f"triage: could not explain this cell: {error!r}", file=sys.stderr)

    def magic(self, line: str) -> None:
        """`%triage doctor` checks this kernel's environment. `--import` also tries the imports."""
        from triage.host.inspect import presentation
        from triage.notebook.cells import check_kernel

        self._is_own_cell = True
        if line.split() not in (["doctor"], ["doctor", "--import"]):
            print(_USAGE, file=sys.stderr)
            return
        try:
            checkup = check_kernel(test_imports="--import" in line)
        except TriageError as error:
            print(f"triage: {error}", file=sys.stderr)
            return
        if checkup.report.findings:
            self._show(presentation.without_facts(checkup.report))
        else:
            print(presentation.text_without_finding(checkup.lines, in_kernel=True), end="\n\n")
        print(presentation.observations_text(checkup.lines, checkup.outputs))

    def _cell(self, result: Any, printed: Printed) -> "Cell | None":
        """None if there is plainly nothing to read, as for most cells."""
        error, code = result.error_in_exec, result.info.raw_cell.strip()
        # IPython keeps the status of the last `!command`, from whichever cell.
        status = self._shell.user_ns.get("_exit_code") if re.search(r"(?m)^\s*!", code) else 0
        asks_for_gpu = speaks_of_gpu(code) and _is_no(result.result, printed)
        if not (isinstance(error, Exception) or status or asks_for_gpu):
            if not speaks_of_gpu(printed.errors):
                return None
            printed = printed._replace(everything=printed.errors)
        from triage.notebook.cells import Cell

        if isinstance(error, Exception):
            below_ipython = error.__traceback__ and error.__traceback__.tb_next
            lines = traceback.format_exception(type(error), error, below_ipython)
            return Cell(f"{printed.everything}\n{''.join(lines)}", has_failed=True)
        if asks_for_gpu and not status:
            answer = repr(result.result) if result.result is not None else ""
            question = f">>> {code.splitlines()[-1]}\n{answer or printed.everything.split()[-1]}"
            return Cell(f"{printed.errors}\n{question}", has_failed=False)
        return Cell(printed.everything, has_failed=bool(status))

    def _explain(self, cell: "Cell") -> None:
        from triage.notebook.cells import explain_cell

        if report := explain_cell(cell):
            cause = report.findings[0].id
            # A framework may warn in every cell that it runs on the CPU.
            if cell.has_failed or cause not in self._losses_told:
                self._show(report)
            self._losses_told.update([cause] * (not cell.has_failed))

    def _show(self, report: object) -> None:
        self._shell.display_pub.publish(*self._shell.display_formatter.format(report))


def _is_no(value: object, printed: Printed) -> bool:
    """Whether the cell gave or last printed False, or an empty list."""
    if value is None:
        return printed.everything[-20:].split()[-1:] in (["False"], ["[]"])
    return value is False or (type(value) is list and not value)
