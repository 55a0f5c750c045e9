"""Nightly maintenance of the library and of each workspace, and its report.

It surveys the lessons and prunes old logs and caches. Only git-ignored and private state is ever changed.
"""

import os
import shutil
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from hexacore.memory.json_records import parse_record
from hexacore.memory.lessons.duplicates import duplicates
from hexacore.memory.lessons.evidence import seconds_of
from hexacore.memory.lessons.score import is_stale, score_all
from hexacore.memory.lessons.store import LessonStore
from hexacore.memory.workspaces import forget_workspace
from hexacore.models.base import now
from hexacore.models.errors import CancelledError, HexaCoreError, explain
from hexacore.models.lessons import Lesson
from hexacore.models.maintenance import ListedLesson, MaintenanceReport, StoreReport
from hexacore.workspace import user_env
from hexacore.workspace.checkpoints.pruning import prune_store
from hexacore.workspace.context import Context
from hexacore.workspace.disk import write_atomically
from hexacore.workspace.paths import STATE_DIR, Workspace
from hexacore.workspace.private_state import MARKER, remove_state
from hexacore.workspace.private_state.migration import migrate_private_state
from hexacore.workspace.runs import running_runs

LOG_DAYS, CACHE_DAYS, MISSING_DAYS = 14, 30, 30
_DAY, _SECONDS_EACH, _LISTED = 86_400, 900, 50


def maintain_store(context: Context, store: LessonStore, earlier: StoreReport | None) -> StoreReport:
    """Maintain one workspace or the library. A failure goes in its report, so the others get their turn."""
    report = StoreReport(
        root=str(store.workspace.root), status="done", proven_ids=earlier.proven_ids if earlier else []
    )
    try:
        if not store.workspace.root.is_dir():
            return _report_missing(report, earlier)
        # The path may have become a link since it was remembered.
        store = replace(store, workspace=Workspace(store.workspace.root.resolve()))
        if not store.is_library:
            store.workspace.check_format()
            migrate_private_state(store.workspace)
        findings = _survey(store, report)
        if not store.is_library:
            report.freed_bytes = _prune(replace(context, workspace=store.workspace).within(_SECONDS_EACH))
        freed = (
            [f"{report.freed_bytes / 1e6:.1f} MB of old logs and caches pruned"] if report.freed_bytes else []
        )
        report.summary = ", ".join([*findings, *freed]) or "nothing needs attention"
    except CancelledError:
        raise
    except Exception as error:
        report.status, report.summary = "failed", f"it failed: {explain(error).rstrip('.')}"
    return report


def as_text(report: MaintenanceReport) -> str:
    lines = [f"Maintenance of {report.at[:16].replace('T', ' ')} UTC"]
    for store in filter(None, [*report.workspaces, report.library]):
        lines += ["", f"{'The library' if store is report.library else store.root}: {store.summary}."]
        lines += _detail_lines(store)
    lines += ["", *report.problems] if report.problems else []
    return "\n".join("".join(char if char.isprintable() else " " for char in line) for line in lines)


def _detail_lines(report: StoreReport) -> Iterator[str]:
    for label, listed in (
        ("newly proven", report.newly_proven),
        ("weak", report.weak),
        ("stale", report.stale),
    ):
        yield from (f"  {label}: {lesson.title} ({lesson.id})" for lesson in listed)
    for pair in report.duplicates:
        yield f"  duplicates: {' = '.join(pair.titles)} ({', '.join(pair.ids)})"
    yield from (f"  damaged: {problem}" for problem in report.damaged)


def _report_missing(report: StoreReport, earlier: StoreReport | None) -> StoreReport:
    """Report a workspace as missing. It is forgotten only later, since its disk may just be unmounted."""
    report.status, report.summary = "missing", "it was moved or deleted"
    report.missing_since = (earlier and earlier.missing_since) or now()
    if seconds_of(report.missing_since) < time.time() - MISSING_DAYS * _DAY:
        remove_state(Path(report.root))
        forget_workspace(Path(report.root))
        report.summary += ", and is now forgotten"
    return report


