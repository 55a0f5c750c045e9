"""From a path as an import spells it to the files that it means."""

from collections.abc import Sequence

_TYPED = (".ts", ".tsx", ".mts", ".cts")
_PLAIN = (".js", ".jsx", ".mjs", ".cjs")
_OTHER = (".d.ts", ".json", ".vue", ".svelte")
_COMPILED_FROM = {
    ".js": (".ts", ".tsx", ".js", ".jsx", ".d.ts"),
    ".jsx": (".tsx", ".ts", ".jsx"),
    ".mjs": (".mts", ".mjs", ".d.mts"),
    ".cjs": (".cts", ".cjs", ".d.cts"),
}
PLATFORMS = (".ios", ".android", ".native", ".web", ".windows", ".macos")


class Files:
    def __init__(self, files: frozenset[str], *, typed: bool, platforms: Sequence[str]) -> None:
        """`typed` is whether TypeScript does the importing; `platforms` have files beside the plain one."""
        self._files, self._typed, self._platforms = files, typed, platforms
        self._endings = (*_TYPED, *_PLAIN, *_OTHER) if typed else (*_PLAIN, *_TYPED, *_OTHER)

    def file(self, path: str) -> list[str]:
        stem, dot, ending = path.rpartition(".")
        sources = _COMPILED_FROM.get(dot + ending)
        if path in self._files and not (sources and self._typed):
            return [path]
        return (self._variants(stem, sources) if sources else []) or self._variants(path, self._endings)

    def index(self, folder: str) -> list[str]:
        return self._variants(f"{folder}/index" if folder else "index", self._endings)

    def _variants(self, stem: str, endings: Sequence[str]) -> list[str]:
        plain = self._first(stem, endings)
        # With nothing but platform files, it is plain what is meant, whatever the project says of itself.
        platforms = self._platforms if plain else (*self._platforms, *PLATFORMS)
        return [*plain, *(file for platform in platforms for file in self._first(stem + platform, endings))]

    def _first(self, stem: str, endings: Sequence[str]) -> list[str]:
        for ending in endings:
            if stem + ending in self._files:
                return [stem + ending]
        return []
