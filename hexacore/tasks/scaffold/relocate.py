"""Moving a new slice from where its templates put it to where the project's `layout` keeps slices.

This module chooses the folders. The language's `Mover` rewrites the code for them.
"""

import re
from collections import Counter
from collections.abc import Mapping
from functools import cached_property
from posixpath import basename
from typing import Any

from hexacore.audit.layout import LayoutPatterns
from hexacore.audit.settings import Architecture
from hexacore.languages import all_languages, renaming_of
from hexacore.languages.base.codebase import folders_of, join, parent
from hexacore.languages.base.project import Host
from hexacore.languages.base.renaming import Mover, Placement, layout_misfit
from hexacore.models.slices import BUILDS_ON, LAYER_SYNONYMS, LAYERS
from hexacore.parsers.globs import translate
from hexacore.tasks.scaffold.names import Name, folded, usual_joiner
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import is_test_file

# In a layout that has only layers, this is outside all of them, and so may wire them together.
_COMPOSITION = "composition"


def choose_mover(
    settings: Architecture, project: Project, host: Host, variables: Mapping[str, Any], layers: set[str]
) -> Mover | None:
    """Return the mover that fits a slice's `layers` into the layout, or raise if they can't be fitted.

    None where the templates' own place is right, or the layout is about other projects.
    """
    if not settings.layout:
        return None
    sources = [name for name in host.sources if not is_test_file(project.settings, name)]
    layout = _ProjectLayout(settings, project.prefix, sources)
    if layout.shape is None:
        return None
    old_root = join(variables.get("root", ""))
    language = all_languages().get(project.settings.language or "")
    if not language or not old_root:
        _require_covered(settings, project, old_root)
        return None
    mover = language.renaming.mover
    folder = _folder_name(basename(old_root), variables["slice"], layout.slice_names, sources)
    placement = layout.place(old_root, folder, layers, pascal_case=mover.pascal_case_folders)
    if all(old == new for old, new in placement.folders.items()):
        return None
    _refuse_other_projects(layout.shape, project, host)
    return mover(host, placement, variables)


def _require_covered(settings: Architecture, project: Project, root: str) -> None:
    """Raise unless the layout covers `root`, the folder of a slice that can't be moved."""
    patterns = LayoutPatterns(settings.layout or [], settings.layers)
    if not patterns.match(join(project.dir, root, "domain", "_")):
        raise layout_misfit(f"those of {project.stack} put a slice in {root or 'a place of their own'}")


def _folder_name(usual: str, name: Name, slice_folders: set[str], sources: list[str]) -> str:
    """Return the slice's folder name: spelled like the other slices', where the language leaves a choice."""
    if existing := [folder for folder in slice_folders if folded(folder) == name.flat]:
        return min(existing)
    renaming = next(filter(None, map(renaming_of, sources)), None)
    others = slice_folders - {""}
    if not (renaming and renaming.free_file_names and others):
        return usual
    if all(folder[0].isupper() for folder in others):
        return name.pascal
    joiner = usual_joiner(others, "-")
    return name.camel if joiner is None else joiner.join(name.words)


def _refuse_other_projects(shape: str, project: Project, host: Host) -> None:
    """Refuse a new folder beside packages that each have a manifest: it would be part of none of them."""
    parts = shape.split("/")
    first = next(index for index, part in enumerate(parts) if "{" in part)
    head = "/".join(re.sub(r"\\\{\w+\\\}", "[^/]+", re.escape(part)) for part in parts[: first + 1])
    for marker in project.settings.detect.files:
        for manifest in host.glob(f"*/{marker}"):
            if re.fullmatch(f"{head}/[^/]+", manifest):
                raise layout_misfit(f"it makes each slice or layer a project of its own, as {manifest} shows")


