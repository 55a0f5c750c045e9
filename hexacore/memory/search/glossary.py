"""Expanding a query's words with their synonyms and their translations between English and Spanish.

`glossaries/*.txt` has a meaning on each line: `english, synonyms = spanish, sinónimos`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from hexacore.memory.words import FILLER, NaturalLanguage, is_filler, stem, words
from hexacore.workspace.disk import read_text

TermKey = tuple[NaturalLanguage, str]
"""A stem, or the stems of a phrase with spaces between them."""

OTHER: dict[NaturalLanguage, NaturalLanguage] = {"english": "spanish", "spanish": "english"}
_MAX_WORDS = 200
_LONGEST_PHRASE = 3
_IN_A_PHRASE = 0.5
_IN_BOTH = frozenset({"a", "me", "he", "has", "s", "t", "i", "e", "o", "u"})
_SPELLINGS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^e(?=s[^aeiou])|h(?<!ph)", ""),
        (r"ph", "f"),
        (r"qu|k", "c"),
        (r"y", "i"),
        (r"z", "s"),
        (r"n(?=[mf])", "m"),
        (r"(.)\1", r"\1"),
        (r"[aeiou]+$", ""),
    )
]


@dataclass
class Meaning:
    """What one word or phrase of a query may be in a document."""

    weight: float
    same: set[TermKey] = field(default_factory=set)
    """Itself, and its translations."""
    similar: set[TermKey] = field(default_factory=set)
    """Its synonyms."""
    lookalikes: set[TermKey] = field(default_factory=set)
    """For a word that the glossary lacks: how its cognate would be spelled."""


class _Glossary:
    def __init__(self) -> None:
        self.lines: list[dict[NaturalLanguage, set[TermKey]]] = []
        self.by_spelling: dict[TermKey, list[int]] = defaultdict(list)
        self.by_stem: dict[TermKey, list[int]] = defaultdict(list)
        for path in sorted(Path(__file__).with_name("glossaries").glob("*.txt")):
            for line in read_text(path).splitlines():
                if line and not line.startswith("#"):
                    self._add(line)
        self.phrase_starts = {(language, key.split()[0]) for language, key in self.by_stem if " " in key}

    def _add(self, line: str) -> None:
        sides: dict[NaturalLanguage, set[TermKey]] = {}
        for language, side in zip(OTHER, line.split("="), strict=True):
            sides[language] = set()
            for entry in filter(None, map(meaningful, side.split(","))):
                key = language, " ".join(stem(word, language) for word in entry)
                sides[language].add(key)
                self.by_stem[key].append(len(self.lines))
                self.by_spelling[language, " ".join(entry)].append(len(self.lines))
        self.lines.append(sides)

    def spelled(self, word: str, language: NaturalLanguage) -> list[int]:
        """Return the lines that have this very word. Stems confuse words such as `importe`, `importar`."""
        forms = (word, word.removesuffix("s"), word.removesuffix("es"))
        return next(filter(None, (self.by_spelling.get((language, form)) for form in forms)), [])


_glossary = cache(_Glossary)


def meaningful(text: str) -> list[str]:
    """Return a text's words without the filler words."""
    return [word for word in words(text) if not is_filler(word)]


def languages_of(all_words: Sequence[str]) -> list[NaturalLanguage]:
    """Tell a text's language by its filler words. Return both for a text that mixes them or has none."""
    telling = [word for word in all_words if word not in _IN_BOTH]
    counts = {language: sum(map(filler.__contains__, telling)) for language, filler in FILLER.items()}
    return [language for language in OTHER if 2 * counts[language] >= counts[OTHER[language]]]


def keys_in(found: Sequence[str], language: NaturalLanguage) -> list[TermKey]:
    """Return the stems of a text's words, and the glossary's phrases among them."""
    keys = [(language, stem(word, language)) for word in found]
    return keys + [key for key, _ in _phrases(keys)]


@lru_cache(maxsize=200_000)
def lookalike(key: TermKey) -> TermKey:
    """Return a spelling that cognates share, such as `telemetry` and `telemetría`."""
    language, spelling = key
    for pattern, replacement in _SPELLINGS:
        spelling = pattern.sub(replacement, spelling)
    return language, spelling[:6]


def meanings(query: str) -> list[Meaning]:
    """Return what each phrase and each word of a query may be in a document."""
    everything = words(query)
    languages = languages_of(everything)
    found = [word for word in everything if not is_filler(word)][:_MAX_WORDS]
    phrases: dict[TermKey, Meaning] = {}
    in_a_phrase: set[int] = set()
    for language in OTHER:
        for key, positions in _phrases([(language, stem(word, language)) for word in found]):
            phrases[key] = _translated(Meaning(1, {key}), language, _glossary().by_stem[key])
            in_a_phrase.update(positions)
    weights = {word: _IN_A_PHRASE if position in in_a_phrase else 1 for position, word in enumerate(found)}
    return [*phrases.values(), *(_meaning(word, weight, languages) for word, weight in weights.items())]


def _meaning(word: str, weight: float, query_languages: list[NaturalLanguage]) -> Meaning:
    glossary = _glossary()
    # Every text is indexed by its English stems, since identifiers and borrowed words are English.
    meaning = Meaning(weight, {("english", stem(word, "english"))})
    known = [language for language in OTHER if glossary.spelled(word, language)]
    # A word of the other language is a borrowed one, or a form of the query's own that only its stem shows.
    if len(query_languages) == 1:
        languages = {*query_languages, *(known if len(known) == 1 else ())}
    else:
        languages = set(known or query_languages)
    for language in languages:
        key = language, stem(word, language)
        meaning.same.add(key)
        if lines := glossary.spelled(word, language) or glossary.by_stem.get(key):
            _translated(meaning, language, lines)
        elif len(spelling := lookalike(key)[1]) >= 4:
            meaning.lookalikes.add((OTHER[language], spelling))
    return meaning


def _translated(meaning: Meaning, language: NaturalLanguage, lines: list[int]) -> Meaning:
    for line in lines:
        sides = _glossary().lines[line]
        meaning.same |= sides[OTHER[language]]
        meaning.similar |= sides[language]
    return meaning


def _phrases(keys: Sequence[TermKey]) -> Iterator[tuple[TermKey, range]]:
    glossary = _glossary()
    for start, key in enumerate(keys):
        if key in glossary.phrase_starts:
            for end in range(start + 2, min(start + _LONGEST_PHRASE, len(keys)) + 1):
                phrase = key[0], " ".join(word for _, word in keys[start:end])
                if phrase in glossary.by_stem:
                    yield phrase, range(start, end)
