"""The directory and environment that the user started us with.

Loading Prefect changes both for good (see `flows/engine/bootstrap.py`).
Users' paths and programs get the originals.
"""

import os
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from hexacore.models.base import Strict, first_problem

_frozen: tuple[Path, dict[str, str]] | None = None


def freeze() -> None:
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
    return (directory() / Path(path).expanduser()).resolve()


def home() -> Path:
    """Where HexaCore keeps what belongs to the user and not to a project."""
    return absolute((_frozen[1] if _frozen else os.environ).get("HEXACORE_HOME") or "~/.hexacore")


T = TypeVar("T")


class _Sections(Strict):
    """Each is checked by the code that uses it, so that a mistake in one leaves the others working."""

    model: Any = None
    agents: Any = None
    maintenance: Any = None


def user_setting(section: str, kind: type[T]) -> T | None:
    """A section of `$HEXACORE_HOME/config.yaml`, or None if it is not there."""
    path = home() / "config.yaml"
    if not path.exists():
        return None
    from hexacore.workspace.yaml_file import YamlFile  # Kept out of start-up.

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
