"""The documents that the search reads: bundled rules, the project's rules, its decisions and its lessons."""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import PurePosixPath
from typing import Literal

from hexacore.memory.decisions import DecisionFile
from hexacore.memory.front_matter import items_of, read_fields, refuse_newer, stacks_named
from hexacore.memory.json_records import FORMAT, MARKDOWN
from hexacore.models.lessons import ANY_STACK
from hexacore.parsers.markdown import MarkdownSection, normalised, sections, split_front_matter
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import Records, read_folder
from hexacore.workspace.stacks import PACKAGE_DIR

RULES_FOLDER = f"{STATE_DIR}/rules"
MAX_SNIPPET_CHARS = 2_000
DocumentSource = Literal["bundled", "project", "decision", "lesson"]


@dataclass(frozen=True)
class SearchDocument:
    name: str
    source: DocumentSource
    text: str
    stacks: frozenset[str] = frozenset()
    """The stacks that it is about. Empty if it is for all."""
    tags: str = ""
    title: str | None = None
    """In place of the text's own."""
    not_in_force: str | None = None
    """Why a decision is not in force, such as `superseded by ADR-0004`."""

    @cached_property
    def sections(self) -> list[MarkdownSection]:
        """Its sections. A short decision or lesson is one: its problem is no use without its answer."""
        body = split_front_matter(self.text)[1]
        found = sections(body, PurePosixPath(self.name).stem)
        if self.source in ("bundled", "project") or not found:
            return found
        title = self.title or found[0].title
        if len(body) <= MAX_SNIPPET_CHARS:
            return [MarkdownSection(title, title, re.sub(r"\A\s*# .*", "", body).strip())]
        return [
            MarkdownSection(
                title, title if part.heading == part.title else f"{title}: {part.heading}", part.content
            )
            for part in found
        ]


@cache
def bundled_rules() -> list[SearchDocument]:
    paths = sorted((PACKAGE_DIR / "rules").glob("*.md"))
    return [_parse("bundled", path.name, read_text(path)) for path in paths]


def project_rules(workspace: Workspace) -> Records[SearchDocument]:
    return read_folder(workspace.root, RULES_FOLDER, MARKDOWN, _parse, "project")


def lessons(workspace: Workspace) -> Records[SearchDocument]:
    return read_folder(workspace.root, f"{STATE_DIR}/skills", MARKDOWN, _parse, "lesson")


def decision_document(file: DecisionFile) -> SearchDocument:
    decision = file.decision
    not_in_force = decision.status if decision.status in ("superseded", "deprecated", "rejected") else None
    return SearchDocument(
        decision.file,
        "decision",
        file.text,
        title=decision.title if decision.number is None else f"{decision.id}: {decision.title}",
        not_in_force=f"superseded by {decision.superseded_by}" if decision.superseded_by else not_in_force,
    )


def _parse(source: DocumentSource, name: str, text: str) -> SearchDocument:
    text = normalised(name, text)
    fields = read_fields(name, split_front_matter(text)[0], only=("format", "stack", "stacks", "tags"))
    if source == "lesson":
        refuse_newer(name, fields, FORMAT)
    stacks = frozenset(stacks_named(name, fields)) - {ANY_STACK}
    return SearchDocument(name, source, text, stacks, " ".join(items_of(name, fields, "tags")))
