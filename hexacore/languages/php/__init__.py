"""Declares PHP: the suffixes of its files, and where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="php",
    suffixes=(".php",),
    code_opener="<?php",
    install_locations={"php": ("vendor/composer",)},
)
