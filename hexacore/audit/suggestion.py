"""Guessing a layout from the folders, for a workspace in which none matched."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from hexacore.audit.settings import Layer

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
