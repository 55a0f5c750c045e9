"""Follows a step through the scripts, Make targets and launchers that it calls, to the gates that it runs."""

import fnmatch
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from hexacore.judge.commands import does_nothing
from hexacore.judge.gates.gate import Gate, TreeSide, purpose_in
from hexacore.languages import all_conventions, all_languages
from hexacore.languages.base.conventions import COMMON, GateTool, Purpose, ScriptRunner
from hexacore.parsers.automation.hooks import pre_commit_steps
from hexacore.parsers.automation.makefile import Makefile, ignores_errors
from hexacore.parsers.automation.shell import ShellScript, split_words
from hexacore.parsers.automation.steps import CANNOT_FAIL, DOES_NOT_RUN, AutomatedStep
from hexacore.parsers.structured import strings, table

_CONVENTIONS = all_conventions()
_TOOLS = [
    *((name, tool) for name, language in all_languages().items() for tool in language.conventions.gate_tools),
    *(("", tool) for tool in COMMON.gate_tools),
]
_MAKEFILES = {"make": ("GNUmakefile", "makefile", "Makefile"), "just": ("justfile", "Justfile", ".justfile")}
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:([\w@*]+)|\{([\w@*]+)(?::?[-=]([^}]*))?\})")
_ONLY_INFORMS = frozenset({"--version", "version", "--help", "--init", "--notest"})
_CHORES = re.compile(
    r"(cd|rm|rimraf|mkdir|cp|mv|cat|ls|touch|sleep|git|test|\[+|set|export|false|\$\S*)( |$)"
)
_CHORE_TASKS = re.compile(r"(docs?|build|compile|release|publish|deploy|clean|install|setup|db|assets)\b")
_MOST_COMMANDS, _LONGEST_VALUE = 20_000, 4_000


def lists_scripts(name: str) -> bool:
    """Return whether a file of this name has commands that are run by their names."""
    manifests = (runner.manifest for runner in _CONVENTIONS.script_runners)
    return name in (*manifests, *_MAKEFILES["make"], *_MAKEFILES["just"])


