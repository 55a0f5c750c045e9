"""JavaScript projects: their local dependencies, and running their checks with their own scripts and tools.

`{options}` in a command stands for what the project's `test` or `lint` script passes to that program.
"""

import glob
import json
import os
import re
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, ClassVar

from hexacore.languages.base.packaging import (
    FileTests,
    ManifestLinks,
    PackageManager,
    Packaging,
    values_under,
)
from hexacore.languages.base.project import Ask, Host, Invocation, ProjectSupport
from hexacore.languages.javascript import tsconfig
from hexacore.languages.javascript.package_json import NodePackage
from hexacore.languages.javascript.scripts import (
    GRAMMARS,
    RUNNER_OF,
    TAKES_SUBCOMMAND,
    VITEST_COMMANDS,
    ScriptCall,
    calls,
    name_of,
)
from hexacore.languages.javascript.test_discovery import collected
from hexacore.parsers.structured import parse_json, table
from hexacore.workspace.processes import MissingProgramError, find_program
from hexacore.workspace.stacks import is_test_file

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
_LOCAL_VERSION = re.compile(r"(?:(?:file|link|portal):|workspace:(?=\.)|(?=\.\.?/))(.+)")
_ALIAS_VERSION = re.compile(r"(?:workspace|npm):(@?[\w./-]+)@")


def _package_links(text: str) -> ManifestLinks:
    data = parse_json(text)
    names, paths = [], []
    for section in values_under(data, r"(\w+D|d)ependencies"):
        for name, version in table(section).items():
            names.append(name)
            if alias := _ALIAS_VERSION.match(str(version)):
                names.append(alias[1])
            if local := _LOCAL_VERSION.fullmatch(str(version)):
                paths.append(local[1])
    return ManifestLinks(str(table(data).get("name", "")), names, paths)


def _manager(name: str, *files: str) -> PackageManager:
    shown_by = {"package.json": rf'"packageManager"\s*:\s*"{name}@', **dict.fromkeys(files)}
    return PackageManager(name, f"{name} install", shown_by)


def _through_yarn(run: list[str]) -> dict[str, Any]:
    """Return a check that Yarn starts, since under Plug'n'Play a tool has no file of its own."""
    program, *arguments = [word for word in run if word != "{options}"]
    start = {"node": ["node"], "npm": []}.get(program, ["run", "--binaries-only", program])
    return {"run": ["yarn", *start, *arguments], "env": {"YARN_ENABLE_TELEMETRY": "0"}}


class JavaScriptProject(ProjectSupport):
    packaging = Packaging(
        manifests={"package.json": _package_links, "tsconfig*.json": tsconfig.manifest_links},
        project_files=("*.json",),
        managers=(
            _manager("pnpm", "pnpm-lock.yaml", "pnpm-workspace.yaml"),
            _manager("yarn", "yarn.lock", ".yarnrc.yml")._replace(
                launcher=_through_yarn, needs_launcher=".pnp.*js"
            ),
            _manager("bun", "bun.lock", "bun.lockb"),
            _manager("npm", "package-lock.json"),
        ),
        workspace_files={"pnpm-workspace.yaml": r"^packages:", "package.json": r'"workspaces"\s*:'},
    )
    docs_sites: ClassVar[FileTests] = {
        "package.json": r'"(@docusaurus/core|vitepress|vuepress|@astrojs/starlight|nextra|docsify-cli'
        r'|fumadocs-\w+|mintlify)"\s*:',
        "docusaurus.config.*": None,
        ".vitepress/config.*": None,
    }

    def prepare(self, invocation: Invocation) -> None:
        program = invocation.argv[0]
        if "{options}" in invocation.argv and (program in RUNNER_OF or program == "eslint"):
            package = NodePackage(invocation.host)
            if program == "eslint":
                _prepare_lint(invocation, package)
            else:
                _prepare_tests(invocation, package, RUNNER_OF[program])
        elif program in _TOOLS and invocation.check != "command":
            _require(invocation, program)

    def has_tool(self, invocation: Invocation, ask: Ask) -> bool | None:
        if not invocation.argv[-1].endswith("tsc_references.cjs"):
            return None
        folder = invocation.project.path
        return any((parent / "node_modules" / "typescript").is_dir() for parent in (folder, *folder.parents))

    def runnable(self, host: Host, tests: list[str]) -> list[str] | None:
        return collected(NodePackage(host), tests)


def _prepare_lint(invocation: Invocation, package: NodePackage) -> None:
    found = list(calls(package.scripts, "lint", ["eslint"]))
    # Of several calls none covers the project, so the whole folder is linted.
    call = found[0] if len(found) == 1 else ScriptCall("eslint")
    options, paths = _adopt(invocation, call, "eslint")
    # A fixer is given its files, and must touch no others.
    paths = [] if invocation.check == "fix" else paths or ["."]
    invocation.variables["options"] = [*chain.from_iterable(options), *paths]


