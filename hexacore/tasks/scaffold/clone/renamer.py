"""Giving a slice's paths and text the new name, so that each import still leads to its file."""

import re
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise

from hexacore.tasks.scaffold.clone.dialects import Dialect
from hexacore.tasks.scaffold.clone.original import Original
from hexacore.tasks.scaffold.clone.spellings import Occurrence, Spellings, spell
from hexacore.tasks.scaffold.names import Name

# Not /// or the later lines of a docstring, which may hold examples that are run.
_COMMENT = re.compile(r'\s*(?:# |// (?!Package)|""")[A-Za-z]')
_PATH_CHARACTER = r"[\w.@~#/-]"


class Renamer:
    def __init__(
        self,
        old: Spellings,
        new: Name,
        original: Original,
        *,
        folder_joiner: str | None,
        capitalises_folders: bool,
        keywords: Collection[str],
        texts: Iterable[str],
    ) -> None:
        self._old, self._anchors = old, original.anchors
        self._folder_joiner, self._keywords = folder_joiner, keywords
        one = new.singular if old.has_plural else new
        self._forms = {False: one, True: new if new != one else one.plural}
        self._file_names = {path.rpartition("/")[2] for path in original.files}
        parts = [[part.partition(".")[0] for part in path.split("/")] for path in original.files]
        self._neighbours = {pair for path in parts for pair in pairwise(path)}
        folders = [anchor.rpartition("/")[2] for anchor in original.anchors]
        self._named_in_plural = any(map(old.is_plural, folders))
        # `billing` like `orders` is to be called billing. Other names, such as listBillings, inflect.
        is_as_typed = self._named_in_plural and old.is_plural(old.name.flat)
        self._bare_forms = self._forms | {True: new} if is_as_typed else self._forms
        self._has_capital_modules = capitalises_folders or any(
            one.text[0].isupper() for path in original.files for one in old.find(path)
        )
        self._clashes = self._with_both_numbers([*original.files, *texts])

    @property
    def slice_name(self) -> Name:
        """In the number that the project gives the original."""
        return self._bare_forms[self._named_in_plural]

    def path(self, path: str) -> str:
        anchor = max((one for one in self._anchors if f"{path}/".startswith(f"{one}/")), key=len)
        start = anchor.rfind("/") + 1
        return path[:start] + self.relative_path(path[start:])

    def relative_path(self, path: str) -> str:
        tests = re.findall(r"(?<![^/])[a-z]+_test\b", path) if self._folder_joiner == "" else []
        return self._replace(path, lambda _: self._folder_joiner, lambda _: False, tests)

    def text(self, text: str, dialect: Dialect, keeps: Callable[[Occurrence], bool], *, prose: bool) -> str:
        packages = set(re.findall(dialect.packages, text, re.MULTILINE))

        def joiner(one: Occurrence) -> str | None:
            line = text[text.rfind("\n", 0, one.start) + 1 : one.start][-500:]
            quoted = any(line.count(quote) % 2 for quote in "\"'`")
            run = re.split(rf"(?!{_PATH_CHARACTER}).", line)[-1]
            rest = re.split(rf"(?s)(?!{_PATH_CHARACTER}).", text[one.start : one.end + 200])[0]
            part = run.rpartition("/")[2] + rest.partition("/")[0]
            if part in self._file_names:
                return self._folder_joiner
            if (quoted or prose or line.startswith("module ")) and "/" in run + rest:
                if line.startswith("module ") or re.match(dialect.imports, f'{line}{rest}"'):
                    return self._folder_joiner
                return self._folder_joiner if self._is_a_file(run, rest, line) else dialect.url_joiner
            if _COMMENT.match(line) and line.endswith(" ") and rest.rstrip(".") == one.text:
                return " "
            if one.token in packages and not quoted:
                return self._folder_joiner
            return " " if prose and not quoted else dialect.joiner

        # `package tags_test` goes with `package tags`, however the underscore makes it look.
        return self._replace(text, joiner, keeps, {f"{name}_test" for name in packages})

    def _is_a_file(self, run: str, rest: str, line: str) -> bool:
        """Or else it is the path of a URL."""
        parts = [part.partition(".")[0] for part in (run + rest).split("/")]
        if rest.rpartition("/")[2] in self._file_names or re.search(r"\b(import|from|require\w*)\b", line):
            return True
        if run.startswith("/") or (run == "" and rest.endswith("/")):
            return False
        return run.startswith((".", "@", "~", "#")) or not self._neighbours.isdisjoint(pairwise(parts))

    def _replace(
        self,
        text: str,
        joiner_for: Callable[[Occurrence], str | None],
        keeps: Callable[[Occurrence], bool],
        like_folders: Collection[str] = (),
    ) -> str:
        pieces, end = [], 0
        for one in self._old.find(text):
            if not keeps(one):
                is_evident, joiner = self._old.evident_joiner(text, one)
                if one.token in like_folders and len(self._old.name.words) == 1:
                    joiner = self._folder_joiner
                elif not is_evident:
                    joiner = joiner_for(one)
                pieces += [text[end : one.start], spell(self._form(one), one, joiner)]
                end = one.end
        return "".join([*pieces, text[end:]])

    def _form(self, one: Occurrence) -> Name:
        form = self._forms_of(one)[one.plural]
        is_keyword = one.token == one.text and one.text.islower() and form.snake in self._keywords
        clashes = _shape(one) in self._clashes and one.plural != self._named_in_plural
        return Name((*form.words, "list" if one.plural else "item")) if is_keyword or clashes else form

    def _forms_of(self, one: Occurrence) -> dict[bool, Name]:
        """What may stand for a folder or a file is spelled as that is. `Tags` in Python never does."""
        is_bare = one.token.removesuffix("_test") == one.text
        may_be_a_module = one.text[0].islower() or (self._has_capital_modules and not one.text.isupper())
        return self._bare_forms if is_bare and may_be_a_module else self._forms

    def _with_both_numbers(self, texts: list[str]) -> set[tuple[str, bool, str]]:
        """Where the new name has no plural, `tag` and `tags` must not both become `staff`."""
        occurrences = (one for text in texts for one in self._old.find(text))
        found = {
            (_shape(one), one.plural) for one in occurrences if len({*self._forms_of(one).values()}) == 1
        }
        return {shape for shape, plural in found if (shape, not plural) in found}


def _shape(one: Occurrence) -> tuple[str, bool, str]:
    before, after = one.token[: one.start - one.token_start], one.token[one.end - one.token_start :]
    return before, one.text[0].isupper(), after
