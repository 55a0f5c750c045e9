"""Many processes at work on one workspace and one home, and the count of what they must have left."""

import json
from collections import Counter
from functools import partial
from random import Random

from tests.faults.scenarios import DECISION, LESSON, LIMITS, assert_every_store_opens, edit, new_shop
from tests.faults.victims import Child, home_at


def crowd(folder, processes, rounds):
    """Returns the number of calls."""
    with home_at(folder / "home"):
        shop = new_shop(folder)
        lesson = shop.call("record_lesson", **LESSON)["lesson"]["id"]
        shop.call("create_entity", type="program", title="Platform", id="PLATFORM")
        jobs = range(1, processes * rounds + 1)
        shop.write({LIMITS: "BROKEN = 0\n" + "".join(f"LIMIT_{job} = 0\n" for job in jobs)})
        children = [Child(partial(_work, shop, lesson, jobs[first::processes])) for first in range(processes)]
        endings = [child.wait() for child in children]
        assert [ending.error for ending in endings] == [None] * processes
        results = [pair for ending in endings for pair in ending.result]
        _assert_nothing_is_lost(shop, lesson, jobs, results)
        assert_every_store_opens(shop)
        return len(results)


def _work(shop, lesson, jobs):
    results = []
    for job in jobs:
        calls = [
            ("record_handoff", {"summary": f"Job {job}"}),
            ("remember_preference", {"text": f"Job {job}", "scope": "user"}),
            ("remember_preference", {"text": f"Job {job}", "scope": "project"}),
            ("record_decision", {"title": f"Job {job}", **DECISION}),
            ("record_lesson", LESSON | {"title": f"Job {job}"}),
            ("record_lesson", LESSON | {"solution": f"Job {job}", "updateId": lesson}),
            ("rate_lesson", {"lessonId": lesson, "helpful": True}),
            ("update_step", {"planId": "refunds", "step": str(job), "status": "done"}),
            ("create_entity", {"type": "project", "title": f"Job {job}", "parent": "PLATFORM"}),
            ("edit_entity", {"identifier": "PLATFORM", "add_tags": [f"Job {job}"]}),
            ("create_checkpoint", {"label": f"Job {job}"}),
            # Each of these fails if it sees another's patch before that is judged.
            ("apply_patch", {"edits": [edit(LIMITS, f"LIMIT_{job} = 0", f"LIMIT_{job} = 1")]}),
            ("apply_patch", {"edits": [edit(LIMITS, "BROKEN = 0", f"BROKEN = {job}")]}),
        ]
        # All start with the same calls, which makes them collide, and then go their own ways.
        if job != jobs[0]:
            Random(job).shuffle(calls)
        results += [(tool, shop.call(tool, **arguments)) for tool, arguments in calls]
    return results


def _assert_nothing_is_lost(shop, lesson, jobs, results):
    names, count = sorted(f"Job {job}" for job in jobs), len(jobs)
    user, project = (
        json.loads(shop.read(name)) for name in ("../home/profile.json", ".hexagen/profile.json")
    )
    for profile in (user, project):
        assert sorted(preference["text"] for preference in profile["preferences"]) == names
    # With the lesson and the entity that were there before.
    checkpoints = {
        result.get("checkpointId") or result.get("checkpoint_id"): tool for tool, result in results
    }
    del checkpoints[None]
    assert user["usage"]["writes"] == sum(tool != "create_checkpoint" for tool in checkpoints.values()) + 2

    handoffs = shop.root.glob(".hexagen/handoffs/*.json")
    assert sorted(json.loads(path.read_bytes())["summary"] for path in handoffs) == names
    assert sorted(int(path.name[:4]) for path in shop.root.glob("docs/adr/*")) == list(jobs)
    assert shop.call("hexecute", planId="refunds")["step"] == str(count + 1)

    lessons = {lesson["id"]: lesson for lesson in shop.call("review_lessons")["lessons"]}
    shared = lessons.pop(lesson)
    assert sorted(lesson["title"] for lesson in lessons.values()) == names
    assert shared["version"] == count + 1
    assert len(list(shop.root.glob(".hexagen/learning/evidence/*/*.json"))) == count

    entities = shop.call("list_entities", entity_type="project", max_items=count)["entities"]
    assert sorted(entity["title"] for entity in entities) == names
    platform = shop.call("get_entity", identifier="PLATFORM")["entity"]
    assert {entity["parent"] for entity in entities} == {platform["uid"]}
    assert sorted(platform["tags"]) == names

    outcomes = Counter(result["outcome"] for tool, result in results if tool == "apply_patch")
    assert outcomes == {"kept": count, "rolled_back": count}
    assert shop.read(LIMITS) == "BROKEN = 0\n" + "".join(f"LIMIT_{job} = 1\n" for job in jobs)
    listed = {
        checkpoint["id"] for checkpoint in shop.call("list_checkpoints", limit=20 * count)["checkpoints"]
    }
    assert checkpoints.keys() <= listed
