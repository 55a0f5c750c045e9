"""Episodes, one committed file each in `.hexagen/learning/episodes/`."""

from hexacore.memory.json_records import FORMAT, read_records
from hexacore.memory.lessons.evidence import seconds_of
from hexacore.memory.lessons.relevance import symptom
from hexacore.memory.lessons.store import LessonStore
from hexacore.models.errors import HexaCoreError
from hexacore.models.lessons import Episode
from hexacore.workspace.paths import Workspace
from hexacore.workspace.records import write_record

_FOLDER = "learning/episodes"


class _Stored(Episode):
    format: int = FORMAT


def save_episode(workspace: Workspace, episode: Episode) -> None:
    path = workspace.record(_FOLDER, f"{episode.id}.json")
    write_record(workspace, path, _Stored(**dict(episode)))


def find_episode(workspace: Workspace, episode_id: str) -> Episode:
    for episode in _all(workspace):
        if episode.id == episode_id.strip():
            return episode
    raise HexaCoreError(f"There is no episode {episode_id!r}; review_lessons lists those without a lesson.")


def unlearned_episodes(workspace: Workspace) -> list[Episode]:
    """Those that no lesson came from or was credited for, newest first. A failure that recurs is one."""
    if not (episodes := sorted(_all(workspace), key=lambda one: seconds_of(one.resolved_at), reverse=True)):
        return []
    texts = LessonStore(workspace).texts().found.values()
    learned = {one for text in texts for one in text.listed("episodes")}
    newest: dict[tuple[str, ...], Episode] = {}
    for episode in episodes:
        if episode.id in learned or not episode.credited_lesson_ids:
            newest.setdefault(_gist(episode), episode)
    return [Episode(**dict(one)) for one in newest.values() if one.id not in learned]


def damaged_episodes(workspace: Workspace) -> list[str]:
    return read_records(workspace, _FOLDER, _Stored).damaged


def _gist(episode: Episode) -> tuple[str, ...]:
    return episode.stack, episode.dir, *sorted(map(symptom, episode.failures))


def _all(workspace: Workspace) -> list[Episode]:
    return [
        *read_records(workspace, _FOLDER, _Stored).found.values(),
        *LessonStore(workspace).legacy().unlearned,
    ]
