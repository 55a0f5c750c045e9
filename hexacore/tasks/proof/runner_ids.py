"""Connects the ids that runners give their tests with the tests' names and files in the source."""

import re
from collections.abc import Collection, Iterable

# A title's parts that the runner fills in: `%s`, `$name`, `${…}`, `#{…}` and `{…}`.
_PLACEHOLDER = re.compile(r"%[\w#%]|[$#]?\{[^}]*\}|\$[\w.#]+|\\.")
# An id starts `container::` or `file.suffix > `, whichever comes first: a title may hold either.
_CONTAINER = re.compile(r"^(.*?)(?:::|(?<=[.][a-z]{2}) > |(?<=[.][a-z]{3}) > )")
_PARAMETERS = re.compile(r"[\[(/ ]")


def container_of(test_id: str) -> str:
    """Return the file, package, binary or class that an id starts with. Empty if it has none."""
    match = _CONTAINER.match(test_id)
    return match[1] if match else ""


def function_of(test_id: str) -> str:
    """Return the name of the function behind an id such as `pkg::TestSum/empty` or `Sums.Adds(a: 1)`."""
    name = _PARAMETERS.split(_without_container(test_id))[0]
    return next(reversed(re.findall(r"\w+", name)), "")


def has_fixed_name(name: str) -> bool:
    """Return whether a test's name has words of its own, by which its id can be recognised."""
    return bool(_words(_PLACEHOLDER.sub(" ", name)))


def is_named(test_id: str, name: str) -> bool:
    """Return whether an id can be that of a test with this name: it has the name's words, in order."""
    wanted, words = _words(_PLACEHOLDER.sub(" ", name)), iter(_words(_without_container(test_id)))
    return bool(wanted) and all(word in words for word in wanted)


def ids_of(path: str, name: str, test_ids: Collection[str]) -> list[str]:
    """Return the ids of one test in a file. It has several if it runs with several parameters."""
    named = [test_id for test_id in test_ids if is_named(test_id, name)]
    # Where ids start with no file, or the test is shared and runs under other files, the name must do.
    here = [test_id for test_id in named if container_of(test_id) == path]
    is_listed = any(container_of(test_id) == path for test_id in test_ids)
    return here if is_listed else named


def name_some(test_ids: Iterable[str]) -> str:
    """Return the first of some tests and a count of the others, as the subject of a message."""
    first, *others = sorted(test_ids)
    return f"`{first[:200]}`" + (f" (and {len(others)} more)" if others else "")


def _without_container(test_id: str) -> str:
    return _CONTAINER.sub("", test_id)


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)