class GateFinder:
    """Finds gates in one side of a change."""

    def __init__(self, side: TreeSide) -> None:
        self._side = side
        self._makefile = cache(lambda path: Makefile(path, side.read))
        self._entered: set[tuple[str, str]] = set()
        self._commands_left = _MOST_COMMANDS

    def script_names(self, path: str) -> list[str]:
        """Return the names of a manifest's scripts, or of a Makefile's targets."""
        is_manifest = path.endswith(".json")
        return list(table(self._side.load(path), "scripts") if is_manifest else self._makefile(path).targets)

    def in_named_script(self, step: AutomatedStep, path: str, name: str) -> list[Gate]:
        if path.endswith(".json"):
            return self._in_manifest(step, path, name, ())
        return self._in_target(step, path, name, {})

    def in_step(self, step: AutomatedStep, purpose: Purpose | None = None) -> list[Gate]:
        """Return the gates of a step's script. With a `purpose`, every command that does work is one."""
        if step.is_external:
            return self._in_external(step)
        script = ShellScript(step.script, step.shell_options)
        gates: list[Gate] = []
        step = replace(step, folder=_joined("", step.folder))
        for command in script.commands:
            words, variables = _expanded(command.words, step.env)
            if not words:
                step = step.with_env(variables)
            elif words[0] in ("cd", "pushd", "popd"):
                step = replace(step, folder=_joined(step.folder, words[-1]) if words[1:] else "")
            elif found := self._in_command(step.with_env(variables), words, purpose):
                effect = script.effect_of(command)
                gates += (_with_effect(gate, effect) for gate in found)
        return gates

    def _in_external(self, step: AutomatedStep) -> list[Gate]:
        """Return the gate that an action or a hook of another repository seems to be, by its name."""
        words = split_words(step.script) or [""]
        inner = replace(step, is_external=False, folder=_joined("", step.folder))
        if words[0] == "workflow":
            is_chore = re.search(
                "release|publish|deploy|docs|label|stale|bot|scan|security", step.script.lower()
            )
            return [] if is_chore else [_opaque(inner, words, "any")]
        if gates := self._in_command(inner, words) or _tool_gate(inner, words, words, always_checks=True):
            return gates
        purpose = "hexacore" if words[0] == "hexacore" else purpose_in(words[:1])
        is_for_code = not re.search(
            "report|result|upload|publish|setup|install|commit|markdown|pr-", words[0]
        )
        return (
            [_opaque(inner, words[:1], purpose)]
            if purpose in ("test", "lint", "hexacore") and is_for_code
            else []
        )

    def _in_command(
        self, step: AutomatedStep, words: list[str], purpose: Purpose | None = None
    ) -> list[Gate]:
        self._commands_left -= 1
        if self._commands_left < 0:
            raise ValueError(f"it runs over {_MOST_COMMANDS:,} commands")
        for launched in _launched(words):
            gates = self._in_program(step, launched, words)
            if gates is not None:
                return gates
        line = " ".join(words)
        is_work = purpose and not does_nothing(line) and not _CHORES.match(line)
        return [_opaque(step, words, purpose)] if purpose and is_work else []

    def _in_program(self, step: AutomatedStep, words: list[str], whole: list[str]) -> list[Gate] | None:
        """Return the gates that a program runs. None if it is not known, and so may only launch another."""
        program, line = _program(words[0]), _line(words)
        if (gates := self._in_shell_file(step, words)) is not None:
            return gates
        if any(_starts(tool.command, line) for _, tool in _TOOLS):
            return _tool_gate(step, words, whole)
        if program in _MAKEFILES:
            return self._in_make(step, program, words[1:])
        if program in ("pre-commit", "prek"):
            return self._in_pre_commit(step, words[1:])
        for runner in _CONVENTIONS.script_runners:
            if re.fullmatch(runner.command, program) and not _starts(_CONVENTIONS.launchers, line):
                return self._in_runner(step, runner, words[1:])
        return _task_gate(step, words)

    def _in_shell_file(self, step: AutomatedStep, words: list[str]) -> list[Gate] | None:
        options: list[str] = []
        if _program(words[0]) in ("sh", "bash", "zsh", "dash", "source", "."):
            words = words[1:]
            while words and (words[0].startswith("-") or words[0] == "pipefail"):
                options.append(words.pop(0))
        elif "/" not in words[0]:
            return None
        step = replace(step, shell_options=" ".join(options))
        if not words or any(re.fullmatch(r"-[a-z]*c", option) for option in options):
            return self.in_step(replace(step, script="".join(words[:1])))
        path = _joined(step.folder, re.sub(r"^\$.*?[/)}]/?(?=[\w.])", "", words[0]))
        beside = _joined(posixpath.dirname(step.files[-1]), posixpath.basename(path))
        path = beside if words[0].startswith("$") and not self._side.exists(path) else path
        text = self._side.read(path)
        if not text or not (path.endswith(".sh") or re.match(r"#!.*\b(ba|z|da)?sh\b", text)):
            return None
        if not (inner := step.inside(path)):
            return []
        arguments = {"@": shlex.join(words[1:])} | {str(at): word for at, word in enumerate(words[1:], 1)}
        inner = replace(inner.with_env(arguments), script=text)
        return self._in_named([inner], posixpath.basename(path))

    def _in_named(self, steps: Sequence[AutomatedStep], name: str) -> list[Gate]:
        """Return the gates of a script. If it runs no known tool, its name tells its commands' purpose."""
        gates = [gate for step in steps for gate in self.in_step(step)]
        purpose = "build" if name == "build" else purpose_in([name])
        if gates or purpose in (None, "any"):
            return gates
        return [gate for step in steps for gate in self.in_step(step, purpose)]

    def _in_pre_commit(self, step: AutomatedStep, arguments: list[str]) -> list[Gate]:
        inner = step.inside(".pre-commit-config.yaml")
        if not inner or arguments[:1] in (
            ["install"],
            ["install-hooks"],
            ["autoupdate"],
            ["gc"],
            ["--version"],
        ):
            return []
        hooks = list(pre_commit_steps(inner, self._side.load))
        chosen = [hook for hook in hooks if hook.job in arguments] or hooks
        skipped = step.env.get("SKIP", "").split(",")
        chosen = [hook.flawed(DOES_NOT_RUN, "by `SKIP`") if hook.job in skipped else hook for hook in chosen]
        return [gate for hook in chosen for gate in self.in_step(replace(hook, job=step.job))]

    def _in_make(self, step: AutomatedStep, program: str, arguments: list[str]) -> list[Gate]:
        folder, arguments = _take_option("-C|--directory", arguments)
        file, arguments = _take_option("-f|--file|--justfile", arguments)
        folder = _joined(step.folder, folder)
        candidates = (_joined(folder, name) for name in ([file] if file else _MAKEFILES[program]))
        goals = [word for word in arguments if re.fullmatch(r"[^-=\d][^=]*", word)]
        if ignores_errors(arguments):
            step = step.flawed(CANNOT_FAIL, f"by the options of `{program}`")
        if not (path := next(filter(self._side.exists, candidates), None)):
            return _named_gates(step, program, goals)
        makefile = self._makefile(path)
        overrides = {name: value for name, value in step.env.items() if name not in makefile.variables}
        overrides |= {found[1]: found[2] for found in map(_ASSIGNMENT.match, arguments) if found}
        goals = goals or [makefile.default_target]
        return [gate for goal in goals for gate in self._in_target(step, path, goal, overrides)]

    def _in_target(
        self, step: AutomatedStep, path: str, name: str, overrides: Mapping[str, str]
    ) -> list[Gate]:
        makefile = self._makefile(path)
        if name not in makefile.targets:
            return _named_gates(step, "make", [name]) if "." not in name and "/" not in name else []
        if (path, name) in self._entered:
            return []
        target = makefile.targets[name]
        step = replace(step, files=(*step.files, path, target.file), folder=posixpath.dirname(path))
        if makefile.ignores_errors(name):
            step = step.flawed(CANNOT_FAIL, "its errors are ignored")
        step = replace(
            step.with_env(makefile.variables), shell_options=makefile.variables.get(".SHELLFLAGS", "")
        )
        lines = [_recipe_step(step, makefile.expand(line, overrides)) for line in makefile.scripts_of(name)]
        needed = makefile.expand(" ".join(target.prerequisites), overrides).split()
        self._entered.add((path, name))
        gates = [
            gate
            for other in needed
            if other in makefile.targets
            for gate in self._in_target(step, path, other, overrides)
        ]
        gates += self._in_named(lines, name)
        self._entered.remove((path, name))
        return gates

    def _in_runner(self, step: AutomatedStep, runner: ScriptRunner, arguments: list[str]) -> list[Gate]:
        folder, arguments = _take_option(runner.folder_options, arguments)
        step = replace(step, folder=_joined(step.folder, folder))
        path = _joined(step.folder, runner.manifest)
        if runner.takes_many:
            patterns = [re.sub(f"^{runner.name_prefix}", "", word) for word in arguments]
            return [gate for pattern in patterns for gate in self._in_matching_scripts(step, path, pattern)]
        names = [word for word in arguments if not word.startswith("-")]
        if not names or re.fullmatch(runner.own_commands, names[0]):
            return []
        name = names[1] if names[0] in ("run", "run-script") and names[1:] else names[0]
        start = arguments.index(name)
        own_words = arguments[: arguments.index("--")] if "--" in arguments else arguments
        if any(re.fullmatch(runner.spreading, word.partition("=")[0]) for word in own_words):
            return _named_gates(step, runner.manifest, names)
        if name in self.script_names(path):
            passed = [word for word in arguments[start + 1 :] if word not in ("--", "--if-present")]
            return self._in_manifest(step, path, name, passed)
        if "--if-present" in arguments:
            return []
        return self._in_command(step, arguments[start:]) or _named_gates(step, runner.manifest, [name])

    def _in_matching_scripts(self, step: AutomatedStep, path: str, pattern: str) -> list[Gate]:
        """Return the gates of the scripts that a pattern names, or else of the command that it is."""
        names = fnmatch.filter(self.script_names(path), pattern)
        if not names:
            return self.in_step(replace(step, script=pattern)) if " " in pattern else []
        return [gate for name in names for gate in self._in_manifest(step, path, name, ())]

    def _in_manifest(self, step: AutomatedStep, path: str, name: str, passed: Sequence[str]) -> list[Gate]:
        scripts = table(self._side.load(path), "scripts")
        if (path, name) in self._entered or name not in scripts:
            return []
        step = replace(step, files=(*step.files, path), folder=posixpath.dirname(path), shell_options="")
        self._entered.add((path, name))
        gates, lines = self._in_manifest(step, path, f"pre{name}", ()), []
        for line in strings(scripts[name]):
            called, *more = line.removeprefix("@").split() or [""]
            if line.startswith("@") and called in scripts:
                gates += self._in_manifest(step, path, called, [*more, *passed])
            else:
                lines.append(replace(step, script=f"{line.removeprefix('@')} {shlex.join(passed)}"))
        gates += self._in_named(lines, name) + self._in_manifest(step, path, f"post{name}", ())
        self._entered.remove((path, name))
        return gates


