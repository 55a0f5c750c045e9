"""Telling which identifiers in a slice belong to other code, so that a clone leaves them unrenamed.

In a slice `posts`, `Post` is renamed, but `router.post(…)` and the application's name `post_office` are not.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import product

from hexacore.audit.graph import ImportGraph
from hexacore.languages import all_languages
from hexacore.languages.base.codebase import ancestors, join, parent
from hexacore.languages.base.renaming import Renaming
from hexacore.tasks.scaffold.clone.original import OriginalSlice, import_targets, leads_into
from hexacore.tasks.scaffold.clone.spellings import Occurrence, Spellings, words_of
from hexacore.tasks.scaffold.names import folded

# Names from HTTP and SQL, which code in any language has.
_COMMON_IDIOMS = (
    r"(?i:\b(?:etag|user[-_]?agent|content[-_]?(?:type|length)|(?:then|order|group)[-_ ]?by\w*)\b)",
    r"(?i:\b(?:primary|foreign)[-_ ]key\b|\bstatus_?code\b)",
    r"\bPOST\b(?!_)",
    r"\b(?:req|request|ctx)(?:\.|->)(?:user|session|files?)\b",
    r"""\bmethod["']?\s*[:=]\s*["']post["']""",
    r"\bhttps?://(?!localhost|127\.|test)[\w.-]+",
)
_RECEIVER = re.compile(r"(\w+)?(?:(?:\.|->|::|\\)\w+)*(?<!\.\.)(?:\.|->|::|\\)\Z")
_CALLABLE = re.compile(r"[?!]?\s*(?:<[^<>\n]*>)?\(|\??\s*[:=]\s*(?:async\b|function\b|\(|\w+\.fn\b|\w+ =>)")
_SEPARATOR = r"(?:[./\\]|::)"


def idiom_spans(text: str, renaming: Renaming) -> list[tuple[int, int]]:
    """Return where a text has well-known names that no import shows, such as `POST` or `order_by`."""
    return [
        found.span(found.lastindex or 0)
        for idiom in (*_COMMON_IDIOMS, *renaming.idioms)
        for found in re.finditer(idiom, text, re.MULTILINE)
    ]


@dataclass
class _FileImports:
    kept_spans: list[tuple[int, int]]
    """Idioms, and the words of imports of other code."""
    own_spans: list[tuple[int, int]] = field(default_factory=list)
    """The imports of the slice's own files."""
    libraries: set[str] = field(default_factory=set)
    """Names that come from outside the workspace."""
    neighbours: set[str] = field(default_factory=set)
    """Names that come from the workspace's other files."""


