"""A failed build of AMD's driver gets the fix for that driver and that kernel."""

import pytest

import triage


def finding_for(driver, kernel, reason=""):
    report = triage.explain(
        f"Error! Bad return status for module build on kernel: {kernel} (x86_64)\n"
        f"Consult /var/lib/dkms/amdgpu/{driver}/build/make.log for more information.\n{reason}"
    )
    assert report.findings[0].id == "amdgpu-dkms-build-failed"
    return report.findings[0]


@pytest.mark.parametrize(
    ("driver", "kernel", "first_fix"),
    [
        ("6.0.5-1581431.22.04", "6.5.0-14-generic", "Ubuntu's own, 5.19 or older"),
        ("6.7.0-1756574.22.04", "6.5.0-44-generic", "boot the kernel from before"),
        ("6.7.0-1756574.22.04", "6.9.3-060903-generic", "Ubuntu's own, 6.5 or older"),
        ("6.7.0-1756574.22.04", "6.9.3-76060903-generic", "drop AMD's module"),
        ("6.7.0-1756574.el9", "5.14.0-503.el9.x86_64", "minor release"),
        ("1.9-224", "4.16.0-2-amd64", "Ubuntu LTS with Linux 4.15 or older"),
    ],
)
def test_the_first_fix_follows_from_the_two_versions(driver, kernel, first_fix):
    assert first_fix in finding_for(driver, kernel).fixes[0].summary


def test_a_kernel_that_is_too_new_gets_the_rocm_that_lists_it():
    fixes = finding_for("6.16.6-2255209.24.04", "6.17.0-1008-oem").fixes
    assert fixes[1].summary.endswith("for ROCm 7.2.1")


def test_a_listed_kernel_is_not_blamed():
    finding = finding_for("6.8.5-2009582.24.04", "6.8.0-47-generic")
    assert "lists no Ubuntu kernel" not in finding.explanation
    assert "ROCm 6.2.1 mends it" in finding.explanation
    assert not any("lists as supported" in fix.summary for fix in finding.fixes)


def test_a_kernel_is_not_called_unsupported_where_the_lists_are_unclear():
    finding = finding_for("4.2-21", "5.8.0-55-generic")
    assert "If AMD lists this kernel" in finding.explanation
    assert finding.fixes[0].summary.startswith("If a newer ROCm is out")


def test_an_unrecognised_distribution_is_not_mended_by_another_kernel():
    reason = "/build/include/kcl/kcl_acpi.h:8:49: error: operator '<=' has no left operand"
    finding = finding_for("3.3-19", "5.4.0-42-generic", reason)
    assert "/etc/os-release" in finding.explanation
    assert not any("linux-image" in command for fix in finding.fixes for command in fix.commands)


@pytest.mark.parametrize("kernel", ["6.11.4-301.fc41.x86_64", "6.11.5-arch1-1", "4.18.0-553.el8"])
def test_apt_is_not_offered_elsewhere(kernel):
    fixes = finding_for("6.8.5-2041575", kernel).fixes
    assert fixes
    assert not any("apt" in command for fix in fixes for command in fix.commands)
