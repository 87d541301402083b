"""`%load_ext triage` in a real kernel, over Jupyter's own protocol."""

import sys
from html.parser import HTMLParser

import pytest
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.manager import KernelManager

import triage
from tests.logs import NO_CUDNN, NUMA, OLD_CUDNN, OOM

OLD_CUDNN_WARNING = OLD_CUDNN.splitlines()[0] + "\n"
CRASH = "Fatal error: worker crashed with access violation in native code"
SKIPPING = (
    "W tensorflow/core/common_runtime/gpu/gpu_device.cc:1850] Skipping registering GPU devices...\n"
)


class Kernel:
    def __init__(self, client):
        self.client = client

    def run(self, code):
        """The kind and the content of each of the cell's outputs."""
        messages = []
        self.client.execute_interactive(code, output_hook=messages.append, timeout=120)
        kinds = ("stream", "error", "display_data", "execute_result")
        return [(m["msg_type"], m["content"]) for m in messages if m["msg_type"] in kinds]

    def explanations(self, code):
        outputs = self.run(code)
        assert "triage: could not" not in str(outputs)
        return [each["data"]["text/plain"] for kind, each in outputs if kind == "display_data"]


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kernel")
    manager = KernelManager(connection_file=str(folder / "connection.json"))
    arguments = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    manager._kernel_spec = KernelSpec(argv=arguments)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(folder))
        patch.delenv("PYTEST_CURRENT_TEST", raising=False)  # or the kernel leaves stderr alone
        manager.start_kernel(cwd=str(folder))
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(60)
    kernel = Kernel(client)
    assert kernel.run("import os, sys\n%load_ext triage") == []
    yield kernel
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_failing_cell_is_explained_under_its_traceback(kernel):
    outputs = kernel.run(f"raise RuntimeError({OOM.partition(': ')[2]!r})")
    assert [kind for kind, _ in outputs] == ["error", "display_data"]
    assert "gpu-memory" in outputs[1][1]["data"]["text/html"]


def test_the_cause_may_be_in_what_native_code_wrote(kernel):
    code = f"os.write(2, {OLD_CUDNN_WARNING.encode()!r})\n"
    code += "raise RuntimeError('DNN library is not found.')"
    (explanation,) = kernel.explanations(code)
    assert "cudnn-runtime-too-old" in explanation
    assert "times" not in explanation


def test_a_fix_is_for_the_running_kernel(kernel):
    (explanation,) = kernel.explanations("import tensorflow_hub")
    assert "%pip install" in explanation or "in a terminal" in explanation
    assert f"Python {sys.version.split()[0]}" in explanation


def test_a_gpu_lost_without_an_exception_is_told_once(kernel):
    code = f"_ = os.write(2, {(NO_CUDNN + SKIPPING).encode()!r})"
    assert [len(kernel.explanations(code)) for _ in range(2)] == [1, 0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs sh")
def test_a_failing_shell_command_is_explained(kernel):
    (explanation,) = kernel.explanations(f"!echo '{OOM.strip()}'; exit 1")
    assert "gpu-memory" in explanation
    assert kernel.explanations(f"print({OOM!r})") == []


@pytest.mark.parametrize(
    "code",
    [
        "1 + 1",
        "1 / 0",
        "{}['cuda']",
        "torch.zeros(3)",
        "import no_such_module",
        "def broken(:",
        "raise KeyboardInterrupt",
        f"!echo 'import torch'; echo '{CRASH}'; exit 1",
        f"_ = os.write(2, {NUMA.encode()!r})",
        f"print({NO_CUDNN!r})",
        "raise RuntimeError('mat1 and mat2 shapes cannot be multiplied (2x3 and 4x5)')",
    ],
)
def test_a_cell_that_works_or_has_an_ordinary_bug_gets_nothing(kernel, code):
    assert kernel.explanations(code) == []


@pytest.mark.skipif(sys.platform != "linux", reason="writes through libc")
def test_native_output_still_reaches_the_notebook(kernel):
    code = "import ctypes, time\nctypes.PyDLL(None).write(2, b'from C\\n', 7)\ntime.sleep(1)"
    assert "from C" in str(kernel.run(code))


def test_doctor_checks_the_kernels_environment(kernel):
    printed = "".join(each.get("text", "") for _, each in kernel.run("%triage doctor"))
    assert sys.executable in printed
    assert "`triage " not in printed  # a cell cannot run that
    assert "usage" in str(kernel.run("%triage docter"))


def test_it_can_be_unloaded_and_loaded_again(kernel):
    failing = f"raise RuntimeError({OOM!r})"
    kernel.run("%unload_ext triage")
    assert kernel.explanations(failing) == []
    kernel.run("%load_ext triage")
    kernel.run("%reload_ext triage")
    assert len(kernel.explanations(failing)) == 1


def test_a_report_prints_as_text_and_shows_as_html_in_which_a_log_stays_text():
    report = triage.explain(OOM.strip() + " <img src=x onerror=alert(1)>")
    assert "diagnosed · gpu-memory" in str(report)
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, _: tags.append(tag)
    parser.feed(report._repr_html_())
    assert "pre" in tags
    assert "img" not in tags
    assert "&lt;img" in report._repr_html_()


def test_a_crash_in_a_notebooks_output_is_told_how_to_get_a_script():
    report = triage.explain(f"Cell In[3], line 2\nimport torch\n{CRASH}")
    assert report.findings[0].id == "likely-native-crash"
    assert "jupyter nbconvert --to script" in report.next_steps[0]
