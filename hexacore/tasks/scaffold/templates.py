"""Loading and rendering a stack's Jinja templates: the workspace's own, over the bundled ones.

A workspace's templates are untrusted. They reach no real path and no file outside the workspace, and can't
give endless text.
"""

import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from jinja2 import (
    ChoiceLoader,
    Environment,
    FileSystemLoader,
    StrictUndefined,
    Template,
    TemplateError,
    TemplateNotFound,
    pass_context,
)
from jinja2.loaders import split_template_path
from jinja2.runtime import Context as TemplateContext
from jinja2.sandbox import SandboxedEnvironment
from pydantic import ValidationError

from hexacore.models.base import first_problem
from hexacore.models.errors import HexaCoreError
from hexacore.models.templates import TemplateManifest
from hexacore.workspace.paths import MAX_YAML_BYTES, STATE_DIR, Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import PACKAGE_DIR
from hexacore.workspace.yaml_file import YamlFile

_BUNDLED = PACKAGE_DIR / "templates"
_MAX_TEMPLATE_BYTES = 1_000_000
_MAX_CHARACTERS = 5_000_000
_FAULTS = (TemplateError, TypeError, ValueError, ArithmeticError, LookupError, RecursionError, re.error)


class _Sandbox(SandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Hide paths, in case a language's variables hold one: Jinja takes `write_text` for safe."""
        is_real = isinstance(obj, PathLike | Workspace | Project)
        return not is_real and super().is_safe_attribute(obj, attr, value)


class _WorkspaceLoader(FileSystemLoader):
    def __init__(self, workspace: Workspace, folder: Path) -> None:
        super().__init__(folder, encoding="utf-8-sig")
        self._workspace, self._folder = workspace, folder

    def get_source(self, environment: Environment, template: str) -> tuple[str, str, Callable[[], bool]]:
        if (path := self._workspace.resolve(Path(*split_template_path(template)), self._folder)).is_file():
            self._workspace.readable(path, _MAX_TEMPLATE_BYTES)
        return super().get_source(environment, template)


def _render_bounded(template: Template, variables: Mapping[str, Any]) -> str:
    pieces, size = [], 0
    for piece in template.generate(variables):
        if (size := size + len(piece)) > _MAX_CHARACTERS:
            raise ValueError(f"it gives over {_MAX_CHARACTERS:,} characters")
        pieces.append(piece)
    return "".join(pieces)


class Templates:
    """One stack's manifest and templates. A fault in them raises an error that names the template."""

    def __init__(self, workspace: Workspace, stack: str) -> None:
        own = workspace.state("templates", stack)
        own_files = frozenset(workspace.resolve(path) for path in own.rglob("*"))
        self._environment = _environment(workspace if own_files else None, stack, own_files)
        self._label = f"{STATE_DIR}/templates/{stack}" if own.is_dir() else f"templates/{stack}"
        manifest = _BUNDLED / stack / "manifest.yaml"
        if (own / "manifest.yaml").exists():
            manifest = workspace.readable(own / "manifest.yaml", MAX_YAML_BYTES)
        elif not manifest.exists():
            raise HexaCoreError(f"{stack} has no templates; add {STATE_DIR}/templates/{stack}/manifest.yaml.")
        self.manifest = _manifest(manifest.read_bytes(), f"{self._label}/manifest.yaml")

    def render_file(self, name: str, variables: Mapping[str, Any]) -> str:
        with self._explaining_errors(name):
            return _render_bounded(self._environment.get_template(name), variables)

    def render(self, source: str, variables: Mapping[str, Any]) -> str:
        with self._explaining_errors(f"manifest.yaml: {source!r}"):
            return _render_bounded(_compiled(self._environment, source), variables)

    def holds(self, expression: str | None, variables: Mapping[str, Any]) -> bool:
        return not expression or self.render(f"{{{{ 1 if ({expression}) else 0 }}}}", variables) == "1"

    @contextmanager
    def _explaining_errors(self, name: str) -> Iterator[None]:
        try:
            yield
        except TemplateNotFound as error:
            raise HexaCoreError(f"{self._label}/{error.name} does not exist; add it.") from None
        except _FAULTS as error:
            line = f":{number}" if (number := getattr(error, "lineno", None)) else ""
            raise HexaCoreError(f"{self._label}/{name}{line}: {error}; fix the template.") from None


@lru_cache(maxsize=32)
def _manifest(content: bytes, name: str) -> TemplateManifest:
    file = YamlFile.parse(content, name)
    try:
        return TemplateManifest.model_validate(file.data)
    except ValidationError as error:
        raise file.error(*first_problem(error)) from None


@lru_cache(maxsize=32)
def _environment(workspace: Workspace | None, stack: str, _own_files: frozenset[Path]) -> _Sandbox:
    """Return the sandbox for a stack's templates.

    `_own_files` is a cache key: Jinja notices an edited template, but not a new one that hides another.
    """
    own = [_WorkspaceLoader(workspace, workspace.state("templates", stack))] if workspace else []
    environment = _Sandbox(
        # Last, the root of the bundled folders, so that stacks can share templates, as `STACK/FILE`.
        loader=ChoiceLoader([*own, FileSystemLoader([_BUNDLED / stack, _BUNDLED])]),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"comment": _comment, "unreserved": _unreserved}
    environment.globals |= {"fit": _fit, "refuse": _refuse}
    return environment


@lru_cache(maxsize=2048)
def _compiled(environment: _Sandbox, source: str) -> Template:
    return environment.from_string(source)


def _comment(text: str, prefix: str, width: int = 80) -> str:
    """Return a user's text as comment lines that no language can read as anything else."""
    printable = "".join(character if character.isprintable() else " " for character in text)
    harmless = re.sub(
        r'\*/|/\*|\?>|"""|\\|#\{|\{\{', lambda match: " ".join(match[0].replace("\\", "/")), printable
    )
    return textwrap.fill(" ".join(harmless.split()), width, initial_indent=prefix, subsequent_indent=prefix)


@pass_context
def _unreserved(context: TemplateContext, identifier: str, escaped: str = "{}_") -> str:
    return escaped.replace("{}", identifier) if identifier in context["keywords"] else identifier


def _fit(opening: str, items: Iterable[str], closing: str, width: int = 88, step: str = "    ") -> str:
    """Return a bracketed list as formatters write it: on one line if it fits, else an item a line.

    `opening` starts with the line's indentation.
    """
    items = list(items)
    if len(line := f"{opening}{', '.join(items)}{closing}") <= width or not items:
        return line
    indent = opening[: len(opening) - len(opening.lstrip())]
    return "\n".join(
        [opening.rstrip(), *(f"{indent}{step}{item}," for item in items), indent + closing.lstrip()]
    )


def _refuse(message: str) -> None:
    raise HexaCoreError(message)
