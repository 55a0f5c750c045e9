"""Declares Elixir: where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="elixir", install_locations={"elixir": ("deps",)})
