"""Splitting English or Spanish text into words and stems, the forms in which texts are compared."""

import re
import threading
import unicodedata
from functools import lru_cache
from typing import Literal

import Stemmer  # type: ignore[import-not-found]  # A C module without type information.

from hexacore.languages import all_languages

NaturalLanguage = Literal["english", "spanish"]

_ENGLISH_FILLER = """a about also am an and any are as at be been being but by can could did do does doing for
from had has have he her his how i if in into is it its just me may might must my of on or our ours please s
shall she should so some such t than that the their them then there these they this those to us was we were
what whats when where whether which who whom whose why will with would you your"""
_SPANISH_FILLER = """al algo algun alguna algunas alguno algunos aqui asi como con cual cuales cuando de debe
debemos deben deberia deberiamos deberian debo del donde e el ella ellas ellos en era eran es esa esas ese eso
esos esta estan estar estas este esto estos estoy fue ha hace hacemos hacen hacer hago han hay la las le les
lo los mi mis muy ni nos nosotros nuestra nuestras nuestro nuestros o para pero podemos podria por porque
puede pueden puedo que quien quienes quiero se sea sean segun ser si sino sobre son su sus tambien te tenemos
tengo tiene tienen tu tus u un una unas uno unos y ya yo"""
FILLER: dict[NaturalLanguage, frozenset[str]] = {
    "english": frozenset(_ENGLISH_FILLER.split()),
    "spanish": frozenset(_SPANISH_FILLER.split()),
}
_ANY_FILLER = FILLER["english"] | FILLER["spanish"]

_ACCENTS = re.compile("[\u0300-\u036f]")
_CASE_CHANGE = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b)[a-z])")
_WORD = re.compile(r"[^\W_]+")
_SPANISH_ENDING = re.compile(r"(?:[ao]s?|[ai]r|an|cion(?:es)?|dad(?:es)?|mente|[aei]rse)$")
_LONGEST_WORD = 64

_STEMMERS = {language: Stemmer.Stemmer(language, 0) for language in FILLER}
_STEMMING = threading.Lock()


def unaccented(text: str) -> str:
    return text if text.isascii() else _ACCENTS.sub("", unicodedata.normalize("NFKD", text))


def slug(title: str, limit: int) -> str:
    """Return a title as part of a file's name. Empty for a title without Latin letters or digits."""
    return "-".join(re.findall(r"[a-z0-9]+", unaccented(title).lower()))[:limit].rstrip("-")


def words(text: str) -> list[str]:
    """Return the words in lower case and without accents. Identifiers are split at case and underscores."""
    return _WORD.findall(_CASE_CHANGE.sub(" ", unaccented(text)).lower())


def is_filler(word: str) -> bool:
    return word in _ANY_FILLER or len(word) > _LONGEST_WORD


@lru_cache(maxsize=200_000)
def stem(word: str, language: NaturalLanguage) -> str:
    with _STEMMING:
        return str(_STEMMERS[language].stemWord(word))


def terms(text: str) -> list[str]:
    """Return the stems of the words that carry meaning. A word's stem does not depend on its neighbours."""
    return [_term(word) for word in words(text) if not is_filler(word)]


def suffix_terms() -> frozenset[str]:
    """Return the terms of everyday source files' suffixes, which say nothing about a failure or a fix."""
    suffixes: set[str] = set()
    for language in all_languages().values():
        suffixes |= set(language.suffixes) - set(language.distinctive_suffixes)
    return frozenset(terms(" ".join(suffixes)))


@lru_cache(maxsize=200_000)
def _term(word: str) -> str:
    # The second test gives `cleared` the stem that `clear` gets for looking Spanish.
    if not _SPANISH_ENDING.search(word):
        word = stem(word, "english")
    return stem(word, "spanish") if _SPANISH_ENDING.search(word) else word