def _survey(store: LessonStore, report: StoreReport) -> list[str]:
    """Fill in the report's lists, and return a phrase for the length of each before it was cut."""
    found = score_all(store, contents := store.read())
    lessons = [scored.lesson for scored in found]
    known = set(report.proven_ids)
    proven = [lesson for lesson in lessons if lesson.proven]
    newly_proven = [lesson for lesson in proven if lesson.id not in known]
    weak = [lesson for lesson in lessons if lesson.status == "needs_review"]
    stale, pairs, damaged = list(filter(is_stale, lessons)), duplicates(found), contents.damaged
    report.lessons, report.proven_ids = len(lessons), [lesson.id for lesson in proven]
    report.newly_proven, report.weak, report.stale = map(_listed, (newly_proven, weak, stale))
    report.duplicates, report.damaged = pairs[:_LISTED], damaged[:_LISTED]
    counts = {
        "newly proven lesson": len(newly_proven),
        "weak lesson": len(weak),
        "stale lesson": len(stale),
        "duplicate pair": len(pairs),
        "damaged file": len(damaged),
    }
    return [f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count]


def _listed(lessons: list[Lesson]) -> list[ListedLesson]:
    return [ListedLesson(id=lesson.id, title=lesson.title) for lesson in lessons[:_LISTED]]


def _prune(context: Context) -> int:
    """Remove old logs, caches and snapshots. Return the bytes freed of logs and caches."""
    workspace = context.workspace
    running = {run.run_id for run in running_runs(workspace)}
    freed = _remove_old(
        (path for path in _entries_of(workspace, "logs") if path.name not in running), LOG_DAYS
    )
    if not running:  # A toolchain may be reading its cache, however old.
        caches = [
            path for path in _entries_of(workspace, "cache") if path.name not in ("tools", "locks", MARKER[1])
        ]
        freed += _remove_old([*caches, *_entries_of(workspace, "cache", "tools")], CACHE_DAYS)
    prune_store(context)
    return freed


def _entries_of(workspace: Workspace, *parts: str) -> list[Path]:
    """List a folder of `.hexagen/`, but never through a link, which could lead to the user's own files."""
    folder = workspace.root.joinpath(STATE_DIR, *parts)
    return list(folder.iterdir()) if folder.is_dir() and folder.resolve() == folder else []


def _remove_old(paths: Iterable[Path], days: int) -> int:
    """Remove the files and folders in which nothing has changed for `days`, and return the bytes freed.

    A folder goes whole or not at all: half a compiler's cache is worse than none.
    """
    freed, limit = 0, time.time() - days * _DAY
    for path in paths:
        with suppress(OSError):
            is_folder = path.is_dir() and not path.is_symlink()
            statuses = [file.lstat() for file in (_files_in(path) if is_folder else [path])]
            if all(status.st_mtime < limit for status in statuses):
                remove = shutil.rmtree if is_folder else os.unlink
                remove(path)
                freed += sum(status.st_size for status in statuses)
    return freed


def _files_in(folder: Path) -> list[Path]:
    """Return the files at any depth, or the folder itself if it has none."""
    return [Path(top, name) for top, _, names in os.walk(folder) for name in names] or [folder]


def report_path() -> Path:
    """Return the last report's path. It is in the user's home, so that writing it touches no workspace."""
    return user_env.home() / "maintenance" / "report.json"


def save_report(report: MaintenanceReport) -> None:
    report_path().parent.mkdir(parents=True, exist_ok=True)
    write_atomically(report_path(), report.to_bytes())


def last_report() -> MaintenanceReport | None:
    try:
        return parse_record(MaintenanceReport, str(report_path()), report_path().read_bytes())
    except (OSError, ValueError):
        return None


def maintenance_summary(workspace: Workspace) -> str | None:
    """Return what the last report says of this workspace, in a sentence."""
    try:
        report = last_report()
    except HexaCoreError as error:
        return str(error)
    own = [store for store in report.workspaces if store.root == str(workspace.root)] if report else []
    if not report or not own:
        return None
    sentence = f"Maintenance ran on {report.at[:10]}: {own[0].summary}"
    if report.library and report.library.needs_attention:
        sentence += f"; in the library, {report.library.summary}"
    return f"{sentence}."
