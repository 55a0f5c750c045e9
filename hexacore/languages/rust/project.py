"""Rust: the crate that takes a slice, the libraries that it has, and Cargo's view of the workspace."""

import re
from collections.abc import Callable
from pathlib import Path

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.languages.rust.cargo_scope import select, widened, with_tests
from hexacore.workspace.disk import read_text

_WORKSPACE = re.compile(r"^\s*\[\s*workspace\s*[\].]", re.MULTILINE)


class RustProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        folder, host = invocation.project.path, invocation.host
        root = _cargo_root(invocation)
        # A benchmark that uses the `test` crate compiles only on nightly.
        benches = [
            *folder.glob("benches/*.rs"),
            *folder.glob("*/benches/*.rs"),
            *folder.glob("*/*/benches/*.rs"),
        ]
        needs_nightly = any(re.search(r"feature\(.*\btest\b", host._nearby(bench)) for bench in benches)
        invocation.variables |= {
            "cargoRoot": [str(root)],
            "packages": ["--workspace"] if root == folder else [],
            "locked": ["--locked"] if (root / "Cargo.lock").is_file() else [],
            "targets": ["--bins", "--tests", "--examples"] if needs_nightly else ["--all-targets"],
        }
        if invocation.scopes and "{packages}" in invocation.argv:
            invocation.variables["packages"], invocation.variables["scope"] = select(host, invocation.scopes)
        elif invocation.scopes and invocation.argv[0] == "cargo":
            packages, targets = select(host, invocation.scopes)
            invocation.variables["scope"] = packages + targets

    def has_tool(self, invocation: Invocation, ask: Callable[[list[str]], bool | None]) -> bool | None:
        if invocation.argv[:2] != ["cargo", "clippy"] or invocation.host.glob("rust-toolchain*"):
            return None
        return ask(["cargo", "clippy", "--version"])

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        return with_tests(host)

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        return widened(host, tests, reached)


def _cargo_root(invocation: Invocation) -> Path:
    """A package with a lock file of its own is no member of a workspace above it."""
    folder = invocation.project.path
    for one in (folder, *folder.parents):
        manifest = one / "Cargo.toml"
        # Cargo itself looks beyond the repository.
        read = invocation.host._nearby if one.is_relative_to(invocation.project.root) else read_text
        if manifest.is_file() and _WORKSPACE.search(read(manifest)):
            return one
        if one == folder and (folder / "Cargo.lock").is_file():
            break
    return folder


PROJECT = RustProject()
