"""Reads a shell script's commands, and tells what the failure of one of them does to the script.

Nothing is run. The script is walked along every way that it may take, with that one command failing.
Text that is no valid shell, such as PowerShell, is read as far as it looks like it.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Effect = Literal["fails", "ignored", "unreached"]

_MOST_LEVELS, _MOST_VISITS = 40, 20_000
_SUBSTITUTION = r"\$\((?>(?:[^()]|\((?>(?:[^()]|\([^()]*+\))*)\))*)\)|\$\{\{[^}]*+\}\}|\$\{[^}]*+\}|`[^`]*+`"
_QUOTED = rf"""'[^']*+'|"(?>(?:{_SUBSTITUTION}|\\.|[^"\\])*)\""""
_TOKEN = re.compile(
    r"(?:#[^\n]*|[0-9&]?(?:>>?|<<<|<)&?[ \t]*[^\s;&|()]*)"  # Comments and redirections are dropped.
    rf"|(&&|\|\||;;|[;&|()\n]|\[\[ [^\n]{{0,500}}? \]\]|"
    rf"(?>(?:{_SUBSTITUTION}|{_QUOTED}|\\.|[^\s;&|()<>])+))",
    re.DOTALL,
)
_HERE_DOCUMENT = re.compile(r"""(?ms)(?<!<)<<-?[ ]*["']?(\w+)["']?([^\n]*)\n.*?(?:^\s*\1$|\Z)""")
_SEPARATORS = frozenset({";", "\n", "&"})
_OPERATORS = _SEPARATORS | {"&&", "||", "|", ";;", "(", ")"}
_CLOSERS = frozenset({"then", "elif", "else", "fi", "do", "done", "esac", "}", ")", ";;"})


@dataclass(eq=False)
class ShellCommand:
    words: list[str]
    """Without their quotes."""


@dataclass(eq=False)
class _Compound:
    kind: Literal["list", "subshell", "&&", "||", "|", "!", "&", "if", "any"]
    """`any` runs one of its parts or none, as a loop or a `case` does."""
    parts: list["_Node"] = field(default_factory=list)


_Node = ShellCommand | _Compound


def split_words(text: str) -> list[str]:
    """Return the words and operators of a command line, without their quotes."""
    return [_unquoted(token) for token in _TOKEN.findall(text) if token]


def _unquoted(word: str) -> str:
    return re.sub(_QUOTED, lambda quoted: quoted[0][1:-1], word)


