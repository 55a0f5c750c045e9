"""An inverted index of sections, ranked by BM25.

Not SQLite's: there each translation of a word would be a term of its own, so that a word with five would
count five times, and any Spanish word in a mostly English corpus would pass for a rare one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import lru_cache
from itertools import count

from hexacore.memory.search.documents import SearchDocument
from hexacore.memory.search.glossary import Meaning, TermKey, keys_in, languages_of, lookalike, meaningful
from hexacore.memory.words import NaturalLanguage, is_filler, words
from hexacore.parsers.markdown import MarkdownSection

_TITLE_WEIGHT, _HEADING_WEIGHT = 1.5, 3
_SIMILAR_WEIGHT, _LOOKALIKE_WEIGHT = 0.6, 0.8
# BM25's k1 and b. With a fixed usual length, a word's weight in a section is known when it is indexed.
_SATURATION, _LENGTH_EFFECT, _USUAL_LENGTH = 1.2, 0.5, 50


class SearchIndex:
    def __init__(self) -> None:
        self.sections: dict[int, tuple[SearchDocument, MarkdownSection]] = {}
        self._numbers = count()
        self._documents: dict[SearchDocument, dict[int, list[TermKey]]] = {}
        self._postings: dict[TermKey, dict[int, float]] = {}
        self._lookalikes: dict[TermKey, set[TermKey]] = defaultdict(set)

    def update(self, documents: Collection[SearchDocument]) -> None:
        """Make the index hold exactly these documents. One that is unchanged is not read again."""
        for document in self._documents.keys() - set(documents):
            for number, keys in self._documents.pop(document).items():
                del self.sections[number]
                for key in keys:
                    del self._postings[key][number]
        for document in documents:
            if document not in self._documents:
                self._documents[document] = dict(
                    self._add(document, section) for section in document.sections
                )

    def scores(self, meanings: Iterable[Meaning]) -> dict[int, float]:
        """Return the score of each section that matches. A meaning counts once, by the best of its forms."""
        totals: dict[int, float] = {}
        total = totals.get
        for meaning in meanings:
            matched: dict[int, float] = {}
            for keys, weight in self._forms(meaning):
                if not (found := self._strongest(keys)):
                    continue
                if matched:
                    found = {number: strength for number, strength in found.items() if number not in matched}
                # A looser form is never rarer than the forms before it.
                matched = matched | found if matched else found
                rarity = math.log(1 + (len(self.sections) - len(matched) + 0.5) / (len(matched) + 0.5))
                factor = meaning.weight * weight * rarity
                for number, strength in found.items():
                    totals[number] = total(number, 0) + strength * factor
        return totals

    def _forms(self, meaning: Meaning) -> list[tuple[set[TermKey], float]]:
        """Return a meaning's terms with their weights, the closest first."""
        lookalikes = {key for spelling in meaning.lookalikes for key in self._lookalikes.get(spelling, ())}
        return [
            (meaning.same, 1),
            (lookalikes - meaning.same, _LOOKALIKE_WEIGHT),
            (meaning.similar - meaning.same, _SIMILAR_WEIGHT),
        ]

    def _strongest(self, keys: Iterable[TermKey]) -> dict[int, float]:
        postings = sorted((self._postings[key] for key in keys if key in self._postings), key=len)
        if len(postings) < 2:
            return postings[0] if postings else {}
        strongest = postings.pop().copy()
        for posting in postings:
            for number, strength in posting.items():
                if strength > strongest.get(number, 0):
                    strongest[number] = strength
        return strongest

    def _add(self, document: SearchDocument, section: MarkdownSection) -> tuple[int, list[TermKey]]:
        heading, content = words(section.heading), words(section.content)
        languages: set[NaturalLanguage] = {"english", *languages_of(heading + content)}
        content = [word for word in content if not is_filler(word)]
        about = meaningful(" ".join([section.title, *document.stacks, document.tags]))
        frequencies: dict[TermKey, float] = {}
        for language in languages:
            frequencies |= Counter(keys_in(content, language))
            for found, weight in ((about, _TITLE_WEIGHT), (meaningful(section.heading), _HEADING_WEIGHT)):
                for key in set(keys_in(found, language)):
                    frequencies[key] = frequencies.get(key, 0) + weight
        number = next(self._numbers)
        self.sections[number] = document, section
        for key, frequency in frequencies.items():
            if key not in self._postings:
                self._postings[key] = {}
                if " " not in key[1]:
                    self._lookalikes[lookalike(key)].add(key)
            self._postings[key][number] = _strength(frequency, len(content))
        return number, list(frequencies)


@lru_cache(maxsize=20_000)
def _strength(frequency: float, length: int) -> float:
    """Return BM25's term weight. Cached, so that postings share their numbers and the index stays small."""
    damping = _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _USUAL_LENGTH)
    return frequency * (_SATURATION + 1) / (frequency + damping)
