"""Changing the registry: making one, and creating, editing and deleting an entity.

Links are written as bare uids, the only form that `hxc` follows.
"""

import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

from hexacore.memory.registry import location
from hexacore.memory.registry.entity import INTEGRATIONS, PREFIXES, Entity, fold, parse_entity
from hexacore.memory.registry.index import EntityIndex, read_index, shown_path
from hexacore.memory.registry.location import CONFIG_FILE, FOLDERS, OutsideRegistry
from hexacore.memory.registry.queries import plans_of
from hexacore.memory.registry.results import Created, Deleted, Edited, Initialised
from hexacore.memory.registry.yaml_edits import YamlText
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.splicing import split_bom
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import Workspace, inside

_ORDER = ("id", "title", "description", "status", "start_date", "due_date", "category", "parent")
_LONGEST_SLUG = 60
_CONFIG = b"# Programs, projects, missions and actions. This file marks the folder as a registry.\n"

Lists = Mapping[str, Sequence[str]]


@dataclass
class RegistryDraft:
    """Changes to a registry's files that go into one checkpoint."""

    index: EntityIndex
    _changes: ChangeSet
    texts: dict[str, YamlText] = field(default_factory=dict)
    _boms: dict[str, str] = field(default_factory=dict)

    def text(self, entity: Entity) -> YamlText:
        if entity.file in self.texts:
            return self.texts[entity.file]
        content = (self.index.root / entity.file).read_bytes()
        self._boms[entity.file], text = split_bom(content.decode())
        return YamlText(entity.file, text)

    def keep(self, text: YamlText) -> None:
        self.texts[text.name] = text

    def result(self, entity: Entity) -> Entity:
        return parse_entity(entity.file, self.text(entity).text)

    def unlink(self, entity: Entity, key: str, name: str) -> None:
        text = self.text(entity)
        self.keep(text.unset(key) if key == "parent" else text.remove(key, name))

    def delete(self, entity: Entity) -> None:
        refuse_read_only(self.index.root / entity.file, entity.file)
        self._changes.put(self._name(entity.file), None)

    def commit(self, label: str) -> str:
        for file, text in self.texts.items():
            self._changes.write(self._name(file), (self._boms.get(file, "") + text.text).encode())
        return _commit(self._changes, label)

    def _name(self, file: str) -> str:
        path = self.index.root / file
        if not inside(self.index.root, path):
            raise HexaCoreError(f"{file} leads outside the registry; replace the link with what it names.")
        return self._changes.workspace.relative(path.parent.resolve() / path.name)


@contextmanager
def _changing_registry(context: Context, root: Path) -> Iterator[ChangeSet]:
    owner = location.journal_owner(context.workspace, root)
    with changing(replace(context, workspace=owner)) as changes:
        if isinstance(owner, OutsideRegistry):
            owner.record_root()
        # One process may have the registry in its workspace and another outside, and their locks differ.
        location.journals_folder().mkdir(parents=True, exist_ok=True)
        with locked(location.journals_folder() / "write.lock", context.raise_if_stopped):
            yield changes


@contextmanager
def _drafting(context: Context) -> Iterator[RegistryDraft]:
    """Yield a draft whose index is read under the lock, so that what is checked still holds at the commit."""
    with _changing_registry(context, location.require_registry(context.workspace)) as changes:
        yield RegistryDraft(read_index(context.workspace), changes)


def _commit(changes: ChangeSet, label: str) -> str:
    outside = isinstance(changes.workspace, OutsideRegistry)
    return changes.commit(f"{label} in {changes.workspace.root}" if outside else label)


def initialise(context: Context, root: Path) -> Initialised:
    """Add what `hxc` needs to know a registry. What is there stays."""
    if root.exists() and (not root.is_dir() or location.holds_other_files(root)):
        raise HexaCoreError(f"{root} is in use for something else; name a new or empty folder.")
    # Git keeps no empty folder, and `hxc` needs all four.
    wanted = {CONFIG_FILE: _CONFIG} | {f"{folder}/.gitkeep": b"" for folder in FOLDERS.values()}
    if not root.is_relative_to(context.workspace.root):
        root.mkdir(parents=True, exist_ok=True)
    with _changing_registry(context, root) as changes:
        absent = [name for name in wanted if not (root / name.partition("/")[0]).exists()]
        for name in absent:
            changes.write(changes.workspace.relative(root / name), wanted[name])
        checkpoint_id = _commit(changes, "Make a registry") if absent else None
    return Initialised(registry_path=str(root), created=absent, checkpoint_id=checkpoint_id)


