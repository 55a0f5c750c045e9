"""What a work pool costs beside the same task at a terminal: python -m benchmarks.team

PostgreSQL, the Prefect server and the workers all run on this machine. There is no target: the figures
are for sizing a pool.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import psutil

from benchmarks.server import HEXACORE, own_home, timed
from tests.support.workspace import Scratch
from tests.team.cluster import POOL, Cluster, running_cluster
from tests.team.remotes import SHOP, Remote

TASK = ("orchestrate", "python", "orders,invoices")
ROUNDS, BATCH = 3, 12
WORKERS = (1, 2, 4)


def megabytes(pid: int) -> float:
    """With its children. Shared pages count once, or PostgreSQL's buffers would in every backend."""
    total = 0
    for process in [leader := psutil.Process(pid), *leader.children(recursive=True)]:
        with suppress(psutil.Error):
            memory = process.memory_full_info()
            total += getattr(memory, "pss", memory.uss)
    return total / 1e6


@contextmanager
def sampled(pid: int) -> Iterator[list[float]]:
    samples, over = [], threading.Event()

    def sample() -> None:
        while not over.wait(0.25):
            samples.append(megabytes(pid))

    (thread := threading.Thread(target=sample)).start()
    try:
        yield samples
    finally:
        over.set()
        thread.join()


def batch(cluster: Cluster, remote: Remote, runs: int) -> float:
    """Seconds from the first submission to the last result."""
    started = time.perf_counter()
    submitted = [cluster.hexacore("submit", remote.url, "main", *TASK).json["runId"] for _ in range(runs)]
    for run_id in submitted:
        run = cluster.hexacore("runs", run_id, "--wait", 3600).json
        assert run["state"] == "completed", run
        assert run["result"]["branch"] in remote.branches(), run
    return time.perf_counter() - started


def at_a_terminal(cluster: Cluster, folder: Path) -> float:
    Scratch(folder).write(SHOP)
    return timed([HEXACORE, *TASK], folder, **cluster.environment)


def main() -> None:
    with own_home() as folder, running_cluster(folder) as cluster:
        remote = Remote(folder, "shop", SHOP)
        assert cluster.hexacore("deploy", "--pool", POOL).code == 0
        worker = cluster.start_worker("worker-1")
        with sampled(worker.pid) as samples:
            batch(cluster, remote, 1)
        rounds = [
            (batch(cluster, remote, 1), at_a_terminal(cluster, folder / f"local-{number}"))
            for number in range(ROUNDS)
        ]
        pooled, local = (median(sample[side] for sample in rounds) for side in (0, 1))
        print(f"one run: {pooled:.1f} s, at a terminal {local:.1f} s, ratio {pooled / local:.1f}")
        print(f"a worker: {megabytes(worker.pid):.0f} MB idle, {max(samples):.0f} MB at the peak of a run")
        for count in WORKERS:
            while len(cluster.workers) < count:
                cluster.start_worker(f"worker-{len(cluster.workers) + 1}")
            batch(cluster, remote, count)  # Meanwhile the new workers start.
            print(
                f"{count} at a time: {BATCH * 60 / batch(cluster, remote, BATCH):.1f} runs a minute",
                flush=True,
            )
        server, database = megabytes(cluster.server.pid), megabytes(cluster.postgres.pid)
        print(f"the server: {server:.0f} MB, PostgreSQL {database:.0f} MB")


if __name__ == "__main__":
    main()
