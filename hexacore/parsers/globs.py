"""The globs of `layout` and `order`, and the .gitignore patterns of `ignore` and the stack catalog."""

import re
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from unicodedata import normalize

from hexacore.models.errors import unknown

_TOKEN = re.compile(r"(?<![^/])\*\*(?:/|$)|\*+|\?|\{[^{}]*\}|[^*?{}/]+|.")
_PLAIN = re.compile(r"(\*?)([^*?\[\]\\/!# ]+)(/?)")
# Each further wildcard multiplies the time that a path which nearly matches takes.
_LONGEST, _MOST_WILDCARDS = 500, 8


def folded(name: str) -> str:
    """Equal for names that differ in letter case, or in how their accents are encoded."""
    return normalize("NFC", name).lower()


def check_size(glob: str) -> None:
    if (
        len(glob) > _LONGEST
        or len(re.findall(r"\*+", re.sub(r"\{[^{}]*,[^{}]*\}", "*", glob))) > _MOST_WILDCARDS
    ):
        raise ValueError(f"a glob may have {_LONGEST} characters and {_MOST_WILDCARDS} wildcards; split it.")


def tidy(glob: str) -> str:
    """The usual spelling of a glob. One that ends in a folder's name means all that is in the folder."""
    parts = [part for part in glob.strip().replace("\\", "/").split("/") if part not in ("", ".")]
    if ".." in parts or not parts or re.fullmatch("[A-Za-z]:", parts[0]):
        raise ValueError("name a folder inside the workspace, such as src/modules/{slice}/**.")
    names_files = "*" in parts[-1] or re.search(r"\.(\w+|\{.*,.*\})$", parts[-1])
    if glob.rstrip().endswith(("/", "\\")) or not names_files:
        parts += [] if parts[-1] == "**" else ["**"]
    return "/".join(parts)


def readings(glob: str) -> list[str]:
    """`src/Shop.Domain` looks like a file's name, and may be a folder's."""
    return [glob] if "*" in glob.rpartition("/")[2] else [glob, f"{glob}/**"]


def literal(text: str) -> str:
    """A regular expression for a text, however its accents are encoded."""
    forms = ((one, normalize("NFD", one)) for one in normalize("NFC", text))
    return "".join(
        re.escape(one) if one == apart else f"(?:{one}|{re.escape(apart)})" for one, apart in forms
    )


def translate(glob: str, placeholders: Mapping[str, str], *, any_case: bool = False) -> str:
    """A regular expression. Each placeholder is a group of its name, and a closing `**` is `rest`.

    `any_case` is for whole names only, so that `*Test.cs` leaves `Contest.cs` alone.
    """
    check_size(glob)
    pieces = []
    for found in _TOKEN.finditer(glob):
        token, (start, end) = found[0], found.span()
        name = token[1:-1]
        flags = "i" if any_case and {glob[start - 1 : start], glob[end : end + 1]} <= {"", "/"} else ""
        if token == "**/":
            pieces.append("(?:[^/]+/)*?")
        elif token == "**" and end == len(glob):
            pieces.append("(?P<rest>.+)")
        elif token[0] in "*?":
            pieces.append("[^/]" if token == "?" else "[^/]*")
        elif token in "{}":
            raise ValueError(f"the braces in {glob!r} don't pair up.")
        elif token[0] != "{":
            pieces.append(f"(?i:{literal(token)})" if flags else literal(token))
        elif "," in name:
            choices = (translate(one.strip(), {}, any_case=bool(flags)) for one in name.split(","))
            pieces.append(f"(?:{'|'.join(choices).replace('?P<rest>', '?:')})")
        elif name not in placeholders:
            raise ValueError(unknown("placeholder", name, placeholders))
        elif any(piece.startswith(f"(?P<{name}>") for piece in pieces):
            pieces.append(f"(?P={name})")
        else:
            pieces.append(f"(?P<{name}>{placeholders[name]})")
    return "".join(pieces)


def ignore_matcher(patterns: Iterable[str]) -> Callable[[str], object]:
    """For `ignore`, whose names match as those of `layout` do."""

    def in_any_case(name: str) -> str:
        letters = (
            f"[{one}{one.swapcase()}]" if one.isalpha() and len(one.swapcase()) == 1 else one for one in name
        )
        return name if re.search(r"[*?\[\\]", name) else "".join(letters)

    spelled = ("/".join(map(in_any_case, normalize("NFC", pattern).split("/"))) for pattern in patterns)
    matches = gitignore_matcher(tuple(spelled))
    return lambda path: matches(normalize("NFC", path))


@lru_cache(maxsize=256)
def gitignore_matcher(patterns: tuple[str, ...]) -> Callable[[str], object]:
    """Whether a path matches. Lists of plain names and endings, which most are, become one expression."""
    plain = [match for pattern in patterns if (match := _PLAIN.fullmatch(pattern))]
    if len(plain) == len(patterns):
        if all(star and not folder for star, _, folder in (match.groups() for match in plain)):
            endings = tuple(match[2] for match in plain)
            return lambda path: path.endswith(endings)
        choices = (
            ("" if match[1] else "(?<![^/])") + re.escape(match[2]) + ("/" if match[3] else "(?![^/])")
            for match in plain
        )
        return re.compile("|".join(choices)).search
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns).match_file
