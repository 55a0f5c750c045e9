"""What a JavaScript project's package.json and tsconfig.json say, with those of its monorepo."""

import json
import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

import json5

from hexacore.languages.base.project import Host
from hexacore.languages.javascript.scripts import Call, Grammar, calls
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import glob_within

RUNNER_OF = {
    "vitest": "vitest",
    "jest": "jest",
    "react-scripts": "jest",
    "craco": "jest",
    "mocha": "mocha",
    "node": "node",
    "tsx": "node",
}
GRAMMARS = {
    "vitest": Grammar(
        r"-[uw]|--(run|watch|update|ui|open|coverage(\.enabled)?|globals|dom|silent|passWithNoTests|allowOnly"
        r"|typecheck|isolate|color|logHeapUsage|hideSkippedTests|disableConsoleIntercept|fileParallelism)"
    ),
    "jest": Grammar(
        r"-[beiouf]|--(ci|colors?|coverage|collectCoverage|detectOpenHandles|detectLeaks|expand|forceExit|json"
        r"|logHeapUsage|noStackTrace|onlyChanged|passWithNoTests|runInBand|runTestsByPath|silent|verbose|cache"
        r"|updateSnapshot|watch|watchAll|watchman|bail|randomize|(clear|reset|restore)Mocks|lastCommit)",
        r"--(reporters|roots|projects|(select|ignore)Projects|testMatch|testRegex|testPathPatterns?"
        r"|setupFiles\w*|\w+IgnorePatterns|coverageReporters)",
    ),
    "mocha": Grammar(
        r"-[bcCpwAS]|--(recursive|exit|bail|colors?|watch|parallel|check-leaks|forbid-\w+|full-trace|sort"
        r"|async-only|inline-diffs|diff|allow-uncaught|enable-source-maps|trace-\w+|throw-\w+|experimental-.*)"
    ),
    # All but those that take a value.
    "node": Grammar(
        r"(?!(-r|-C|--(import|require|(experimental-)?loader|conditions|env-file.*|tsconfig|test-(reporter.*"
        r"|concurrency|timeout|shard|isolation|global-setup|\w+-pattern|coverage-\w+)))$).*"
    ),
    "eslint": Grammar(r"--(fix|fix-dry-run|cache|quiet|color|report-unused-disable-directives|exit-on-\S+)"),
}
_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)|(?<!\S)(?://[^\n]*|/\*.*?\*/)""", re.DOTALL
)
_NPM_PLACEHOLDER = "no test specified"
_MAX_BASES = 20


