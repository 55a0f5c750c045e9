"""Finding, reading and saving a plan's file, whether it is a step-by-step plan or an orchestrated one."""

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
from hexacore.models.errors import HexaCoreError, newer_format_error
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
    """The keys of a plan's front matter that HexaCore reads. Others are the user's."""

    format: Literal[1, "1"] = 1
    kind: PlanKind = "steps"
    stack: str | None = None
    cwd: str | None = None
    entity: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _normalise(cls, data: Any) -> Any:
        """Accept keys in any letter case, and values as people type them."""
        if not isinstance(data, dict):
            return data
        found = {str(key).lower(): value for key, value in data.items()} | data
        own = {}
        for name in cls.model_fields:
            if isinstance(value := found.get(name), str | int | float):
                text = str(value).strip()
                value = {"kind": text.lower(), "cwd": text.replace("\\", "/")}.get(name, text)
            if value not in (None, "", "null", "~"):
                own[name] = value
        return own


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
                found = {str(key.value): node.value if node.id == "scalar" else () for key, node in pairs}
                if len(found) == len(pairs):
                    return PlanFrontMatter.model_validate(found)
        except (yaml.YAMLError, ValueError, TypeError, AttributeError):
            pass  # The other reader says where.
        return self.front_as(PlanFrontMatter)

    def front_as(self, kind: type[M]) -> M:
        """Validate the front matter as `kind`. An error names the line."""
        file = YamlFile.parse(_split(self.head)[0], self.name)
        found = file.data.get("format") if isinstance(file.data, dict) else None
        if isinstance(found, int) and found > PLAN_FORMAT:
            raise newer_format_error(self.name)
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
        """Return `file:line` for a line of the outline."""
        number = self.head.count("\n") + line + 1
        return f"{self.name}:{number}"

    def require_steps(self) -> None:
        if not self.outline.steps:
            raise HexaCoreError(
                f"{self.name} has no steps; write each as a list item such as `- 📋 Title`, "
                "marked 📋, ✅, 🔴, [ ] or [x], with the first one not indented."
            )


def find_plan(workspace: Workspace, plan_id: str) -> PlanFile | None:
    """Find a plan by its id, or by its file's name or path."""
    given = plan_id.strip().replace("\\", "/").rpartition(f"{FOLDER}/")[2]
    if any(not part or part.startswith(".") for part in given.split("/")) or "\0" in given:
        return None
    for name in _spellings(workspace, f"{FOLDER}/{given}"):
        if name.lower().endswith(".md") and os.path.isfile(workspace.resolve(name)):
            return read_plan(workspace, name)
    return None


def _spellings(workspace: Workspace, given: str) -> Iterator[str]:
    """Yield the file names that may be meant. The last may differ in case or accents, as on macOS."""
    yield from (given + suffix for suffix in (".md", ".MD", ""))
    folder, _, name = given.rpartition("/")
    if os.path.isdir(path := workspace.resolve(folder)):
        wanted = caseless(name), caseless(f"{name}.md")
        if len(alike := [file for file in os.listdir(path) if caseless(file) in wanted]) == 1:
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
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    write_atomically(path, content, mode=mode, sync=True)


def local_file(workspace: Workspace, plan_id: str, suffix: str) -> Path:
    """Return the path of a private file that belongs to a plan, whatever the plan's file is called."""
    key = hashlib.sha256(os.fsencode(caseless(plan_id))).hexdigest()[:16]
    return workspace.private_file("local", "plans", f"{key}.{suffix}")


@contextmanager
def editing(workspace: Workspace, plan_id: str) -> Iterator[None]:
    """Lock a plan. Hold this from reading it to saving it, and never for longer."""
    with locked(local_file(workspace, plan_id, "edit.lock")):
        yield


def front_matter(values: dict[str, Any]) -> str:
    writer, text = YAML(), StringIO()
    writer.width = MAX_YAML_BYTES
    present = {key: value for key, value in values.items() if value is not None}
    writer.dump(_double_quoted({"format": PLAN_FORMAT} | present), text)
    return f"---\n{text.getvalue()}---\n"


def _split(text: str) -> tuple[str, str]:
    """Split off the front matter. A lone carriage return ends a line too, and blank lines may come first."""
    text = re.sub(r"\r(?!\n)", "\n", text)
    gap = found[0] if (found := re.match(r"\ufeff?\s*\n(?=---\s+\w+:)", text)) else ""
    source, body = split_front_matter(text[len(gap) :])
    return ("\n" * gap.count("\n") + source, body) if source else ("", text)


def _double_quoted(value: Any) -> Any:
    """Mark unprintable strings for double quotes, the only style that keeps their every character."""
    if isinstance(value, dict):
        return {key: _double_quoted(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_double_quoted(item) for item in value]
    return DoubleQuotedScalarString(value) if isinstance(value, str) and not value.isprintable() else value
