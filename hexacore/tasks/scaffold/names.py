"""A name as a user typed it, in every spelling that code needs."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import filterfalse
from typing import Self

import inflection

from hexacore.models.errors import HexaCoreError

_MAX_LENGTH = 60
# Windows can't create a file or folder with one of these names.
DEVICE_NAMES = ["con", "prn", "aux", "nul", *(f"{port}{n}" for port in ("com", "lpt") for n in range(10))]
_JOINER_PATTERNS = {"-": r"[a-z]-[a-z]", "_": r"[a-z]_[a-z]", None: r"^[a-z]+[A-Z]"}
# Latin letters that Unicode does not decompose into a base letter and an accent.
_LETTERS = {"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "\u0131": "i"}


def folded(text: str) -> str:
    """Return a name without case and separators, so that all of its spellings compare equal."""
    return re.sub(r"[\s_-]", "", text).lower()


@dataclass(frozen=True)
class Name:
    """A name as lower-case words. Templates use the properties, so their names are public."""

    words: tuple[str, ...]

    @classmethod
    def parse(cls, text: str, what: str) -> Self:
        """Split a name in any spelling into words. `what` says in an error which name is wrong."""
        unaccented = filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", text))
        letters = "".join(_LETTERS.get(letter.lower(), letter) for letter in unaccented)
        if len(letters) > _MAX_LENGTH:
            raise HexaCoreError(f"The {what} is longer than {_MAX_LENGTH} characters; shorten it.")
        if odd := re.search(r"[^A-Za-z0-9\s_-]", letters):
            raise HexaCoreError(
                f"The {what} {text!r} holds {odd[0]!r}; use Latin letters, digits, spaces, - and _."
            )
        # `order_2` and `order2` are one name, since most spellings can't tell them apart.
        snake = re.sub(r"[\s_]+(?=\d)", "", inflection.underscore(letters))
        words = tuple(re.findall(r"[a-z0-9]+", snake))
        if not words:
            raise HexaCoreError(f"The {what} is empty; give one such as `orders`.")
        if words[0][0].isdigit():
            raise HexaCoreError(
                f"The {what} {text!r} starts with a digit, as no identifier may; spell it out."
            )
        return cls(words)

    @property
    def snake(self) -> str:
        return "_".join(self.words)

    @property
    def kebab(self) -> str:
        return "-".join(self.words)

    @property
    def flat(self) -> str:
        return "".join(self.words)

    @property
    def pascal(self) -> str:
        return "".join(word.capitalize() for word in self.words)

    @property
    def camel(self) -> str:
        return self.words[0] + self.pascal[len(self.words[0]) :]

    @property
    def upper(self) -> str:
        return self.snake.upper()

    @property
    def text(self) -> str:
        return " ".join(self.words)

    @property
    def singular(self) -> "Name":
        last = self.words[-1]
        word = inflection.singularize(last)
        # Only a word that comes back as it was is taken for an English plural: not `analysis`, nor `campus`.
        is_plural = (
            len(word) > 2 and inflection.pluralize(word) == last and not last.endswith(("us", "is", "a"))
        )
        return Name((*self.words[:-1], word if is_plural else last))

    @property
    def plural(self) -> "Name":
        return Name((*self.words[:-1], inflection.pluralize(self.words[-1])))

    def is_among(self, words: list[str]) -> bool:
        """Return whether this is one of `words`, whatever their letter case and separators."""
        return self.flat in set(map(folded, words))

    def __str__(self) -> str:
        return self.snake


def refuse_reserved_name(name: Name, as_typed: str, stack: str, reserved: list[str]) -> None:
    if name.is_among(reserved + DEVICE_NAMES):
        raise HexaCoreError(f"{as_typed!r} is a reserved word in {stack}; give the slice another name.")


def usual_joiner(names: Iterable[str], default: str | None) -> str | None:
    """Return what joins the words in most of these names of files or folders. None is camelCase."""
    stems = [name.partition(".")[0] for name in set(names)]
    counts: Counter[str | None] = Counter()
    for joiner, pattern in _JOINER_PATTERNS.items():
        counts.update(joiner for stem in stems if re.search(pattern, stem))
    return max(counts, key=lambda joiner: (counts[joiner], joiner == default), default=default)
