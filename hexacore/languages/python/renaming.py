"""What changes in Python code when a slice is moved or cloned."""

import re
from collections.abc import Iterator
from functools import cached_property

from hexacore.languages.base.codebase import ancestors, parent
from hexacore.languages.base.renaming import Mover, Renaming, module_names
from hexacore.models.templates import FileRule

_SAMPLED_FILES = 200
_CALL_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*?"


class PythonMover(Mover):
    import_line = r"^from \S+ import (?:\([^)]*\)|.*)\n"

    @cached_property
    def _import_root(self) -> str:
        """The folder that absolute imports start from, by the project's imports or else its packages."""
        folders = list(ancestors(self.placement.root))
        near = sorted(self.host.sources, key=lambda name: not name.startswith(parent(self.placement.root)))
        code = "\n".join(map(self.host.read, near[:_SAMPLED_FILES]))
        for folder in reversed(folders):
            top = self.placement.root[len(folder) :].strip("/").partition("/")[0]
            if re.search(rf"^\s*(?:from|import) {re.escape(top)}\.", code, re.MULTILINE):
                return folder
        if packages := [path for path in folders if path and self.host.exists(f"{path}/__init__.py")]:
            return "src" if folders[-2] == "src" != packages[-1] else parent(packages[-1])
        return "src" if folders[-2:-1] == ["src"] else ""

    @cached_property
    def modules(self) -> dict[str, str]:
        old_root, module = self.placement.old_root, self.variables["module"]
        return {
            module + old[len(old_root) :].replace("/", "."): ".".join(
                module_names(new, self._import_root, "the code")
            )
            for old, new in self.placement.folders.items()
        }

    def drops_file(self, path: str) -> bool:
        return path.endswith("/__init__.py") and parent(path) in ancestors(self.placement.old_root)

    def glue(self, paths: list[str]) -> Iterator[FileRule]:
        roots = set(self.placement.folders.values())
        folders = {folder for path in paths if parent(path) in roots for folder in ancestors(path)}
        for folder in sorted(folders):
            if len(folder) > len(self._import_root) and not self.host.glob(f"{folder}/*.py"):
                yield FileRule(path=f"{folder}/__init__.py", keep=True)

    def rewrite(self, text: str, path: str) -> str:
        """Also wrap the imports that have become too long, as a formatter would."""

        def wrapped(line: re.Match[str]) -> str:
            names = "".join(f"    {name},\n" for name in line[2].split(", "))
            return line[0] if len(line[0]) <= self.variables["width"] else f"{line[1]}(\n{names})"

        return re.sub(r"(?m)^(from \S+ import )([\w, ]+)$", wrapped, super().rewrite(text, path))


RENAMING = Renaming(
    mover=PythonMover,
    implicit_import="conftest.py",
    imports=r"^[ \t]*(?:from[ \t]+\S+[ \t]+import[ \t]+(?:\([^)]*\)|(?:\\\r?\n|.)*)|import[ \t]+.*)",
    relative_import=r"from \.",
    imported_names=r"(?<![\w.])(\w+)\b(?![\w.]*\s+(?:as|import)\b)",
    idioms=(
        rf"\b(?:APIRouter|FastAPI|Router|\w*router|extend_schema){_CALL_ARGUMENTS}\b(tags)=",
        rf"@\w+\.\w+{_CALL_ARGUMENTS}\b(tags)=",
        r"\bdef (post)\(\s*self, request\b",
        r"\b(order)=(?:True|False)\b",
        r"\b__\w+__\b",
    ),
    declarators=("class", "def"),
)
