"""Elixir."""

from hexacore.languages.base import Language

LANGUAGE = Language(name="elixir", suffixes=(".ex", ".exs"), install_locations={"elixir": ("deps",)})
