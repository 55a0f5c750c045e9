"""The movers of the bundled languages."""

import re
from collections.abc import Iterator
from functools import cached_property
from posixpath import basename

import inflection

from hexacore.languages.base.codebase import ancestors, join, parent
from hexacore.models.templates import EditRule, FileRule
from hexacore.tasks.scaffold.relocate.mover import Mover
from hexacore.tasks.scaffold.relocate.placement import misfit

_SAMPLED_FILES = 200


def _below(folder: str, root: str, what: str) -> list[str]:
    """The names that lead from the root to a folder, each of which becomes an identifier."""
    root = join(root)
    if root and not f"{folder}/".startswith(f"{root}/"):
        raise misfit(f"{folder} is outside {root}, {what}")
    names = list(filter(None, folder[len(root) :].split("/")))
    if odd := next((name for name in names if not name.replace(".", "_").isidentifier()), None):
        raise misfit(f"the folder {odd} can't be a module's name")
    return names


class Python(Mover):
    statement = r"^from \S+ import (?:\([^)]*\)|.*)\n"

    @cached_property
    def _import_root(self) -> str:
        """As the project's own imports have it, or else as its packages do."""
        folders = list(ancestors(self.placement.root))
        near = sorted(self.host.sources, key=lambda name: not name.startswith(parent(self.placement.root)))
        code = "\n".join(map(self.host.read, near[:_SAMPLED_FILES]))
        for folder in reversed(folders):
            top = self.placement.root[len(folder) :].strip("/").partition("/")[0]
            if re.search(rf"^\s*(?:from|import) {re.escape(top)}\.", code, re.MULTILINE):
                return folder
        if packages := [one for one in folders if one and self.host.exists(f"{one}/__init__.py")]:
            return "src" if folders[-2] == "src" != packages[-1] else parent(packages[-1])
        return "src" if folders[-2:-1] == ["src"] else ""

    @cached_property
    def modules(self) -> dict[str, str]:
        old_root, module = self.placement.old_root, self.variables["module"]
        return {
            module + old[len(old_root) :].replace("/", "."): ".".join(
                _below(new, self._import_root, "the code")
            )
            for old, new in self.placement.folders.items()
        }

    def drops(self, path: str) -> bool:
        return path.endswith("/__init__.py") and parent(path) in ancestors(self.placement.old_root)

    def glue(self, paths: list[str]) -> Iterator[FileRule]:
        roots = set(self.placement.folders.values())
        for folder in sorted({one for path in paths if parent(path) in roots for one in ancestors(path)}):
            if len(folder) > len(self._import_root) and not self.host.glob(f"{folder}/*.py"):
                yield FileRule(path=f"{folder}/__init__.py", keep=True)

    def rewrite(self, text: str, path: str) -> str:
        def wrapped(line: re.Match[str]) -> str:
            names = "".join(f"    {name},\n" for name in line[2].split(", "))
            return line[0] if len(line[0]) <= self.variables["width"] else f"{line[1]}(\n{names})"

        return re.sub(r"(?m)^(from \S+ import )([\w, ]+)$", wrapped, super().rewrite(text, path))


class JavaScript(Mover):
    relative_path = r"""(?<=["'])\.\.?/[^"'\n]+"""
    relative_prefix = "./"


class Go(Mover):
    statement = r'^\t(?:\w+ )?"[^"]+"\n'

    def module_of(self, folder: str) -> str:
        return f"{self.variables['module']}/{folder}"

    def rewrite(self, text: str, path: str) -> str:
        """A package takes its folder's name, and is imported by its layer's: a slice may have four alike."""
        for old, new in self.placement.folders.items():
            name, package = basename(old), re.sub(r"\W", "", basename(new))
            if package != name:
                text = text.replace(f'\t"{self.module_of(old)}"', f'\t{name} "{self.module_of(old)}"')
                if parent(path) == old and package not in self.variables["keywords"]:
                    text = re.sub(rf"(?m)^(package|// Package) {name}(?=_test|\b)", rf"\1 {package}", text)
        return super().rewrite(text, path)


class Dart(Mover):
    statement = r"^(?:import|export) '[^']+';\n"

    def module_of(self, folder: str) -> str:
        if not folder.startswith("lib/"):
            raise misfit(f"{folder} is outside lib, where a package's code must be")
        return f"package:{self.variables['package']}{folder.removeprefix('lib')}"


