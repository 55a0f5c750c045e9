"""Looks up what a rule needs from outside the change: unchanged tests, and the base's code and docs."""

import re
from collections.abc import Collection, Iterator

from hexacore.judge.changed_file import ChangedFile, FileVersion, read_outlines
from hexacore.judge.file_kind import kind_of, language_of
from hexacore.judge.judged_change import JudgedChange

_MOST_FILES = 30


def unchanged_tests(change: JudgedChange, needles: Collection[str]) -> list[ChangedFile]:
    """Return the unchanged tests and helpers that hold the most of these texts, outlined.

    Both sides of each file are the same.
    """
    changed = {file.path for file in change.files}
    scored = [
        (score, path, text)
        for path, text in (change.project.test_texts() if needles else ())
        if path not in changed and language_of(path) and (score := sum(needle in text for needle in needles))
    ]
    files = []
    for _, path, text in sorted(scored, reverse=True)[:_MOST_FILES]:
        version = FileVersion(text.encode(), is_code=True)
        files.append(ChangedFile(path, kind_of(change.project, path), version, version))
    read_outlines(change.context, files)
    return files


def product_texts(change: JudgedChange, pattern: str) -> Iterator[tuple[str, str]]:
    """Yield the path and text of each source file and document of the base in which a pattern is found.

    The tests inside a changed source file are left out.
    """
    project, changed = change.project, {file.path: file for file in change.code}
    for path, text in project.base_texts(_may_be_code_or_docs):
        if re.search(pattern, text) and kind_of(project, path) in ("source", "docs"):
            yield path, _without_tests(changed[path].before) if path in changed else text


def _may_be_code_or_docs(path: str) -> bool:
    return bool(language_of(path) or re.search(r"(?i)\.(?:mdx?|markdown|rst|adoc|txt)$|readme$", path))


def _without_tests(version: FileVersion) -> str:
    in_tests = {line for case in version.outline.cases for line in range(case.line, case.end + 1)}
    return "\n".join(line for number, line in enumerate(version.lines, 1) if number not in in_tests)
