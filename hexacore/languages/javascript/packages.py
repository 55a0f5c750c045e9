"""The Node.js packages of a workspace, and the paths that their names and `exports` lead to."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, cached_property, partial
from typing import Any

from hexacore.languages.base.codebase import Codebase, ancestors, join, located, parent
from hexacore.parsers.globs import translate
from hexacore.parsers.structured import strings, table

_DEPENDENCY_KEYS = ("optionalDependencies", "peerDependencies", "devDependencies", "dependencies")
_BUILT = re.compile(r"^(?:\./)?(?:dist|build|lib|out|esm|cjs)/(?:(?:esm|cjs|es|types|dts|src)/)?")


def substitute(targets: dict[str, Any], name: str) -> list[str]:
    """Look a name up in `paths`, `exports` or `imports`: an exact key, or the longest before a `*`."""
    if name in targets:
        return list(strings(targets[name]))
    for key in sorted(targets, key=lambda key: (-key.find("*"), -len(key))):
        head, star, tail = key.partition("*")
        if star and name.startswith(head) and name[len(head) :].endswith(tail):
            middle = name[len(head) : len(name) - len(tail)]
            return [target.replace("*", middle) for target in strings(targets[key])]
    return []


def split_name(specifier: str) -> tuple[str, str]:
    """Split a specifier into a package's name and the path in it."""
    parts = specifier.split("/")
    count = 2 if specifier.startswith("@") else 1
    return "/".join(parts[:count]), "/".join(parts[count:])


def with_sources(folder: str, targets: Iterable[str]) -> Iterator[str]:
    """Yield each target, after its likely source if it is a built file, which the workspace lacks."""
    for target in targets:
        if _BUILT.match(target):
            yield join(folder, re.sub(r"(?:\.d)?\.[cm]?[jt]s$", "", _BUILT.sub("src/", target)))
        yield join(folder, target)


class NodePackages:
    """Every folder with a package.json. Manifests are read when first needed."""

    def __init__(self, codebase: Codebase) -> None:
        self._codebase = codebase
        self.document = cache(partial(codebase.document, lost="aliases"))
        self._members_of = cache(self._find_members)

    def manifest(self, folder: str) -> dict[str, Any]:
        return self.document(join(folder, "package.json")) if folder in self.folders else {}

    @cached_property
    def folders(self) -> set[str]:
        return set(map(parent, self._codebase.named("package.json")))

    def around(self, path: str) -> list[str]:
        """Return the folders of the packages that hold a path, nearest first."""
        return [folder for folder in ancestors(path) if folder in self.folders]

    def requirement(self, path: str, name: str) -> tuple[str, str] | None:
        """Return the nearest package that depends on a name, and the version that it asks for."""
        for folder in self.around(path):
            for key in _DEPENDENCY_KEYS:
                if isinstance(version := table(self.manifest(folder).get(key)).get(name), str):
                    return folder, version
        return None

    def find(self, path: str, name: str) -> str | None:
        """Return the folder of the workspace's package that a file gets by this name, if it gets one."""
        folder, version = self.requirement(path, name) or ("", "")
        if local := re.match(r"(?:file|link|portal):(.*)|(?:workspace:)?(\..*)", version):
            found = located(folder, local[1] or local[2] or "")
            return found if found in self._codebase.folders else None
        if version.startswith("npm:"):
            return None
        for holder in ancestors(path):
            if name in (members := self._members_of(holder)):
                return members[name]
        if version.startswith("workspace:") or version == "*":
            return self._first_named(name, sorted(self.folders))
        # A package may import itself. Any other that merely has the name is not the one that gets installed.
        return None if version else self._first_named(name, self.around(path)[:1])

    def _first_named(self, name: str, folders: list[str]) -> str | None:
        return next((folder for folder in folders if self.manifest(folder).get("name") == name), None)

    def entries(self, folder: str, inner: str) -> Iterator[str]:
        """Yield the paths that may be meant by a path in a package, best first."""
        manifest = self.manifest(folder)
        exports = manifest.get("exports")
        if not any(key.startswith(".") for key in table(exports)):
            exports = {".": exports}
        yield from with_sources(folder, substitute(table(exports), f"./{inner}" if inner else "."))
        if inner:
            yield from with_sources(folder, (inner, f"src/{inner}"))
        else:
            yield from self.mains(folder)
            yield from (join(folder, "index"), join(folder, "src/index"))

    def mains(self, folder: str) -> Iterator[str]:
        manifest = self.manifest(folder)
        fields = (manifest.get(key) for key in ("source", "main", "module", "types", "typings"))
        return with_sources(folder, (field for field in fields if isinstance(field, str)))

    def _find_members(self, root: str) -> dict[str, str]:
        included, excluded = self._member_patterns(root)
        return {
            name: folder
            for folder in (sorted(self.folders, reverse=True) if included else ())
            if any(pattern.fullmatch(folder) for pattern in included)
            and not any(pattern.fullmatch(folder) for pattern in excluded)
            and isinstance(name := self.manifest(folder).get("name"), str)
        }

    def _member_patterns(self, root: str) -> tuple[list[re.Pattern[str]], list[re.Pattern[str]]]:
        listed = self.manifest(root).get("workspaces")
        globs = list(strings(table(listed).get("packages", listed)))
        if (lerna := join(root, "lerna.json")) in self._codebase.files:
            globs += strings(self.document(lerna).get("packages"))
        if (pnpm := join(root, "pnpm-workspace.yaml")) in self._codebase.files:
            globs += strings(self._codebase.document(pnpm, "packages").get("packages"))
        included: list[re.Pattern[str]] = []
        excluded: list[re.Pattern[str]] = []
        for glob in globs:
            with suppress(ValueError):
                pattern = re.compile(translate(located(root, glob.removeprefix("!")), {}))
                (excluded if glob.startswith("!") else included).append(pattern)
        return included, excluded
