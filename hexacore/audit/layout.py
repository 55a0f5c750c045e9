"""Layouts: the patterns that give a path its slice and layer, and a guess at them from the folders."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from hexacore.audit.settings import Layer
from hexacore.languages import all_conventions
from hexacore.languages.base.resolver import Slice, SlicePosition
from hexacore.parsers.globs import folded, literal, readings, translate

_ANY_NAME = "[^/]+?"
_SLICE_HOLDERS = frozenset(
    {"features", "modules", "slices", "contexts", "domains", "apps", "packages", "services", "crates"}
    | {"packs", "engines", "internal", "libs"}
)
# What speaks for a suggested layout, weakest first.
_FANS_OUT, _LOOKS_USUAL, _HAS_LAYERS = range(3)

_Folder = tuple[str, ...]


class LayoutMatch(NamedTuple):
    place: SlicePosition
    slice_folder: str
    """The path up to the part that names the slice."""


class _LayoutPattern:
    """One glob of a layout. `layer_names` is a regular expression for the known layers."""

    def __init__(self, glob: str, layer_names: str, any_case: bool) -> None:
        self.has_slice, self.has_layer = "{slice}" in glob, "{layer}" in glob
        # A known layer goes first, so that `**/{layer}/**` finds it at any depth.
        choices = (layer_names, _ANY_NAME) if self.has_layer and layer_names else (_ANY_NAME,)
        variants = [(glob, layer) for layer in choices]
        if glob.endswith("{layer}/**") and layer_names:
            variants.append((glob.removesuffix("/**") + ".*", layer_names))
        self._expressions = [
            re.compile(translate(variant, {"slice": _ANY_NAME, "layer": layer}, any_case=any_case), re.DOTALL)
            for variant, layer in variants
        ]
        head = re.split(r"\{slice\}|\{layer\}", glob)[0].rpartition("/")[0]
        self.has_wildcards = bool(re.search(r"[*?{]", head))
        last_folder = re.split(r"[*?{]", glob)[0].rpartition("/")[0].rpartition("/")[2]
        self.sole_slice = Slice("", last_folder or "app")
        """The slice of all that matches, if the glob has no `{slice}`."""

    def match(self, path: str) -> re.Match[str] | None:
        for expression in self._expressions:
            if found := expression.fullmatch(path):
                return found
        return None

    def slice_folder(self, found: re.Match[str]) -> str:
        if self.has_slice or self.has_layer:
            end = found.end("slice" if self.has_slice else "layer")
        else:
            end = max(found.start("rest") - 1, 0) if "rest" in found.re.groupindex else found.end()
        return found.string[:end] + found.string[end:].partition("/")[0]

    def layer_name(self, found: re.Match[str]) -> tuple[str, bool]:
        """Return the name that may be a layer's, and whether it is that of a file in the slice's root."""
        if self.has_layer:
            return found["layer"], False
        rest = found.groupdict().get("rest")
        if rest is None:
            start = found.end("slice") if self.has_slice else found.string.rfind("/")
            rest = found.string[max(start, 0) :].partition("/")[2]
        name, nested, _ = rest.partition("/")
        return (name, False) if nested else (name.partition(".")[0], True)


class LayoutPatterns:
    """A compiled layout, in which the first glob that matches a path wins.

    `project_of` is for layouts that span projects. Without it, a slice belongs to its parent folder.
    """

    def __init__(
        self,
        globs: Sequence[str],
        layers: Mapping[str, Layer],
        project_of: Callable[[str], str] | None = None,
        *,
        any_case: bool = True,
    ) -> None:
        self._layers = layers
        self._project_of = project_of
        self._layer_of = {
            folded(spelling): name for name, layer in layers.items() for spelling in (name, *layer.aliases)
        }
        names = f"(?i:{'|'.join(map(literal, self._layer_of))})" if layers else ""
        self._patterns = [_LayoutPattern(glob, names, any_case) for glob in _with_slice_roots(globs)]
        self._frames = [pattern for pattern in self._patterns if pattern.has_layer and not pattern.has_slice]
        self.frame = self._frames[0].sole_slice if self._frames else None
        """The one slice of the patterns that have layers and no `{slice}`, such as `src/{layer}/**`."""

    def match(self, path: str, base: str = "") -> LayoutMatch | None:
        """Return where the layout places a path. `base` is the folder that the patterns are relative to."""
        prefix = f"{base}/" if base else ""
        for pattern in self._patterns:
            if found := pattern.match(path[len(prefix) :]):
                name, in_root = pattern.layer_name(found)
                layer = self._layer_of.get(folded(name))
                public = self._layers[layer].public if layer else in_root
                place = SlicePosition(self._slice(pattern, found, prefix), layer, public)
                return LayoutMatch(place, prefix + pattern.slice_folder(found))
        return None

    def frame_layer(self, path: str) -> str | None:
        """Return the layer that a path has by the frame's patterns alone."""
        found = next(filter(None, (pattern.match(path) for pattern in self._frames)), None)
        return self._layer_of.get(folded(found["layer"])) if found else None

    def _slice(self, pattern: _LayoutPattern, found: re.Match[str], prefix: str) -> Slice:
        if not pattern.has_slice:
            return self.frame if self.frame and pattern.has_layer else pattern.sole_slice
        start = min(found.start(name) for name in ("slice", "layer") if name in found.re.groupindex)
        holder = (prefix + found.string[:start]).rpartition("/")[0]
        if self._project_of and not pattern.has_wildcards:
            holder = self._project_of(holder)
        return Slice(holder, found["slice"])


