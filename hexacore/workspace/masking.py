"""The masker, which keeps secrets out of everything that HexaCore writes or sends.

It replaces the values of env files and of inherited secret variables with `[env:NAME]`, and whatever has the
shape of a credential with `***`. docs/security.md lists the places where it is applied.
"""

import hashlib
import re
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from hexacore.parsers.secrets import MASK, mask_secrets, randomness
from hexacore.workspace import user_env
from hexacore.workspace.disk import LOG_CHUNK_BYTES, rewrite_log
from hexacore.workspace.env_files import EnvSearch, find_env_files
from hexacore.workspace.env_secrets import SHORTEST, hidden_texts, read_variables
from hexacore.workspace.paths import Workspace

T = TypeVar("T")

LABEL = re.compile(r"\[env:[^\s\]]+\]")
BARE_MASK = re.compile(rf"{re.escape(MASK)}(?!~[0-9a-f]{{4}})")
"""A mask without the tag that it has in a test's name."""

_FULLY_MASKED_LOG_BYTES = 2 * LOG_CHUNK_BYTES
# A shorter value is masked only as a whole word. One also starts after a colour code or a `\n`.
_SHORTEST_ANYWHERE = 8
_WORD_START = r"(?:(?<![^\W_])|(?<=\\[nrt])|(?<=[\d\[]m))"
# So many random-looking characters in a row give a value away, as in a diff with a nearly equal one.
_FRAGMENT_CHARS, _FRAGMENT_RANDOMNESS = 10, 3
_LONG_RUN = re.compile(rf"[A-Za-z0-9]{{{_FRAGMENT_CHARS},}}+")
_ELLIPSIS = re.compile(r"\n\[…\]\n|\.{3,}|…")
_TAGGED_MASK = re.compile(rf"{re.escape(MASK)}~[0-9a-f]{{4}}")
_TEST_FILE = re.compile(r"\S*?[/.]\w+(?:::| > )")

# Fields that programs look things up by, or that hold one of a few fixed words. All others are masked.
_IDENTIFIER_FIELD = re.compile(
    r"""(?x)
    # Ids, and references to other records
      (\w+_)?(u?ids?|hash|parent|children|related|slices?|stacks?)
    | agent | branch | commit | digest | entity | episode | fixer | identifier | lesson | like | merged_into
    | model | name | plan | ref | repository | rule | since | slice_name | step | step_token | supersedes
    | superseded(_by)? | tool | tree | undoes | version
    # Places and times
    | (\w+_)?(files?|paths?|dir|folders|at|date)
    | cwd | deleted | from | not_covered | restored | root | scope | source | source_doc | target | to
    | ui_url
    # Fixed words
    | (\w+_)?(category|checks?|layer|state|status|type)
    | action | baseline | kind | level | method | origin | outcomes? | severity | verdict | via
    """
)

_other_variables: dict[tuple[str, str], None] = {}
"""What `keep_masking` was given, in its order."""


