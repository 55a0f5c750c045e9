"""Whether the runner still finds a test that moved to another file."""

import posixpath
import re
from collections import defaultdict
from functools import cache

from hexacore.judge.changed_file import ChangedFile, FileVersion, read_outlines
from hexacore.judge.config_rules import selects_tests
from hexacore.judge.file_kind import is_collected
from hexacore.judge.project_view import ProjectView, below, configures_tests
from hexacore.judge.reach import Reach
from hexacore.judge.rules.tool_settings import key_of
from hexacore.languages.base.codebase import ancestors
from hexacore.workspace.context import Context

_PASSES_OVER = re.compile(r"\.(?:norecursedirs|test\.exclude|testpathignorepatterns)$")
_CRATE_ROOT = re.compile(
    r"(?:^|/)(?:lib|main)\.rs$|^(?!(?:.*/)?src/tests/)(?:.*/)?(?:tests|bin)/(?!mod\.)[^/]+$"
)


class Collection:
    def __init__(self, context: Context, around: ProjectView) -> None:
        self._context, self._around = context, around
        self.has_left = cache(self._has_left)

    def _has_left(self, earlier: str, later: ChangedFile) -> bool:
        if earlier == later.path:
            return False
        if later.path.endswith(".rs"):
            return not later.before.exists and not self._is_compiled(later.path)
        if later.kind == "source":
            return False
        if is_collected(earlier) and not (
            is_collected(later.path) or self._around.is_named_as_test(later.path)
        ):
            return True
        folder = next((one for one in ancestors(later.path) if self._around.stacks(one)), "")
        return folder in ancestors(earlier) and self._settings_drop(folder, earlier, later.path)

    def _settings_drop(self, folder: str, earlier: str, later: str) -> bool:
        paths = (
            posixpath.join(folder, name) for name in self._around.names(folder) if configures_tests(name)
        )
        files = [
            ChangedFile(path, "settings", FileVersion(None), FileVersion(self._around.on_disk(path).encode()))
            for path in paths
        ]
        read_outlines(self._context, files)
        settings: dict[str, list[str]] = defaultdict(list)
        for file in files:
            for entry in file.after.outline.entries:
                settings[key_of(file.path, entry.key)].append(entry.value)
        old, new = below(folder, earlier), below(folder, later)
        reach = Reach(self._around, folder, ())
        reach.files = {old, new}
        return any(
            (selects_tests(key) and reach.of(values) == {old})
            or (_PASSES_OVER.search(key) and reach.of(values) == {new})
            for key, values in settings.items()
        )

    def _is_compiled(self, path: str) -> bool:
        """Cargo finds the roots of crates. Any other file must be named by one beside or above it."""
        name = re.escape(posixpath.basename(path.removesuffix(".rs").removesuffix("/mod")))
        named = re.compile(rf'\bmod\s+(?:r#)?{name}\s*;|["/]{name}(?:/mod)?\.rs"|automod::')
        return bool(_CRATE_ROOT.search(path)) or any(
            named.search(self._around.on_disk(posixpath.join(folder, other)))
            for folder in ancestors(path)
            for other in self._around.names(folder)
            if other.endswith((".rs", "Cargo.toml"))
        )
