"""Reads the targets and variables of a Makefile, or of a justfile, which is written much like one."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

_ASSIGNMENT = re.compile(r"(?:[\w.-]+: +)?(?:export +|override +)?([\w.-]+) *(:{1,3}|[?+!])?=(.*)")
_RULE = re.compile(r"@?([^:#\s][^:#]*)(::?)(?!=)([^;#]*)(?:;(.*))?")
_REFERENCE = re.compile(r"\$\$|\$[({]([\w.-]+)[)}]|\{\{ *([\w-]+) *\}\}")
_MOST_LEVELS, _LONGEST_LINE = 8, 10_000


@dataclass
class MakeTarget:
    file: str
    prerequisites: list[str] = field(default_factory=list)
    recipe: list[str] = field(default_factory=list)


class Makefile:
    def __init__(self, path: str, read: Callable[[str], str]) -> None:
        """Parse a file and those that it includes. Both branches of a conditional are taken."""
        self.targets: dict[str, MakeTarget] = {}
        self.variables = {"MAKE": "make"}
        self._is_just = path.lower().endswith("justfile")
        self._current: list[MakeTarget] = []
        self._replaces_recipe = False
        self._conditionals = 0
        for file, line in _lines(path, read, set()):
            self._read_line(file, line)

    @property
    def default_target(self) -> str:
        first = next((name for name in self.targets if not name.startswith(".")), "")
        return self.variables.get(".DEFAULT_GOAL", first)

    def scripts_of(self, name: str) -> list[str]:
        """Return a target's recipe, as the texts that each get a shell of their own."""
        recipe = self.targets[name].recipe
        is_one_script = ".ONESHELL" in self.targets or "".join(recipe).startswith("#!")
        return ["\n".join(line.lstrip("@") for line in recipe)] if is_one_script else recipe

    def ignores_errors(self, name: str) -> bool:
        listed = self.targets.get(".IGNORE")
        is_listed = listed is not None and (not listed.prerequisites or name in listed.prerequisites)
        return is_listed or ignores_errors(self.variables.get("MAKEFLAGS", "").split())

    def expand(self, text: str, overrides: Mapping[str, str], levels: int = _MOST_LEVELS) -> str:
        """Replace the references to variables. Calls of functions stay as they are."""

        def value_of(reference: re.Match[str]) -> str:
            name = reference[1] or reference[2]
            if not name:
                return "$"
            value = overrides.get(name, self.variables.get(name, ""))
            return self.expand(value, {**overrides, name: ""}, levels - 1) if levels else ""

        return _REFERENCE.sub(value_of, text)[:_LONGEST_LINE]

    def _read_line(self, file: str, line: str) -> None:
        if line.startswith((" ", "\t") if self._is_just else "\t"):
            self._add_to_recipe(file, line.strip())
        elif directive := re.match(r" *(ifn?eq|ifn?def|else|endif)\b", line):
            self._conditionals += {"else": 0, "endif": -1}.get(directive[1], 1)
        elif assignment := _ASSIGNMENT.match(line.strip()):
            self._assign(*assignment.groups())
        elif rule := _RULE.match(line.strip()):
            names = rule[1].split()[: 1 if self._is_just else None]  # A recipe's parameters follow its name.
            self._current = [self.targets.setdefault(name, MakeTarget(file)) for name in names]
            self._replaces_recipe = rule[2] == ":" and not self._conditionals
            for target in self._current:
                target.prerequisites += rule[3].split()
            self._add_to_recipe(file, (rule[4] or "").strip())

    def _assign(self, name: str, operator: str | None, text: str) -> None:
        value = text.partition(" #")[0].strip()
        earlier = self.variables.get(name)
        if operator == "+":
            value = f"{earlier or ''} {value}"
        if operator != "?" or earlier is None:
            self.variables[name] = value.strip("\"'") if self._is_just else value

    def _add_to_recipe(self, file: str, line: str) -> None:
        if not line:
            return
        for target in self._current:
            target.file = file
            target.recipe = [line] if self._replaces_recipe else [*target.recipe, line]
        self._replaces_recipe = False


def ignores_errors(options: list[str]) -> bool:
    """Return whether these options make `make` succeed whatever its recipes would do."""
    pattern = r"-[ksw]*[int][ksw]*|--(ignore-errors|dry-run|just-print|touch)"
    return any(re.fullmatch(pattern, option) for option in options)


def _lines(path: str, read: Callable[[str], str], seen: set[str]) -> Iterator[tuple[str, str]]:
    """Yield each logical line with its file, and in place of an `include`, the lines that it brings."""
    seen.add(path)
    folder = path[: path.rfind("/") + 1]
    for line in re.sub(r"\\\n\s*", " ", read(path)).splitlines():
        if included := re.match(r"-?(?:include|import) +([^:=]+)$", line):
            for name in included[1].replace("'", "").replace('"', "").split():
                if folder + name not in seen:
                    yield from _lines(folder + name, read, seen)
        else:
            yield path, line[:_LONGEST_LINE]
