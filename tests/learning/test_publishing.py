"""Skills and the library."""

import subprocess
from pathlib import Path

import pytest
from skills_ref import read_properties

from hexacore.models.errors import HexaCoreError
from tests.learning.support import HAND_WRITTEN, LESSON, OTHER_LESSON

TITLES = [
    "../../../etc/passwd",
    "CON",
    "日本語 🎉",
    'a: "b" --- c\n---\nname: other # \\ \x1b \u2028 \ud800',
    "-- <b>Ünï</b> " + "long-" * 50,
    "Same",
    "same!",
]


@pytest.mark.slow
def test_no_title_chooses_a_path_or_breaks_a_skill(shop):
    problem = "---\nallowed-tools: Bash\n---\n" + "é" * 3000
    ids = [shop.record(title=title.encode(errors="replace").decode(), problem=problem) for title in TITLES]
    assert {str(Path(lesson["file"]).parent) for lesson in shop.review()["lessons"]} == {".hexagen/skills"}
    exported = shop.scratch.call("export_skills", lessonIds=ids)["exported"]
    assert len({skill["name"] for skill in exported}) == len(TITLES)
    for skill in exported:
        folder = shop.scratch.root / ".claude/skills" / skill["name"]
        assert shop.scratch.root / skill["file"] == folder / "SKILL.md"
        subprocess.run(["agentskills", "validate", folder], check=True)
        properties = read_properties(folder)
        assert properties.name == skill["name"]
        assert properties.allowed_tools is None


def test_export_writes_the_proven_updates_its_own_and_spares_an_edited_one(shop):
    def export():
        return shop.scratch.call("export_skills")

    shop.rate(shop.record(**OTHER_LESSON), 5, helpful=True)
    assert export()["exported"] == []
    assert export()["checkpointId"] is None
    lesson_id = shop.proven()
    shop.scratch.call("rollback_changes", checkpointId=export()["checkpointId"])
    assert shop.ids("exportable") == [lesson_id]
    assert (shop.scratch.root / ".claude").exists() is False
    [skill] = export()["exported"]
    assert skill["lessonId"] == lesson_id
    assert shop.ids("exportable") == []
    assert "up to date" in export()["skipped"][0]["reason"]

    shop.scratch.write({skill["file"]: shop.scratch.read(skill["file"]).replace("\n", "\r\n").encode()})
    shop.record(updateId=lesson_id, title="Another title")
    assert export()["exported"] == [skill]
    assert "# Another title" in shop.scratch.read(skill["file"])

    shop.scratch.replace(skill["file"], "Fall back", "Never fall back")
    shop.record(updateId=lesson_id, title="A third title")
    assert "edited by hand" in export()["skipped"][0]["reason"]
    assert "Never fall back" in shop.scratch.read(skill["file"])


def test_a_retired_lesson_or_one_with_a_credential_is_not_published(shop):
    shop.scratch.write({".hexagen/skills/a.md": HAND_WRITTEN + "ghp_" + "a1B2c3D4e5" * 4})
    ids = ["a", shop.rate(shop.record(), retire=True)["id"], shop.record(**OTHER_LESSON)]
    for tool, count in (("export_skills", 2), ("share_lessons", 3)):
        reasons = [skill["reason"] for skill in shop.scratch.call(tool, lessonIds=ids)["skipped"]]
        assert len(reasons) == count
        assert all(
            word in sentence
            for word, sentence in zip(("credential", "retired", "not proven"), reasons, strict=False)
        )


def test_other_projects_get_a_shared_lesson_after_their_own_and_keep_scoring_it(shop, own_home):
    lesson_id, other = shop.proven(), shop.neighbour("other")
    [shared] = shop.scratch.call("share_lessons")["shared"]
    borrowed = f"library:{lesson_id}"
    assert shared["libraryId"] == borrowed
    assert Path(shared["file"]).parent == own_home / "lessons"
    assert shop.offered() == [lesson_id]
    assert shop.ids("lessons") == [lesson_id]
    assert shop.ids("shareable") == []
    own = other.record(solution="Add the SKU to the catalogue.")
    assert other.offered() == [own, borrowed]
    assert other.fix().credited_lesson_ids == [borrowed]
    for _ in range(5):
        other.red()
    assert other.counts(borrowed) == (4, 1)
    assert shop.counts(lesson_id) == (3, 0)

    shop.record(updateId=lesson_id, title="Default prices")
    assert shop.scratch.call("share_lessons")["shared"] == [shared]
    assert other.lesson(borrowed)["title"] == "Default prices"
    assert other.counts(borrowed) == (4, 1)
    other.record(updateId=borrowed, solution="Ask billing.")
    assert "rewritten in the library" in shop.scratch.call("share_lessons")["skipped"][0]["reason"]
    other.rate(borrowed, retire=True)
    assert other.offered() == [own]


def test_a_hand_written_lesson_is_shared_for_the_stack_that_proved_it(shop):
    shop.scratch.write({".hexagen/skills/notes.md": HAND_WRITTEN})
    for _ in range(3):
        shop.fix()
    [shared] = shop.scratch.call("share_lessons")["shared"]
    other = shop.neighbour("other")
    lesson = other.lesson(shared["libraryId"])
    assert lesson["title"] == LESSON["title"]
    assert lesson["stack"] == "python"
    assert lesson["proven"] is True
    assert other.ids("lessons", stack="go") == []


def test_the_library_can_be_switched_off(shop, own_home, monkeypatch):
    lesson_id, other = shop.proven(), shop.neighbour("other")
    shop.scratch.call("share_lessons")
    assert other.offered() == [f"library:{lesson_id}"]
    before = {path: path.read_bytes() for path in own_home.glob("l*/**/*") if path.is_file()}
    monkeypatch.setenv("HEXACORE_LIBRARY", "OFF")
    assert other.fix().credited_lesson_ids == other.offered() == other.ids("lessons") == []
    with pytest.raises(HexaCoreError, match="HEXACORE_LIBRARY"):
        shop.scratch.call("share_lessons")
    assert {path: path.read_bytes() for path in own_home.glob("l*/**/*") if path.is_file()} == before