def _with_slice_roots(globs: Sequence[str]) -> Iterator[str]:
    for glob in globs:
        yield from readings(glob)
    for glob in globs:
        # What lies beside the layers, such as the public module, is in the slice too.
        if (root := re.match(r".*?\{slice\}[^/]*/", glob)) and "{layer}" in glob[root.end() :]:
            yield root[0] + "**"


class LayoutSuggestion(NamedTuple):
    glob: str
    examples: list[str]
    is_likely: bool
    """There is more to go by than that the code fans out there."""


def suggest_layout(
    paths: Sequence[str], layers: Mapping[str, Layer], vague: Collection[str] = ()
) -> LayoutSuggestion | None:
    """Guess a layout from the folders of these source files.

    `vague` are the layers' names that count only beside a clearer one.
    """
    tree = _FolderTree(paths, layers, vague)
    best = max(tree.candidates(), default=None)
    if best is None:
        return None
    examples = ["/".join((*best.folder, name)) for name in sorted(best.names)[:3]]
    inner = tree.code_folders(best.folder, best.names) if best.placeholders == "{slice}" else []
    glob = "/".join((*best.folder, best.placeholders, *inner, "**"))
    return LayoutSuggestion(glob, examples, best.evidence > _FANS_OUT)


class _LayoutCandidate(NamedTuple):
    """A way to divide a folder. The greatest is the best."""

    evidence: int
    size: float
    folder: _Folder
    placeholders: str
    names: list[str]
    """The subfolders that the placeholders stand for."""