class _ProjectLayout:
    """The `layout` as one project follows it. `sources` are the project's files that are not tests."""

    def __init__(self, settings: Architecture, prefix: str, sources: list[str]) -> None:
        self._globs, self._layers, self._prefix = settings.layout or [], settings.layers, prefix
        self._paths = [prefix + path for path in sources]
        self._layer_by_alias = {
            alias: name for name, layer in settings.layers.items() for alias in (name, *layer.aliases)
        }
        # Finding `shape` fills these two.
        self.slice_names: set[str] = set()
        self._layer_folders: Counter[str] = Counter()

    @cached_property
    def shape(self) -> str | None:
        """A layer's path, such as `src/modules/{slice}/{layer}`. None if the layout omits this project."""
        globs = sorted(self._generalised_globs(), key=lambda glob: "{slice}" not in glob)
        heads = [(glob, head) for glob in globs if (head := _head(glob))]
        for find_shape in (self._shape_in_use, self._shape_for_a_first_slice):
            for glob, head in heads:
                if shape := find_shape(head):
                    return self._complete(shape, glob)
        return None

    def place(self, old_root: str, slice_folder: str, layers: set[str], *, pascal_case: bool) -> Placement:
        self._check_dependencies(layers)
        shape = str(self.shape).replace("{slice}", slice_folder)
        folders = {}
        for layer in LAYERS:
            old_folder = f"{old_root}/{layer.title() if pascal_case else layer}"
            spelling = self._folder_of(self._own_name(layer) or layer, pascal_case=pascal_case)
            folders[old_folder] = shape.replace("{layer}", spelling)
        if len(set(folders.values())) < len(folders):
            raise layout_misfit("it keeps two of the templates' layers in one folder")
        if shape.endswith("/{layer}"):
            return Placement(old_root, parent(shape), folders)
        wiring = self._folder_of(self._wiring_layer(), pascal_case=pascal_case)
        return Placement(old_root, shape.replace("{layer}", wiring), folders)

    def _check_dependencies(self, layers: set[str]) -> None:
        """Raise unless the project has these layers, and lets them import what the templates' code does."""
        for layer in sorted(layers):
            if not (name := self._own_name(layer)):
                raise layout_misfit(f"none of its `layers` is a {layer} layer")
            for used in BUILDS_ON.get(layer, ()):
                if self._own_name(used) not in (name, *self._layers[name].depends_on):
                    raise layout_misfit(f"its {name} layer may not use {self._own_name(used) or used}")

    def _generalised_globs(self) -> list[str]:
        """Return the globs, with {layer} where they have one for each layer or {domain,application}."""
        known = set(map(str.lower, self._layer_by_alias))

        def general(glob: str) -> str:
            parts = glob.split("/")
            for index, part in enumerate(parts if "{layer}" not in glob else ()):
                if known.issuperset(part.lower().strip("{}").replace(" ", "").split(",")):
                    return "/".join([*parts[:index], "{layer}", *parts[index + 1 :]])
            return glob

        counts = Counter(map(general, self._globs))
        return [general(glob) if counts[general(glob)] > 1 or "," in glob else glob for glob in self._globs]

    def _shape_in_use(self, head: str) -> str | None:
        """Return the shape that most of the files matching `head` have."""
        names = {"slice": "[^/]+?", "layer": f"(?i:{'|'.join(map(re.escape, self._layer_by_alias))})"}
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
        return shapes.most_common(1)[0][0] if shapes else None

    def _shape_for_a_first_slice(self, head: str) -> str | None:
        """Return `head` with the likeliest folder in place of its leading wildcards."""
        start = head.rfind("/", 0, len(re.split(r"\{slice\}|\{layer\}", head)[0])) + 1
        holder, rest = head[:start], head[start:]
        expression = re.compile(translate(holder, {}))
        folders = [f"{folder}/" for folder in sorted(folders_of(frozenset(self._paths)) - {""}, key=len)]
        tail = re.split(r"[*?}][^/]*/", holder)[-1]
        source_folders = [folder for folder in folders if folder.endswith("src/")]
        parents = [*source_folders, *folders, self._prefix, f"{self._prefix}src/"]
        for option in [holder, *folders, *(folder + tail for folder in parents)]:
            is_literal = not re.search(r"[*?{]", option)
            if is_literal and option.startswith(self._prefix) and expression.fullmatch(option):
                return option + rest
        return None

    def _complete(self, shape: str, glob: str) -> str:
        """Return a shape relative to the project, with both placeholders in it."""
        if not shape.startswith(self._prefix):
            raise layout_misfit(f"{glob} makes each slice or layer a project of its own")
        if _head(glob) == glob or re.search(r"[*?,]", shape):
            raise layout_misfit(f"{glob} names files, where the templates need a folder for each layer")
        shape = shape.removeprefix(self._prefix)
        return shape + "".join(f"/{part}" for part in ("{slice}", "{layer}") if part not in shape)

    def _own_name(self, standard: str) -> str | None:
        """Return the project's name for one of the four standard layers."""
        owners = {folded(alias): name for alias, name in self._layer_by_alias.items()}
        if standard in owners:
            return owners[standard]
        claimed = {owners.get(layer) for layer in LAYERS}
        candidates = filter(None, map(owners.get, LAYER_SYNONYMS[standard]))
        return next((name for name in candidates if name not in claimed), None)

    def _folder_of(self, name: str, *, pascal_case: bool) -> str:
        """Return a layer's folder name, as the project most often spells it."""
        layer = self._layers.get(name)
        allowed = {word.lower() for word in (name, *(layer.aliases if layer else ()))}
        used = (folder for folder, _ in self._layer_folders.most_common() if folder.lower() in allowed)
        return next(used, name[0].upper() + name[1:] if pascal_case else name)

    def _wiring_layer(self) -> str:
        """Return a further layer that may use all four, for the files that wire a slice together."""
        needed = set(map(self._own_name, LAYERS))
        for name, layer in self._layers.items():
            if name not in needed and needed <= set(layer.depends_on):
                return name
        return _COMPOSITION


def _head(glob: str) -> str | None:
    """Return a glob up to its last placeholder, and the fixed folders that follow that."""
    found = re.match(r".*\{(?:slice|layer)\}[^/]*(?:/[^/*?{]+(?=/))*", glob)
    return found[0] if found else None
