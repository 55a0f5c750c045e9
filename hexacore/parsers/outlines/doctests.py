"""Examples in documentation that are written as a session at a prompt."""

import re
from collections.abc import Iterator

from hexacore.parsers.outlines.outline import SKIP, Assertion, Case, Mark, digest

_WORD = re.compile(r"\w+|\S")


def line_words(code: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(code.replace("'", '"')))


def session(first_line: int, documentation: str, prompt: str) -> Iterator[Case]:
    """One case for the text, with an assertion for each example that shows a result."""
    lines = re.sub(r"""("{3}|'{3})\s*$""", "", documentation).splitlines()
    examples: list[tuple[int, list[str]]] = []
    is_open = False
    for number, line in enumerate(lines, first_line):
        line = re.sub(r"""^\s*[a-zA-Z~]{0,2}(?:"{3}|'{3})""", "", line).strip()
        if re.match(prompt, line):
            examples.append((number, [line]))
            is_open = True
        elif is_open := is_open and bool(line) and not line.startswith("```"):
            examples[-1][1].append(line)
    if not examples:
        return
    marks = [
        Mark(SKIP, number, "doctest: +SKIP", "always")
        for number, example in examples
        if re.search(r"doctest:.*\+SKIP", example[0])
    ]
    code = [
        (number, [re.sub(r"#\s*doctest:\s*\+SKIP", "", one) for one in example])
        for number, example in examples
    ]
    assertions = [
        Assertion(number, line_words(" ".join(example)))
        for number, example in code
        if not example[-1].startswith("...") and len(example) > 1
    ]
    body = digest(word for _, example in code for word in line_words(" ".join(example)))
    start = examples[0][0]
    yield Case(
        "doctest", "", start, first_line + len(lines), True, body, False, tuple(assertions), tuple(marks)
    )
