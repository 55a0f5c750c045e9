"""PHP."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="php", suffixes=(".php",), install_locations={"php": ("vendor/composer",)})