class ForeignNames:
    """Decides which occurrences of the old name stay. `texts` are the slice's files; `read` gives others."""

    def __init__(
        self,
        graph: ImportGraph,
        original: OriginalSlice,
        spellings: Spellings,
        texts: Mapping[str, tuple[str, Renaming]],
        read: Callable[[str], str],
    ) -> None:
        self._graph, self._original, self._spellings = graph, original, spellings
        self._texts, self._read = texts, read
        self.kept: dict[str, None] = {}
        """The identifiers that `keeps` has kept so far, in order, apart from the application's name."""
        self._own_parts = {_letters(stem) for path in original.files for stem in _stems(path)}
        self._declared = {name for text, _ in texts.values() for name in _declared_in(text)}
        self._own_path = re.compile("|".join(map(_qualified_name, original.anchors)), re.IGNORECASE)
        self._host_patterns = list(map(self._host_pattern, filter(spellings.occurs_in, self._host_names())))
        self._declared_outside = self._names_of_imported_code() - self._declared
        self._imports = {path: self._read_imports(path) for path in texts}
        # The identifiers that the slice uses other than as members, and those of them that are functions.
        self._unqualified: set[str] = set()
        self._callables: set[str] = set()
        for path in texts:
            self._collect_unqualified(path)

    def keeps(self, path: str, occurrence: Occurrence) -> bool:
        """Return whether an occurrence in one of the slice's files must keep the old name."""
        if self.is_in_host_name(self._texts[path][0], occurrence):
            return True
        if is_foreign := self._is_foreign(path, occurrence):
            self.kept[occurrence.token] = None
        return is_foreign

    def is_in_host_name(self, text: str, occurrence: Occurrence) -> bool:
        """Return whether an occurrence is part of the application's name, as the first in todo_app.todos."""
        offset = max(0, occurrence.start - 200)
        return any(
            found.start() <= occurrence.start - offset < found.end()
            for pattern in self._host_patterns
            for found in pattern.finditer(text[offset : occurrence.end + 200])
        )

    def _is_foreign(self, path: str, occurrence: Occurrence) -> bool:
        (text, renaming), imports = self._texts[path], self._imports[path]
        if occurrence.starts_in(imports.kept_spans):
            return True
        if occurrence.starts_in(imports.own_spans) or _is_prose(text, occurrence):
            return False
        if not self._declared_outside.isdisjoint([occurrence.token, _hyphenated(text, occurrence)]):
            return True
        if receiver := _receiver(text, occurrence):
            return self._is_foreign_member(text, occurrence, receiver[1], imports)
        if text[occurrence.token_start - 1 : occurrence.token_start] in ("'", '"', "/"):
            return False
        if occurrence.token in imports.libraries:
            return not _shadows_a_function(text, occurrence)
        is_borrowed = occurrence.token in imports.neighbours or occurrence.token in renaming.builtins
        return is_borrowed and not self._is_own(occurrence.token)

    def _is_foreign_member(
        self, text: str, occurrence: Occurrence, root: str | None, imports: _FileImports
    ) -> bool:
        """Decide on `root.….token`."""
        token = occurrence.token
        if root in imports.libraries or (root in imports.neighbours and not self._is_own(token)):
            return True
        is_call = re.match(r"(?:<[^<>\n]*>)?\(", text[occurrence.token_end :][:80])
        if token in self._callables or not is_call:
            return False
        # A method that the slice does not define is someone else's: router.post(…), now.Hour().
        if token not in self._declared:
            return token.islower() or token not in self._unqualified
        return not token.islower() and not self._is_called_on_a_module(text, occurrence, root, imports)

    def _is_called_on_a_module(
        self, text: str, occurrence: Occurrence, root: str | None, imports: _FileImports
    ) -> bool:
        """Return whether a member's owner is a module, a type or `self`, and not some other value."""
        start = occurrence.token_start
        owner = re.findall(r"(\w*)\W{1,2}\Z", text[max(0, start - 80) : start])[-1]
        imported = {word for first, end in imports.own_spans for word in re.findall(r"\w+", text[first:end])}
        is_module = owner in imported or _letters(owner) in self._own_parts or owner[:1].isupper()
        return (is_module or root in ("self", "this")) and not text.startswith(")", start - 2)

    def _is_own(self, token: str) -> bool:
        return token in self._declared or _letters(token) in self._own_parts

    def _collect_unqualified(self, path: str) -> None:
        text = self._texts[path][0]
        for occurrence in self._spellings.find(text):
            is_assigned = re.match(r"\s*=[^=]", text[occurrence.token_end :][:9])
            is_member = _receiver(text, occurrence) and not is_assigned
            if not is_member and not occurrence.starts_in(self._imports[path].kept_spans):
                self._unqualified.add(occurrence.token)
                if _CALLABLE.match(text, occurrence.token_end):
                    self._callables.add(occurrence.token)

    def _read_imports(self, path: str) -> _FileImports:
        text, renaming = self._texts[path]
        imports = _FileImports(idiom_spans(text, renaming))
        end = next(re.finditer(renaming.imports_end, text, re.MULTILINE)).start()
        for statement in re.finditer(renaming.imports, text[:end], re.MULTILINE):
            targets, is_unresolved = self._resolve(path, statement)
            if self._is_own_import(statement[0], renaming, targets, is_unresolved=is_unresolved):
                imports.own_spans.append(statement.span())
                continue
            names = set(re.findall(renaming.imported_names, statement[0]))
            (imports.neighbours if targets else imports.libraries).update(names)
            # An index file hands the slice's own parts back to it, and will need a twin of each.
            handed_back = set(filter(self._is_own, names)) if targets else set()
            for word in re.finditer(r"\w+", statement[0]):
                if word[0] not in handed_back:
                    offset = statement.start()
                    imports.kept_spans.append((offset + word.start(), offset + word.end()))
        return imports

    def _resolve(self, path: str, statement: re.Match[str]) -> tuple[list[str], bool]:
        """Return an import's targets in the workspace, and whether the audit failed to resolve it."""
        if (report := self._graph.reports.get(path)) is None:
            return [], True
        first = statement.string.count("\n", 0, statement.start()) + 1
        lines = range(first, first + statement[0].count("\n") + 1)
        targets = [edge.target for edge in report.edges if edge.line in lines]
        return targets, any(line in lines for line, _ in report.unresolved)

    def _is_own_import(
        self, statement: str, renaming: Renaming, targets: list[str], *, is_unresolved: bool
    ) -> bool:
        if targets:
            return any(leads_into(target, self._original.files) for target in targets)
        if re.search(renaming.relative_import, statement):
            return True
        # A namespace leads to no file, but names one of the slice's folders together with its parent.
        found = self._own_path.search(statement)
        return bool(found and (is_unresolved or re.search(_SEPARATOR, found[0])))

    def _names_of_imported_code(self) -> set[str]:
        """Return the names of the outside files that the slice imports, and those that they declare."""
        names = set()
        for target in self._outside_targets():
            names |= {stem for stem in _stems(target.rstrip("/")) if _letters(stem) not in self._own_parts}
            # A plain `tag` in another file says nothing of the slice's own variables.
            names |= {name for name in self._declared_at(target) if not (name.isalpha() and name.islower())}
        return {name for name in names if not (name.islower() and self._spellings.is_name(name))}

    def _outside_targets(self) -> set[str]:
        targets = {target for path in self._original.files for target in import_targets(self._graph, path)}
        for path, (_, renaming) in self._texts.items():
            if renaming.implicit_import:
                files = {join(folder, renaming.implicit_import) for folder in ancestors(path)}
                targets |= files & self._graph.inventory.sources.keys()
        return {target for target in targets if not leads_into(target, self._original.files)}

    def _declared_at(self, target: str) -> set[str]:
        files = [target]
        if target.endswith("/"):
            files = [path for path in self._graph.inventory.sources if parent(path) == target[:-1]]
        return {name for file in files for name in _declared_in(self._read(file))}

    def _host_names(self) -> set[str]:
        """Return what the application may be called, by the folders and the manifests above the slice."""
        folders = {folder for anchor in self._original.anchors for folder in ancestors(anchor)}
        names = {part for folder in folders for part in re.split(r"[/.]", folder)}
        for renaming in (language.renaming for language in all_languages().values()):
            for (manifest, find_names), folder in product(renaming.project_names.items(), folders):
                names.update(find_names(self._read(join(folder, manifest)))[:9])
            files = self._graph.inventory.files
            names |= {_stems(path)[-1] for path in files if path.endswith(renaming.project_suffixes)}
        return names

    def _host_pattern(self, name: str) -> re.Pattern[str]:
        """Return a pattern for one of the application's names, where it can't be the slice's."""
        if "/" in name:
            return re.compile(re.escape(name))
        if self._spellings.is_name(name):
            parts = {part for anchor in self._original.anchors for part in anchor.split("/")}
            following = "|".join(map(_loosely, parts))
            return re.compile(rf"(?<![\w./\\]){_loosely(name)}(?={_SEPARATOR}(?:{following})\b)", re.I)
        if _letters(name) in map(_letters, self._declared) and _letters(name) in self._own_parts:
            return re.compile(rf"(?<![\w.]){_loosely(name)}(?={_SEPARATOR}[\w-]+{_SEPARATOR})", re.I)
        return re.compile(rf"\b{_loosely(name)}(?:_?web)?\b", re.I)


