"""When a diagnosis earns a comment, only a label, or nothing."""

import re

import pytest

import triage
from tests.github import logs
from triage.github.answers import answer_for
from triage.github.config import Config, OwnFix
from triage.github.issues import Issue
from triage.github.project import ProjectAnalyser
from triage.github.threads import Thread


def log(text):
    return f"```\n{text}\n```\n"


NO_CODE = log("RuntimeError: HIP error: invalid device function")
ON_RDNA2 = f"PyTorch on an RX 6650 XT.\n{NO_CODE}"
FAULT = log(
    "Memory access fault by GPU node-1 (Agent handle: 0x1) on address 0x2. Reason: Unknown."
)
REFUSED = "Unable to open /dev/kfd read-write: Permission denied"
DENIED = log(REFUSED)
UNDECLARED = log("/opt/rocm/include/hip/x.h:3:1: error: unknown type name 'dim4'")
CRASH = log("clang-17: error: unable to execute command: Segmentation fault (core dumped)")
WRONG_WHEEL = log(
    "ERROR: torch-2.4.0+rocm6.1-cp310-cp310-linux_x86_64.whl "
    "is not a supported wheel on this platform."
)
TWO_CARDS = f"With torch:\n{NO_CODE}" + log("  Name: gfx1100\n  Name: gfx1036")
NOT_LOADED = log("ROCk module is NOT loaded, possibly no GPU devices")
LISTED = log("  Name: gfx1100")
NO_DEVICE = log("RuntimeError: No HIP GPUs are available")
FULL = "torch.OutOfMemoryError: {} out of memory. Tried to allocate 20.00 MiB"
DKMS = (
    "Building for {}\nError! Bad return status for module build on kernel: {} (x86_64)\n"
    "dpkg: error processing package rock-dkms (--configure):"
)
CLASH = (
    "dpkg: error processing archive /tmp/{}_1.0_amd64.deb (--unpack):\n"
    " trying to overwrite '/opt/rocm-6.1.0/lib/libx.so', which is also in package rocfft 1.0"
)
REMOVE_ALL = "apt-get autoremove $(dpkg -S /opt/rocm-6.1.0 | sed 's/: .*//; s/,//g')"
NO_RESOURCES = log(
    "hsa api call failure at: /src/rocminfo/rocminfo.cc:1102\n"
    "Call returned HSA_STATUS_ERROR_OUT_OF_RESOURCES: The runtime failed to allocate"
)
NO_HEADERS = (
    "Loading new nvidia-550.54 DKMS files...\n"
    "Error! Your kernel headers for kernel 5.4.0-9-generic cannot be found."
)
WSL = "ROCm 6.2.3 under WSL2, on an RX 7900 XT."
NO_ATOMICS = log("kfd kfd: skipped device 1002:67df, PCI rejects atomics")
NOT_IN_KFD = log("amdgpu 0000:02:00.0: kfd not supported on this ASIC")
PINNED = " rocm-hip-runtime : Depends: rocminfo (= 1.0.0.50600-67) but {} is to be installed"
NO_LIBRARY = "ROCm 3.9\n" + log("ImportError: {}: cannot open shared object file: No such file")
FORM = "### Problem Description\n\nSee the title.\n\n### Output of /opt/rocm/bin/rocminfo\n\n"
NO_KFD = log('docker: error while adding custom device "/dev/kfd": no such file or directory')
NO_RELEASE = log(
    "E: The repository 'https://repo.radeon.com/amdgpu/7.1/ubuntu jammy Release' "
    "does not have a Release file."
)
OLD_GCC = log(" rocm-llvm : Depends: libstdc++-5-dev but it is not installable")


@pytest.fixture(scope="module")
def analyser():
    return ProjectAnalyser(Config())


def judged(analyser, title, body):
    report = analyser.judge(Thread(Issue(title, body)))
    return report, answer_for(report, analyser.config)


