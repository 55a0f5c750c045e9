"""Cargo projects: their local crates, their workspace's root, and a scope as packages, targets and tests."""

import posixpath
import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import ClassVar

from hexacore.languages.base.packaging import FileTests, Packaging
from hexacore.languages.base.project import Ask, Host, Invocation, ProjectSupport
from hexacore.languages.rust.cargo import TARGET_FOLDERS, CargoPackage, declares_workspace, manifest_links
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.disk import read_text

_TEST = r"#\[[\w:]*test\w*[\](]|#!?\[cfg\(.*\btest\b"
_DOCTEST = r"^\s*(//[/!]\s*(```|~~~)|#!?\[doc\s*=\s*include_str)"
_TEST_FILE = re.compile(r"(^|/)(tests/|tests\.rs$)")
_NOT_RUN = re.compile(r"(^|/)(benches|examples)/")
_MODULE_FILE = re.compile(r"(^|/)(src/(?!main\.rs|bin/).+|tests/[^/]+|tests/[^/]+/main\.rs)$")

_Selection = tuple[list[str], list[str]]
"""The arguments of `cargo test` that choose packages, and those that choose within them."""


class RustProject(ProjectSupport):
    packaging = Packaging(manifests={"Cargo.toml": manifest_links})
    docs_sites: ClassVar[FileTests] = {"book.toml": None}
    # Or else rustup would download a toolchain in order to answer.
    ask_env: ClassVar[dict[str, str]] = {"RUSTUP_AUTO_INSTALL": "0"}

    def prepare(self, invocation: Invocation) -> None:
        folder, host = invocation.project.path, invocation.host
        root = _cargo_root(invocation)
        # A benchmark that uses the `test` crate compiles only on nightly.
        benches = chain.from_iterable(folder.glob(f"{above}benches/*.rs") for above in ("", "*/", "*/*/"))
        needs_nightly = any(re.search(r"feature\(.*\btest\b", host._nearby(bench)) for bench in benches)
        invocation.variables |= {
            "cargoRoot": [str(root)],
            "packages": ["--workspace"] if root == folder else [],
            "locked": ["--locked"] if (root / "Cargo.lock").is_file() else [],
            "targets": ["--bins", "--tests", "--examples"] if needs_nightly else ["--all-targets"],
        }
        if invocation.scopes and "{packages}" in invocation.argv:
            invocation.variables["packages"], invocation.variables["scope"] = _select(host, invocation.scopes)
        elif invocation.scopes and invocation.argv[0] == "cargo":
            packages, targets = _select(host, invocation.scopes)
            invocation.variables["scope"] = packages + targets

    def has_tool(self, invocation: Invocation, ask: Ask) -> bool | None:
        if invocation.argv[:2] != ["cargo", "clippy"] or invocation.host.glob("rust-toolchain*"):
            return None
        return ask(["cargo", "clippy", "--version"])

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        sources = [name for name in host.sources if not _NOT_RUN.search(name)]
        return [name for name in sources if _TEST_FILE.search(name) or host.search(name, _TEST)]

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        """Return the test files, or whole packages where Cargo could not be told to run all that matters."""
        owners = {name: _package_of(host, PurePosixPath(name)) for name in reached}
        # Programs and examples must still compile, and what a doctest uses is not in the graph.
        if all(map(_MODULE_FILE.search, reached)) and not _may_break_doctests(host, owners):
            with suppress(HexaCoreError):
                _select(host, tests)
                if set(owners.values()) <= {owners[name] for name in tests}:
                    return tests
        return sorted(set(map(str, owners.values())))


def _cargo_root(invocation: Invocation) -> Path:
    """Return the Cargo workspace's folder. A package with its own lock file is no member of one above it."""
    folder = invocation.project.path
    for candidate in (folder, *folder.parents):
        manifest = candidate / "Cargo.toml"
        # Cargo itself looks beyond the repository.
        read = invocation.host._nearby if candidate.is_relative_to(invocation.project.root) else read_text
        if manifest.is_file() and declares_workspace(read(manifest)):
            return candidate
        if candidate == folder and (folder / "Cargo.lock").is_file():
            break
    return folder


