"""The profile: preferences that the user asked to have remembered, and habits counted from their calls.

There is a `profile.json` for the user and one for each project. The Node.js HexaCore writes them too, so
unknown keys are kept.
"""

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
from hexacore.models.memory import (
    Category,
    ForgetResult,
    Habit,
    Preference,
    PreferenceResult,
    PreferenceScope,
)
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


def _empty_usage() -> dict[str, Any]:
    return {
        "sessions": 0,
        "stacks": {},
        "qaCheckSets": {},
        "scaffolds": {"written": 0, "previewed": 0},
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
        data = {"version": 1, "preferences": [], "usage": _empty_usage()} | data
        if not isinstance(data["preferences"], list) or not isinstance(data["usage"], dict):
            raise HexaCoreError(f"{self.name} is damaged; mend it, or delete it.")
        self._refuse_too_many(data)
        return data | {"preferences": list(map(_respelled, data["preferences"]))}

    @contextmanager
    def editing(self) -> Iterator[dict[str, Any]]:
        """Yield the data under a lock, and write the file if the block changed anything."""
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
    """Return a mapping with `"Text"` spelled as `"text"`, unless both are there."""
    if not isinstance(data, dict):
        return data
    usual = {key: folded for key in data if (folded := key.strip().lower()) in _KEYS and folded not in data}
    return {usual.get(key, key): value for key, value in data.items()}


def _profile_files(workspace: Workspace) -> list[ProfileFile]:
    """Return the profiles in use, the project's first, since it is the more specific."""
    scopes: list[PreferenceScope] = ["project", "user"] if user_profile_is_on() else ["project"]
    return [ProfileFile(workspace, scope) for scope in scopes]


def preferences(workspace: Workspace) -> list[Preference]:
    """Return the project's and then the user's preferences, each newest first, without damaged ones."""
    return read_preferences(workspace)[0]


def read_preferences(workspace: Workspace) -> tuple[list[Preference], list[str]]:
    """Return the `preferences`, and a sentence for each damaged file."""
    found, damaged = [], []
    for file in _profile_files(workspace):
        try:
            entries = file.read()["preferences"]
        except (HexaCoreError, OSError) as error:
            damaged.append(explain(error))
            continue
        readable = list(filter(None, (_preference(entry, file.scope) for entry in reversed(entries))))
        if bad := len(entries) - len(readable):
            damaged.append(f"{file.name}: {bad} of its preferences could not be read; mend them.")
        found += readable
    return found, damaged


def remember(
    workspace: Workspace,
    text: str,
    scope: PreferenceScope | None,
    category: Category | None,
    replace_id: str | None,
) -> PreferenceResult:
    """Save a preference. One that is replaced keeps its id, and its scope and category unless given."""
    refuse_credentials(text)
    old = _find(workspace, replace_id) if replace_id else None
    scope = scope or (old.scope if old else "user")
    if scope == "user" and not user_profile_is_on():
        raise HexaCoreError(
            "HEXACORE_PROFILE=off keeps the user's profile closed; unset it, or use the scope `project`."
        )
    with ProfileFile(workspace, scope).editing() as data:
        preference_id = _put_preference(data["preferences"], scope, text, category, old)
    if old and old.scope != scope:
        _remove(ProfileFile(workspace, old.scope), old.id)
    return PreferenceResult(id=preference_id, scope=scope)


def _put_preference(
    entries: list[Any], scope: PreferenceScope, text: str, category: Category | None, old: Preference | None
) -> str:
    """Update the entry that is `old` or has this text, or else add an entry. Return its id."""
    # As the Node.js HexaCore spells a time.
    moment = datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    same = (entry for entry in entries if _is_same(_preference(entry, scope), old, text))
    if (entry := next(same, None)) is None:
        entry = {
            "id": old.id if old else new_id(),
            "text": text,
            "category": old.category if old else "other",
            "scope": scope,
            "createdAt": moment,
            "updatedAt": moment,
        }
        entries.append(entry)
    wanted = {"text": text, "category": category or entry.get("category", "other")}
    if entry | wanted != entry:
        entry |= wanted | {"updatedAt": moment}
    return str(entry["id"])


def forget(
    workspace: Workspace, preference_id: str | None, *, observed: bool, everything: bool
) -> ForgetResult:
    """Remove one preference or all of them, and reset the observed habits if asked."""
    removed = []
    if everything:
        # Each is read before any is changed, so that a damaged one stops it all.
        for file in [file for file in _profile_files(workspace) if file.read()["preferences"]]:
            removed += _remove(file, None)
    elif preference_id:
        removed = _remove(ProfileFile(workspace, _find(workspace, preference_id).scope), preference_id)
    if reset := (observed or everything) and user_profile_is_on():
        with ProfileFile(workspace, "user").editing() as data:
            data["usage"] = _empty_usage()
    return ForgetResult(removed=removed, observed_reset=reset)


def _preference(entry: Any, scope: PreferenceScope) -> Preference | None:
    """Validate an entry. The file decides its scope, since a project can't speak for the user."""
    try:
        found = Preference.model_validate(entry | {"scope": scope}) if isinstance(entry, dict) else None
    except ValidationError:
        return None
    if found:
        found.id, found.text = found.id.strip(), found.text.strip()
        found.category = found.category.strip().lower()
    return found


def _is_same(found: Preference | None, replaced: Preference | None, text: str) -> bool:
    if found is None:
        return False
    return found.id == replaced.id if replaced else caseless(found.text).split() == caseless(text).split()


def _find(workspace: Workspace, preference_id: str) -> Preference:
    found, damaged = read_preferences(workspace)
    for preference in found:
        if preference.id == preference_id:
            return preference
    way_out = damaged[0] if damaged else "resume_session lists them with their ids."
    raise HexaCoreError(f"There is no preference {preference_id!r}; {way_out}")


def _remove(file: ProfileFile, preference_id: str | None) -> list[str]:
    """Remove one preference, or all for None, and return the ids removed."""
    removed, kept = [], []
    with file.editing() as data:
        for entry in data["preferences"]:
            found = _preference(entry, file.scope)
            if found and preference_id in (None, found.id):
                removed.append(found.id)
            elif preference_id:
                kept.append(entry)
        data["preferences"] = kept
    return removed


CounterPath = tuple[str] | tuple[str, str]
"""The keys of a count under `usage`."""


def count_usage(workspace: Workspace, counters: Iterable[CounterPath]) -> None:
    """Add one to each of these counters in the user's profile."""
    with ProfileFile(workspace, "user").editing() as data:
        for *group, name in counters:
            counts = data["usage"].setdefault(group[0], {}) if group else data["usage"]
            counts[name] = counts.get(name, 0) + 1


def observed_habits(workspace: Workspace) -> list[Habit]:
    """Return what the user tends to do. Empty for a damaged profile, which `read_preferences` reports."""
    try:
        return list(_habits(ProfileFile(workspace, "user").read()["usage"])) if user_profile_is_on() else []
    except (HexaCoreError, OSError):
        return []


def _habits(usage: dict[str, Any]) -> Iterator[Habit]:
    stacks = _counts(usage.get("stacks"))
    if usual := [(name, n) for name, n in stacks.most_common() if _is_habit(n, stacks.total(), 5, 20)]:
        yield Habit(
            kind="stacks",
            text=f"Usually works in {', '.join(name for name, _ in usual)}",
            evidence=f"{', '.join(f'{name} {n}' for name, n in usual)} of {stacks.total()} uses",
        )
    sets = _check_sets(usage)
    for names, n in sets.items():
        if _is_habit(n, sets.total(), 5, 60):
            yield Habit(kind="checks", text=f"Usually runs {names}", evidence=f"{n} of {sets.total()} runs")
    scaffolds = _counts(usage.get("scaffolds"))
    if _is_habit(scaffolds["previewed"], scaffolds["written"], 3, 80):
        yield Habit(
            kind="previews",
            text="Previews before scaffolding, so start with dryRun",
            evidence=f"{scaffolds['previewed']} previews for {scaffolds['written']} scaffolds",
        )
    totals = _counts(usage)
    if _is_habit(totals["rollbacks"], totals["writes"], 5, 25):
        yield Habit(
            kind="rollbacks",
            text="Often rolls changes back, so keep them small and confirm first",
            evidence=f"{totals['rollbacks']} rollbacks for {totals['writes']} writes",
        )


def _check_sets(usage: dict[str, Any]) -> Counter[str]:
    """Count the runs of each set of checks, whatever order they were named in."""
    sets: Counter[str] = Counter()
    for names, n in _counts(usage.get("qaCheckSets")).items():
        sets[", ".join(sorted(names.split(",")))] += n
    return sets


def _is_habit(part: int, whole: int, enough: int, percent: int) -> bool:
    """Return whether there are `enough` cases in all, and `part` is at least `percent` of them."""
    return whole >= enough and part * 100 >= whole * percent


def _counts(value: Any) -> Counter[str]:
    pairs = value.items() if isinstance(value, dict) else ()
    return Counter({name[:60]: n for name, n in pairs if isinstance(n, int) and n > 0})
