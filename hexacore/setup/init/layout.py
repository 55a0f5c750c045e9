"""Proposing the `architecture` settings that describe a repository as it is."""

import re
from collections import defaultdict
from typing import Any

from hexacore.audit.graph import ImportGraph
from hexacore.audit.inventory import Inventory
from hexacore.audit.layout import LayoutMatch, LayoutPatterns, suggest_layout
from hexacore.audit.settings import Architecture, Layer
from hexacore.languages.base.resolver import Slice
from hexacore.models.slices import LAYER_SYNONYMS
from hexacore.tasks.scaffold.names import folded
from hexacore.workspace.projects import Project

_SUPPORTING = re.compile(r"^(docs?|examples?|samples?|scripts|benchmarks|website)/")
_SHARED = ("shared", "common", "commons", "core", "sharedkernel", "lib", "libs", "utils", "platform", "pkg")
# These name a layer only beside other layers; by themselves they are folders like any other.
_VAGUE = frozenset(
    {"app", "api", "web", "http", "ui", "core", "data", "database", "storage", "interfaces", "routes"}
)


def propose_architecture(graph: ImportGraph, projects: list[Project]) -> dict[str, Any]:
    """Return the keys to add to the settings: none if they, or the stacks' usual layouts, find the slices."""
    inventory, settings = graph.inventory, graph.inventory.settings
    if settings.layout:
        return {}
    code = _product_code(graph, projects)
    layers = settings.layers if "layers" in settings.model_fields_set else _with_synonyms(settings, code)
    if not (layout := _propose_layout(inventory, projects, code, layers)):
        return {}
    patterns = LayoutPatterns(layout, layers)
    matches = {path: match for path in code if (match := patterns.match(path))}
    proposed = {
        "layout": layout,
        "sharedSlices": _shared_slices(matches),
        "layers": _propose_layers(settings, _layer_folders(matches, layers)),
    }
    given = settings.model_dump(exclude_unset=True)
    return {key: value for key, value in proposed.items() if value and key not in given}


def _product_code(graph: ImportGraph, projects: list[Project]) -> list[str]:
    prefixes = tuple(project.prefix for project in projects)
    code = (path for path, report in graph.reports.items() if not report.test)
    return [path for path in code if path.startswith(prefixes) and not _SUPPORTING.search(path)]


def _with_synonyms(settings: Architecture, paths: list[str]) -> dict[str, Layer]:
    """Return the usual layers, with the folder names that are their synonyms as aliases."""
    folders = sorted({part.lower() for path in paths for part in path.split("/")[:-1]})
    layers = {}
    for name, layer in settings.layers.items():
        more = [folder for folder in folders if folded(folder) in LAYER_SYNONYMS[name] and folder != name]
        layers[name] = layer.model_copy(update={"aliases": list(dict.fromkeys([*layer.aliases, *more]))})
    return layers


def _propose_layout(
    inventory: Inventory, projects: list[Project], code: list[str], layers: dict[str, Layer]
) -> list[str]:
    with_slices = {inventory.sources[path].project for path in code if inventory.place(path)}
    if not (globs := _suggest_globs(_unplaced_by_language(inventory, code), layers, guess=not with_slices)):
        return []
    # A layout replaces the usual ones, so those that are in use come along.
    in_use = [project for project in projects if project.dir in with_slices]
    usual = [project.prefix + glob for project in in_use for glob in project.settings.layout]
    return list(dict.fromkeys(usual + globs))


def _unplaced_by_language(inventory: Inventory, code: list[str]) -> list[list[str]]:
    """Return the files of each language that has no slice so far, the largest language first."""
    by_language: dict[str | None, list[str]] = defaultdict(list)
    for path in code:
        by_language[inventory.sources[path].language].append(path)
    unplaced = [paths for paths in by_language.values() if not any(map(inventory.place, paths))]
    return sorted(unplaced, key=len, reverse=True)


def _suggest_globs(groups: list[list[str]], layers: dict[str, Layer], *, guess: bool) -> list[str]:
    """Return the likely glob of each group of files. If there is none, `guess` allows one weaker one."""
    likely, guesses = [], []
    for paths in groups:
        if not (suggestion := suggest_layout(paths, layers, _VAGUE)):
            continue
        if suggestion.is_likely:
            likely.append(suggestion.glob)
        elif guess and len(suggestion.examples) > 1 and not suggestion.glob.startswith("{"):
            guesses.append(suggestion.glob)
    return likely or guesses[:1]


def _shared_slices(matches: dict[str, LayoutMatch]) -> list[str]:
    """Return the slices that are named like shared code, unless the default, `shared`, covers them."""
    slices = {match.place.slice.name for match in matches.values()}
    shared = sorted(name for name in slices if folded(name) in _SHARED and len(slices) > 1)
    return shared if set(map(folded, shared)) - {"shared"} else []


def _layer_folders(matches: dict[str, LayoutMatch], layers: dict[str, Layer]) -> dict[str, list[set[str]]]:
    """Return for each layer the names of its folders, as one set for each slice."""
    folders: dict[str, dict[Slice, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, (place, slice_folder) in matches.items():
        above, below = slice_folder.lower().split("/"), path[len(slice_folder) + 1 :].lower().split("/")[:-1]
        names = (place.layer, *layers[place.layer].aliases) if place.layer else ()
        nearest_first = (above[-1], *below[:2], *reversed(above))
        if folder := next((name for name in nearest_first if name in names), None):
            folders[str(place.layer)][place.slice].add(folder)
    return {layer: list(by_slice.values()) for layer, by_slice in folders.items()}


def _propose_layers(settings: Architecture, folders: dict[str, list[set[str]]]) -> dict[str, Any]:
    """Return the usual layers with the project's names for them, if it has any of its own."""
    written, differs = {}, False
    for name, layer in settings.layers.items():
        aliases = _aliases(name, layer, folders.get(name, []))
        differs |= aliases != layer.aliases
        keys = {"dependsOn": layer.depends_on, "aliases": aliases}
        written[name] = {key: value for key, value in keys.items() if value}
    has_a_clear_name = any(names - _VAGUE for per_slice in folders.values() for names in per_slice)
    return written if differs and len(folders) > 1 and has_a_clear_name else {}


def _aliases(name: str, layer: Layer, per_slice: list[set[str]]) -> list[str]:
    aliases = dict.fromkeys([*layer.aliases, *sorted(set().union(*per_slice) - {name})])
    # Beside app/, a folder called service/ is where the parts are wired together.
    if any("service" in names and {"app", "application"} & names for names in per_slice):
        aliases.pop("service", None)
    return list(aliases)