def _prepare_tests(invocation: Invocation, package: NodePackage, runner: str) -> None:
    call = _test_call(package, runner)
    options, paths = _adopt(invocation, call, runner)
    if call.program in TAKES_SUBCOMMAND:
        paths = paths[1:]
        invocation.argv.insert(len(call.wrapper) + 1, "test")
    elif runner == "vitest" and paths and paths[0] in VITEST_COMMANDS:
        del paths[0]
    if invocation.scopes:
        options = [option for option in options if not re.fullmatch(_CHOOSES_FILES, name_of(option))]
        paths = _scope_arguments(invocation, package, runner)
    elif runner == "node":
        paths = _expand_globs(paths, package.path)  # Node.js 20 leaves that to the shell.
    invocation.variables["options"] = list(chain.from_iterable(options))
    invocation.variables["scope"] = paths
    # Node.js imports a reporter by its URL.
    invocation.variables["supportUrl"] = [Path(invocation.variables["support"][0]).as_uri()]
    invocation.env.pop("UPDATE_SNAPSHOT", None)


def _test_call(package: NodePackage, runner: str) -> ScriptCall:
    """Return how the project calls this runner. Skip the command if the project uses another."""
    call = package.test_call
    if call is None:
        raise MissingProgramError(
            f"The test script (`{package.scripts.get('test')}`) does not run vitest, jest, mocha or "
            "node --test on the sources; set checks.test's `run` and `report` in .hexagen/stacks.yaml."
        )
    if RUNNER_OF[call.program] != runner:
        # On to the variant for the project's runner. This is shown only if that one can't run either.
        raise MissingProgramError(f"{call.program} was not found.")
    return call


def _expand_globs(patterns: list[str], folder: Path) -> list[str]:
    paths = []
    for pattern in patterns:
        paths += sorted(glob.glob(pattern, root_dir=folder, recursive=True)) or [pattern]
    return [path for path in paths if "node_modules" not in Path(path).parts]


def _adopt(invocation: Invocation, call: ScriptCall, kind: str) -> tuple[list[list[str]], list[str]]:
    """Take on a script's program and environment, and return its harmless options and its paths."""
    env = invocation.env

    def expand(text: str) -> str:
        return _VARIABLE.sub(lambda match: env.get(match[1] or match[2]) or match[3] or "", text)

    # What the user set for this project in stacks.yaml is more particular than the script.
    settled = {"CI", *invocation.project.settings.env}
    env |= {name: expand(value) for name, value in call.env.items() if name not in settled}
    _require(invocation, call.program)
    invocation.argv[:1] = [*call.wrapper, call.program]
    _add_node_options(env, call.node_options)
    options, paths = GRAMMARS[kind].split([word for word in map(expand, call.arguments) if word])
    return [option for option in options if not re.fullmatch(_DROPPED[kind], name_of(option))], paths


def _add_node_options(env: dict[str, str], words: list[str]) -> None:
    if kept := [word for word in words if not word.startswith("--inspect")]:
        quoted = [json.dumps(word) if " " in word else word for word in kept]
        env["NODE_OPTIONS"] = " ".join([env.get("NODE_OPTIONS", ""), *quoted]).strip()


def _require(invocation: Invocation, program: str) -> None:
    """Skip the check unless the project has the tool. A global copy blames the code for absent packages."""
    folder, env = invocation.project.path, invocation.env
    if not find_program("node", folder, env):
        raise MissingProgramError("node was not found; install Node.js or put it on PATH.")
    found = find_program(program, folder, env)
    if program in _TOOLS and not (found and Path(found).parent.name == ".bin"):
        raise MissingProgramError(f"{program} was not found in node_modules/.bin.")


def _scope_arguments(invocation: Invocation, package: NodePackage, runner: str) -> list[str]:
    """Return the arguments that select the tests in the scopes and no others."""
    scopes, sources = invocation.scopes, invocation.host.sources
    folders = tuple(f"{scope}/" for scope in scopes if (package.path / scope).is_dir())
    files = [scope for scope in scopes if f"{scope}/" not in folders]
    inside = list(dict.fromkeys([*files, *(name for name in sources if name.startswith(folders))]))
    others = sorted(set(sources) - set(inside))
    if runner == "vitest":
        return _vitest_filters([*files, *folders], others)
    if runner == "jest":
        # Jest picks the tests among the files. Without this option each would be a regular expression.
        return ["--runTestsByPath", *map("./{}".format, inside or scopes)]
    return _test_files(invocation, package, runner, inside, others)


def _vitest_filters(paths: list[str], others: list[str]) -> list[str]:
    # To vitest a filter is a part of a path, in any letter case.
    alike = [name for name in others if any(path.lower() in name.lower() for path in paths)]
    return [*(f"--exclude={_literal(name)}" for name in alike), *(f"./{path}" for path in paths)]


def _test_files(
    invocation: Invocation, package: NodePackage, runner: str, inside: list[str], others: list[str]
) -> list[str]:
    """Name the test files for Mocha or node:test, which run whatever they are given."""
    is_test = partial(is_test_file, invocation.project.settings)
    tests = [f"./{name}" for name in inside if is_test(name) or name in invocation.scopes]
    if not tests:
        raise MissingProgramError(f"No tests ran: there is no test file in {', '.join(invocation.scopes)}.")
    if runner == "mocha" and "spec" in package.config(".mocharc*") + str(package.manifest.get("mocha")):
        # Mocha adds the files of its configuration to those that it is given.
        return [*(f"--ignore=**/{_literal(name)}" for name in others if is_test(name)), *tests]
    return tests


def _literal(path: str) -> str:
    return re.sub(r"[][(){}*?!+@|]", r"\\\g<0>", path.replace(os.sep, "/"))


PROJECT = JavaScriptProject()
