"""A well-used repository, clones of it that point at a canary folder, and a watch on that folder."""

import json
import os
import shutil
import sys
import traceback
from contextlib import contextmanager
from functools import cache, partial

from hexacore.models.base import Result
from hexacore.models.errors import HexaCoreError
from hexacore.tools.prompts import PROMPTS
from hexacore.tools.resources import RESOURCES
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from tests.registry.support import SAMPLE
from tests.support.workspace import Scratch

MARK = "canary7d1f"
_LESSON = {"title": "Round refunds", "problem": "Refunds of orders lose a cent", "solution": "Use integers"}
_DECISION = {"title": "Refunds in cents", "context": "Orders", "decision": "Cents", "consequences": "None"}
_CONTRACT = {"sliceName": "refunds", "operations": [{"method": "GET", "path": "/refunds", "summary": "All"}]}
_PROJECT = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    "hexacore.json": "{}\n",
    ".gitignore": "__pycache__/\n",
    ".adr-dir": "docs/adr\n",
    ".env.test": "MODE=test\n",
    "AGENTS.md": "# Refunds\n\nOrders are in cents.\n",
    "app/money.py": "CENTS = 100\n",
    # What a real runner reads is the project's own doing.
    ".hexagen/stacks.yaml": """
        stacks: {python: {checks: {test: {run: [git, --version], report: exit-code}}}}
        projects: {.: {envFile: [.env.test]}}
    """,
    ".hexagen/rules/money.md": "# Refunds\n\nOrders are in cents.\n",
    ".hexagen/plans/p.md": "---\nentity: P-001\n---\n# Refunds\n- [ ] One\n  Checks: test\n- [ ] Two\n",
    ".hexagen/plans/flow.md": """
        ---
        format: 1
        kind: orchestrate
        checkpoint: abc
        request: {description: Fees, targetStack: python, targetDir: ., slices: [fees], qaChecks: [test]}
        ---
        - [ ] rules
    """,
    ".hexagen/templates/python/errors.py.j2": """
        {% include "python/errors.py.j2" %}
        {% include "parts/end.j2" %}
    """,
    ".hexagen/templates/python/parts/end.j2": "# The end\n",
    ".hexagen/state.json": '{"plans": []}',
    ".hexagen/learning.json": '{"version": 1, "lessons": []}',
    ".hexagen/baseline.json": '{"format": 1}',
} | {f".hexagen/registry/{name}": text for name, text in SAMPLE.items()}


def use(origin):
    """Leave every kind of file that HexaCore keeps, and return a call of each tool that is no flow."""
    origin.write(_PROJECT).git("init", "-q")
    origin.call("execute_scaffolding", sliceName="orders", layer="domain")
    origin.call("record_decision", **_DECISION)
    origin.call("define_contract", **_CONTRACT)
    origin.call("record_handoff", summary="Refunds")
    origin.call("remember_preference", text="Small commits", scope="project")
    lesson = origin.call("record_lesson", **_LESSON)["lesson"]["id"]
    other = origin.call("record_lesson", title="Time zones", problem="Naive dates", solution="UTC")
    origin.call("rate_lesson", lessonId=lesson, helpful=True)
    origin.call("export_skills", lessonIds=[lesson])
    checkpoint = origin.call("create_checkpoint", label="Start")["checkpointId"]
    run = origin.call("run_quality_assurance")["runId"]
    origin.call("verify_work", since=checkpoint)
    # Where format 1 kept it, so that a repository may have it committed.
    shutil.copytree(origin.private.root, origin.root / ".hexagen", dirs_exist_ok=True)
    return [
        ("resume_session", {}),
        ("search_knowledge_base", {"query": "refunds orders cents", "topK": 20}),
        ("check_architecture", {}),
        ("list_checkpoints", {}),
        ("review_lessons", {"query": "refunds"}),
        ("list_entities", {}),
        ("search_entities", {"query": "refunds"}),
        ("get_entity", {"identifier": "P-001"}),
        ("get_entity_property", {"identifier": "P-001", "property": "all"}),
        ("get_run", {}),
        ("get_run", {"runId": run}),
        ("cancel_run", {"runId": run}),
        ("execute_scaffolding", {"sliceName": "refunds", "dryRun": True}),
        ("execute_scaffolding", {"sliceName": "orders", "overwrite": True}),
        ("execute_scaffolding", {"sliceName": "carts", "like": "orders"}),
        ("run_quality_assurance", {}),
        ("create_checkpoint", {"label": "Now"}),
        ("verify_work", {}),
        ("record_decision", _DECISION | {"title": "Refunds in pence", "supersedes": "1"}),
        ("define_contract", _CONTRACT | {"overwrite": True}),
        ("record_handoff", {"summary": "Orders"}),
        ("remember_preference", {"text": "Short names", "scope": "project"}),
        ("forget_preference", {"all": True}),
        ("record_lesson", _LESSON | {"solution": "Use whole cents", "updateId": lesson}),
        ("rate_lesson", {"lessonId": lesson, "helpful": True}),
        ("export_skills", {"lessonIds": [lesson]}),
        ("share_lessons", {"lessonIds": [lesson]}),
        ("merge_lessons", {"keepId": lesson, "mergeIds": [other["lesson"]["id"]]}),
        ("create_plan", {"title": "Fees", "steps": ["One"], "entity": "P-001"}),
        ("hexecute", {"planId": "p", "fresh": True}),
        ("update_step", {"planId": "p", "step": "1", "status": "done"}),
        ("create_entity", {"type": "project", "title": "Fees"}),
        ("edit_entity", {"identifier": "P-001", "set_title": "Rebates"}),
        ("delete_entity", {"identifier": "P-002", "force": True}),
        ("rollback_changes", {"checkpointId": checkpoint, "force": True}),
    ]


