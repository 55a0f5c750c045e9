"""What `init` would do. Working it out writes nothing."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.graph import with_import_graph
from hexacore.audit.settings import SETTINGS_FILE
from hexacore.models.base import Model, Result
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import WrittenFile
from hexacore.setup.doctor import CheckReadiness, check_readiness
from hexacore.setup.init.clients import CLIENTS, launcher, register_hooks, register_server
from hexacore.setup.init.documents import Document, Json, Yaml
from hexacore.setup.init.files import Excludes, Files
from hexacore.setup.init.layout import propose_architecture
from hexacore.setup.init.packagers import exclude_from_packages
from hexacore.setup.init.projects import Candidate, find_candidates
from hexacore.tasks.checks.baseline import write_baseline
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.checkpoints.files import read_file
from hexacore.workspace.context import Context
from hexacore.workspace.paths import FORMAT_VERSION, STATE_DIR
from hexacore.workspace.stacks import OVERRIDES, load_catalog

CANNOT_RUN = "The tests can't run yet in"
_HEADER = "# Per project: checks, env, envFile and requires. `hexacore doctor` shows what each check runs.\n"


class ProposedProject(Model):
    dir: str
    stack: str
    manager: str | None


class LeftOut(Model):
    dir: str
    reason: str


class InitResult(Result):
    projects: list[ProposedProject]
    left_out: list[LeftOut]
    checks: list[CheckReadiness]
    files: list[WrittenFile]
    layout: list[str] | None
    baseline: Literal["proposed", "written", "kept", "none"]
    local: bool
    applied: bool = False
    checkpoint_id: str | None = None
    next_actions: list[str]


@dataclass(frozen=True)
class InitOptions:
    clients: tuple[str, ...] = ()
    hooks: bool = False
    local: bool = False
    baseline: bool = True


@dataclass
class Proposal:
    result: InitResult
    documents: list[Document]
    excludes: Excludes
    exclude_lines: list[str]
    afterwards: list[str]
    """What the user has to do once it is written."""

    @property
    def is_empty(self) -> bool:
        return not (self.documents or self.exclude_lines or self.result.baseline == "proposed")


def propose(context: Context, options: InitOptions) -> Proposal:
    workspace = replace(context.workspace, read_only=True)
    context = replace(context, workspace=workspace)
    workspace.check_format()
    excludes = Excludes(workspace)
    # A clone stays local until that set-up is rolled back.
    hidden = filter(excludes.lists, (client.file for client in CLIENTS.values()))
    is_set_up = any((workspace.root / name).exists() for name in (OVERRIDES, BASELINE_FILE, *hidden))
    files = Files(workspace, options.local or (excludes.is_local and is_set_up))
    survey = with_import_graph(context, lambda survey: survey)
    candidates = find_candidates(workspace, survey)
    kept = [one for one in candidates if not one.not_a_project]

    _list_projects(files, candidates)
    architecture = propose_architecture(survey, [one.project for one in kept])
    settings = files.open(Json, SETTINGS_FILE)
    for key, value in architecture.items():
        settings.set(["architecture", key], value)
    advice = [CLIENTS[name].advice for name in options.clients if register_server(files, name)]
    if options.hooks:
        register_hooks(files)
    advice += exclude_from_packages(files)
    documents = files.settle()
    checks = [
        readiness
        for one in kept
        for name in one.project.settings.checks
        if (readiness := check_readiness(context, one.project, name)).command
    ]
    has_baseline = (workspace.root / BASELINE_FILE).exists()
    result = InitResult(
        projects=[
            ProposedProject(
                dir=one.project.dir,
                stack=one.project.stack,
                manager=str(one.manager) if one.manager else None,
            )
            for one in kept
        ],
        left_out=[
            LeftOut(dir=one.project.dir, reason=one.not_a_project) for one in candidates if one.not_a_project
        ],
        checks=checks,
        files=list(map(_shown, documents)),
        layout=architecture.get("layout") or survey.inventory.settings.layout,
        baseline="kept" if has_baseline else "proposed" if options.baseline and kept else "none",
        local=files.local,
        next_actions=_warnings(files, checks, options, has_projects=bool(kept)),
    )
    new = [one.name for one in documents if one.before is None and one.name != OVERRIDES]
    return Proposal(result, documents, excludes, excludes.missing(new) if files.local else [], advice)


def _list_projects(files: Files, candidates: list[Candidate]) -> None:
    """A new file lists every project. One that exists gets only what it needs."""
    document, listed = files.open(Yaml, OVERRIDES), load_catalog(files.workspace).projects
    entries: dict[str, tuple[Any, str]] = {}
    for one in (one for one in candidates if one.project.dir not in listed):
        if one.not_a_project:
            entries[one.project.dir] = None, one.not_a_project
        elif one.settings or (document.before is None and one.project.dir not in entries):
            manager = f", with {one.manager.name}" if one.manager else ""
            entries[one.project.dir] = one.settings or {}, one.project.stack + manager
    if entries:
        document.add_entries("projects", entries)
        if document.before is None:
            document.insert(0, _HEADER)


def _shown(document: Document) -> WrittenFile:
    """Only the new lines: a client's settings may hold keys."""
    if document.before is None:
        return WrittenFile(path=document.name, action="create", content=document.text)
    return WrittenFile(path=document.name, action="modify", content=document.additions.strip("\n"))


