"""Reads the steps of CI services other than GitHub Actions, and of lefthook.

Their YAML files are alike: scripts under a few known keys, below mappings that may switch them off. So one
walk reads them all, and a service only needs a function if its jobs must first be put together.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from hexacore.parsers.automation.steps import (
    CANNOT_FAIL,
    DOES_NOT_RUN,
    AutomatedStep,
    LoadDocument,
    is_never,
    is_true,
    listed,
    merged,
    omits_main_branch,
)
from hexacore.parsers.structured import strings, table

_SCRIPT = re.compile(r"(\w+[_-])?script|run|commands?|cmd|bash|sh|pwsh|powershell|ps|after_\w+")
_AFTERWARDS = re.compile(r"after[_-](script|success|failure|deploy)")
_MAY_FAIL = ("allow_failure", "allow_failures", "continueOnError", "soft_fail", "ignore_error")
_NOT_STEPS = frozenset(
    {"definitions", "custom", "tags", "deploy", "env", "variables", "parameters", "services"}
)
_FOLDER_KEYS = ("working_directory", "workingDirectory", "root")
_GITLAB_KEYWORDS = frozenset({"default", "include", "stages", "variables", "workflow"})
_MOST_LEVELS = 10


def pipeline_steps(path: str, load: LoadDocument) -> Iterator[AutomatedStep]:
    """Yield the steps of a file whose jobs need no putting together."""
    # Azure Pipelines gives a script the status of its last command.
    step = AutomatedStep((path,), shell_options="" if "azure" in path else "-e")
    document = merged(load(path))
    if document.get("trigger") == "none" and document.get("pr") == "none":
        step = step.flawed(DOES_NOT_RUN, "its triggers are `none`")
    if "travis" in path and "language" in document and "'script'" not in str(document):
        yield replace(step, script="workflow default", is_external=True)
    yield from _walk(document, step, load)


def gitlab_steps(path: str, load: LoadDocument) -> Iterator[AutomatedStep]:
    start = AutomatedStep((path,), shell_options="-eo pipefail")
    entries: dict[str, Any] = {}
    holders: dict[str, AutomatedStep] = {}
    for step in _gitlab_files(start, load):
        if step.is_external:
            yield step
            continue
        for name, entry in merged(load(step.files[-1])).items():
            is_mapping = isinstance(entry, dict)
            entries[name] = merged(entries.get(name)) | merged(entry) if is_mapping else entry
            holders[name] = replace(start, files=(*holders.get(name, start).files, *step.files))
    for name in entries:
        if name not in _GITLAB_KEYWORDS and not name.startswith("."):
            step = _with_settings(holders[name], table(entries, "workflow")).with_env(
                entries.get("variables")
            )
            job = table(entries, "default") | _extended(name, entries, _MOST_LEVELS)
            # The lines of a job share one shell.
            lines = _dereferenced([job.pop("before_script", []), job.get("script")], entries, _MOST_LEVELS)
            yield from _walk(job | {"script": "\n".join(lines)}, replace(step, job=name), load)


def _gitlab_files(step: AutomatedStep, load: LoadDocument) -> Iterator[AutomatedStep]:
    """Yield a step for each file that a file includes, and last for the file itself."""
    for included in listed(table(load(step.files[-1])).get("include")):
        path = included if isinstance(included, str) else table(included).get("local")
        if not isinstance(path, str) or "://" in path:
            name = posixpath.basename(" ".join(strings(included)))
            yield replace(step, script=f"workflow {name}", is_external=True)
        elif inner := step.inside(path):
            yield from _gitlab_files(inner, load)
    yield step


def _extended(name: str, entries: dict[str, Any], levels: int) -> dict[str, Any]:
    own = table(entries, name)
    inherited: dict[str, Any] = {}
    for parent in strings(own.get("extends")) if levels else ():
        inherited |= _extended(parent, {**entries, name: {}}, levels - 1)
    return inherited | own


def _dereferenced(script: Any, entries: dict[str, Any], levels: int) -> Iterator[str]:
    """Yield a script's lines. A `!reference [job, key]` is read as a plain list, without its tag."""
    match script:
        case [str(job), str(key)] if key in table(entries, job):
            if levels:
                yield from _dereferenced(entries[job][key], entries, levels - 1)
        case list():
            for line in script:
                yield from _dereferenced(line, entries, levels)
        case str():
            yield script


def circleci_steps(path: str, load: LoadDocument) -> Iterator[AutomatedStep]:
    document = merged(load(path))
    jobs, commands = table(document, "jobs"), table(document, "commands")
    start = AutomatedStep((path,), shell_options="-eo pipefail")
    for workflow in map(merged, (table(document, "workflows") or {"": {"jobs": ["build"]}}).values()):
        for name, settings in map(_named, listed(workflow.get("jobs"))):
            step = _with_settings(_with_settings(replace(start, job=name), workflow), settings)
            job = merged(jobs.get(name, {"steps": [name]}))
            yield from _circleci_job(job, step.with_env(job.get("environment")), commands, load)


