"""One server, many calls and flows, and what it holds afterwards that it did not before."""

from dataclasses import dataclass
from itertools import cycle, islice

import psutil

from tests.faults.scenarios import new_shop
from tests.support.mcp import call, connect

_CALLS = [
    ("resume_session", {}),
    ("search_knowledge_base", {"query": "where do rules {} go"}),
    ("check_architecture", {}),
    ("run_quality_assurance", {}),
    ("record_handoff", {"summary": "Job {} is done."}),
    ("create_checkpoint", {"label": "Job {}"}),
    ("search_entities", {"query": "job {}"}),
    ("review_lessons", {"query": "job {}"}),
    ("hexecute", {"planId": "refunds"}),
    ("execute_scaffolding", {"sliceName": "carts{}", "dryRun": True}),
]


@dataclass
class Growth:
    before: float
    """Megabytes, once every tool has been used and so all is imported."""
    megabytes: list[float]
    """More than that, after each flow and its share of the calls."""
    threads: int
    files: int


async def growth(folder, calls, flows):
    shop, numbered = new_shop(folder), enumerate(cycle(_CALLS))

    async def work(count):
        flow = {"description": "Sell", "targetStack": "python", "sliceName": "orders"}
        result = await call(client, "orchestrate_task", **flow, qaChecks=["build"], waitSeconds=900)
        assert result["success"], result
        await call(client, "rollback_changes", checkpointId=result["checkpointId"])
        for number, (tool, arguments) in islice(numbered, count):
            own = {
                key: value.format(number) if isinstance(value, str) else value
                for key, value in arguments.items()
            }
            await call(client, tool, **own)

    def memory():
        return server.memory_info().rss / 1e6

    async with connect(shop) as client:
        [server] = [process for process in psutil.Process().children() if _serves(process, shop)]
        await work(len(_CALLS))
        before, threads, files, megabytes = memory(), server.num_threads(), server.num_fds(), []
        for _ in range(flows):
            await work(calls // flows)
            megabytes.append(memory() - before)
        return Growth(before, megabytes, server.num_threads() - threads, server.num_fds() - files)


def _serves(process, shop):
    return (
        process.status() != psutil.STATUS_ZOMBIE
        and process.cwd() == str(shop.root)
        and "mcp" in process.cmdline()
    )
