"""Each kind of write, on a small project that has one of every record."""

import json
import re
import shutil
from collections import Counter
from contextlib import contextmanager

from hexacore.workspace.checkpoints.store import Store
from hexacore.workspace.disk import TEMPORARY_PREFIX
from hexacore.workspace.paths import Workspace
from tests.faults.victims import Child, home_at, kill_at, moments
from tests.support.workspace import Scratch

PRICING, LIMITS = "app/pricing.py", "app/limits.py"
CHECKS = {
    "test": {"run": ["grep", "-qx", "BROKEN = 0", LIMITS], "report": "exit-code"},
    "build": {"run": ["true"], "report": "exit-code"},
}
PROJECT = {
    "pyproject.toml": '[project]\nname = "shop"\n',
    ".hexagen/stacks.yaml": json.dumps({"stacks": {"python": {"checks": CHECKS}}}),
    ".hexagen/registry/config.yml": "",
    ".hexagen/plans/refunds.md": "# Refunds\n\n"
    + "".join(f"- [ ] Step {number}\n" for number in range(1, 201)),
    "app/__init__.py": "",
    PRICING: "RATE = 1\n",
    LIMITS: "BROKEN = 0\n",
}
DECISION = {"context": "Money.", "decision": "Whole cents.", "consequences": "No rounding."}
LESSON = {"title": "Count in cents", "problem": "Floats drift in totals.", "solution": "Use integers."}
_RECORDS = ("handoffs", "plans", "skills", "learning/versions", "registry")
_RANDOM = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.+Z]+)?|['\"]?\b([0-9a-f]{12}|[0-9a-f]{8})\b['\"]?")


def edit(file, search, replace):
    return {"file": file, "search": search, "replace": replace}


def _scaffold(_shop):
    return "execute_scaffolding", {"stack": "python", "sliceName": "orders"}


def _patch(_shop):
    edits = [
        edit(PRICING, "1", "2"),
        edit("app/tax/rates.py", "", "VAT = 20\n"),
        edit(LIMITS, "B", "A = 1\nB"),
    ]
    return "apply_patch", {"edits": edits}


def _harmful_patch(_shop):
    edits = [edit(PRICING, "1", "2"), edit("app/tax/rates.py", "", "VAT = 20\n"), edit(LIMITS, "0", "1")]
    return "apply_patch", {"edits": edits}


def _rollback(shop):
    tool, arguments = _scaffold(shop)
    return "rollback_changes", {"checkpointId": shop.call(tool, **arguments)["checkpointId"]}


def _tree_rollback(shop):
    shop.write({"swap": "a file", "trade/inner": "in a folder", "gone/deep/file": "deleted"})
    (shop.root / "link").symlink_to("swap")
    checkpoint = shop.call("create_checkpoint", label="Before")["checkpointId"]
    for name in ("swap", "link"):
        (shop.root / name).unlink()
    for name in ("trade", "gone"):
        shutil.rmtree(shop.root / name)
    shop.write({"swap/inner": "", "trade": "now a file", "new/deep/file": "", PRICING: "RATE = 3\n"})
    (shop.root / "link").symlink_to("app")
    (shop.root / LIMITS).chmod(0o755)
    return "rollback_changes", {"checkpointId": checkpoint, "force": True}


def _ignored_rollback(shop):
    shop.write({".gitignore": ".env\ndata/\n", ".env": "MODE=dev\n", "data/dev.db": "rows"})
    checkpoint = shop.call("create_checkpoint", label="Before")["checkpointId"]
    shop.git("clean", "-qfdX")
    shop.write({".gitignore": ".env\ndata/\nkeys/\n", "keys/private": "new", PRICING: "RATE = 3\n"})
    return "rollback_changes", {"checkpointId": checkpoint, "force": True}


def _decision(shop):
    shop.call("record_decision", title="Use floats", **DECISION)
    return "record_decision", {"title": "Use cents", "supersedes": "ADR-0001", **DECISION}


def _contract(_shop):
    operations = [{"method": "GET", "path": "/orders", "summary": "List orders"}]
    return "define_contract", {"sliceName": "orders", "operations": operations}


def _lesson(shop):
    lesson = shop.call("record_lesson", **LESSON)["lesson"]["id"]
    return "record_lesson", LESSON | {"solution": "Use whole numbers.", "updateId": lesson}


def _entity(shop):
    shop.call("create_entity", type="program", title="Platform", id="PLATFORM")
    shop.call("create_entity", type="project", title="Refunds", id="P-1")
    shop.call("create_entity", type="action", title="Pay back", parent="P-1")
    shop.call("edit_entity", identifier="PLATFORM", add_children=["P-1"])
    return "delete_entity", {"identifier": "P-1", "force": True}


def _preference(scope):
    def prepare(shop):
        shop.call("remember_preference", text="Small commits", scope=scope)
        return "remember_preference", {"text": "Short names", "scope": scope}

    return prepare


