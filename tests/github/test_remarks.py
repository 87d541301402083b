"""What a comment says about support, what it leaves out, and what it asks for."""

import pytest

import triage
from tests.github import logs
from tests.github.test_restraint import (
    DENIED,
    DKMS,
    NO_ATOMICS,
    NO_CODE,
    NO_LIBRARY,
    NO_RELEASE,
    NOT_LOADED,
    judged,
    log,
)
from triage.github.config import Config
from triage.github.project import ProjectAnalyser

NO_BUILD = log(DKMS.format("5.15.0-9-generic", "5.15.0-9-generic"))
NO_RCCL = f"tensorflow-rocm on {NO_LIBRARY.format('librccl.so.1')}"
OLD_DRIVER = log("RuntimeError: The NVIDIA driver on your system is too old (found version 11040).")
ASKING = "If it still fails, add"


@pytest.fixture(scope="module")
def comment():
    analyser = ProjectAnalyser(Config())

    def written(body):
        text = judged(analyser, "The install finds no GPU", body)[1].comment
        assert "**Fix:**" in text
        return text

    return written


@pytest.mark.parametrize(
    ("body", "limit"),
    [
        (f"ROCm 4.2 and an RX 580.\n{NO_BUILD}", "AMD stopped supporting Polaris"),
        (f"ROCm 6.2 and an RX 9070 XT.\n{NO_BUILD}", "AMD supports gfx1201 cards only from"),
        (f"An RX 6600.\n{NO_RCCL}", "Up to ROCm 7.2, gfx1032 is not on"),
        (f"My system is Zorin.\n{NO_BUILD}", "AMD's list of supported systems does not include"),
        (f"Ubuntu 21.10\n{NO_BUILD}", "AMD supports ROCm on Ubuntu's LTS releases, and 21.10"),
        (f"ROCm 6.3, Ubuntu 20.04\n{NO_BUILD}", "AMD supports Ubuntu 20.04 only up to ROCm 6.1"),
        (f"ROCm 3.3, Xeon E5-1650, RX 480\n{NO_BUILD}", "A gfx803 card needs PCIe atomics"),
    ],
)
def test_what_amd_does_not_support_opens_the_explanation(comment, body, limit):
    text = comment(body)
    assert f"```\n\n{limit}" in text
    assert text.count(limit) == 1


@pytest.mark.parametrize(
    "setup",
    [
        "ROCm 6.2 on Ubuntu 22.04, with an RX 7900 XT",
        "I went from Ubuntu 21.10 to Ubuntu 22.04",
        "Fedora was fine, but now I am on Ubuntu",
        "ROCm 3.3, Xeon E5-1650 v4, RX 480",
        "ROCm 6.2, with an RX 580 for the screen and an RX 7900 XT",
    ],
)
def test_no_limit_is_named_where_the_set_up_may_be_supported(comment, setup):
    assert "```\n\nA release of AMD's driver" in comment(f"{setup}\n{NO_BUILD}")


@pytest.mark.parametrize(
    ("body", "shown", "advice"),
    [
        (f"An RX 570.\n{NO_ATOMICS}", "The CPU is a Ryzen 5 3600.", "older than Ryzen"),
        (NO_BUILD, log("DKMS make.log for amdgpu-5.9"), "add the `make.log`"),
        (DENIED, log("crw-rw---- 1 root render 235, 0 /dev/kfd"), "ls -l /dev/kfd /dev/dri"),
        (OLD_DRIVER, log("| NVIDIA-SMI 470.82 |"), "the output of `nvidia-smi`"),
    ],
)
def test_what_the_post_settles_is_left_out(comment, body, shown, advice):
    assert advice in comment(body)
    assert advice not in comment(f"{body}\n{shown}")


def test_a_flag_is_named_only_to_those_who_used_it():
    def fix(text):
        return triage.explain(text).findings[0].fixes[0].summary

    assert "accept-eula" not in fix(NO_RELEASE)
    assert "accept-eula" in fix(f"amdgpu-install --accept-eula\n{NO_RELEASE}")


def test_a_line_of_the_post_can_rule_a_fix_out(tmp_path):
    pattern = logs.OWN_PATTERN.format(certainty="diagnosed") + "unless = [{ text = 'laptop' }]"
    (tmp_path / "no-widgets.toml").write_text(pattern)
    analyser = ProjectAnalyser(Config(), [tmp_path])
    assert judged(analyser, "It stops", logs.NO_WIDGETS)[0].findings[0].fixes
    assert not judged(analyser, "It stops", f"A laptop.\n{logs.NO_WIDGETS}")[0].findings[0].fixes


def test_the_last_line_asks_for_three_things_at_most(comment):
    *_, last, _signature = comment(NO_BUILD).split("\n\n")
    assert last == (
        f"{ASKING} the `make.log` from under `/var/lib/dkms`, the GPU's model and the ROCm version."
    )


@pytest.mark.parametrize(
    "body", [f"A Radeon HD 7850.\n{NOT_LOADED}", f"torch, ROCm 5.7, RX 580\n{NO_CODE}"]
)
def test_nothing_is_asked_where_the_card_cannot_work(comment, body):
    assert ASKING not in comment(body)


def test_a_supporting_line_that_says_nothing_alone_is_not_quoted(comment):
    body = "An RX 6600.\n" + log("hipErrorNoBinaryForGpu: no code object\nAborted (core dumped)")
    assert len(triage.explain(body).findings[0].evidence) == 2
    assert "Aborted" not in comment(body)
