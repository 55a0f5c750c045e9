"""Reads examples in documentation that are written as a session at a prompt."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hexacore.parsers.outlines.outline import ALWAYS, DOCTEST, Assertion, Case, Mark, digest, split_words


class SkipDirective(NamedTuple):
    """How an example says that it must not run."""

    name: str
    pattern: str
    """Matches the first line of a skipped example."""
    comment: str
    """The part of a line that does nothing but skip, and so is not compared as code."""


def read_session(first_line: int, text: str, prompt: str, skip: SkipDirective | None) -> Iterator[Case]:
    """Yield one case if the text has examples, with an assertion for each example that shows a result."""
    lines = re.sub(r"""("{3}|'{3})\s*$""", "", text).splitlines()
    examples = _examples(first_line, lines, prompt)
    marks, assertions = [], []
    body: list[str] = []
    for number, example in examples.items():
        if skip and re.search(skip.pattern, example[0]):
            marks.append(Mark("skip", number, skip.name, ALWAYS))
        code = [re.sub(skip.comment, "", line) for line in example] if skip else example
        words = split_words(" ".join(code))
        body += words
        if len(code) > 1 and not code[-1].startswith("..."):
            assertions.append(Assertion(number, words))
    if examples:
        start, end = min(examples), first_line + len(lines)
        yield Case(DOCTEST, "", start, end, True, digest(body), False, tuple(assertions), tuple(marks))


def _examples(first_line: int, lines: list[str], prompt: str) -> dict[int, list[str]]:
    """Return the lines of each example, from its prompt to its result, by the number of the first."""
    examples: dict[int, list[str]] = {}
    current = None
    for number, line in enumerate(lines, first_line):
        line = re.sub(r"""^\s*[a-zA-Z~]{0,2}(?:"{3}|'{3})""", "", line).strip()
        if re.match(prompt, line):
            current = examples[number] = [line]
        elif current and line and not line.startswith("```"):
            current.append(line)
        else:
            current = None
    return examples
