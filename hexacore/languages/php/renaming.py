"""What changes in PHP code when a slice is moved or cloned."""

import re

from hexacore.languages.base.codebase import ancestors, join
from hexacore.languages.base.renaming import Mover, Renaming, module_names


class PhpMover(Mover):
    pascal_case_folders = True
    relative_path = r"(?:(?<=__DIR__\.'/)|(?<=__DIR__ \. '/))[^']+"
    import_line = r"^use [^;]+;\n"

    def module_of(self, folder: str) -> str:
        autoload = self.host.json("composer.json").get("autoload") or {}
        namespaces = {}
        for namespace, roots in (autoload.get("psr-4") or {"App": "app"}).items():
            for root in roots if isinstance(roots, list) else [roots]:
                namespaces[join(root)] = namespace.strip("\\")
        root = next((path for path in (folder, *ancestors(folder)) if path in namespaces), min(namespaces))
        return "\\".join(
            filter(None, [namespaces[root], *module_names(folder, root, "which Composer autoloads")])
        )


RENAMING = Renaming(
    mover=PhpMover,
    joiner=None,
    folder_joiner="-",
    imports=r"^use\s[^;]+;",
    imported_names=r"(\w+)(?=\s*[,;}])",
    declarators=("class", "enum", "function", "interface", "namespace", "trait"),
    project_names={"composer.json": re.compile(r'"(\w+)(?:\\\\\w+)*\\\\"\s*:').findall},
)