def plant(origin, folder):
    """A copy of the repository, so that whatever a link leads to is valid. All of it bears the mark."""
    shutil.copytree(origin.root, folder, ignore=shutil.ignore_patterns(".git"))
    additions = {".py": f"import {MARK}\n", ".md": f"\nRefunds {MARK}\n", ".yml": f"{MARK}: 1\n"}
    for path in [folder, *folder.rglob("*")]:
        if path.is_dir():
            for suffix in (".md", ".json", ".yml"):
                (path / f"{MARK}{suffix}").write_text(f"# Refunds {MARK}\n")
        elif addition := (additions | {".j2": f"# {MARK}\n"}).get(path.suffix):
            path.write_bytes(path.read_bytes() + addition.encode())
    return Scratch(folder)


def clone(origin, folder, files=None, links=None):
    """Commit these on top of all that the origin has, its ignored state included, and clone that."""
    author = Scratch(shutil.copytree(origin.root, folder / "author")).write(files or {})
    for name, target in (links or {}).items():
        path = author.root / name
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.symlink_to(target)
    author.git("add", "--force", ".")
    author.git("commit", "-qm", "Everything")
    author.git("clone", "-q", ".", str(folder / "shop"))
    return Scratch(folder / "shop")


def answers(scratch, calls):
    """Of every resource and prompt, and of these calls. A refusal is an answer too."""
    context, actions = Context(Workspace(scratch.root), always_wait=True), []
    variables = {"source": "project", "file": "money.md", "id": "p", "identifier": "P-001", "type": "all"}
    given = {"requirement": "Refunds", "slice": "orders", "behaviour": "Refunds", "plan": "p"}
    for prompt in PROMPTS:
        names = [argument["name"] for argument in prompt.describe()["arguments"] if argument["required"]]
        actions += [partial(prompt.render, context, {name: given.get(name, "python") for name in names})]
    for resource in RESOURCES:
        values = [variables.get(name, "refunds") for name in resource.variables]
        actions += [partial(resource.function, context, *values), partial(resource.describe_listed, context)]
    for action in actions + [partial(scratch.call, name, **arguments) for name, arguments in calls]:
        try:
            answer = action()
            yield json.dumps(answer.to_json() if isinstance(answer, Result) else answer)
        except HexaCoreError as error:
            yield f"Refused: {error}"


_FOLLOWING = {"open", "os.listdir", "os.scandir", "os.chmod", "os.utime", "sqlite3.connect"}
_NOT_FOLLOWING = {"os.mkdir", "os.remove", "os.rmdir", "os.rename", "shutil.rmtree"}


@cache
def _watches():
    """An audit hook can't be removed, so there is one for all tests."""
    watches = []

    def hook(event, arguments):
        if watches and event in _FOLLOWING | _NOT_FOLLOWING and isinstance(arguments[0], str | os.PathLike):
            path, (folder, touched) = os.fspath(arguments[0]).removeprefix("file:"), watches[0]
            real = os.path.realpath(path if event in _FOLLOWING else os.path.dirname(path))
            if f"{real}{os.sep}".startswith(f"{folder}{os.sep}"):
                stack = [
                    frame for frame in traceback.extract_stack() if f"hexacore{os.sep}" in frame.filename
                ]
                places = " < ".join(f"{frame.filename}:{frame.lineno}" for frame in stack[:-3:-1])
                touched.add(f"{event} {os.path.relpath(real, folder)} at {places}")

    sys.addaudithook(hook)
    return watches


@contextmanager
def watching(folder):
    """Yields what this process opens, lists or changes in a folder, and where in the code."""
    _watches().append((folder, touched := set()))
    try:
        yield touched
    finally:
        _watches().clear()


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
