"""Fitting a check's command to the project's own scripts and tools.

`{options}` in a command stands for what the project's `test` or `lint` script passes to that program.
"""

import glob
import json
import os
import re
from pathlib import Path

from pathspec import GitIgnoreSpec

from hexacore.languages.base.project import Invocation
from hexacore.languages.javascript.package import GRAMMARS, RUNNER_OF, Package
from hexacore.languages.javascript.scripts import Call, calls, name_of
from hexacore.workspace.processes import MissingProgramError, find_program

# A script's options that would wait, write, run only a part, or take the report's place.
_DROPPED = {
    "vitest": r"-[uw]|--(run|watch|update|ui|open|api.*|reporter|outputFile.*|changed|color|standalone"
    r"|inspect.*|passWithNoTests|.*autoUpdate)",
    "jest": r"-[ouf]|--(ci|(no-)?watch(All|man)?|update-?[sS]napshot|reporters|json|outputFile|colors?|notify"
    r"|onlyChanged|onlyFailures|lastCommit|changed\w+|passWithNoTests)",
    "mocha": r"-[wRO]|--(watch.*|reporter.*|colors?|inspect.*)",
    "node": r"--(test|watch.*|test-reporter.*|test-update-snapshots|inspect.*)",
    "eslint": r"-[fo]|--(fix.*|format|output-file|cache.*|color|(prune-)?suppress(ions|-\w+))",
}
_CHOOSES_FILES = r"--(testPathPatterns?|runTestsByPath|spec)"
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_TOOLS = frozenset({*RUNNER_OF, "tsc", "vue-tsc", "eslint"}) - {"node"}


def prepare(invocation: Invocation) -> None:
    program = invocation.argv[0]
    if "{options}" in invocation.argv and (program in RUNNER_OF or program == "eslint"):
        package = Package(invocation.host)
        if program == "eslint":
            _prepare_lint(invocation, package)
        else:
            _prepare_tests(invocation, package, RUNNER_OF[program])
    elif program in _TOOLS and invocation.check != "command":
        _require(invocation, program)


def _prepare_lint(invocation: Invocation, package: Package) -> None:
    found = list(calls(package.scripts, "lint", ["eslint"]))
    # Of several calls none covers the project, so the whole folder is linted.
    call = found[0] if len(found) == 1 else Call("eslint")
    options, paths = _adopt(invocation, call, "eslint")
    # A fixer is given its files, and must touch no others.
    paths = [] if invocation.check == "fix" else paths or ["."]
    invocation.variables["options"] = [word for option in options for word in option] + paths


def _prepare_tests(invocation: Invocation, package: Package, runner: str) -> None:
    call = package.test_call
    if call is None:
        raise MissingProgramError(
            f"The test script (`{package.scripts.get('test')}`) does not run vitest, jest, mocha or "
            "node --test on the sources; set checks.test's `run` and `report` in .hexagen/stacks.yaml."
        )
    if RUNNER_OF[call.program] != runner:
        # On to the variant for the project's runner. This is shown only if that one can't run either.
        raise MissingProgramError(f"{call.program} was not found.")
    options, paths = _adopt(invocation, call, runner)
    if paths[:1] in (["run"], ["watch"], ["dev"]) and runner == "vitest":
        del paths[0]
    if call.program in ("react-scripts", "craco"):
        paths = paths[1:]
        invocation.argv.insert(len(call.wrapper) + 1, "test")
    if invocation.scopes:
        options = [option for option in options if not re.fullmatch(_CHOOSES_FILES, name_of(option))]
        paths = _exactly(invocation, package, runner)
    elif runner == "node":
        # Node.js 20 leaves globs to the shell.
        found = [sorted(glob.glob(path, root_dir=package.path, recursive=True)) or [path] for path in paths]
        paths = [path for matches in found for path in matches if "node_modules" not in Path(path).parts]
    invocation.variables["options"] = [word for option in options for word in option]
    invocation.variables["scope"] = paths
    # Node.js imports a reporter by its URL.
    invocation.variables["supportUrl"] = [Path(invocation.variables["support"][0]).as_uri()]
    invocation.env.pop("UPDATE_SNAPSHOT", None)


def _adopt(invocation: Invocation, call: Call, kind: str) -> tuple[list[list[str]], list[str]]:
    """Take on a script's program and environment, and return its harmless options and its paths."""
    env = invocation.env

    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda match: env.get(match[1] or match[2]) or match[3] or "", text)

    # What the user set for this project in stacks.yaml is more particular than the script.
    settled = {"CI", *invocation.project.settings.env}
    env |= {name: expand(value) for name, value in call.env.items() if name not in settled}
    _require(invocation, call.program)
    invocation.argv[:1] = [*call.wrapper, call.program]
    if node_options := [word for word in call.node_options if not word.startswith("--inspect")]:
        quoted = [json.dumps(word) if " " in word else word for word in node_options]
        env["NODE_OPTIONS"] = " ".join([env.get("NODE_OPTIONS", ""), *quoted]).strip()
    options, paths = GRAMMARS[kind].split([word for word in map(expand, call.arguments) if word])
    return [option for option in options if not re.fullmatch(_DROPPED[kind], name_of(option))], paths


def _require(invocation: Invocation, program: str) -> None:
    """A global copy of a tool is not the project's, and would blame the code for absent dependencies."""
    folder, env = invocation.project.path, invocation.env
    if not find_program("node", folder, env):
        raise MissingProgramError("node was not found; install Node.js or put it on PATH.")
    found = find_program(program, folder, env)
    if program in _TOOLS and not (found and Path(found).parent.name == ".bin"):
        raise MissingProgramError(f"{program} was not found in node_modules/.bin.")


def _exactly(invocation: Invocation, package: Package, runner: str) -> list[str]:
    """Arguments that select the tests in some files or folders and no others."""
    scopes, sources = invocation.scopes, invocation.host.sources
    folders = tuple(f"{scope}/" for scope in scopes if (package.path / scope).is_dir())
    files = [scope for scope in scopes if f"{scope}/" not in folders]
    inside = list(dict.fromkeys([*files, *(name for name in sources if name.startswith(folders))]))
    is_test = GitIgnoreSpec.from_lines(invocation.project.settings.tests).match_file
    others = sorted(set(sources) - set(inside))
    if runner == "vitest":
        # To vitest a filter is a part of a path, in any letter case.
        filters = [*files, *folders]
        alike = [name for name in others if any(one.lower() in name.lower() for one in filters)]
        return [*(f"--exclude={_literal(name)}" for name in alike), *(f"./{one}" for one in filters)]
    if runner == "jest":
        # Jest picks the tests among the files. Without this option each would be a regular expression.
        return ["--runTestsByPath", *(f"./{name}" for name in inside or scopes)]
    tests = [f"./{name}" for name in inside if is_test(name) or name in files]
    if not tests:
        raise MissingProgramError(f"No tests ran: there is no test file in {', '.join(scopes)}.")
    if runner == "mocha" and "spec" in package.config(".mocharc*") + str(package.manifest.get("mocha")):
        # Mocha adds the files of its configuration to those that it is given.
        return [*(f"--ignore=**/{_literal(name)}" for name in others if is_test(name)), *tests]
    return tests


def _literal(path: str) -> str:
    return re.sub(r"[][(){}*?!+@|]", r"\\\g<0>", path.replace(os.sep, "/"))
