"""The program that parses files, apart from the server: a grammar can hang or crash on what it is given.

It reads lines that each hold a JSON list of jobs, and answers with one line for each job.
"""

import faulthandler
import gc
import json
import re
import signal
import sys
from hashlib import blake2b
from itertools import accumulate
from pathlib import Path

from hexacore.languages import all_languages, languages_by_suffix
from hexacore.languages.base.imports import Facts
from hexacore.parsers.syntax import is_binary, suffix_of
from hexacore.workspace.disk import read_text

SECONDS_PER_FILE = 3
SECONDS_PER_OUTLINE = 10
_MOST_BRACKETS, _MOST_INDENTS = 10_000, 400
_TOO_DEEP = "it is nested too deeply to be parsed"

_LEADING_COMMENTS = re.compile(
    r'(?>(?:\s+|<\?php|(?://|#)[^\n]*|/\*[\s\S]*?(?:\*/|\Z)|"""[\s\S]*?(?:"""|\Z))*)',
)
# At the start of a comment's line, so that prose about generated code is not taken for it.
_GENERATED = re.compile(
    r"^\W*(?:(?<=@)generated\b|(?<=<)auto-?generated"
    r"|(?:code |auto-?|automatically )?generated\b.*\bdo not (?:edit|modify)"
    r"|(?:note: )?(?:this )?(?:file|code|class) "
    r"(?:is|was|has been) (?:auto[- ]?|automatically )generated)",
    re.IGNORECASE | re.MULTILINE,
)


def digest(source: bytes) -> str:
    return blake2b(source, digest_size=12).hexdigest()


def says_generated(text: str) -> bool:
    header = _LEADING_COMMENTS.match(text, 0, 4096)
    return bool(header and _GENERATED.search(header[0]))


def _is_bottomless(source: bytes) -> bool:
    """Nesting that no compiler takes and that is known to hang or crash grammars, found without waiting."""
    if len(source) < 2 * _MOST_BRACKETS:
        return False
    is_indented = b" " * _MOST_INDENTS in source or b"\t" * _MOST_INDENTS in source
    if is_indented and len(set(re.findall(rb"\n[ \t]+", source))) > _MOST_INDENTS:
        return True
    brackets = source.translate(None, bytes(set(range(256)) - set(b"([{}])")))
    depths = accumulate(1 if bracket in b"([{" else -1 for bracket in brackets)
    return len(brackets) > _MOST_BRACKETS and max(depths) > _MOST_BRACKETS


def _scan(path: str, parse: bool) -> list[object]:
    """[digest, lines, facts, problem]. No digest means that the answer may differ next time."""
    try:
        text = read_text(Path(path))
    except OSError as error:
        return ["", 0, Facts(), f"it could not be read ({error.strerror})"]
    source = text.encode()
    if is_binary(source):
        return [digest(source), 0, Facts(), "it is binary or UTF-16; save source code as UTF-8"]
    lines = source.count(b"\n") + (source[-1:] not in (b"", b"\n"))
    facts = Facts()
    if parse and _is_bottomless(source):
        return [digest(source), lines, facts, _TOO_DEEP]
    if parse:
        suffix = suffix_of(path)
        try:
            facts = languages_by_suffix()[suffix].imports(source.replace(b"\0", b" "), suffix)
        except RecursionError:
            return [digest(source), lines, facts, _TOO_DEEP]
    if says_generated(text):
        facts = facts._replace(generated=True)
    return [digest(source), lines, facts, None]


def _outline(path: str, reader: str, text: str) -> list[object]:
    """For the judge, which brings the text along. The answer has the form of a scan's."""
    from hexacore.parsers.outlines import outline_of

    role, _, name = reader.partition(":")
    language = all_languages().get(name)
    source = text.encode()
    try:
        if not _is_bottomless(source):
            return [
                None,
                0,
                outline_of(path, source, role, name, language.outline if language else None),
                None,
            ]
    except RecursionError:
        pass
    return [None, 0, Facts(), _TOO_DEEP]


def _end_process_after(seconds: int) -> None:
    if sys.platform != "win32":
        # Processor time, so that a busy machine skips the same files as an idle one.
        signal.setitimer(signal.ITIMER_PROF, seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds * 2, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()


def serve() -> None:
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
                answer = _scan(path, task) if is_scan else _outline(*task)
            except Exception as error:
                answer = ["", 0, Facts(), f"the parser failed ({type(error).__name__}: {error})"]
            _end_process_after(0)
            sys.stdout.buffer.write(json.dumps(answer, separators=(",", ":")).encode() + b"\n")
            sys.stdout.buffer.flush()
