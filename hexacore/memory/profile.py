"""What the user has asked to have remembered: for every project, or for this one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from hexacore.memory.json_records import parse_object, read_whole
from hexacore.models.errors import HexaCoreError, explain
from hexacore.models.memory import Category, ForgetResult, Habit, Preference, PreferenceResult, PreferenceScope
from hexacore.models.text import caseless
from hexacore.parsers.secrets import refuse_credentials
from hexacore.workspace import user_env
from hexacore.workspace.context import new_id
from hexacore.workspace.disk import refuse_read_only, write_atomically
from hexacore.workspace.locks import locked
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.records import as_json

_NAME = "profile.json"
MAX_PREFERENCES = 10_000
_KEYS = ("version", "preferences", "usage", "id", "text", "category", "scope")


def user_profile_is_on() -> bool:
    return not user_env.is_off("HEXACORE_PROFILE")


def no_usage() -> dict[str, Any]:
    scaffolds = {"written": 0, "previewed": 0}
    return {
        "sessions": 0,
        "stacks": {},
        "qaCheckSets": {},
        "scaffolds": scaffolds,
        "writes": 0,
        "rollbacks": 0,
    }


@dataclass(frozen=True)
class ProfileFile:
    workspace: Workspace
    scope: PreferenceScope

    @property
    def name(self) -> str:
        return str(user_env.home() / _NAME) if self.scope == "user" else f"{STATE_DIR}/{_NAME}"

    @property
    def path(self) -> Path:
        # The user's may be a link into their dotfiles.
        return Path(self.name).resolve() if self.scope == "user" else self.workspace.state(_NAME)

    def read(self) -> dict[str, Any]:
        text = read_whole(self.path, self.name)
        data: dict[str, Any] = _respelled({} if text is None else parse_object(self.name, text, "version"))
        data = {"version": 1, "preferences": [], "usage": no_usage()} | data
        if not isinstance(data["preferences"], list) or not isinstance(data["usage"], dict):
            raise HexaCoreError(f"{self.name} is damaged; mend it, or delete it.")
        self._refuse_too_many(data)
        return data | {"preferences": list(map(_respelled, data["preferences"]))}

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """One process at a time. The file is written only if the block changed something."""
        with locked(self._lock()):
            data = self.read()
            before, preferences = as_json(data), deepcopy(data["preferences"])
            yield data
            if (after := as_json(data)) != before:
                self._refuse_too_many(data)
                path = self.path if self.scope == "user" else self.workspace.record(_NAME)
                refuse_read_only(path, self.name)
                mode = path.stat().st_mode & 0o777 if path.exists() else None
                write_atomically(path, after, mode=mode, sync=data["preferences"] != preferences)

    def _refuse_too_many(self, data: dict[str, Any]) -> None:
        if len(data["preferences"]) > MAX_PREFERENCES:
            raise HexaCoreError(f"{self.name} may hold at most {MAX_PREFERENCES:,} preferences; remove some.")

    def _lock(self) -> Path:
        if self.scope == "project":
            return self.workspace.private_file("local", "locks", "profile.lock")
        user_env.home().mkdir(parents=True, exist_ok=True)
        return user_env.home() / "profile.lock"


def _respelled(data: Any) -> Any:
    """`"Text"` as `"text"`, unless both are there."""
    if not isinstance(data, dict):
        return data
    usual = {key: folded for key in data if (folded := key.strip().lower()) in _KEYS and folded not in data}
    return {usual.get(key, key): value for key, value in data.items()}


def profile_files(workspace: Workspace) -> list[ProfileFile]:
    """The project's first, since it is the more specific."""
    scopes: list[PreferenceScope] = ["project", "user"] if user_profile_is_on() else ["project"]
    return [ProfileFile(workspace, scope) for scope in scopes]


def preferences(workspace: Workspace) -> list[Preference]:
    """The project's, then the user's, each newest first. What is damaged is left out."""
    return read_preferences(workspace)[0]


def read_preferences(workspace: Workspace) -> tuple[list[Preference], list[str]]:
    found, damaged = [], []
    for file in profile_files(workspace):
        try:
            entries = file.read()["preferences"]
        except (HexaCoreError, OSError) as error:
            damaged.append(explain(error))
            continue
        readable = [one for entry in reversed(entries) if (one := _preference(entry, file.scope))]
        if bad := len(entries) - len(readable):
            damaged.append(f"{file.name}: {bad} of its preferences could not be read; mend them.")
        found += readable
    return found, damaged


def remember(
    workspace: Workspace, text: str, scope: PreferenceScope | None, category: Category | None, replace_id: str | None
) -> PreferenceResult:
    """One that is replaced keeps its id, and its scope and category unless others are given."""
    refuse_credentials(text)
    old = _find(workspace, replace_id) if replace_id else None
    scope = scope or (old.scope if old else "user")
    if scope == "user" and not user_profile_is_on():
        raise HexaCoreError(
            "HEXACORE_PROFILE=off keeps the user's profile closed; unset it, or use the scope `project`."
        )
    # As JavaScript spells a time.
    moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    with ProfileFile(workspace, scope).editing() as data:
        entries = data["preferences"]
        same = (entry for entry in entries if _is_same(_preference(entry, scope), old, text))
        if (entry := next(same, None)) is None:
            entry = {
                "id": old.id if old else new_id(),
                "text": text,
                "category": old.category if old else "other",
            }
            entry |= {"scope": scope, "createdAt": moment, "updatedAt": moment}
            entries.append(entry)
        wanted = {"text": text, "category": category or entry.get("category", "other")}
        if entry | wanted != entry:
            entry |= wanted | {"updatedAt": moment}
    if old and old.scope != scope:
        _remove(ProfileFile(workspace, old.scope), old.id)
    return PreferenceResult(id=str(entry["id"]), scope=scope)


