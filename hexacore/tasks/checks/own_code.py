"""Deciding whether a check in a scratch copy runs the copy's code, and not the workspace's.

The test is an experiment that works in any language: files of the copy are replaced with a canary, a syntax
error. The check must notice canaries in the sources, and must not notice them in what the workspace built
from other sources. Each later run is then checked against the guards' notes and its log.
"""

import hashlib
import posixpath
import re
import secrets
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pathspec import GitIgnoreSpec

from hexacore.copies import Edits, ScratchCopy
from hexacore.copies.guards import noted_paths
from hexacore.judge import roles
from hexacore.judge.config_files import config_file_of
from hexacore.languages import all_languages
from hexacore.models.checks import Check, CheckName
from hexacore.tasks.checks.commands import log_lines
from hexacore.tasks.checks.result_cache import toolchain
from hexacore.workspace.checkout import UntrustedCopyError
from hexacore.workspace.checkpoints.scanning import scan
from hexacore.workspace.checkpoints.snapshots import read_on_disk
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.paths import folders_up
from hexacore.workspace.private_state.cache_files import keep_newest
from hexacore.workspace.projects import Project

_REMEMBERED = 100

_IS_MISSING = re.compile(
    r"no such file|enoent|not ?found|no module|(could ?|can ?|does ?)(not|n?'t) (find|exist|open)"
    r"|unable to (find|open)|failed to load",
    re.IGNORECASE,
)
_Result = TypeVar("_Result")