def create(context: Context, kind: str, fields: dict[str, Any], tags: Sequence[str]) -> Created:
    with _drafting(context) as draft:
        index = draft.index
        uid, file = _new_uid(index, kind)
        _require_title(fields["title"])
        if fields.get("id"):
            _require_unused_id(index, fields["id"])
        else:
            words = re.findall(r"[a-z0-9]+", fold(fields["title"]))
            slug = "_".join(words)[:_LONGEST_SLUG].strip("_") or kind
            fields["id"] = f"{slug}_{uid}" if index.named(slug) else slug
        if fields.get("parent"):
            fields["parent"] = _uid_of(index.find(fields["parent"]))
        fields["start_date"] = fields.get("start_date") or date.today().isoformat()
        draft.keep(text := _new_text(file, kind, uid, fields, tags))
        entity = parse_entity(file, text.text)
        return Created(
            uid=uid,
            id=fields["id"],
            file_path=shown_path(context.workspace, index, file),
            entity=entity.data,
            checkpoint_id=draft.commit(f"Create {entity.label}"),
            damaged=index.damaged or None,
        )


def _new_text(file: str, kind: str, uid: str, fields: dict[str, Any], tags: Sequence[str]) -> YamlText:
    text = YamlText(file, f"type: {kind}\n").set("uid", uid)
    for key in filter(fields.get, _ORDER):
        text = text.set(key, fields[key])
    for tag in {fold(tag): tag for tag in tags if tag}.values():
        text = text.add("tags", tag)
    empty = "".join(f"{key}: []\n" for key in ("children", "related", *INTEGRATIONS))
    return YamlText(file, text.text + empty)


def edit(
    context: Context, identifier: str, kind: str | None, values: dict[str, str], added: Lists, removed: Lists
) -> Edited:
    """Set an entity's values, and add to and remove from its lists. An empty value removes its key."""
    if not (values or any(added.values()) or any(removed.values())):
        raise HexaCoreError("edit_entity: nothing to change; give a set_, add_ or remove_ argument.")
    with _drafting(context) as draft:
        index = draft.index
        entity = index.find(identifier, kind)
        changes = _apply(draft, entity, values, added, removed)
        after = draft.result(entity)
        if after.flaws:
            raise HexaCoreError(next(iter(after.flaws.values())))
        plans, _ = plans_of(context.workspace, index, entity) if "id" in values else ([], [])
        actions = [
            f"{plan['file']} names the old id; set its `entity` to {after.uid}."
            for plan in plans
            if fold(plan["entity"]) == fold(entity.text("id")) != fold(after.text("id"))
        ]
        return Edited(
            entity=after.data,
            changes=changes,
            file_path=shown_path(context.workspace, index, entity.file),
            checkpoint_id=draft.commit(f"Edit {after.label}") if changes else None,
            next_actions=actions or None,
            damaged=_damaged_besides(index, entity),
        )


def _apply(
    draft: RegistryDraft, entity: Entity, values: dict[str, str], added: Lists, removed: Lists
) -> list[str]:
    """Make an edit's changes in the draft, and return a sentence for each."""
    index, changes = draft.index, []
    if values.get("parent"):
        # A new parent and a new child may each be fine alone.
        for child in filter(None, added.get("children", ())):
            _refuse_cycle(index, index.find(values["parent"]), index.find(child))
    for key, value in values.items():
        changes += _set(draft, entity, key, value)
    for change, lists in ((_remove, removed), (_add, added)):
        for key, names in lists.items():
            for name in filter(None, names):
                changes += change(draft, entity, key, name)
    return changes


def preview_deletion(workspace: Workspace, index: EntityIndex, entity: Entity) -> Deleted:
    plans = [f"{plan['file']} names this entity." for plan in plans_of(workspace, index, entity)[0]]
    return Deleted(
        success=False,
        confirmation_required=True,
        entity=entity.data,
        file_path=shown_path(workspace, index, entity.file),
        unlinked=[f"{key} of {other.label}" for other, key, _ in index.links_to(entity)],
        next_actions=["Nothing was removed; call again with force to delete it.", *plans],
        damaged=_damaged_besides(index, entity),
    )


def delete(context: Context, identifier: str, kind: str | None) -> Deleted:
    """Delete an entity and the links to it, since a parent must exist. Its children stay."""
    with _drafting(context) as draft:
        entity = draft.index.find(identifier, kind)
        result = preview_deletion(context.workspace, draft.index, entity)
        for link in draft.index.links_to(entity):
            draft.unlink(*link)
        draft.delete(entity)
        result.checkpoint_id = draft.commit(f"Delete {entity.label}")
        result.success, result.confirmation_required = True, False
        result.next_actions = (result.next_actions or [])[1:] or None
        return result


