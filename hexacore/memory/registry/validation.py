"""Checking a whole registry for broken links, shared ids and cycles, and for what `hxc` can't read."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import PurePosixPath
from typing import Any

from yaml import Node, ScalarNode, SequenceNode

from hexacore.memory.registry.entity import DATES, LISTS, NULL, PREFIXES, STRING, TEXTS, Entity, compose
from hexacore.memory.registry.index import EntityIndex
from hexacore.memory.registry.location import FOLDERS
from hexacore.memory.registry.results import Validation
from hexacore.workspace.disk import read_text


def validate(index: EntityIndex) -> Validation:
    """Check every entity. An error is a broken rule; a warning is a loose end, or trouble only for `hxc`."""
    checked = len(index.all) + len(index.unread)
    result = Validation(valid=False, entities_checked=checked, errors=[*index.damaged], warnings=[])
    for key in ("uid", "id"):
        _check_unique(index, key, result)
    for entity in index.all:
        _check_links(index, entity, result)
        result.warnings += _unreadable_to_hxc(index, entity)
    result.errors += _cycles(index)
    result.valid = not result.errors
    return result


def _check_unique(index: EntityIndex, key: str, result: Validation) -> None:
    holders = defaultdict(list)
    for entity in index.all:
        holders[unicodedata.normalize("NFC", entity.text(key))].append(entity)
    for value, sharing in holders.items():
        if value and len(sharing) > 1:
            # `hxc` lets entities of different types share an id.
            allowed = key == "id" and len({entity.type for entity in sharing}) == len(sharing)
            files = " and ".join(entity.file for entity in sharing)
            problems = result.warnings if allowed else result.errors
            problems.append(f"{files} share the {key} {value!r}; change one.")


def _check_links(index: EntityIndex, entity: Entity, result: Validation) -> None:
    for key, name in index.links(entity):
        start = f"{entity.file}: {key}: {name!r}"
        if not (found := index.matching(name)):
            problems = result.warnings if key == "related" else result.errors
            problems.append(f"{start} names no entity; correct it.")
        elif len({target.uid for target in found}) > 1:
            result.errors.append(f"{start} names several entities; use the uid.")
        elif name != (uid := found[0].uid):
            result.warnings.append(f"{start} is not a bare uid, so hxc can't follow it; write {uid}.")


def _cycles(index: EntityIndex) -> Iterator[str]:
    below = {entity: list(index.children(entity)) for entity in index.all}
    while True:
        try:
            TopologicalSorter(below).prepare()
            return
        except CycleError as error:
            cycle: list[Entity] = error.args[1]
            yield f"The parents form a cycle: {' → '.join(entity.file for entity in cycle)}; remove one link."
            below[cycle[1]].remove(cycle[0])


def _unreadable_to_hxc(index: EntityIndex, entity: Entity) -> Iterator[str]:
    folder, prefix = FOLDERS[entity.type], PREFIXES[entity.type]
    if entity.file.count("/") > 1 or not PurePosixPath(entity.file).match(f"{prefix}-*.yml"):
        yield f"{entity.file}: hxc does not list it; rename it to {folder}/{prefix}-{entity.uid}.yml."
    text = read_text(index.root / entity.file)
    for key, node in compose(entity.file, text).value:
        if key.value not in (*TEXTS, *LISTS) or key.value in entity.flaws or node.tag == NULL:
            continue
        start = f"{entity.file}:{key.start_mark.line + 1}: {key.value}:"
        if key.value not in text[key.start_mark.index : key.end_mark.index]:
            yield f"{start} hxc does not know the key in this spelling; write {key.value}."
        if problem := _misread_value(key.value, node, entity.data[key.value]):
            yield f"{start} {problem}"


def _misread_value(key: str, node: Node, meant: Any) -> str | None:
    if isinstance(node, SequenceNode) and any(item.tag not in (STRING, NULL) for item in node.value):
        return "hxc does not read every item as text; quote them."
    if isinstance(node, ScalarNode) and meant and (node.tag != STRING or node.value != meant):
        need = "compare this date" if key in DATES else "read this as it is meant"
        return f"hxc can't {need}; write {meant!r:.80}."
    return None