class _Parser:
    def __init__(self, text: str) -> None:
        text = _HERE_DOCUMENT.sub(r"\2", text.replace("\r\n", "\n").replace("\\\n", " "))
        self._tokens = [token for token in reversed(_TOKEN.findall(text)) if token]
        self._depth = 0
        self.commands: list[ShellCommand] = []
        self.functions: dict[str, _Node] = {}

    def script(self) -> _Compound:
        parts: list[_Node] = []
        while self._tokens:
            parts.append(self._list())
            self._take(*_CLOSERS)  # One that closes nothing.
        return _Compound("list", parts)

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in wanted else ""

    def _skip_blank_lines(self) -> None:
        while self._take("\n"):
            pass

    def _skip_past(self, *wanted: str) -> None:
        while self._tokens and self._tokens.pop() not in wanted:
            pass

    def _list(self, closer: str = "") -> _Compound:
        self._depth += 1
        if self._depth > _MOST_LEVELS:
            raise ValueError(f"it is nested over {_MOST_LEVELS} levels deep")
        parts: list[_Node] = []
        while self._tokens and self._tokens[-1] not in _CLOSERS:
            if not self._take(*_SEPARATORS):
                chain = self._chain()
                parts.append(_Compound("&", [chain]) if self._take("&") else chain)
        self._take(closer)
        self._depth -= 1
        return _Compound("list", parts)

    def _chain(self) -> _Node:
        node = self._pipeline()
        while operator := self._take("&&", "||"):
            self._skip_blank_lines()
            node = _Compound("&&" if operator == "&&" else "||", [node, self._pipeline()])
        return node

    def _pipeline(self) -> _Node:
        is_negated = self._take("!")
        node = self._command()
        while self._take("|"):
            self._take("&")
            self._skip_blank_lines()
            node = _Compound("|", [node, self._command()])
        return _Compound("!", [node]) if is_negated else node

    def _command(self) -> _Node:
        match self._take("(", "{", "if", "for", "while", "until", "case"):
            case "(":
                return _Compound("subshell", [self._list(")")])
            case "{":
                return self._list("}")
            case "if":
                return self._conditional()
            case "case":
                return self._cases()
            case "":
                return self._simple_command()
        self._skip_past("do")
        return _Compound("any", [self._list("done")])

    def _conditional(self) -> _Node:
        condition, body = self._list("then"), self._list()
        if self._take("elif"):
            return _Compound("if", [condition, body, self._conditional()])
        self._take("else")
        return _Compound("if", [condition, body, self._list("fi")])

    def _cases(self) -> _Node:
        branches: list[_Node] = []
        while self._tokens and not self._take("esac"):
            self._skip_past(")")
            branches.append(self._list(";;"))
            self._skip_blank_lines()
        return _Compound("any", branches)

    def _simple_command(self) -> _Node:
        is_function = bool(self._take("function"))
        words: list[str] = []
        while self._tokens and self._tokens[-1] not in _OPERATORS and not (is_function and words):
            words.append(_unquoted(self._tokens.pop()))
        if self._tokens[-2:] == [")", "("]:
            del self._tokens[-2:]
            is_function = len(words) == 1 and "=" not in words[0]
        if is_function and words:
            self._skip_blank_lines()
            self.functions[words[0]] = self._command()
            return _Compound("list")
        self.commands.append(ShellCommand(words))
        return self.commands[-1]


class _State(NamedTuple):
    """Where one way through the script stands."""

    errexit: bool
    pipefail: bool
    is_failing: bool = False
    """The last status is not zero."""
    has_failed: bool = False
    """The command in question has run, and so failed."""
    left: Literal["", "exit", "return"] = ""


class ShellScript:
    def __init__(self, text: str, options: str = "") -> None:
        """Parse a script whose shell starts with `options`, such as `-eo pipefail`.

        Raises ValueError or RecursionError if it is nested too deeply.
        """
        parser = _Parser(text)
        self._root, self._functions = parser.script(), parser.functions
        self.commands = [command for command in parser.commands if command.words]
        shebang = text.partition("\n")[0] if text.startswith("#!") else ""
        self._start = _with_options(_State(False, False), f"{options} {shebang}".split())

    def effect_of(self, command: ShellCommand) -> Effect:
        """Return whether the script can fail when this command does, can't, or never gets to it."""
        lines = [" ".join(other.words) for other in self.commands]
        walk = _Walk(command, self._functions, waits=any(re.match(r"wait\b", line) for line in lines))
        ends = [state for state in walk.run(self._root, {self._start}, is_tested=False) if state.has_failed]
        if walk.visits > _MOST_VISITS:
            return "fails"
        if not ends:
            return "unreached"
        is_trapped = any(re.fullmatch(r"trap (exit 0) .*(EXIT|ERR|0).*", line) for line in lines)
        return "fails" if any(state.is_failing for state in ends) and not is_trapped else "ignored"


def _with_options(state: _State, words: Sequence[str]) -> _State:
    for previous, word in zip(["", *words], words, strict=False):
        if re.fullmatch(r"[-+][a-zA-Z]*e[a-zA-Z]*", word):
            state = state._replace(errexit=word.startswith("-"))
        elif word == "errexit":
            state = state._replace(errexit=previous.startswith("-"))
        elif word == "pipefail":
            state = state._replace(pipefail=previous.startswith("-"))
    return state


def _with_status(states: set[_State], is_failing: bool) -> set[_State]:
    return {state if state.left else state._replace(is_failing=is_failing) for state in states}


