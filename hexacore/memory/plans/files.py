"""A plan's file, of either kind: finding it, reading it and replacing it."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import StringIO
from pathlib import Path
from typing import Any, Literal, Self, TypeVar

import yaml
from pydantic import ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from hexacore.models.base import Model, first_problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.plans import PlanKind
from hexacore.models.text import caseless
from hexacore.parsers.markdown import split_front_matter
from hexacore.parsers.plan import PlanOutline, parse_outline
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import MAX_YAML_BYTES, STATE_DIR, Workspace
from hexacore.workspace.yaml_file import YamlFile

PLAN_FORMAT = 1
FOLDER = f"{STATE_DIR}/plans"
# libyaml is ten times as fast as the reader that knows lines, but it recurses in C without a limit.
_QUICK_CHARS = 4000

M = TypeVar("M", bound=Model)


class PlanFrontMatter(Model):
    """Other keys are the user's."""

    format: Literal[1, "1"] = 1
    kind: PlanKind = "steps"
    stack: str | None = None
    cwd: str | None = None
    entity: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _as_people_type_it(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        found = {str(key).lower(): value for key, value in data.items()} | data
        own = {name: found[name] for name in cls.model_fields if found.get(name) is not None}
        texts = {name: str(one).strip() for name, one in own.items() if isinstance(one, str | int | float)}
        if "kind" in texts:
            texts["kind"] = texts["kind"].lower()
        if "cwd" in texts:
            texts["cwd"] = texts["cwd"].replace("\\", "/")
        return {name: one for name, one in (own | texts).items() if one not in ("", "null", "~")}


@dataclass(frozen=True)
class PlanFile:
    id: str
    name: str
    """Relative to the workspace."""
    head: str
    """The byte-order mark and the front matter, as they are."""
    body: str

    @classmethod
    def parse(cls, name: str, text: str) -> Self:
        if "\0" in text:
            raise HexaCoreError(f"{name} is not UTF-8 text; save it as UTF-8.")
        if re.search(r"(?m)^<{7} ", text):
            raise HexaCoreError(f"{name} holds a merge conflict; resolve it first.")
        body = text[len(text) - len(_split(text)[1]) :].removeprefix("\ufeff")
        return cls(name[len(FOLDER) + 1 : -len(".md")], name, text[: len(text) - len(body)], body)

    @cached_property
    def front(self) -> PlanFrontMatter:
        source = _split(self.head)[0]
        try:
            if len(source) < _QUICK_CHARS:
                # Nodes, so that no alias is expanded.
                root = yaml.compose(source, yaml.CBaseLoader)
                pairs = root.value if root else []
                found = {str(key.value): one.value if one.id == "scalar" else () for key, one in pairs}
                if len(found) == len(pairs):
                    return PlanFrontMatter.model_validate(found)
        except (yaml.YAMLError, ValueError, TypeError, AttributeError):
            pass  # The other reader says where.
        return self.front_as(PlanFrontMatter)

    def front_as(self, kind: type[M]) -> M:
        file = YamlFile.parse(_split(self.head)[0], self.name)
        found = file.data.get("format") if isinstance(file.data, dict) else None
        if isinstance(found, int) and found > PLAN_FORMAT:
            raise HexaCoreError(f"{self.name} was written by a newer HexaCore; upgrade this one.")
        try:
            return kind.model_validate(file.data or {})
        except ValidationError as error:
            raise file.error(*first_problem(error)) from None

    @cached_property
    def outline(self) -> PlanOutline:
        outline = parse_outline(self.body)
        if outline.over_limit:
            raise HexaCoreError(f"{self.location(outline.over_limit[0])}: {outline.over_limit[1]}")
        return outline

    @property
    def title(self) -> str:
        return self.outline.title or self.id

    def location(self, line: int) -> str:
        number = self.head.count("\n") + line + 1
        return f"{self.name}:{number}"

    def require_steps(self) -> None:
        if not self.outline.steps:
            raise HexaCoreError(
                f"{self.name} has no steps; write each as a list item such as `- 📋 Title`, "
                "marked 📋, ✅, 🔴, [ ] or [x], with the first one not indented."
            )


def find_plan(workspace: Workspace, plan_id: str) -> PlanFile | None:
    """By its id, or by its file's name or path."""
    given = plan_id.strip().replace("\\", "/").rpartition(f"{FOLDER}/")[2]
    if any(not part or part.startswith(".") for part in given.split("/")) or "\0" in given:
        return None
    for name in _spellings(workspace, f"{FOLDER}/{given}"):
        if name.lower().endswith(".md") and os.path.isfile(workspace.resolve(name)):
            return read_plan(workspace, name)
    return None


def _spellings(workspace: Workspace, given: str) -> Iterator[str]:
    """Last, the one file that differs only in letter case or the form of its accents, as on macOS."""
    yield from (given + suffix for suffix in (".md", ".MD", ""))
    folder, _, name = given.rpartition("/")
    if os.path.isdir(path := workspace.resolve(folder)):
        wanted = caseless(name), caseless(f"{name}.md")
        if len(alike := [one for one in os.listdir(path) if caseless(one) in wanted]) == 1:
            yield f"{folder}/{alike[0]}"


def read_plan(workspace: Workspace, name: str) -> PlanFile:
    content = workspace.readable(name, MAX_YAML_BYTES).read_bytes()
    return PlanFile.parse(name, content.decode(errors="surrogateescape"))


def no_such_plan(plan_id: str) -> HexaCoreError:
    return HexaCoreError(f"There is no plan {plan_id[:200]!r}; a plan's id is its file's name in {FOLDER}/.")


def save(workspace: Workspace, name: str, text: str) -> None:
    content = text.encode(errors="surrogateescape")
    if len(content) > MAX_YAML_BYTES:
        raise HexaCoreError(f"The plan would be over the limit of {MAX_YAML_BYTES:,} bytes; split it in two.")
    path = workspace.record(name.removeprefix(f"{STATE_DIR}/"))
    refuse_read_only(path, name)
    write_atomically(
        path, content, mode=stat.S_IMODE(path.stat().st_mode) if path.exists() else None, sync=True
    )


def local_file(workspace: Workspace, plan_id: str, suffix: str) -> Path:
    """Private state that belongs to a plan, whatever its file is called."""
    key = hashlib.sha256(os.fsencode(caseless(plan_id))).hexdigest()[:16]
    return workspace.private_file("local", "plans", f"{key}.{suffix}")


@contextmanager
def editing(workspace: Workspace, plan_id: str) -> Iterator[None]:
    """Held from reading a plan to saving it, and never for longer."""
    with locked(local_file(workspace, plan_id, "edit.lock")):
        yield


def front_matter(values: dict[str, Any]) -> str:
    writer, text = YAML(), StringIO()
    writer.width = MAX_YAML_BYTES
    present = {key: value for key, value in values.items() if value is not None}
    writer.dump(_escaped({"format": PLAN_FORMAT} | present), text)
    return f"---\n{text.getvalue()}---\n"


def _split(text: str) -> tuple[str, str]:
    """A lone carriage return ends a line too, and blank lines may come first."""
    text = re.sub(r"\r(?!\n)", "\n", text)
    gap = found[0] if (found := re.match(r"\ufeff?\s*\n(?=---\s+\w+:)", text)) else ""
    source, body = split_front_matter(text[len(gap) :])
    return ("\n" * gap.count("\n") + source, body) if source else ("", text)


def _escaped(value: Any) -> Any:
    """Only double quotes bring every line break and control character back as it was."""
    if isinstance(value, dict):
        return {key: _escaped(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_escaped(item) for item in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) and not value.isprintable() else value