def _recipe_step(step: AutomatedStep, line: str) -> AutomatedStep:
    script = line.lstrip("@+- ")
    is_ignored = "-" in line.removesuffix(script)
    return replace(
        step.flawed(CANNOT_FAIL, "its line starts with `-`") if is_ignored else step, script=script
    )


def _with_effect(gate: Gate, effect: str) -> Gate:
    if effect == "ignored":
        return replace(gate, step=gate.step.flawed(CANNOT_FAIL, "its script succeeds whatever it says"))
    if effect == "unreached":
        return replace(gate, step=gate.step.flawed(DOES_NOT_RUN, "its script never gets to it"))
    return gate


def _expanded(written: Sequence[str], env: Mapping[str, str]) -> tuple[list[str], dict[str, str]]:
    """Return a command's words with the known variables filled in, and the variables that it sets."""
    words: list[str] = []
    variables = {}
    for word in written[1:] if written[0] in ("export", "local", "readonly") else written:
        filled = _VARIABLE.sub(lambda found: _value(found, env), word)[:_LONGEST_VALUE]
        if not words and (assignment := _ASSIGNMENT.match(filled)):
            variables[assignment[1]] = assignment[2]
        else:
            words += split_words(filled) if filled != word and _VARIABLE.fullmatch(word) else [filled]
    return words, variables


