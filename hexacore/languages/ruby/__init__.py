"""Ruby."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="ruby", suffixes=(".rb",))
