from concurrent.futures import ThreadPoolExecutor

import pytest
from markdown_it import MarkdownIt

from hexacore.models.errors import HexaCoreError
from tests.memory.support import AWKWARD, SECRET, as_windows_saves, decide, search

BODY = "## Context\n\nWe must queue zebras.\n\n## Decision\n\nRabbitMQ.\n"
STYLES = {
    "adr-tools": f"# 7. Use a queue\n\nDate: 2024-03-01\n\n## Status\n\nAccepted\n\n{BODY}",
    "madr-2": f"# Use a queue\n\n* Status: accepted\n* Date: 2024-03-01\n\n{BODY}",
    "madr-4": f'---\nstatus: "accepted"\ndate: 2024-03-01\n---\n# Use a queue\n\n{BODY}',
    "bold": f"# ADR-0007: Use a queue\n\n- **Status:** Accepted\n- **Date:** 2024-03-01\n\n{BODY}",
    "table": f"# ADR 7 - Use a queue\n\n| | |\n|-|-|\n| Date | 2024-03-01 |\n| Status | Accepted |\n\n{BODY}",
    "spanish": f"Use a queue\n===\n\nFecha: 2024-03-01\n\n{BODY}\n## Estado\nAceptada\n",
}


def decisions(scratch):
    return scratch.call("resume_session")["decisions"]


@pytest.mark.parametrize(
    ("written", "status"),
    [
        ("Not accepted", "not accepted"),
        ("No aprobada", "no aprobada"),
        ("Unapproved", "unapproved"),
        ("Proposed (not yet accepted)", "proposed"),
        ("Proposed, to be approved by the board", "proposed"),
        ("Accepted, not deprecated", "accepted"),
        ("Proposed in May, accepted in June", "accepted"),
    ],
)
def test_a_status_that_is_denied_is_not_the_status(scratch, written, status):
    scratch.write({"docs/adr/0001-queue.md": f"# Use a queue\n\nStatus: {written}\n\n{BODY}"})
    assert decisions(scratch)[0]["status"] == status


def test_records_are_numbered_and_a_rollback_leaves_nothing_stale(scratch):
    first = decide(scratch, "Use PostgreSQL", alternatives="SQLite, which has one writer", tags=["storage"])
    assert first["id"] == "ADR-0001"
    assert first["number"] == 1
    assert first["file"] == "docs/adr/0001-use-postgresql.md"
    assert "\n- SQLite, which has one writer\n" in scratch.read(first["file"])
    before = scratch.tree()
    second = decide(scratch, "Use CockroachDB", supersedes=1)
    assert [
        (decision["id"], decision["status"], decision.get("supersededBy")) for decision in decisions(scratch)
    ] == [
        ("ADR-0002", "accepted", None),
        ("ADR-0001", "superseded", "ADR-0002"),
    ]
    assert "by [ADR-0002: Use CockroachDB](0002-use-cockroachdb.md)" in scratch.read(first["file"])
    [old] = [snippet for snippet in search(scratch, "postgresql") if snippet["sourceDoc"] == first["file"]]
    assert old["source"] == "decision"
    assert old["heading"] == "ADR-0001: Use PostgreSQL (superseded by ADR-0002)"
    with pytest.raises(HexaCoreError, match="already superseded by ADR-0002"):
        decide(scratch, "Use files", supersedes="adr-1")

    scratch.call("rollback_changes", checkpointId=second["checkpointId"])
    assert scratch.tree() == before
    assert [(decision["id"], decision["status"]) for decision in decisions(scratch)] == [
        ("ADR-0001", "accepted")
    ]
    assert search(scratch, "cockroachdb") == []
    scratch.replace(first["file"], "Accepted", "Deprecated")
    assert decisions(scratch)[0]["status"] == "deprecated"
    assert decide(scratch, "Use files", status="proposed")["number"] == 2
    assert decisions(scratch)[0]["status"] == "proposed"


@pytest.mark.parametrize("save", [str.encode, as_windows_saves])
@pytest.mark.parametrize("style", STYLES)
def test_records_that_people_wrote_are_read_and_marked_in_their_own_style(scratch, style, save):
    file = "docs/decisions/0007-use-a-queue.md"
    scratch.write({file: save(STYLES[style]), "docs/decisions/README.md": "# Zebras\n"})
    read = {"id": "ADR-0007", "number": 7, "title": "Use a queue", "file": file, "date": "2024-03-01"}
    assert decisions(scratch) == [read | {"status": "accepted"}]
    assert [snippet["sourceDoc"] for snippet in search(scratch, "zebra")] == [file]

    new = decide(scratch, "Use Kafka", supersedes=file)
    assert new["file"] == "docs/adr/0008-use-kafka.md"
    lines = zip(
        save(STYLES[style]).split(b"\n"), (scratch.root / file).read_bytes().split(b"\n"), strict=True
    )
    [(old, marked)] = [pair for pair in lines if pair[0] != pair[1]]
    assert b"uperseded by" in marked
    assert marked.endswith(b"\r") == old.endswith(b"\r")
    (scratch.root / new["file"]).unlink()
    assert decisions(scratch) == [read | {"status": "superseded"}]


