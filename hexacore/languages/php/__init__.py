"""Declares PHP: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="php",
    code_opener="<?php",
    install_locations={"php": ("vendor/composer",)},
)
