"""Giving a slice's paths and text the new name, so that each import still leads to its file."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from posixpath import basename

from hexacore.languages import all_languages
from hexacore.languages.base.renaming import Renaming
from hexacore.tasks.scaffold.clone.original import OriginalSlice
from hexacore.tasks.scaffold.clone.spellings import Occurrence, Spellings, spell
from hexacore.tasks.scaffold.names import Name

# Not /// or the later lines of a docstring, which may hold examples that are run.
_COMMENT = re.compile(r'\s*(?:# |// |""")[A-Za-z]')
_IMPORT_WORD = re.compile(r"\b(import|from|require\w*)\b")
_NOT_IN_A_PATH = r"[^\w.@~#/-]"


class Renamer:
    """Replaces the old name with the new, in the letter case and the number of each occurrence.

    A joiner is what stands between the words of a name; None is camelCase.
    """

    def __init__(
        self,
        old: Spellings,
        new: Name,
        original: OriginalSlice,
        *,
        folder_joiner: str | None,
        capitalises_folders: bool,
        keywords: Collection[str],
        texts: Iterable[str],
    ) -> None:
        self._old, self._anchors = old, original.anchors
        self._folder_joiner, self._keywords = folder_joiner, keywords
        self._file_names = set(map(basename, original.files))
        self._nested_names = {pair for path in original.files for pair in _nested_names(path)}
        self._named_in_plural = any(map(old.is_plural, map(basename, original.anchors)))
        singular = new.singular if old.has_plural else new
        # The new name, by whether an occurrence is a plural.
        self._forms = {False: singular, True: new if new != singular else singular.plural}
        # `billing` like `orders` is to be called billing. Other names, such as listBillings, inflect.
        is_as_typed = self._named_in_plural and old.is_plural(old.name.flat)
        self._module_forms = self._forms | {True: new} if is_as_typed else self._forms
        in_paths = old.find("\n".join(original.files))
        self._has_capital_modules = capitalises_folders or any(found.text[0].isupper() for found in in_paths)
        renamings = [language.renaming for language in all_languages().values()]
        self._package_comment = re.compile("|".join(renaming.package_comment for renaming in renamings))
        self._path_statement = re.compile("|".join(renaming.path_statement for renaming in renamings))
        self._test_suffixes = [suffix for renaming in renamings for suffix in renaming.test_suffixes]
        self._clashes = self._find_clashes([*original.files, *texts])

    @property
    def slice_name(self) -> Name:
        """The new name, in the number that the project gives the original."""
        return self._module_forms[self._named_in_plural]

    def path(self, path: str) -> str:
        """Return a file's path in the clone. The folders above its anchor keep their names."""
        anchors = [anchor for anchor in self._anchors if f"{path}/".startswith(f"{anchor}/")]
        start = max(anchors, key=len).rfind("/") + 1
        return path[:start] + self.relative_path(path[start:])

    def relative_path(self, path: str) -> str:
        """Return a path with all of its parts renamed."""
        test_name = rf"(?<![^/])[a-z]+(?:{'|'.join(self._test_suffixes)})\b"
        tests = re.findall(test_name, path) if self._folder_joiner == "" else []
        return self._replace(path, lambda _: self._folder_joiner, lambda _: False, tests)

    def text(self, text: str, renaming: Renaming, keeps: Callable[[Occurrence], bool], *, prose: bool) -> str:
        """Return a file's text with every occurrence renamed, but for those that `keeps` accepts."""
        packages = set(re.findall(renaming.packages, text, re.MULTILINE))

        def joiner(occurrence: Occurrence) -> str | None:
            before = text[text.rfind("\n", 0, occurrence.start) + 1 : occurrence.start][-500:]
            is_quoted = any(before.count(quote) % 2 for quote in "\"'`")
            # The path around the occurrence, if it is one, is `head + tail`.
            head = re.split(_NOT_IN_A_PATH, before)[-1]
            tail = re.split(_NOT_IN_A_PATH, text[occurrence.start : occurrence.end + 200])[0]
            if basename(head) + tail.partition("/")[0] in self._file_names:
                return self._folder_joiner
            if "/" in head + tail and (is_quoted or prose or self._path_statement.match(before)):
                is_url = self._is_url(before, head, tail, renaming)
                return renaming.url_joiner if is_url else self._folder_joiner
            is_comment = _COMMENT.match(before) and not self._package_comment.match(before)
            if is_comment and before.endswith(" ") and tail.rstrip(".") == occurrence.text:
                return " "
            if is_quoted:
                return renaming.joiner
            if occurrence.token in packages:
                return self._folder_joiner
            return " " if prose else renaming.joiner

        # `package tags_test` goes with `package tags`, however the underscore makes it look.
        test_packages = {name + suffix for name in packages for suffix in self._test_suffixes}
        return self._replace(text, joiner, keeps, test_packages)

    def _is_url(self, before: str, head: str, tail: str, renaming: Renaming) -> bool:
        """Return whether the path `head + tail` is a URL's and not a file's. `before` starts its line."""
        is_import = re.match(renaming.imports, f'{before}{tail}"') or _IMPORT_WORD.search(before)
        if is_import or self._path_statement.match(before) or basename(tail) in self._file_names:
            return False
        if head.startswith("/") or (head == "" and tail.endswith("/")):
            return True
        is_relative = head.startswith((".", "@", "~", "#"))
        return not is_relative and self._nested_names.isdisjoint(_nested_names(head + tail))

    def _replace(
        self,
        text: str,
        joiner_for: Callable[[Occurrence], str | None],
        keeps: Callable[[Occurrence], bool],
        spelled_like_folders: Collection[str],
    ) -> str:
        pieces, end = [], 0
        for occurrence in self._old.find(text):
            if keeps(occurrence):
                continue
            is_evident, joiner = self._old.evident_joiner(text, occurrence)
            if occurrence.token in spelled_like_folders and len(self._old.name.words) == 1:
                joiner = self._folder_joiner
            elif not is_evident:
                joiner = joiner_for(occurrence)
            pieces += [text[end : occurrence.start], spell(self._new_name(occurrence), occurrence, joiner)]
            end = occurrence.end
        return "".join([*pieces, text[end:]])

    def _new_name(self, occurrence: Occurrence) -> Name:
        """Return the name for an occurrence. One that is a keyword or would clash gets `item` or `list`."""
        name = self._forms_for(occurrence)[occurrence.plural]
        is_bare_word = occurrence.token == occurrence.text and occurrence.text.islower()
        clashes = _shape(occurrence) in self._clashes and occurrence.plural != self._named_in_plural
        if clashes or (is_bare_word and name.snake in self._keywords):
            return Name((*name.words, "list" if occurrence.plural else "item"))
        return name

    def _forms_for(self, occurrence: Occurrence) -> dict[bool, Name]:
        """Return the module's forms for what may stand for a folder or a file, and else the usual ones."""
        old = occurrence.text
        is_bare = old in map(occurrence.token.removesuffix, self._test_suffixes)
        may_be_a_module = old[0].islower() or (self._has_capital_modules and not old.isupper())
        return self._module_forms if is_bare and may_be_a_module else self._forms

    def _find_clashes(self, texts: list[str]) -> set[tuple[str, bool, str]]:
        """Return the shapes that occur in both numbers: `tag` and `tags` must not both become `staff`."""
        shapes: dict[bool, set[tuple[str, bool, str]]] = {False: set(), True: set()}
        for text in texts:
            for occurrence in self._old.find(text):
                forms = self._forms_for(occurrence)
                if forms[False] == forms[True]:
                    shapes[occurrence.plural].add(_shape(occurrence))
        return shapes[False] & shapes[True]


def _shape(occurrence: Occurrence) -> tuple[str, bool, str]:
    """Return an identifier without the name: its start, whether the name is capitalised, and its end."""
    token, offset = occurrence.token, occurrence.token_start
    return token[: occurrence.start - offset], occurrence.text[0].isupper(), token[occurrence.end - offset :]


def _nested_names(path: str) -> list[tuple[str, str]]:
    """Return each name in a path, without suffixes, together with the name below it."""
    return list(pairwise(part.partition(".")[0] for part in path.split("/")))
