"""PHP: the host's PSR-4 root, test folders, PHP version and code style."""

import posixpath
import re
from typing import Any, NamedTuple
from xml.etree import ElementTree

from hexacore.languages.base.project import Host, Invocation, ProjectSupport
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table
from hexacore.workspace.processes import MissingProgramError

# In the order in which PHPUnit looks for them.
PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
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


class PhpProject(ProjectSupport):
    def prepare(self, invocation: Invocation) -> None:
        host, argv = invocation.host, invocation.argv
        if "{autoloaded}" in argv:
            folders = [root.folder for root in psr4_roots(host.json("composer.json"), "autoload")]
            invocation.variables["autoloaded"] = [f"./{one}" for one in folders if host.exists(one)] or ["."]
        if argv[0] == "pint":
            invocation.env = {
                k: text for k, text in invocation.env.items() if not k.startswith(_AGENT_MARKERS)
            }
        is_configured = any(map(host.exists, PHPUNIT_SETTINGS)) or {"-c", "--configuration"} & set(argv)
        if invocation.check != "test" or not any(posixpath.basename(word) == "phpunit" for word in argv):
            return
        if len(invocation.scopes) > 1:
            invocation.variables["scope"] = []
        if argv[0] == "phpunit" and not is_configured:
            _run_without_settings(invocation)
        if len(invocation.scopes) > 1:
            invocation.variables["scope"].append(_class_filter(invocation))

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        suites = phpunit_suites(host)
        listed = host.search(next(filter(host.exists, PHPUNIT_SETTINGS), "phpunit.xml"), _ODD_SUITE)
        found = [
            name
            for name in host.sources
            if any(
                f"./{name}".startswith(posixpath.join(".", one.folder.strip("."), ""))
                and name.endswith(one.suffix)
                for one in suites
            )
        ]
        return None if listed or not found else found


def _class_filter(invocation: Invocation) -> str:
    """PHPUnit 9 takes only one path, so several are named by their classes."""
    host, names = invocation.host, []
    folders = tuple(f"{scope}/" for scope in invocation.scopes)
    for file in (name for name in host.sources if f"{name}/".startswith(folders)):
        namespace = host.search(file, r"^(?:<\?php)?\s*namespace\s+([\w\\]+)")
        classes = re.findall(r"\bclass\s+(\w+)\s+extends\b", host.read(file))
        names += [f"{namespace}\\{name}" if namespace else name for name in classes]
    return f"--filter=/^({'|'.join(map(re.escape, names))})::/"


def _run_without_settings(invocation: Invocation) -> None:
    """Given neither settings nor a path, PHPUnit only prints its usage."""
    host = invocation.host
    if not invocation.variables["scope"]:
        folders = [name for name in ("tests", "Tests", "test") if host.exists(name)]
        if not folders:
            raise MissingProgramError("No tests ran: there is no phpunit.xml and no tests folder.")
        invocation.variables["scope"] = [f"./{folders[0]}"]
    if host.exists(_AUTOLOADER) or psr4_roots(host.json("composer.json"), "autoload"):
        invocation.argv[1:1] = ["--bootstrap", _AUTOLOADER]


def psr4_roots(composer: dict[str, Any], key: str) -> list[Psr4Root]:
    return [
        Psr4Root(posixpath.normpath(str(folder)), namespace.strip("\\"))
        for namespace, folders in table(composer, key, "psr-4").items()
        for folder in (folders if isinstance(folders, list) else [folders])
    ]


def phpunit_suites(host: Host) -> list[PhpUnitSuite]:
    name = next(filter(host.exists, PHPUNIT_SETTINGS), None)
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
