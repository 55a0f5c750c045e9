"""Finds the names that code declares, and their parameters, by the habits that most languages share."""

import re
from collections import defaultdict

from hexacore.parsers.outlines.outline import items, split_words

_DECLARED = re.compile(
    r"\b(?:defp?|defmodule|func(?: \([^()\n]*\))?|fn|function|class|module|struct|enum|type|interface"
    r"|trait|record|const|package|mod|attr_reader|attr_accessor) +(?:self\.|:)?([A-Za-z_][\w.]*[?!]?)"
    r"|^[ \t]*(?!return|throw|await|new|else)(?:[\w<>?\[\],]+ ){1,6}(\w+)"
    r"(?=\([^\n;]*$|\(.*=>| *\{ *get| *=>)"
    r"|^[ \t]+(?:pub |readonly )?(\w+)(?=\??: [\w<\[&]|\(.*\).*\{$|[ \t]+[\w\[\]*.]+(?: +`.*)?$)"
    r"|^[ \t]*([A-Z][A-Z\d_]+)(?= *(?::.*)?=[^=])",
    re.MULTILINE,
)
_TYPE = re.compile(r"\b(?:class|struct|record) +(\w+)")
_CONSTRUCTORS = frozenset({"__init__", "initialize", "constructor", "__construct"})
_LONGEST_LINE, _LONGEST_SIGNATURE = 300, 1500


def declared_names(text: str) -> set[str]:
    """Return the functions, types, modules, fields and constants that a text seems to declare."""
    matches = _DECLARED.finditer(_without_long_lines(text))
    return {part for match in matches for part in match[match.lastindex or 0].split(".")}


def parameter_counts(text: str) -> dict[str, list[int]]:
    """Return how many parameters each declaration of a name has. A constructor has the names that call it."""
    text = _without_long_lines(text)
    counts = defaultdict(list)
    for match in _DECLARED.finditer(text):
        name, rest = match[match.lastindex or 0], text[match.end() : match.end() + _LONGEST_SIGNATURE]
        # A bare call at the start of a line looks like a method with a return type.
        if re.match(r"\s*(?:if|for|while|assert|raise|yield|with|defer|go)\b", match[0]):
            continue
        opening = re.match(r"(?:<[^()\n]*>|\[[^()\n]*\])?(?: *= *(?:async *)?)?\(", rest)
        count = _count(rest[opening.end() - 1 :]) if opening else 0
        names = ["new", *_TYPE.findall(text, 0, match.start())[-1:]] if name in _CONSTRUCTORS else [name]
        for called_as in names:
            counts[called_as].append(count)
    return counts


def _count(signature: str) -> int:
    without_type_arguments = re.sub(r"<[\w\s,?\[\].:&']*>", "", signature)
    # Named parameters may be grouped in braces.
    words = [word for word in split_words(without_type_arguments) if word not in "{}"]
    return len(items(tuple(words)))


def _without_long_lines(text: str) -> str:
    return "\n".join(line[:_LONGEST_LINE] for line in text.split("\n"))
