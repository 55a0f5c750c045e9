"""Rust."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="rust", suffixes=(".rs",))