@cache
def _declaration() -> re.Pattern[str]:
    """Return the pattern of a name after a declaring keyword, or before `=` at the top level."""
    keywords = {word for language in all_languages().values() for word in language.renaming.declarators}
    return re.compile(
        rf"\b(?:{'|'.join(sorted(keywords))})[ \t]+(?:\([^()]*\)\s*)?(?:[\w]+(?:\.|::|\\))*(\w+)"
        r"|^(?:export[ \t]+|pub\S*[ \t]+)?(?:(?:const|let|var|final)[ \t]+)?(\w+)[ \t]*(?::[^=\n]+)?=",
        re.MULTILINE,
    )


def _declared_in(text: str) -> set[str]:
    return {found[1] or found[2] for found in _declaration().finditer(text)}


def _receiver(text: str, occurrence: Occurrence) -> re.Match[str] | None:
    """Match the `a.b.` that an identifier is a member of. Group 1 is its first name."""
    return _RECEIVER.search(text[max(0, occurrence.token_start - 120) : occurrence.token_start])


def _shadows_a_function(text: str, occurrence: Occurrence) -> bool:
    """Return whether this is a variable `post` in a file that also calls a library's `post(…)`."""
    is_call = text.startswith("(", occurrence.token_end)
    return not is_call and occurrence.token.islower() and f"{occurrence.token}(" in text


def _is_prose(text: str, occurrence: Occurrence) -> bool:
    """Return whether this is a word among others in a string, or on a line of markup's text."""
    before = text[max(0, occurrence.start - 200) : occurrence.start].rpartition("\n")[2]
    after = text[occurrence.end : occurrence.end + 200].partition("\n")[0]
    is_among_words = re.search(r"[A-Za-z] $", before) or re.match(r" [A-Za-z]", after)
    if occurrence.token != occurrence.text or not is_among_words:
        return False
    is_quoted = any(before.count(quote) % 2 for quote in "\"'")
    return is_quoted or bool(re.fullmatch(r"\s*[A-Z][a-z]+ ", before) and not after.strip())


def _hyphenated(text: str, occurrence: Occurrence) -> str:
    """Return the whole kebab-case name around an occurrence."""
    before = re.split(r"[^\w-]", text[max(0, occurrence.start - 60) : occurrence.start])[-1]
    return before + re.split(r"[^\w-]", text[occurrence.start : occurrence.end + 60])[0]


def _stems(path: str) -> list[str]:
    """Return a path's folder names, and its file name without the suffix."""
    *folders, name = path.split("/")
    return [*folders, name.rpartition(".")[0] or name]


def _letters(text: str) -> str:
    return folded(text.replace(".", ""))


def _loosely(name: str) -> str:
    """Return a pattern for a name, whatever joins its words."""
    return "[-_.]?".join(words_of(name)) or re.escape(name)


def _qualified_name(anchor: str) -> str:
    """Return a pattern for the last two parts of a path, as an import would write them."""
    return _SEPARATOR.join(map(_loosely, anchor.split("/")[-2:])) + r"\b"
