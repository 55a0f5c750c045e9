"""Composer projects: their local dependencies, PSR-4 roots, PHPUnit's suites, and a scope as a filter."""

import posixpath
import re
from typing import Any, NamedTuple
from xml.etree import ElementTree

from hexacore.languages.base.packaging import ManifestLinks, Packaging, values_under
from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import parse_json, strings, table
from hexacore.workspace.processes import MissingProgramError

# In the order in which PHPUnit looks for them.
_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
# A suite that lists single files or a glob.
_ODD_SUITE = r"<testsuite\b(?:(?!</testsuite>)[\s\S])*?(<file\b|<directory[^>]*>[^<]*\*)"
_AUTOLOADER = "vendor/autoload.php"
# With one of these set, Pint ignores --format and prints a summary that has no lines.
_AGENT_MARKERS = ("AI_AGENT", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE")


class Psr4Root(NamedTuple):
    folder: str
    namespace: str


class PhpUnitSuite(NamedTuple):
    folder: str
    suffix: str = "Test.php"

    def holds(self, file: str) -> bool:
        prefix = posixpath.join(".", self.folder.strip("."), "")
        return f"./{file}".startswith(prefix) and file.endswith(self.suffix)


def _composer_links(text: str) -> ManifestLinks:
    data = table(parse_json(text))
    names = [*table(data, "require"), *table(data, "require-dev")]
    urls = strings(list(values_under(data.get("repositories"), "url")))
    # A glob offers packages, of which only the required ones are used.
    paths = [url for url in urls if not re.search("[*:]", url)]
    return ManifestLinks(str(data.get("name", "")), names, paths)


class PhpProject(ProjectSupport):
    packaging = Packaging(manifests={"composer.json": _composer_links}, project_files=("*.json",))

    def prepare(self, invocation: Invocation) -> None:
        host, argv = invocation.host, invocation.argv
        if "{autoloaded}" in argv:
            roots = psr4_roots(host.json("composer.json"), "autoload")
            folders = [f"./{root.folder}" for root in roots if host.exists(root.folder)]
            invocation.variables["autoloaded"] = folders or ["."]
        if argv[0] == "pint":
            invocation.env = {
                name: text for name, text in invocation.env.items() if not name.startswith(_AGENT_MARKERS)
            }
        if invocation.check == "test" and "phpunit" in map(posixpath.basename, argv):
            _prepare_phpunit(invocation)

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        suites = phpunit_suites(host)
        has_odd_suite = host.search(phpunit_settings(host) or "phpunit.xml", _ODD_SUITE)
        found = [name for name in host.sources if any(suite.holds(name) for suite in suites)]
        return None if has_odd_suite or not found else found


def _prepare_phpunit(invocation: Invocation) -> None:
    argv, has_many_scopes = invocation.argv, len(invocation.scopes) > 1
    is_configured = phpunit_settings(invocation.host) or {"-c", "--configuration"} & set(argv)
    if has_many_scopes:
        invocation.variables["scope"] = []
    if argv[0] == "phpunit" and not is_configured:
        _run_without_settings(invocation)
    if has_many_scopes:
        invocation.variables["scope"].append(_class_filter(invocation))


def _class_filter(invocation: Invocation) -> str:
    """Return a `--filter` for the classes in the scopes, since PHPUnit 9 takes only one path."""
    host, names = invocation.host, []
    folders = tuple(f"{scope}/" for scope in invocation.scopes)
    for file in (name for name in host.sources if f"{name}/".startswith(folders)):
        namespace = host.search(file, r"^(?:<\?php)?\s*namespace\s+([\w\\]+)")
        classes = re.findall(r"\bclass\s+(\w+)\s+extends\b", host.read(file))
        names += [f"{namespace}\\{name}" if namespace else name for name in classes]
    return f"--filter=/^({'|'.join(map(re.escape, names))})::/"


def _run_without_settings(invocation: Invocation) -> None:
    """Name the tests folder and the autoloader. Given nothing, PHPUnit only prints its usage."""
    host = invocation.host
    if not invocation.variables["scope"]:
        folders = [name for name in ("tests", "Tests", "test") if host.exists(name)]
        if not folders:
            raise MissingProgramError("No tests ran: there is no phpunit.xml and no tests folder.")
        invocation.variables["scope"] = [f"./{folders[0]}"]
    if host.exists(_AUTOLOADER) or psr4_roots(host.json("composer.json"), "autoload"):
        invocation.argv[1:1] = ["--bootstrap", _AUTOLOADER]


def psr4_roots(composer: dict[str, Any], key: str) -> list[Psr4Root]:
    """Return the roots under `autoload` or `autoload-dev` in composer.json."""
    return [
        Psr4Root(posixpath.normpath(str(folder)), namespace.strip("\\"))
        for namespace, folders in table(composer, key, "psr-4").items()
        for folder in (folders if isinstance(folders, list) else [folders])
    ]


def phpunit_settings(host: Host) -> str | None:
    return next(filter(host.exists, _PHPUNIT_SETTINGS), None)


def phpunit_suites(host: Host) -> list[PhpUnitSuite]:
    name = phpunit_settings(host)
    try:
        settings = ElementTree.fromstring(host.read(name).lstrip() if name else "<phpunit/>")
    except ElementTree.ParseError as error:
        raise HexaCoreError(f"{name} is malformed ({error}); fix it and try again.") from None
    suites = [
        PhpUnitSuite(posixpath.normpath(entry.text.strip()), entry.get("suffix", "Test.php"))
        for entry in settings.iterfind(".//testsuite/directory")
        if entry.text and entry.text.strip()
    ]
    return [suite for suite in suites if "*" not in suite.folder] or [PhpUnitSuite("tests")]


PROJECT = PhpProject()
