"""Goals against the real index and tables."""

import pytest
from packaging.requirements import Requirement
from packaging.version import Version

from triage import files
from triage.fixes import index, needs
from triage.fixes.goals import Gpu, Match, Provide, Require
from triage.fixes.names import lifetimes
from triage.fixes.newest import newer_than_index
from triage.fixes.planner import plan
from triage.fixes.setup import Setup
from triage.fixes.steps import Install, NewEnvironment, Remove, SetVariable
from triage.rules.cache import load_rulebook
from triage.rules.tables import row_for


@pytest.fixture(scope="module")
def tables():
    return load_rulebook().tables


@pytest.fixture
def planned(tables):
    return lambda goal, installed=None, **known: plan(
        goal, Setup(installed=installed or {}, **known), tables
    )


def installs(found):
    return [step for step in found.steps if isinstance(step, Install)]


def asked(found):
    named = (Requirement(text) for step in installs(found) for text in step.requirements)
    return {requirement.name: requirement for requirement in named}


def test_a_neighbour_moves_with_the_provider_and_the_variant_stays(planned):
    installed = {"tensorflow-cpu": "2.16.2", "jax": "0.7.2", "jaxlib": "0.7.2", "numpy": "2.2.0"}
    found = planned(Match("numpy"), installed, python="3.12")
    named = asked(found)
    assert found.fits and "tensorflow" not in named
    assert str(named["tensorflow-cpu"].specifier) == "==2.16.2"
    assert "2.0.0" not in named["numpy"].specifier
    assert "0.7.2" not in named["jax"].specifier
    assert found.packages["jax"] == found.packages["jaxlib"]


def test_neighbours_of_unknown_version_are_named_without_one(planned):
    found = planned(Require(("numpy<2",)), {"jax": "", "tensorflow": ""})
    assert installs(found)[0].requirements == ("numpy<2", "tensorflow", "jax")
    assert found.assumptions == ("Python is 3.9 to 3.12.",)


def test_what_this_python_cannot_install_takes_a_new_environment(planned):
    found = planned(Require(("numpy<2",)), python="3.13.1")
    assert not found.fits and "Python 3.13" in found.obstacles[0]
    assert found.steps[0] == NewEnvironment("3.12")


def test_a_goal_that_holds_has_no_steps(planned):
    found = planned(Require(("numpy<2",)), {"numpy": "1.26.4"})
    assert found.fits and not found.steps


def test_a_short_version_may_be_an_early_patch(planned):
    found = planned(Require(("tensorflow>=2.15.1",)), {"tensorflow": "2.15"})
    assert "2.15.0" not in asked(found)["tensorflow"].specifier


def test_a_pin_that_clashes_is_named(planned):
    found = planned(Require(("numpy>=2",)), python="3.11", pins=("tensorflow==2.14.1",))
    assert not found.fits
    assert "numpy>=2" in found.obstacles[0] and "tensorflow 2.14.1" in found.obstacles[0]


def test_a_companion_follows_its_framework_and_its_build(planned):
    found = planned(Match("torchvision"), {"torch": "2.3.1+cu118", "torchvision": "0.20.0"})
    (step,) = found.steps
    assert step.requirements == ("torchvision==0.18.1", "torch==2.3.1")
    assert step.index.endswith("/cu118")


def test_probability_brings_the_keras_of_the_installed_tensorflow(planned):
    found = planned(Require(("tensorflow-probability",)), {"tensorflow": "2.18.0"})
    assert found.packages["tensorflow"] == found.packages["tf-keras"] == "2.18.0"


def test_a_companion_does_not_bring_tensorflow_on_top_of_a_variant(planned):
    (step,) = planned(Require(("tf-keras",)), {"tensorflow-rocm": "2.18.1"}).steps
    assert step == Install(("tf-keras==2.18.0",), no_deps=True)


def test_a_free_caller_moves_forward(planned):
    goal = Provide("huggingface_hub", "huggingface_hub.cached_download", "diffusers")
    named = asked(planned(goal, {"diffusers": "0.21.0", "huggingface-hub": "0.30.0"}))
    assert "0.21.0" not in named["diffusers"].specifier


@pytest.mark.parametrize("caller", ["diffusers", "some_unknown_tool", None])
def test_the_provider_goes_back_for_a_pinned_caller_or_own_code(planned, caller):
    goal = Provide("huggingface_hub", "huggingface_hub.cached_download", caller)
    found = planned(goal, pins=("diffusers==0.21.0", "some-unknown-tool==1.0"))
    assert found.packages["huggingface-hub"].startswith("0.25.")


def test_an_undated_name_takes_the_provider_to_the_callers_time(planned):
    goal = Provide("jax", "jax.config.no_such_method", "optax", keep_caller=True)
    found = planned(goal, {"optax": "0.2.2", "jax": "0.6.2"}, python="3.11")
    assert found.packages["jax"] == found.packages["jaxlib"] == "0.4.25"


def test_the_provider_moves_forward_for_a_name_that_came_later(planned):
    named = asked(planned(Provide("torch", "torch.compile"), {"torch": "1.12.1"}))
    assert str(named["torch"].specifier) == ">=2.0.0"


def test_no_version_is_changed_for_a_name_that_is_there(planned):
    found = planned(Provide("scipy", "scipy.linalg.triu"), {"scipy": "1.11.4"})
    assert not found.fits and not found.steps and "damaged" in found.obstacles[0]