def _warnings(
    files: Files, checks: list[CheckReadiness], options: InitOptions, *, has_projects: bool
) -> list[str]:
    advice = [
        f"{CANNOT_RUN} {one.dir}. {one.reason or ''} {one.install or ''}".replace("  ", " ").strip()
        for one in checks
        if one.check == "test" and one.status == "missing"
    ]
    if not has_projects:
        advice.append("No project was found; `hexacore scaffold STACK NAME` starts one.")
    for name in files.left_alone:
        way_out = "run `claude mcp add hexacore -- hexacore mcp`" if name == CLIENTS["claude"].file else None
        advice.append(
            f"git would show a change to {name}, so it was left alone; {way_out or 'edit it yourself'}."
        )
    if options.clients and not files.local and launcher(local=False) != ["hexacore"]:
        advice.append("hexacore is not on PATH, so the client's settings name this machine's copy of it.")
    return advice


_FORMAT_FILE = f"{STATE_DIR}/format.json"


def apply(context: Context, proposal: Proposal) -> InitResult:
    result = proposal.result.model_copy(deep=True, update={"applied": True})
    if proposal.is_empty:
        result.next_actions.append("Everything is set up already; nothing was changed.")
        return result
    with changing(context) as changes:
        _write(changes, proposal)
        # First, so that git never sees the files.
        if result.local:
            proposal.excludes.add(proposal.exclude_lines)
        elif proposal.excludes.is_local:
            proposal.excludes.remove()
        result.checkpoint_id = changes.commit("Set HexaCore up")
    for file in result.files:
        file.content = None
    if result.baseline == "proposed":
        _record_baseline(context, result)
    result.next_actions += proposal.afterwards
    if not result.local:
        result.next_actions.append("Commit these files, so that the team has the same settings.")
    result.next_actions.append(f"`hexacore rollback {result.checkpoint_id}` undoes this.")
    return result


def _write(changes: ChangeSet, proposal: Proposal) -> None:
    workspace = changes.workspace
    for document in proposal.documents:
        file = read_file(workspace.resolve(document.name))
        if (file.content if file else None) != document.before:
            raise HexaCoreError(f"{document.name} has changed since the proposal; run `hexacore init` again.")
        changes.write(document.name, document.content)
    # In the checkpoint, so that a rollback leaves nothing for git to list.
    if not workspace.resolve(_FORMAT_FILE).exists():
        changes.write(_FORMAT_FILE, b'{"format": %d}\n' % FORMAT_VERSION)


def _record_baseline(context: Context, result: InitResult) -> None:
    """The settings are written by now, so whatever happens here, the user must hear of their checkpoint."""
    try:
        baseline = write_baseline(context, checkpoint_id=result.checkpoint_id)
    except HexaCoreError as error:
        result.baseline = "none"
        result.next_actions.append(f"No baseline was recorded; `hexacore baseline` does that. {error}")
        return
    result.baseline = "written"
    result.files.append(WrittenFile(path=BASELINE_FILE, action="create"))
    # What the real run found takes the place of what the proposal foresaw.
    result.next_actions = [one for one in result.next_actions if not one.startswith(CANNOT_RUN)]
    counts = f"violations: {baseline.baselined_count}, failing tests: {len(baseline.failures)}"
    result.next_actions += [f"The baseline accepts what is wrong today ({counts}).", *baseline.next_actions]