def forget(
    workspace: Workspace, preference_id: str | None, *, observed: bool, everything: bool
) -> ForgetResult:
    removed = []
    if everything:
        # Each is read before any is changed, so that a damaged one stops it all.
        for file in [file for file in profile_files(workspace) if file.read()["preferences"]]:
            removed += _remove(file, None)
    elif preference_id:
        removed = _remove(ProfileFile(workspace, _find(workspace, preference_id).scope), preference_id)
    if reset := (observed or everything) and user_profile_is_on():
        with ProfileFile(workspace, "user").editing() as data:
            data["usage"] = no_usage()
    return ForgetResult(removed=removed, observed_reset=reset)


def _preference(entry: Any, scope: PreferenceScope) -> Preference | None:
    """The file decides the scope: a project can't speak for the user."""
    try:
        one = Preference.model_validate(entry | {"scope": scope}) if isinstance(entry, dict) else None
    except ValidationError:
        return None
    if one:
        one.id, one.text, one.category = one.id.strip(), one.text.strip(), one.category.strip().lower()
    return one


def _is_same(one: Preference | None, replaced: Preference | None, text: str) -> bool:
    if one is None:
        return False
    return one.id == replaced.id if replaced else caseless(one.text).split() == caseless(text).split()


def _find(workspace: Workspace, preference_id: str) -> Preference:
    found, damaged = read_preferences(workspace)
    for one in found:
        if one.id == preference_id:
            return one
    way_out = damaged[0] if damaged else "resume_session lists them with their ids."
    raise HexaCoreError(f"There is no preference {preference_id!r}; {way_out}")


def _remove(file: ProfileFile, preference_id: str | None) -> list[str]:
    """One, or with None all."""
    removed, kept = [], []
    with file.editing() as data:
        for entry in data["preferences"]:
            one = _preference(entry, file.scope)
            if one and preference_id in (None, one.id):
                removed.append(one.id)
            elif preference_id:
                kept.append(entry)
        data["preferences"] = kept
    return removed


CounterPath = tuple[str] | tuple[str, str]
"""The keys of a count under `usage`."""


def count_usage(workspace: Workspace, counters: Iterable[CounterPath]) -> None:
    with ProfileFile(workspace, "user").editing() as data:
        for *group, name in counters:
            counts = data["usage"].setdefault(group[0], {}) if group else data["usage"]
            counts[name] = counts.get(name, 0) + 1


def observed_habits(workspace: Workspace) -> list[Habit]:
    """None from a damaged profile, which reading the preferences reports."""
    try:
        return list(_habits(ProfileFile(workspace, "user").read()["usage"])) if user_profile_is_on() else []
    except (HexaCoreError, OSError):
        return []


def _habits(usage: dict[str, Any]) -> Iterator[Habit]:
    stacks = _counts(usage.get("stacks"))
    if usual := [(name, n) for name, n in stacks.most_common() if _often(n, stacks.total(), 5, 20)]:
        yield Habit(
            kind="stacks",
            text=f"Usually works in {', '.join(name for name, _ in usual)}",
            evidence=f"{', '.join(f'{name} {n}' for name, n in usual)} of {stacks.total()} uses",
        )
    sets: Counter[str] = Counter()
    for names, n in _counts(usage.get("qaCheckSets")).items():
        sets[", ".join(sorted(names.split(",")))] += n
    for names, n in sets.items():
        if _often(n, sets.total(), 5, 60):
            yield Habit(kind="checks", text=f"Usually runs {names}", evidence=f"{n} of {sets.total()} runs")
    scaffolds = _counts(usage.get("scaffolds"))
    if _often(scaffolds["previewed"], scaffolds["written"], 3, 80):
        yield Habit(
            kind="previews",
            text="Previews before scaffolding, so start with dryRun",
            evidence=f"{scaffolds['previewed']} previews for {scaffolds['written']} scaffolds",
        )
    totals = _counts(usage)
    if _often(totals["rollbacks"], totals["writes"], 5, 25):
        yield Habit(
            kind="rollbacks",
            text="Often rolls changes back, so keep them small and confirm first",
            evidence=f"{totals['rollbacks']} rollbacks for {totals['writes']} writes",
        )


def _often(part: int, whole: int, enough: int, percent: int) -> bool:
    return whole >= enough and part * 100 >= whole * percent


def _counts(value: Any) -> Counter[str]:
    pairs = value.items() if isinstance(value, dict) else ()
    return Counter({name[:60]: n for name, n in pairs if isinstance(n, int) and n > 0})
