"""A search and a briefing in the running server, at two sizes: python -m benchmarks.memory"""

import json
import os
import random
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.server import HEXACORE, Client, report, serving
from hexacore.workspace.stacks import PACKAGE_DIR

SIZES = (500, 5_000)
SECTIONS_PER_FILE = 10
QUERIES = (
    "where do I validate the request body?",
    "¿Puede el dominio depender de la base de datos?",
    "how should a use case be tested without mocks",
    "como nombrar tablas y columnas",
    "OrderRepository port adapter",
)
ROUNDS = 6
# Files younger than this are read again on every call, since their times can't be trusted yet.
SETTLE_SECONDS = 2.5


def write(root: Path, name: str, text: str) -> None:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text, encoding="utf-8")


def write_sections(root: Path, size: int) -> None:
    """Drawn from the bundled rules' words, so that the queries match most sections."""
    pick = random.Random(0).choices
    words = " ".join(path.read_text() for path in sorted((PACKAGE_DIR / "rules").glob("*.md"))).split()
    words = [word for word in words if word.isalpha()]
    for number in range(size // SECTIONS_PER_FILE):
        sections = (
            f"## {' '.join(pick(words, k=6))}\n\n{' '.join(pick(words, k=70))}\n"
            for _ in range(SECTIONS_PER_FILE)
        )
        write(root, f".hexagen/rules/{number}.md", "\n".join(sections))


def write_records(root: Path, size: int) -> None:
    """Of every ten: four results of checks, three handoffs, two plans and a decision."""
    for number in range(size):
        at = (datetime(2025, 1, 1, tzinfo=UTC) + timedelta(hours=number)).isoformat()
        if number % 10 < 4:
            record = {"stack": "python", "check": "test", "status": "failed", "at": at, "tree": "0" * 40}
            write(root, f".hexagen/history/{number}.json", json.dumps({"format": 1} | record))
        elif number % 10 < 7:
            record = {"id": str(number), "createdAt": at, "summary": "Refunds are half done. " * 10}
            write(root, f".hexagen/handoffs/{number}.json", json.dumps({"format": 1} | record))
        elif number % 10 < 9:
            plan = f"---\nformat: 1\nkind: steps\n---\n# Plan {number}\n\n- ✅ Design\n- 📋 Build\n"
            write(root, f".hexagen/plans/{number}.md", plan)
        else:
            decision = f"# {number}. Use a queue\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use one.\n"
            write(root, f"docs/adr/{number:04}-use-a-queue.md", decision)


def timed_call(client: Client, tool: str, arguments: dict[str, Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = client.ask("tools/call", name=tool, arguments=arguments)
    return (time.perf_counter() - started) * 1000, result["structuredContent"]


def measure(root: Path, tool: str, calls: list[dict[str, Any]]) -> tuple[str, float, Any]:
    write(root, "pyproject.toml", '[project]\nname = "shop"\n')
    subprocess.run(["git", "init", "-q"], cwd=root, check=True)
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    time.sleep(SETTLE_SECONDS)
    with serving([HEXACORE, "mcp"], root) as client:
        first, result = timed_call(client, tool, calls[0])
        times = [timed_call(client, tool, arguments)[0] for arguments in calls * ROUNDS]
    return f"{median(times):.1f} ms, slowest {max(times):.1f}, first call {first:,.0f}", median(times), result


def main() -> None:
    for name in [name for name in os.environ if name.startswith("HEXACORE_")]:
        del os.environ[name]
    with tempfile.TemporaryDirectory() as name:
        os.environ["HEXACORE_HOME"] = f"{name}/home"
        for size in SIZES:
            write_sections(root := Path(name, f"sections-{size}"), size)
            figures, ms, result = measure(
                root, "search_knowledge_base", [{"query": query} for query in QUERIES]
            )
            assert result["snippets"][0]["source"] == "project", result
            report(f"search over {size:,} sections", f"{figures} (under 20)", met=ms < 20)
        for size in SIZES:
            write_records(root := Path(name, f"records-{size}"), size)
            figures, ms, result = measure(root, "resume_session", [{}] * 3)
            assert (result["counts"]["plans"], result["damaged"]) == (size // 5, []), result
            report(f"briefing over {size:,} records", f"{figures} (under 100)", met=ms < 100)


if __name__ == "__main__":
    main()
