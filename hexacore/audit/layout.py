"""From a path to its slice and layer, by a list of patterns."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple

from hexacore.audit.settings import Layer
from hexacore.languages.base.resolver import Slice, SlicePosition
from hexacore.parsers.globs import folded, literal, readings, translate

_ANY_NAME = "[^/]+?"


class LayoutMatch(NamedTuple):
    place: SlicePosition
    slice_folder: str
    """The path up to the part that names the slice."""


class _Pattern:
    def __init__(self, glob: str, layer_names: str, any_case: bool) -> None:
        self.has_slice, self.has_layer = "{slice}" in glob, "{layer}" in glob
        # A known layer goes first, so that `**/{layer}/**` finds it at any depth.
        choices = (layer_names, _ANY_NAME) if self.has_layer and layer_names else (_ANY_NAME,)
        globs = [(glob, layer) for layer in choices]
        if glob.endswith("{layer}/**") and layer_names:
            globs.append((glob.removesuffix("/**") + ".*", layer_names))
        self._expressions = [
            re.compile(translate(one, {"slice": _ANY_NAME, "layer": layer}, any_case=any_case), re.DOTALL)
            for one, layer in globs
        ]
        head = re.split(r"\{slice\}|\{layer\}", glob)[0].rpartition("/")[0]
        self.has_wildcards = bool(re.search(r"[*?{]", head))
        self.last_folder = re.split(r"[*?{]", glob)[0].rpartition("/")[0].rpartition("/")[2]

    def match(self, path: str) -> re.Match[str] | None:
        for expression in self._expressions:
            if found := expression.fullmatch(path):
                return found
        return None


class LayoutPatterns:
    """`project_of` is for layouts that span projects. Without it, a slice belongs to its parent folder."""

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
        self._patterns = [_Pattern(one, names, any_case) for glob in globs for one in readings(glob)]
        self._frames = [one for one in self._patterns if one.has_layer and not one.has_slice]
        self.frame = Slice("", self._frames[0].last_folder or "app") if self._frames else None
        """The one slice of the patterns that have layers and no `{slice}`."""
        for glob in globs:
            # What lies beside the layers, such as the public module, is in the slice too.
            if (root := re.match(r".*?\{slice\}[^/]*/", glob)) and "{layer}" in glob[root.end() :]:
                self._patterns.append(_Pattern(root[0] + "**", names, any_case))

    def match(self, path: str, base: str = "") -> LayoutMatch | None:
        """`base` is the folder that the patterns are relative to."""
        prefix = f"{base}/" if base else ""
        for pattern in self._patterns:
            if found := pattern.match(path[len(prefix) :]):
                end = found.end("slice") if pattern.has_slice else self._head_end(pattern, found)
                folder = found.string[:end] + found.string[end:].partition("/")[0]
                place = self._place(self._slice(pattern, found, prefix), pattern, found)
                return LayoutMatch(place, prefix + folder)
        return None

    def frame_layer(self, path: str) -> str | None:
        found = next(filter(None, (pattern.match(path) for pattern in self._frames)), None)
        return self._layer_of.get(folded(found["layer"])) if found else None

    def _head_end(self, pattern: _Pattern, found: re.Match[str]) -> int:
        if pattern.has_layer:
            return found.end("layer")
        return max(found.start("rest") - 1, 0) if "rest" in found.re.groupindex else found.end()

    def _slice(self, pattern: _Pattern, found: re.Match[str], prefix: str) -> Slice:
        if not pattern.has_slice:
            return self.frame if self.frame and pattern.has_layer else Slice("", pattern.last_folder or "app")
        start = min(found.start(name) for name in ("slice", "layer") if name in found.re.groupindex)
        holder = (prefix + found.string[:start]).rpartition("/")[0]
        if self._project_of and not pattern.has_wildcards:
            holder = self._project_of(holder)
        return Slice(holder, found["slice"])

    def _place(self, owner: Slice, pattern: _Pattern, found: re.Match[str]) -> SlicePosition:
        if pattern.has_layer:
            name, in_root = found["layer"], False
        else:
            rest = found.groupdict().get("rest")
            if rest is None:
                start = found.end("slice") if pattern.has_slice else found.string.rfind("/")
                rest = found.string[max(start, 0) :].partition("/")[2]
            name, nested, _ = rest.partition("/")
            if in_root := not nested:
                name = name.partition(".")[0]
        layer = self._layer_of.get(folded(name))
        return SlicePosition(owner, layer, self._layers[layer].public if layer else in_root)


_SLICE_HOLDERS = frozenset(
    {"features", "modules", "slices", "contexts", "domains", "apps", "packages", "services", "crates"}
    | {"packs", "engines", "internal", "libs"}
)


class Suggestion(NamedTuple):
    glob: str
    examples: list[str]
    is_likely: bool
    """There is more to go by than that the code fans out there."""


def suggest_layout(
    paths: Sequence[str], layers: Mapping[str, Layer], vague: Collection[str] = ()
) -> Suggestion | None:
    """`vague` are the layers' names that count only beside a clearer one."""
    known = {spelling.lower() for name, layer in layers.items() for spelling in (name, *layer.aliases)}
    children: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    files: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for path in paths:
        folders = tuple(path.split("/")[:-1])
        files[folders].add(path.rpartition("/")[2].lower())
        for depth, name in enumerate(folders):
            if re.search(r'^\.|[*?{}"\\]', name):
                break
            children[folders[:depth]][name] += 1

    def layers_in(folder: tuple[str, ...]) -> list[str]:
        names = [name for name in children.get(folder, ()) if name.lower() in known]
        return names if any(name.lower() not in vague for name in names) else []

    def layered_in(folder: tuple[str, ...]) -> list[str]:
        names = children.get(folder, ())
        return [name for name in names if layers_in((*folder, name)) and name not in layers_in(folder)]

    candidates: list[tuple[tuple[int, float], tuple[str, ...], str, list[str]]] = []
    for folder, sizes in children.items():
        layered = layered_in(folder)
        if len(layered) > 1:
            candidates.append(((3, sum(sizes[name] for name in layered)), folder, "{slice}", layered))
        # Bounded contexts, each with layered slices of its own.
        contexts = {name: layered_in((*folder, name)) for name in sizes if name not in layered}
        if sum(len(inner) > 1 for inner in contexts.values()) > 1:
            deep = [f"{name}/{one}" for name, inner in contexts.items() for one in inner]
            size = sum(sizes[name] for name in sizes if name in layered or contexts[name])
            candidates.append(((3, size), folder, "*/{slice}", deep))
        if len(own := layers_in(folder)) > 1:
            inside = Counter(name for layer in own for name in children.get((*folder, layer), ()))
            # Layers that are all divided in the same way are divided into slices.
            shared = sum(count for count in inside.values() if count > 1) * 2 > inside.total()
            placeholders = "{layer}/{slice}" if shared else "{layer}"
            candidates.append(((3, sum(sizes[name] for name in own)), folder, placeholders, own))
        conventional = bool(folder) and folder[-1].lower() in _SLICE_HOLDERS
        # The folder where the code fans out has the most files outside its largest child.
        spread = sizes.total() - max(sizes.values()) + len(folder) / 100
        alike = _are_alike({name: files.get((*folder, name), set()) for name in sizes})
        rank = 2 if (conventional or alike) and sizes.total() * 4 >= len(paths) else 1
        candidates.append(((rank, spread * (1 if folder else 0.25)), folder, "{slice}", list(sizes)))
    if not candidates:
        return None
    (rank, _), folder, placeholder, names = max(candidates)
    examples = ["/".join((*folder, name)) for name in sorted(names)[:3]]
    # Packages keep their code, and with it their public module, one folder down.
    inner = [
        below
        for below in ("src", "lib", "app")
        if sum(children[(*folder, name)][below] for name in names) * 2 > children[folder].total()
        and placeholder == "{slice}"
        and not any(layers_in((*folder, name)) for name in names)
    ]
    return Suggestion("/".join((*folder, placeholder, *inner, "**")), examples, rank > 1)


def _are_alike(folders: Mapping[str, set[str]]) -> bool:
    """Most hold a file of the same name, such as models.py or, in users/, userRouter.ts."""
    kinds = Counter(
        kind
        for folder, names in folders.items()
        for kind in {re.sub(re.escape(folder.lower().removesuffix("s")) + "s?", "", name) for name in names}
        if not re.match(r"(__init__|index|mod|main|types|utils)?\.\w+$", kind)
    )
    most = max(kinds.values(), default=0)
    return most > 1 and most * 2 > len(folders)
