"""Reading a package.json script as a shell would, without running one."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
# Words in front of a program that change nothing about what it does.
_LAUNCHERS = _MANAGERS | {"cross-env", "env", "export", "npx", "exec", "run", "--", "c8", "nyc"}
# These are kept: without its .env.test, a suite may reach for the development database.
_ENV_LOADERS = frozenset({"dotenv", "dotenvx", "env-cmd"})
_BIN_FILE = re.compile(r".*node_modules/.*?_?([a-z-]+)(?:\.[cm]?js)?")
_MAX_DEPTH = 5


@dataclass
class Call:
    """One program that a script runs."""

    program: str
    arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    node_options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Grammar:
    """As much of a program's options as it takes to tell their values from paths."""

    switches: str
    """A regular expression for the options that take no value."""
    lists: str = ""
    """And for those that take all words up to the next option."""

    def split(self, arguments: list[str]) -> tuple[list[list[str]], list[str]]:
        """Each option with its values, and the other arguments."""
        options: list[list[str]] = []
        paths, takes = [], 0
        for word in arguments:
            if word == "--":
                takes = 0
            elif word.startswith("-"):
                options.append([word])
                is_whole = "=" in word or re.fullmatch(f"--no-.*|{self.switches}", word)
                takes = len(arguments) if re.fullmatch(self.lists, word) else 0 if is_whole else 1
            elif takes or (options and word in ("true", "false")):
                options[-1].append(word)
                takes = max(0, takes - 1)
            else:
                paths.append(word)
        return options, paths


def name_of(option: list[str]) -> str:
    return option[0].partition("=")[0]


def values_of(option: list[str]) -> list[str]:
    return option[0].split("=", 1)[1:] + option[1:]


def calls(scripts: Mapping[str, str], name: str, programs: Collection[str], depth: int = 0) -> Iterator[Call]:
    """Each use of one of the programs in a script, or in the scripts that it calls."""
    exported: dict[str, str] = {}
    for words in _commands(scripts.get(name, "") if depth < _MAX_DEPTH else ""):
        if words[0] == "cd":
            return
        env, launchers = dict(exported), set()
        while words and (words[0] in _LAUNCHERS or _ASSIGNMENT.fullmatch(words[0])):
            if match := _ASSIGNMENT.fullmatch(word := words.pop(0)):
                env[match[1]] = match[2]
            launchers.add(word)
        if not words:
            exported = env
        elif launchers & _MANAGERS and words[0] in scripts:
            for call in calls(scripts, words[0], programs, depth + 1):
                call.env = env | call.env
                call.arguments += [word for word in words[1:] if word != "--"]
                yield call
        elif found := _call(words, env, programs):
            yield found


def _call(words: list[str], env: dict[str, str], programs: Collection[str]) -> Call | None:
    if words[0] in _ENV_LOADERS:
        start = next((index for index, word in enumerate(words) if word in programs), None)
        call = _call(words[start:], env, programs) if start else None
        return call and Call(call.program, call.arguments, env, words[:start], call.node_options)
    for index, word in enumerate(words if words[0] == "node" else words[:1]):
        if (match := _BIN_FILE.fullmatch(word)) and match[1] in set(programs) - {"node", "tsx"}:
            return Call(match[1], words[index + 1 :], env, node_options=words[1:index])
    is_plain_node = words[0] in ("node", "tsx") and "--test" not in words
    return Call(words[0], words[1:], env) if words[0] in programs and not is_plain_node else None


def _commands(script: str) -> list[list[str]]:
    lexer = shlex.shlex(re.sub(r"\s\d?>&\d", "", script), posix=True, punctuation_chars="&|;<>")
    lexer.whitespace_split, lexer.commenters = True, ""
    commands: list[list[str]] = [[]]
    try:
        for word in lexer:
            if word and not word.strip("&|;<>"):
                commands.append([])
            else:
                commands[-1].append(word)
    except ValueError:  # An open quote: no shell would run it either.
        return []
    return [words for words in commands if words]
