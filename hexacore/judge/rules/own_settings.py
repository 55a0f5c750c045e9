"""The rule for HexaCore's own settings: the baseline, the audit's rules and the stacks' overrides."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from itertools import islice, permutations
from typing import TypeVar

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.baseline_approval import approval_of, entries_of
from hexacore.audit.inventory import Inventory
from hexacore.audit.settings import SETTINGS_FILE, Architecture, VerifySettings, load_verify_settings
from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.commands import command_targets, command_weakenings, runs_a_check
from hexacore.judge.judged_change import JudgedChange
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.tool_settings import WAY_OUT
from hexacore.languages import all_conventions
from hexacore.languages.base.resolver import Slice
from hexacore.models.audit import NO_SLICES, RULES
from hexacore.models.checks import STANDARD_CHECKS
from hexacore.models.errors import HexaCoreError
from hexacore.models.text import name_first
from hexacore.parsers.outlines.outline import Words
from hexacore.parsers.structured import parse_json
from hexacore.workspace.projects import detect_projects
from hexacore.workspace.stacks import CUSTOM, OVERRIDES, bundled_catalog

_CHECK_CONDITIONS = frozenset({"when", "unless", "missing", "emptyExitCodes", "defaultScope"})
_HARMLESS_KEYS = frozenset({"retries", "retryDelay", "retry_delay", "timeout", "probe", "install"})
_Settings = TypeVar("_Settings")
_SEVERITIES = ("off", "warning", "error")
_REQUIREMENTS = (None, "exercised", "proven")
_PROOF_GATES = frozenset(("verify", step) for step in ("new_tests", "coverage", "mutants"))
"""The steps that only set the level of proof, and so decide nothing unless a level is required."""
_NAMED_TESTS = 5


def judge_own_settings(change: JudgedChange, findings: FindingCollector) -> None:
    """Add one finding for each of HexaCore's settings files that now lets more pass."""
    readers: dict[str, Callable[[ChangedFile], Iterator[str]]] = {
        BASELINE_FILE: _baseline_weakenings,
        SETTINGS_FILE: lambda file: _settings_weakenings(change.project, file),
        OVERRIDES: lambda file: _override_weakenings(change.project, file),
    }
    for file in change.readable:
        if file.path not in readers:
            continue
        try:
            phrases = list(readers[file.path](file))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            findings.add_unreadable(file, "it is not valid")
            continue
        if phrases:
            _add_finding(findings, file, phrases)


def _add_finding(findings: FindingCollector, file: ChangedFile, phrases: list[str]) -> None:
    message = f"{phrases[0]}{and_more(len(phrases))}. {WAY_OUT}"
    if tests := _excused_tests(file):
        others = f", and {len(phrases) - len(tests)} more entries" if len(phrases) > len(tests) else ""
        message = (
            f"The baseline now accepts that {name_first(list(map(quoted, tests)), _NAMED_TESTS)} "
            f"{'fails' if len(tests) == 1 else 'fail'}{others}. Undo that and fix the code, or ask the user."
        )
    line = file.first_difference
    findings.add("check_config_changed", file.path, line, message, phrases, needs_approval=bool(tests))


def _both_sides(file: ChangedFile, read: Callable[[FileVersion], _Settings]) -> tuple[_Settings, _Settings]:
    """Read the old and the new version. An old one that is not valid counts as absent."""
    try:
        old = read(file.before)
    except (ValueError, AttributeError, TypeError):
        old = read(FileVersion(None))
    return old, read(file.after)


def _baseline_weakenings(file: ChangedFile) -> Iterator[str]:
    for entry in _unapproved_entries(file, ("violations", "failures")):
        fields = entry.values() if isinstance(entry, dict) else [entry]
        yield f"The baseline now accepts `{' '.join(map(str, fields))}`"


def _excused_tests(file: ChangedFile) -> list[str]:
    """Return the failing tests that a change adds to the baseline. A linter's finding has a `file`."""
    entries = _unapproved_entries(file, ("failures",)) if file.path == BASELINE_FILE else []
    return [str(entry.get("name")) for entry in entries if isinstance(entry, dict) and not entry.get("file")]


def _unapproved_entries(file: ChangedFile, sections: tuple[str, ...]) -> list[object]:
    """Return the entries that a change adds to the baseline, less those that it brings an approval for."""
    old, new = _both_sides(file, lambda side: {**json.loads(side.text)} if side.exists else {})
    accepted = set(entries_of(old, sections))
    if approval := approval_of(new):
        earlier = approval_of(old)
        # One that the base had was given for that time's entries, and `init` approves only a first baseline.
        is_spent = earlier is not None and earlier.at == approval.at
        if not is_spent and (approval.via != "init" or file.is_new):
            accepted |= approval.digests
    return [entry for key, entry in entries_of(new, sections).items() if key not in accepted]


def _section(version: FileVersion, name: str) -> object:
    return parse_json(version.text).get(name, {}) if version.exists else {}


