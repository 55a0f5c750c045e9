"""Deciding whether a check in a scratch copy runs the copy's code, and not the workspace's.

The test is an experiment that works in any language: every source file of the copy is replaced with a
canary, a syntax error, and the check must then fail because of one. That shows that some of the copy's code
runs. For Python and Node.js, the guards of `tasks/copy_guards.py` also watch for the workspace's.
"""

import hashlib
import posixpath
import secrets
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from pathspec import GitIgnoreSpec

from hexacore.analysis.judge import roles
from hexacore.analysis.judge.steering import steering_of
from hexacore.models.checks import Check, CheckName
from hexacore.tasks.commands import log_lines
from hexacore.tasks.copy_guards import noted_paths
from hexacore.tasks.qa.toolchain import toolchain
from hexacore.workspace.checkout import UntrustedCopyError
from hexacore.workspace.context import Context, new_id
from hexacore.workspace.copies import ScratchCopy
from hexacore.workspace.projects import Project
from hexacore.workspace.recent import keep_newest
from hexacore.workspace.scanning import scan
from hexacore.workspace.surroundings import text_within

_REMEMBERED = 100
# No language accepts this line. PHP reads code only after its tag, and a style checker sees only bad style.
_CANARY = "{token} <?php {token} )( IF(TRUE){{ }} \n"


def show_own_code(
    context: Context, copy: ScratchCopy, project: Project, name: CheckName, run: Callable[[Path], Check]
) -> None:
    """Raise UntrustedCopyError unless the check notices canaries. `run` runs it, given a log file.

    A success is remembered for as long as the commands, the installed packages and the settings last.
    """
    _refuse_stale_builds(copy, project)
    record = copy.folder / "shown" / _setup_digest(copy, project, name)
    if record.exists():
        return
    token = f"canary_{secrets.randbelow(10**6):06}"
    lines = _canary_lines(copy, project)
    canary = _CANARY.format(token=token).encode()
    canaries = {path: b"\n" * (line - 1) + canary for path, line in lines.items()}
    log = context.workspace.local("logs", context.run_id, f"canary-{name}-{new_id()[:6]}.log")
    snapshot, edits = copy.snapshot, copy.edits
    context.progress(f"Making sure that {name} in a scratch copy of {project.dir} runs the copy's code")
    try:
        copy.update(context, snapshot, {**edits, **canaries})
        check = run(log)
    finally:
        # A context of its own, so that no deadline leaves the caller with a copy full of canaries.
        copy.update(Context(context.workspace), snapshot, edits)
    if check.status != "failed" or not _names_a_canary(check, log, token, lines):
        raise UntrustedCopyError(_why_not_shown(copy, project, check))
    record.parent.mkdir(exist_ok=True)
    record.touch()
    keep_newest(record.parent, _REMEMBERED)


def refuse_if_it_left_the_copy(copy: ScratchCopy, project: Project, check: Check) -> None:
    """Raise UntrustedCopyError if the guards saw that a check which has just run depends on the workspace."""
    root, start = copy.workspace.root, f"In a scratch copy, {check.check} of {project.dir}"
    loaded = [
        copy.workspace.relative(path) for path in noted_paths(copy, "loaded") if path.is_relative_to(root)
    ]
    if own := _matching_sources(project, loaded):
        raise UntrustedCopyError(
            f"{start} loaded the workspace's {own[0]} and not the copy's; have it load that file by a "
            "relative path or through the package manager."
        )
    if installed := noted_paths(copy, "installed"):
        raise UntrustedCopyError(
            f"{start} ran {installed[0]}, which was installed from the workspace, and not the copy's code; "
            "install that package as editable."
        )
    if check.status != "passed" and (refused := noted_paths(copy, "refused")):
        raise UntrustedCopyError(
            f"{start} was kept from changing {refused[0]}, and may have failed for that reason; have it "
            "write in its own folder."
        )


