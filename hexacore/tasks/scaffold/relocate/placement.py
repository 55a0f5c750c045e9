"""The folders that a custom layout gives a new slice and each of its layers."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from hexacore.audit.settings import Architecture
from hexacore.languages.base.codebase import folders_of, join, parent
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.globs import translate
from hexacore.tasks.scaffold.draft import BUILDS_ON, LAYERS
from hexacore.tasks.scaffold.names import folded

# What teams call each layer, where hexacore.json has layers of its own.
SYNONYMS = {
    "domain": ("domain", "core", "entities", "model", "models"),
    "application": ("application", "app", "usecases", "usecase", "servicelayer", "services", "service"),
    "infrastructure": (
        *("infrastructure", "infra", "adapters", "adapter", "persistence", "database", "data"),
        *("repositories", "repository", "storage"),
    ),
    "presentation": (
        *("presentation", "api", "web", "http", "ui", "entrypoints", "interfaces", "ports", "delivery"),
        *("transport", "controllers", "handlers", "handler", "routes", "routers", "router"),
    ),
}
_DEFAULT_HOLDERS = ("slices", "features", "Features")
_SOURCE_ROOTS = ("", "src", "lib", "app", "internal", "pkg")
# In a layout that has only layers, this is outside all of them, and so may wire them together.
_COMPOSITION = "composition"


def misfit(cause: str) -> HexaCoreError:
    return HexaCoreError(
        f"The templates don't fit the `layout` in hexacore.json, because {cause}; "
        "pass `like` with the name of an existing slice, to copy that one."
    )


@dataclass(frozen=True)
class Placement:
    """Paths are relative to the project."""

    old_root: str
    root: str
    """For the files that are in no layer."""
    layers: dict[str, str]
    """From each layer's folder in the templates to its folder in the project."""

    @property
    def is_slice_first(self) -> bool:
        return all(parent(folder) == self.root for folder in self.layers.values())

    @property
    def folders(self) -> dict[str, str]:
        return self.layers | {self.old_root: self.root}

    def move(self, path: str) -> str:
        for old, new in self.folders.items():
            if path == old or path.startswith(f"{old}/"):
                return new + path[len(old) :]
        if path.rpartition(".")[0] == self.old_root:
            return self.root + path[len(self.old_root) :]
        # Tests that are kept apart mirror the folder that holds the slices.
        holder, old_holder = (parent(one).rpartition("/")[2] for one in (self.root, self.old_root))
        if holder == old_holder:
            return path
        mirror = holder if self.is_slice_first and holder not in _SOURCE_ROOTS else ""
        first, *rest = path.split("/")
        return join(first, *(mirror if part in _DEFAULT_HOLDERS else part for part in rest))


