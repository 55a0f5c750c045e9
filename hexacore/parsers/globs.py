"""Path patterns: the globs of `layout` and `order`, and lists of .gitignore patterns."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from unicodedata import normalize

from hexacore.models.errors import unknown

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\?|\{[^{}]*\}|[^*?{}/]+|.")
_ENDING = re.compile(r"\*[^*?\[\]\\/!# ]+")
# Each further wildcard multiplies the time that a path which nearly matches takes.
_LONGEST, _MOST_WILDCARDS = 500, 8


def folded(name: str) -> str:
    """Return a form that is equal for names which differ only in case, or in how accents are encoded."""
    return normalize("NFC", name).lower()


def check_size(glob: str) -> None:
    """Raise ValueError for a glob that could take too long to match."""
    wildcards = re.findall(r"\*+", re.sub(r"\{[^{}]*,[^{}]*\}", "*", glob))
    if len(glob) > _LONGEST or len(wildcards) > _MOST_WILDCARDS:
        raise ValueError(f"a glob may have {_LONGEST} characters and {_MOST_WILDCARDS} wildcards; split it.")


def tidy(glob: str) -> str:
    """Return the usual spelling of a glob. One that ends in a folder's name means all that is in it."""
    parts = [part for part in glob.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or not parts or re.fullmatch("[A-Za-z]:", parts[0]):
        raise ValueError("name a folder inside the workspace, such as src/modules/{slice}/**.")
    names_files = "*" in parts[-1] or re.search(r"\.(\w+|\{.*,.*\})$", parts[-1])
    if glob.rstrip().endswith(("/", "\\")) or not names_files:
        parts += [] if parts[-1] == "**" else ["**"]
    return "/".join(parts)


def readings(glob: str) -> list[str]:
    """Return what a tidied glob may mean: `src/Shop.Domain` looks like a file, and may be a folder."""
    return [glob] if "*" in glob.rpartition("/")[2] else [glob, f"{glob}/**"]


def literal(text: str) -> str:
    """Return a regular expression for a text, however its accents are encoded."""
    forms = ((letter, normalize("NFD", letter)) for letter in normalize("NFC", text))
    return "".join(
        re.escape(letter) if letter == apart else f"(?:{letter}|{re.escape(apart)})"
        for letter, apart in forms
    )


def translate(glob: str, placeholders: Mapping[str, str], *, any_case: bool = False) -> str:
    """Return a glob as a regular expression. A placeholder is a group of its name, and a last `**` is `rest`.

    `any_case` is for whole names only, so that `*Test.cs` leaves `Contest.cs` alone.
    """
    check_size(glob)
    pieces: list[str] = []
    for found in _TOKEN.finditer(glob):
        token, (start, end) = found[0], found.span()
        is_whole_name = {glob[start - 1 : start], glob[end : end + 1]} <= {"", "/"}
        if token[0] in "*?":
            pieces.append(_wildcard(token, is_last=end == len(glob)))
        elif token in "{}":
            raise ValueError(f"the braces in {glob!r} don't pair up.")
        elif token[0] == "{" and "," not in token:
            pieces.append(_placeholder(token[1:-1], placeholders, pieces))
        else:
            pieces.append(_text_or_choices(token, any_case and is_whole_name))
    return "".join(pieces)


def _wildcard(token: str, is_last: bool) -> str:
    if token == "**" and is_last:
        return "(?P<rest>.+)"
    return {"**/": "(?:[^/]+/)*?", "?": "[^/]"}.get(token, "[^/]*")


def _placeholder(name: str, placeholders: Mapping[str, str], earlier: list[str]) -> str:
    if name not in placeholders:
        raise ValueError(unknown("placeholder", name, placeholders))
    is_repeated = any(piece.startswith(f"(?P<{name}>") for piece in earlier)
    return f"(?P={name})" if is_repeated else f"(?P<{name}>{placeholders[name]})"


def _text_or_choices(token: str, any_case: bool) -> str:
    if token[0] != "{":
        return f"(?i:{literal(token)})" if any_case else literal(token)
    choices = (translate(choice.strip(), {}, any_case=any_case) for choice in token[1:-1].split(","))
    return f"(?:{'|'.join(choices).replace('?P<rest>', '?:')})"


def ignore_matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    """Return a matcher for the audit's `ignore`, whose whole names match in any case, as in `layout`."""

    def in_any_case(name: str) -> str:
        letters = (
            f"[{char}{char.swapcase()}]" if char.isalpha() and len(char.swapcase()) == 1 else char
            for char in name
        )
        return name if re.search(r"[*?\[\\]", name) else "".join(letters)

    spelled = ("/".join(map(in_any_case, normalize("NFC", pattern).split("/"))) for pattern in patterns)
    matches = gitignore_matcher(tuple(spelled))
    return lambda path: matches(normalize("NFC", path))


@lru_cache(maxsize=256)
def gitignore_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Return a test of whether a path matches these .gitignore patterns.

    A list of nothing but endings, such as `*.js`, names files alone, and so leaves out `chart.js/README.md`.
    """
    if all(map(_ENDING.fullmatch, patterns)):
        endings = tuple(pattern.removeprefix("*") for pattern in patterns)
        return lambda path: path.endswith(endings)
    from pathspec import GitIgnoreSpec  # Kept out of start-up.

    return GitIgnoreSpec.from_lines(patterns).match_file