@pytest.mark.parametrize(
    ("title", "body", "fix"),
    [
        ("It will not run", ON_RDNA2, "HSA_OVERRIDE_GFX_VERSION=10.3.0"),
        ("It will not run", f"{ON_RDNA2}Is there a workaround?", "10.3.0"),
        (
            "It will not run",
            f"{ON_RDNA2}I was not able to fix it. A reboot never solved it.",
            "10.3",
        ),
        ("rocminfo fails", DENIED, "usermod"),
        ("pip fails", WRONG_WHEEL, "is for Python 3.10"),
        ("It stops", log(FULL.format("CUDA") + "\nROCM used to build PyTorch: N/A"), "batch"),
        (
            "rocminfo fails",
            f"A Radeon HD 7850.\n{NOT_LOADED}",
            "does not support the Radeon HD 7850",
        ),
        ("rocminfo fails", f"An RX 6600 under WSL2:\n{NOT_LOADED}", "Boot native Linux"),
        ("It will not run", f"An RX 7900 XTX, torch, ROCm 5.4:\n{NO_CODE}", "from ROCm 5.7.1 on"),
        ("apt fails", log("E: Unable to locate package hsa-runtime-rocr4wsl-amdgpu") + WSL, "wsl"),
        ("It stops", f"With torch under WSL2:\n{NO_DEVICE}{LISTED}", "libhsa-runtime64"),
        ("apt fails", log(DKMS.format(*["4.15.0-9-generic"] * 2)), "**Or:** If it began"),
        ("apt fails", log(DKMS.format(*["5.9.0-050900-generic"] * 2)), "a mainline build"),
        ("amdgpu-dkms fails to build", "amdgpu-dkms fails to build on kernel 6.13", "--no-dkms"),
        (
            "rocminfo fails",
            log(f"{REFUSED}\nuser is member of render group"),
            "restart the machine",
        ),
        (
            "rocminfo fails",
            f"lspci says Mars XTX.\n{NO_RESOURCES}",
            "does not support the Mars XTX",
        ),
        ("No GPU", f"An FX-6100.\n{NO_ATOMICS}", "so no slot will do"),
        ("No GPU", f"A Xeon E5-2650 v2.\n{NO_ATOMICS}", "so no slot will do"),
        ("No GPU", f"ROCm 7.2.0 on a Radeon 8060S, WSL2.\n{log('hsa_init Failed')}", "librocdxg"),
        ("No GPU", f"On my laptop:\n{NO_ATOMICS}", "wired as its maker chose"),
        ("It will not run", f"PyTorch on an RX 6800S.\n{NO_CODE}", "gfx1032 is not on"),
        ("apt fails", log(CLASH.format("rocfft6.1.0")), "dpkg -S /opt/rocm-6.1.0 "),
        ("apt fails on Devuan", OLD_GCC, "no ROCm packages for this distribution"),
        (
            "apt fails",
            log(
                "Loading new amdgpu-3.9-17 DKMS files...\n" + DKMS.format(*["5.8.0-9-generic"] * 2)
            ),
            "no Ubuntu kernel newer than 5.6",
        ),
        ("No GPU", NO_ATOMICS.replace("67df", "73bf"), "accept RDNA cards without"),
        ("No GPU", f"A Ryzen 5 2600, after an FX-6100.\n{NO_ATOMICS}", "Move the card"),
        ("No GPU", f"An RX 550.\n{NOT_IN_KFD}", "older than 2.0"),
        ("It will not run", f"tensorflow-rocm on an RX 5700.\n{NO_CODE}", "do not support gfx1010"),
        ("rocminfo fails", log(f'{REFUSED}\nme is not member of "root" group'), "70-kfd.rules"),
        (
            "apt fails",
            log("DKMS make.log for amdgpu-18.20-1 for kernel 4.18.0-1 (x86_64)\na.c:1: error: x"),
            "remove AMDGPU-PRO",
        ),
        ("No GPU is found", FORM + DENIED, "usermod"),
        ("apt fails", log(PINNED.format("5.7.1-3build1")), "Pin-Priority"),
        ("clinfo fails", NO_LIBRARY.format("libtinfo.so.5"), "after a correct install"),
    ],
)
def test_a_set_up_fault_is_answered(analyser, title, body, fix):
    comment = judged(analyser, title, body)[1].comment
    assert fix in comment
    assert "llama" not in comment
    assert "github.com/NVIDIA" not in comment


