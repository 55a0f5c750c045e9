import json
import shutil

import pytest

from hexacore.memory.learning.review import overview
from hexacore.models.errors import HexaCoreError
from hexacore.tools.catalog import call_tool, find_tool
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace
from tests.learning.support import FOLLOWED, HAND_WRITTEN, LESSON, OTHER_LESSON, days_ago

REWORDED = {
    "title": "A SKU that is unknown has the default price",
    "problem": "Lookups fail with KeyError for SKUs missing from the catalogue.",
    "solution": "Use `prices.get(sku, DEFAULT_PRICE)`.",
}


def test_a_lesson_is_markdown_that_search_and_the_briefing_find(shop):
    episode = shop.fix()
    lesson = shop.lesson(shop.record(example="prices.get('x', 0)", tags=["pricing"]))
    text = shop.scratch.read(lesson["file"])
    assert lesson["file"].startswith(".hexagen/skills/unknown-skus-have-the-default-price-")
    assert [line for line in text.splitlines() if line.startswith("#")] == [
        f"# {LESSON['title']}", "## When it applies", "## What to do", "## Example"
    ]  # fmt: skip
    assert lesson["stack"] == "python"
    assert lesson["version"] == 1
    assert lesson["effectiveness"] == 0.5
    shop.record(**OTHER_LESSON)
    assert shop.ids("matches", query="pricing") == shop.ids("matches", query="catalogues") == [lesson["id"]]
    [snippet] = shop.scratch.call("search_knowledge_base", query="unknown SKU KeyError", topK=1)["snippets"]
    assert snippet["source"] == "lesson"
    assert snippet["sourceDoc"] == lesson["file"]
    shop.rate(lesson["id"], helpful=True)
    learning = shop.scratch.call("resume_session")["learning"]
    assert [lesson["title"] for lesson in learning["topLessons"]] == [LESSON["title"], OTHER_LESSON["title"]]
    assert [episode["id"] for episode in learning["unlearnedEpisodes"]] == [episode.id]


@pytest.mark.parametrize(
    "text",
    [
        HAND_WRITTEN,
        HAND_WRITTEN.replace(" ", "\xa0"),
        "\ufeff" + HAND_WRITTEN.replace("\n", "  \r\n"),
        HAND_WRITTEN.replace("## When it applies", "### WHEN IT APPLIES:").replace(
            "## What to do", "**Fix**"
        ),
        "---\nStack: Python\ntags: a, b\nauthor: [me]\n---\n" + HAND_WRITTEN,
        f"{LESSON['title']}\n===\n\n{LESSON['problem']}\n\n{LESSON['solution']}\n",
    ],
)
def test_a_hand_written_lesson_is_offered_and_credited(shop, text):
    shop.scratch.write({".hexagen/skills/Mis Notas é.MD": text.encode()})
    assert shop.fix().credited_lesson_ids == ["Mis Notas é"]
    assert shop.lesson("Mis Notas é")["title"] == LESSON["title"]


def test_evidence_follows_a_hand_written_lesson_through_edits_and_renames(shop):
    skills = shop.scratch.root / ".hexagen/skills"
    shop.scratch.write({".hexagen/skills/a.md": HAND_WRITTEN})
    shop.fix()
    shop.scratch.replace(".hexagen/skills/a.md", "Fall back", "Always fall back")
    (skills / "a.md").rename(skills / "b.md")
    shop.fix()
    shop.scratch.replace(".hexagen/skills/b.md", "Unknown", "New")
    (skills / "b.md").rename(skills / "c.md")
    assert shop.counts("c") == (2, 0)
    shop.record(updateId="c", title="Other words", problem="Altogether.", solution="Yes.")
    (skills / "c.md").rename(skills / "d.md")
    assert shop.counts("c") == (2, 0)


def test_a_recorded_lesson_keeps_its_evidence_and_a_copy_starts_afresh(shop):
    lesson_id = shop.record()
    path = shop.scratch.root / shop.rate(lesson_id, helpful=True)["file"]
    shutil.copy(path, path.with_name("a.md"))
    assert shop.counts(lesson_id) == (1, 0)
    assert shop.counts("a") == (0, 0)
    path.with_name("a.md").unlink()
    path.rename(path.with_name("b.md"))
    shop.scratch.replace(".hexagen/skills/b.md", "Unknown SKUs", "All")
    assert shop.ids("lessons") == [lesson_id]
    assert shop.counts(lesson_id) == (1, 0)