@dataclass
class OwnCode:
    """The experiment that shows whether one check of one project runs a copy's own code."""

    context: Context
    copy: ScratchCopy
    project: Project
    name: CheckName
    run: Callable[[Path], Check]
    """Runs the whole check in the copy, given a log file."""
    run_part: Callable[[Path], Check] | None = None
    """Runs some of its tests, which is quicker. If they notice the canaries, so would the whole."""

    def require(self) -> None:
        """Raise UntrustedCopyError unless the check runs the copy's code.

        The proof is remembered for as long as the commands, packages and settings stay the same.
        """
        if not self._record().exists():
            self._require_sources_are_run()
            self._remember()
        # A linter reads built files without running them, and its findings name the file that they are in.
        if self.name != "lint":
            self._refuse_installed_siblings()
            self._refuse_stale_builds()

    def _require_sources_are_run(self) -> None:
        if self.run_part and replace(self, run=self.run_part)._try_canaries(self._sources())[0]:
            return
        is_noticed, check = self._try_canaries(self._sources())
        if is_noticed:
            return
        refuse_if_it_ran_other_code(self.copy, self.project, check)
        if check.status != "failed":
            raise UntrustedCopyError(self._why_not_shown(check))
        # The copy's own sources may fail the same tests as the canaries, where the workspace's pass.
        workspace = self.copy.workspace
        theirs = read_on_disk(workspace, scan(workspace).tree, self._changed_sources)
        if not theirs or not _is_worse(check, self._run_with(theirs)):
            raise MaybeLinksError(self._why_not_shown(check))

    def _sources(self) -> list[str]:
        """Return the files that get canaries."""
        files = [path for path, item in self.copy.tree.files.items() if stat.S_ISREG(item.mode)]
        own = self._code_under_test(path for path in files if path.startswith(self.project.prefix))
        # A project may consist of tests for the others.
        if sources := own or self._code_under_test(files):
            return sources
        raise UntrustedCopyError(
            f"A scratch copy can't show that it runs its own code, since no file but tests and settings "
            f"matches the `sources` of {self.project.stack}; set them in .hexagen/stacks.yaml."
        )

    def _why_not_shown(self, check: Check) -> str:
        """Return the reason for refusing a check that did not notice the canaries."""
        start = f"With every source file of a scratch copy broken, {self.name} of {self.project.dir}"
        if check.status == "passed":
            return (
                f"{start} still passed, so it runs an installed or built version of the code, or none of "
                "it; have it load the sources."
            )
        if check.status != "failed":
            return f"A scratch copy of {self.project.dir} can't run {self.name}. {check.skip_reason}"
        too_large = ", ".join(self.copy.borrowings.left_out[:3])
        hint = f" The copy lacks {too_large}, which git ignores, for its size." if too_large else ""
        return f"{start} failed without naming one, and fails without that too; see {check.log_file}.{hint}"

    def _refuse_stale_builds(self) -> None:
        """Refuse if the check loads what the workspace built from sources that differ in the copy."""
        for folder, files in self._built_files():
            package = folder[: folder.rfind("/") + 1]
            changed = [path for path in self._changed_sources if path.startswith(package)]
            if not changed or self._record(folder).exists():
                continue
            if self._try_canaries(files)[0]:
                raise UntrustedCopyError(
                    f"{folder} was built from the workspace's code, and the scratch copy has another "
                    f"{changed[0]}; have {self.name} of {self.project.dir} load the sources, or build first."
                )
            self._remember(folder)

    def _built_files(self) -> Iterator[tuple[str, list[str]]]:
        """Yield each borrowed build folder of the workspace that holds code, with that code."""
        prefix = self.copy.prefix
        for folder, paths in self.copy.borrowings.built.items():
            files = _matching_sources(self.project, (path.removeprefix(prefix) for path in paths))
            # A link, as in a strict editable install, leads to the copy's source.
            files = [file for file in files if not (self.copy.root / file).is_symlink()]
            if files and folder.startswith(prefix):
                yield folder.removeprefix(prefix), files

    def _refuse_installed_siblings(self) -> None:
        """Refuse if a package that differs in the copy is installed as a duplicate, and not by a link."""
        root = self.project.root
        places = [
            folder / name
            for folder in folders_up(root, self.project.path)
            for name in self.project.settings.installed
            if (folder / name).is_dir()
        ]
        if not places:
            return
        for manifest, changed in self._changed_siblings().items():
            if duplicate := _find_duplicate(manifest, places):
                raise UntrustedCopyError(
                    f"{duplicate.parent} was installed from the workspace, and the scratch copy has another "
                    f"{changed}; have the package manager link that package."
                )

    def _changed_siblings(self) -> dict[Path, str]:
        """Return the manifests of the other packages that differ in the copy, each with a changed file."""
        root, found = self.project.root, {}
        for folder, path in {posixpath.dirname(path): path for path in self._changed_sources}.items():
            manifests = (
                manifest
                for above in folders_up(root, root / folder)
                for name in self.project.settings.detect.files
                for manifest in above.glob(name)
            )
            if (nearest := next(manifests, None)) and nearest.parent != self.project.path:
                found[nearest] = path
        return found

    @cached_property
    def _changed_sources(self) -> list[str]:
        """The code that differs between the copy and the workspace."""
        return self._code_under_test(self.copy.tree.differing(scan(self.copy.workspace).tree))

    def _code_under_test(self, paths: Iterable[str]) -> list[str]:
        """Return the sources among these paths.

        Tests and settings don't count: a runner loads those from the copy whatever code it then tests.
        """
        found = roles(self.copy.workspace, _matching_sources(self.project, paths))
        return [path for path, role in found.items() if role == "source"]

    def _try_canaries(self, paths: list[str]) -> tuple[bool, Check]:
        """Run the check with these files broken. Return whether that made it fail, and its result."""
        copy, token = self.copy, f"canary_{secrets.randbelow(10**6):06}"
        # On a line that the file does not have, an error is the canary's even if it shows only a path.
        lines = {path: _line_count(copy.root / path, copy.workspace.root / path) + 2 for path in paths}
        canary = _canary(token)
        canaries = {path: b"\n" * (line - 1) + canary for path, line in lines.items()}
        self.context.progress(f"Finding out which code {self.name} of {self.project.dir} runs in a copy")
        check = self._run_with(canaries)
        if check.status == "passed":
            return False, check
        # A test may hide the output of a program that it starts. Then only a comparison tells.
        is_named = _names_a_canary(check, copy.workspace.root, token, lines)
        return is_named or _is_worse(check, self._run_with({})), check

    def _run_with(self, files: Edits) -> Check:
        """Run the check with these files in the copy, and then put the copy back as it was."""
        context, snapshot, edits = self.context, self.copy.snapshot, self.copy.edits
        log = context.workspace.local("logs", context.run_id, f"canary-{self.name}-{new_id()[:6]}.log")
        try:
            self.copy.update(context, snapshot, {**edits, **files})
            return self.run(log)
        finally:
            # A context of its own, so that no deadline leaves the caller with a copy full of canaries.
            self.copy.update(Context(context.workspace), snapshot, edits)

    @cached_property
    def _setup(self) -> object:
        """All that decides where the check finds the code."""
        copy, project = self.copy, self.project
        settings = sorted((path, item.id) for path, item in copy.tree.files.items() if config_file_of(path))
        tools = toolchain(copy.workspace, project, self.name)
        return project.stack, project.dir, self.name, tools, settings, sorted(copy.borrowings.built)

    def _record(self, unused_build: str = "") -> Path:
        """Return the file whose presence says that the sources are run, or that a build folder is not."""
        digest = hashlib.sha256(ascii((self._setup, unused_build)).encode()).hexdigest()[:32]
        return self.copy.folder / "shown" / digest

    def _remember(self, unused_build: str = "") -> None:
        record = self._record(unused_build)
        record.parent.mkdir(exist_ok=True)
        record.touch()
        keep_newest(record.parent, _REMEMBERED)


