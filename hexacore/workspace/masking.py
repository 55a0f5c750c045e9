"""Keeping the values of env files, and whatever looks like a credential, out of what a command printed."""

import json
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote, unquote

from hexacore.models.errors import HexaCoreError
from hexacore.parsers.secrets import mask_secrets
from hexacore.workspace.disk import temporary_beside
from hexacore.workspace.env_files import declared_files, ordinary_files, variables_in
from hexacore.workspace.paths import Workspace
from hexacore.workspace.processes import child_environment
from hexacore.workspace.projects import Project

_SHORTEST = 4
_CHUNK_BYTES = 1 << 20
_SECRET_NAME = re.compile(r"(?i)pass|pwd|secret|token|key|salt|credential|auth|(?<![a-z])pin(?![a-z])")
# Masking these would hide nothing, and shred every message.
_EVERYDAY = re.compile(
    r"(?i)true|false|null|none|test(s|ing)?|dev(elop(ment)?)?|prod(uction)?|staging|local(host)?|debug|info"
    r"|warn(ing)?|error|trace|verbose|default|(en|dis)abled|always|never|auto|json|text|file|array|sync"
    r"|stack|database|memory|:memory:|sqlite3?|mysql|pgsql|postgres(ql)?|redis|smtp|https?|utf-?8|root|user"
    r"|admin|password|secret|example|main|127\.0\.0\.1|0\.0\.0\.0|[a-z]{2}[-_][a-z]{2}|[\W_]+"
)
_NUMBER = re.compile(r"[\d.]{1,5}")
_WORD = re.compile(r"[A-Za-z][a-z]{1,13}|[a-z]+(?:[-_ /][a-z]+)+|\d{1,7}")
_URL_PASSWORD = re.compile(r"://[^\s:/@]*:([^\s/]+)@")
# After a colour code or an escaped line break, a word starts too.
_WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=[\d\[]m))"
_CUT = re.compile(r"\n\[…\]\n|\.{3,}|…")

ALWAYS_HIDDEN: dict[str, str] = {}
"""Texts that are masked in every project, with their variables' names. A worker puts its credentials here."""


class Masker:
    def __init__(self, names: Mapping[str, str]) -> None:
        """`names` gives the variable's name for each text that must not be shown."""
        self.has_values = bool(names)
        self._labels = {text: f"[env:{name}]" for text, name in names.items()}
        choices = (
            re.escape(text) if len(text) >= 8 else rf"{_WORD_START}{re.escape(text)}(?![^\W_])"
            for text in sorted(names, key=len, reverse=True)
        )
        self._pattern = re.compile("|".join(choices))
        # Runners shorten a long value to its two ends, so those are looked for beside each ellipsis.
        self._long: dict[str, set[str]] = {}
        for text in (text for text in names if 12 <= len(text) <= 4_000):
            for start in range(len(text) - _SHORTEST + 1):
                self._long.setdefault(text[start : start + _SHORTEST], set()).add(text)

    def __call__(self, text: str) -> str:
        return mask_secrets(self.values(text))

    def values(self, text: str) -> str:
        """Only the env files' values."""
        if not self.has_values:
            return text
        text = self._pattern.sub(lambda match: self._labels[match[0]], text)
        pieces, position = [], 0
        for cut in _CUT.finditer(text) if self._long else ():
            start, end = cut.span()
            for value in self._long.get(text[max(0, start - _SHORTEST) : start], ()):
                sizes = range(len(value), _SHORTEST - 1, -1)
                if size := next((n for n in sizes if text.endswith(value[:n], position, start)), 0):
                    pieces += [text[position : start - size], self._labels[value]]
                    position = start
            for value in self._long.get(text[end : end + _SHORTEST], ()):
                sizes = range(len(value), _SHORTEST - 1, -1)
                if position <= end and (
                    size := next((n for n in sizes if text.startswith(value[-n:], end)), 0)
                ):
                    pieces += [text[position:end], self._labels[value]]
                    position = end + size
        return "".join([*pieces, text[position:]])


def masker(workspace: Workspace, project: Project) -> Masker:
    """A file that can't be read gives no values; running a command reports it."""
    names = dict(ALWAYS_HIDDEN)
    known = child_environment()
    declared = list(declared_files(workspace, project))
    for path in dict.fromkeys([*declared, *ordinary_files(workspace, project)]):
        with suppress(HexaCoreError):
            values = variables_in(path, known)
            known |= values
            for name, value in values.items():
                for text in _hidden(name, value.strip(), is_declared=path in declared):
                    names.setdefault(text, name)
    return Masker(names)


def _hidden(name: str, value: str, *, is_declared: bool) -> Iterator[str]:
    """The ways in which a value, or its secret part, may be printed."""
    if not _SECRET_NAME.search(name) and (
        _NUMBER.fullmatch(value) or (not is_declared and _WORD.fullmatch(value))
    ):
        return
    lines = [line.strip() for line in value.splitlines() if len(line.strip()) >= 8]
    passwords = [one for found in _URL_PASSWORD.findall(value) for one in (found, unquote(found))]
    for text in (value, *lines, *passwords):
        if len(text) >= _SHORTEST and not _EVERYDAY.fullmatch(text):
            in_json = json.dumps(text)[1:-1]
            as_go_writes = re.sub(r"[<>&]", lambda match: f"\\u{ord(match[0]):04x}", in_json)
            yield from (text, in_json, as_go_writes, repr(text)[1:-1], quote(text, safe="", errors="replace"))


@contextmanager
def masked_log(log: Path, mask: Masker) -> Iterator[Path]:
    """Where a command writes its output, of which `log` gets a masked copy when the block ends.

    With env values about, that is outside the workspace, so that even a killed run leaves none in a log.
    """
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        raw = Path(folder, "output") if mask.has_values else log
        try:
            yield raw
        finally:
            if raw.exists():
                _copy_masked(raw, log, mask)


def _copy_masked(raw: Path, log: Path, mask: Masker) -> None:
    # Guessing at credentials is too slow for a flood of output; known values are always masked.
    is_flood = raw.stat().st_size > 2 * _CHUNK_BYTES
    if is_flood and not mask.has_values:
        return
    apply, temporary = mask.values if is_flood else mask, temporary_beside(log)
    with raw.open("rb") as source, temporary.open("wb") as target:
        while chunk := source.read(_CHUNK_BYTES) + source.readline(_CHUNK_BYTES):
            target.write(apply(chunk.decode(errors="surrogateescape")).encode(errors="surrogateescape"))
    os.replace(temporary, log)
