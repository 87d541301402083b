"""What a report about a GPU is told to do, given the rest of what it says."""

import os
import subprocess
import sys

import pytest

import triage

OUT_OF_MEMORY = "RuntimeError: CUDA error: out of memory"
OLD_DRIVER = "InternalError: CUDA driver version is insufficient for CUDA runtime version"


def advice(text: str) -> list[str]:
    fixes = triage.explain(text).findings[0].fixes
    return ["\n".join([fix.summary, *fix.commands]) for fix in fixes]


@pytest.mark.parametrize(
    ("program", "option"),
    [
        ("ollama", "OLLAMA_CONTEXT_LENGTH"),
        ("llama-server", "--n-gpu-layers"),
        ("vllm", "--max-model-len"),
        ("ComfyUI", "--lowvram"),
        ("faster-whisper", "compute_type"),
    ],
)
def test_a_program_that_runs_out_of_memory_gets_its_own_option(program, option):
    assert option in advice(f"Starting {program}\n{OUT_OF_MEMORY}")[0]


def test_the_cuda_version_of_a_driver_chooses_the_build():
    text = "RuntimeError: The NVIDIA driver on your system is too old (found version 11040)."
    assert "whl/cu118" in advice(text)[1]


def test_an_old_driver_gets_no_tensorflow_that_python_cannot_install():
    facts = "Python 3.12.3, Ubuntu 22.04, tensorflow 2.17.0\nDriver Version: 470.82.01"
    told = "\n".join(advice(f"{facts}\n{OLD_DRIVER}"))
    assert "Update the NVIDIA driver" in told
    assert "conda" not in told
    assert "2.14" not in told


def test_jax_gets_the_plugin_of_the_installed_rocm():
    error = "RuntimeError: Unable to initialize backend 'rocm': Backend 'rocm' is not in the list"
    text = f"ROCm version: 10.0.0\nimport jax\n{error} of known backends: ['cpu', 'tpu']."
    assert "jax-rocm10-plugin" in advice(text)[0]


def test_pytorch_comes_from_its_own_index_if_the_system_is_unknown():
    text = "import torch\nAssertionError: Torch not compiled with CUDA enabled"
    assert "--index-url https://download.pytorch.org/whl/cu" in advice(text)[0]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
@pytest.mark.parametrize("has_wheel", [True, False])
def test_the_search_for_wheels_adds_only_what_it_finds(tmp_path, has_wheel):
    folder = tmp_path / "nvidia" / "cudnn" / "lib"
    (folder if has_wheel else folder.parent).mkdir(parents=True)
    text = "OSError: libcudnn.so.9: cannot open shared object file: No such file or directory"
    search = advice(text)[0].splitlines()[-1].replace("python -c", f"{sys.executable} -S -c")
    environment = {**os.environ, "LD_LIBRARY_PATH": "/before", "PYTHONPATH": str(tmp_path)}
    script = f'{search}; printf %s "$LD_LIBRARY_PATH"'
    path = subprocess.check_output(["sh", "-c", script], env=environment, text=True)
    assert path == (f"{folder}:/before" if has_wheel else "/before")


@pytest.mark.parametrize(
    ("card", "command"),
    [("GeForce RTX 3060", "JAX_PLATFORMS=cuda"), ("Radeon RX 7900 XTX, ROCm 7.0", "jax-rocm7")],
)
def test_jax_with_the_other_vendors_plugin_is_no_cpu_wheel(triage, card, command):
    error = "RuntimeError: Backend 'rocm' is not in the list of known backends: ['cpu', 'cuda']."
    printed = triage("explain", stdin=f"{card}\n{error}").stdout
    assert "diagnosed · cpu-only-build · jax-plugin-of-other-vendor" in printed
    assert command in printed.partition("Check:")[0]
    assert "CPU-only" not in printed
