"""A file or folder as arguments of `cargo test`, which knows only packages, targets and test names."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from hexacore.languages.base.project import Host
from hexacore.languages.rust.cargo import Package
from hexacore.models.errors import HexaCoreError

_TARGET_FOLDERS = {"bin": "src/bin", "test": "tests", "example": "examples", "bench": "benches"}
_TEST = r"#\[[\w:]*test\w*[\](]|#!?\[cfg\(.*\btest\b"
_DOCTEST = r"^\s*(//[/!]\s*(```|~~~)|#!?\[doc\s*=\s*include_str)"


def with_tests(host: Host) -> list[str]:
    apart = re.compile(r"(^|/)(tests/|tests\.rs$)")
    unrun = re.compile(r"(^|/)(benches|examples)/")
    sources = [name for name in host.sources if not unrun.search(name)]
    return [name for name in sources if apart.search(name) or host.search(name, _TEST)]


def widened(host: Host, tests: list[str], reached: list[str]) -> list[str]:
    """The test files, or whole packages where cargo could not be told to run all that matters."""
    owners = {name: _package_of(host, PurePosixPath(name)) for name in reached}
    is_in_a_module = re.compile(r"(^|/)(src/(?!main\.rs|bin/).+|tests/[^/]+|tests/[^/]+/main\.rs)$")
    # Programs and examples must still compile, and what a doctest uses is not in the graph.
    if all(map(is_in_a_module.search, reached)) and not any(
        host.search(name, _DOCTEST)
        for name in host.sources
        if any("src/" in one for one in reached) and _package_of(host, PurePosixPath(name)) in owners.values()
    ):
        with suppress(HexaCoreError):
            select(host, tests)
            if set(owners.values()) <= {owners[name] for name in tests}:
                return tests
    return sorted(set(map(str, owners.values())))


def select(host: Host, scopes: Sequence[str]) -> tuple[list[str], list[str]]:
    """The arguments that choose the packages, and those that choose within them."""
    choices = [_select(host, scope) for scope in scopes]
    if len(choices) == 1:
        return choices[0]
    packages = list(dict.fromkeys(word for words, _ in choices for word in words))
    words = list(dict.fromkeys(word for _, words in choices for word in words))
    targets = [word for word in words if word.startswith("--") and word != "--" and "--skip=" not in word]
    # Targets and filters hold for every package, so each is left out unless all scopes have one.
    if not all(words for _, words in choices):
        return packages, []
    if not all("--" in words for _, words in choices):
        return packages, targets
    return packages, [*targets, "--", *(word for word in words if not word.startswith("--"))]


def _package_of(host: Host, path: PurePosixPath) -> PurePosixPath:
    return next((one for one in (path, *path.parents) if host.exists(f"{one}/Cargo.toml")), PurePosixPath())


def _select(host: Host, scope: str) -> tuple[list[str], list[str]]:
    path = PurePosixPath(scope)
    folder = _package_of(host, path)
    package = Package(host, str(folder))
    members = [one for one in Package(host, ".").members if PurePosixPath(one).is_relative_to(path)]
    if members or folder == path:
        return [word for one in members or [scope] for word in _named(Package(host, one))], []

    targets = {package.library: "--lib"} if package.library else {}
    for kind, place in _TARGET_FOLDERS.items():
        targets |= {root: f"--{kind}={name}" for root, name in package.targets(kind, place).items()}
    if whole := [flag for root, flag in targets.items() if PurePosixPath(root).is_relative_to(path)]:
        return _named(package), whole

    around = [root for root in targets if path.is_relative_to(posixpath.dirname(root))]
    if not around or not any(PurePosixPath(name).is_relative_to(path) for name in host.sources):
        raise HexaCoreError(f"The scope {scope!r} is in no Cargo target; name a Rust file or its folder.")
    base = max(map(posixpath.dirname, around), key=len)
    flags = [targets[root] for root in around if posixpath.dirname(root) == base]
    return _named(package), [*flags, "--", *_module_filter(host, path, base)]


def _named(package: Package) -> list[str]:
    name = package.manifest.get("package", {}).get("name")
    return [f"--package={name}"] if name else []


def _module_filter(host: Host, path: PurePosixPath, base: str) -> list[str]:
    """A filter matches anywhere in a name, so `tests::` would also run `orders::tests::`."""
    module = path.parent if path.name == "mod.rs" else path.with_suffix("")
    parts = module.relative_to(base).parts
    prefix = "".join(f"{part}::" for part in parts)
    if not parts or not all(map(str.isidentifier, parts)):
        raise HexaCoreError(f"The scope {str(path)!r} is not a module; name its test target or its folder.")
    inside = [name for name in host.sources if PurePosixPath(name).with_suffix("").is_relative_to(module)]
    repeats = any(re.search(rf"\bmod\s+{parts[0]}\b", host.read(name)) for name in inside)
    return [prefix] if repeats or parts[0] in parts[1:] else [prefix, f"--skip=::{prefix}"]
