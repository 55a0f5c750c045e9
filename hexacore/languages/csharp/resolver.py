"""C#: a name is looked up from the inside out, in each enclosing type and namespace and its usings.

What a file takes through one of its own usings counts at that using. Any other type counts where it is
first named, and a qualified name wherever it is written.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from hexacore.languages.base.codebase import Codebase, parent
from hexacore.languages.base.imports import Reference
from hexacore.languages.base.resolver import Resolved, Resolver, ResolverSpec
from hexacore.languages.csharp.declarations import inside
from hexacore.languages.csharp.symbols import Symbols, outwards
from hexacore.models.audit import USUAL_LAYERS

_GENERATED = (".g.cs", ".g.i.cs", ".generated.cs", ".Generated.cs", ".Designer.cs", ".designer.cs")

_DIRECTIVES = ("using", "static", "alias")
_LIBRARY_WORDS = frozenset({"Async", "By", "If", "Or", "To", "Try"})
_LAYER_FILES = {f"{word}.cs" for layer, aliases in USUAL_LAYERS.items() for word in (layer, *aliases)}


class _Symbol(NamedTuple):
    name: str
    files: Sequence[str] = ()
    """Empty for a namespace."""
    through: Reference | None = None
    """The file's own using that made it visible."""


class _Using(NamedTuple):
    kind: str
    alias: str
    meaning: _Symbol | None
    written: Reference | None


class CSharpResolver(Resolver):
    def __init__(self, codebase: Codebase) -> None:
        self._symbols = Symbols(codebase)

    def resolve(self, path: str, references: Sequence[Reference]) -> Resolved:
        return _File(self._symbols, path).resolve(references)


