"""Finding the user's file that a runner's output names."""

import os
import re
from collections import defaultdict
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.request import url2pathname

from hexacore.languages.base.project import Host
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.tool_folders import tool_folders


class Locator:
    def __init__(self, workspace: Workspace, project: Project, host: Host) -> None:
        self._workspace, self._project, self._host = workspace, project, host
        self._known: dict[str, str | None] = {}

    def __call__(self, printed: str) -> str | None:
        if printed not in self._known:
            address = re.match(r"file://[^/]*(/[^?#]*)", printed)
            name = url2pathname(address[1]) if address else printed
            self._known[printed] = self._find(name) if name and "\0" not in name else None
        return self._known[printed]

    def _find(self, name: str) -> str | None:
        for base in (self._project.path, self._workspace.root):
            if os.path.isfile(base / name):
                return self._own(Path(os.path.realpath(base / name)))
        # Java prints `Order.java`, and Go a path within a package.
        if os.path.isabs(name):
            return None
        name = name.replace(os.sep, "/")
        endings = self._by_name.get(PurePosixPath(name).name, [])
        matches = [file for file in endings if f"/{file}".endswith(f"/{name.removeprefix('./')}")]
        return self._own(self._project.path / matches[0]) if len(matches) == 1 else None

    def _own(self, path: Path) -> str | None:
        if not path.is_relative_to(self._workspace.root):
            return None
        if any(
            path.is_relative_to(self._project.path / folder) for folder in tool_folders("unreported", "top")
        ):
            return None
        relative = self._workspace.relative(path)
        return (
            None if {STATE_DIR, *tool_folders("unreported")}.intersection(relative.split("/")) else relative
        )

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        files = defaultdict(list)
        for file in self._host.files:
            files[file.rpartition("/")[2]].append(file)
        return files
