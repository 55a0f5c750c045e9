"""Drafting a slice from its stack's templates: its own files, and the lines that the host's files gain."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hexacore.audit.layout import LayoutPatterns
from hexacore.audit.settings import load_settings
from hexacore.languages import all_languages
from hexacore.languages.base.codebase import join
from hexacore.languages.base.project import Host
from hexacore.languages.base.renaming import Mover
from hexacore.memory.contracts import contract_fields
from hexacore.models.errors import HexaCoreError
from hexacore.models.slices import BUILDS_ON, LAYERS, EntityField, LayerName, SliceRequest
from hexacore.models.templates import EditRule, FileRule, ManifestEntry, TemplateManifest
from hexacore.parsers.splicing import line_end_of, split_bom
from hexacore.tasks.scaffold.draft import (
    SliceDraft,
    refuse_a_nested_host,
    refuse_conflicts,
    refuse_ignored_files,
)
from hexacore.tasks.scaffold.names import DEVICE_NAMES, Name, folded, refuse_reserved_name
from hexacore.tasks.scaffold.relocate import choose_mover
from hexacore.tasks.scaffold.templates import Templates
from hexacore.workspace.checkpoints.files import locate, read_file
from hexacore.workspace.checkpoints.history import applied_checkpoints
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import is_test_file

_DEFAULT_FIELDS = (EntityField(name="name", type="string"),)


@dataclass(frozen=True)
class TemplateField:
    """An entity's field, as templates see it."""

    name: Name
    type: str
    required: bool
    description: str | None


