"""Finding a name in every letter case, singular or plural, as whole words of an identifier."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hexacore.tasks.scaffold.names import Name

_LOWER = "a-zß-ÿ"
# An escape such as \n ends a word too.
_NO_LETTER_BEFORE = r"(?:(?<![^\W\d_])|(?<=\\[nrt]))"
_LONGEST_IDENTIFIER = 120


class Occurrence(NamedTuple):
    """One place in a text where the name is written."""

    start: int
    end: int
    text: str
    plural: bool
    token_start: int
    token: str
    """The whole identifier around it."""

    @property
    def token_end(self) -> int:
        return self.token_start + len(self.token)

    def starts_in(self, spans: list[tuple[int, int]]) -> bool:
        return any(start <= self.start < end for start, end in spans)


class Spellings:
    """All the ways to write one name: order_item, OrderItems, ORDER-ITEM and so on."""

    def __init__(self, name: Name) -> None:
        self.name = name
        head, last = name.words[:-1], name.words[-1]
        singular = name.singular.words[-1]
        # The inflector takes `caches` for the plural of `cach`, and doesn't know `persons`.
        singulars = {singular, last[:-1] if singular != last and last.endswith("s") else singular}
        plurals = {name.singular.plural.words[-1], f"{singular}s", last} - singulars
        self.has_plural = name.singular.plural != name.singular
        self._flat = {"".join((*head, word)) for word in singulars | plurals}
        self._plurals = {"".join((*head, word)) for word in plurals}
        forms = sorted(singulars | plurals, key=len, reverse=True)
        self._pattern = re.compile("|".join(_expression((*head, word)) for word in forms))

    def is_name(self, text: str) -> bool:
        return _letters(text) in self._flat

    def is_plural(self, text: str) -> bool:
        return _letters(text) in self._plurals

    def occurs_in(self, text: str) -> bool:
        return next(self.find(text), None) is not None

    def find(self, text: str) -> Iterator[Occurrence]:
        for found in self._pattern.finditer(text):
            start, end = first, last = found.span()
            while first and start - first <= _LONGEST_IDENTIFIER and _is_word(text[first - 1]):
                first -= 1
            while last < len(text) and last - end <= _LONGEST_IDENTIFIER and _is_word(text[last]):
                last += 1
            # Anything longer is encoded data.
            if last - first <= _LONGEST_IDENTIFIER:
                yield Occurrence(start, end, found[0], self.is_plural(found[0]), first, text[first:last])

    def evident_joiner(self, text: str, occurrence: Occurrence) -> tuple[bool, str | None]:
        """Return whether an occurrence or its neighbours show how words are joined there, and how."""
        if len(self.name.words) > 1:
            return True, _joiner_within(occurrence.text)
        before = text[max(0, occurrence.start - 2) : occurrence.start]
        after = text[occurrence.end : occurrence.end + 2]
        if re.fullmatch(r"[A-Za-z]-", before) or re.fullmatch(r"-[A-Za-z]", after):
            return True, "-" if not occurrence.text.istitle() else None
        if occurrence.text.isupper():
            return True, "_" if occurrence.token.isupper() else None
        if occurrence.text[0].isupper() or after[:1].isupper():
            return True, None
        return "_" in occurrence.token.strip("_"), "_"


def spell(name: Name, like: Occurrence, joiner: str | None) -> str:
    """Return a name in the letter case of an occurrence. With no joiner, it is camelCase or PascalCase."""
    old = like.text
    if old.isupper() and (joiner is not None or like.token.isupper()):
        return (joiner or "").join(name.words).upper()
    first = name.words[0].capitalize() if old[0].isupper() else name.words[0]
    capitals = joiner is None or bool(re.search(r"[-_ ][A-Z]", old))
    return (joiner or "").join([first, *(word.capitalize() if capitals else word for word in name.words[1:])])


def words_of(text: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", text)]


def _joiner_within(text: str) -> str | None:
    if mark := re.search(r"[-_ ]", text):
        return mark[0]
    return "" if text[1:].islower() or text.isupper() else None


def _expression(words: tuple[str, ...]) -> str:
    """Return a pattern for these words in any letter case, that starts and ends at the edge of a word."""
    parts = []
    for index, word in enumerate(words):
        first, last = index == 0, index == len(words) - 1
        lower = (_NO_LETTER_BEFORE if first else "") + word
        upper = ("(?<![A-Z])" if first else "") + word.upper() + ("(?![A-Z](?![a-z]))" if last else "")
        acronyms = [f"(?<![A-Z]){word[:-1].upper()}s"] if last and word.endswith("s") and word[2:] else []
        parts.append(f"(?:{'|'.join([lower, word.capitalize(), upper, *acronyms])})")
    return "[-_ ]?".join(parts) + f"(?![{_LOWER}])"


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).lower()


def _is_word(character: str) -> bool:
    return character.isalnum() or character == "_"