class Php(Mover):
    capitals = True
    relative_path = r"(?:(?<=__DIR__\.'/)|(?<=__DIR__ \. '/))[^']+"
    statement = r"^use [^;]+;\n"

    def module_of(self, folder: str) -> str:
        autoload = self.host.json("composer.json").get("autoload") or {}
        roots = {
            join(one): namespace.strip("\\")
            for namespace, folders in (autoload.get("psr-4") or {"App": "app"}).items()
            for one in (folders if isinstance(folders, list) else [folders])
        }
        root = next((one for one in (folder, *ancestors(folder)) if one in roots), min(roots))
        return "\\".join(filter(None, [roots[root], *_below(folder, root, "which Composer autoloads")]))


class CSharp(Mover):
    capitals = True
    statement = r"^using [\w.]+;\r?\n"

    @cached_property
    def modules(self) -> dict[str, str]:
        found, name, modules = self.variables["found"], self.variables["name"], {}
        tests = join(self.variables["tests"])
        projects = [("app", name, self.placement.folders)]
        if self.variables["tests_dir"]:
            projects.append(("tests", f"{name}.Tests", {tests: self.placement.move(tests)}))
        for kind, new_name, folders in projects:
            namespace = found[kind]["namespace"] if found else new_name
            root, what = self.variables[f"{kind}_dir"], "the project that would get the slice"
            for pair in folders.items():
                old, new = (".".join(filter(None, [namespace, *_below(one, root, what)])) for one in pair)
                modules[old] = new
        return modules


class Ruby(Mover):
    relative_path = r"""(?<=require_relative ['"])[^'"]+"""

    @cached_property
    def modules(self) -> dict[str, str]:
        if not self.variables["rails"]:
            return {}
        if not self.placement.is_slice_first or parent(parent(self.placement.root)) != "app":
            raise misfit("Rails loads a slice's modules only from app/<any folder>/<slice>/<layer>")
        return {
            basename(old).title(): inflection.camelize(basename(new))
            for old, new in self.placement.layers.items()
        }


class Elixir(Mover):
    def module_of(self, folder: str) -> str:
        names = _below(folder, f"{self.variables['app_dir']}lib", "which Mix compiles")
        own = names[1:] if names[0] == self.variables["app"] else names
        return ".".join([self.variables["App"], *map(inflection.camelize, own)])

    def rewrite(self, text: str, path: str) -> str:
        return super().rewrite(text.replace("alias __MODULE__.", f"alias {self.variables['Slice']}."), path)


class Rust(Mover):
    def module_of(self, folder: str) -> str:
        return "::".join(_below(folder, parent(self.variables["crate_root"]), "the crate's source folder"))

    def drops(self, path: str) -> bool:
        return bool(path == self.variables["slices_module"])

    def skips(self, insert: str) -> bool:
        folders = ["slices", *map(basename, self.placement.folders)]
        return insert.strip() in (f"pub mod {name};" for name in folders)

    def glue(self, paths: list[str]) -> Iterator[FileRule | EditRule]:
        crate_root = self.variables["crate_root"]
        used = {parent(path) for path in paths} & set(self.placement.folders.values())
        for folder in sorted({one for start in used for one in (start, *ancestors(start))}):
            if len(above := parent(folder)) < len(parent(crate_root)):
                continue
            file = f"{above}.rs" if self.host.exists(f"{above}.rs") else f"{above}/mod.rs"
            file = crate_root if above == parent(crate_root) else file
            if file != crate_root and not self.host.exists(file):
                yield EditRule(path=file, insert=f"//! The modules of {basename(above)}.", unless="^//!")
            # Among lines with attributes, the new one could take another's `#[cfg]`.
            is_plain = not self.host.search(file, r"^(#\[|///|/\*)")
            yield EditRule(
                path=file,
                insert=f"pub mod {basename(folder)};",
                unless=rf"^\s*(pub\S*\s+)?mod\s+{basename(folder)}\s*;",
                among=r"^pub mod \w+;" if is_plain else None,
                before=r"^#\[cfg\((all\()?test\b",
                apart=True,
            )

    def rewrite(self, text: str, path: str) -> str:
        for old, new in self.placement.layers.items():
            layer, module = basename(old), f"crate::{self.module_of(new)}"
            alias = "" if basename(new) == layer else f" as {layer}"
            text = re.sub(rf"(?:super::)+{layer}::\{{self\b", f"{module}::{{self{alias}", text)
            text = re.sub(rf"(?:super::)+{layer};", f"{module}{alias};", text)
            text = re.sub(rf"(?:super::)+{layer}\b", module, text)
        return text


MOVERS: dict[str | None, type[Mover]] = {
    "python": Python,
    "javascript": JavaScript,
    "go": Go,
    "dart": Dart,
    "php": Php,
    "csharp": CSharp,
    "ruby": Ruby,
    "elixir": Elixir,
    "rust": Rust,
}