def _circleci_job(
    job: dict[str, Any], step: AutomatedStep, commands: dict[str, Any], load: LoadDocument
) -> Iterator[AutomatedStep]:
    for written in listed(job.get("steps")):
        name, _ = _named(written)
        if name in commands:
            yield from _circleci_job(merged(commands[name]), step, {**commands, name: {}}, load)
        elif "/" in name:  # An orb's, such as `node/test`.
            yield replace(step, script=name.replace("/", "-"), is_external=True)
        else:
            yield from _walk(written, step, load)


def _named(item: Any) -> tuple[str, dict[str, Any]]:
    """Return the name and settings of an item that is written as `name` or as `name: settings`."""
    name = item if isinstance(item, str) else next(iter(table(item)), "")
    return name, merged(table(item, name))


def _walk(node: Any, step: AutomatedStep, load: LoadDocument) -> Iterator[AutomatedStep]:
    if isinstance(node, list):
        for item in node:
            yield from _walk(item, step, load)
        return
    written = merged(node)
    step = _with_settings(step, written)
    yield from _called(written, step, load)
    for key, value in written.items():
        if key in _NOT_STEPS or key.startswith("."):
            continue
        inner = step.flawed(CANNOT_FAIL, f"it is in `{key}`") if _AFTERWARDS.fullmatch(key) else step
        if _SCRIPT.fullmatch(key):
            yield from (replace(inner, script=line) for line in listed(value) if isinstance(line, str))
        yield from _walk(value, inner, load) if isinstance(value, list | dict) else ()


def _called(written: dict[str, Any], step: AutomatedStep, load: LoadDocument) -> Iterator[AutomatedStep]:
    """Yield the steps of an Azure template, or a task `Program@1` under its program's name."""
    if isinstance(template := written.get("template"), str):
        if "@" in template:
            yield replace(step, script=f"workflow {template}", is_external=True)
        elif inner := step.inside(posixpath.join(posixpath.dirname(step.files[-1]), template)):
            yield from _walk(load(inner.files[-1]), inner, load)
    elif isinstance(task := written.get("task"), str):
        inputs = table(written, "inputs")
        program = task.lower().partition("@")[0].removesuffix("corecli")
        words = strings([inputs.get(key) for key in ("customCommand", "command", "goals", "arguments")])
        script = " ".join([program, *(word for word in words if word != "custom")])
        yield replace(step, script=script, is_external=True)


def _with_settings(step: AutomatedStep, written: dict[str, Any]) -> AutomatedStep:
    """Apply what a mapping says of how the scripts below it run."""
    for key in ("env", "environment", "variables"):
        step = step.with_env(written.get(key))
    for key in _FOLDER_KEYS:
        if isinstance(folder := written.get(key), str) and not folder.startswith(("~", "/", "$")):
            step = replace(step, folder=folder)
    for key in _MAY_FAIL:
        if is_true(written.get(key)):
            step = step.flawed(CANNOT_FAIL, f"`{key}`")
    if written.get("failure") == "ignore" or table(written, "on-fail").get("strategy") == "ignore":
        step = step.flawed(CANNOT_FAIL, "its failure is ignored")
    key_that_stops = next((key for key, value in written.items() if _stops(key, value)), None)
    step = step.flawed(DOES_NOT_RUN, f"by its `{key_that_stops}`") if key_that_stops else step
    return _with_rules(step, [merged(rule) for rule in listed(written.get("rules"))])


def _stops(key: str, value: Any) -> bool:
    """Return whether a key keeps what is below it from running on an ordinary change."""
    match key:
        case "when" | "trigger":
            return value in ("manual", "never", "on_failure", "on_fail") or is_never(value)
        case "if" | "condition" | "enabled" | "only_if":
            return is_never(value)
        case "skip" | "disabled":
            return is_true(value)
        case "only":
            refs = [ref for ref in listed(value) if isinstance(ref, str)]
            return omits_main_branch(refs) and not {"branches", "merge_requests", "pushes"} & {*refs}
        case "except":
            return "branches" in listed(value)
        case "filters":
            return _stops("branches", table(value).get("branches"))
        case "branches":
            return omits_main_branch(table(value).get("only"), table(value).get("ignore"))
    return False


def _with_rules(step: AutomatedStep, rules: list[dict[str, Any]]) -> AutomatedStep:
    """Apply GitLab's `rules`, of which the first that matches decides."""
    last = next(
        (at for at, rule in enumerate(rules) if not rule.keys() & {"if", "changes", "exists"}), len(rules)
    )
    starting = [
        rule for rule in rules[: last + 1] if not any(_stops(key, rule.get(key)) for key in ("when", "if"))
    ]
    if any(rules) and not starting:
        return step.flawed(DOES_NOT_RUN, "by its `rules`")
    if starting and all(is_true(rule.get("allow_failure")) for rule in starting):
        return step.flawed(CANNOT_FAIL, "`allow_failure`")
    return step
