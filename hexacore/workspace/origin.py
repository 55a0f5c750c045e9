"""The directory and environment that the user started us with.

Loading Prefect changes both for good (see `flows/engine/bootstrap.py`).
Users' paths and programs get the originals.
"""

import os
from pathlib import Path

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
