"""Reading records that are kept as JSON, one to a file, so that branches merge without conflicts."""

import json
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError, newer_format_error
from hexacore.workspace.paths import MAX_FILE_BYTES, STATE_DIR, Workspace
from hexacore.workspace.records import Records, read_folder

FORMAT = 1
MAX_DEPTH = 50
MARKDOWN = (".md", ".markdown")

M = TypeVar("M", bound=Model)


class DamagedError(HexaCoreError, ValueError):
    """A damaged file. Unlike one from a newer HexaCore, it may be replaced if it is only local state."""


def parse_object(name: str, text: str | bytes, version_key: str = "format") -> dict[str, Any]:
    """Parse a JSON object, and refuse one that is damaged, too deep or from a newer HexaCore."""
    too_deep = f"{name} is over the limit of {MAX_DEPTH} levels of nesting; flatten it."
    try:
        data = json.loads(text)
    except RecursionError:
        raise DamagedError(too_deep) from None
    except UnicodeDecodeError:
        raise DamagedError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
    except ValueError as error:
        if "<<<<<<< " in getattr(error, "doc", ""):
            raise DamagedError(f"{name} holds a merge conflict; resolve it.") from None
        where = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise DamagedError(f"{name} is damaged{where}; mend it, or restore it from git.") from None
    if not isinstance(data, dict):
        raise DamagedError(f"{name} is damaged; mend it, or restore it from git.")
    if _is_too_deep(data):
        raise DamagedError(too_deep)
    version = data.get(version_key)
    if isinstance(version, int | float) and version > FORMAT:
        raise newer_format_error(name)
    return data


def parse_record(kind: type[M], name: str, text: str | bytes) -> M:
    return kind.model_validate(parse_object(name, text))


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        values = chain.from_iterable(node.values() if isinstance(node, dict) else node for node in level)
        if not (level := [value for value in values if isinstance(value, dict | list)]):
            return False
    return True


def read_whole(path: Path, name: str) -> bytes | None:
    """Return the bytes of a file that holds many records, or None. The path must be known to be safe."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise HexaCoreError(f"{name} is not a file of at most {MAX_FILE_BYTES:,} bytes; replace it.")
    return path.read_bytes()


def read_records(workspace: Workspace, folder: str, kind: type[M]) -> Records[M]:
    """Return the records in a folder under `.hexagen/`."""
    return read_folder(workspace.root, f"{STATE_DIR}/{folder}", (".json",), parse_record, kind)
