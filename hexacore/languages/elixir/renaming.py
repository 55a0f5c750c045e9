"""What changes in Elixir code when a slice is moved or cloned."""

import re

import inflection

from hexacore.languages.base.renaming import Mover, Renaming, module_names


class ElixirMover(Mover):
    def module_of(self, folder: str) -> str:
        names = module_names(folder, f"{self.variables['app_dir']}lib", "which Mix compiles")
        own = names[1:] if names[0] == self.variables["app"] else names
        return ".".join([self.variables["App"], *map(inflection.camelize, own)])

    def rewrite(self, text: str, path: str) -> str:
        return super().rewrite(text.replace("alias __MODULE__.", f"alias {self.variables['Slice']}."), path)


RENAMING = Renaming(
    mover=ElixirMover,
    capitalises_folders=True,
    imports=r"^[ \t]*(?:alias|import|use|require) [A-Z][\w.]*(?:\{[^}]*\})?(?:, as: \w+)?",
    imported_names=r"(\w+)(?=\s*(?:,(?! as:)|\}|\Z))",
    idioms=(r"@(?:module|describe)?tag\b", r"\b(post)\((?:conn\b|~p|\")"),
    builtins=("Task", "Agent"),
    declarators=("def", "defmodule", "defp"),
    project_names={"mix.exs": re.compile(r"(?m)^defmodule (\w+)").findall},
)
