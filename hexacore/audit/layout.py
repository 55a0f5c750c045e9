"""From a path to its slice and layer, by a list of patterns."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from hexacore.audit.settings import Layer
from hexacore.languages.base.places import Place, Slice
from hexacore.parsers.globs import folded, literal, readings, translate

_ANY_NAME = "[^/]+?"


class Match(NamedTuple):
    place: Place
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


class Patterns:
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

    def match(self, path: str, base: str = "") -> Match | None:
        """`base` is the folder that the patterns are relative to."""
        prefix = f"{base}/" if base else ""
        for pattern in self._patterns:
            if found := pattern.match(path[len(prefix) :]):
                end = found.end("slice") if pattern.has_slice else self._head_end(pattern, found)
                folder = found.string[:end] + found.string[end:].partition("/")[0]
                place = self._place(self._slice(pattern, found, prefix), pattern, found)
                return Match(place, prefix + folder)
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

    def _place(self, owner: Slice, pattern: _Pattern, found: re.Match[str]) -> Place:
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
        return Place(owner, layer, self._layers[layer].public if layer else in_root)