def without_comments(source: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", source)


class Package:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.path, self._root = host._project.path, host._project.root
        self.manifest = host.json("package.json")

    def assume(self, manifest: dict[str, Any], compiler_options: dict[str, Any]) -> None:
        """Describe a host that is about to be written."""
        self.manifest = manifest
        if not self.host.exists("tsconfig.json"):
            self.compiler_options = compiler_options

    @cached_property
    def scripts(self) -> dict[str, str]:
        return {name: str(text) for name, text in table(self.manifest, "scripts").items()}

    @cached_property
    def folders(self) -> list[Path]:
        """The project's folder and, in a monorepo, those above it up to the root."""
        folders = [self.path, *self.path.parents]
        for index, folder in enumerate(folders):
            if (folder / "pnpm-workspace.yaml").exists() or '"workspaces"' in self.text(
                folder / "package.json"
            ):
                return folders[: index + 1]
            if (folder / ".git").exists():
                break
        return folders[:1]

    @cached_property
    def own_dependencies(self) -> dict[str, Any]:
        return _dependencies(self.manifest)

    @cached_property
    def dependencies(self) -> dict[str, Any]:
        """With the monorepo's shared tools."""
        root = self._parsed(self.folders[-1] / "package.json") if len(self.folders) > 1 else {}
        return _dependencies(root) | self.own_dependencies

    def installed(self, name: str) -> Path | None:
        places = (folder / "node_modules" / name for folder in self.folders)
        return next((place for place in places if place.exists()), None)

    def major(self, name: str) -> int | None:
        """A dependency's major version: the installed one, or else the lowest that is asked for."""
        manifest = self.installed(f"{name}/package.json")
        version = self._parsed(manifest).get("version") if manifest else self.dependencies.get(name)
        match = re.search(r"\d+", str(version))
        return int(match[0]) if match else None

    def config(self, *globs: str) -> str:
        """The text, less comments, of the project's first file that matches."""
        found = (
            path
            for glob in globs
            for path in sorted(glob_within(self._root, self.path, glob))
            if path.is_file()
        )
        return next((without_comments(self.text(path)) for path in found), "")

    @cached_property
    def test_call(self) -> Call | None:
        """How the project runs its tests. None where a check could not do the same, or read the results."""
        for name in ("test", "test:unit"):
            if call := next(calls(self.scripts, name, RUNNER_OF), None):
                return None if self._runs_compiled_tests(call) else call
        runners = ("vitest", "jest", "mocha")
        chosen = [one for one in runners if one in self.own_dependencies or self.config(f"{one}.config.*")]
        if not chosen and _NPM_PLACEHOLDER not in self.scripts.get("test", _NPM_PLACEHOLDER):
            return None
        chosen += [one for one in runners if one in self.dependencies]
        chosen += [one for one in runners if self.installed(f".bin/{one}")]
        return Call(chosen[0]) if chosen else Call("node")

    def _runs_compiled_tests(self, call: Call) -> bool:
        """Without the compile step before it, such a call would judge old code."""
        if not re.search(
            r"\b(tsc|build|compile)\b", f"{self.scripts.get('pretest')} {self.scripts.get('test')}"
        ):
            return False
        output = PurePosixPath(str(self.compiler_options.get("outDir", "dist")))
        searches_everywhere = call.arguments == ["--test"] and "outDir" in self.compiler_options
        return searches_everywhere or any(
            PurePosixPath(word).is_relative_to(output) for word in call.arguments
        )

    @cached_property
    def compiler_options(self) -> dict[str, Any]:
        """Those that apply to `src`: in a solution file, they are a referenced project's."""
        path = self.path / "tsconfig.json"
        config = self._parsed(path)
        if config.get("files") == [] and not config.get("include"):
            listed = references if isinstance(references := config.get("references"), list) else []
            referenced = [self.path / str(one.get("path")) for one in listed if isinstance(one, dict)]
            files = [one / "tsconfig.json" if one.is_dir() else one for one in referenced]
            for_src = [
                one for one in files if re.search(r"'(\./)?src\b", str(self._parsed(one).get("include")))
            ]
            path = next(iter(for_src + files), path)
        return self._inherited(path, ())

    def _inherited(self, path: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
        config = {} if path in seen or len(seen) > _MAX_BASES else self._parsed(path)
        bases = config.get("extends") or []
        options: dict[str, Any] = {}
        for base in map(str, bases if isinstance(bases, list) else [bases]):
            names = (base, f"{base}.json", f"{base}/tsconfig.json")
            places = [path.parent / name if base.startswith(".") else self.installed(name) for name in names]
            if found := next((place for place in places if place and place.is_file()), None):
                options |= self._inherited(found.resolve(), (*seen, path))
            elif base.startswith("@tsconfig/node"):  # Not installed yet, and known.
                options["module"] = "nodenext"
        return options | table(config, "compilerOptions")

    def text(self, path: Path) -> str:
        """Package managers link installed packages to anywhere, so those are read wherever they are."""
        real = Path(os.path.realpath(path))
        is_installed = "node_modules" in real.parts and real.suffix == ".json" and os.path.isfile(real)
        return self.host._nearby(path) or (read_text(real) if is_installed else "")

    def _parsed(self, path: Path) -> dict[str, Any]:
        text = self.text(path)
        try:
            # json5 is slow, and only a tsconfig may have comments.
            parse = json.loads if path.name == "package.json" else json5.loads
            data = parse(text) if without_comments(text).strip() else {}
        except (ValueError, RecursionError) as error:
            raise HexaCoreError(f"{path.name} is malformed ({error}); fix it and try again.") from None
        return table(data)


def _dependencies(manifest: dict[str, Any]) -> dict[str, Any]:
    kinds = ("peerDependencies", "devDependencies", "dependencies")
    return {name: version for kind in kinds for name, version in table(manifest, kind).items()}