def _find_duplicate(manifest: Path, places: list[Path]) -> Path | None:
    """Return another file with this manifest's content among the installed packages."""
    content = manifest.read_bytes()
    # A package's name may have an owner's before it.
    patterns = (f"*/{manifest.name}", f"*/*/{manifest.name}")
    for other in (found for place in places for pattern in patterns for found in place.glob(pattern)):
        with suppress(OSError):
            is_equal = other.stat().st_size == len(content) and other.read_bytes() == content
            if is_equal and other.resolve() != manifest.resolve():
                return other
    return None


def _canary(token: str) -> bytes:
    """Return a line that no language accepts. Its bad style is for a checker that sees nothing else."""
    openers = [language.code_opener for language in all_languages().values() if language.code_opener]
    return " ".join([token, *openers, token, ")( IF(TRUE){ } \n"]).encode()


def _line_count(*files: Path) -> int:
    return max((file.read_bytes().count(b"\n") for file in files if file.is_file()), default=0)


def _names_a_canary(check: Check, root: Path, token: str, lines: dict[str, int]) -> bool:
    for failure in check.failures:
        if token in failure.error_message or (failure.line and lines.get(failure.file or "") == failure.line):
            return True
    return bool(check.log_file) and any(token in line for line in log_lines(root / str(check.log_file)))


def _is_worse(broken: Check, plain: Check) -> bool:
    """Return whether something that passes without canaries does not pass with them."""
    passed = (test for test, status in plain.outcomes.items() if status == "passed")
    return plain.status == "passed" or any(broken.outcomes.get(test) != "passed" for test in passed)


class MaybeLinksError(UntrustedCopyError):
    """A refusal whose cause may be that the copy's packages are links into the workspace."""


def retry_without_links(
    context: Context, copy: ScratchCopy, project: Project, work: Callable[[], _Result]
) -> _Result:
    """Return what `work` returns. If linked packages may have had it refused, copy them and try again."""
    try:
        return work()
    except MaybeLinksError:
        if not _linked_folders(copy, project):
            raise
    copy.copy_linked_packages(context)
    return work()


def _linked_folders(copy: ScratchCopy, project: Project) -> list[str]:
    """Return the project's folders of installed packages that consist of links in the copy."""
    return sorted(copy.borrowings.linked_folders.intersection(project.settings.installed))


def refuse_if_it_ran_other_code(copy: ScratchCopy, project: Project, check: Check) -> None:
    """Raise UntrustedCopyError if the guards saw the check that has just ended run the workspace's code."""
    root = copy.workspace.root
    loaded = [path for path in noted_paths(copy, "loaded") if path.is_relative_to(root)]
    if own := _matching_sources(project, map(copy.workspace.relative, loaded)):
        raise _refusal(
            check,
            f"loaded the workspace's {own[0]} and not the copy's; have it load that file by a relative path "
            "or through the package manager.",
        )
    if installed := noted_paths(copy, "installed"):
        raise _refusal(
            check,
            f"ran {installed[0]}, which was installed from the workspace, and not the copy's code; install "
            "that package as editable.",
        )


def refuse_if_the_copy_failed_it(copy: ScratchCopy, project: Project, check: Check, log: Path) -> None:
    """Raise UntrustedCopyError if a check that has just ended may be red only because it ran in a copy."""
    if check.status == "passed":
        return
    if refused := noted_paths(copy, "refused"):
        raise _refusal(
            check,
            f"was kept from changing {refused[0]}, and may have failed for that reason; have it write in its "
            "own folder.",
        )
    # A bundler may take a file outside the project's folder for missing.
    if folder := _missed_file(_linked_folders(copy, project), log):
        raise _refusal(check, f"missed a file in {folder}, whose packages are links.")
    if missed := _missed_file(copy.borrowings.left_out, log):
        raise UntrustedCopyError(
            f"In a scratch copy, {check.check} of {check.dir} missed {missed}, which git ignores and which "
            "is too large to copy; keep it outside the workspace, and link to it."
        )


def _refusal(check: Check, reason: str) -> UntrustedCopyError:
    return MaybeLinksError(f"In a scratch copy, {check.check} of {check.dir} {reason}")


def _missed_file(candidates: list[str], log: Path) -> str | None:
    """Return one of these paths whose name is in an error about a missing file."""
    if not (candidates and log.exists()):
        return None
    paths = {posixpath.basename(path): path for path in candidates}
    names = re.compile(rf"(?<![\w.-])({'|'.join(map(re.escape, paths))})(?![\w-]|\.\w)")
    for line in filter(_IS_MISSING.search, log_lines(log)):
        if found := names.search(line):
            return paths[found[1]]
    return None


def _matching_sources(project: Project, paths: Iterable[str]) -> list[str]:
    """Return those of the workspace's paths that the project's `sources` match."""
    matches = GitIgnoreSpec.from_lines(project.settings.sources).match_file
    return [path for path in paths if matches(path.removeprefix(project.prefix))]
