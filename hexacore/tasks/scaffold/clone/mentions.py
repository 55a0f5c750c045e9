"""The places outside a slice that name it, and that probably need a twin for its copy."""

import re
from collections.abc import Callable

from hexacore.audit.graph import ImportGraph
from hexacore.models.slices import Mention
from hexacore.models.text import sendable
from hexacore.tasks.scaffold.clone.dialects import Dialect, dialect_of, idiom_spans
from hexacore.tasks.scaffold.clone.foreign import Foreign
from hexacore.tasks.scaffold.clone.original import Original, leads_into
from hexacore.tasks.scaffold.clone.spellings import Spellings

MAX_MENTIONS = 100
_LINES_A_FILE = 8
_MACHINE_MADE = re.compile(
    r"(\.lock|-lock\.\w+|\.sum|\.min\.\w+|\.map|\.svg|(^|/)(CHANGELOG|LICEN[SC]E)[^/]*)$"
)
_ENV_FILE = re.compile(r"(^|[/.])env(rc)?(\.[^/]*)?$")


def find_mentions(
    survey: ImportGraph,
    original: Original,
    spellings: Spellings,
    foreign: Foreign,
    read: Callable[[str], str],
    leave_out: set[str],
    mask: Callable[[str], str],
) -> list[Mention]:
    """Code that imports the slice comes first, then other code, then tests, settings and documents."""
    files, sources = original.files, survey.inventory.sources
    homes = tuple({f"{sources[path].project}/".removeprefix("./") for path in files & sources.keys()})

    def rank(path: str) -> tuple[bool, bool, bool, bool, str]:
        report = survey.reports.get(path)
        imports = bool(report and any(leads_into(edge.target, files) for edge in report.edges))
        return not imports, not path.startswith(homes), report is None, bool(report and report.test), path

    mentions: list[Mention] = []
    for path in sorted(survey.inventory.files - files - leave_out, key=rank):
        if len(mentions) >= MAX_MENTIONS:
            break
        is_generated = path in sources and path not in survey.reports
        text = "" if is_generated or _MACHINE_MADE.search(path) else read(path)
        if not (found := list(spellings.find(text))):
            continue
        idioms = idiom_spans(text, dialect_of(path) or Dialect())
        numbers: dict[int, None] = {}
        for one in found:
            if not any(start <= one.start < end for start, end in idioms) and not foreign.is_hosts(text, one):
                numbers[text.count("\n", 0, one.start)] = None
            if len(numbers) == _LINES_A_FILE:
                break
        lines = text.split("\n")
        mentions += [
            Mention(file=path, line=number + 1, text=_shown(path, lines[number], mask)) for number in numbers
        ]
    return mentions[:MAX_MENTIONS]


def _shown(path: str, line: str, mask: Callable[[str], str]) -> str:
    line = line.partition("=")[0] if _ENV_FILE.search(path) else line
    # Masked before it is cut, since a part of a value would not be recognised.
    return mask(sendable(line.strip("\ufeff \t\r")[:2000]))[:160]
