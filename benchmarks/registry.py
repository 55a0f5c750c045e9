"""Listing and searching 2,000 entities, against HoxCore's own server: python -m benchmarks.registry"""

import json
import os
import random
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

import psutil
import yaml

from benchmarks.server import HEXACORE, PROGRAMS, Client, report, serving
from hexacore.memory.registry.entity import INTEGRATIONS, PREFIXES, STATUSES
from hexacore.memory.registry.location import FOLDERS

ENTITIES = 2000
ROUNDS = 3
WORDS = "billing search refund mobile export audit login cache report import queue invoice".split()  # noqa: SIM905
QUESTIONS: dict[str, tuple[str, dict[str, Any]]] = {
    "list all": ("list_entities", {}),
    "list by status and tag": ("list_entities", {"status": "active", "tags": ["refund"]}),
    "search": ("search_entities", {"query": "refund mobile"}),
}


def make_registry(root: Path) -> None:
    """The files are laid out as `hxc create` writes them."""
    chance = random.Random(1)
    for folder in FOLDERS.values():
        (root / folder).mkdir(parents=True)
    (root / "config.yml").touch()
    for number in range(ENTITIES):
        kind, uid = chance.choice(list(FOLDERS)), f"{chance.getrandbits(32):08x}"
        entity = {
            "type": kind,
            "uid": uid,
            "title": " ".join(chance.sample(WORDS, 3)).capitalize(),
            "status": chance.choice(STATUSES),
            "start_date": "2026-01-05",
            "id": f"E-{number}",
            "description": " ".join(chance.choices(WORDS, k=25)),
            "due_date": f"2027-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}",
            "category": chance.choice(WORDS),
            "tags": chance.sample(WORDS, 3),
        } | {key: [] for key in ("children", "related", *INTEGRATIONS)}
        (root / FOLDERS[kind] / f"{PREFIXES[kind]}-{uid}.yml").write_text(yaml.dump(entity, sort_keys=False))


def ask(client: Client, tool: str, arguments: dict[str, Any]) -> tuple[float, int]:
    started = time.perf_counter()
    answer = client.ask("tools/call", name=tool, arguments=arguments)
    return time.perf_counter() - started, json.loads(answer["content"][0]["text"])["count"]


def compare(what: str, ours: float, theirs: float) -> str:
    return f"{what}: {ours * 1000:.0f} ms, HoxCore {theirs * 1000:.0f} ms, {theirs / ours:.1f} times as fast"


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(HOME=name, USERPROFILE=name, HEXACORE_HOME=str(folder / "home"))
        make_registry(root := folder / "registry")
        with (
            serving([HEXACORE, "mcp", "--registry", str(root)], folder) as ours,
            serving([str(PROGRAMS / "hxc-mcp"), "--registry", str(root)], folder) as theirs,
        ):
            assert theirs.process.stdout
            theirs.process.stdout.readline()  # It answers the `initialized` notification, with an error.
            first = [ask(client, "list_entities", {})[0] for client in (ours, theirs)]
            print("      ", compare("the first listing, which reads every file", *first))
            for what, question in QUESTIONS.items():
                rounds = [(ask(ours, *question), ask(theirs, *question)) for _ in range(ROUNDS)]
                assert all(sample[1] == other[1] > 0 for sample, other in rounds), rounds
                mine, peer = (median(sample[side][0] for sample in rounds) for side in (0, 1))
                report(compare(what, mine, peer), "at least 10", met=peer >= 10 * mine)
            after_edits = []
            for number in range(ROUNDS):
                ours.ask(
                    "tools/call",
                    name="edit_entity",
                    arguments={"identifier": f"E-{number}", "set_title": "x"},
                )
                after_edits.append(ask(ours, *QUESTIONS["search"])[0])
            mine = median(after_edits)
            report(compare("search after an edit", mine, peer), "at least 10", met=peer >= 10 * mine)
            memory = psutil.Process(ours.process.pid).memory_info().rss / 1e6
            report("memory", f"{memory:.0f} MB (under 200)", met=memory < 200)


if __name__ == "__main__":
    main()