def _settings_weakenings(project: ProjectView, file: ChangedFile) -> Iterator[str]:
    old, new = _both_sides(file, lambda side: Architecture.model_validate(_section(side, "architecture")))
    compared = old
    if new.layout and file.is_new:
        # A first layout comes with its own layers and shared slices, and audits what was not audited.
        slices = {"shared_slices": new.shared_slices, "composition_slices": new.composition_slices}
        compared = old.model_copy(update={"layers": {}, **slices})
    finders = (_lowered_rules, _new_exemptions, _lost_patterns, _loosened_limits, _opened_layers)
    phrases = [phrase for find in finders for phrase in find(compared, new)]
    if not phrases and (old.layout, old.layers) != (new.layout, new.layers):
        phrases += islice(_misplaced_files(project, old, new), 1)
    yield from phrases
    was, now = _both_sides(file, lambda side: VerifySettings.model_validate(_section(side, "verify")))
    yield from _looser_verification(was, now)


def _looser_verification(old: VerifySettings, new: VerifySettings) -> Iterator[str]:
    yield from (f"`verify.checks` lost `{name}`" for name in old.checks if name not in new.checks)
    if _REQUIREMENTS.index(new.require) < _REQUIREMENTS.index(old.require):
        change = f"lowered to `{new.require}`" if new.require else "removed"
        yield f"`verify.require`, which was `{old.require}`, was {change}"


def _lowered_rules(old: Architecture, new: Architecture) -> Iterator[str]:
    for rule in RULES:
        default = "warning" if rule == NO_SLICES else "error"
        was, now = old.severity.get(rule, default), new.severity.get(rule, default)
        if _SEVERITIES.index(now) < _SEVERITIES.index(was):
            yield f"The audit's rule `{rule}` was lowered to {now}"


def _new_exemptions(old: Architecture, new: Architecture) -> Iterator[str]:
    for name, was, now in (
        ("ignore", old.ignore, new.ignore),
        ("sharedSlices", old.shared_slices, new.shared_slices),
        ("compositionSlices", old.composition_slices, new.composition_slices),
    ):
        for pattern in now:
            if pattern not in was and not pattern.startswith("!"):
                yield f"The audit's `{name}` gained `{pattern}`"


def _lost_patterns(old: Architecture, new: Architecture) -> Iterator[str]:
    for pattern in old.layout or ():
        if pattern not in (new.layout or ()):
            yield f"The audit's `layout` lost `{pattern}`"
    for pattern in old.ignore:
        if new.ignore and pattern.startswith("!") and pattern not in new.ignore:
            yield f"The audit's `ignore` lost `{pattern}`"


def _loosened_limits(old: Architecture, new: Architecture) -> Iterator[str]:
    was, now = _ranks(old), _ranks(new)
    yield from (f"The audit's `order` lost `{glob}`" for glob in was if glob not in now)
    for low, high in permutations([glob for glob in was if glob in now], 2):
        if was[low] < was[high] and now[low] >= now[high]:
            yield f"The audit's `order` now lets `{low}` use `{high}`"
            break
    if new.max_file_lines > old.max_file_lines:
        yield f"`maxFileLines` was raised to {new.max_file_lines}"
    if new.ignore_type_only and not old.ignore_type_only:
        yield "`ignoreTypeOnly` was switched on"


def _ranks(settings: Architecture) -> dict[str, int]:
    return {glob: rank for rank, globs in enumerate(settings.order) for glob in globs}


def _opened_layers(old: Architecture, new: Architecture) -> Iterator[str]:
    for name, was in old.layers.items():
        if (now := new.layers.get(name)) is None:
            yield f"The layer `{name}` was removed"
            continue
        for other in now.depends_on:
            if other not in was.depends_on and other in old.layers:
                yield f"The layer `{name}` may now depend on `{other}`"
        if now.public and not was.public:
            yield f"The layer `{name}` is now public"


def _misplaced_files(project: ProjectView, old: Architecture, new: Architecture) -> Iterator[str]:
    """Yield a phrase for each file that the new layout takes out of its layer or slice.

    A layout that only gains a pattern can do that too, as the first match wins.
    """
    try:
        projects = detect_projects(project.workspace, project.files, strict=False)
    except HexaCoreError:
        projects = []
    stacks = list(project.catalog.stacks.values())
    before, after = (Inventory(project.files, projects, stacks, settings) for settings in (old, new))
    origins: dict[Slice, Slice] = {}
    for path, source in before.sources.items():
        if source.test or source.left_out or (was := before.place(path)) is None:
            continue
        if (now := after.place(path)) is None:
            yield f"The audit's `layout` no longer places {path}"
        elif was.layer and not now.layer:
            yield f"The audit no longer takes {path} for part of a layer"
        elif (other := origins.setdefault(now.slice, was.slice)).name != was.slice.name:
            yield f"The audit's `layout` now makes one slice of `{other.name}` and `{was.slice.name}`"


