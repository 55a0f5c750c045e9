"""Dart and Flutter."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="dart", suffixes=(".dart",))
