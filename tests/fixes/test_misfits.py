"""Built-in fixes that suit most readers, and must stay away from these."""

import pytest

import triage

VISION = "RuntimeError: Couldn't load custom C++ ops"
HOOK = "Error: error executing hook `/usr/bin/nvidia-container-toolkit` (exit code: 1)"
HALVES = "kernel version 535.183.1 does not match DSO version 560.35.5"
NO_CODE = "Radeon RX 6700 XT\nROCm error: invalid device function"
FAULT = "Memory access fault by GPU node-1 (Agent handle: 0x24fa560) on address 0x7f3f67a0e000."
NO_MODULE = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
LOST = "Failed to initialize NVML: Unknown Error"
OLD_DRIVER = "Driver Version: 470.82.01\nCUDA driver version is insufficient for CUDA runtime"
FBGEMM = r'OSError: Error loading "C:\env\Lib\site-packages\torch\lib\fbgemm.dll"'
NO_WHEEL = "ERROR: No matching distribution found for tensorflow==2.8.0"


def commands(text):
    fixes = triage.explain(text).findings[0].fixes
    return "\n".join(command for fix in fixes for command in fix.commands)


@pytest.mark.parametrize(
    ("log", "circumstance", "command"),
    [
        (VISION, "Jetson Orin, JetPack 5.1", "uninstall -y torch"),
        (HOOK, "$ podman run --rm ubuntu", "restart docker"),
        (HALVES, "The card is a vGPU.", "apt purge"),
        (HALVES, "$ sbatch train.sh", "sudo"),
        (NO_CODE, 'env="map[HSA_OVERRIDE_GFX_VERSION:10.3.0]"', "VERSION=10.3.0"),
        (FAULT, "$ ./solver --device hip\nReading the mesh", "rocm/pytorch"),
        (NO_MODULE, "Linux 6.1.61-85.141.amzn2023.x86_64", "apt"),
        (NO_MODULE, "TrueNAS 24.10", "apt"),
        (LOST, "$ kubectl exec trainer-0 -- nvidia-smi", "docker"),
        (OLD_DRIVER, "Tesla K80", "ubuntu-drivers"),
        (FBGEMM, "Python 3.13.1", "torch>=2.4.1"),
        (NO_WHEEL, "macOS 14, arm64", "tensorflow==2.8"),
        ("ImportError: libcudart.so.10.2: cannot open shared object", "Jetson Nano", "conda"),
    ],
)
def test_a_circumstance_rules_a_command_out(log, circumstance, command):
    assert command in commands(log)
    assert command not in commands(f"{circumstance}\n{log}")


def test_no_file_inside_a_package_is_taken_for_the_users_own():
    log = "ModuleNotFoundError: No module named 'torch._C._c10d'; 'torch._C' is not a package"
    assert "module-hides-package" not in [each.id for each in triage.explain(log).findings]


def test_no_variable_is_pointed_at_a_folder_that_is_reported_absent():
    log = "RuntimeError: Could not find nvcc"
    assert commands(log).startswith("export CUDA_HOME=/usr/local/cuda")
    assert not commands(f"{log}\n/usr/local/cuda does not exist").startswith("export")


def test_docker_commands_stay_where_kubernetes_runs_on_docker():
    assert "restart docker" in commands(f"Kubernetes 1.20 on Docker 19.03\n{LOST}")


@pytest.mark.parametrize(
    "system",
    [
        "Linux 6.1.61-85.141.amzn2023.x86_64",
        "OS: Amazon Linux 2023",
        "- doctor: system linux x86_64, distro amzn 2023",
    ],
)
def test_amazon_linux_has_its_own_name_and_red_hats_commands(system):
    report = triage.explain(f"{system}\n{NO_MODULE}")
    assert report.environment["distro"] == "amzn"
    assert "on Amazon Linux" in str(report)
    assert commands(f"{system}\n{NO_MODULE}") == commands(f"RHEL 9\n{NO_MODULE}")
    assert "install -y python3-devel" in commands(f"{system}\nfatal error: Python.h: No such file")
