"""Reads the hooks of pre-commit, and those in the settings of an agent's client."""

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
    is_true,
    listed,
)
from hexacore.parsers.structured import strings, table

_SHORTEST_TIMEOUT = 10
# A client reads all of these in its folder, and a later one overrides an earlier one.
_CLIENT_FILES = ("settings.json", "settings.local.json", "config.toml")
# The keys with which Claude Code, Gemini CLI and Codex switch off all hooks, and the value that does it.
_SWITCHES = {
    ("disableAllHooks",): True,
    ("hooksConfig", "enabled"): False,
    ("features", "hooks"): False,
    ("features", "codex_hooks"): False,
}


def pre_commit_steps(outer: AutomatedStep, load: LoadDocument) -> Iterator[AutomatedStep]:
    """Yield the hooks in the last of `outer.files`. Each one's `job` is its id."""
    config = table(load(outer.files[-1]))
    for repository in listed(config.get("repos")):
        for hook in map(table, listed(table(repository).get("hooks"))):
            name = str(hook.get("id"))
            script = " ".join([str(hook.get("entry", name)), *strings(hook.get("args"))])
            step = replace(outer, job=name, script=script, is_external="entry" not in hook)
            if listed(hook.get("stages", config.get("default_stages"))) == ["manual"]:
                step = step.flawed(DOES_NOT_RUN, "its only stage is `manual`")
            if not is_true(hook.get("always_run")) and (globs := _globs(hook, config)):
                step = replace(step, events=dict.fromkeys(step.events, globs))
            yield step


def _globs(hook: dict[str, Any], config: dict[str, Any]) -> tuple[str, ...]:
    """Return the regular expressions of `files` and `exclude`, as far as they can be told apart from all."""
    if (hook.get("files") or config.get("files")) == "^$":
        return ("!**",)
    excluded = [
        pattern for pattern in strings([hook.get("exclude"), config.get("exclude")]) if pattern != "^$"
    ]
    everything = r"\^?(\.[*+]?)?\$?"
    return ("**", *("!**" if re.fullmatch(everything, pattern) else f"!{pattern}|" for pattern in excluded))


def client_steps(path: str, load: LoadDocument) -> Iterator[AutomatedStep]:
    """Yield the commands that a client's settings run at its events."""
    siblings = [posixpath.join(posixpath.dirname(path), name) for name in _CLIENT_FILES]
    start = AutomatedStep((path,), shell_options="")
    for keys, off in _SWITCHES.items():
        values = {file: table(load(file), *keys[:-1]).get(keys[-1]) for file in siblings}
        deciding = [file for file in siblings if values[file] is not None][-1:]
        if deciding and values[deciding[0]] is off:
            start = replace(start, files=(path, *deciding)).flawed(DOES_NOT_RUN, f"by `{'.'.join(keys)}`")
    disabled = list(strings(table(load(path), "hooksConfig").get("disabled")))
    for event, groups in table(load(path), "hooks").items():
        for group in listed(groups):
            for hook in map(table, listed(table(group).get("hooks"))):
                step = replace(start, job=event, script=str(hook.get("command", "")), events={event: ()})
                is_disabled = hook.get("name", step.script) in disabled
                yield step.flawed(DOES_NOT_RUN, "it is disabled") if is_disabled else _heard(step, hook)


def _heard(step: AutomatedStep, hook: dict[str, Any]) -> AutomatedStep:
    """Mark a hook whose answer the client never gets."""
    timeout = hook.get("timeout")
    if hook.get("async") is True:
        return step.flawed(CANNOT_FAIL, "`async`")
    if isinstance(timeout, int | float) and timeout < _SHORTEST_TIMEOUT:
        return step.flawed(CANNOT_FAIL, "its `timeout` is too short")
    if re.search(r" hook \w.*(?<!2)> */dev/null", step.script):
        return step.flawed(CANNOT_FAIL, "its answer is thrown away")
    return step