@pytest.mark.parametrize(
    ("title", "body", "because"),
    [
        ("It will not run", f"{ON_RDNA2}I fixed it with another wheel.", "has solved it"),
        ("It will not run", f"{ON_RDNA2}This happens because gfx1032 is left out.", "the cause"),
        ("It will not run", f"{ON_RDNA2}Please add this target.", "change something"),
        ("It will not run", f"{ON_RDNA2}{log('HSA_OVERRIDE_GFX_VERSION=10.3.0')}", "already has"),
        ("It will not run", f"{ON_RDNA2}Tracked in SWDEV-1234.", "own ticket"),
        ("The desktop freezes", ON_RDNA2, "about a hang"),
        ("It will not run", TWO_CARDS, "which part lacks"),
        ("rocminfo fails", f"An RX 570.\n{NO_RESOURCES}", "several causes"),
        ("rocminfo fails", f"An MI210, ROCm 6.2.\n{NOT_LOADED}", "only looks for"),
        ("docker fails", f"{WSL}\n{NO_KFD}", "several causes"),
        ("apt fails", log(DKMS.format("5.4.0-9 5.8.0-3", "5.8.0-3")), "not the running one"),
        ("apt fails", log(" rocm-dkms : Depends: rock-dkms but it is not installable"), "holds"),
        ("apt fails", NO_RELEASE, "whether the entry is stale"),
        (
            "It will not run",
            NO_CODE + log("  Name: gfx1036\n  Name: gfx1100"),
            "several that differ",
        ),
        ("It will not run", f"{ON_RDNA2}It worked fine until Monday.", "worked before"),
        ("It will not run", f"{ON_RDNA2}I know that it worked previously.", "worked before"),
        ("rocminfo fails", DENIED + log("[ 9.1] Call Trace:"), "logs a crash"),
        ("No GPU", f"An RX 6800.\n{NO_ATOMICS}", "only Polaris and Fiji"),
        ("No GPU", log("kfd kfd: amdgpu: NAVI10 not supported in kfd"), "a later driver"),
        ("rocminfo fails", f"{DENIED}I added myself to the render group.", "already has"),
        ("It will not run", f"{ON_RDNA2}There is an RX 580 too.", "several that differ"),
        (
            "No GPU",
            f"An RX 6800.\n{log('libcuda.so: cannot open shared object file')}",
            "looks for CUDA",
        ),
        (
            "No GPU",
            f"An RX 6800.\n{log('CUDA driver version is insufficient')}",
            "installs PyTorch",
        ),
        ("Crash", f"With torch:\n{FAULT}", "several causes"),
        ("It stops", log(FULL.format("HIP")), "several causes"),
        ("It stops", NO_DEVICE, "several causes"),
        ("It stops", log(FULL.format("CUDA") + " (GPU 0; 9.10 GiB free)"), "more free memory"),
        ("It stops", f"With torch under WSL2:\n{NO_DEVICE}", "Windows driver"),
        ("rocminfo fails", DENIED + LISTED, "lists the GPU"),
        ("rocminfo fails", NOT_LOADED, "only looks for"),
        ("apt fails", log(CLASH.format("rocfft6.1.0")) + log(REMOVE_ALL), "has run the commands"),
        ("rocminfo fails", f"Under WSL2:\n{NOT_LOADED}", "no card that it supports"),
        ("rocminfo fails", NO_RESOURCES, "several causes"),
        ("It will not run", f"torch 2.9.1+rocm7.11.0a20260110, {ON_RDNA2}", "nightly build"),
        ("It will not run", f"An MI210, with torch:\n{NO_CODE}", "this ROCm supports"),
        (
            "apt fails",
            log(f"{NO_HEADERS}\nError! Bad return status for module build"),
            "another kernel",
        ),
        ("apt fails", log(CLASH.format("hipfft")), "is a guess"),
        ("apt fails", f"Ubuntu 23.04\n{OLD_GCC}", "no packages for this release"),
        ("hipFFT is off by two", FORM + DENIED, "issue form"),
        ("rocminfo fails", f"In distrobox:\n{DENIED}", "maps the groups"),
        (
            "Problem with ROCm",
            log("kfd kfd: added device 1002:67df") + NO_ATOMICS,
            "another card",
        ),
        ("rocminfo fails", f"docker exec ollama rocminfo\n{DENIED}", "from a container"),
        ("No GPU", NOT_IN_KFD, "names no card"),
        ("It will not run", f"An RX 580, torch, ROCm 3.9:\n{NO_CODE}", "still supported"),
        ("It will not run", f"flash-attn with torch on an RX 7800 XT:\n{NO_CODE}", "an extension"),
        ("It will not run", f"Under WSL2, {ON_RDNA2}", "accepts fewer cards"),
        ("apt fails", log(PINNED.format("1.0.0.50500-63")), "AMD's too"),
        ("clinfo fails", NO_LIBRARY.format("libnuma.so.1"), "no known way round"),
    ],
)
def test_only_a_label(analyser, title, body, because):
    report, answer = judged(analyser, title, body)
    assert because in report.no_comment
    assert answer.label
    assert not answer.comment