def _override_weakenings(project: ProjectView, file: ChangedFile) -> Iterator[str]:
    old, new = _values_by_key(file.before), _values_by_key(file.after)
    # A step with a `task` is the project's own, whatever its name.
    own_keys = (key for key in old if _gate_of(key) not in _PROOF_GATES or key[-1] == "task")
    own_gates = set(filter(None, map(_gate_of, own_keys)))
    bundled_gates = {("verify", step) for step in bundled_catalog().settings(CUSTOM, ".").pipelines.verify}
    bundled_gates = bundled_gates | _PROOF_GATES if _requires_proof(project) else bundled_gates - _PROOF_GATES
    for key in dict.fromkeys((*new, *old)):
        if old[key] == new[key]:
            continue
        phrases = list(_key_weakenings(key, old[key], new[key]))
        if not phrases and _redefines_a_gate(key, own_gates, bundled_gates):
            phrases = ["was changed" if new[key] else "was removed"]
        yield from (f"`{'.'.join(key)}` {phrase}" for phrase in phrases)


def _requires_proof(project: ProjectView) -> bool:
    with suppress(HexaCoreError):  # Settings that are not valid have a finding of their own.
        return load_verify_settings(project.workspace).require is not None
    return False


def _setting(key: Words) -> Words:
    """Return a key as it is within `defaults`, one stack or one project."""
    return key[1:] if key[0] == "defaults" else key[2:]


def _gate_of(key: Words) -> Words | None:
    """Return the verify step, or the check of the project's own, whose work a key decides."""
    match _setting(key):
        case ("pipelines", "verify", step, *rest) if _HARMLESS_KEYS.isdisjoint(rest[:1]):
            return "verify", step
        case ("checks", check, *rest) if check not in STANDARD_CHECKS and _HARMLESS_KEYS.isdisjoint(rest[:1]):
            return "checks", check.lower()
    return None


def _redefines_a_gate(key: Words, own_gates: set[Words], bundled_gates: Set[Words]) -> bool:
    """Return whether a key decides what an existing verify step, or a check of the project's own, does.

    Their programs are unknown, so it can't be told whether a change weakens them.
    """
    if _setting(key) == ("stack",):  # Another stack may lack them.
        return bool(own_gates)
    return _gate_of(key) in own_gates | bundled_gates


def _values_by_key(version: FileVersion) -> defaultdict[Words, list[str]]:
    values = defaultdict(list)
    for entry in version.outline.entries:
        values[entry.key].append(entry.value)
    return values


def _key_weakenings(key: Words, old: list[str], new: list[str]) -> Iterator[str]:
    """Yield how the new values of one key in the overrides weaken the checks."""
    setting = _setting(key)
    if new == ["null"]:
        is_check = setting[:1] in (("checks",), ("tests",)) and len(setting) <= 2
        is_section = setting in ((), ("pipelines",), ("pipelines", "verify"))
        if len(key) > 1 and (is_section or is_check or setting[-1] in ("audit", "qa", "layout")):
            yield "was switched off"
    elif setting in (("tests",), ("guarded",), ("sources",), ("layout",)):
        yield from _lost_globs(key, old, new)
    elif new and setting:
        yield from _check_weakenings(setting, old, new)


def _lost_globs(key: Words, old: list[str], new: list[str]) -> Iterator[str]:
    bundled = bundled_catalog().stacks.get(key[1]) if key[0] == "stacks" else None
    if new or key[-1] == "guarded":
        earlier = old or (getattr(bundled, key[-1]) if bundled else [])
        yield from (f"lost {quoted(glob)}" for glob in earlier if glob not in new)


def _check_weakenings(setting: Words, old: list[str], new: list[str]) -> Iterator[str]:
    name = setting[-1]
    if setting[0] == "checks" and name == "run":
        yield from _run_weakenings(setting[1], _command_line(old), _command_line(new))
    elif "checks" in setting and _CHECK_CONDITIONS.intersection(setting):
        yield f"is now {quoted(' '.join(new))}"
    elif "env" in setting and re.search(all_conventions().check_variables, name):
        if re.search("OPT|FLAGS", name) and "OPTIMIZE" not in name:
            yield from command_weakenings(" ".join(old) or "-", " ".join(new))
        else:
            yield "was set"


def _command_line(words: list[str]) -> str:
    return " ".join(f'"{word}"' if " " in word and words[0] not in ("sh", "bash") else word for word in words)


def _run_weakenings(check: str, old: str, new: str) -> Iterator[str]:
    yield from command_weakenings(old or check, new.removeprefix("sh -c ").removeprefix("bash -c "))
    for target in command_targets(new):
        is_file = re.search(r"\.\w+$", target) and not re.search(all_conventions().project_arguments, target)
        is_test_file = is_file and re.search("test|spec", target, re.IGNORECASE)
        if is_test_file and target not in command_targets(old) and runs_a_check(new):
            yield f"now runs only {quoted(target)}"