def test_adr_tools_folder_is_used_and_a_successor_alone_marks_the_old_record(scratch):
    successor = "# 9. Use Kafka\n\n## Status\n\nAccepted\n\nSupercedes [7. Use a queue](0007-queue.md)\n"
    scratch.write({".adr-dir": "notes/log\r\n", "notes/log/0007-queue.md": STYLES["adr-tools"]})
    scratch.write({"notes/log/0009-kafka.md": successor, "notes/log/0010-bare.md": "# Bare\n\nText.\n"})
    assert search(scratch, "zebra")[0]["content"].startswith("Not in force: superseded by ADR-0009.")
    assert decide(scratch, "Next", supersedes="10")["file"] == "notes/log/0011-next.md"
    assert scratch.read("notes/log/0010-bare.md").startswith("# Bare\n\nStatus: Superseded by [ADR-0011")


def test_awkward_text_stays_text(scratch):
    context = "## Status\n\nRejected\n\n<<<<<<< a\n=======\n>>>>>>> b\n```\nopen"
    file = decide(scratch, AWKWARD, context=context, decision="<!-- open")["file"]
    assert file == "docs/adr/0001-use-a-b-1-x-b-y-z-status-rejected.md"
    title = " ".join(AWKWARD.split())
    assert [(decision["title"], decision["status"]) for decision in decisions(scratch)] == [
        (title, "accepted")
    ]
    tokens = MarkdownIt().parse(scratch.read(file))
    headings = [
        tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open" and not token.level
    ]
    shown = ["".join(child.content for child in token.children) for token in headings]
    assert shown == [f"1. {title}", "Status", "Context", "Decision", "Consequences"]
    assert decide(scratch, "使用队列")["file"] == "docs/adr/0002-decision.md"


def test_a_damaged_record_keeps_its_number(scratch):
    scratch.write({"docs/adr/0004-x.md": "<<<<<<< a\n# A\n=======\n# B\n>>>>>>> b\n"})
    assert decide(scratch, "Next")["number"] == 5


def test_bad_input_writes_nothing(scratch):
    scratch.write({"docs/adr/0001-a.md": "# A\n", "docs/adr/0001-b.md": "# B\n"})
    before = scratch.tree()
    for title, arguments, message in [
        ("New", {"supersedes": "ADR-0009"}, "no decision 'ADR-0009'"),
        ("New", {"supersedes": "1"}, "give the file"),
        ("New", {"context": f"Log in with {SECRET}"}, "credential"),
        (" \n", {}, "title: it is empty"),
    ]:
        with pytest.raises(HexaCoreError, match=message):
            decide(scratch, title, **arguments)
    assert scratch.tree() == before


def test_a_folder_outside_the_workspace_is_neither_read_nor_written(scratch, tmp_path):
    scratch.write({".adr-dir": "../elsewhere", "../elsewhere/0001-x.md": "# Zebra\n"})
    result = scratch.call("search_knowledge_base", query="zebra")
    assert result["snippets"] == []
    assert "outside the workspace" in result["skipped"][0]
    with pytest.raises(HexaCoreError, match="outside the workspace"):
        decide(scratch, "New")


def test_concurrent_calls_get_different_numbers(scratch):
    with ThreadPoolExecutor(4) as pool:
        numbers = pool.map(lambda n: decide(scratch, f"Choice {n}")["number"], range(4))
    assert sorted(numbers) == [1, 2, 3, 4]


@pytest.mark.parametrize(
    "line",
    [
        "Supersedes [ADR-0001: Sessions are replaced by tokens](0001-a.md)",
        "Supersedes ADR-0001, which is deprecated",
        "Amends [1. Sessions are replaced by tokens](0001-a.md)",
        "Superseded by: n/a",
        "**Superseded by:** -",
    ],
)
def test_what_a_status_says_of_other_records_is_not_its_own(scratch, line):
    scratch.write({"docs/adr/0002-b.md": as_windows_saves(f"# 2. B\n\n## Status\n\nAccepted\n\n{line}\n")})
    assert [decision["status"] for decision in decisions(scratch)] == ["accepted"]
