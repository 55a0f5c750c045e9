"""How many of a file's questions find their section among the top three."""

import csv
from pathlib import Path

from hexacore.memory.search.query import search


def misses(workspace, file_name, language):
    """The questions that don't, with what they found, and the number of all."""
    lines = Path(__file__).with_name(file_name).read_text(encoding="utf-8").splitlines()
    rows = [row for row in csv.reader(lines[1:], delimiter="\t") if row[0] == language]
    missed = {}
    for _, stack, question, *right in rows:
        headings = [snippet.heading for snippet in search(workspace, question, 3, {stack}).snippets]
        if not any(heading.startswith(tuple(right)) for heading in headings):
            missed[question] = headings
    return missed, len(rows)
