"""The two steps of `init`: proposing what to write, and applying that as one checkpoint."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.graph import with_import_graph
from hexacore.audit.settings import SETTINGS_FILE
from hexacore.models.base import Model, Result
from hexacore.models.errors import HexaCoreError
from hexacore.models.results import WrittenFile
from hexacore.setup.baseline import write_baseline
from hexacore.setup.doctor import CheckReadiness, check_readiness
from hexacore.setup.init.clients import CLIENTS, launcher, register_hooks, register_server
from hexacore.setup.init.excludes import GitExcludes
from hexacore.setup.init.files import JsonSettings, ProposedFiles, SettingsFile, YamlSettings
from hexacore.setup.init.layout import propose_architecture
from hexacore.setup.init.packagers import exclude_from_packages
from hexacore.setup.init.projects import CandidateProject, find_candidates
from hexacore.workspace.checkpoints.changes import ChangeSet, changing
from hexacore.workspace.checkpoints.files import read_file
from hexacore.workspace.context import Context
from hexacore.workspace.paths import FORMAT_VERSION, STATE_DIR, Workspace
from hexacore.workspace.projects import Project
from hexacore.workspace.stacks import OVERRIDES, load_catalog

_FORMAT_FILE = f"{STATE_DIR}/format.json"
_NO_PROJECT = "No project was found; `hexacore scaffold STACK NAME` starts one."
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
    documents: list[SettingsFile]
    excludes: GitExcludes
    exclude_lines: list[str]
    afterwards: list[str]
    """What the user has to do once it is written."""

    @property
    def is_empty(self) -> bool:
        return not (self.documents or self.exclude_lines or self.result.baseline == "proposed")


def propose(context: Context, options: InitOptions) -> Proposal:
    """Return what `init` would do. This writes nothing, and runs none of the project's code."""
    workspace = replace(context.workspace, read_only=True)
    context = replace(context, workspace=workspace)
    workspace.check_format()
    excludes = GitExcludes(workspace)
    files = ProposedFiles(workspace, options.local or _is_set_up_locally(workspace, excludes))
    graph = with_import_graph(context, lambda graph: graph)
    candidates = find_candidates(workspace, graph)
    projects, listed, left_out = _split(candidates)

    _list_projects(files, candidates)
    architecture = propose_architecture(graph, projects)
    settings = files.open(JsonSettings, SETTINGS_FILE)
    for key, value in architecture.items():
        settings.set(["architecture", key], value)
    advice = _register_clients(files, options) + exclude_from_packages(files)
    documents = files.settle()
    checks = _readiness(context, projects)
    warnings = _missing_test_tools(checks) if projects else [_NO_PROJECT]
    result = InitResult(
        projects=listed,
        left_out=left_out,
        checks=checks,
        files=list(map(_shown, documents)),
        layout=architecture.get("layout") or graph.inventory.settings.layout,
        baseline=_baseline_state(workspace, wanted=options.baseline and bool(projects)),
        local=files.local,
        next_actions=warnings + _file_warnings(files, options),
    )
    new = [document.name for document in documents if document.before is None and document.name != OVERRIDES]
    return Proposal(result, documents, excludes, excludes.missing(new) if files.local else [], advice)


def _is_set_up_locally(workspace: Workspace, excludes: GitExcludes) -> bool:
    """Return whether `init --local` has run here. A clone stays local until that is rolled back."""
    hidden = filter(excludes.lists, (client.file for client in CLIENTS.values()))
    is_set_up = any((workspace.root / name).exists() for name in (OVERRIDES, BASELINE_FILE, *hidden))
    return excludes.is_local and is_set_up


def _split(candidates: list[CandidateProject]) -> tuple[list[Project], list[ProposedProject], list[LeftOut]]:
    """Return the real projects, the same as the result shows them, and the folders that are left out."""
    projects, listed, left_out = [], [], []
    for candidate in candidates:
        project, manager = candidate.project, str(candidate.manager) if candidate.manager else None
        if candidate.not_a_project:
            left_out.append(LeftOut(dir=project.dir, reason=candidate.not_a_project))
        else:
            projects.append(project)
            listed.append(ProposedProject(dir=project.dir, stack=project.stack, manager=manager))
    return projects, listed, left_out