class _File:
    def __init__(self, symbols: Symbols, path: str) -> None:
        self._symbols, self._path = symbols, path
        self._usings: dict[str, list[_Using]] = defaultdict(list)

    def resolve(self, references: Sequence[Reference]) -> Resolved:
        directives = self._read_usings([one for one in references if one.kind in _DIRECTIVES])
        mentioned = {part.partition("`")[0] for one in references for part in one.name.split(".")}
        taken: dict[Reference, list[_Symbol]] = defaultdict(list)
        counted: set[str] = set()
        for reference in references:
            if reference.kind in _DIRECTIVES:
                continue
            symbol = (
                self._extension(reference, mentioned) if reference.kind == "call" else self._type(reference)
            )
            if symbol and symbol.through:
                taken[symbol.through].append(symbol)
            elif symbol:
                is_qualified = symbol.name.rpartition(".")[2] != reference.name.partition(".")[0]
                is_qualified &= "." in reference.name
                yield from ((reference, file) for file in symbol.files if is_qualified or file not in counted)
                counted.update(symbol.files)
        for directive, meaning in directives:
            if meaning is None:
                if self._symbols.is_expected(directive.name.removeprefix("global::.")):
                    yield directive, None
            else:
                targets = meaning.files or self._imported(meaning.name, taken[directive])
                yield from ((directive, target) for target in targets)

    def _read_usings(self, own: list[Reference]) -> list[tuple[Reference, _Symbol | None]]:
        """A using is looked up without those beside it, but with those of the namespaces around it."""
        project = self._symbols.projects.in_folder[self._symbols.project_of[self._path]]
        meanings: list[tuple[Reference, _Symbol | None]] = []
        for level in sorted({"", *(one.scope[0] for one in own)}, key=lambda name: (len(name), name)):
            here = [(one, self._whole(one.name, level)) for one in own if one.scope[0] == level]
            usings = [_Using(one.kind, one.scope[1], meaning, one) for one, meaning in here]
            for one in () if level else project.usings:
                kind = one.kind.removeprefix("global ")
                usings.append(_Using(kind, one.value, self._whole(one.name, ""), None))
            self._usings[level] = usings
            meanings += here
        return meanings

    def _whole(self, name: str, namespace: str) -> _Symbol | None:
        symbol, rest = self._follow(name.split("."), (namespace, ""))
        return symbol if symbol and (symbol.files or not rest) else None

    def _type(self, reference: Reference) -> _Symbol | None:
        for suffix in ("Attribute", "") if reference.kind == "attribute" else ("",):
            *head, last = reference.name.split(".")
            name, mark, arity = last.partition("`")
            symbol, rest = self._follow([*head, name + suffix + mark + arity], reference.scope)
            if symbol and symbol.files:
                # `User.Claims` is an inherited property, whatever classes are called User.
                is_bare = reference.kind == "value" and len(rest) == len(head) > 0
                return None if is_bare and rest[0].partition("`")[0] not in self._symbols.statics else symbol
        return None

    def _follow(self, parts: list[str], scope: Sequence[str]) -> tuple[_Symbol | None, list[str]]:
        """The first type that a dotted name reaches, or else the last namespace, and the parts left over."""
        head, *rest = parts
        symbol = _Symbol("") if head == "global::" else self._look_up(head, scope, bool(rest))
        while symbol and rest and not symbol.files:
            if not (inner := self._member(symbol.name, rest[0], spelled=True)):
                break
            symbol, rest = inner, rest[1:]
        return symbol, rest

    def _member(self, holder: str, name: str, spelled: bool) -> _Symbol | None:
        full = inside(holder, name)
        files = self._symbols.files_of(holder, name, self._path, spelled)
        is_known = files or self._symbols.has_namespace(full, self._path, spelled)
        return _Symbol(full, files) if is_known else None

    def _look_up(self, name: str, scope: Sequence[str], is_prefix: bool) -> _Symbol | None:
        namespace, types = scope
        for holder in outwards(inside(namespace, types) if types else namespace):
            if found := self._member(holder, name, spelled=False):
                return found
            usings = self._usings.get(holder, ())
            for using in usings:
                if using.alias == name:
                    return using.meaning and using.meaning._replace(through=using.written)
            # A type of a referenced project goes before one of any other.
            for spelled, using in product((False, True), usings):
                if using.meaning and using.kind != "alias":
                    found = self._member(using.meaning.name, name, spelled and using.kind == "using")
                    if found and found.files:
                        return found._replace(through=using.written)
        return _Symbol(name) if self._symbols.has_namespace(name, self._path, is_prefix) else None

    def _extension(self, call: Reference, mentioned: set[str]) -> _Symbol | None:
        """The receiver's type is not known, so the file must name the extended type, or the name be rare."""
        for level in outwards(call.scope[0]):
            usings = [one for one in self._usings.get(level, ()) if one.kind == "using"]
            sources = [(level, None), *((one.meaning.name, one.written) for one in usings if one.meaning)]
            for namespace, written in sources:
                methods = self._symbols.extensions.get((namespace, call.name), ())
                is_sure = _is_rare(call.name, namespace) or (
                    written and not self._symbols.is_borrowed(namespace)
                )
                files = [file for file, receiver in methods if is_sure or receiver in mentioned]
                if files := self._symbols.visible(files, namespace, self._path, bool(written)):
                    return _Symbol("", files, written) if written or len(set(files)) == 1 else None
        return None

    def _imported(self, namespace: str, taken: Sequence[_Symbol]) -> Iterator[str]:
        """The folder of a namespace; or files, where the folder would say too little about the place."""
        if taken:
            for file in (file for symbol in taken for file in symbol.files):
                yield f"{parent(file)}/" if _stands_for(namespace, file) else file
        elif not self._symbols.is_borrowed(namespace):
            files = self._symbols.files_in(namespace, self._path)
            folders = {parent(file) for file in files if _stands_for(namespace, file)}
            if folders:
                yield f"{min(folders, key=lambda folder: (folder.count('/'), folder))}/"
            elif files and namespace.partition(".")[0] in self._symbols.main_roots:
                yield files[0] if len(files) == 1 else f"{posixpath.commonpath([*map(parent, files)])}/"


def _is_rare(method: str, namespace: str) -> bool:
    """AddOrders in Shop.Orders is; AddRange and FirstOrDefault, which libraries have too, are not."""
    words = re.findall(r"[A-Z][^A-Z]*", method)
    is_long = len(words) > 2 and _LIBRARY_WORDS.isdisjoint(words)
    return is_long or not set(words[1:]).isdisjoint(namespace.split("."))


def _stands_for(namespace: str, file: str) -> bool:
    """Whether the file's folder is named after the namespace, and the file's own name is no layer."""
    folder, _, name = file.lower().rpartition("/")
    last = namespace.rpartition(".")[2].lower()
    return f"/{folder}".endswith((f"/{last}", f".{last}")) and name not in _LAYER_FILES


RESOLVER = ResolverSpec(create=CSharpResolver, generated_endings=_GENERATED)
