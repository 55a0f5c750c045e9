"""Reading the front matter and sections of Markdown, and putting any text into Markdown safely."""

import re
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING
from unicodedata import normalize

from hexacore.models.errors import HexaCoreError

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

MAX_LINES = 50_000
_FRONT_MATTER = re.compile(r"\ufeff?---[ \t]*\r?\n(.*?)^---[ \t]*(?:\r?\n|\Z)", re.DOTALL | re.MULTILINE)
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_HARD_BLANK_IN_HEADING = re.compile(r"(?m)^( {0,3}#{1,6})\xa0")


@dataclass(frozen=True)
class MarkdownSection:
    title: str
    """Of the whole document."""
    heading: str
    content: str


def normalised(name: str, text: str) -> str:
    """Return a rule, lesson or decision without what differs only by the editor or keyboard that typed it."""
    if text.count("\n") > MAX_LINES:
        raise HexaCoreError(f"{name} is over the limit of {MAX_LINES:,} lines; split it.")
    if not text.isascii():
        text = _HARD_BLANK_IN_HEADING.sub(r"\1 ", normalize("NFC", text))
    # Blank lines before the front matter go inside it, which keeps the numbers of its lines.
    start = re.match(r"(\s*\n)(---[ \t]*\n)", text)
    return start[2] + "\n" * start[1].count("\n") + text[start.end() :] if start else text


def split_front_matter(text: str) -> tuple[str, str]:
    """Return the YAML, after a blank line that keeps its line numbers right, and the rest."""
    match = _FRONT_MATTER.match(text)
    return (f"\n{match[1]}", text[match.end() :]) if match else ("", text)


def lines_of(text: str) -> list[str]:
    """Return the lines with their ends. Unlike `str.splitlines`, this counts lines as Markdown does."""
    return re.findall(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+", text)


def blocks(text: str) -> list["Token"]:
    return _block_parser().parse(text)


@cache
def _block_parser() -> "MarkdownIt":
    """Load the parser on first use, since a red run reads lessons without it."""
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable("inline")


def sections(body: str, fallback_title: str) -> list[MarkdownSection]:
    """Return the text under each heading. A heading with no text and no subheadings is a section too."""
    lines, headings = lines_of(body), _headings(body)
    title = headings[0][2] if headings and headings[0][1] == "h1" else fallback_title
    starts = [([0, 0], "h0", title), *headings]
    found = []
    for (span, tag, heading), (next_span, next_tag, _) in zip(
        starts, [*headings, ([len(lines)], "h0", "")], strict=True
    ):
        content = "".join(lines[span[1] : next_span[0]]).strip()
        if content or (tag != "h0" and next_tag <= tag):
            found.append(MarkdownSection(title, heading, content))
    return found


def _headings(body: str) -> list[tuple[list[int], str, str]]:
    """Return the span of lines, the tag and the text of each heading that is in no quote or list."""
    return [
        (token.map, token.tag, following.content)
        for token, following in pairwise(blocks(body))
        if token.type == "heading_open" and token.level == 0 and token.map
    ]


def one_line(text: str) -> str:
    """Return the text without line breaks or control characters."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def escaped(text: str) -> str:
    """Return the text on one line, escaped so that a heading or a link shows it as it was typed."""
    return re.sub(r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)|#$", r"\\\g<0>", one_line(text))


def contained(text: str) -> str:
    """Return Markdown that stays inside its section: quoted, if it would open or swallow another."""
    text = re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", "\n".join(map(str.rstrip, lines_of(text)))).strip()
    tokens = blocks(f"{text}\n\n# end")
    tops = [token for token in tokens if token.type == "heading_open" and token.tag in ("h1", "h2")]
    if (
        len(tops) == 1
        and tops[0].map == [text.count("\n") + 2, text.count("\n") + 3]
        and "<<<<<<< " not in text
    ):
        return text
    return "\n".join(f"> {line}".rstrip() for line in text.split("\n"))


def fenced(text: str, language: str = "") -> str:
    """Return the text as a code block whose fence nothing in the text can close."""
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"