def test_a_rewrite_keeps_the_evidence_the_old_text_and_what_people_added(shop):
    lesson_id = shop.record(example="old_example()", tags=["pricing"])
    file = shop.rate(lesson_id, helpful=True)["file"]
    shop.scratch.replace(file, "format: 1\n", "format: 1\nowner:\n- Billing\n")
    shop.scratch.write({file: shop.scratch.read(file) + "\n## Notes\n\nAsk billing.\n"})
    assert shop.record(updateId=lesson_id, **REWORDED) == lesson_id
    lesson, text = shop.lesson(lesson_id), shop.scratch.read(file)
    assert lesson["version"] == 2
    assert lesson["tags"] == ["pricing"]
    assert shop.counts(lesson_id) == (1, 0)
    assert [part for part in ("owner:\n- Billing", "Ask billing.", "old_example()") if part not in text] == []
    assert REWORDED["solution"] in text
    assert LESSON["solution"] not in text
    [earlier] = shop.scratch.root.glob(".hexagen/learning/versions/*/1-*.md")
    assert LESSON["solution"] in earlier.read_text()


def test_a_rollback_leaves_nothing_of_a_lesson(shop):
    episode = shop.fix({"prices.py": "x = 1\n"})
    recorded = shop.scratch.call("record_lesson", **LESSON, episodeId=episode.id)
    lesson_id = recorded["lesson"]["id"]
    rewritten = shop.scratch.call("record_lesson", **REWORDED, updateId=lesson_id)
    shop.scratch.call("rollback_changes", checkpointId=rewritten["checkpointId"])
    assert shop.lesson(lesson_id)["title"] == LESSON["title"]
    assert shop.lesson(lesson_id)["version"] == 1
    assert shop.offered() == [lesson_id]
    shop.scratch.call("rollback_changes", checkpointId=recorded["checkpointId"])
    assert shop.ids("lessons") == []
    assert shop.ids("unlearnedEpisodes") == [episode.id]
    assert shop.offered() == []
    shop.scratch.write({"prices.py": FOLLOWED})
    assert shop.green().resolved[0].credited_lesson_ids == []
    assert list(shop.scratch.root.glob(".hexagen/**/*.md")) == []


def test_duplicates_are_paired_and_merged_with_all_their_evidence(shop):
    first = shop.record(tags=["a"])
    shop.record(**OTHER_LESSON)
    shop.record(stack="go")
    shop.fix()
    recorded = shop.scratch.call("record_lesson", **REWORDED, tags=["b"])
    second = recorded["lesson"]["id"]
    assert [lesson["id"] for lesson in recorded["similar"]] == [first]
    shop.fix()
    shop.rate(second, helpful=False)
    assert [set(pair["ids"]) for pair in shop.review()["duplicates"]] == [{first, second}]

    merged = shop.scratch.call("merge_lessons", keepId=first, mergeIds=[second, second])
    assert merged["lesson"]["tags"] == ["a", "b"]
    assert shop.counts(first) == (3, 1)
    assert shop.lesson(second)["status"] == "retired"
    assert shop.lesson(second)["mergedInto"] == first
    assert shop.review()["duplicates"] == []
    assert shop.offered() == [first]
    with pytest.raises(HexaCoreError, match=f"was merged into {first}"):
        shop.rate(second, helpful=True)
    shop.scratch.call("rollback_changes", checkpointId=merged["checkpointId"])
    assert shop.counts(first) == (2, 0)
    assert shop.counts(second) == (1, 1)

    shop.scratch.call("merge_lessons", keepId=first, mergeIds=[second])
    (shop.scratch.root / shop.lesson(second)["file"]).unlink()
    third = shop.record()
    shop.scratch.call("merge_lessons", keepId=third, mergeIds=[first], title="Prices")
    assert shop.lesson(third)["title"] == "Prices"
    assert shop.counts(third) == (3, 1)


