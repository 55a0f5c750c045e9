"""Go modules: their local dependencies, their vendoring, and a scope as packages and test names."""

import os
import posixpath
import re
from collections.abc import Iterable

from hexacore.languages.base.packaging import ManifestLinks, PackageManager, Packaging, without_comment_lines
from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.processes import MissingProgramError

_UNDECLARED_VERSION = (1, 16)
_TEST_FUNCTION = re.compile(r"^[ \t]*func\s+((?:Test|Example|Fuzz)\w*)\s*\(", re.MULTILINE)
_PASSED_OVER = re.compile(r"(^|/)([._]|testdata/|vendor/)")
_PLATFORM = re.compile(
    r"_(linux|windows|darwin|\w+bsd|android|ios|js|wasm|wasip1|plan9|a(md|rm)64)(_test)?\.go$"
)


def _go_mod_links(text: str) -> ManifestLinks:
    # Without `replace` or go.work a required module is downloaded. Imports tell what go.work joins.
    replacements = re.findall(r'=>\s*("\.[^"\n]*|\.\S*)', without_comment_lines(text))
    return ManifestLinks(paths=[path.lstrip('"') for path in replacements])


class GoProject(ProjectSupport):
    packaging = Packaging(
        manifests={"go.mod": _go_mod_links},
        managers=(PackageManager("go", "go mod download", {"go.work": None}),),
        workspace_files={"go.work": None},
    )

    def prepare(self, invocation: Invocation) -> None:
        invocation.variables |= {
            "mod": ["-mod=vendor" if _is_vendored(invocation) else "-mod=readonly"],
            "devNull": [os.devnull],
        }
        if invocation.check == "command" or invocation.argv[0] != "go":
            return
        invocation.variables["module"] = [module_path(invocation.host) or ""]
        for scope in invocation.scopes or [""]:
            _require_packages(invocation, scope)
        if invocation.scopes:
            invocation.variables["scope"] = _scope_arguments(invocation)

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        return [name for name in _in_packages(host, tests) if name.endswith("_test.go")]

    def scope_for(self, host: Host, tests: list[str], reached: list[str]) -> list[str]:
        """Return the tests, and a file of each package without any, which `go test ./...` would compile."""
        scope: list[str] = []
        packages: dict[str, list[str]] = {}
        for name in _in_packages(host, reached):
            packages.setdefault(posixpath.dirname(name) or ".", []).append(name)
        for folder, files in packages.items():
            # Go refuses a package that is named outright if its constraints exclude all its files.
            if all(_PLATFORM.search(name) or host.search(name, r"^//\s*(go:|\+)build ") for name in files):
                scope.append(folder)
            else:
                scope += [name for name in files if name.endswith("_test.go")] or files[:1]
        return scope


def module_path(host: Host) -> str | None:
    text = re.sub(r"//.*", "", host.read("go.mod"))
    match = re.search(r'^\s*module\b[\s("`]*([^\s"`()]+)', text, re.MULTILINE)
    return match[1] if match else None


def language_version(host: Host) -> tuple[int, int]:
    """Return the version of Go that go.mod asks for."""
    minor = host.search("go.mod", r"^\s*go\s+1\.(\d+)")
    return (1, int(minor)) if minor else _UNDECLARED_VERSION


def _is_vendored(invocation: Invocation) -> bool:
    """Return whether Go would use `vendor`. Checks spell that out, as GOFLAGS could let Go edit go.mod."""
    if re.search(r"-mod=(mod|readonly)", invocation.env.get("GOFLAGS", "")):
        return False
    if not invocation.host.search("go.mod", r"^\s*go\s") or language_version(invocation.host) < (1, 14):
        return False
    folder = invocation.project.path
    above = [] if invocation.env.get("GOWORK") == "off" else [folder, *folder.parents]
    root = next((parent for parent in above if (parent / "go.work").is_file()), folder)
    return (root / "vendor" / "modules.txt").is_file()


def _of_this_module(host: Host, files: Iterable[str]) -> list[str]:
    modules = tuple(name.removesuffix("go.mod") for name in host.files if name.endswith("/go.mod"))
    return [name for name in files if name.endswith(".go") and not name.startswith(modules)]


def _in_packages(host: Host, files: list[str]) -> list[str]:
    """Return those of the files that `./...` reaches."""
    return [name for name in _of_this_module(host, files) if not _PASSED_OVER.search(name)]


def _require_packages(invocation: Invocation, scope: str) -> None:
    """Skip the check if the scope has no Go file, for which `go build` would pass and `go test` fail."""
    is_test = invocation.check == "test"
    if scope and not (invocation.project.path / scope).is_dir():
        if not scope.endswith(".go"):
            raise HexaCoreError(f"The scope {scope!r} is not Go code; name a test file or a folder.")
        return
    own = _of_this_module(invocation.host, invocation.host.files)
    if not any(name.startswith(f"{scope}/" if scope else "") for name in own):
        start = "No tests ran: there" if is_test else "There"
        raise MissingProgramError(f"{start} is no Go file of this module in {scope or 'the project'}.")


def _scope_arguments(invocation: Invocation) -> list[str]:
    """Return the scopes as arguments. Go tests packages, so a file is its package and its tests' names."""
    folders = [scope for scope in invocation.scopes if (invocation.project.path / scope).is_dir()]
    files = [scope for scope in invocation.scopes if scope not in folders]
    packages = [f"./{folder}/..." for folder in folders]
    packages += dict.fromkeys(f"./{posixpath.dirname(file) or '.'}" for file in files)
    # One filter holds for all packages, so there is none if any is wanted whole.
    return packages if folders else packages + _name_filter(invocation.host, files)


def _name_filter(host: Host, files: list[str]) -> list[str]:
    """Return `-run` for the tests in these files, or nothing if they stand for their whole packages."""
    folders = set(map(posixpath.dirname, files))
    tests = {name for name in host.files if name.endswith("_test.go") and posixpath.dirname(name) in folders}
    if not all(name.endswith("_test.go") for name in files) or (len(files) > 1 and tests <= set(files)):
        return []
    names = dict.fromkeys(name for file in files for name in _TEST_FUNCTION.findall(host.read(file)))
    return [f"-run=^({'|'.join(names)})$"]


PROJECT = GoProject()
