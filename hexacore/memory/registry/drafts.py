"""Changes to a registry's files that go into one checkpoint."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from hexacore.memory.registry.entity import Entity, parse_entity
from hexacore.memory.registry.index import Index, read_index
from hexacore.memory.registry.place import OutsideRegistry, journals, owner_of, require_registry
from hexacore.memory.registry.splice import Text
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.splicing import split_bom
from hexacore.workspace.changes import ChangeSet, changing
from hexacore.workspace.context import Context
from hexacore.workspace.disk import refuse_read_only
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import inside


@dataclass
class Draft:
    index: Index
    _changes: ChangeSet
    texts: dict[str, Text] = field(default_factory=dict)
    _boms: dict[str, str] = field(default_factory=dict)

    def text(self, entity: Entity) -> Text:
        if entity.file in self.texts:
            return self.texts[entity.file]
        content = (self.index.root / entity.file).read_bytes()
        self._boms[entity.file], text = split_bom(content.decode())
        return Text(entity.file, text)

    def keep(self, text: Text) -> None:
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
        return commit(self._changes, label)

    def _name(self, file: str) -> str:
        path = self.index.root / file
        if not inside(self.index.root, path):
            raise HexaCoreError(f"{file} leads outside the registry; replace the link with what it names.")
        return self._changes.workspace.relative(path.parent.resolve() / path.name)


@contextmanager
def changing_registry(context: Context, root: Path) -> Iterator[ChangeSet]:
    owner = owner_of(context.workspace, root)
    with changing(replace(context, workspace=owner)) as changes:
        if isinstance(owner, OutsideRegistry):
            owner.announce()
        # One process may have the registry in its workspace and another outside, and their locks differ.
        journals().mkdir(parents=True, exist_ok=True)
        with locked(journals() / "write.lock", context.raise_if_stopped):
            yield changes


@contextmanager
def drafting(context: Context) -> Iterator[Draft]:
    """The index is read under the lock, so what is checked against it still holds at the commit."""
    with changing_registry(context, require_registry(context.workspace)) as changes:
        yield Draft(read_index(context.workspace), changes)


def commit(changes: ChangeSet, label: str) -> str:
    outside = isinstance(changes.workspace, OutsideRegistry)
    return changes.commit(f"{label} in {changes.workspace.root}" if outside else label)
