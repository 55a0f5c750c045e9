"""Writing one template as TypeScript or JavaScript, ESM or CommonJS, in the host's Prettier style.

Many projects lint their formatting, and scaffolding can't run their formatter. So templates are
TypeScript modules with one statement a line, and mark what may vary:

    «: string»   only in TypeScript
    ⟦a¦b⟧        a list inside brackets: on one line if it fits, else an item a line
    ⟪value⟫      what follows `=` or `=>`: moves to the next line if it doesn't fit
    ⦃a¦b⦄        a JSX element's attributes
    ↲            the trailing comma of a list that is written an item a line
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from hexacore.languages.javascript.package_json import NodePackage, without_comments

_OPENERS, _CLOSERS = "⟦⟪⦃", "⟧⟫⦄"
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)
_IS_COMMENT = re.compile(r"\s*(//|/\*|\*)").match
_CONFIGS = (".prettierrc*", "prettier.config.*", "biome.json*")


@dataclass(frozen=True)
class Style:
    """A project's formatting options. Templates get it as `style`."""

    typescript: bool = True
    width: int = 80
    tab_width: int = 2
    tabs: bool = False
    single_quotes: bool = False
    single_jsx_quotes: bool = False
    semicolons: bool = True
    trailing_commas: str = "all"
    bracket_spacing: bool = True
    bracket_same_line: bool = False
    arrow_parentheses: bool = True

    def module(self, esm: bool, caller: Callable[[], str]) -> str:
        """Turn the body of a template's `{% call style.module(esm) %}` block into a finished file."""
        source = str(caller())
        if not esm and (names := _EXPORT.findall(source)):
            source = f"{_EXPORT.sub('', source)}\nmodule.exports = {{⟦{'¦'.join(names)}⟧}};"
        lines = [done for line in source.splitlines() for done in self._lines(line)]
        return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip() + "\n"

    def _lines(self, line: str) -> list[str]:
        text = line.lstrip(" ")
        depth, odd = divmod(len(line) - len(text), 2)
        if _IS_COMMENT(line):
            return [self._indent(depth) + " " * odd + text]
        text = re.sub("«(.*?)»", r"\1" if self.typescript else "", text)
        if not self.semicolons:
            text = text.removesuffix(";")
        if not self.arrow_parentheses:
            text = re.sub(r"\((\w+)\) =>", r"\1 =>", text)
        if self.trailing_commas == "none":
            text = text.removesuffix("↲")
        text = re.sub(r'(\w=)?"([^"]*)"', self._quoted, text.replace("↲", ","))
        return self._broken(depth, "", text) if text else [""]

    def _quoted(self, match: re.Match[str]) -> str:
        quote = "'" if (self.single_jsx_quotes if match[1] else self.single_quotes) else '"'
        return f"{match[1] or ''}{quote}{match[2]}{quote}"

    def _indent(self, depth: int) -> str:
        return ("\t" if self.tabs else " " * self.tab_width) * depth

    def _broken(self, depth: int, done: str, text: str) -> list[str]:
        """Break a line as Prettier does: a group stays whole if it fits with the text up to the next one."""
        if not (group := _first_group(text)):
            return [self._indent(depth) + done + text]
        before, opener, items, after = group
        head = done + before
        flat = head + self._joined(head, opener, items)
        following = re.split(f"[{_OPENERS}]", after)[0]
        if depth * self.tab_width + len(flat + following) <= self.width:
            return self._broken(depth, flat, after)
        if opener == "⟪":
            return [self._indent(depth) + head, *self._broken(depth + 1, "", items[0] + after)]
        if opener == "⟦":
            items = self._with_commas(items, bracket=head[-1:])
        lines = [self._indent(depth) + head]
        lines += [line for item in items for line in self._broken(depth + 1, "", item)]
        if opener == "⦃" and after == ">" and self.bracket_same_line:
            return [*lines[:-1], lines[-1] + after]
        return lines + self._broken(depth, "", after.lstrip())

    def _with_commas(self, items: list[str], bracket: str) -> list[str]:
        trails = self.trailing_commas == "all" or (self.trailing_commas == "es5" and bracket != "(")
        return [f"{item}," for item in items[:-1]] + [items[-1] + "," * trails]

    def _joined(self, before: str, opener: str, items: list[str]) -> str:
        flat = [self._flat(item) for item in items]
        if opener != "⟦":
            return " " + " ".join(flat)
        padding = " " * (before.endswith("{") and self.bracket_spacing)
        return f"{padding}{', '.join(flat)}{padding}"

    def _flat(self, text: str) -> str:
        if not (group := _first_group(text)):
            return text
        before, opener, items, after = group
        return before + self._joined(before, opener, items) + self._flat(after)


