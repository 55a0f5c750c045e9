"""The names in a slice's code that belong to others, and that a copy must therefore leave as they are."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field

from hexacore.audit.graph import ImportGraph
from hexacore.languages.base.codebase import ancestors, join, parent
from hexacore.tasks.scaffold.clone.dialects import Dialect, idiom_spans
from hexacore.tasks.scaffold.clone.original import Original, leads_into
from hexacore.tasks.scaffold.clone.spellings import Occurrence, Spellings, words_of
from hexacore.tasks.scaffold.names import folded

_DECLARATION = re.compile(
    r"\b(?:class|record|struct|interface|enum|trait|type|typedef|mixin|module|defmodule|namespace|def|defp|fn"
    r"|func|function|static)[ \t]+(?:\([^()]*\)\s*)?(?:[\w]+(?:\.|::|\\))*(\w+)"
    r"|^(?:export[ \t]+|pub\S*[ \t]+)?(?:(?:const|let|var|final)[ \t]+)?(\w+)[ \t]*(?::[^=\n]+)?=",
    re.MULTILINE,
)
_CHAIN = re.compile(r"(\w+)?(?:(?:\.|->|::|\\)\w+)*(?<!\.\.)(?:\.|->|::|\\)\Z")
_CALLABLE = re.compile(r"[?!]?\s*(?:<[^<>\n]*>)?\(|\??\s*[:=]\s*(?:async\b|function\b|\(|\w+\.fn\b|\w+ =>)")
_PROJECT_NAMES = {
    "go.mod": r"^module\s+\"?([^\s\"]+)",
    "pubspec.yaml": r"^name:\s*['\"]?(\w+)",
    "package.json": r'^\s*"name":\s*"([^"]+)"',
    "composer.json": r'"(\w+)(?:\\\\\w+)*\\\\"\s*:',
    "Cargo.toml": r'^name\s*=\s*"([^"]+)"',
    "mix.exs": r"^defmodule (\w+)",
}
_SEPARATOR = r"(?:[./\\]|::)"


@dataclass
class _Imports:
    own: list[tuple[int, int]] = field(default_factory=list)
    kept: list[tuple[int, int]] = field(default_factory=list)
    libraries: set[str] = field(default_factory=set)
    neighbours: set[str] = field(default_factory=set)
    """Names that come from the workspace's other files."""


