"""Declares Elixir: the suffixes of its files, and where its packages are installed."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="elixir", suffixes=(".ex", ".exs"), install_locations={"elixir": ("deps",)})
