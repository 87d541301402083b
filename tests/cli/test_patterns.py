import json
import os
import shutil
from pathlib import Path

import pytest

from tests.logs import OOM

QUOTA = """
format = 1
family = "host-resources"
title = "The scratch quota of {{project}} is used up"
explanation = "The cluster limits each project."
samples = ["training stopped: scratch quota hit for vision"]
counter_samples = ["scratch quota: 12% used"]

[[match]]
text = 'scratch quota hit for (?<project>.+)'

[[fix]]
when = ["tensorflow >= 2.16"]
summary = "Use the image for CUDA {{tf.cuda}}"

[[fix]]
summary = "Ask for more"
commands = ["quota-request {{project}}"]
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "scratch-quota.toml").write_text(QUOTA)
    return tmp_path


def first_finding(triage, folder, log):
    done = triage("explain", "--patterns", folder, "--format", "json", stdin=log)
    return json.loads(done.stdout)["findings"][0]


def test_a_team_adds_a_cause_with_one_file(triage, folder):
    finding = first_finding(triage, folder, "tensorflow 2.16.1\nscratch quota hit for vision")
    assert finding["title"] == "The scratch quota of vision is used up"
    assert finding["fixes"][0]["summary"] == "Use the image for CUDA 12.3"
    assert finding["fixes"][1]["commands"] == ["quota-request vision"]
    assert triage("patterns", "check", folder).stdout == "1 patterns checked, 0 problems\n"
    assert "scratch-quota" in triage("patterns", "list", "--patterns", folder).stdout
    page = triage("patterns", "show", "scratch-quota", "--patterns", folder).stdout
    assert "quota-request <project>" in page


@pytest.mark.parametrize("project", ["x; rm -rf ~", "$(id)", "`id`", "--all"])
def test_log_text_that_a_shell_would_act_on_never_enters_a_command(triage, folder, project):
    assert first_finding(triage, folder, f"scratch quota hit for {project}")["fixes"] == []


def test_an_edit_is_seen_despite_the_cache_and_a_damaged_cache_is_rebuilt(triage, folder):
    log, cache = "scratch quota hit for a", folder / "cache"
    arguments = ("explain", "--patterns", folder)
    env = {"XDG_CACHE_HOME": str(cache)}
    shutil.copytree(Path(os.environ["XDG_CACHE_HOME"], "triage"), cache / "triage")  # saves a build
    copied = set(cache.rglob("*.rulebook"))
    assert "is used up" in triage(*arguments, stdin=log, env=env).stdout
    (stored,) = set(cache.rglob("*.rulebook")) - copied
    stored.write_bytes(b"damaged")
    assert "is used up" in triage(*arguments, stdin=log, env=env).stdout
    (folder / "scratch-quota.toml").write_text(QUOTA.replace("used up", "all gone"))
    assert "is all gone" in triage(*arguments, stdin=log, env=env).stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 3", "format: Input should be 1 or 2"),
        ("explanation =", "colour = 1\nexplanation =", "colour: unknown key"),
        ("host-resources", "cheese", "family: Input should be"),
        ("(?<project>.+)", "(?<project>.+", "match.1.text: missing )"),
        ("scratch quota hit for (?<", "(?<", "match.1.text: each alternative needs 4 literal"),
        ("tf.cuda", "tf.cudo", "fix.1: the table tf has no column cudo"),
        (">= 2.16", "is new", "fix.1.when: "),
        ("[[match]]", "[[match]", "not valid TOML"),
    ],
)
def test_a_broken_file_gets_its_name_field_and_reason(triage, folder, old, new, message):
    (folder / "scratch-quota.toml").write_text(QUOTA.replace(old, new))
    done = triage("explain", "--patterns", folder, stdin="")
    assert done.returncode == 2
    assert f"scratch-quota.toml: {message}" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_check_names_a_sample_that_fails(triage, folder):
    (folder / "scratch-quota.toml").write_text(QUOTA.replace("quota: 12% used", "quota hit for b"))
    done = triage("patterns", "check", "--patterns", folder)
    assert done.returncode == 2
    assert "counter_samples.1: the pattern matches it" in done.stderr


def test_a_runaway_regex_is_set_aside_and_the_rest_still_works(triage, folder):
    (folder / "scratch-quota.toml").write_text(QUOTA.replace(".+)'", "(a|aa|a+)+)$'"))
    log = ("scratch quota hit for " + "a" * 3000 + "!\n") * 50 + OOM
    report = json.loads(triage("explain", "--patterns", folder, "-f", "json", stdin=log).stdout)
    assert report["findings"][0]["family"] == "gpu-memory"
    assert "ran too long" in report["skipped"][0]


def test_an_unknown_id_gets_a_suggestion(triage):
    done = triage("patterns", "show", "cudnn-runtime-to-old")
    assert done.returncode == 2
    assert "did you mean cudnn-runtime-too-old" in done.stderr


def test_check_warns_of_a_misspelt_fact(triage, folder):
    (folder / "scratch-quota.toml").write_text(QUOTA.replace("tensorflow >=", "tensorfow >="))
    done = triage("patterns", "check", folder)
    assert done.returncode == 0
    assert "warning: tensorfow is no fact" in done.stderr
    assert "did you mean tensorflow?" in done.stderr


def test_check_refuses_an_empty_title(triage, folder):
    title = "The scratch quota of {{project}} is used up"
    (folder / "scratch-quota.toml").write_text(QUOTA.replace(title, " "))
    done = triage("patterns", "check", folder)
    assert (done.returncode, "title: it is empty" in done.stderr) == (2, True)


def test_check_refuses_a_folder_with_no_patterns(triage, tmp_path):
    (tmp_path / "quota.toml.txt").write_text(QUOTA)
    done = triage("patterns", "check", tmp_path)
    assert (done.returncode, "holds no patterns" in done.stderr) == (2, True)


def test_a_patterns_extension_may_be_in_capitals(triage, folder):
    (folder / "scratch-quota.toml").rename(folder / "scratch-quota.TOML")
    assert first_finding(triage, folder, "scratch quota hit for vision")["id"] == "scratch-quota"
    assert triage("patterns", "check", folder).returncode == 0