SCENARIOS = {
    "scaffold": _scaffold,
    "patch": _patch,
    "harmful patch": _harmful_patch,
    "rollback": _rollback,
    "tree rollback": _tree_rollback,
    "rollback of ignored files": _ignored_rollback,
    "decision": _decision,
    "contract": _contract,
    "lesson": _lesson,
    "entity": _entity,
    "handoff": lambda _shop: ("record_handoff", {"summary": "Refunds are half done."}),
    "user preference": _preference("user"),
    "project preference": _preference("project"),
    "plan step": lambda _shop: ("update_step", {"planId": "refunds", "step": "1", "status": "done"}),
}
KILLS = {
    "scaffold": 30,
    "patch": 48,
    "harmful patch": 16,
    "rollback": 24,
    "tree rollback": 30,
    "rollback of ignored files": 16,
    "decision": 16,
    "contract": 10,
    "lesson": 14,
    "entity": 24,
    "handoff": 5,
    "user preference": 6,
    "project preference": 5,
    "plan step": 6,
}


def new_shop(folder):
    shop = Scratch(folder.resolve() / "shop").write(PROJECT)
    shop.git("init", "-q", "--template=")
    return shop


def state(shop):
    """The user's files and records, less what differs from run to run."""
    records = {
        f".hexagen/{folder}/{name}": content.decode()
        for folder in _RECORDS
        for name, (content, _) in Scratch(shop.root / ".hexagen" / folder).tree().items()
        if content and TEMPORARY_PREFIX not in name
    }
    for path in (shop.root / ".hexagen/profile.json", shop.root.parent / "home/profile.json"):
        if path.exists() and (preferences := json.loads(path.read_bytes())["preferences"]):
            records[path.parent.name] = json.dumps(preferences)
    return shop.tree(), sorted(
        (_RANDOM.sub("*", name), _RANDOM.sub("*", text)) for name, text in records.items()
    )


def assert_every_store_opens(shop):
    assert not shop.call("resume_session").get("damaged")
    assert not shop.call("list_checkpoints").get("damaged")
    assert shop.call("list_entities")["success"]
    assert TEMPORARY_PREFIX not in shop.git("ls-files", "--others", "--exclude-standard")
    if (store := Store(Workspace(shop.root))).exists():
        store.git("rev-list", "--objects", "--all")


class Scenario:
    """One call, with the states before it and after it."""

    def __init__(self, name, folder):
        self._place, self._original = folder.resolve() / "place", folder / "original"
        with home_at(self._place / "home"):
            (self._place / "home").mkdir(parents=True)
            shop = new_shop(self._place)
            self._tool, self._arguments = SCENARIOS[name](shop)
            self.before = state(shop)
            self._checkpoints = self._listed(shop).keys()
        self._place.rename(self._original)
        # Once in this process, so that the forked ones find everything imported.
        with self.copy() as shop:
            self.call(shop)
            self.after = state(shop)
        with self.copy() as shop:
            self.writes = Child(lambda: self.call(shop)).wait().writes

    def call(self, shop):
        return shop.call(self._tool, **self._arguments)

    @contextmanager
    def copy(self):
        """Yield the project as it was before the call. It keeps its path, by which its state is found."""
        shutil.copytree(self._original, self._place, symlinks=True)
        with home_at(self._place / "home"):
            shop = Scratch(self._place / "shop")
            assert self._listed(shop).keys() == self._checkpoints
            yield shop
        shutil.rmtree(self._place)

    def outcome(self, shop):
        """What the next command makes of it. A change that is there can be rolled back."""
        new = [checkpoint for name, checkpoint in self._listed(shop).items() if name not in self._checkpoints]
        found = state(shop)
        assert_every_store_opens(shop)
        if found == self.before:
            assert [checkpoint["status"] for checkpoint in new] in ([], ["applied", "rolled_back"])
            return "gone"
        assert found == self.after
        for checkpoint in new:
            assert shop.call("rollback_changes", checkpointId=checkpoint["id"])["applied"]
            assert state(shop) == self.before
        return "there"

    def kill(self, random, times):
        """Counts the outcomes, and the kills that tore the change or struck its recovery."""
        seen = Counter()
        for number, moment in enumerate(moments(random, self.writes, times)):
            with self.copy() as shop:
                delay = random.uniform(0.0001, 0.003) if number % 4 == 1 else 0
                seen["kills"] += kill_at(lambda: self.call(shop), moment, delay)
                if state(shop) not in (self.before, self.after):
                    seen["torn"] += 1
                    seen["recoveries killed"] += kill_at(lambda: self._listed(shop), random.randint(1, 12))
                seen[self.outcome(shop)] += 1
        return seen

    @staticmethod
    def _listed(shop):
        return {checkpoint["id"]: checkpoint for checkpoint in shop.call("list_checkpoints")["checkpoints"]}
