"""What whole-tree checkpoints and rollbacks do about the files that git ignores."""

import os
import shutil
import sqlite3
import stat
import subprocess
import sys
from contextlib import closing

import pytest

from hexacore.tasks.rollback.checkpoint import create_checkpoint
from hexacore.workspace.checkpoints import ignored
from hexacore.workspace.checkpoints.changes import changing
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
    assert project.tree().keys() & REGENERABLE.keys() == set()
    assert addable(project) == []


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


def test_one_with_the_longest_name_comes_back(project):
    saved = checkpoint(project.write({(name := f"db/{'n' * 255}"): "mine"}))
    (project.root / name).unlink()
    assert roll_back(project, saved)["restored"] == [name]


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
        assert project.read(name) == "secret"
        assert addable(project) == []
    assert project.read(".gitignore").startswith(RULES)


def test_a_file_whose_rule_was_outside_the_tree_comes_back_ignored(project):
    project.write({".git/info/exclude": "notes.txt\n", "notes.txt": "mine"})
    saved = checkpoint(project)
    (project.root / "notes.txt").unlink()
    roll_back(project.write({".git/info/exclude": ""}), saved)
    assert project.read("notes.txt") == "mine"
    assert addable(project) == []


def test_restoring_one_file_does_not_expose_it_when_its_rule_is_gone(project):
    saved = checkpoint(project)
    project.git("clean", "-qfdx")
    roll_back(project.write({".gitignore": ""}), saved, paths=[".env"])
    assert project.read(".env") == PRIVATE[".env"]
    assert addable(project) == []


def test_what_is_over_a_limit_is_named_by_the_checkpoint_and_by_its_rollback(project, monkeypatch):
    monkeypatch.setattr(ignored, "MAX_KEPT_BYTES", 10_000_100)
    project.write({"db/exact": bytes(10_000_000), "db/large": bytes(10_000_001), "db/more/late": bytes(200)})
    made = project.call("create_checkpoint", label="Before")
    assert made["notCovered"] == ["db/large", "db/more/late"]
    shutil.rmtree(project.root / "db")
    result = roll_back(project, made["checkpointId"])
    assert result["restored"] == ["db/dev.sqlite3", "db/exact"]
    assert result["notCovered"] == made["notCovered"]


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
    assert roll_back(project, saved)["restored"] == []
    assert rows() == 2
    path.unlink()
    roll_back(project, saved)
    assert rows() == 1


@pytest.mark.parametrize("ignores_the_log", [True, False])
def test_a_newer_log_goes_only_with_its_database_and_can_be_brought_back(project, ignores_the_log):
    def run(script):
        """Exit without closing, which leaves the log."""
        code = "import os, sqlite3, sys; (db := sqlite3.connect('shop.db')).executescript(sys.argv[1]); "
        subprocess.run([sys.executable, "-c", f"{code}os._exit(0)", script], cwd=project.root, check=True)

    def rows():
        with closing(sqlite3.connect(project.root / "shop.db")) as database:
            return database.execute("select count(*) from orders").fetchone()[0]

    project.write({".gitignore": RULES + ("*.db*\n" if ignores_the_log else "*.db\n")})
    run("pragma journal_mode=wal; create table orders(id); insert into orders values (1), (2)")
    assert rows() == 2
    saved = checkpoint(project)
    run("delete from orders")
    result = roll_back(project, saved)
    assert result["deleted"] == []
    assert "shop.db" in result["nextActions"][-1]
    undo = roll_back(project, saved, paths=["shop.db"])["checkpointId"]
    assert rows() == 2
    roll_back(project, undo)
    assert rows() == 0


def test_data_under_a_builds_name_is_kept_and_never_exposed(project):
    data = ["uploads/cover/1.jpg", "uploads/build/plan.pdf", "bin/deploy.sh", ".terraform/terraform.tfstate"]
    made = ["web/bin/Shop.dll", "web/bin/Shop.json", ".terraform/providers/aws"]
    early = checkpoint(commit(project.write({"web/Shop.csproj": ""})))
    project.write({".gitignore": f"{RULES}uploads/\nbin/\n.terraform/\n", **dict.fromkeys(data + made, "x")})
    saved = checkpoint(commit(project))
    project.git("clean", "-qfdx")
    assert roll_back(project, saved)["restored"] == sorted([*PRIVATE, *data])
    roll_back(project, early)
    assert addable(project) == []


def test_undoing_a_change_to_the_rules_exposes_nothing_either(scratch):
    made = commit(scratch).call("execute_scaffolding", stack="python", sliceName="orders")
    with changing(scratch.context()) as changes:
        changes.write(".gitignore", b"secret.txt\n")
        changes.commit("Ignore", checkpoint_id=made["checkpointId"])
    result = roll_back(scratch.write({"secret.txt": "mine"}), made["checkpointId"])
    assert "secret.txt" not in addable(scratch)
    assert "secret.txt" in result["nextActions"][0]


def test_a_file_that_was_staged_since_is_named(project):
    saved = checkpoint(project)
    project.write({".gitignore": ""}).git("add", ".env")
    assert "Git ignored .env, and tracks it now" in " ".join(roll_back(project, saved)["nextActions"])


def test_a_closed_folder_comes_back_closed(project):
    for name in (".", "db", "api"):
        (project.root / name).chmod(0o700)
    before, saved = project.tree(), checkpoint(project)
    shutil.rmtree(project.root)
    roll_back(project, saved)
    assert [project.tree()[name] for name in ("db", "api")] == [before["db"], before["api"]]
    assert stat.S_IMODE(project.root.stat().st_mode) == 0o700


def test_records_come_back_if_their_whole_folder_is_gone_and_otherwise_on_request(project):
    records = {f".hexagen/{name}.md": "# Old\n" for name in ("plans/a", "skills/b", "skills/c")}
    saved = checkpoint(project.write({".hexagen/stacks.yaml": "", **records}))
    shutil.rmtree(project.root / ".hexagen/plans")
    (project.root / ".hexagen/skills/b.md").unlink()
    result = roll_back(project.write({".hexagen/skills/c.md": "# New\n", ".hexagen/skills/d.md": ""}), saved)
    assert result["restored"] == [".hexagen/plans/a.md"]
    assert result["deleted"] == []
    assert ".hexagen/skills/b.md" in result["nextActions"][0]
    assert roll_back(project, saved, paths=[".hexagen/skills"])["restored"] == [".hexagen/skills/b.md"]
    assert project.read(".hexagen/skills/c.md") == "# New\n"


def labels(scratch):
    return [found["label"] for found in scratch.call("list_checkpoints", limit=99)["checkpoints"]]


def test_automatic_checkpoints_do_not_crowd_out_a_named_one(scratch, monkeypatch):
    monkeypatch.setattr("hexacore.workspace.checkpoints.pruning.KEPT_TREE_CHECKPOINTS", 2)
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
