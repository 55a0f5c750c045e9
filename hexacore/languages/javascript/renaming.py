"""What changes in JavaScript and TypeScript code when a slice is moved or cloned."""

import re

from hexacore.languages.base.renaming import C_FAMILY_KEYWORDS, Mover, Renaming


class JavaScriptMover(Mover):
    relative_path = r"""(?<=["'])\.\.?/[^"'\n]+"""
    relative_prefix = "./"


RENAMING = Renaming(
    mover=JavaScriptMover,
    joiner=None,
    folder_joiner="-",
    free_file_names=True,
    imports=r"""^[ \t]*(?:import\b[^;'"=()]*?|export\b[^;'"=()]*?\bfrom\s*)['"][^'"\n]+['"]"""
    r"""|(?:\b(?:const|let|var)\s+(?:\{[^{}]*\}|\w+)\s*=\s*)?\b(?:require|import)\(['"][^'"\n]+['"]\)""",
    relative_import=r"""['"]\.""",
    imported_names=r"""\b(\w+)\b(?!\s+as\b|\s*:)(?=[^'"]*['"][^'"]+['"]\)?\Z)""",
    idioms=(
        r"\b(?:registerPath|createRoute|schema)\b[:(]\s*\{[^{}]*?\b(tags):",
        r"^\s*\*\s+(tags):",
        r"\b(?:error|err|e)\.message\b",
        r"\bHTML\w+Element\b|\b(?:Mouse|Keyboard|Form|Change|Submit)Event\b",
    ),
    keywords=(*C_FAMILY_KEYWORDS, "package"),
    declarators=("class", "enum", "function", "interface", "namespace", "static", "type"),
    project_names={"package.json": re.compile(r'(?m)^\s*"name":\s*"([^"]+)"').findall},
)
