"""Reading the code maps of source files in the parser processes."""

from collections.abc import Iterable
from functools import cache

from pydantic import TypeAdapter

from hexacore.audit.parser_pool import Job, parse_all
from hexacore.audit.parser_process import CODE_MAP, ParserAnswer
from hexacore.languages import languages_by_suffix
from hexacore.languages.base import Language
from hexacore.languages.base.code_map import CodeMap
from hexacore.parsers.syntax import LARGEST_TEXT, is_binary, suffix_of
from hexacore.workspace.checkpoints.trees import original_size
from hexacore.workspace.context import Context

Version = tuple[str, bytes]
"""A file's path and its content."""


def language_of(path: str) -> Language | None:
    return languages_by_suffix().get(suffix_of(path).lower())


def read_code_maps(context: Context, versions: Iterable[Version]) -> dict[Version, CodeMap]:
    """Return the map of each version that can be parsed."""
    by_key = {str(number): version for number, version in enumerate(dict.fromkeys(versions))}
    jobs: list[Job] = [
        (key, (path, CODE_MAP, language.name, content.replace(b"\0", b" ").decode("latin-1")))
        for key, (path, content) in by_key.items()
        if (language := language_of(path))
        if original_size(content) <= LARGEST_TEXT and not is_binary(content)
    ]
    maps: dict[Version, CodeMap] = {}

    def receive(key: str, answer: ParserAnswer) -> None:
        if not answer.problem:
            maps[by_key[key]] = _adapter().validate_python(answer.content)

    if jobs:
        parse_all(jobs, receive, context.raise_if_stopped)
    return maps


@cache
def _adapter() -> TypeAdapter[CodeMap]:
    return TypeAdapter(CodeMap)
