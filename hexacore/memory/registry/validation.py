"""Making a registry, and checking a whole one."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath

from yaml import ScalarNode, SequenceNode

from hexacore.memory.registry.entity import DATES, LISTS, NULL, PREFIXES, STRING, TEXTS, Entity, compose
from hexacore.memory.registry.index import EntityIndex
from hexacore.memory.registry.location import FOLDERS
from hexacore.memory.registry.results import Validation
from hexacore.workspace.disk import read_text


def validate(index: EntityIndex) -> Validation:
    """An error is a broken rule. A warning is a loose end, or something that only `hxc` can't read."""
    errors = [*index.damaged]
    warnings: list[str] = []
    for key in ("uid", "id"):
        holders = defaultdict(list)
        for entity in index.all:
            holders[unicodedata.normalize("NFC", entity.text(key))].append(entity)
        for value, sharing in holders.items():
            if value and len(sharing) > 1:
                # `hxc` lets entities of different types share an id.
                allowed = key == "id" and len({one.type for one in sharing}) == len(sharing)
                files = " and ".join(one.file for one in sharing)
                (warnings if allowed else errors).append(f"{files} share the {key} {value!r}; change one.")
    for entity in index.all:
        for key, name in index.links(entity):
            start = f"{entity.file}: {key}: {name!r}"
            if not (found := index.matching(name)):
                (warnings if key == "related" else errors).append(f"{start} names no entity; correct it.")
            elif len({one.uid for one in found}) > 1:
                errors.append(f"{start} names several entities; use the uid.")
            elif name != found[0].uid:
                warnings.append(f"{start} is not a bare uid, so hxc can't follow it; write {found[0].uid}.")
        warnings += _unreadable_to_hxc(index, entity)
    errors += _cycles(index)
    checked = len(index.all) + len(index.unread)
    return Validation(valid=not errors, entities_checked=checked, errors=errors, warnings=warnings)


def _cycles(index: EntityIndex) -> Iterator[str]:
    below = {entity: list(index.children(entity)) for entity in index.all}
    while True:
        try:
            TopologicalSorter(below).prepare()
            return
        except CycleError as error:
            cycle: list[Entity] = error.args[1]
            yield f"The parents form a cycle: {' → '.join(one.file for one in cycle)}; remove one link."
            below[cycle[1]].remove(cycle[0])


def _unreadable_to_hxc(index: EntityIndex, entity: Entity) -> Iterator[str]:
    folder, prefix = FOLDERS[entity.type], PREFIXES[entity.type]
    if entity.file.count("/") > 1 or not PurePosixPath(entity.file).match(f"{prefix}-*.yml"):
        yield f"{entity.file}: hxc does not list it; rename it to {folder}/{prefix}-{entity.uid}.yml."
    text = read_text(index.root / entity.file)
    for key, node in compose(entity.file, text).value:
        if key.value not in (*TEXTS, *LISTS) or key.value in entity.flaws or node.tag == NULL:
            continue
        start, read = f"{entity.file}:{key.start_mark.line + 1}: {key.value}:", entity.data[key.value]
        if key.value not in text[key.start_mark.index : key.end_mark.index]:
            yield f"{start} hxc does not know the key in this spelling; write {key.value}."
        if isinstance(node, SequenceNode):
            if any(item.tag not in (STRING, NULL) for item in node.value):
                yield f"{start} hxc does not read every item as text; quote them."
        elif isinstance(node, ScalarNode) and read and (node.tag != STRING or node.value != read):
            need = "compare this date" if key.value in DATES else "read this as it is meant"
            yield f"{start} hxc can't {need}; write {read!r:.80}."
