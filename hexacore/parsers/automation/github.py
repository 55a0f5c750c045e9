"""Reads the steps of a GitHub Actions workflow, and of the local actions and workflows that it uses."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice, product
from typing import Any

from hexacore.parsers.automation.steps import (
    CANNOT_FAIL,
    DOES_NOT_RUN,
    AutomatedStep,
    LoadDocument,
    is_never,
    is_true,
    listed,
    omits_main_branch,
)
from hexacore.parsers.structured import strings, table

_Values = Mapping[str, list[str]]
"""What each expression, such as `matrix.os`, may stand for."""

_PULL_REQUESTS, _PUSHES = "pull requests", "pushes"
_EVENTS = {
    "push": _PUSHES,
    "workflow_run": _PUSHES,
    "pull_request": _PULL_REQUESTS,
    "pull_request_target": _PULL_REQUESTS,
    "merge_group": _PULL_REQUESTS,
}
_EXPRESSION = re.compile(r"\$\{\{ *([\w.-]+) *\}\}")
_MOST_VARIANTS = 32


def workflow_steps(path: str, load: LoadDocument) -> Iterator[AutomatedStep]:
    workflow = table(load(path))
    triggers = workflow.get("on")
    if not isinstance(triggers, dict):
        triggers = dict.fromkeys(strings(triggers))
    if list(triggers) == ["workflow_call"]:
        return  # It is read where it is called.
    events = {
        _EVENTS[event]: _paths(table(filters))
        for event, filters in triggers.items()
        if event in _EVENTS and _takes_ordinary_work(event, table(filters))
    }
    yield from _jobs(workflow, AutomatedStep((path,), events=events), {}, load)


def _takes_ordinary_work(event: str, filters: dict[str, Any]) -> bool:
    is_for_tags = "tags" in filters and not filters.keys() & {"branches", "branches-ignore"}
    types = set(strings(filters.get("types")))
    misses_commits = event.startswith("pull") and types and not types & {"opened", "synchronize"}
    misses_branch = omits_main_branch(filters.get("branches"), filters.get("branches-ignore"))
    return not (is_for_tags or misses_commits or misses_branch)


def _paths(filters: dict[str, Any]) -> tuple[str, ...]:
    ignored = [f"!{glob}" for glob in strings(filters.get("paths-ignore"))]
    return ("**", *ignored) if ignored else tuple(strings(filters.get("paths")))


def _jobs(
    workflow: dict[str, Any], outer: AutomatedStep, inputs: _Values, load: LoadDocument
) -> Iterator[AutomatedStep]:
    jobs = table(workflow, "jobs")
    outer = _with_settings(outer, workflow, inputs)
    for name in jobs:
        job = table(jobs, name)
        values = {**inputs, **_matrix(table(job, "strategy", "matrix"))}
        step = _with_settings(replace(outer, job=outer.job or name), job, values)
        for needed in strings(job.get("needs")):
            if is_never(table(jobs, needed).get("if")) and "always()" not in str(job.get("if")):
                step = step.flawed(DOES_NOT_RUN, f"it needs the job `{needed}`, which is switched off")
        if "uses" in job:
            yield from _used(job, step, values, load)
        yield from _steps(job, step, values, load)


def _matrix(matrix: dict[str, Any]) -> _Values:
    values = {f"matrix.{key}": list(strings(choices)) for key, choices in matrix.items()}
    for extra in listed(matrix.get("include")):
        for key, value in table(extra).items():
            # Where only some jobs get a key, the others have it empty.
            values.setdefault(f"matrix.{key}", [""]).extend(strings(value))
    return values


def _steps(holder: Any, outer: AutomatedStep, values: _Values, load: LoadDocument) -> Iterator[AutomatedStep]:
    for written in map(table, listed(table(holder).get("steps"))):
        step = _with_settings(outer, written, values)
        if "uses" in written:
            yield from _used(written, step, values, load)
        known = {**values, **{f"env.{name}": [value] for name, value in step.env.items()}}
        for script in _variants(written.get("run"), known):
            for folder in _variants(step.folder, known):
                yield replace(step, script=script, folder=folder)


def _with_settings(step: AutomatedStep, written: dict[str, Any], values: _Values) -> AutomatedStep:
    """Apply what a workflow, a job or a step says of how its scripts run."""
    step = step.with_env(written.get("env"))
    settings = table(written, "defaults", "run") | written
    if isinstance(folder := settings.get("working-directory"), str):
        step = replace(step, folder=folder)
    if isinstance(shell := settings.get("shell"), str):
        options = "-eo pipefail" if shell == "bash" else shell if re.match(r"\S*sh .*\{0\}", shell) else "-e"
        step = replace(step, shell_options=options)
    if all(map(is_true, _variants(written.get("continue-on-error"), values) or [""])):
        step = step.flawed(CANNOT_FAIL, "`continue-on-error`")
    return _with_condition(step, str(written["if"])) if "if" in written else step


def _with_condition(step: AutomatedStep, condition: str) -> AutomatedStep:
    if is_never(condition):
        return step.flawed(DOES_NOT_RUN, "its `if` is never met")
    events = dict(step.events)
    if "||" not in condition and "!(" not in condition:
        for operator, event in re.findall(r"github\.event_name *([=!])= *'(\w+)'", condition):
            is_wanted = operator == "="
            events = {
                name: globs for name, globs in events.items() if (name == _EVENTS.get(event)) == is_wanted
            }
        if re.search(r"(startsWith\(|== *)[\w., ]*'refs/tags", condition) and "!startsWith" not in condition:
            events = {}
    return replace(step, events=events)


def _used(
    written: dict[str, Any], step: AutomatedStep, values: _Values, load: LoadDocument
) -> Iterator[AutomatedStep]:
    """Yield the steps of an action or a reusable workflow."""
    name = str(written["uses"]).partition("@")[0]
    given = {key: _variants(value, values) for key, value in table(written, "with").items()}
    if not name.startswith("./"):
        yield from _external(name, {key: "".join(texts[:1]) for key, texts in given.items()}, step)
        return
    for path in (name, f"{name}/action.yml", f"{name}/action.yaml"):
        if (inner := step.inside(path)) and (document := table(load(inner.files[-1]))):
            declared = table(document, "inputs") or table(document, "on", "workflow_call", "inputs")
            defaults = {key: [str(table(declared, key).get("default", ""))] for key in declared}
            inputs = {f"inputs.{key}": texts for key, texts in (defaults | given).items()}
            yield from _jobs(document, inner, inputs, load)
            yield from _steps(document.get("runs"), replace(inner, folder=""), inputs, load)


def _external(name: str, given: dict[str, str], step: AutomatedStep) -> Iterator[AutomatedStep]:
    """Yield another repository's action under the name of the program that it seems to run."""
    if "/.github/workflows/" in name:
        yield replace(step, script=f"workflow {posixpath.basename(name)}", is_external=True)
        return
    parts = [re.sub(r"^(gh-)?actions?(-|$)|-(github-)?action$", "", part) for part in name.lower().split("/")]
    program = next(filter(None, reversed(parts[:2])), "")
    command = given.get("command") or given.get("run") or given.get("script") or ""
    step = replace(step, folder=given.get("working-directory", ""))
    arguments = given.get("args") or given.get("extra_args") or ""
    if program == "hexacore":  # The inputs of our own action are the flags of `verify`.
        command, arguments = "verify", f"--since {given.get('since') or 'BASE'}"
        arguments += f" --require {given['require']}" if given.get("require") else ""
    yield replace(step, script=" ".join(f"{program} {command} {arguments}".split()), is_external=True)
    if "\n" in command or " " in command:  # Such as an action that retries a command.
        yield replace(step, script=command)


def _variants(text: Any, values: _Values) -> list[str]:
    """Return a text once for each way to fill in the expressions whose values are known."""
    if not isinstance(text, str):
        return []
    names = [name for name in dict.fromkeys(_EXPRESSION.findall(text)) if values.get(name)]
    choices = islice(product(*(dict.fromkeys(values[name]) for name in names)), _MOST_VARIANTS)
    return [_filled(text, dict(zip(names, choice, strict=True))) for choice in choices]


def _filled(text: str, chosen: dict[str, str]) -> str:
    return _EXPRESSION.sub(lambda expression: chosen.get(expression[1], expression[0]), text)