def _package_of(host: Host, path: PurePosixPath) -> PurePosixPath:
    folders = (folder for folder in (path, *path.parents) if host.exists(f"{folder}/Cargo.toml"))
    return next(folders, PurePosixPath())


def _may_break_doctests(host: Host, owners: dict[str, PurePosixPath]) -> bool:
    """Return whether a change reaches library code with doctests. `owners` has each file's package."""
    if not any("src/" in name for name in owners):
        return False
    packages = set(owners.values())
    sources = (name for name in host.sources if _package_of(host, PurePosixPath(name)) in packages)
    return any(host.search(name, _DOCTEST) for name in sources)


def _select(host: Host, scopes: Sequence[str]) -> _Selection:
    selections = [_select_scope(host, scope) for scope in scopes]
    if len(selections) == 1:
        return selections[0]
    packages = list(dict.fromkeys(chain.from_iterable(packages for packages, _ in selections)))
    return packages, _combined([within for _, within in selections])


def _combined(choices: list[list[str]]) -> list[str]:
    """Join several scopes' targets and filters. They hold for every package, so all scopes must have one."""
    if not all(choices):
        return []
    words = list(dict.fromkeys(chain.from_iterable(choices)))
    targets = [word for word in words if word.startswith("--") and word != "--" and "--skip=" not in word]
    if not all("--" in choice for choice in choices):
        return targets
    return [*targets, "--", *(word for word in words if not word.startswith("--"))]


def _select_scope(host: Host, scope: str) -> _Selection:
    path = PurePosixPath(scope)
    folder = _package_of(host, path)
    package = CargoPackage(host, str(folder))
    members = [member for member in CargoPackage(host, ".").members if _is_in(member, path)]
    if members or folder == path:
        return [word for member in members or [scope] for word in _named(CargoPackage(host, member))], []
    flags = _target_flags(package)
    whole = [flag for root, flag in flags.items() if _is_in(root, path)]
    return _named(package), whole or _select_module(host, scope, flags)


def _target_flags(package: CargoPackage) -> dict[str, str]:
    """Return the option that chooses each of a package's targets, by the target's root file."""
    flags = {package.library: "--lib"} if package.library else {}
    for kind in TARGET_FOLDERS:
        flags |= {root: f"--{kind}={name}" for root, name in package.targets(kind).items()}
    return flags


def _select_module(host: Host, scope: str, flags: dict[str, str]) -> list[str]:
    path = PurePosixPath(scope)
    around = [root for root in flags if path.is_relative_to(posixpath.dirname(root))]
    if not around or not any(_is_in(name, path) for name in host.sources):
        raise HexaCoreError(f"The scope {scope!r} is in no Cargo target; name a Rust file or its folder.")
    base = max(map(posixpath.dirname, around), key=len)
    targets = [flags[root] for root in around if posixpath.dirname(root) == base]
    return [*targets, "--", *_module_filter(host, path, base)]


def _is_in(name: str, folder: PurePosixPath) -> bool:
    return PurePosixPath(name).is_relative_to(folder)


def _named(package: CargoPackage) -> list[str]:
    return [f"--package={name}"] if (name := package.package.get("name")) else []


def _module_filter(host: Host, path: PurePosixPath, base: str) -> list[str]:
    """Return the filter for a module's tests. `tests::` alone would also match `orders::tests::`."""
    module = path.parent if path.name == "mod.rs" else path.with_suffix("")
    parts = module.relative_to(base).parts
    prefix = "".join(f"{part}::" for part in parts)
    if not parts or not all(map(str.isidentifier, parts)):
        raise HexaCoreError(f"The scope {str(path)!r} is not a module; name its test target or its folder.")
    inside = [name for name in host.sources if PurePosixPath(name).with_suffix("").is_relative_to(module)]
    repeats = any(re.search(rf"\bmod\s+{parts[0]}\b", host.read(name)) for name in inside)
    return [prefix] if repeats or parts[0] in parts[1:] else [prefix, f"--skip=::{prefix}"]


PROJECT = RustProject()