class Masker:
    """Masks text. Masking it a second time changes nothing."""

    def __init__(self, names: Mapping[str, str], variables: Mapping[str, str] | None = None) -> None:
        """`names` has the variable's name for each text to hide, and `variables` every value, by name."""
        self._labels = {text: f"[env:{name}]" for text, name in names.items()}
        self._variables = variables or {}
        # A result is masked when it is recorded and again when it is returned, and its messages repeat.
        self._mask_short = lru_cache(maxsize=20_000)(self._mask)

    def __call__(self, text: str) -> str:
        return self._mask_short(text) if len(text) < 2_000 else self._mask(text)

    @property
    def has_values(self) -> bool:
        return bool(self._labels)

    def values(self, text: str) -> str:
        """Mask only the known values, and nothing by its shape."""
        # A search for each value is many times faster than one pattern of them all.
        if present := [value for value in self._labels if value in text]:
            text = _pattern_of(present).sub(lambda match: self._labels.get(match[0], match[0]), text)
        return self._mask_shortened(text) if self._labels else text

    def test_name(self, name: str) -> str:
        """Mask a test's name, whose parameters may hold a secret, and keep the file that it starts with."""
        file = start[0] if (start := _TEST_FILE.match(name)) else ""
        test = name.removeprefix(file)
        return name if self(test) == test else file + self._mask(test, _tagged_mask)

    def restore(self, text: str, original: str) -> str:
        """Put back what is masked in text quoted from `original`. No other secret is ever filled in."""
        if MASK in text:
            text = self._restore_lines(text, original)
        return self._restore_values(text, original) if LABEL.search(text) else text

    def _restore_lines(self, text: str, original: str) -> str:
        """Restore the whole lines that have a `***`, unless several lines of `original` look the same."""
        lines_shown_as: dict[str, set[str]] = {}
        for line in map(str.strip, original.split("\n")):
            lines_shown_as.setdefault(self(line), set()).add(line)

        def restore_line(line: str) -> str:
            candidates = lines_shown_as.get(shown := line.strip(), set())
            is_masked = MASK in shown and shown != MASK  # Alone on its line, it is Markdown's rule.
            return line.replace(shown, min(candidates)) if is_masked and len(candidates) == 1 else line

        return "\n".join(map(restore_line, text.split("\n")))

    def _restore_values(self, text: str, original: str) -> str:
        shown: dict[str, set[str]] = {}
        if present := [value for value in self._labels if value in original]:
            for value in self._labels.keys() & _pattern_of(present).findall(original):
                shown.setdefault(self._labels[value], set()).add(value)
        unambiguous = {
            label: values.pop()
            for label, values in shown.items()
            if len(values) == 1 and label not in original
        }
        return LABEL.sub(lambda match: unambiguous.get(match[0], match[0]), text)

    def stands_for_a_value(self, label: str) -> bool:
        return label in self._labels.values()

    def without_outdated_labels(self, text: str) -> str:
        """Replace each label that this masker would not write with its variable's value."""
        return LABEL.sub(
            lambda match: match[0] if self.stands_for_a_value(match[0]) else self._value_of(match), text
        )

    def by_shape_alone(self, test_name: str) -> str:
        """Return a masked name as it would be if no value were known. This is to compare, never to show."""
        return mask_secrets(LABEL.sub(self._value_of, _TAGGED_MASK.sub(MASK, test_name)))

    def _value_of(self, label: re.Match[str]) -> str:
        return self._variables.get(label[0].removeprefix("[env:").removesuffix("]"), label[0])

    def respelled(self, respell: Callable[[str], str]) -> "Masker":
        """Return a masker for text that has been through `respell`."""
        names = {respell(text): label[len("[env:") : -1] for text, label in self._labels.items()}
        return Masker({text: name for text, name in names.items() if len(text) >= SHORTEST})

    def _mask(self, text: str, mask_for: Callable[[str], str] = lambda _secret: MASK) -> str:
        def unless_harmless(run: re.Match[str]) -> str:
            is_harmless = self._fragments.isdisjoint(_stretches(run[0], _FRAGMENT_CHARS))
            return run[0] if is_harmless else mask_for(run[0])

        text = mask_secrets(self.values(text), mask_for)
        return _LONG_RUN.sub(unless_harmless, text) if self._fragments else text

    @cached_property
    def _fragments(self) -> frozenset[str]:
        """The random-looking stretches of the known values."""
        runs = {run for value in self._labels for run in _LONG_RUN.findall(value)}
        fragments = (fragment for run in runs for fragment in _stretches(run, _FRAGMENT_CHARS))
        return frozenset(fragment for fragment in fragments if randomness(fragment) >= _FRAGMENT_RANDOMNESS)

    def _mask_shortened(self, text: str) -> str:
        """Mask a value's start before an ellipsis and its end after one, as runners shorten long values."""
        pieces, position = [], 0
        for ellipsis in _ELLIPSIS.finditer(text):
            start, end = ellipsis.span()
            for value in self._long_values.get(text[max(0, start - SHORTEST) : start], ()):
                sizes = range(len(value), SHORTEST - 1, -1)
                if size := next((n for n in sizes if text.endswith(value[:n], position, start)), 0):
                    pieces += [text[position : start - size], self._labels[value]]
                    position = start
            for value in self._long_values.get(text[end : end + SHORTEST], ()):
                sizes = range(len(value), SHORTEST - 1, -1)
                size = next((n for n in sizes if text.startswith(value[-n:], end)), 0)
                if size and position <= end:
                    pieces += [text[position:end], self._labels[value]]
                    position = end + size
        return "".join([*pieces, text[position:]])

    @cached_property
    def _long_values(self) -> dict[str, list[str]]:
        """The values that a runner might shorten, by each short stretch of their characters."""
        index: dict[str, list[str]] = {}
        for value in self._labels:
            if 12 <= len(value) <= 4_000:
                for stretch in set(_stretches(value, SHORTEST)):
                    index.setdefault(stretch, []).append(value)
        return index