class TemplateDrafter:
    """Works out the files of one slice, by the rules in its stack's manifest. It writes nothing."""

    def __init__(
        self, workspace: Workspace, project: Project, request: SliceRequest, *, overwrite: bool, tests: bool
    ) -> None:
        self._workspace, self._project, self.request = workspace, project, request
        self._overwrite, self._tests = overwrite, tests
        self._templates = Templates(workspace, project.stack)
        self._manifest = self._templates.manifest
        self._host = Host(workspace, project)
        self._variables = self._variables_for(request)
        self.name: Name = self._variables["slice"]

        asked = set(LAYERS) if request.layer == "full" else {request.layer}
        needed = asked | BUILDS_ON.get(request.layer, set())
        self._settings = load_settings(workspace)
        present = self._choose_place(needed)
        self.slice_exists = bool(present)
        # A layer can't compile without those that it builds on, so absent ones come with it.
        self._added = asked | (needed - present)
        self._layers = [layer for layer in LAYERS if layer in present | self._added]

    def draft(self) -> SliceDraft:
        draft = SliceDraft()
        notes = self._settle_fields()
        refuse_a_nested_host(self._workspace, self._project, self._host)
        self._add_files(draft)
        refuse_ignored_files(self._workspace, self._project, draft.own)
        self._add_edits(draft)
        self._add_glue(draft)
        draft.next_actions = self._advice() + notes
        if self._is_outside_layout(draft.own):
            draft.next_actions.append(
                "The `layout` in hexacore.json does not cover this slice; add a pattern for it, "
                "or it will not be audited."
            )
        return draft

    def _choose_place(self, needed: set[str]) -> set[LayerName]:
        """Set the mover, and return the layers that exist. A slice begun in the templates' place stays."""
        self._mover: Mover | None = None
        begun = set(filter(self._has_layer, LAYERS))
        try:
            self._mover = choose_mover(self._settings, self._project, self._host, self._variables, needed)
        except HexaCoreError:
            if not begun:
                raise
        if len(present := set(filter(self._has_layer, LAYERS))) >= len(begun):
            return present
        self._mover = None
        return begun

    def _variables_for(self, request: SliceRequest) -> dict[str, Any]:
        variables = _template_variables(self._host, self._project, self._manifest, request)
        variables |= {"include_tests": self._tests, "layers": LAYERS}
        for name, source in self._manifest.variables.items():
            variables[name] = self._templates.render(source, variables)
        return variables

    def _settle_fields(self) -> list[str]:
        """Fill in absent `fields`, from the contract or the existing domain. Return notes for the user."""
        notes = []
        if not self.request.fields:
            if "domain" not in self._added:
                fields = self._fields_of_the_domain()
            elif fields := contract_fields(self._workspace, self.request.name):
                names = ", ".join(field.name for field in fields)
                notes.append(f"The fields ({names}) are those of the slice's contract.")
            self.request = self.request.model_copy(update={"fields": fields})
            self._variables = self._variables_for(self.request)
        self._variables["layers"] = self._layers
        return notes

    def _fields_of_the_domain(self) -> list[EntityField] | None:
        wanted = (self._project.dir, self._project.stack, self.name.snake)
        for checkpoint in applied_checkpoints(self._workspace):
            for scaffolded in reversed(checkpoint.scaffolds):
                if (scaffolded.project, scaffolded.stack, scaffolded.slice) == wanted:
                    return scaffolded.fields
        return None

    def _add_files(self, draft: SliceDraft) -> None:
        conflicts = []
        for rule in filter(self._applies, self._manifest.files):
            if self._mover and rule.keep and self._mover.drops_file(join(self._render(rule.path))):
                continue
            name = self._name(rule.path)
            self._refuse_a_test_name(rule, name)
            old = self._on_disk(name, draft)
            if old is not None and self._is_kept(rule):
                continue
            if old is not None and not self._overwrite:
                conflicts.append(name)
            self._add_file(draft, name, rule, old)
        refuse_conflicts(conflicts)

    def _refuse_a_test_name(self, rule: FileRule, name: str) -> None:
        if not rule.keep and not rule.test and is_test_file(self._project.settings, self._render(rule.path)):
            raise HexaCoreError(
                f"{name} would be taken for a test in {self._project.stack}; give the slice another name."
            )

    def _add_file(self, draft: SliceDraft, name: str, rule: FileRule, old: bytes | None) -> None:
        text = self._templates.render_file(rule.template, self._variables) if rule.template else ""
        text = _with_line_ends_of((old or b"").decode(errors="replace"), self._moved(text, rule.path))
        draft.contents[name] = text.encode()
        if not rule.keep:
            draft.own.add(name)
        elif self.name.flat not in map(folded, re.split(r"[/.]", self._render(rule.path))):
            draft.shared.add(name)

    def _add_edits(self, draft: SliceDraft) -> None:
        for rule in filter(self._applies, self._manifest.edits):
            insert = self._render(rule.insert)
            if not (self._mover and self._mover.drops_edit(insert)):
                moved = self._moved(insert, rule.path)
                unless = self._render(rule.unless) if rule.unless and moved == insert else None
                self._edit(draft, self._name(rule.path), rule, moved, unless)

    def _edit(self, draft: SliceDraft, name: str, rule: EditRule, insert: str, unless: str | None) -> None:
        old = draft.contents[name] if name in draft.contents else self._on_disk(name, draft)
        if (new := apply_edit(old or b"", rule, insert, unless)) != old:
            draft.contents[name] = new
            draft.shared.discard(name)

    def _add_glue(self, draft: SliceDraft) -> None:
        """Add what the language needs to import a slice that was moved."""
        prefix = self._project.prefix
        paths = [name.removeprefix(prefix) for name in draft.contents]
        for rule in self._mover.glue(paths) if self._mover else ():
            name = prefix + rule.path
            if isinstance(rule, EditRule):
                self._edit(draft, name, rule, rule.insert, rule.unless)
            elif name not in draft.contents and self._on_disk(name, draft) is None:
                draft.contents[name] = b""
                draft.shared.add(name)

    def _moved(self, text: str, source: str) -> str:
        return self._mover.rewrite(text, join(self._render(source))) if self._mover else text

    def _advice(self) -> list[str]:
        texts = [self._render(rule.text) for rule in filter(self._applies, self._manifest.next_actions)]
        if self._mover:
            texts = list(map(self._mover.rewrite_advice, texts))
        return [" ".join(text.split()) for text in texts]

    def _is_outside_layout(self, names: set[str]) -> bool:
        layout, layers = self._settings.layout, self._settings.layers
        return bool(layout and names and not any(map(LayoutPatterns(layout, layers).match, names)))

    def _is_kept(self, rule: FileRule) -> bool:
        """Return whether an existing file stays. Asking for one layer never replaces one about others."""
        return rule.keep or (self.request.layer != "full" and rule.layers != [self.request.layer])

    def _has_layer(self, layer: LayerName) -> bool:
        return any(
            self._path(rule.path).exists()
            for rule in self._manifest.files
            if rule.layers == [layer] and not rule.test and not rule.keep
            if self._templates.holds(rule.when, self._variables)
        )

    def _applies(self, entry: ManifestEntry) -> bool:
        wanted = set(entry.layers)
        if wanted and not (wanted & self._added and wanted <= set(self._variables["layers"])):
            return False
        return (self._tests or not entry.test) and self._templates.holds(entry.when, self._variables)

    def _on_disk(self, name: str, draft: SliceDraft) -> bytes | None:
        """Return a file's content, and note in the draft that it exists."""
        file = read_file(locate(self._workspace, name))
        if file:
            draft.existing.add(name)
        return file.content if file else None

    def _name(self, source: str) -> str:
        """Return the path in the workspace for a rule's `path`."""
        name = self._workspace.relative(self._path(source))
        if name.split("/")[0].lower() == STATE_DIR:
            raise HexaCoreError(f"{STATE_DIR}/ holds HexaCore's records; scaffold into another folder.")
        return name

    def _path(self, source: str) -> Path:
        path = self._render(source)
        return self._workspace.resolve(
            self._mover.placement.move(join(path)) if self._mover else path, self._project.path
        )

    def _render(self, source: str) -> str:
        return self._templates.render(source, self._variables)


