"""Python."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="python", suffixes=(".py",), links_packages=True)
