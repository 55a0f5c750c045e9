"""Records kept as JSON, one to a file, so that two branches that each add some merge without a conflict."""

import json
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator

from hexacore.models.base import Model
from hexacore.models.errors import HexaCoreError
from hexacore.workspace.paths import MAX_FILE_BYTES, STATE_DIR, Workspace
from hexacore.workspace.records import RecordFolder, Records

FORMAT = 1
MAX_DEPTH = 50
MARKDOWN = (".md", ".markdown")

M = TypeVar("M", bound=Model)


class DamagedError(HexaCoreError, ValueError):
    """Unlike a file from a newer HexaCore, one that may be replaced if it is only local state."""


def _in_utc(text: str) -> str:
    moment = datetime.fromisoformat(text)
    if not 1 < moment.year < 9999:
        raise ValueError("out of range")
    return (
        (moment if moment.tzinfo else moment.replace(tzinfo=UTC))
        .astimezone(UTC)
        .isoformat("T", "microseconds")
    )


Moment = Annotated[str, AfterValidator(_in_utc)]
"""A time in the one spelling that sorts as text."""


def parse_object(name: str, text: str | bytes, version_key: str = "format") -> dict[str, Any]:
    try:
        data = json.loads(text)
    except RecursionError:
        raise _too_deep(name) from None
    except UnicodeDecodeError:
        raise DamagedError(f"{name} is not UTF-8 text; save it as UTF-8.") from None
    except ValueError as error:
        if "<<<<<<< " in getattr(error, "doc", ""):
            raise DamagedError(f"{name} holds a merge conflict; resolve it.") from None
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise DamagedError(f"{name} is damaged{place}; mend it, or restore it from git.") from None
    if not isinstance(data, dict):
        raise DamagedError(f"{name} is damaged; mend it, or restore it from git.")
    if _is_too_deep(data):
        raise _too_deep(name)
    version = data.get(version_key)
    if isinstance(version, int | float) and version > FORMAT:
        raise HexaCoreError(f"{name} was written by a newer HexaCore; upgrade this one.")
    return data


def parse_record(kind: type[M], name: str, text: str | bytes) -> M:
    return kind.model_validate(parse_object(name, text))


def _too_deep(name: str) -> DamagedError:
    return DamagedError(f"{name} is over the limit of {MAX_DEPTH} levels of nesting; flatten it.")


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        values = (one.values() if isinstance(one, dict) else one for one in level)
        if not (level := [one for inner in values for one in inner if isinstance(one, (dict, list))]):
            return False
    return True


def read_whole(path: Path, name: str) -> bytes | None:
    """A file that holds many records, at a path that is known to be safe. None if there is none."""
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > MAX_FILE_BYTES:
        raise HexaCoreError(f"{name} is not a file of at most {MAX_FILE_BYTES:,} bytes; replace it.")
    return path.read_bytes()


def read_records(workspace: Workspace, folder: str, kind: type[M]) -> Records[M]:
    """The records in a folder under `.hexagen/`."""
    return _folder(workspace.root, f"{STATE_DIR}/{folder}", kind).read()


def read_private_records(workspace: Workspace, folder: str, kind: type[M]) -> Records[M]:
    """Return the records in a folder of the private state."""
    path = workspace.private(folder)
    return _folder(path.parent, path.name, kind).read()


@lru_cache(maxsize=64)
def _folder(root: Path, folder: str, kind: type[Model]) -> RecordFolder[Any]:
    return RecordFolder(root, folder, (".json",), partial(parse_record, kind))
