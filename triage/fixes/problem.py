"""One question for the resolver: the releases that may be chosen, and what each of them needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

from triage.fixes.builds import PYTORCH_INDEX, Build, NoBuild, gpu_build
from triage.fixes.index import Release, base, find, is_framework, packages, releases
from triage.fixes.needs import Need, Tables, needs_of, parse
from triage.fixes.setup import Setup
from triage.fixes.target import Target
from triage.rules.schema import Table


@dataclass(frozen=True)
class Request:
    """A goal in the resolver's terms."""

    requirements: tuple[str, ...]
    summary: str = ""
    assumptions: tuple[str, ...] = ()
    yields: str = ""  # the package that should move rather than the others
    upgrade: bool = False
    on_gpu: tuple[str, ...] = ()  # frameworks that must drive the card
    replaces: str = ""  # a variant that gives way to its base
    is_exact: bool = False  # pin every version


@dataclass(frozen=True)
class Problem:
    request: Request
    setup: Setup
    target: Target
    tables: Tables
    is_fresh: bool = False  # in a new environment, where nothing is installed yet
    keeps_gpu: bool = True  # a framework that moves must still drive the card
    _needs: dict[Release, list[Need]] = field(default_factory=dict, init=False)
    _builds: dict[Release, Build | NoBuild] = field(default_factory=dict, init=False)

    @cached_property
    def wanted(self) -> list[Need]:
        return [self._in_use(need) for need in self._parsed(self.request.requirements)]

    @cached_property
    def pins(self) -> list[Need]:
        return [self._in_use(need) for need in self._parsed(self.setup.pins)]

    @cached_property
    def installed(self) -> dict[str, Release | None]:
        """None where the version is unknown, or is to be given up for the newest."""
        stated = self.setup.installed
        known = (name for name in stated if name in packages() and name not in self.replaced)
        names = [name for name in known if self.variant(name) == name]
        found = {name: find(name, stated[name] or stated.get(base(name), "")) for name in names}
        upgraded = (need.name for need in self.wanted if self.request.upgrade)
        return found | {name: None for name in upgraded if name in found}

    @cached_property
    def replaced(self) -> dict[str, Release | None]:
        """The installed variants that give way to another: tensorflow-cpu to tensorflow-rocm."""
        stated = self.setup.installed
        in_use = {base(name): name for name in sorted(stated, key=lambda name: name != base(name))}
        switched = (name for name in stated if self.variant(name) != in_use[base(name)])
        return {n: find(self.variant(n), stated[n] or stated.get(base(n), "")) for n in switched}

    @cached_property
    def roots(self) -> list[Need]:
        kept = [Need(self.variant(name)) for name in (*self.installed, *self.replaced)]
        return [need for need in (*self.wanted, *self.pins, *kept) if need.name in packages()]

    @cached_property
    def _variants(self) -> dict[str, str]:
        """For each base, the variant that is asked for, or else the one in use."""
        asked = [need.name for need in self._parsed(self.request.requirements)]
        in_use = [*self.setup.installed, *(need.name for need in self._parsed(self.setup.pins))]
        variants = [name for name in (*in_use, *asked) if base(name) != name]
        chosen = [*variants, base(self.request.replaces), *self.request.on_gpu]
        return {base(name): name for name in chosen}

    def variant(self, name: str) -> str:
        return self._variants.get(base(name), name)

    def current(self, name: str) -> Release | None:
        """The release to stay on, if possible."""
        known = (r for old, r in self.replaced.items() if r and self.variant(old) == name)
        return self.installed.get(name) or next(known, None)

    def stays(self, release: Release) -> bool:
        return not self.is_fresh and release is self.installed.get(release.name)

    def known(self, name: str) -> tuple[Release, ...]:
        return _with_amd_wheels(self.tables["tf_rocm"]) if name == _ROCM else releases(name)

    def candidates(self, name: str) -> Iterator[Release]:
        """The installed release, then the others from the newest down.

        Where only the build is wrong, the major version that the code was written for comes first.
        """
        current = self.current(name)
        if current and (self.stays(current) or self.target.installs(current)):
            yield current
        others: Sequence[Release] = self.known(name)
        if current and name in self.request.on_gpu:
            others = sorted(others, key=lambda each: each.version.major != current.version.major)
        for release in others:
            if release is not current and self.target.installs(release):
                yield release

    def build(self, release: Release) -> Build | NoBuild:
        if release not in self._builds:
            try:
                self._builds[release] = self._build(release)
            except NoBuild as refusal:
                self._builds[release] = refusal
        return self._builds[release]

    def extras(self, release: Release) -> list[str]:
        asked = (e for need in self.roots if need.name == release.name for e in need.extras)
        build = self.build(release)
        own = build.extra.split(",") if isinstance(build, Build) and build.extra else []
        return list(dict.fromkeys([*asked, *own]))

    def needs(self, release: Release) -> list[Need]:
        if release not in self._needs:
            present = {base(need.name) for need in self.roots}
            found = needs_of(release, self.target, self.extras(release), present, self.tables)
            self._needs[release] = [
                self._in_use(need) for need in found if base(need.name) != base(release.name)
            ]
            build = self.build(release)
            if isinstance(build, Build) and build.plugin:
                self._needs[release].append(Need(build.plugin, f"=={release.version}"))
        return self._needs[release]

    def installed_tag(self, name: str) -> str:
        """The build that is there: "cu118" of torch 2.4.1+cu118, "cuda12" for that JAX plugin."""
        if name == "jax":
            plugins = (each for each in self.setup.installed if each.startswith("jax-cuda"))
            return next((plugin.split("-")[1] for plugin in plugins), "")
        return self.setup.installed.get(name, "").partition("+")[2] if name == "torch" else ""

    def _build(self, release: Release) -> Build:
        if not is_framework(release.name):
            return Build()
        asked = [need for need in self.roots if need.name == release.name]
        extras = [extra for need in asked for extra in need.extras if "cuda" in extra]
        if lacking := [extra for extra in extras if release.date and extra not in release.extras]:
            raise NoBuild(f"has no extra {lacking[0]}")
        named = next((need.tag for need in asked if need.tag), "")
        tag = named or next(iter(extras), self.installed_tag(release.name))
        if release.name in self.request.on_gpu:
            return gpu_build(release, self.setup, self.target, self.tables, tag)
        if self.request.is_exact and release.name == "torch" and self.setup.vendor == "none":
            tag = "cpu" if self.target.os == "linux" else ""
        if tag == "cpu" or ((named or self.stays(release)) and self._is_published(release, tag)):
            return Build(tag=tag, index=PYTORCH_INDEX + tag)
        if not self.stays(release) and self.keeps_gpu and self._drives_card(release.name):
            return gpu_build(release, self.setup, self.target, self.tables, tag)
        return Build()

    def _is_published(self, release: Release, tag: str) -> bool:
        row = self.tables["torch"].rows.get(f"{release.version.major}.{release.version.minor}", {})
        return bool(tag) and tag in f"{row.get('cuda')}, {row.get('rocm')}".split(", ")

    def _drives_card(self, name: str) -> bool:
        """Whether the framework may be using the card now."""
        if self.setup.vendor not in ("nvidia", "amd") or self.request.is_exact:
            return False
        if self.setup.vendor == "amd" and base(name) == "tensorflow":
            return name == _ROCM
        if not (current := self.installed.get(name)):
            return self.target.os == "linux" and name in ("tensorflow", "torch", "jax")
        try:
            gpu_build(current, self.setup, self.target, self.tables, self.installed_tag(name))
        except NoBuild:
            return False
        return True

    def _parsed(self, texts: tuple[str, ...]) -> list[Need]:
        return [need for text in texts if (need := parse(text, self.target))]

    def _in_use(self, need: Need) -> Need:
        name = self.variant(need.name)
        return need if name == need.name else replace(need, name=name)


_ROCM = "tensorflow-rocm"


@cache
def _with_amd_wheels(table: Table) -> tuple[Release, ...]:
    """AMD's later wheels are not on the package index. They need what TensorFlow's own do."""
    in_folders = {row["wheel"] for row in table.rows.values() if "find_links" in row}
    later = (r for r in releases("tensorflow") if str(r.version) in in_folders)
    borrowed = (replace(release, name=_ROCM, extras=()) for release in later)
    return tuple(sorted([*borrowed, *releases(_ROCM)], key=lambda r: r.version, reverse=True))
