"""A missing name shows a version mismatch only if some release had it."""

import json

import pytest

FRAME = 'Traceback (most recent call last):\n  File "train.py", line 3, in <module>\n'


@pytest.fixture
def explain(triage):
    return lambda error: json.loads(triage("explain", "--format=json", stdin=FRAME + error).stdout)


@pytest.mark.parametrize(
    ("error", "meant"),
    [
        ("ImportError: cannot import name 'AutoTokeniser' from 'transformers'", "AutoTokenizer"),
        ("ModuleNotFoundError: No module named 'tensorflow.kears'", "keras"),
        ("AttributeError: module 'torch' has no attribute 'zeroes'", "zeros"),
        ("ImportError: cannot import name 'Dence' from 'tensorflow.keras.layers'", "Dense"),
    ],
)
def test_a_name_that_no_release_had_is_only_suspected(explain, error, meant):
    report = explain(error)
    assert report["verdict"] == "suspected"
    assert f"a misspelling of `{meant}`" in report["next_steps"][0]


@pytest.mark.parametrize(
    "error",
    [
        "ImportError: cannot import name 'AdamW' from 'transformers'",
        "ModuleNotFoundError: No module named 'keras.layers.advanced_activations'",
        "AttributeError: module 'tensorflow' has no attribute 'mul'",  # older than the index
    ],
)
def test_a_name_that_a_release_had_is_diagnosed(explain, error):
    assert explain(error)["verdict"] == "diagnosed"
