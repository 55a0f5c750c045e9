"""What renaming needs to know of each language, as patterns over its text."""

import re
from dataclasses import dataclass

from hexacore.languages import languages_by_suffix
from hexacore.parsers.syntax import suffix_of


@dataclass(frozen=True)
class Dialect:
    joiner: str | None = "_"
    """Between the words of a variable's name. None is camelCase."""
    folder_joiner: str | None = "_"
    free_file_names: bool = False
    """Folders may be spelled in any way, so the project's own habit decides."""
    capitalises_folders: bool = False
    """The folder tags/ holds the module Tags."""
    url_joiner: str = "-"
    imports: str = r"(?!)"
    imports_end: str = r"\Z"
    binds: str = r"(?!)"
    """In an import: the names that it makes usable."""
    implicit: str | None = None
    """A file whose names are usable, without an import, in its folder and below."""
    packages: str = r"(?!)"
    """Names that stand for a folder, and so are spelled like one."""
    module_line: str | None = None
    """The line without which the module NAME is not compiled."""
    idioms: tuple[str, ...] = ()
    """Names of the language and its common libraries that no import shows. Group 1 is kept, if any."""
    builtins: tuple[str, ...] = ()
    """The same, unless the slice declares that name itself."""
    keywords: tuple[str, ...] = ()


_RESERVED = ("case", "class", "default", "export", "function", "import", "interface", "return", "switch")
_CALL_ARGUMENTS = r"\((?:[^()]|\([^()]*\))*?"
_EVERYWHERE = (
    r"(?i:\b(?:etag|user[-_]?agent|content[-_]?(?:type|length)|(?:then|order|group)[-_ ]?by\w*)\b)",
    r"(?i:\b(?:primary|foreign)[-_ ]key\b|\bstatus_?code\b)",
    r"\bPOST\b(?!_)",
    r"\b(?:req|request|ctx)(?:\.|->)(?:user|session|files?)\b",
    r"""\bmethod["']?\s*[:=]\s*["']post["']""",
    r"\bhttps?://(?!localhost|127\.|test)[\w.-]+",
)
_DIALECTS = {
    "python": Dialect(
        implicit="conftest.py",
        imports=r"^[ \t]*(?:from[ \t]+\S+[ \t]+import[ \t]+(?:\([^)]*\)|(?:\\\r?\n|.)*)|import[ \t]+.*)",
        binds=r"(?<![\w.])(\w+)\b(?![\w.]*\s+(?:as|import)\b)",
        idioms=(
            rf"\b(?:APIRouter|FastAPI|Router|\w*router|extend_schema){_CALL_ARGUMENTS}\b(tags)=",
            rf"@\w+\.\w+{_CALL_ARGUMENTS}\b(tags)=",
            r"\bdef (post)\(\s*self, request\b",
            r"\b(order)=(?:True|False)\b",
            r"\b__\w+__\b",
        ),
    ),
    "javascript": Dialect(
        joiner=None,
        folder_joiner="-",
        free_file_names=True,
        imports=r"""^[ \t]*(?:import\b[^;'"=()]*?|export\b[^;'"=()]*?\bfrom\s*)['"][^'"\n]+['"]"""
        r"""|(?:\b(?:const|let|var)\s+(?:\{[^{}]*\}|\w+)\s*=\s*)?\b(?:require|import)\(['"][^'"\n]+['"]\)""",
        binds=r"""\b(\w+)\b(?!\s+as\b|\s*:)(?=[^'"]*['"][^'"]+['"]\)?\Z)""",
        idioms=(
            r"\b(?:registerPath|createRoute|schema)\b[:(]\s*\{[^{}]*?\b(tags):",
            r"^\s*\*\s+(tags):",
            r"\b(?:error|err|e)\.message\b",
            r"\bHTML\w+Element\b|\b(?:Mouse|Keyboard|Form|Change|Submit)Event\b",
        ),
        keywords=(*_RESERVED, "package"),
    ),
    "go": Dialect(
        joiner=None,
        folder_joiner="",
        imports=r'^[ \t]*(?:import[ \t]+)?(?:[\w.]+[ \t]+)?"[^"\n]+"',
        imports_end=r"^(?:func|type|var|const)\b|\Z",
        binds=r'(\w+)(?=[ \t]+"|(?:/v\d+)?"\Z)',
        packages=r'(?:^package |/)(\w+?)(?:_test|")?[ \t\r]*$',
        idioms=(r"//\s*@Tags\b",),
    ),
    "rust": Dialect(
        imports=r"^[ \t]*(?:pub\S*[ \t]+)?use\s[^;]+;",
        binds=r"(\w+)(?=\s*[,;}]|::\{\s*self\b)",
        module_line=r"^(?:[ \t]*#\[.*\]\r?\n)*[ \t]*(?:pub\S*[ \t]+)?mod[ \t]+NAME[ \t]*;",
        idioms=(r"#\[(?:serde|utoipa::path)\([^\]]*?\b(tag|content) =", r"\btype (Item) ="),
    ),
    "csharp": Dialect(
        joiner=None,
        folder_joiner="-",
        imports=r"^\ufeff?[ \t]*(?:global )?using (?:static |\w+ = )?[\w.]+;",
        idioms=(r"\b(?:Value)?Task(?=<|\.(?:From|When|Run|Delay|Completed))|(?<=async )Task\b",),
        builtins=("Task", "CancellationToken", "HttpPost", "HttpClient", "Tags", "IActionResult"),
        keywords=(*_RESERVED, "event", "lock", "operator", "object"),
    ),
    "php": Dialect(
        joiner=None,
        folder_joiner="-",
        imports=r"^use\s[^;]+;",
        binds=r"(\w+)(?=\s*[,;}])",
    ),
    "dart": Dialect(
        joiner=None,
        imports=r"^(?:import|export)\s[^;]+;",
        binds=r"(\w+)(?=\s*[,;])",
        builtins=("MaterialPageRoute", "PageView", "DropdownMenuItem", "itemBuilder", "itemCount", "heroTag"),
        keywords=_RESERVED,
    ),
    "ruby": Dialect(
        capitalises_folders=True,
        url_joiner="_",
        imports=r"^[ \t]*require(?:_relative)?\b.*",
        idioms=(r"^[ \t]*(post) +(?![=.])", r"(?<!\w):post\b(?=, ['\"])", r"\b(?:content_tag|raw_post)\b"),
        keywords=("case", "class", "module", "return", "alias", "yield"),
    ),
    "elixir": Dialect(
        capitalises_folders=True,
        imports=r"^[ \t]*(?:alias|import|use|require) [A-Z][\w.]*(?:\{[^}]*\})?(?:, as: \w+)?",
        binds=r"(\w+)(?=\s*(?:,(?! as:)|\}|\Z))",
        idioms=(r"@(?:module|describe)?tag\b", r"\b(post)\((?:conn\b|~p|\")"),
        builtins=("Task", "Agent"),
    ),
}


def dialect_of(path: str) -> Dialect | None:
    language = languages_by_suffix().get(suffix_of(path))
    return _DIALECTS.get(language.name) if language else None


def idiom_spans(text: str, dialect: Dialect) -> list[tuple[int, int]]:
    return [
        found.span(found.lastindex or 0)
        for idiom in (*_EVERYWHERE, *dialect.idioms)
        for found in re.finditer(idiom, text, re.MULTILINE)
    ]
