"""What changes in Go code when a slice is moved or cloned."""

import re
from posixpath import basename

from hexacore.languages.base.codebase import parent
from hexacore.languages.base.renaming import Mover, Renaming


class GoMover(Mover):
    import_line = r'^\t(?:\w+ )?"[^"]+"\n'

    def module_of(self, folder: str) -> str:
        return f"{self.variables['module']}/{folder}"

    def rewrite(self, text: str, path: str) -> str:
        """Also name each package after its folder, and import it under its layer's name.

        Without that alias, a layout with layers first would give a slice four packages of one name.
        """
        for old, new in self.placement.folders.items():
            name, package = basename(old), re.sub(r"\W", "", basename(new))
            if package != name:
                text = text.replace(f'\t"{self.module_of(old)}"', f'\t{name} "{self.module_of(old)}"')
                if parent(path) == old and package not in self.variables["keywords"]:
                    text = re.sub(rf"(?m)^(package|// Package) {name}(?=_test|\b)", rf"\1 {package}", text)
        return super().rewrite(text, path)


RENAMING = Renaming(
    mover=GoMover,
    joiner=None,
    folder_joiner="",
    imports=r'^[ \t]*(?:import[ \t]+)?(?:[\w.]+[ \t]+)?"[^"\n]+"',
    imports_end=r"^(?:func|type|var|const)\b|\Z",
    relative_import=r"""['"]\.""",
    imported_names=r'(\w+)(?=[ \t]+"|(?:/v\d+)?"\Z)',
    packages=r'(?:^package |/)(\w+?)(?:_test|")?[ \t\r]*$',
    package_comment=r"\s*// Package",
    path_statement="module ",
    test_suffixes=("_test",),
    idioms=(r"//\s*@Tags\b",),
    declarators=("func", "type"),
    project_names={"go.mod": re.compile(r"(?m)^module\s+\"?([^\s\"]+)").findall},
)