def _setup_digest(copy: ScratchCopy, project: Project, name: CheckName) -> str:
    """Return a digest of all that decides where a check finds the code."""
    settings = sorted((path, item.id) for path, item in copy.tree.files.items() if steering_of(path))
    setup = (project.stack, project.dir, name, toolchain(copy.workspace, project, name), settings)
    return hashlib.sha256(ascii((setup, sorted(copy.borrowings.built))).encode()).hexdigest()[:32]


def _canary_lines(copy: ScratchCopy, project: Project) -> dict[str, int]:
    """Return the source files to break, each with a line that it does not have.

    An error on that line can only be the canary's, even if the tool prints nothing but a relative path.
    """
    files = [path for path, item in copy.tree.files.items() if stat.S_ISREG(item.mode)]
    own = _code_under_test(copy, project, (path for path in files if path.startswith(project.prefix)))
    # A project may consist of tests for the others.
    if not (sources := own or _code_under_test(copy, project, files)):
        raise UntrustedCopyError(
            f"A scratch copy can't show that it runs its own code, since no file but tests and settings "
            f"matches the `sources` of {project.stack}; set them in .hexagen/stacks.yaml."
        )
    return {path: _line_count(copy.root / path, copy.workspace.root / path) + 2 for path in sources}


def _line_count(*files: Path) -> int:
    return max((file.read_bytes().count(b"\n") for file in files if file.is_file()), default=0)


def _code_under_test(copy: ScratchCopy, project: Project, paths: Iterable[str]) -> list[str]:
    """Leave out tests and settings: a runner loads those from the copy whatever code it then tests."""
    found = roles(copy.workspace, _matching_sources(project, paths))
    return [path for path, role in found.items() if role == "source"]


def _matching_sources(project: Project, paths: Iterable[str]) -> list[str]:
    matches = GitIgnoreSpec.from_lines(project.settings.sources).match_file
    return [path for path in paths if matches(path.removeprefix(project.prefix))]


def _names_a_canary(check: Check, log: Path, token: str, lines: dict[str, int]) -> bool:
    for failure in check.failures:
        if token in failure.error_message or (failure.line and lines.get(failure.file or "") == failure.line):
            return True
    return log.exists() and any(token in line for line in log_lines(log))


def _why_not_shown(copy: ScratchCopy, project: Project, check: Check) -> str:
    start = f"With every source file of a scratch copy broken, {check.check} of {project.dir}"
    if check.status == "passed":
        return (
            f"{start} still passed, so it runs an installed or built version of the code, or none of it; "
            "have it load the sources."
        )
    if check.status != "failed":
        return f"A scratch copy of {project.dir} can't run {check.check}. {check.skip_reason}"
    too_large = ", ".join(copy.borrowings.left_out[:3])
    hint = f" The copy lacks {too_large}, which git ignores, for its size." if too_large else ""
    return f"{start} failed without naming one, so it may not run them; see {check.log_file}.{hint}"


def _refuse_stale_builds(copy: ScratchCopy, project: Project) -> None:
    """Refuse a package that others load from its build folder, if that was built from other sources."""
    for built in copy.borrowings.built:
        package, folder = posixpath.split(built)
        path = copy.top / package
        if package not in copy.borrowings.local_packages or not path.is_relative_to(copy.root):
            continue
        manifests = (file for name in project.settings.detect.files for file in path.glob(name))
        if not any(f"{folder}/" in text_within(copy.root, manifest) for manifest in manifests):
            continue
        prefix = f"{copy.files.relative(path)}/"
        differing = [
            name for name in copy.tree.differing(scan(copy.workspace).tree) if name.startswith(prefix)
        ]
        if changed := _code_under_test(copy, project, differing):
            raise UntrustedCopyError(
                f"{prefix}{folder} was built from the workspace's code, and the scratch copy has another "
                f"{changed[0]}; have the tests load that package from its sources."
            )
