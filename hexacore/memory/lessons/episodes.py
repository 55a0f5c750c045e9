"""Storing episodes: each is a check that went from red to green, in `.hexagen/learning/episodes/`."""

from hexacore.memory.json_records import FORMAT, read_records
from hexacore.memory.lessons.evidence import seconds_of
from hexacore.memory.lessons.relevance import symptom
from hexacore.memory.lessons.store import LessonStore
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import Episode
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import write_record

_FOLDER = "learning/episodes"


class _StoredEpisode(Episode):
    format: int = FORMAT


def save_episode(workspace: Workspace, episode: Episode) -> None:
    path = workspace.record(_FOLDER, f"{episode.id}.json")
    write_record(workspace, path, _StoredEpisode(**dict(episode)))


def find_episode(workspace: Workspace, episode_id: str) -> Episode:
    for episode in _all_episodes(workspace):
        if episode.id == episode_id.strip():
            return episode
    raise HexaCoreError(f"There is no episode {episode_id!r}; review_lessons lists those without a lesson.")


def unlearned_episodes(workspace: Workspace) -> list[Episode]:
    """Return those that no lesson came from or was credited for, newest first, and each failure once."""
    if not (episodes := _all_episodes(workspace)):
        return []
    lessons = LessonStore(workspace).read().lessons.values()
    learned = {episode_id for lesson in lessons for episode_id in lesson.text.listed("episodes")}
    newest: dict[tuple[str, ...], Episode] = {}
    for episode in sorted(episodes, key=lambda episode: seconds_of(episode.resolved_at), reverse=True):
        if episode.id in learned or not episode.credited_lesson_ids:
            newest.setdefault((episode.stack, episode.dir, *sorted(map(symptom, episode.failures))), episode)
    return [Episode(**dict(episode)) for episode in newest.values() if episode.id not in learned]


def damaged_episodes(workspace: Workspace) -> list[str]:
    return read_records(workspace, _FOLDER, _StoredEpisode).damaged


def _all_episodes(workspace: Workspace) -> list[Episode]:
    stored = read_records(workspace, _FOLDER, _StoredEpisode).found.values()
    return [*stored, *LessonStore(workspace).legacy().unlearned]
