"""An index of a registry's entities, by name and by their links. It is built again when a file changes."""

from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cached_property, lru_cache
from pathlib import Path

from hexacore.memory.registry.entity import PREFIXES, Entity, name_key, parse_entity
from hexacore.memory.registry.location import FOLDERS, require_registry
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import Records, read_folder


class EntityIndex:
    def __init__(self, root: Path, folders: tuple[Records[Entity], ...]) -> None:
        self.root = root
        self.all = [entity for folder in folders for entity in folder.found.values()]
        self.sound = [entity for entity in self.all if not entity.flaws]
        """The entities without a wrong value."""
        self.unread = [sentence for folder in folders for sentence in folder.damaged]
        self.damaged = [*self.unread, *(flaw for entity in self.all for flaw in entity.flaws.values())]

    def named(self, identifier: str) -> list[Entity]:
        """Return the entities with this uid, with or without its prefix, or this id, in any letter case."""
        return self._by_name.get(name_key(identifier), [])

    def matching(self, identifier: str, kind: str | None = None) -> list[Entity]:
        """Return the best matches: a uid wins over an id, and the exact spelling over another."""
        name = identifier.strip()
        found = [entity for entity in self.named(name) if kind in (None, "all", entity.type)]
        if len(found) < 2:
            return found
        by_uid = [entity for entity in found if entity.uid == name]
        return by_uid or [entity for entity in found if entity.text("id") == name] or found

    def get(self, identifier: str) -> Entity | None:
        found = self.matching(identifier)
        return found[0] if len(found) == 1 else None

    def find(self, identifier: str, kind: str | None = None) -> Entity:
        found = self.matching(identifier, kind)
        if len(found) > 1:
            choices = ", ".join(f"{entity.uid} ({entity.file})" for entity in found[:10])
            shared = len({entity.uid for entity in found}) == 1
            way_out = "give each file a uid of its own" if shared else "use the uid"
            raise HexaCoreError(f"{identifier!r} names several entities: {choices}; {way_out}.")
        if not found:
            raise HexaCoreError(self._not_found(identifier))
        return found[0]

    def find_sound(self, identifier: str, kind: str | None = None) -> Entity:
        entity = self.find(identifier, kind)
        if entity.flaws:
            raise HexaCoreError(next(iter(entity.flaws.values())))
        return entity

    def children(self, entity: Entity) -> list[Entity]:
        """Return those that it lists and those that name it as their parent: `hxc` keeps only one side."""
        return self._children.get(entity, [])

    def descendants(self, entity: Entity) -> set[Entity]:
        found: set[Entity] = set()
        waiting = [entity]
        while waiting:
            new = set(self.children(waiting.pop())) - found
            found |= new
            waiting += new
        return found

    def links(self, entity: Entity) -> Iterator[tuple[str, str]]:
        """Yield each key that refers to another entity, with the name as it is written."""
        if parent := entity.text("parent"):
            yield "parent", parent
        yield from ((key, name) for key in ("children", "related") for name in entity.items(key))

    def links_to(self, target: Entity) -> list[tuple[Entity, str, str]]:
        return [
            (entity, key, name)
            for entity in self.all
            for key, name in self.links(entity)
            if entity is not target and self.get(name) is target
        ]

    @cached_property
    def _by_name(self) -> dict[str, list[Entity]]:
        by_name = defaultdict(list)
        for entity in self.all:
            names = (entity.uid, entity.uid and f"{PREFIXES[entity.type]}-{entity.uid}", entity.text("id"))
            for name in {name_key(name) for name in names if name}:
                by_name[name].append(entity)
        return by_name

    @cached_property
    def _children(self) -> dict[Entity, list[Entity]]:
        children: dict[Entity, dict[Entity, None]] = defaultdict(dict)
        for entity in self.all:
            for key, name in self.links(entity):
                if key != "related" and (other := self.get(name)):
                    above, below = (other, entity) if key == "parent" else (entity, other)
                    children[above][below] = None
        return {entity: list(below) for entity, below in children.items()}

    def _not_found(self, identifier: str) -> str:
        start = f"There is no entity {identifier!r:.80}"
        if self.unread:
            cause = next((problem for problem in self.unread if identifier in problem), self.unread[0])
            return f"{start}, unless it is in a file that can't be read: {cause}"
        ids = [entity.text("id") for entity in self.all]
        nearest = get_close_matches(identifier[:300], ids, n=1, cutoff=0.75)
        return f"{start}; " + (f"did you mean {nearest[0]!r}?" if nearest else "list_entities shows them.")


def read_index(workspace: Workspace) -> EntityIndex:
    root = require_registry(workspace)
    folders = (read_folder(root, folder, (".yml", ".yaml"), parse_entity) for folder in FOLDERS.values())
    return _index_of(root, tuple(folders))


_index_of = lru_cache(maxsize=4)(EntityIndex)


def shown_path(workspace: Workspace, index: EntityIndex, file: str) -> str:
    """Return an entity's path relative to the workspace, or absolute if the registry is outside it."""
    path = index.root / file
    return workspace.relative(path) if path.is_relative_to(workspace.root) else str(path)
