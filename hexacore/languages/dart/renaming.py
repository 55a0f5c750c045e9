"""What changes in Dart code when a slice is moved or cloned."""

import re

from hexacore.languages.base.renaming import C_FAMILY_KEYWORDS, Mover, Renaming, layout_misfit


class DartMover(Mover):
    import_line = r"^(?:import|export) '[^']+';\n"

    def module_of(self, folder: str) -> str:
        if not folder.startswith("lib/"):
            raise layout_misfit(f"{folder} is outside lib, where a package's code must be")
        return f"package:{self.variables['package']}{folder.removeprefix('lib')}"


RENAMING = Renaming(
    mover=DartMover,
    joiner=None,
    imports=r"^(?:import|export)\s[^;]+;",
    relative_import=r"""['"]\.""",
    imported_names=r"(\w+)(?=\s*[,;])",
    builtins=("MaterialPageRoute", "PageView", "DropdownMenuItem", "itemBuilder", "itemCount", "heroTag"),
    keywords=C_FAMILY_KEYWORDS,
    declarators=("class", "enum", "mixin", "typedef"),
    project_names={"pubspec.yaml": re.compile(r"(?m)^name:\s*['\"]?(\w+)").findall},
)
