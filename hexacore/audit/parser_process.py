"""The program that a parser process runs. Parsing is kept apart, as a grammar can hang or crash on a file.

It reads lines that each hold a JSON list of jobs, and answers with one line for each job.
"""

import faulthandler
import gc
import json
import re
import signal
import sys
from contextlib import suppress
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

from hexacore.languages import all_conventions, all_languages, languages_by_suffix
from hexacore.languages.base.imports import Facts
from hexacore.parsers.syntax import is_binary, suffix_of
from hexacore.workspace.disk import read_text

SECONDS_PER_FILE = 3
SECONDS_PER_OUTLINE = 10
CODE_MAP = "code map"
"""The role of a job that asks for a `CodeMap`. Its text is in Latin-1, so that each byte keeps its offset."""
_MOST_BRACKETS, _MOST_INDENTS = 10_000, 400
_TOO_DEEP = "it is nested too deeply to be parsed"

# Comments in any language's syntax, and an opening tag that starts with `<?`.
_LEADING_COMMENTS = re.compile(
    r'(?>(?:\s+|<\?\w+|(?://|#)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|"""[\s\S]*?(?:"""|\Z))*)'
)
# At the start of a comment's line, so that prose about generated code is not taken for it.
_GENERATED = re.compile(
    r"^\W*(?:(?<=@)generated\b|(?<=<)auto-?generated"
    r"|(?:code |auto-?|automatically )?generated\b.*\bdo not (?:edit|modify)"
    r"|(?:note: )?(?:this )?(?:file|code|class) "
    r"(?:is|was|has been) (?:auto[- ]?|automatically )generated)",
    re.IGNORECASE | re.MULTILINE,
)


class ParserAnswer(NamedTuple):
    content: Any = Facts()
    """A file's `Facts`, outline or code map. After JSON, it is plain lists and mappings."""
    problem: str | None = None
    """Why the file was not parsed."""
    lines: int = 0
    digest: str | None = None
    may_differ: bool = False
    """The same file may get another answer next time, so this one must not be cached."""


def digest(source: bytes) -> str:
    return blake2b(source, digest_size=12).hexdigest()


def says_generated(text: str) -> bool:
    """Return whether a file's leading comments say that a tool wrote it."""
    header = _LEADING_COMMENTS.match(text, 0, 4096)
    return bool(header and _GENERATED.search(header[0]))


def _is_nested_too_deeply(source: bytes) -> bool:
    """Return whether the code has nesting that no compiler takes, and that hangs or crashes grammars."""
    if len(source) < 2 * _MOST_BRACKETS:
        return False
    is_indented = b" " * _MOST_INDENTS in source or b"\t" * _MOST_INDENTS in source
    if is_indented and len(set(re.findall(rb"\n[ \t]+", source))) > _MOST_INDENTS:
        return True
    brackets = source.translate(None, bytes(set(range(256)) - set(b"([{}])")))
    depths = accumulate(1 if bracket in b"([{" else -1 for bracket in brackets)
    return len(brackets) > _MOST_BRACKETS and max(depths) > _MOST_BRACKETS


def _scan(path: str, parse: bool) -> ParserAnswer:
    try:
        text = read_text(Path(path))
    except OSError as error:
        return ParserAnswer(problem=f"it could not be read ({error.strerror})", may_differ=True)
    source = text.encode()
    checksum = digest(source)
    if is_binary(source):
        return ParserAnswer(problem="it is binary or UTF-16; save source code as UTF-8", digest=checksum)
    lines = source.count(b"\n") + (source[-1:] not in (b"", b"\n"))
    facts = _read_imports(source, suffix_of(path)) if parse else Facts()
    if facts is None:
        return ParserAnswer(problem=_TOO_DEEP, lines=lines, digest=checksum)
    return ParserAnswer(facts._replace(generated=says_generated(text)), lines=lines, digest=checksum)


def _read_imports(source: bytes, suffix: str) -> Facts | None:
    """Return a file's facts, or None if it is nested too deeply."""
    with suppress(RecursionError):
        if not _is_nested_too_deeply(source):
            return languages_by_suffix()[suffix].imports(source.replace(b"\0", b" "), suffix)
    return None


def _outline(path: str, role: str, name: str, text: str) -> ParserAnswer:
    """Outline a file for the judge, which sends the text along, as it may not be the one on disk."""
    from hexacore.parsers.outlines import code, fallback, settings

    dialect = language.outline if (language := all_languages().get(name)) else None
    source = text.encode()
    with suppress(RecursionError):
        if _is_nested_too_deeply(source):
            return ParserAnswer(problem=_TOO_DEEP)
        if role == "settings":
            return ParserAnswer(settings.read_settings(path, name, source, dialect, all_conventions()))
        if dialect is None:
            return ParserAnswer(fallback.read_unknown_language(source, is_test=role == "test"))
        return ParserAnswer(code.read_code(path, source, dialect, is_test=role == "test"))
    return ParserAnswer(problem=_TOO_DEEP)


def _map_code(path: str, name: str, source: bytes) -> ParserAnswer:
    """Find a file's functions and statements, for probes and mutants."""
    from hexacore.languages.base.code_map import read_code_map

    with suppress(RecursionError):
        if not _is_nested_too_deeply(source):
            return ParserAnswer(read_code_map(all_languages()[name].probes, path, source))
    return ParserAnswer(problem=_TOO_DEEP)


def _read_text(path: str, role: str, name: str, text: str) -> ParserAnswer:
    if role == CODE_MAP:
        return _map_code(path, name, text.encode("latin-1"))
    return _outline(path, role, name, text)


def _end_process_after(seconds: int) -> None:
    """Set the timer that kills this process, or with 0 cancel it."""
    if sys.platform != "win32":
        # Processor time, so that a busy machine skips the same files as an idle one.
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds * 2, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
    """Answer jobs until the standard input is closed."""
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGPROF])
    # What a file leaves behind has no cycles worth looking for so often.
    gc.set_threshold(50_000)
    print("ready", flush=True)
    for request in sys.stdin.buffer:
        for path, task in json.loads(request):
            is_scan = isinstance(task, bool)
            _end_process_after(SECONDS_PER_FILE if is_scan else SECONDS_PER_OUTLINE)
            try:
                answer = _scan(path, task) if is_scan else _read_text(*task)
            except Exception as error:
                problem = f"the parser failed ({type(error).__name__}: {error})"
                answer = ParserAnswer(problem=problem, may_differ=True)
            _end_process_after(0)
            sys.stdout.buffer.write(json.dumps(answer, separators=(",", ":")).encode() + b"\n")
            sys.stdout.buffer.flush()