@pytest.mark.parametrize(
    ("provider", "name", "went"),
    [
        ("scipy", "scipy.linalg.tril", "1.13.0"),
        ("jax", "jax.random.KeyArray", "0.4.24"),
        ("torch", "torch._six.string_classes", "2.0.0"),
        ("numpy", "numpy.float", "1.24"),
        ("numpy", "numpy.NaN", "2.0.0"),
        ("tensorflow-cpu", "tensorflow.contrib.slim", "2.0"),
    ],
)
def test_names_are_dated(provider, name, went):
    assert lifetimes(provider, name)[-1].went == Version(went)


@pytest.mark.parametrize(
    ("known", "index_end"),
    [
        ({"driver": "535.54"}, "/cu126"),
        ({"gpu": "GTX 1080", "driver": "580.95"}, "/cu126"),
        ({"gpu": "RTX 5080", "driver": "580.95", "os": "linux"}, None),
        ({"gpu": "RTX 5080", "driver": "580.95"}, "/cu130"),
        ({"gpu": "RTX 5080", "os": "windows"}, "/cu132"),
        ({"gpu": "RX 7900 XTX", "rocm": "7.1.1"}, "/rocm7.1"),
    ],
)
def test_the_torch_build_fits_the_card_and_driver(planned, known, index_end):
    remove, install = planned(Gpu("torch"), {"torch": "2.12.0+cpu"}, **known).steps
    assert remove == Remove(("torch", "torchvision", "torchaudio"))
    assert "torch==2.12.0" in install.requirements
    assert install.index.endswith(index_end) if index_end else not install.index


def test_rocm_10_takes_its_own_jax_plugin(planned):
    assert set(asked(planned(Gpu("jax"), rocm="10.0.0"))) == {"jax", "jax-rocm10-plugin"}


def test_an_amd_card_swaps_the_tensorflow_variant(planned):
    found = planned(Gpu("tensorflow"), {"tensorflow": "2.17.1"}, gpu="RX 6700 XT", rocm="6.4")
    remove, install, variable = found.steps
    assert remove == Remove(("tensorflow",))
    assert install.requirements == ("tensorflow-rocm==2.17.1",)
    assert install.find_links.endswith("rocm-rel-6.4/")
    assert variable == SetVariable("HSA_OVERRIDE_GFX_VERSION", "10.3.0")


@pytest.mark.parametrize(
    ("installed", "rocm", "pinned"),
    [("1.14.5", "3.5", "1.15.4"), ("2.1.1", "3.5", "2.2.0"), ("1.15.4", "3.8", "2.3.1")],
)
def test_a_rocm_wheel_is_pinned_in_the_major_version_in_use(planned, installed, rocm, pinned):
    found = planned(Gpu("tensorflow"), {"tensorflow-rocm": installed}, rocm=rocm, python="3.7")
    assert str(asked(found)["tensorflow-rocm"].specifier) == f"=={pinned}"


def test_a_move_forward_stops_at_the_last_release_that_fits(planned):
    installed = {"tensorflow": "2.4.0"}
    found = planned(Gpu("tensorflow"), installed, gpu="RTX 3080", driver="470.82", python="3.10")
    assert asked(found)["tensorflow"].specifier == ">2.4.0,<=2.14.1"


def test_a_gpu_goal_never_settles_for_the_cpu(planned):
    found = planned(Gpu("tensorflow"), gpu="GTX 480")
    assert not found.fits and not found.steps


def test_a_repair_on_windows_does_not_go_back_for_a_gpu_that_was_not_in_use(planned):
    goal = Require(("tensorflow>=2.17",))
    found = planned(goal, {"tensorflow": "2.16.1"}, os="windows", gpu="RTX 3060", python="3.11")
    assert found.fits and not found.assumptions


@pytest.mark.parametrize("goal", [Require(("numpy >= ;rm",)), Gpu("?"), Match("left-pad")])
def test_a_goal_that_makes_no_sense_has_no_steps(planned, goal):
    found = planned(goal)
    assert not found.fits and found.obstacles and not found.steps


def test_a_version_newer_than_the_index_gets_a_note():
    (note,) = newer_than_index({"torch": "9.1.0", "numpy": "1.26", "jax": "", "x": "99"})
    assert note.startswith("torch 9.1.0 is newer")


def test_the_files_kept_by_hand_agree_with_the_generated_ones():
    expected = {f"{name}.json" for name in [*index.packages(), "newest"]}
    expected |= {f"{each.name}.names.json" for each in index.packages().values() if each.names}
    assert {path.name for path in files.RELEASES.glob("*.json")} == expected
    assert {name for limit in needs.limits() for name in limit.packages} <= set(index.packages())


@pytest.mark.parametrize(
    ("card", "target"),
    {
        "NVIDIA A10G": "8.6",
        "NVIDIA A800-SXM4-80GB": "8.0",
        "NVIDIA H800": "9.0",
        "NVIDIA H20": "9.0",
        "Radeon RX 590": "gfx803",
        "Radeon RX 6400": "gfx1034",
        "Radeon 760M": "gfx1103",
        "MI455X": "gfx1250",
    }.items(),
)
def test_cards(tables, card, target):
    assert target in row_for(tables["card"], card).values()


def test_a_name_that_compiled_code_supplies_is_not_dated():
    assert lifetimes("torch", "torch.dtype") == ()
