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
_PHPUNIT_SETTINGS = ("phpunit.xml", "phpunit.dist.xml", "phpunit.xml.dist")
_ODD_SUITE = r"<testsuite\b(?:(?!</testsuite>)[\s\S])*?(<file\b|<directory[^>]*>[^<]*\*)"
_AUTOLOADER = "vendor/autoload.php"
# With one of these set, Pint ignores --format and prints a summary that has no lines.
_AGENT_MARKERS = ("AI_AGENT", "CLAUDE", "CODEX_", "COPILOT_", "CURSOR_AGENT", "GEMINI_CLI", "OPENCODE")


class Root(NamedTuple):
    folder: str
    namespace: str


class Suite(NamedTuple):
    folder: str
    suffix: str = "Test.php"


class PhpProject(ProjectSupport):
    def host_facts(self, host: Host) -> dict[str, Any]:
        composer = host.json("composer.json")
        packages = table(composer, "require") | table(composer, "require-dev")
        roots, test_roots = _roots(composer, "autoload"), _roots(composer, "autoload-dev")
        root = _source_root(host, roots)
        laravel = "laravel/framework" in table(composer, "require") or host.exists("artisan")
        laravel = laravel and "laravel/lumen-framework" not in packages
        suites = _suites(host)
        return {
            "features_dir": posixpath.normpath(f"{root.folder}/Features"),
            "features_namespace": f"{root.namespace}\\Features".lstrip("\\"),
            "source_dir": root.folder,
            "is_autoloaded": bool(roots) or host.is_new,
            "has_autoload_key": "autoload" in composer,
            "oldest_php": _oldest_php(composer),
            "laravel": laravel,
            "laravel_style": _has_laravel_style(host, packages, laravel=laravel),
            "has_test_runner": host.is_new or bool({"phpunit/phpunit", "pestphp/pest"} & packages.keys()),
            "has_test_settings": any(map(host.exists, _PHPUNIT_SETTINGS)),
            "unit": _test_place(suites, ("unit",), test_roots + roots),
            "feature": _test_place(suites, ("feature", "functional", "integration"), test_roots + roots),
            "base_test_namespace": host.search("tests/TestCase.php", r"^\s*namespace\s+([\w\\]+)"),
        }

    def prepare(self, invocation: Invocation) -> None:
        host, argv = invocation.host, invocation.argv
        if "{autoloaded}" in argv:
            folders = [root.folder for root in _roots(host.json("composer.json"), "autoload")]
            invocation.variables["autoloaded"] = [f"./{one}" for one in folders if host.exists(one)] or ["."]
        if argv[0] == "pint":
            invocation.env = {
                k: text for k, text in invocation.env.items() if not k.startswith(_AGENT_MARKERS)
            }
        is_configured = any(map(host.exists, _PHPUNIT_SETTINGS)) or {"-c", "--configuration"} & set(argv)
        if invocation.check != "test" or not any(posixpath.basename(word) == "phpunit" for word in argv):
            return
        if len(invocation.scopes) > 1:
            invocation.variables["scope"] = []
        if argv[0] == "phpunit" and not is_configured:
            _run_without_settings(invocation)
        if len(invocation.scopes) > 1:
            invocation.variables["scope"].append(_class_filter(invocation))

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        suites = _suites(host)
        listed = host.search(next(filter(host.exists, _PHPUNIT_SETTINGS), "phpunit.xml"), _ODD_SUITE)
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
    if host.exists(_AUTOLOADER) or _roots(host.json("composer.json"), "autoload"):
        invocation.argv[1:1] = ["--bootstrap", _AUTOLOADER]


def _roots(composer: dict[str, Any], key: str) -> list[Root]:
    return [
        Root(posixpath.normpath(str(folder)), namespace.strip("\\"))
        for namespace, folders in table(composer, key, "psr-4").items()
        for folder in (folders if isinstance(folders, list) else [folders])
    ]


def _source_root(host: Host, roots: list[Root]) -> Root:
    def preference(root: Root) -> tuple[bool, ...]:
        top = root.folder.split("/")[0].lower()
        is_support = top in ("test", "tests", "database")
        return is_support, not host.exists(f"{root.folder}/Features"), root.folder != "app", top != "src"

    return min(roots, key=preference, default=Root("app", "App"))


def _oldest_php(composer: dict[str, Any]) -> tuple[int, int]:
    constraint = str(table(composer, "require").get("php", ""))
    floors = re.findall(r"(?:^|\|)\s*(?:\^|~|>=?|=)?\s*v?(\d+)(?:\.(\d+))?", constraint)
    return min(((int(major), int(minor or 0)) for major, minor in floors), default=(8, 1))


def _has_laravel_style(host: Host, packages: dict[str, Any], *, laravel: bool) -> bool:
    """Pint's default preset and PSR-12 contradict each other, so code can satisfy only one."""
    if "laravel/pint" in packages or host.exists("pint.json"):
        return bool(host.json("pint.json").get("preset", "laravel") == "laravel")
    return laravel and "squizlabs/php_codesniffer" not in packages and not host.glob("*phpcs.xml*")


def _suites(host: Host) -> list[Suite]:
    name = next(filter(host.exists, _PHPUNIT_SETTINGS), None)
    try:
        settings = ElementTree.fromstring(host.read(name).lstrip() if name else "<phpunit/>")
    except ElementTree.ParseError as error:
        raise HexaCoreError(f"{name} is malformed ({error}); fix it and try again.") from None
    suites = [
        Suite(posixpath.normpath(entry.text.strip()), entry.get("suffix", "Test.php"))
        for entry in settings.iterfind(".//testsuite/directory")
        if entry.text and entry.text.strip()
    ]
    return [suite for suite in suites if "*" not in suite.folder] or [Suite("tests")]


def _test_place(suites: list[Suite], kinds: tuple[str, ...], roots: list[Root]) -> dict[str, str]:
    """Where PHPUnit looks for tests of a kind, and the namespace and ending that they have there."""
    named = (suite for kind in kinds for suite in suites if kind in suite.folder.lower())
    folder, suffix = next(named, suites[0])
    mapped = [root for root in roots if f"{folder}/".startswith(f"{root.folder}/")]
    root = max(mapped, key=lambda one: len(one.folder), default=Root(folder.split("/")[0], "Tests"))
    below = [re.sub(r"\W|^\d+", "", part) for part in folder.removeprefix(root.folder).split("/")]
    return {
        "dir": folder,
        "namespace": "\\".join(filter(None, (root.namespace, *below))),
        "suffix": "Test" if "Test.php".endswith(suffix) else re.sub(r"\W", "", suffix.removesuffix(".php")),
    }


PROJECT = PhpProject()
