"""The releases of a provider that have a module or a public name."""

from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, lru_cache

from packaging.version import Version

from triage.fixes.index import base, packages, read_by_hand, read_generated


@dataclass(frozen=True)
class Lifetime:
    came: Version | None  # None if the oldest release that we know has it
    went: Version | None  # the first release without it

    def covers(self, version: Version) -> bool:
        return not (self.came and version < self.came) and not (self.went and version >= self.went)

    @property
    def specifier(self) -> str:
        bounds = [(">=", self.came), ("<", self.went)]
        return ",".join(f"{sign}{version}" for sign, version in bounds if version)


@lru_cache(maxsize=1024)
def lifetimes(provider: str, name: str) -> tuple[Lifetime, ...]:
    """Oldest first. None at all means that we cannot tell, not that the name never existed."""
    provider = base(provider)
    for corrected, went in _corrections().items():
        if f"{name}.".startswith(f"{corrected}."):
            return (Lifetime(None, Version(went)),) if went else ()
    if provider not in packages() or not packages()[provider].names:
        return ()
    content = read_generated(f"{provider}.names")
    samples = [None, *map(Version, content["samples"][1:]), None]
    module, _, member = name.rpartition(".")
    for spans, members in content["modules"].get(module, {}).items():
        if member in members.split():
            ends = (map(int, span.split("-")) for span in spans.split(","))
            found = tuple(Lifetime(samples[first], samples[last + 1]) for first, last in ends)
            listed_until = Version(read_by_hand("limits.toml")["compiled"].get(module, "0"))
            return () if found[-1].went and found[-1].went <= listed_until else found
    # A name that we did not read cannot outlive its module.
    of_module = lifetimes(provider, module) if "." in module else ()
    return of_module if of_module and of_module[-1].went else ()


def is_known(provider: str, name: str) -> bool:
    """Whether some release had the name, in that module or in another."""
    return name.rpartition(".")[2] in _every_name(provider) or bool(lifetimes(provider, name))


def nearest_name(provider: str, word: str) -> str:
    """A name of some release that is spelt almost like it, or nothing."""
    return next(iter(get_close_matches(word, _every_name(provider), 1, 0.8)), "")


@cache
def _every_name(provider: str) -> frozenset[str]:
    provider = base(provider)
    if provider not in packages() or not packages()[provider].names:
        return frozenset()
    modules = read_generated(f"{provider}.names")["modules"].values()
    names = frozenset(" ".join(each for spans in modules for each in spans.values()).split())
    return names | _every_name("keras") if provider == "tensorflow" else names


@cache
def _corrections() -> dict[str, str]:
    entries = read_by_hand("limits.toml")["misdated"]
    return {name: entry.get("went", "") for entry in entries for name in entry["names"]}