def _first_group(text: str) -> tuple[str, str, list[str], str] | None:
    """Split a text at its first marked group: the text before, the opener, the items and the text after."""
    depth, cuts = 0, []
    for index, character in enumerate(text):
        depth += character in _OPENERS
        if depth == 1 and character in f"{_OPENERS}¦{_CLOSERS}":
            cuts.append(index)
        depth -= character in _CLOSERS
        if cuts and not depth:
            items = [text[start + 1 : end] for start, end in pairwise(cuts)]
            return text[: cuts[0]], text[cuts[0]], items, text[index + 1 :]
    return None


def host_style(package: NodePackage, sample: str, *, typescript: bool) -> Style:
    """Read the style from the project's Prettier or Biome settings, or else from a sample of its code."""
    file, config = _formatter_config(package)
    is_biome = file.startswith("biome")
    editor = re.search(r"^\[\*\]([^\[]*)", package.config(".editorconfig"), re.MULTILINE)
    settings = f"{config.partition('overrides')[0]}\n{editor[1] if editor else ''}"

    def setting(keys: str, default: object, values: str = r"\w+") -> str:
        match = re.search(rf"""\b(?:{keys})["']?\s*[:=]\s*["']?({values})""", settings)
        return match[1] if match else str(default).lower()

    # A shared configuration is a package, whose settings show only in the code.
    is_shared = bool(config.strip()) and not re.search("[:=]|{}", config)
    has_formatter = bool(file or config) or "prettier" in package.dependencies
    single_quotes, semicolons = _habits("" if has_formatter and not is_shared else sample)
    return Style(
        typescript=typescript,
        width=int(setting("printWidth|lineWidth|max_line_length", 80, r"\d+")),
        tab_width=int(setting("tabWidth|indentWidth|indent_size", 2, r"[1-8]")),
        tabs=setting("useTabs|indentStyle|indent_style", is_biome) in ("true", "tab"),
        single_quotes=setting("singleQuote|quoteStyle", single_quotes) in ("true", "single"),
        single_jsx_quotes=setting("jsxSingleQuote|jsxQuoteStyle", False) in ("true", "single"),
        semicolons=setting("semi|semicolons", semicolons) in ("true", "always"),
        trailing_commas=setting("trailingCommas?", "es5" if package.major("prettier") == 2 else "all"),
        bracket_spacing=setting("bracketSpacing", True) == "true",
        bracket_same_line=setting("bracketSameLine", False) == "true",
        arrow_parentheses=setting("arrowParens|arrowParentheses", "always") == "always",
    )


def _formatter_config(package: NodePackage) -> tuple[str, str]:
    """Return the name of the formatter's nearest configuration file, and the text of its settings."""
    found = [path for folder in package.folders for name in _CONFIGS for path in sorted(folder.glob(name))]
    name, text = (found[0].name, without_comments(package.text(found[0]))) if found else ("", "")
    return name, json.dumps(package.manifest["prettier"]) if "prettier" in package.manifest else text


def _habits(sample: str) -> tuple[bool, bool]:
    """Return whether most imports in the code have single quotes, and whether most end in a semicolon."""
    imports = re.findall(r"""(?:from |require\()(["']).*?(;?)$""", sample, re.MULTILINE)
    quotes, ends = [quote for quote, _ in imports], [end for _, end in imports]
    return quotes.count("'") > quotes.count('"'), ends.count(";") >= ends.count("")
