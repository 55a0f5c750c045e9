"""Template variables for PHP: the PSR-4 root, the test folders, the PHP version and the code style."""

import posixpath
import re
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.php.project import (
    PhpUnitSuite,
    Psr4Root,
    phpunit_settings,
    phpunit_suites,
    psr4_roots,
)
from hexacore.parsers.structured import table


def host_facts(host: Host) -> dict[str, Any]:
    composer = host.json("composer.json")
    packages = table(composer, "require") | table(composer, "require-dev")
    roots, test_roots = psr4_roots(composer, "autoload"), psr4_roots(composer, "autoload-dev")
    root = _source_root(host, roots)
    laravel = "laravel/framework" in table(composer, "require") or host.exists("artisan")
    laravel = laravel and "laravel/lumen-framework" not in packages
    suites = phpunit_suites(host)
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
        "has_test_settings": bool(phpunit_settings(host)),
        "unit": _test_place(suites, ("unit",), test_roots + roots),
        "feature": _test_place(suites, ("feature", "functional", "integration"), test_roots + roots),
        "base_test_namespace": host.search("tests/TestCase.php", r"^\s*namespace\s+([\w\\]+)"),
    }


def _source_root(host: Host, roots: list[Psr4Root]) -> Psr4Root:
    def preference(root: Psr4Root) -> tuple[bool, ...]:
        top = root.folder.split("/")[0].lower()
        is_support = top in ("test", "tests", "database")
        return is_support, not host.exists(f"{root.folder}/Features"), root.folder != "app", top != "src"

    return min(roots, key=preference, default=Psr4Root("app", "App"))


def _oldest_php(composer: dict[str, Any]) -> tuple[int, int]:
    constraint = str(table(composer, "require").get("php", ""))
    floors = re.findall(r"(?:^|\|)\s*(?:\^|~|>=?|=)?\s*v?(\d+)(?:\.(\d+))?", constraint)
    return min(((int(major), int(minor or 0)) for major, minor in floors), default=(8, 1))


def _has_laravel_style(host: Host, packages: dict[str, Any], *, laravel: bool) -> bool:
    """Return whether to follow Pint's default preset. It contradicts PSR-12, so no code satisfies both."""
    if "laravel/pint" in packages or host.exists("pint.json"):
        return bool(host.json("pint.json").get("preset", "laravel") == "laravel")
    return laravel and "squizlabs/php_codesniffer" not in packages and not host.glob("*phpcs.xml*")


def _test_place(suites: list[PhpUnitSuite], kinds: tuple[str, ...], roots: list[Psr4Root]) -> dict[str, str]:
    """Return where PHPUnit looks for tests of a kind, and the namespace and ending that they have there."""
    named = (suite for kind in kinds for suite in suites if kind in suite.folder.lower())
    folder, suffix = next(named, suites[0])
    mapped = [root for root in roots if f"{folder}/".startswith(f"{root.folder}/")]
    root = max(mapped, key=lambda root: len(root.folder), default=Psr4Root(folder.split("/")[0], "Tests"))
    below = [re.sub(r"\W|^\d+", "", part) for part in folder.removeprefix(root.folder).split("/")]
    return {
        "dir": folder,
        "namespace": "\\".join(filter(None, (root.namespace, *below))),
        "suffix": "Test" if "Test.php".endswith(suffix) else re.sub(r"\W", "", suffix.removesuffix(".php")),
    }
