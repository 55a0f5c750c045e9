"""Refusing the result of a run in a scratch copy, for what the guards saw or the log says."""

import posixpath
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

from pathspec import GitIgnoreSpec

from hexacore.copies import ScratchCopy
from hexacore.copies.guards import noted_paths
from hexacore.copies.packages import NODE_MODULES
from hexacore.models.checks import Check
from hexacore.tasks.checks.commands import log_lines
from hexacore.workspace.checkout import UntrustedCopyError
from hexacore.workspace.context import Context
from hexacore.workspace.projects import Project

_IS_MISSING = re.compile(
    r"no such file|enoent|not ?found|no module|(could ?|can ?|does ?)(not|n?'t) (find|exist|open)"
    r"|unable to (find|open)|failed to load",
    re.IGNORECASE,
)
_Result = TypeVar("_Result")


class MaybeLinksError(UntrustedCopyError):
    """A refusal whose cause may be that the copy's packages are links into the workspace."""


def retry_without_links(
    context: Context, copy: ScratchCopy, project: Project, work: Callable[[], _Result]
) -> _Result:
    """Return what `work` returns. If linked packages may have had it refused, copy them and try again."""
    try:
        return work()
    except MaybeLinksError:
        if not _uses_linked_modules(copy, project):
            raise
    copy.copy_linked_modules(context)
    return work()


def _uses_linked_modules(copy: ScratchCopy, project: Project) -> bool:
    return copy.borrowings.has_linked_modules and NODE_MODULES in project.settings.installed


def refuse_if_it_ran_other_code(copy: ScratchCopy, project: Project, check: Check) -> None:
    """Raise UntrustedCopyError if the guards saw the check that has just ended run the workspace's code."""
    root = copy.workspace.root
    loaded = [path for path in noted_paths(copy, "loaded") if path.is_relative_to(root)]
    if own := matching_sources(project, map(copy.workspace.relative, loaded)):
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
    # Vite, for one, takes a file outside the project's folder for missing.
    if _uses_linked_modules(copy, project) and _missed_file([NODE_MODULES], log):
        raise _refusal(check, f"missed a file in {NODE_MODULES}, whose packages are links.")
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


def matching_sources(project: Project, paths: Iterable[str]) -> list[str]:
    """Return those of the workspace's paths that the project's `sources` match."""
    matches = GitIgnoreSpec.from_lines(project.settings.sources).match_file
    return [path for path in paths if matches(path.removeprefix(project.prefix))]