def masker(workspace: Workspace) -> Masker:
    """Return the masker for the workspace's env files as they are now, and for this process's environment."""
    return _masker(find_env_files(workspace), _environment())


def environment_masker() -> Masker:
    """Return the masker for text that belongs to no workspace."""
    return _masker(EnvSearch((), frozenset()), _environment())


def keep_masking(variables: Mapping[str, str]) -> None:
    """Mask the secrets among these variables from now on, although they are not in the environment."""
    _other_variables.update(dict.fromkeys(variables.items()))


def masked(workspace: Workspace, data: T, *, shapes: bool = True) -> T:
    """Return a text, or a copy of a model, dict or list, with its secrets masked.

    Keys, ids, paths and fixed words stay as they are. Without `shapes`, only known values are masked.
    """
    get_masker = cache(partial(masker, workspace))  # Data that has no text needs no search for env files.

    def mask_text(field: str, text: str) -> str:
        if not shapes:
            return get_masker().values(text)
        return get_masker().test_name(text) if field in ("test_name", "testName") else get_masker()(text)

    return cast(T, _map_texts(data, "", mask_text))


@contextmanager
def masked_errors(workspace: Workspace) -> Iterator[None]:
    """Mask the message of any exception that leaves the block."""
    try:
        yield
    except Exception as error:
        error.args = tuple(masked(workspace, list(error.args)))
        raise


@contextmanager
def masked_log(workspace: Workspace, log: Path) -> Iterator[Path]:
    """Yield the file for a command's output, of which `log` gets a masked copy when the block ends.

    If values are known, that file is outside the workspace, so that even a killed run leaves none in a log.
    """
    before = masker(workspace)
    with tempfile.TemporaryDirectory(prefix="hexacore-") as folder:
        raw = Path(folder, "output") if before.has_values else log
        try:
            yield raw
        finally:
            if raw.exists():
                # The command may have written an env file, or removed one.
                rewrite_log(raw, log, partial(_mask_log_chunk, before, masker(workspace)))


@lru_cache(maxsize=1_000)
def is_identifier_field(field: str) -> bool:
    """Return whether `masked` leaves a field alone. Its name may be in snake_case or camelCase."""
    return bool(_IDENTIFIER_FIELD.fullmatch(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", field).lower()))


def _map_texts(data: Any, field: str, change: Callable[[str, str], str]) -> Any:
    """Apply `change` to each text and its field's name. A model that it leaves alone is not copied."""
    if isinstance(data, str):
        return change(field, data) if data and not is_identifier_field(field) else data
    if isinstance(data, list):
        return [_map_texts(item, field, change) for item in data]
    if isinstance(data, dict) and field != "outcomes":  # Its keys are test names, not fields.
        return {key: _map_texts(item, str(key), change) for key, item in data.items()}
    if isinstance(data, BaseModel):
        fields = _map_texts(vars(data), "", change)
        return data if fields == vars(data) else data.model_copy(update=fields)
    return data


def _environment() -> tuple[tuple[str, str], ...]:
    return (*sorted(user_env.environment().items()), *_other_variables)


@lru_cache(maxsize=8)
def _masker(search: EnvSearch, environment: tuple[tuple[str, str], ...]) -> Masker:
    variables = read_variables(search, environment)
    values = {variable.name: variable.value for variable in reversed(variables)}
    return Masker(hidden_texts(variables, search.file_names), values)


def _stretches(text: str, length: int) -> Iterator[str]:
    return (text[start : start + length] for start in range(len(text) - length + 1))


def _tagged_mask(secret: str) -> str:
    """Return a mask that tells apart tests whose names differ only in a secret, and says little about it."""
    return f"{MASK}~{hashlib.sha256(secret.encode(errors='replace')).hexdigest()[:4]}"


def _pattern_of(values: list[str]) -> re.Pattern[str]:
    """Match any of the values, the longest first, and labels, so that no value is found inside one."""
    choices = [LABEL.pattern]
    for value in sorted(values, key=len, reverse=True):
        escaped = re.escape(value)
        choices.append(escaped if len(value) >= _SHORTEST_ANYWHERE else rf"{_WORD_START}{escaped}(?![^\W_])")
    return re.compile("|".join(choices))


def _mask_log_chunk(before: Masker, after: Masker, text: str, distance_from_an_end: int) -> str:
    if before is not after:
        text = before.values(text)
    # Looking for shapes takes half a second a megabyte, so the middle of a flood is spared that.
    return after(text) if distance_from_an_end < _FULLY_MASKED_LOG_BYTES else after.values(text)
