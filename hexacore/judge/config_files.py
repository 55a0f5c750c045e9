"""Recognizes the settings files of the checking tools, and gives each setting one name in all of them.

The files are listed in each language's `conventions`.
"""

import posixpath
import re
from functools import lru_cache

from hexacore.languages import all_conventions
from hexacore.languages.base.conventions import ConfigFile
from hexacore.parsers.outlines.outline import NOTHING, Outline, SettingEntry, Words

_CONVENTIONS = all_conventions()
_DEPENDENCY_LISTS = f"{_CONVENTIONS.dependency_files}|{_CONVENTIONS.lock_files}"
_FILES = (*_CONVENTIONS.config_files, ConfigFile(_DEPENDENCY_LISTS, "opaque", sections=NOTHING))
# Each file's pattern is one group, so the group that matches gives the row.
_ANY_FILE = re.compile("|".join(f"((?:{file.name})$)" for file in _FILES))
_SCRIPT_SECTIONS = ("scripts", "aliases", "tasks")


@lru_cache(maxsize=4096)
def config_file_of(path: str) -> ConfigFile | None:
    """Return the description of a settings file, with its `format` filled in. None for any other file."""
    parts = path.lower().split("/")
    for length in (1, 2, 3):
        if (match := _ANY_FILE.match("/".join(parts[-length:]))) and match.lastindex:
            file = _FILES[match.lastindex - 1]
            formats = (name for end, name in _CONVENTIONS.formats.items() if re.search(f"{end}$", parts[-1]))
            return file._replace(format=file.format or next(formats, "json"))
    return None


def is_lock_file(path: str) -> bool:
    return bool(re.fullmatch(_CONVENTIONS.lock_files, posixpath.basename(path).lower()))


def configures_runner(name: str) -> bool:
    """Return whether a file of this name holds a test runner's settings."""
    return name.startswith(_CONVENTIONS.runner_files) and config_file_of(name) is not None


def check_settings(config: ConfigFile, outline: Outline) -> list[SettingEntry]:
    """Return those of a file's settings that affect the checks."""
    return [entry for entry in outline.entries if re.search(config.sections, ".".join(entry.key).lower())]


def tool_of(name: str) -> str:
    """Return the tool that a file of this name is for, such as `tool` for `.tool_todo.yml`."""
    if (config := config_file_of(name)) and config.tool:
        return config.tool
    stem = _normalized(name.lstrip(".").partition(".")[0]).removesuffix("todo")
    return _CONVENTIONS.tool_aliases.get(stem, stem)


def canonical_key(path: str, written: Words) -> str:
    """Return a setting's key as `tool.section.name`, which is the same in whichever file it is written."""
    words = [_normalized(word) for word in written]
    parts = [
        _CONVENTIONS.tool_aliases.get(word, word)
        for section, word in zip(["", *words], words, strict=False)
        if word not in _CONVENTIONS.filler_sections or section in _SCRIPT_SECTIONS
    ]
    tool = tool_of(posixpath.basename(path))
    names_its_tool = tool in _CONVENTIONS.shared_files or parts[:1] == [tool]
    return ".".join(parts if names_its_tool else [tool, *parts])


def _normalized(word: str) -> str:
    return re.sub(r"[_-]", "", word.lower())
