"""What a JavaScript project's package.json and tsconfig.json say, with those of its monorepo."""

import json
import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any

from hexacore.languages.base.project import Host
from hexacore.languages.javascript.scripts import RUNNER_OF, ScriptCall, calls
from hexacore.languages.javascript.tsconfig import base_files, inherited_options
from hexacore.models.errors import HexaCoreError
from hexacore.parsers.structured import table
from hexacore.workspace.disk import read_text
from hexacore.workspace.paths import glob_within

_COMMENT = re.compile(
    r"""("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`)|(?<!\S)(?://[^\n]*|/\*.*?\*/)""", re.DOTALL
)
_NPM_PLACEHOLDER = "no test specified"
_INCLUDES_SRC = re.compile(r"'(\./)?src\b")
_RUNNERS = ("vitest", "jest", "mocha")
# Stands for a base such as `@tsconfig/node20` that is not installed yet, but whose module system is known.
_NODE_PRESET = Path("@tsconfig/node")


def without_comments(source: str) -> str:
    return _COMMENT.sub(lambda match: match[1] or "", source)


class NodePackage:
    """A project's scripts, dependencies, compiler options and tools' configuration files."""

    def __init__(self, host: Host) -> None:
        self.host = host
        self.path, self._root = host._project.path, host._project.root
        self.manifest = host.json("package.json")

    def assume(self, manifest: dict[str, Any], compiler_options: dict[str, Any]) -> None:
        """Use these in place of the files of a project that is about to be created."""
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
            has_pnpm_members = (folder / "pnpm-workspace.yaml").exists()
            if has_pnpm_members or '"workspaces"' in self.text(folder / "package.json"):
                return folders[: index + 1]
            if (folder / ".git").exists():
                break
        return folders[:1]

    @cached_property
    def own_dependencies(self) -> dict[str, Any]:
        return _dependencies(self.manifest)

    @cached_property
    def dependencies(self) -> dict[str, Any]:
        """Its own dependencies, and the monorepo's shared tools."""
        root = self._parsed(self.folders[-1] / "package.json") if len(self.folders) > 1 else {}
        return _dependencies(root) | self.own_dependencies

    def installed(self, name: str) -> Path | None:
        places = (folder / "node_modules" / name for folder in self.folders)
        return next((place for place in places if place.exists()), None)

    def major(self, name: str) -> int | None:
        """Return a dependency's major version: the installed one, or else the lowest that is asked for."""
        manifest = self.installed(f"{name}/package.json")
        version = self._parsed(manifest).get("version") if manifest else self.dependencies.get(name)
        match = re.search(r"\d+", str(version))
        return int(match[0]) if match else None

    def config(self, *globs: str) -> str:
        """Return the text, less comments, of the project's first file that matches."""
        for glob in globs:
            for path in sorted(glob_within(self._root, self.path, glob)):
                if path.is_file():
                    return without_comments(self.text(path))
        return ""

    @cached_property
    def test_call(self) -> ScriptCall | None:
        """How the project runs its tests. None where a check could not do the same, or read the results."""
        for name in ("test", "test:unit"):
            if call := next(calls(self.scripts, name, RUNNER_OF), None):
                return None if self._runs_compiled_tests(call) else call
        for runner in _RUNNERS:
            if runner in self.own_dependencies or self.config(f"{runner}.config.*"):
                return ScriptCall(runner)
        has_another_script = _NPM_PLACEHOLDER not in self.scripts.get("test", _NPM_PLACEHOLDER)
        return None if has_another_script else ScriptCall(self._available_runner())

    def _available_runner(self) -> str:
        declared = [runner for runner in _RUNNERS if runner in self.dependencies]
        installed = [runner for runner in _RUNNERS if self.installed(f".bin/{runner}")]
        return [*declared, *installed, "node"][0]

    def _runs_compiled_tests(self, call: ScriptCall) -> bool:
        """Return whether a call runs the compiler's output, which is old code unless a build precedes it."""
        scripts = f"{self.scripts.get('pretest')} {self.scripts.get('test')}"
        if not re.search(r"\b(tsc|build|compile)\b", scripts):
            return False
        output = PurePosixPath(str(self.compiler_options.get("outDir", "dist")))
        searches_everywhere = call.arguments == ["--test"] and "outDir" in self.compiler_options
        names_output = any(PurePosixPath(word).is_relative_to(output) for word in call.arguments)
        return searches_everywhere or names_output

    @cached_property
    def compiler_options(self) -> dict[str, Any]:
        """The options that apply to `src`. In a solution file, they are a referenced project's."""
        path = self.path / "tsconfig.json"
        config = self._parsed(path)
        if config.get("files") == [] and not config.get("include"):
            path = self._reference_for_src(config.get("references")) or path
        options = inherited_options(path, self._read_config, self._find_base)
        return {key: value for key, (_, value) in options.items()}

    def _reference_for_src(self, references: object) -> Path | None:
        files = []
        for reference in references if isinstance(references, list) else []:
            if isinstance(reference, dict):
                path = self.path / str(reference.get("path"))
                files.append(path / "tsconfig.json" if path.is_dir() else path)
        for_src = [file for file in files if _INCLUDES_SRC.search(str(self._parsed(file).get("include")))]
        return next(iter(for_src + files), None)

    def _find_base(self, config: Path, name: str) -> Path | None:
        for file in base_files(name):
            path = config.parent / file if name.startswith(".") else self.installed(file)
            if path and path.is_file():
                return path.resolve()
        return _NODE_PRESET if name.startswith("@tsconfig/node") else None

    def _read_config(self, path: Path) -> dict[str, Any]:
        return {"compilerOptions": {"module": "nodenext"}} if path == _NODE_PRESET else self._parsed(path)

    def text(self, path: Path) -> str:
        """Read a file near the project, or an installed package's JSON, which may be linked to anywhere."""
        real = Path(os.path.realpath(path))
        is_installed = "node_modules" in real.parts and real.suffix == ".json" and os.path.isfile(real)
        return self.host._nearby(path) or (read_text(real) if is_installed else "")

    def _parsed(self, path: Path) -> dict[str, Any]:
        import json5  # Slow to load, and every language's `project` part is loaded to read manifests.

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
