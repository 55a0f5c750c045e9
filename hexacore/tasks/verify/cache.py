"""Each verification's evidence, kept with its tree. It is used again only if its checks were green."""

from contextlib import suppress
from typing import Literal

from hexacore import __version__
from hexacore.models.base import Model, now
from hexacore.models.checks import CheckName
from hexacore.models.verification import Evidence
from hexacore.tasks.checks.result_cache import Toolchain, read_cached_run, toolchain
from hexacore.tasks.verify.state import Verification, VerifyRequest
from hexacore.workspace.paths import Workspace
from hexacore.workspace.private_state.cache_files import keep_newest, salted_name
from hexacore.workspace.projects import Project
from hexacore.workspace.records import write_record

_KEPT = 100


class _CheckConditions(Model):
    """What must still hold for one check's green to stand."""

    stack: str
    dir: str
    check: CheckName
    toolchain: Toolchain
    setbacks: int | None
    """A later run on the same tree that is not green, by whichever tool, changes this."""


class _CachedEvidence(Model):
    format: Literal[1] = 1
    tree_hash: str
    created_at: str
    is_reusable: bool
    circumstances: list[_CheckConditions]
    evidence: Evidence


def save_evidence(state: Verification) -> None:
    workspace, evidence, tree = state.workspace, state.evidence, state.request.scan.tree.hash
    is_reusable = state.is_about_the_tree and not (state.has_run_external or evidence.faults or evidence.gaps)
    checks = state.checks_run if is_reusable else []
    cached = _CachedEvidence(
        tree_hash=tree,
        created_at=now(),
        is_reusable=is_reusable,
        circumstances=[_conditions(workspace, check.project, check.name, tree) for check in checks],
        evidence=evidence,
    )
    path = workspace.private_file(*_cache_path(workspace, state.request))
    write_record(workspace, path, cached)
    keep_newest(path.parent, _KEPT)


def cached_evidence(workspace: Workspace, request: VerifyRequest) -> Evidence | None:
    """Return the evidence of the same request, if it still holds. A damaged record only costs a new run."""
    with suppress(OSError, ValueError, LookupError):
        cached = _CachedEvidence.from_bytes(workspace.private(*_cache_path(workspace, request)).read_bytes())
        projects = {(project.stack, project.dir): project for project in request.projects(workspace)}
        tree = request.scan.tree.hash
        if cached.is_reusable and all(
            then == _conditions(workspace, projects[then.stack, then.dir], then.check, tree)
            for then in cached.circumstances
        ):
            return cached.evidence
    return None


def _conditions(workspace: Workspace, project: Project, name: CheckName, tree: str) -> _CheckConditions:
    cached = read_cached_run(workspace, project, name, tree)
    return _CheckConditions(
        stack=project.stack,
        dir=project.dir,
        check=name,
        toolchain=toolchain(workspace, project, name),
        setbacks=cached.setbacks if cached else None,
    )


def _cache_path(workspace: Workspace, request: VerifyRequest) -> tuple[str, ...]:
    asked = (request.scan.tree.hash, request.base.id, sorted(request.checks), request.cwd, request.affected)
    proof = (request.require, request.wants_proof)
    return "local", "verifications", f"{salted_name(workspace, __version__, asked, proof)}.json"
