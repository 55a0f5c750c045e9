"""Reading a package.json script as a shell would, without running one, and the test runners' options."""

import re
import shlex
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_MANAGERS = frozenset({"npm", "pnpm", "yarn", "bun"})
# Words in front of a program that change nothing about what it does.
_LAUNCHERS = _MANAGERS | {"cross-env", "env", "export", "npx", "exec", "run", "--", "c8", "nyc"}
# These are kept: without its .env.test, a suite may reach for the development database.
_ENV_LOADERS = frozenset({"dotenv", "dotenvx", "env-cmd"})
_BIN_FILE = re.compile(r".*node_modules/.*?_?([a-z-]+)(?:\.[cm]?js)?")
_MAX_DEPTH = 5


@dataclass
class ScriptCall:
    """One program that a script runs."""

    program: str
    arguments: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    wrapper: list[str] = field(default_factory=list)
    """The command in front of it that loads an env file."""
    node_options: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class OptionGrammar:
    """As much of a program's options as it takes to tell their values from paths."""

    switches: str
    """A regular expression for the options that take no value."""
    lists: str = ""
    """The same, for those that take all words up to the next option."""

    def split(self, arguments: list[str]) -> tuple[list[list[str]], list[str]]:
        """Return each option with its values, and the other arguments."""
        options: list[list[str]] = []
        paths, takes = [], 0
        for word in arguments:
            if word == "--":
                takes = 0
            elif word.startswith("-"):
                options.append([word])
                is_whole = "=" in word or re.fullmatch(f"--no-.*|{self.switches}", word)
                takes = len(arguments) if re.fullmatch(self.lists, word) else int(not is_whole)
            elif takes or (options and word in ("true", "false")):
                options[-1].append(word)
                takes = max(0, takes - 1)
            else:
                paths.append(word)
        return options, paths


RUNNER_OF = {
    "vitest": "vitest",
    "jest": "jest",
    "react-scripts": "jest",
    "craco": "jest",
    "mocha": "mocha",
    "node": "node",
    "tsx": "node",
}
"""The test runner that each program is, or starts."""
TAKES_SUBCOMMAND = ("react-scripts", "craco")
"""The programs that start their runner as `PROGRAM test`."""
VITEST_COMMANDS = ("run", "watch", "dev")
GRAMMARS = {
    "vitest": OptionGrammar(
        r"-[uw]|--(run|watch|update|ui|open|coverage(\.enabled)?|globals|dom|silent|passWithNoTests|allowOnly"
        r"|typecheck|isolate|color|logHeapUsage|hideSkippedTests|disableConsoleIntercept|fileParallelism)"
    ),
    "jest": OptionGrammar(
        r"-[beiouf]|--(ci|colors?|coverage|collectCoverage|detectOpenHandles|detectLeaks|expand|forceExit|json"
        r"|logHeapUsage|noStackTrace|onlyChanged|passWithNoTests|runInBand|runTestsByPath|silent|verbose|cache"
        r"|updateSnapshot|watch|watchAll|watchman|bail|randomize|(clear|reset|restore)Mocks|lastCommit)",
        r"--(reporters|roots|projects|(select|ignore)Projects|testMatch|testRegex|testPathPatterns?"
        r"|setupFiles\w*|\w+IgnorePatterns|coverageReporters)",
    ),
    "mocha": OptionGrammar(
        r"-[bcCpwAS]|--(recursive|exit|bail|colors?|watch|parallel|check-leaks|forbid-\w+|full-trace|sort"
        r"|async-only|inline-diffs|diff|allow-uncaught|enable-source-maps|trace-\w+|throw-\w+|experimental-.*)"
    ),
    # All but those that take a value.
    "node": OptionGrammar(
        r"(?!(-r|-C|--(import|require|(experimental-)?loader|conditions|env-file.*|tsconfig|test-(reporter.*"
        r"|concurrency|timeout|shard|isolation|global-setup|\w+-pattern|coverage-\w+)))$).*"
    ),
    "eslint": OptionGrammar(
        r"--(fix|fix-dry-run|cache|quiet|color|report-unused-disable-directives|exit-on-\S+)"
    ),
}


def name_of(option: list[str]) -> str:
    return option[0].partition("=")[0]


def values_of(option: list[str]) -> list[str]:
    return option[0].split("=", 1)[1:] + option[1:]


def calls(
    scripts: Mapping[str, str], name: str, programs: Collection[str], depth: int = 0
) -> Iterator[ScriptCall]:
    """Yield each use of one of the programs in a script, or in the scripts that it calls."""
    exported: dict[str, str] = {}
    for command in _commands(scripts.get(name, "") if depth < _MAX_DEPTH else ""):
        if command[0] == "cd":
            return
        prefix, words = _split_prefix(command)
        env = exported | _assignments(prefix)
        if not words:
            exported = env
        elif _MANAGERS.intersection(prefix) and words[0] in scripts:
            for call in calls(scripts, words[0], programs, depth + 1):
                call.env = env | call.env
                call.arguments += [word for word in words[1:] if word != "--"]
                yield call
        elif found := _call(words, env, programs):
            yield found


def _split_prefix(command: list[str]) -> tuple[list[str], list[str]]:
    """Split the launchers and assignments off the start of a command."""
    prefix = list(takewhile(lambda word: word in _LAUNCHERS or _ASSIGNMENT.fullmatch(word), command))
    return prefix, command[len(prefix) :]


def _assignments(words: list[str]) -> dict[str, str]:
    return {match[1]: match[2] for match in map(_ASSIGNMENT.fullmatch, words) if match}


def _call(words: list[str], env: dict[str, str], programs: Collection[str]) -> ScriptCall | None:
    if words[0] in _ENV_LOADERS:
        return _wrapped_call(words, env, programs)
    for index, word in enumerate(words if words[0] == "node" else words[:1]):
        if (match := _BIN_FILE.fullmatch(word)) and match[1] in set(programs) - {"node", "tsx"}:
            return ScriptCall(match[1], words[index + 1 :], env, node_options=words[1:index])
    is_plain_node = words[0] in ("node", "tsx") and "--test" not in words
    return ScriptCall(words[0], words[1:], env) if words[0] in programs and not is_plain_node else None


def _wrapped_call(words: list[str], env: dict[str, str], programs: Collection[str]) -> ScriptCall | None:
    start = next((index for index, word in enumerate(words) if word in programs), None)
    call = _call(words[start:], env, programs) if start else None
    return call and ScriptCall(call.program, call.arguments, env, words[:start], call.node_options)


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
