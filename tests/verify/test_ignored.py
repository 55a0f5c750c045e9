"""What whole-tree checkpoints and rollbacks do about the files that git ignores."""

import os
import shutil
import sqlite3
from contextlib import closing

import pytest

from hexacore.tasks.checkpoint import create_checkpoint
from hexacore.workspace import kept_files
from tests.verify.support import checkpoint, commit, roll_back

PRIVATE = {".env": "MODE=dev\n", "db/dev.sqlite3": "rows", "api/.env.local": "PORT=1\n"}
REGENERABLE = {"node_modules/left/index.js": "", "dist/app.js": "", "api/__pycache__/app.pyc": ""}
RULES = ".env*\ndb/\nnode_modules/\ndist/\n__pycache__/\n"


@pytest.fixture
def project(scratch):
    commit(scratch.write({".gitignore": RULES, "api/app.py": "RATE = 1\n", **PRIVATE, **REGENERABLE}))
    (scratch.root / ".env").chmod(0o600)
    return scratch


def addable(scratch):
    return scratch.git("ls-files", "--others", "--exclude-standard").splitlines()


def test_missing_ignored_files_come_back_but_not_dependencies_builds_or_caches(project):
    before, saved = project.tree(), checkpoint(project)
    project.git("clean", "-qfdx")
    assert roll_back(project, saved, force=False)["restored"] == sorted(PRIVATE)
    assert not (project.root / ".env").exists()
    assert roll_back(project, saved)["restored"] == sorted(PRIVATE)
    assert {name: project.tree()[name] for name in PRIVATE} == {name: before[name] for name in PRIVATE}
    assert (project.tree().keys() & REGENERABLE.keys(), addable(project)) == (set(), [])


def test_a_changed_one_is_named_and_comes_back_only_if_paths_names_it(project):
    saved = checkpoint(project)
    project.write(dict.fromkeys(PRIVATE, "today") | {"api/app.py": "RATE = 2\n"})
    for paths in (None, ["."], ["api"]):
        result = roll_back(project, saved, paths=paths)
        assert "api/.env.local" in " ".join(result["nextActions"])
        assert {project.read(name) for name in PRIVATE} == {"today"}
    undo = roll_back(project, saved, paths=[".env"])["checkpointId"]
    assert [project.read(name) for name in PRIVATE] == [PRIVATE[".env"], "today", "today"]
    roll_back(project, undo, force=False)
    assert project.read(".env") == "today"


def test_none_is_deleted(project):
    saved = checkpoint(project)
    later = {".env.production": "new", "db/other.sqlite3": "new"}
    assert roll_back(project.write(later), saved)["deleted"] == []
    assert {name: project.read(name) for name in later} == later


@pytest.mark.parametrize("name", ["keys.txt", "config/keys [old].txt", "api/vault/a/b.pem"])
def test_a_file_that_only_later_rules_ignore_is_neither_exposed_nor_deleted(project, name):
    saved = checkpoint(project)
    project.write({".gitignore": f"{RULES}keys*\nvault/\n", name: "secret"})
    for _ in range(2):
        roll_back(project, saved)
        assert (project.read(name), addable(project)) == ("secret", [])
    assert project.read(".gitignore").startswith(RULES)


def test_a_file_whose_rule_was_outside_the_tree_comes_back_ignored(project):
    project.write({".git/info/exclude": "notes.txt\n", "notes.txt": "mine"})
    saved = checkpoint(project)
    (project.root / "notes.txt").unlink()
    roll_back(project.write({".git/info/exclude": ""}), saved)
    assert (project.read("notes.txt"), addable(project)) == ("mine", [])


def test_restoring_one_file_does_not_expose_it_when_its_rule_is_gone(project):
    saved = checkpoint(project)
    project.git("clean", "-qfdx")
    roll_back(project.write({".gitignore": ""}), saved, paths=[".env"])
    assert (project.read(".env"), addable(project)) == (PRIVATE[".env"], [])


def test_what_is_over_a_limit_is_named_by_the_checkpoint_and_by_its_rollback(project, monkeypatch):
    monkeypatch.setattr(kept_files, "MAX_KEPT_BYTES", 10_000_100)
    project.write({"db/exact": bytes(10_000_000), "db/large": bytes(10_000_001), "db/more/late": bytes(200)})
    made = project.call("create_checkpoint", label="Before")
    assert made["notCovered"] == ["db/large", "db/more/late"]
    shutil.rmtree(project.root / "db")
    result = roll_back(project, made["checkpointId"])
    assert (result["restored"], result["notCovered"]) == (["db/dev.sqlite3", "db/exact"], made["notCovered"])


def test_an_old_log_is_not_put_beside_a_newer_database(project):
    def rows():
        with closing(sqlite3.connect(path)) as database:
            return database.execute("select count(*) from orders").fetchone()[0]

    with closing(sqlite3.connect(path := project.root / "db/shop.db", isolation_level=None)) as database:
        database.executescript(
            "pragma journal_mode=wal; create table orders(id); insert into orders values(1)"
        )
        saved = checkpoint(project)
        database.execute("insert into orders values(2)")
    assert (roll_back(project, saved)["restored"], rows()) == ([], 2)
    path.unlink()
    roll_back(project, saved)
    assert rows() == 1


def test_hexacores_own_records_are_not_taken_for_ignored_files(project):
    saved = checkpoint(project.write({".hexagen/stacks.yaml": "", ".hexagen/plans/old.md": "# Old\n"}))
    (project.root / ".hexagen/plans/old.md").unlink()
    assert roll_back(project.write({".hexagen/skills/new.md": "# New\n"}), saved)["restored"] == []


def labels(scratch):
    return [found["label"] for found in scratch.call("list_checkpoints", limit=99)["checkpoints"]]


def test_automatic_checkpoints_do_not_crowd_out_a_named_one(scratch, monkeypatch):
    monkeypatch.setattr("hexacore.workspace.pruning.KEPT_TREE_CHECKPOINTS", 2)
    checkpoint(scratch, "Named")
    for number in range(6):
        create_checkpoint(scratch.context(), str(number), automatic=True)
    assert labels(scratch) == ["5", "4", "Named"]


def test_a_full_store_drops_automatic_checkpoints_before_a_named_one(scratch, monkeypatch):
    monkeypatch.setenv("HEXACORE_STORE_MB", "1")
    saved = checkpoint(scratch.write({"data": (named := os.urandom(300_000))}), "Named")
    for number in range(4):
        scratch.write({"data": os.urandom(900_000)})
        create_checkpoint(scratch.context(), str(number), automatic=True)
    assert labels(scratch) == ["3", "Named"]
    roll_back(scratch, saved)
    assert (scratch.root / "data").read_bytes() == named
