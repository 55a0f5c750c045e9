"""What changes in Rust code when a slice is moved or cloned."""

import re
from collections.abc import Iterator
from posixpath import basename

from hexacore.languages.base.codebase import ancestors, parent
from hexacore.languages.base.renaming import Mover, Renaming, module_names
from hexacore.languages.rust.cargo import declared_names
from hexacore.models.templates import EditRule


class RustMover(Mover):
    def module_of(self, folder: str) -> str:
        return "::".join(
            module_names(folder, parent(self.variables["crate_root"]), "the crate's source folder")
        )

    def drops_file(self, path: str) -> bool:
        return bool(path == self.variables["slices_module"])

    def drops_edit(self, insert: str) -> bool:
        folders = ["slices", *map(basename, self.placement.folders)]
        return insert.strip() in (f"pub mod {name};" for name in folders)

    def glue(self, paths: list[str]) -> Iterator[EditRule]:
        used = {parent(path) for path in paths} & set(self.placement.folders.values())
        for folder in sorted(used.union(*map(ancestors, used))):
            if len(parent(folder)) >= len(parent(self.variables["crate_root"])):
                yield from self._declare(folder)

    def _declare(self, folder: str) -> Iterator[EditRule]:
        """Yield the edits that add a folder's `pub mod` line to its parent module."""
        crate_root, above = self.variables["crate_root"], parent(folder)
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


RENAMING = Renaming(
    mover=RustMover,
    imports=r"^[ \t]*(?:pub\S*[ \t]+)?use\s[^;]+;",
    relative_import=r"\b(?:super|self|crate)::",
    imported_names=r"(\w+)(?=\s*[,;}]|::\{\s*self\b)",
    module_line=r"^(?:[ \t]*#\[.*\]\r?\n)*[ \t]*(?:pub\S*[ \t]+)?mod[ \t]+NAME[ \t]*;",
    idioms=(r"#\[(?:serde|utoipa::path)\([^\]]*?\b(tag|content) =", r"\btype (Item) ="),
    declarators=("enum", "fn", "static", "struct", "trait", "type"),
    project_names={"Cargo.toml": declared_names},
)
