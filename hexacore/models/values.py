"""Field types for the YAML that people write, which accept the usual other spellings of a value."""

import re
from pathlib import PureWindowsPath
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, WithJsonSchema

from hexacore.models.base import problem

MAX_SECONDS = 86_400


def _as_text(value: Any) -> Any:
    """Turn a number or a boolean into text: people write `[sleep, 5]` and `{DEBUG: true}`."""
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) and "\0" in value:
        raise problem("this holds a NUL character; put text with backslashes in single quotes.")
    return str(value) if isinstance(value, int | float) else value


def _as_argv(value: Any) -> Any:
    if isinstance(value, str):
        raise problem("write the command as a list such as [make, test]; no shell reads it.")
    return value


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise problem(f"not a regular expression: {error}.") from None
    return pattern


def _names_variables(env: dict[str, str]) -> dict[str, str]:
    for name in env:
        if not re.fullmatch(r"[^=\0]+", name):
            raise problem("write each variable as `NAME: value`.", name)
    return env


def _with_slashes(path: str) -> str:
    if re.search(r"[\0-\x1f]", path := path.strip()):
        raise problem("this holds a control character; write / for \\, or use single quotes.")
    return path.replace("\\", "/")


def _is_a_glob(pattern: str) -> str:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    below = parts[parts.count("..") :]
    if PureWindowsPath(pattern).anchor or not below or ".." in below:
        raise problem("name files from the project's folder, with `..` only at the start.")
    if any("**" in part and part != "**" for part in parts):
        raise problem("`**` stands for folders, so put it between slashes, as in out/**/*.xml.")
    return pattern


def _as_ignore(line: str) -> str:
    """Turn Windows' separators into slashes. Before a letter, digit or star, a backslash is no escape."""
    return re.sub(r"\\(?=[\w*.]|$)", "/", line)


Text = Annotated[str, BeforeValidator(_as_text), WithJsonSchema({"type": ["string", "number", "boolean"]})]
Argv = Annotated[list[Text], Field(min_length=1), BeforeValidator(_as_argv)]
Env = Annotated[dict[str, Text], AfterValidator(_names_variables)]
Pattern = Annotated[str, AfterValidator(_compiles)]
EntryName = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]
LowerName = Annotated[EntryName, AfterValidator(str.lower)]
SlashPath = Annotated[str, AfterValidator(_with_slashes)]
Glob = Annotated[SlashPath, AfterValidator(_is_a_glob)]
Ignores = list[Annotated[str, AfterValidator(_as_ignore)]]
Paths = Annotated[
    list[Annotated[str, Field(min_length=1), AfterValidator(_with_slashes)]],
    BeforeValidator(lambda value: [value] if isinstance(value, str) else value),
    WithJsonSchema({"type": ["array", "string"], "items": {"type": "string"}}),
]
Seconds = Annotated[float, Field(gt=0, le=MAX_SECONDS, strict=True)]