@pytest.mark.parametrize(
    "body",
    [
        f"My OpenCL program stops:\n{FAULT}",
        f"With torch. A reproducer is attached.\n{FAULT}",
        f"hipcc says:\n{UNDECLARED}",
        f"Building torch:\n{CRASH}",
    ],
)
def test_what_may_be_a_defect_is_only_suspected(analyser, body):
    report, answer = judged(analyser, "It stops", body)
    assert report.verdict == "suspected"
    assert "may be a defect" in report.next_steps[0]
    assert not (answer.label or answer.comment)


def test_a_card_that_cannot_work_gets_no_check(analyser):
    comment = judged(analyser, "No GPU", f"A Radeon HD 7850.\n{NOT_LOADED}")[1].comment
    assert "**Fix:**" in comment
    assert "Check" not in comment


def test_a_guide_for_another_framework_is_not_linked(analyser):
    body = f"tensorflow-rocm 2.1.1 on {NO_LIBRARY.format('librccl.so.1')}"
    report, answer = judged(analyser, "The import fails", body)
    assert any("jax-ml" in address for address in report.findings[0].references)
    assert "tensorflow-install" in answer.comment
    assert "jax-ml" not in answer.comment


def test_the_projects_own_fix_is_always_given():
    config = Config(fixes={"amdgpu-memory-access-fault": OwnFix(summary="Pass --safe")})
    assert "Pass --safe" in judged(ProjectAnalyser(config), "Crash", f"torch\n{FAULT}")[1].comment


def test_a_projects_own_pattern_is_answered_on_rocm(tmp_path):
    (tmp_path / "no-widgets.toml").write_text(logs.OWN_PATTERN.format(certainty="diagnosed"))
    analyser = ProjectAnalyser(Config(), [tmp_path])
    comment = judged(analyser, "It stops", f"torch on ROCm 6.2\n{logs.NO_WIDGETS}")[1].comment
    assert "make widgetc" in comment


def test_tensorflows_complaint_is_no_diagnosis_of_pytorch(analyser):
    body = "An RX 6800.\n" + log(
        ">>> import torch\n"
        "E tensorflow/stream_executor/cuda/cuda_driver.cc:9] failed call to cuInit: "
        "CUDA_ERROR_NO_DEVICE"
    )
    assert "PyTorch is not" not in judged(analyser, "torch 2.1 finds no GPU", body)[1].comment


def test_every_cause_that_a_reason_names_exists(analyser):
    conditions = [each for rule in analyser.rulebook.advice.no_comment for each in rule.when]
    named = {
        name for each in conditions if re.match("cause !?in ", each) for name in each.split()[2:]
    }
    assert named
    assert named <= set(analyser.rulebook.patterns)


def test_a_comment_stays_when_the_reporter_adds_the_solution(github, bot):
    issue = github.add(logs.NO_CUDNN)
    bot(issue)
    issue.edit(body=f"{logs.NO_CUDNN}\nEDIT: solved, thanks!")
    assert "has solved it" in bot(issue, action="edited").stdout
    assert "libcudnn" in issue.comments[0].body


def test_a_forms_fields_outrank_what_the_text_mentions():
    body = (
        "### Problem Description\n\nIt was fine on my RX 580 with Fedora and ROCm 5.4.\n\n"
        '### Operating System\n\nVERSION: "24.04.2 LTS (Noble Numbat)"\n\n'
        "### GPU\n\nAMD Radeon RX 7800 XT\n\n### ROCm Version\n\n6.4.1\n"
    )
    facts = triage.explain(body, "It stops").environment
    wanted = {"gfx": "gfx1101", "os": "linux", "distro": "ubuntu", "rocm": "6.4.1"}
    assert {name: facts[name] for name in wanted} == wanted
    listed = log("03:00.0 VGA compatible controller: Navi 23 [Radeon RX 6600]")
    assert triage.explain(listed + body, "It stops").environment["gfx"] == "gfx1032"
