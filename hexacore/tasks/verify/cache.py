"""Each verification's evidence, kept with its tree. Only one whose checks were green is used again."""

from contextlib import suppress
from typing import Literal

from hexacore import __version__
from hexacore.models.base import Model, now
from hexacore.models.checks import CheckName
from hexacore.models.verification import Evidence
from hexacore.tasks.checks.result_cache import read_cached_run
from hexacore.tasks.checks.toolchain import Toolchain, toolchain
from hexacore.tasks.verify.state import Inquiry, Question
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name
from hexacore.workspace.projects import Project
from hexacore.workspace.records import write_record

_KEPT = 100


class _Circumstances(Model):
    """What must still hold for one check's green to stand."""

    stack: str
    dir: str
    check: CheckName
    toolchain: Toolchain
    setbacks: int | None
    """A later run on the same tree that is not green, by whichever tool, changes this."""


class _Answer(Model):
    format: Literal[1] = 1
    tree_hash: str
    created_at: str
    is_reusable: bool
    circumstances: list[_Circumstances]
    evidence: Evidence


def keep_answer(workspace: Workspace, inquiry: Inquiry) -> None:
    evidence, tree = inquiry.evidence, inquiry.question.found.tree.hash
    is_reusable = inquiry.is_about_the_tree and not (evidence.faults or evidence.gaps)
    answer = _Answer(
        tree_hash=tree,
        created_at=now(),
        is_reusable=is_reusable,
        circumstances=[_circumstances(workspace, *one, tree) for one in inquiry.ran if is_reusable],
        evidence=evidence,
    )
    path = workspace.private_file(*_place(workspace, inquiry.question))
    write_record(workspace, path, answer)
    keep_newest(path.parent, _KEPT)


def kept_answer(workspace: Workspace, question: Question) -> Evidence | None:
    """An answer that is damaged, or a newer HexaCore's, only means that the checks are run again."""
    with suppress(OSError, ValueError, LookupError):
        answer = _Answer.from_bytes(workspace.private(*_place(workspace, question)).read_bytes())
        projects = {(one.stack, one.dir): one for one in question.projects(workspace)}
        tree = question.found.tree.hash
        if answer.is_reusable and all(
            then == _circumstances(workspace, projects[then.stack, then.dir], then.check, tree)
            for then in answer.circumstances
        ):
            return answer.evidence
    return None


def _circumstances(workspace: Workspace, project: Project, name: CheckName, tree: str) -> _Circumstances:
    page = read_cached_run(workspace, project, name, tree)
    return _Circumstances(
        stack=project.stack,
        dir=project.dir,
        check=name,
        toolchain=toolchain(workspace, project, name),
        setbacks=page.setbacks if page else None,
    )


def _place(workspace: Workspace, question: Question) -> tuple[str, ...]:
    asked = (
        question.found.tree.hash,
        question.base.id,
        sorted(question.checks),
        question.cwd,
        question.affected,
    )
    return "local", "verifications", f"{salted_name(workspace, __version__, asked)}.json"