def _set(draft: RegistryDraft, entity: Entity, key: str, value: str) -> list[str]:
    others = []
    if key == "title":
        _require_title(value)
    elif key == "id" and value != entity.text("id"):
        _require_unused_id(draft.index, value, entity)
        others = _relink_by_uid(draft, entity)
    elif key == "parent":
        value, others = _reparent(draft, entity, value)
    text = draft.text(entity)
    old = text.data.get(key)
    if (old or "") == value:
        return others
    draft.keep(text.set(key, value) if value else text.unset(key))
    was = f" (was {old!r:.80})" if old else ""
    return [f"Set {key} to {value!r:.80}{was}" if value else f"Removed {key}{was}", *others]


def _reparent(draft: RegistryDraft, entity: Entity, name: str) -> tuple[str, list[str]]:
    """Unlist an entity as a child of all but its new parent. Return that parent's uid and the changes."""
    index, uid, changes = draft.index, "", []
    parent = index.find(name) if name else None
    if parent:
        _refuse_cycle(index, parent, entity)
        uid = _uid_of(parent)
    for other, key, written in index.links_to(entity):
        if key == "children" and other is not parent:
            for item in _items_meaning(draft, other, key, written):
                draft.unlink(other, key, item)
            changes.append(f"Removed it from the children of {other.label}")
    return uid, changes


def _add(draft: RegistryDraft, entity: Entity, key: str, name: str) -> list[str]:
    if key != "tags":
        other = draft.index.find(name)
        name = _uid_of(other)
        if key == "children":
            _refuse_cycle(draft.index, entity, other)
        elif other is entity:
            raise HexaCoreError(f"The {entity.label} can't be related to itself; name another entity.")
    if _items_meaning(draft, entity, key, name):
        return []
    draft.keep(draft.text(entity).add(key, name))
    return [f"Added {name!r} to {key}"]


def _remove(draft: RegistryDraft, entity: Entity, key: str, name: str) -> list[str]:
    changes = []
    for item in _items_meaning(draft, entity, key, name):
        draft.unlink(entity, key, item)
        changes.append(f"Removed {item!r} from {key}")
    child = draft.index.get(name) if key == "children" else None
    if child and draft.index.get(draft.result(child).text("parent")) is entity:
        draft.unlink(child, "parent", name)
        changes.append(f"Removed the parent of {child.label}")
    return changes


def _items_meaning(draft: RegistryDraft, entity: Entity, key: str, name: str) -> list[str]:
    """Return the items of a list that mean `name`, as they are written."""
    index = draft.index
    target = None if key == "tags" else index.get(name)
    items = draft.result(entity).items(key)
    return [item for item in items if (index.get(item) is target if target else fold(item) == fold(name))]


def _relink_by_uid(draft: RegistryDraft, entity: Entity) -> list[str]:
    """Replace the links that people wrote by an entity's id, which is changing, with its uid."""
    changes = []
    for other, key, name in draft.index.links_to(entity):
        if name != entity.uid and fold(name) == fold(entity.text("id")):
            text, uid = draft.text(other), _uid_of(entity)
            draft.keep(text.set(key, uid) if key == "parent" else text.add(key, uid).remove(key, name))
            changes.append(f"Replaced the old id with the uid in {key} of {other.label}")
    return changes


def _refuse_cycle(index: EntityIndex, parent: Entity, child: Entity) -> None:
    if parent is child or parent in index.descendants(child):
        where = "itself" if parent is child else f"the {parent.label}, which is below it"
        raise HexaCoreError(f"That would form a cycle: the {child.label} can't be a child of {where}.")


def _require_unused_id(index: EntityIndex, new_id: str, owner: Entity | None = None) -> None:
    if taken := [entity for entity in index.named(new_id) if entity is not owner]:
        raise HexaCoreError(f"The id {new_id!r} already names {taken[0].file}; choose another.")


def _require_title(title: str) -> None:
    if not title:
        raise HexaCoreError("The title is empty; an entity needs one.")


def _uid_of(entity: Entity) -> str:
    if not entity.uid:
        raise HexaCoreError(entity.flaws["uid"])
    return entity.uid


def _random_uid() -> str:
    return secrets.token_hex(4)


def _new_uid(index: EntityIndex, kind: str) -> tuple[str, str]:
    while True:
        uid = _random_uid()
        file = f"{FOLDERS[kind]}/{PREFIXES[kind]}-{uid}.yml"
        if not index.named(uid) and not (index.root / file).exists():
            return uid, file


def _damaged_besides(index: EntityIndex, entity: Entity) -> list[str] | None:
    return [sentence for sentence in index.damaged if sentence not in entity.flaws.values()] or None
