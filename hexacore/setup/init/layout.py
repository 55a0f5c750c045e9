"""The `architecture` settings that describe a repository as it is."""

import re
from collections import defaultdict
from typing import Any

from hexacore.audit.graph import ImportGraph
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


def propose_architecture(survey: ImportGraph, projects: list[Project]) -> dict[str, Any]:
    """Empty where the settings, or the stacks' usual layouts, find the slices already."""
    inventory, settings = survey.inventory, survey.inventory.settings
    if settings.layout:
        return {}
    prefixes = tuple(one.prefix for one in projects)
    code: dict[str | None, list[str]] = defaultdict(list)
    for path, report in survey.reports.items():
        if not report.test and path.startswith(prefixes) and not _SUPPORTING.search(path):
            code[inventory.sources[path].language].append(path)
    every = [path for paths in code.values() for path in paths]
    placed = {inventory.sources[path].project for path in every if inventory.place(path)}
    layers = settings.layers if "layers" in settings.model_fields_set else _with_synonyms(settings, every)
    bare = sorted(
        (paths for paths in code.values() if not any(map(inventory.place, paths))), key=len, reverse=True
    )
    found = [one for paths in bare if (one := suggest_layout(paths, layers, _VAGUE))]
    guesses = [one for one in found if one.examples[1:] and not placed and not one.glob.startswith("{")]
    if not (chosen := [one for one in found if one.is_likely] or guesses[:1]):
        return {}
    # A layout replaces the usual ones, so those that are in use come along.
    usual = [
        f"{one.dir}/{glob}".removeprefix("./")
        for one in projects
        if one.dir in placed
        for glob in one.settings.layout
    ]
    layout = list(dict.fromkeys([*usual, *(one.glob for one in chosen)]))
    patterns = LayoutPatterns(layout, layers)
    matches = {path: match for path in every if (match := patterns.match(path))}
    proposed = {
        "layout": layout,
        "sharedSlices": _shared(matches),
        "layers": _layers(settings, matches, layers),
    }
    given = settings.model_dump(exclude_unset=True)
    return {key: value for key, value in proposed.items() if value and key not in given}


def _with_synonyms(settings: Architecture, paths: list[str]) -> dict[str, Layer]:
    folders = sorted({part.lower() for path in paths for part in path.split("/")[:-1]})
    layers = {}
    for name, layer in settings.layers.items():
        more = [one for one in folders if folded(one) in LAYER_SYNONYMS[name] and one != name]
        layers[name] = layer.model_copy(update={"aliases": list(dict.fromkeys([*layer.aliases, *more]))})
    return layers


def _shared(matches: dict[str, LayoutMatch]) -> list[str]:
    slices = {match.place.slice.name for match in matches.values()}
    shared = sorted(name for name in slices if folded(name) in _SHARED and len(slices) > 1)
    return shared if set(map(folded, shared)) - {"shared"} else []


def _layers(
    settings: Architecture, matches: dict[str, LayoutMatch], layers: dict[str, Layer]
) -> dict[str, Any]:
    """The usual layers with the project's names for them, if it has any of its own."""
    folders: dict[str, dict[Slice, set[str]]] = defaultdict(lambda: defaultdict(set))
    for path, (place, slice_folder) in matches.items():
        above, below = slice_folder.lower().split("/"), path[len(slice_folder) + 1 :].lower().split("/")[:-1]
        names = (place.layer, *layers[place.layer].aliases) if place.layer else ()
        if folder := next((one for one in (above[-1], *below[:2], *reversed(above)) if one in names), None):
            folders[str(place.layer)][place.slice].add(folder)
    written, differs = {}, False
    for name, layer in settings.layers.items():
        per_slice = list(folders.get(name, {}).values())
        aliases = dict.fromkeys([*layer.aliases, *sorted(set().union(*per_slice) - {name})])
        # Beside app/, a folder called service/ is where the parts are wired together.
        if any("service" in one and {"app", "application"} & one for one in per_slice):
            aliases.pop("service", None)
        differs |= list(aliases) != layer.aliases
        keys = {"dependsOn": layer.depends_on, "aliases": list(aliases)}
        written[name] = {key: value for key, value in keys.items() if value}
    has_a_clear_name = any(one - _VAGUE for slices in folders.values() for one in slices.values())
    return written if differs and len(folders) > 1 and has_a_clear_name else {}