def _value(reference: re.Match[str], env: Mapping[str, str]) -> str:
    default = reference[0] if reference[3] is None else reference[3]
    return env.get(reference[1] or reference[2], default)


def _launched(words: list[str]) -> Iterator[list[str]]:
    """Yield a command, and if it is a launcher, each end of it that may be the command which it launches."""
    is_launcher = _starts(_CONVENTIONS.launchers, _line(words))
    yield words
    for at in range(1, len(words)) if is_launcher else ():
        is_value = re.fullmatch(_CONVENTIONS.launcher_options, words[at - 1])
        is_install = re.fullmatch(_CONVENTIONS.installers, words[at])
        if is_install or (words[at] == "-c" and does_nothing(_line(words))):
            return
        if not is_value and not words[at].startswith("-") and "=" not in words[at]:
            yield words[at:]


def _tool_gate(
    step: AutomatedStep, words: list[str], whole: list[str], always_checks: bool = False
) -> list[Gate]:
    """Return the gate that a known tool is with these arguments, if it is one."""
    line = _line(words)
    for language, tool in _TOOLS:
        if found := _starts(tool.command, line):
            arguments = [word for word in words if not word.startswith("+")][len(found[0].split()) :]
            checks = always_checks or re.search(tool.needs, " ".join(arguments))
            if not checks or _ONLY_INFORMS.intersection(arguments[:1]):
                return []
            arguments += split_words(step.env.get(tool.variable, ""))
            return [Gate(found[0], tool, tuple(arguments), " ".join(whole), step, language)]
    return []


def _task_gate(step: AutomatedStep, words: list[str]) -> list[Gate] | None:
    """Return the gates of a task runner or of a project's own program, by the names in its command."""
    line = _line(words)
    if not (runner := _starts(_CONVENTIONS.task_runners, line)):
        is_own_program = re.search(r"/|\.\w+$", words[0]) and not re.search(r"^[$/]|[*:]|/$", words[0])
        purpose = purpose_in([posixpath.basename(words[0])]) if is_own_program else None
        return [_opaque(step, words[:1], purpose)] if purpose else None
    tasks = [word for word in words[len(runner[0].split()) :] if not word.startswith("-") and word != "run"]
    if _starts(_CONVENTIONS.launchers, line) and not purpose_in(tasks[:1]):
        return None
    if _ONLY_INFORMS.intersection(words):
        return []
    gates = _named_gates(step, runner[0], tasks)
    # Its default task, or one named after a platform, usually runs the tests.
    is_chore = bool(tasks) and all(map(_CHORE_TASKS.match, tasks))
    return gates if gates or is_chore else [_opaque(step, [runner[0]], purpose_in([runner[0]]) or "any")]


def _named_gates(step: AutomatedStep, runner: str, tasks: Sequence[str]) -> list[Gate]:
    purposes = {task: purpose_in([task]) for word in tasks for task in word.split(",")}
    return [_opaque(step, [runner, task], purpose) for task, purpose in purposes.items() if purpose]


def _opaque(step: AutomatedStep, words: Sequence[str], purpose: Purpose) -> Gate:
    line = " ".join(words)
    return Gate(line, GateTool(_program(words[0]), purpose), tuple(words[1:]), line, step, is_opaque=True)


def _take_option(pattern: str, arguments: list[str]) -> tuple[str, list[str]]:
    """Return an option's value, and the arguments without it."""
    for at, word in enumerate(arguments):
        name, has_value, value = word.partition("=")
        if pattern and re.fullmatch(pattern, name):
            end = at + (1 if has_value else 2)
            return value or "".join(arguments[at + 1 : end]), arguments[:at] + arguments[end:]
    return "", arguments


def _program(word: str) -> str:
    return re.sub(r"(?<=\w)@.*|\.(exe|cmd|bat|phar|[cm]?js)$", "", re.split(r"[/\\]", word)[-1])


def _line(words: Sequence[str]) -> str:
    """Return a command as the patterns see it: without its program's folder, or a choice of toolchain."""
    return " ".join([_program(words[0]), *(word for word in words[1:] if not word.startswith("+"))])


def _starts(pattern: str, line: str) -> re.Match[str] | None:
    return re.match(rf"(?:{pattern})(?= |$)", line)


def _joined(folder: str, path: str) -> str:
    """Return a path from the workspace's folder. One that is computed is taken for that folder."""
    joined = posixpath.normpath(posixpath.join(folder, path))
    return "" if joined == "." or re.search(r"[$`]|^[/~-]|^\.\.", path if path == "-" else joined) else joined