def _template_variables(
    host: Host, project: Project, manifest: TemplateManifest, request: SliceRequest
) -> dict[str, Any]:
    name = Name.parse(request.name, "slice name")
    refuse_reserved_name(name, request.name, project.stack, manifest.keywords + manifest.reserved_slices)
    entity = name.singular
    if entity.is_among(manifest.keywords + manifest.reserved_entities + DEVICE_NAMES):
        entity = Name((*entity.words, "entity"))
    language = all_languages().get(project.settings.language or "")
    return {
        "host": host,
        "project": _project_name(project, manifest),
        "slice": name,
        "entity": entity,
        "description": request.description,
        "fields": _fields(request.fields or [], manifest, project.stack),
        "keywords": manifest.keywords,
        **(language.scaffold(host) if language else {}),
    }


def _project_name(project: Project, manifest: TemplateManifest) -> Name:
    """Return the name for a new host: its folder's, where that makes an identifier."""
    with suppress(HexaCoreError):
        name = Name.parse(project.path.name.replace(".", " "), "folder name")
        if not name.is_among(manifest.keywords + manifest.reserved_slices):
            return name
    return Name(("app",))


def _fields(given: list[EntityField], manifest: TemplateManifest, stack: str) -> list[TemplateField]:
    fields: dict[str, TemplateField] = {}
    for field in given:
        name = Name.parse(field.name, "field name")
        if name.flat in fields:
            raise HexaCoreError(f"The field {field.name!r} is given twice; give it once.")
        if name.flat == "id" and field.type != "string":
            raise HexaCoreError(
                "Every entity has a generated string `id`; leave that field out or rename it."
            )
        if name.is_among(manifest.reserved_fields):
            raise HexaCoreError(f"{field.name!r} is a reserved word in {stack}; give the field another name.")
        if name.flat != "id":
            description = (field.description or "").strip() or None
            fields[name.flat] = TemplateField(name, field.type, field.required, description)
    return list(fields.values()) or _fields(list(_DEFAULT_FIELDS), manifest, stack)


def apply_edit(content: bytes, rule: EditRule, insert: str, unless: str | None) -> bytes:
    """Return a file's content with `insert` added, unless it is there. Every other byte stays as it is."""
    bom, text = split_bom(content.decode(errors="surrogateescape"))
    raw_lines = text.encode(errors="surrogateescape").splitlines(keepends=True)
    lines = [line.decode(errors="replace").rstrip("\r\n") for line in raw_lines]
    insert = insert.rstrip("\n")
    present = unless or r"^\s*" + r"\s+".join(map(re.escape, insert.split()))
    if re.search(present, "\n".join(lines), re.MULTILINE):
        return content

    position, is_among_peers = _position(lines, rule, insert)
    if rule.apart and not is_among_peers:
        insert = _set_apart(insert, lines, position)
    if position and not raw_lines[position - 1].endswith((b"\n", b"\r")):
        insert = f"\n{insert}"
    raw_lines.insert(position, _with_line_ends_of(text, f"{insert}\n").encode())
    return bom.encode() + b"".join(raw_lines)


def _position(lines: list[str], rule: EditRule, insert: str) -> tuple[int, bool]:
    """Return the index for the new line, and whether that is among the lines that `rule.among` matches."""

    def matching(pattern: str | None) -> list[int]:
        return [index for index, line in enumerate(lines) if pattern and re.search(pattern, line)]

    if peers := matching(rule.among):
        earlier = [index for index in peers if lines[index].strip() < insert.strip()]
        return (earlier[-1] + 1 if earlier else peers[0]), True
    if found := matching(rule.after):
        return found[-1] + 1, False
    return next(iter(matching(rule.before)), len(lines)), False


def _set_apart(insert: str, lines: list[str], position: int) -> str:
    above = "\n" if position and lines[position - 1].strip() else ""
    below = "\n" if position < len(lines) and lines[position].strip() else ""
    return f"{above}{insert}{below}"


def _with_line_ends_of(original: str, text: str) -> str:
    """Return the text with CRLF if the original has it. A template's own CRLF stays in any case."""
    line_end = line_end_of(original)
    return text if line_end == "\n" else re.sub(r"\r?\n", line_end, text)
