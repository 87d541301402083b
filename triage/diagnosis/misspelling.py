"""Tells a name that a release has moved or removed from one that may never have existed."""

from triage.diagnosis.matching import Candidate
from triage.parsing.parsed import Parsed


def doubt_of_name(lead: Candidate, parsed: Parsed) -> str | None:
    """A reason for doubt, unless the index of releases knows the name."""
    missing = next((e.fields for e in parsed.events("part-missing") if e.line is lead.line), {})
    if missing.get("what") not in ("name", "submodule") or not missing.get("module"):
        return None
    from triage.fixes.index import distribution
    from triage.fixes.names import is_known, nearest_name

    name = missing["module"] + f".{missing['part']}" * (missing["what"] == "name")
    provider, word = distribution(missing["provider"].removeprefix("tf_")), name.split(".")[-1]
    if is_known(provider, name):
        return None
    near = nearest_name(provider, word)
    guess = f"a misspelling of `{near}`" if near else "misspelt"
    return f"triage has no record of a release with `{word}`, so it may be {guess}."
