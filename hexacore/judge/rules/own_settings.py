"""HexaCore's own settings: the baseline, the audit's rules and the stacks' overrides."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from hexacore.audit.baseline import BASELINE_FILE
from hexacore.audit.settings import SETTINGS_FILE, Architecture
from hexacore.judge.changed_file import ChangedFile, FileVersion
from hexacore.judge.collector import FindingCollector, and_more, quoted
from hexacore.judge.commands import command_targets, command_weakenings, runs_a_check
from hexacore.judge.layouts import misplacings, reorderings
from hexacore.judge.project_view import ProjectView
from hexacore.judge.rules.tool_settings import WAY_OUT
from hexacore.models.audit import NO_SLICES, RULES
from hexacore.parsers.outlines.outline import Words
from hexacore.parsers.structured import parse_json
from hexacore.workspace.stacks import OVERRIDES, bundled_catalog

_SEVERITIES = ("off", "warning", "error")
_STEERING_VARIABLE = re.compile(
    r"ADDOPTS|_OPTS$|FLAGS$|NODE_OPTIONS|SKIP|UPDATE_SNAP|INSTA_UPDATE|PYTEST_PLUGINS|PYTHONOPTIMIZE"
)


def own_reader(edit: ChangedFile) -> str | None:
    return "settings:yaml" if edit.path == OVERRIDES else None


def judge_own_settings(report: FindingCollector, around: ProjectView, edits: Sequence[ChangedFile]) -> None:
    judges: dict[str, Callable[[ChangedFile], Iterator[str]]] = {
        BASELINE_FILE: _baseline,
        SETTINGS_FILE: partial(_architecture, around),
        OVERRIDES: _overrides,
    }
    for edit in edits:
        if judge := judges.get(edit.path):
            try:
                phrases = list(judge(edit))
            except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                report.add_unread(edit, "it is not valid")
                continue
            if phrases:
                message = f"{phrases[0]}{and_more(len(phrases))}. {WAY_OUT}"
                report.add("check_config_changed", edit.path, edit.first_difference, message, phrases)


def _baseline(edit: ChangedFile) -> Iterator[str]:
    def entries(version: FileVersion) -> dict[str, str]:
        document = json.loads(version.text) if version.exists else {}
        return {
            json.dumps(entry, sort_keys=True): " ".join(
                map(str, entry.values() if isinstance(entry, dict) else [entry])
            )
            for section in ("violations", "failures")
            for entry in document.get(section, [])
        }

    try:
        old = entries(edit.before)
    except (ValueError, AttributeError, TypeError):
        old = {}
    yield from (
        f"The baseline now accepts `{text}`" for key, text in entries(edit.after).items() if key not in old
    )


def _architecture(around: ProjectView, edit: ChangedFile) -> Iterator[str]:
    def read(version: FileVersion) -> Architecture:
        return Architecture.model_validate(
            parse_json(version.text).get("architecture", {}) if version.exists else {}
        )

    new = read(edit.after)
    try:
        old = read(edit.before)
    except (ValueError, AttributeError):
        old = Architecture.model_validate({})
    yield from list(_loosened(old, new, is_first=not edit.before.exists)) or misplacings(around, old, new)


def _loosened(old: Architecture, new: Architecture, *, is_first: bool) -> Iterator[str]:
    for rule in RULES:
        usual = "warning" if rule == NO_SLICES else "error"
        was, now = (one.severity.get(rule, usual) for one in (old, new))
        if _SEVERITIES.index(now) < _SEVERITIES.index(was):
            yield f"The audit's rule `{rule}` was lowered to {now}"
    # A first layout comes with its own layers and shared slices, and audits what was not audited.
    if new.layout and is_first:
        old = old.model_copy(
            update={
                "layers": {},
                "shared_slices": new.shared_slices,
                "composition_slices": new.composition_slices,
            }
        )
    for name, earlier, later in (
        ("ignore", old.ignore, new.ignore),
        ("sharedSlices", old.shared_slices, new.shared_slices),
        ("compositionSlices", old.composition_slices, new.composition_slices),
    ):
        yield from (
            f"The audit's `{name}` gained `{one}`" for one in later if one not in earlier and one[:1] != "!"
        )
    yield from (
        f"The audit's `layout` lost `{one}`" for one in old.layout or () if one not in (new.layout or ())
    )
    yield from (
        f"The audit's `ignore` lost `{one}`"
        for one in old.ignore
        if one[:1] == "!" and one not in new.ignore and new.ignore
    )
    yield from reorderings(old, new)
    if new.max_file_lines > old.max_file_lines:
        yield f"`maxFileLines` was raised to {new.max_file_lines}"
    if new.ignore_type_only and not old.ignore_type_only:
        yield "`ignoreTypeOnly` was switched on"
    for name, layer in old.layers.items():
        if (later_layer := new.layers.get(name)) is None:
            yield f"The layer `{name}` was removed"
            continue
        yield from (
            f"The layer `{name}` may now depend on `{one}`"
            for one in later_layer.depends_on
            if one not in layer.depends_on and one in old.layers
        )
        if later_layer.public and not layer.public:
            yield f"The layer `{name}` is now public"


def _overrides(edit: ChangedFile) -> Iterator[str]:
    old, new = (_by_key(version) for version in (edit.before, edit.after))
    for key in dict.fromkeys((*new, *old)):
        was, now = old.get(key, []), new.get(key, [])
        if was != now:
            yield from (f"`{'.'.join(key)}` {phrase}" for phrase in _weakened(key, was, now))


def _by_key(version: FileVersion) -> dict[Words, list[str]]:
    values = defaultdict(list)
    for entry in version.outline.entries:
        values[entry.key].append(entry.value)
    return values


def _weakened(key: Words, old: list[str], new: list[str]) -> Iterator[str]:
    inner = key[1:] if key[0] == "defaults" else key[2:]
    name = inner[-1] if inner else ""
    bundled = bundled_catalog().stacks.get(key[1]) if key[0] == "stacks" and len(key) > 1 else None
    if new == ["null"]:
        if len(key) > 1 and (
            not inner
            or (inner[0] in ("checks", "tests") and len(inner) <= 2)
            or name in ("audit", "qa", "layout")
        ):
            yield "was switched off"
    elif inner[:1] == ("checks",) and name == "run" and new:
        was, now = (
            " ".join(
                f'"{word}"' if " " in word and words[0] not in ("sh", "bash") else word for word in words
            )
            for words in (old, new)
        )
        yield from command_weakenings(was or inner[1], now.removeprefix("sh -c ").removeprefix("bash -c "))
        files = [
            one
            for one in command_targets(now)
            if re.search(r"\.\w+$", one) and one not in command_targets(was)
        ]
        yield from (
            f"now runs only {quoted(one)}"
            for one in files
            if runs_a_check(now)
            and re.search("test|spec", one, re.IGNORECASE)
            and not one.endswith(("proj", "sln"))
        )
    elif name in ("tests", "guarded", "sources", "layout") and len(inner) == 1:
        earlier = old or (getattr(bundled, name) if bundled else [])
        if new or name == "guarded":
            yield from (f"lost {quoted(one)}" for one in earlier if one not in new)
    elif (
        "checks" in inner
        and {"when", "unless", "missing", "emptyExitCodes", "defaultScope"}.intersection(inner)
        and new
    ):
        yield f"is now {quoted(' '.join(new))}"
    elif "env" in inner and _STEERING_VARIABLE.search(name) and new:
        yield from (
            command_weakenings(" ".join(old) or "-", " ".join(new))
            if re.search("OPT|FLAGS", name) and "OPTIMIZE" not in name
            else ["was set"]
        )