class Foreign:
    def __init__(
        self,
        survey: ImportGraph,
        original: Original,
        spellings: Spellings,
        texts: Mapping[str, tuple[str, Dialect]],
        read: Callable[[str], str],
    ) -> None:
        self._survey, self._spellings, self._texts = survey, spellings, texts
        self._files = original.files
        self._own_parts = {_letters(stem) for path in self._files for stem in _stems(path)}
        self._declared = {name for text, _ in texts.values() for name in _declared_in(text)}
        pairs = (anchor.split("/")[-2:] for anchor in original.anchors)
        self._own_path = re.compile(
            "|".join(_SEPARATOR.join(map(_loosely, one)) + r"\b" for one in pairs), re.I
        )
        self._host = list(self._host_names(original, read))
        self._outside = self._declared_outside(read) - self._declared
        self._imports = {path: self._read_imports(path, *texts[path]) for path in texts}
        self._plain: set[str] = set()
        self._callables: set[str] = set()
        for path, (text, _) in texts.items():
            kept = self._imports[path].kept
            for one in spellings.find(text):
                is_member = _chain(text, one) and not re.match(r"\s*=[^=]", text[one.token_end :][:9])
                if not is_member and not _inside(one, kept):
                    self._plain.add(one.token)
                    if _CALLABLE.match(text, one.token_end):
                        self._callables.add(one.token)

    def is_hosts(self, text: str, one: Occurrence) -> bool:
        """Part of the application's own name, as in todo_app.todos."""
        start = max(0, one.start - 200)
        return any(
            _inside(one, [(start + found.start(), start + found.end())])
            for pattern in self._host
            for found in pattern.finditer(text[start : one.end + 200])
        )

    def keeps(self, path: str, one: Occurrence) -> bool:
        text, dialect = self._texts[path]
        imports, token = self._imports[path], one.token
        if _inside(one, imports.kept) or self.is_hosts(text, one):
            return True
        if _inside(one, imports.own) or _is_prose(text, one):
            return False
        if token in self._outside or _hyphenated(text, one) in self._outside:
            return True
        if chain := _chain(text, one):
            return self._keeps_member(text, one, chain[1], imports)
        if text[one.token_start - 1 : one.token_start] in ("'", '"', "/"):
            return False
        is_borrowed = token in imports.neighbours or token in dialect.builtins
        is_call = text.startswith("(", one.token_end)
        if token in imports.libraries:
            # axum's `post(…)` leaves a variable `post` free to be the slice's own.
            return is_call or not token.islower() or f"{token}(" not in text
        return is_borrowed and not self._is_own(token)

    def _keeps_member(self, text: str, one: Occurrence, root: str | None, imports: _Imports) -> bool:
        if root in imports.libraries or (root in imports.neighbours and not self._is_own(one.token)):
            return True
        token = one.token
        if token in self._callables or not re.match(r"(?:<[^<>\n]*>)?\(", text[one.token_end :][:80]):
            return False
        # A method that the slice does not define is someone else's: router.post(…), now.Hour().
        if token in self._declared:
            holder = re.findall(r"(\w*)\W{1,2}\Z", text[max(0, one.token_start - 80) : one.token_start])[-1]
            imported = {word for start, end in imports.own for word in re.findall(r"\w+", text[start:end])}
            is_module = holder in imported or _letters(holder) in self._own_parts or holder[:1].isupper()
            is_module |= root in ("self", "this")
            return not token.islower() and (not is_module or text.startswith(")", one.token_start - 2))
        return token.islower() or token not in self._plain

    def _is_own(self, token: str) -> bool:
        return token in self._declared or _letters(token) in self._own_parts

    def _read_imports(self, path: str, text: str, dialect: Dialect) -> _Imports:
        imports = _Imports(kept=idiom_spans(text, dialect))
        report = self._survey.reports.get(path)
        end = next(re.finditer(dialect.imports_end, text, re.MULTILINE)).start()
        for found in re.finditer(dialect.imports, text[:end], re.MULTILINE):
            first = text.count("\n", 0, found.start()) + 1
            lines = range(first, first + found[0].count("\n") + 1)
            targets = [edge.target for edge in report.edges if edge.line in lines] if report else []
            is_relative = re.search(r"""from \.|['"]\.|\b(?:super|self|crate)::|_relative""", found[0])
            is_unknown = report is None or any(line in lines for line, _ in report.unresolved)
            if (
                any(leads_into(one, self._files) for one in targets)
                or (not targets and (is_relative or (is_unknown and self._own_path.search(found[0]))))
                or (not targets and self._is_namespace(found[0]))
            ):
                imports.own.append(found.span())
            else:
                names = set(re.findall(dialect.binds, found[0]))
                (imports.neighbours if targets else imports.libraries).update(names)
                # An index file hands the slice's own parts back to it, and will need a twin of each.
                imports.kept += [
                    (found.start() + word.start(), found.start() + word.end())
                    for word in re.finditer(r"\w+", found[0])
                    if not (targets and word[0] in names and self._is_own(word[0]))
                ]
        return imports

    def _is_namespace(self, statement: str) -> bool:
        """The import names one of the slice's folders or files together with its holder."""
        found = self._own_path.search(statement)
        return bool(found and re.search(_SEPARATOR, found[0]))

    def _declared_outside(self, read: Callable[[str], str]) -> set[str]:
        reports, sources = self._survey.reports, self._survey.inventory.sources
        targets = {edge.target for path in self._files if path in reports for edge in reports[path].edges}
        targets |= {
            file
            for path, (_, dialect) in self._texts.items()
            for folder in ancestors(path)
            if dialect.implicit and (file := join(folder, dialect.implicit)) in sources
        }
        names = set()
        for target in (one for one in targets if not leads_into(one, self._files)):
            names |= {one for one in _stems(target.rstrip("/")) if _letters(one) not in self._own_parts}
            files = [one for one in sources if parent(one) == target[:-1]] if target[-1] == "/" else [target]
            # A plain `tag` in another file says nothing of the slice's own variables.
            names |= {
                one
                for file in files
                for one in _declared_in(read(file))
                if not one.isalpha() or not one.islower()
            }
        return {name for name in names if not (name.islower() and self._spellings.is_name(name))}

    def _host_names(self, original: Original, read: Callable[[str], str]) -> Iterator[re.Pattern[str]]:
        folders = {folder for anchor in original.anchors for folder in ancestors(anchor)}
        names = {part for folder in folders for part in re.split(r"[/.]", folder)}
        for folder in folders:
            for file, pattern in _PROJECT_NAMES.items():
                names.update(re.findall(pattern, read(f"{folder}/{file}".lstrip("/")), re.MULTILINE)[:9])
        names |= {_stems(one)[-1] for one in self._survey.inventory.files if one.endswith(".csproj")}
        below = {part for path in original.anchors for part in path.split("/")}
        for name in filter(self._spellings.occurs_in, names):
            if "/" in name:
                yield re.compile(re.escape(name))
            elif self._spellings.is_name(name):
                following = "|".join(map(_loosely, below))
                yield re.compile(rf"(?<![\w./\\]){_loosely(name)}(?={_SEPARATOR}(?:{following})\b)", re.I)
            elif _letters(name) in map(_letters, self._declared) and _letters(name) in self._own_parts:
                yield re.compile(rf"(?<![\w.]){_loosely(name)}(?={_SEPARATOR}[\w-]+{_SEPARATOR})", re.I)
            else:
                yield re.compile(rf"\b{_loosely(name)}(?:_?web)?\b", re.I)


def _declared_in(text: str) -> set[str]:
    return {found[1] or found[2] for found in _DECLARATION.finditer(text)}


def _chain(text: str, one: Occurrence) -> re.Match[str] | None:
    """What an identifier is a member of, with the first name of that as its group."""
    return _CHAIN.search(text[max(0, one.token_start - 120) : one.token_start])


def _is_prose(text: str, one: Occurrence) -> bool:
    """A word among others in a string, or on a line of markup's text."""
    before = text[max(0, one.start - 200) : one.start].rpartition("\n")[2]
    after = text[one.end : one.end + 200].partition("\n")[0]
    if one.token != one.text or not (re.search(r"[A-Za-z] $", before) or re.match(r" [A-Za-z]", after)):
        return False
    return any(before.count(quote) % 2 for quote in "\"'") or bool(
        re.fullmatch(r"\s*[A-Z][a-z]+ ", before) and not after.strip()
    )


def _hyphenated(text: str, one: Occurrence) -> str:
    before = re.split(r"[^\w-]", text[max(0, one.start - 60) : one.start])[-1]
    return before + re.split(r"[^\w-]", text[one.start : one.end + 60])[0]


def _inside(one: Occurrence, spans: list[tuple[int, int]]) -> bool:
    return any(start <= one.start < end for start, end in spans)


def _stems(path: str) -> list[str]:
    *folders, name = path.split("/")
    return [*folders, name.rpartition(".")[0] or name]


def _letters(text: str) -> str:
    return folded(text.replace(".", ""))


def _loosely(name: str) -> str:
    return "[-_.]?".join(words_of(name)) or re.escape(name)