class _FolderTree:
    def __init__(self, paths: Sequence[str], layers: Mapping[str, Layer], vague: Collection[str]) -> None:
        self._total, self._vague = len(paths), vague
        self._layer_names = {
            word.lower() for name, layer in layers.items() for word in (name, *layer.aliases)
        }
        self._sizes: dict[_Folder, Counter[str]] = defaultdict(Counter)
        """For each folder, how many files lie below each of its subfolders."""
        self._files: dict[_Folder, set[str]] = defaultdict(set)
        for path in paths:
            folder = tuple(path.split("/")[:-1])
            self._files[folder].add(path.rpartition("/")[2].lower())
            for depth, name in enumerate(folder):
                if re.search(r'^\.|[*?{}"\\]', name):
                    break
                self._sizes[folder[:depth]][name] += 1

    def candidates(self) -> Iterator[_LayoutCandidate]:
        for folder in self._sizes:
            ways = (self._as_layered_slices, self._as_contexts, self._as_layers, self._as_plain_slices)
            yield from filter(None, (divide(folder) for divide in ways))

    def code_folders(self, folder: _Folder, names: list[str]) -> list[str]:
        """Return the subfolder, such as `src`, in which packages keep their code and public module."""
        if any(self._layers_in((*folder, name)) for name in names):
            return []
        inside = sum((self._sizes[(*folder, name)] for name in names), Counter[str]())
        return [name for name in ("src", "lib", "app") if inside[name] * 2 > self._sizes[folder].total()]

    def _as_layered_slices(self, folder: _Folder) -> _LayoutCandidate | None:
        slices = self._layered_in(folder)
        size = self._size(folder, slices)
        return _LayoutCandidate(_HAS_LAYERS, size, folder, "{slice}", slices) if len(slices) > 1 else None

    def _as_contexts(self, folder: _Folder) -> _LayoutCandidate | None:
        """Divide into bounded contexts, each with layered slices of its own."""
        layered = self._layered_in(folder)
        contexts = {
            name: slices
            for name in self._sizes[folder]
            if name not in layered and (slices := self._layered_in((*folder, name)))
        }
        if sum(len(slices) > 1 for slices in contexts.values()) < 2:
            return None
        names = [f"{context}/{name}" for context, slices in contexts.items() for name in slices]
        size = self._size(folder, [*layered, *contexts])
        return _LayoutCandidate(_HAS_LAYERS, size, folder, "*/{slice}", names)

    def _as_layers(self, folder: _Folder) -> _LayoutCandidate | None:
        layers = self._layers_in(folder)
        if len(layers) < 2:
            return None
        inside = Counter(name for layer in layers for name in self._sizes.get((*folder, layer), ()))
        # Layers that are all divided in the same way are divided into slices.
        has_slices = sum(count for count in inside.values() if count > 1) * 2 > inside.total()
        placeholders = "{layer}/{slice}" if has_slices else "{layer}"
        return _LayoutCandidate(_HAS_LAYERS, self._size(folder, layers), folder, placeholders, layers)

    def _as_plain_slices(self, folder: _Folder) -> _LayoutCandidate:
        sizes = self._sizes[folder]
        has_usual_name = bool(folder) and folder[-1].lower() in _SLICE_HOLDERS
        are_alike = _are_alike({name: self._files.get((*folder, name), set()) for name in sizes})
        is_large = sizes.total() * 4 >= self._total
        evidence = _LOOKS_USUAL if (has_usual_name or are_alike) and is_large else _FANS_OUT
        # The folder where the code fans out has the most files outside its largest child.
        spread = sizes.total() - max(sizes.values()) + len(folder) / 100
        return _LayoutCandidate(evidence, spread * (1 if folder else 0.25), folder, "{slice}", list(sizes))

    def _size(self, folder: _Folder, names: list[str]) -> int:
        return sum(self._sizes[folder][name] for name in names)

    def _layers_in(self, folder: _Folder) -> list[str]:
        names = [name for name in self._sizes.get(folder, ()) if name.lower() in self._layer_names]
        return names if any(name.lower() not in self._vague for name in names) else []

    def _layered_in(self, folder: _Folder) -> list[str]:
        """Return the subfolders that hold layers, and are none themselves."""
        names, layers = self._sizes.get(folder, ()), self._layers_in(folder)
        return [name for name in names if self._layers_in((*folder, name)) and name not in layers]


def _are_alike(folders: Mapping[str, set[str]]) -> bool:
    """Return whether most folders hold a file of one name, such as models.py or, in users/, userRouter.ts."""
    kinds: Counter[str] = Counter()
    for folder, names in folders.items():
        own_name = re.compile(re.escape(folder.lower().removesuffix("s")) + "s?")
        kinds.update({own_name.sub("", name) for name in names})
    most = max((count for kind, count in kinds.items() if not _commonplace_name().match(kind)), default=0)
    return most > 1 and most * 2 > len(folders)


@cache
def _commonplace_name() -> re.Pattern[str]:
    """Return a pattern for the names of files that any folder may hold."""
    return re.compile(rf"({'|'.join(all_conventions().folder_modules)}|main|types|utils)?\.\w+$")