class _Walk:
    """Follows a script in which one command fails. Others succeed, or may do either where that is tested."""

    def __init__(self, failing: ShellCommand, functions: dict[str, _Node], *, waits: bool) -> None:
        self._failing, self._functions, self._waits = failing, dict(functions), waits
        self.visits = 0

    def run(self, node: _Node, states: set[_State], is_tested: bool) -> set[_State]:
        """Return the states after a node. Where its status `is_tested`, a failure ends no script."""
        self.visits += 1
        running = {state for state in states if not state.left}
        if not running or self.visits > _MOST_VISITS:
            return states
        if isinstance(node, _Compound):
            after = self._compound(node, running, is_tested)
        else:
            after = {end for state in running for end in self._simple(node, state, is_tested)}
        may_end = not is_tested and (isinstance(node, ShellCommand) or node.kind in ("|", "subshell"))
        ended = {state for state in after if may_end and state.errexit and state.is_failing}
        return (states - running) | (after - ended) | {state._replace(left="exit") for state in ended}

    def _compound(self, node: _Compound, states: set[_State], is_tested: bool) -> set[_State]:
        match node.kind, node.parts:
            case "&&" | "||", [left, right]:
                states = self.run(left, states, True)
                going_on = {state for state in states if state.is_failing == (node.kind == "||")}
                return (states - going_on) | self.run(right, going_on, is_tested)
            case "if", [condition, body, otherwise]:
                states = self.run(condition, states, True)
                failing = {state for state in states if state.is_failing}
                taken = self.run(body, states - failing, is_tested)
                return taken | self.run(otherwise, _with_status(failing, False), is_tested)
            case "any", branches:
                states = _with_status(states, False)
                return states.union(*(self.run(branch, states, is_tested) for branch in branches))
            case "list", parts:
                for part in parts:
                    states = self.run(part, states, is_tested)
                return states
        return {end for state in states for end in self._apart(node, state, is_tested)}

    def _apart(self, node: _Compound, state: _State, is_tested: bool) -> Iterator[_State]:
        """Follow what runs in a process of its own, and so can neither end the script nor set its options."""
        for end in self.run(node.parts[0], {state}, is_tested or node.kind == "!"):
            after = state._replace(is_failing=end.is_failing, has_failed=end.has_failed)
            if node.kind == "!":
                yield after._replace(is_failing=not end.is_failing)
            elif node.kind == "&":
                yield after._replace(is_failing=end.is_failing and self._waits)
            elif node.kind == "|" and not (state.pipefail and end.is_failing):
                yield from self.run(node.parts[1], {after}, is_tested)
            else:
                yield after

    def _simple(self, command: ShellCommand, state: _State, is_tested: bool) -> set[_State]:
        name, *arguments = command.words or [":"]
        if command is self._failing:
            return {state._replace(is_failing=True, has_failed=True, left="exit" if name == "exec" else "")}
        if name in ("exit", "return"):
            # A variable may hold the failure's status.
            is_failing = state.is_failing if arguments in ([], ["$?"]) else arguments != ["0"]
            return {state._replace(is_failing=is_failing, left="exit" if name == "exit" else "return")}
        if name == "set":
            return {_with_options(state, arguments)._replace(is_failing=False)}
        if name in self._functions:
            return self._call(name, state, is_tested)
        return {state._replace(is_failing=status) for status in _statuses(command.words, is_tested)}

    def _call(self, name: str, state: _State, is_tested: bool) -> set[_State]:
        body = self._functions.pop(name)  # So that it can't call itself.
        ends = self.run(body, {state}, is_tested)
        self._functions[name] = body
        return {end._replace(left="") if end.left == "return" else end for end in ends}


def _statuses(words: Sequence[str], is_tested: bool) -> tuple[bool, ...]:
    """Return the values that `is_failing` may have after an ordinary command."""
    line = " ".join(words)
    if line == "false":
        return (True,)
    if re.match(r"(true|:|echo|printf)?( |$)|\w+=\S*$", line):
        return (False,)
    checks_a_status = re.match(r"(\[|test ).*\$.* (-eq|-ne|==?) 0\b", line)
    return (False, True) if is_tested or checks_a_status else (False,)