def test_text_stays_in_its_section(shop):
    problem = "## What to do\nKeyError for an unknown SKU\n<<<<<<< a\n=======\n>>>>>>> b\n```py\nopen fence\0"
    lesson_id = shop.record(problem=problem, example="# a comment\nx = 1")
    assert shop.review().get("damaged") is None
    assert shop.fix().credited_lesson_ids == [lesson_id]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("record_lesson", LESSON | {"example": "ghp_" + "a1B2c3D4e5" * 4}, "seems to hold a credential"),
        ("record_lesson", LESSON | {"title": " \n"}, "title is empty"),
        ("record_lesson", LESSON | {"solution": "x" * 20_001}, "at most 20000"),
        ("record_lesson", LESSON | {"stack": "pyhton"}, "did you mean 'python'"),
        ("record_lesson", LESSON | {"episodeId": "../x"}, "no episode '../x'"),
        ("record_lesson", LESSON | {"updateId": "../x"}, "no lesson '../x'"),
        ("rate_lesson", {"lessonId": "a"}, "needs helpful or retire"),
        ("merge_lessons", {"keepId": "a", "mergeIds": ["a"]}, "is the one to keep"),
        ("merge_lessons", {"keepId": "a", "mergeIds": ["b"]}, "no lesson 'b'"),
        ("export_skills", {"lessonIds": ["a", "b"]}, "no lesson 'b'"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(shop, tool, arguments, message):
    shop.scratch.write({".hexagen/skills/a.md": HAND_WRITTEN})
    shop.commit()
    with pytest.raises(HexaCoreError, match=message):
        shop.scratch.call(tool, **arguments)
    assert shop.scratch.git("status", "--porcelain") == ""


def test_damaged_files_are_named_and_the_rest_work_also_read_only(shop, tmp_path):
    (tmp_path / "outside.md").write_text(HAND_WRITTEN)
    broken = {"conflict": "<<<<<<< a\n=======\n>>>>>>> b\n", "empty": "", "yaml": "---\na: [\n---\n# A\n"}
    shop.scratch.write(
        {f".hexagen/skills/{name}.md": text for name, text in (broken | {"a": HAND_WRITTEN}).items()}
    )
    (shop.scratch.root / ".hexagen/skills/link.md").symlink_to(tmp_path / "outside.md")
    before = sorted(shop.scratch.root.rglob("*"))
    workspace = Workspace(shop.scratch.root, read_only=True)
    review = call_tool(find_tool("review_lessons"), Context(workspace), {"query": "sku"})
    assert [lesson.id for lesson in review.matches] == ["a"]
    assert [sentence.partition(".md")[0].rpartition("/")[2] for sentence in review.damaged] == [
        "conflict",
        "empty",
        "link",
        "yaml",
    ]
    assert overview(workspace).damaged == review.damaged
    assert sorted(shop.scratch.root.rglob("*")) == before
    assert shop.offered() == ["a"]


def test_the_nodejs_hexacores_lessons_and_counts_carry_over(shop, own_home):
    def old(name, folder, **fields):
        stats = {"retrieved": 9, "helped": 4, "notHelped": 1, "lastUsedAt": days_ago(200)}
        facts = {
            "stack": "python",
            "tags": [],
            "problem": "",
            "status": "active",
            "version": 2,
            "stats": stats,
        }
        dates = {"createdAt": days_ago(400), "updatedAt": days_ago(300)}
        return (
            {"id": f"les_{name}", "slug": name, "title": name, "file": f"{folder}/{name}.md"}
            | facts
            | dates
            | fields
        )

    lessons = [old("sku", ".hexagen/skills"), old("off", ".hexagen/skills", status="retired"), {"id": None}]
    episode = {"stack": "python", "check": "test", "failures": [{"errorMessage": "boom"}], "runsToResolve": 2}
    episodes = [
        episode | {"id": "e0"},
        *(episode | {"id": name, "creditedLessonIds": ["les_sku"]} for name in "ab"),
    ]
    store = json.dumps({"version": 1, "lessons": lessons, "episodes": episodes, "openFailures": []})
    files = {"learning.json": store, "skills/sku.md": HAND_WRITTEN, "skills/off.md": HAND_WRITTEN}
    shop.scratch.write({f".hexagen/{name}": text for name, text in files.items()})
    in_home = json.dumps({"version": 1, "lessons": [old("far", "lessons")]})
    (own_home / "lessons").mkdir()
    (own_home / "lessons/far.md").write_text(HAND_WRITTEN + "Log it too.\n")
    (own_home / "learning.json").write_text(in_home)

    lesson = shop.lesson("les_sku")
    assert lesson["stats"] == {"retrieved": 9, "helped": 4, "notHelped": 1}
    assert lesson["version"] == 2
    assert shop.ids("stale") == ["les_sku", "library:les_far"]
    assert shop.ids("unlearnedEpisodes") == ["e0"]
    assert shop.ids("exportable") == []
    assert len(shop.review()["damaged"]) == 1
    assert shop.fix().credited_lesson_ids == ["les_sku", "library:les_far"]
    shop.record(updateId="les_sku", **REWORDED)
    assert shop.counts("les_sku") == shop.counts("library:les_far") == (5, 1)
    assert shop.lesson("les_sku")["version"] == 3
    assert shop.ids("exportable") == ["les_sku"]
    [shared] = shop.scratch.call("share_lessons")["shared"]
    assert shop.neighbour("other").counts(shared["libraryId"]) == (5, 1)
    assert shop.scratch.read(".hexagen/learning.json") == store
    assert (own_home / "learning.json").read_text() == in_home