class House:
    """A project's way of keeping slices. `sources` are its files that are not tests."""

    def __init__(self, settings: Architecture, prefix: str, sources: list[str]) -> None:
        self._settings = settings
        self._prefix = prefix
        self._paths = [self._prefix + path for path in sources]
        self.slice_names: set[str] = set()
        self._layer_folders: Counter[str] = Counter()

    @cached_property
    def shape(self) -> str | None:
        """Such as `src/modules/{slice}/{layer}`. None if the layout says nothing of this project."""
        globs = self._with_layers(self._settings.layout or [])
        globs = [one for one in globs if "{slice}" in one] + [one for one in globs if "{slice}" not in one]
        heads = [(glob, head) for glob in globs if (head := _head(glob))]
        for seen in (self._shapes_in_use, self._possible_shapes):
            for glob, head in heads:
                if shapes := seen(head):
                    return self._complete(shapes.most_common(1)[0][0], glob)
        return None

    def place(self, old_root: str, slice_folder: str, *, capitals: bool, layers: set[str]) -> Placement:
        shape = str(self.shape).replace("{slice}", slice_folder)
        names: dict[str, str | None] = {layer: self._layer(layer) for layer in LAYERS}
        for layer in sorted(layers):
            if not (name := names[layer]):
                raise misfit(f"none of its `layers` is a {layer} layer")
            for used in BUILDS_ON.get(layer, ()):
                if str(names[used]) not in (name, *self._settings.layers[name].depends_on):
                    raise misfit(f"its {name} layer may not use {names[used] or used}")
        folders = {}
        for layer, name in names.items():
            spelling = self._spelling(name or layer, capitals=capitals)
            folders[f"{old_root}/{layer.title() if capitals else layer}"] = shape.replace("{layer}", spelling)
        if len(set(folders.values())) < len(folders):
            raise misfit("it keeps two of the templates' layers in one folder")
        if shape.endswith("/{layer}"):
            return Placement(old_root, parent(shape), folders)
        return Placement(old_root, shape.replace("{layer}", self._wiring(capitals=capitals)), folders)

    def _with_layers(self, globs: list[str]) -> list[str]:
        """A pattern for each layer, or {domain,application}, says the same as {layer}."""
        known = {word.lower() for name, one in self._settings.layers.items() for word in (name, *one.aliases)}

        def general(glob: str) -> str:
            parts = glob.split("/")
            for index, part in enumerate(parts if "{layer}" not in glob else ()):
                if known.issuperset(part.lower().strip("{}").replace(" ", "").split(",")):
                    return "/".join([*parts[:index], "{layer}", *parts[index + 1 :]])
            return glob

        counts = Counter(map(general, globs))
        return [general(one) if counts[general(one)] > 1 or "," in one else one for one in globs]

    def _shapes_in_use(self, head: str) -> Counter[str]:
        spellings = [word for name, one in self._settings.layers.items() for word in (name, *one.aliases)]
        names = {"slice": "[^/]+?", "layer": f"(?i:{'|'.join(map(re.escape, spellings))})"}
        is_folder = not re.search(r"\{(slice|layer)\}[^/]*[.*][^/]*$", head)
        expression = re.compile(translate(head, names) + ("(?=/)" if is_folder else "$"))
        shapes: Counter[str] = Counter()
        for found in filter(None, map(expression.match, self._paths)):
            shape, parts = found[0], found.groupdict()
            for name in sorted(parts, key=found.start, reverse=True):
                shape = f"{shape[: found.start(name)]}{{{name}}}{shape[found.end(name) :]}"
            shapes[shape] += 1
            self.slice_names.add(parts.get("slice", ""))
            below = found.string[found.end() + 1 :].split("/")[:-1]
            self._layer_folders.update([parts["layer"]] if "layer" in parts else below[:1])
        return shapes

    def _possible_shapes(self, head: str) -> Counter[str]:
        """Where the first slice would go."""
        start = head.rfind("/", 0, len(re.split(r"\{slice\}|\{layer\}", head)[0])) + 1
        holder, rest = head[:start], head[start:]
        expression = re.compile(translate(holder, {}))
        folders = [f"{one}/" for one in sorted(folders_of(frozenset(self._paths)), key=len) if one]
        tail = re.split(r"[*?}][^/]*/", holder)[-1]
        likely = [one + tail for one in folders if one.endswith("src/")] + [one + tail for one in folders]
        options = [holder, *folders, *likely, self._prefix + tail, f"{self._prefix}src/{tail}"]
        fitting = (one for one in options if not re.search(r"[*?{]", one) and expression.fullmatch(one))
        return Counter([one + rest for one in fitting if one.startswith(self._prefix)][:1])

    def _complete(self, shape: str, glob: str) -> str:
        if not shape.startswith(self._prefix):
            raise misfit(f"{glob} makes each slice or layer a project of its own")
        if _head(glob) == glob or re.search(r"[*?,]", shape):
            raise misfit(f"{glob} names files, where the templates need a folder for each layer")
        shape = shape.removeprefix(self._prefix)
        return shape + "".join(f"/{one}" for one in ("{slice}", "{layer}") if one not in shape)

    def _layer(self, standard: str) -> str | None:
        layers = self._settings.layers
        owners = {folded(word): name for name, one in layers.items() for word in (name, *one.aliases)}
        claimed = {owners[other] for other in LAYERS if other != standard and other in owners}
        found = (owners[word] for word in SYNONYMS[standard] if word in owners)
        return owners.get(standard) or next((name for name in found if name not in claimed), None)

    def _spelling(self, name: str, *, capitals: bool) -> str:
        layer = self._settings.layers.get(name)
        allowed = {word.lower() for word in (name, *(layer.aliases if layer else ()))}
        used = (folder for folder, _ in self._layer_folders.most_common() if folder.lower() in allowed)
        return next(used, name[0].upper() + name[1:] if capitals else name)

    def _wiring(self, *, capitals: bool) -> str:
        layers = self._settings.layers
        needed = {self._layer(layer) for layer in LAYERS}
        able = (
            name for name, one in layers.items() if needed <= {name, *one.depends_on} and name not in needed
        )
        return self._spelling(next(able, _COMPOSITION), capitals=capitals)


def _head(glob: str) -> str | None:
    """A pattern up to its last placeholder, and the fixed folders that follow that."""
    found = re.match(r".*\{(?:slice|layer)\}[^/]*(?:/[^/*?{]+(?=/))*", glob)
    return found[0] if found else None
