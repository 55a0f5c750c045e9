"""Declares Dart: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(
    name="dart",
    install_locations={"dart": (".dart_tool/package_config.json", "{prefix}/version")},
)
