"""What a package's manifest says of other packages that may be in the same repository."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from hexacore.parsers.structured import parse_json, parse_toml, parse_yaml, strings, table


class Manifest(NamedTuple):
    name: str = ""
    """As other manifests of its kind name it."""
    names: Iterable[str] = ()
    paths: Iterable[str] = ()
    """Relative to the manifest's folder. They may be globs."""


def _below(data: Any, wanted: str) -> Iterator[Any]:
    """The values, at any depth, whose keys match."""
    if isinstance(data, list):
        yield from (found for item in data for found in _below(item, wanted))
    for key, value in table(data).items():
        if re.fullmatch(wanted, str(key)):
            yield value
        else:
            yield from _below(value, wanted)


def _code(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(#|//).*", "", text)


def _npm(text: str) -> Manifest:
    data = parse_json(text)
    wanted = [pair for some in _below(data, r"(\w+D|d)ependencies") for pair in table(some).items()]
    local = (
        re.fullmatch(r"(?:(?:file|link|portal):|workspace:(?=\.)|(?=\.\.?/))(.+)", str(v)) for _, v in wanted
    )
    aliases = (re.match(r"(?:workspace|npm):(@?[\w./-]+)@", str(version)) for _, version in wanted)
    names = [*(name for name, _ in wanted), *(match[1] for match in aliases if match)]
    return Manifest(str(table(data).get("name", "")), names, [match[1] for match in local if match])


def _tsconfig(text: str) -> Manifest:
    return Manifest(paths=re.findall(r'"(?:path|extends)"\s*:\s*"(\.[^"]*)"', _code(text)))


def _go(text: str) -> Manifest:
    # Without `replace` or go.work a required module is downloaded. Imports tell what go.work joins.
    return Manifest(paths=[one.lstrip('"') for one in re.findall(r'=>\s*("\.[^"\n]*|\.\S*)', _code(text))])


def _cargo(text: str) -> Manifest:
    tables = list(_below(parse_toml(text), r"((dev|build)[-_])?dependencies|patch|replace"))
    return Manifest(paths=list(strings(list(_below(tables, "path")))))


def _distribution(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip(), maxsplit=1)[0]).lower()


def _requirements(text: str) -> Manifest:
    local = (
        r"(?m)(?:^[ \t]*(?:-e\s*|--editable[= ]|-[rc]\s+)?(?=\.)|file:(?://)?(?:\$?\{[\w:]+\}/)?)([^\s\[#;]+)"
    )
    return Manifest(names=map(_distribution, text.splitlines()), paths=re.findall(local, _code(text)))


def _pyproject(text: str) -> Manifest:
    data = parse_toml(text)
    tables = list(_below(data, r"([\w-]+-)?dependencies|dependency-groups|sources|(dev-)?packages"))
    listed = _requirements("\n".join(strings(tables)))
    name = table(data, "project").get("name") or table(data, "tool", "poetry").get("name") or ""
    return Manifest(
        _distribution(str(name)),
        [*listed.names, *(_distribution(key) for some in tables for key in table(some))],
        [*listed.paths, *strings(list(_below(tables, "path")))],
    )


def _msbuild(text: str) -> Manifest:
    found = re.findall(
        r"""<(?:ProjectReference|Compile|Import)\s[^>]*?(?:Include|Project)\s*=\s*["']([^"']+)""", text
    )
    paths = (path.strip() for listed in found for path in listed.split(";"))
    return Manifest(paths=[re.sub(r"^\$\(MSBuild\w+Directory\)[\\/]?", "", path) for path in paths if path])


def _composer(text: str) -> Manifest:
    data = table(parse_json(text))
    names = [*table(data, "require"), *table(data, "require-dev")]
    # A glob offers packages, of which only the required ones are used.
    paths = [
        url for url in strings(list(_below(data.get("repositories"), "url"))) if not re.search("[*:]", url)
    ]
    return Manifest(str(data.get("name", "")), names, paths)


def _pubspec(text: str) -> Manifest:
    data = table(parse_yaml(text))
    tables = [table(data, key) for key in ("dependencies", "dev_dependencies", "dependency_overrides")]
    paths = [table(entry).get("path") for some in tables for entry in some.values()]
    names = [str(name) for some in tables for name in some]
    return Manifest(str(data.get("name", "")), names, [path for path in paths if isinstance(path, str)])


def _gemfile(text: str) -> Manifest:
    paths = re.findall(r"""\bpath\b\s*(?::|=>|\()?\s*(?:File\.\w+\()?["']([^"']+)""", _code(text))
    return Manifest(
        paths=[*paths, *(f"{path}/*" for path in re.findall(r"""(?m)^[ \t]*path[ (]+["']([^"']+)""", text))]
    )


def _mix(text: str) -> Manifest:
    siblings = re.findall(r"\{\s*:(\w+)\s*,[^{}]*in_umbrella:\s*true", _code(text))
    paths = re.findall(r'\bpath:\s*(?:Path\.\w+\()?"([^"]+)"', _code(text))
    return Manifest(paths=[*paths, *(f"../{name}" for name in siblings)])


READERS: dict[str, tuple[str, Callable[[str], Manifest]]] = {
    "package.json": ("npm", _npm),
    "tsconfig*.json": ("npm", _tsconfig),
    "go.mod": ("go", _go),
    "Cargo.toml": ("cargo", _cargo),
    "pyproject.toml": ("python", _pyproject),
    "Pipfile": ("python", _pyproject),
    "requirements*.txt": ("python", _requirements),
    "*.??proj": ("nuget", _msbuild),
    "composer.json": ("composer", _composer),
    "pubspec*.yaml": ("pub", _pubspec),
    "Gemfile": ("gem", _gemfile),
    "mix.exs": ("hex", _mix),
}
"""By a glob for the file's name: the kind of package, and a reader that raises one of `MALFORMED`."""

MALFORMED = (ValueError,)