def _readiness(context: Context, projects: list[Project]) -> list[CheckReadiness]:
    checks = []
    for project in projects:
        checks += [check_readiness(context, project, name) for name in project.settings.checks]
    return [check for check in checks if check.command]


def _list_projects(files: ProposedFiles, candidates: list[CandidateProject]) -> None:
    """Add the projects to stacks.yaml: all to a new file, and to another only those that need settings."""
    document, listed = files.open(YamlSettings, OVERRIDES), load_catalog(files.workspace).projects
    is_new = document.before is None
    entries: dict[str, tuple[Any, str]] = {}
    for candidate in candidates:
        folder = candidate.project.dir
        if folder in listed:
            continue
        if candidate.not_a_project:
            entries[folder] = None, candidate.not_a_project
        elif candidate.settings or (is_new and folder not in entries):
            manager = f", with {candidate.manager.name}" if candidate.manager else ""
            entries[folder] = candidate.settings, candidate.project.stack + manager
    if entries:
        document.add_entries("projects", entries)
        if is_new:
            document.insert(0, _HEADER)


def _register_clients(files: ProposedFiles, options: InitOptions) -> list[str]:
    """Register the server and the hooks, and return what the user must then do in each client."""
    advice = [CLIENTS[name].advice for name in options.clients if register_server(files, name)]
    if options.hooks:
        register_hooks(files)
    return advice


def _baseline_state(workspace: Workspace, *, wanted: bool) -> Literal["kept", "proposed", "none"]:
    if (workspace.root / BASELINE_FILE).exists():
        return "kept"
    return "proposed" if wanted else "none"


def _shown(document: SettingsFile) -> WrittenFile:
    """Return a file as the user sees it: only the new lines, since a client's settings may hold keys."""
    if document.before is None:
        return WrittenFile(path=document.name, action="create", content=document.text)
    return WrittenFile(path=document.name, action="modify", content=document.additions.strip("\n"))


def _missing_test_tools(checks: list[CheckReadiness]) -> list[str]:
    warnings = []
    for check in checks:
        if check.check == "test" and check.status == "missing":
            warning = f"The tests can't run yet in {check.dir}. {check.reason or ''} {check.install or ''}"
            warnings.append(warning.replace("  ", " ").strip())
    return warnings


def _file_warnings(files: ProposedFiles, options: InitOptions) -> list[str]:
    advice = []
    for name in files.left_alone:
        way_out = "run `claude mcp add hexacore -- hexacore mcp`" if name == CLIENTS["claude"].file else None
        advice.append(
            f"git would show a change to {name}, so it was left alone; {way_out or 'edit it yourself'}."
        )
    if options.clients and not files.local and launcher(local=False) != ["hexacore"]:
        advice.append("hexacore is not on PATH, so the client's settings name this machine's copy of it.")
    return advice


def apply(context: Context, proposal: Proposal) -> InitResult:
    """Write a proposal, unless one of its files has changed since."""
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
    for document in proposal.documents:
        file = read_file(changes.workspace.resolve(document.name))
        if (file.content if file else None) != document.before:
            raise HexaCoreError(f"{document.name} has changed since the proposal; run `hexacore init` again.")
        changes.write(document.name, document.content)
    # In the checkpoint, so that a rollback leaves nothing for git to list.
    if not changes.workspace.resolve(_FORMAT_FILE).exists():
        changes.write(_FORMAT_FILE, b'{"format": %d}\n' % FORMAT_VERSION)


def _record_baseline(context: Context, result: InitResult) -> None:
    """Record the baseline. A failure is only reported: the user must hear of the settings' checkpoint."""
    try:
        baseline = write_baseline(context, checkpoint_id=result.checkpoint_id, is_first=True)
    except HexaCoreError as error:
        result.baseline = "none"
        result.next_actions.append(f"No baseline was recorded; `hexacore baseline` does that. {error}")
        return
    result.baseline = "written"
    result.files.append(WrittenFile(path=BASELINE_FILE, action="create"))
    # What the real run found takes the place of what the proposal foresaw.
    foreseen = _missing_test_tools(result.checks)
    result.next_actions = [action for action in result.next_actions if action not in foreseen]
    counts = f"violations: {baseline.baselined_count}, failing tests: {len(baseline.failures)}"
    result.next_actions += [f"The baseline accepts what is wrong today ({counts}).", *baseline.next_actions]
