"""The directory and environment that the user started us with, and HexaCore's home with their settings.

Loading Prefect changes the first two for good. Users' paths and programs get the originals.
"""

import os
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError

from hexacore.models.base import Strict, first_problem

_frozen: tuple[Path, dict[str, str]] | None = None

T = TypeVar("T")


def freeze() -> None:
    """Remember the directory and the environment, before they are changed."""
    global _frozen
    _frozen = _frozen or (directory(), environment())


def directory() -> Path:
    try:
        return _frozen[0] if _frozen else Path.cwd()
    except FileNotFoundError:
        # A shell stays in a workspace that has been deleted, and a rollback from there rebuilds it.
        return Path(os.environ.get("PWD") or os.sep)


def environment() -> dict[str, str]:
    return dict(_frozen[1] if _frozen else os.environ)


def is_off(variable: str) -> bool:
    return environment().get(variable, "").strip().lower() in ("off", "0", "false", "no")


def absolute(path: str | Path) -> Path:
    """Resolve a path that the user typed."""
    return (directory() / Path(path).expanduser()).resolve()


def home() -> Path:
    """Return the folder in which HexaCore keeps what belongs to the user and not to a project."""
    return absolute((_frozen[1] if _frozen else os.environ).get("HEXACORE_HOME") or "~/.hexacore")


class _Sections(Strict):
    """The sections of `config.yaml`. Each is checked on use, so a mistake leaves the others working."""

    model: Any = None
    agents: Any = None
    maintenance: Any = None


def user_setting(section: str, kind: type[T]) -> T | None:
    """Return a section of `$HEXACORE_HOME/config.yaml`, or None if it is not there.

    These settings are never read from a project, which must not choose where code is sent.
    """
    path = home() / "config.yaml"
    if not path.exists():
        return None
    # Both are kept out of start-up.
    from pydantic import TypeAdapter

    from hexacore.workspace.yaml_file import YamlFile

    file = YamlFile.read(path, str(path))
    try:
        data = getattr(_Sections.model_validate(file.data or {}), section)
    except ValidationError as error:
        raise file.error(*first_problem(error)) from None
    try:
        return None if data is None else TypeAdapter(kind).validate_python(data)
    except ValidationError as error:
        keys, message = first_problem(error)
        raise file.error((section, *keys), message) from None
