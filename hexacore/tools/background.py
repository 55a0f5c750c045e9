"""Running a tool's work on a thread, as a recorded run that may outlast the call that started it."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import replace

from hexacore.models.errors import CancelledError, explain, print_traceback_if_debugging
from hexacore.models.runs import Run
from hexacore.workspace.context import Context
from hexacore.workspace.runs import LiveRun, prune_runs, relay_question, status_of

_FLOWS = ("orchestrate_task", "resume_plan", "auto_fix")
_active: dict[LiveRun, threading.Thread] = {}


def run_in_background(
    context: Context, tool: str, work: Callable[[Context, LiveRun], Run], wait_seconds: float
) -> Run:
    """Return the work's result or, after `wait_seconds`, the running run. Cancelling the call cancels it."""
    if tool in _FLOWS:
        from hexacore.flows.engine.control import checked_external

        checked_external()  # Before the run's record and its plan are written.
    run = LiveRun(context, tool)
    outcome: Future[Run] = Future()

    def run_work() -> None:
        try:
            outcome.set_result(_work_and_record(replace(context, cancelled=run.cancelled), run, work))
        except BaseException as error:
            outcome.set_exception(error)
        finally:
            del _active[run]

    # Not the main thread, where Prefect would replace the signal handlers.
    thread = _active[run] = threading.Thread(target=run_work, name=f"run-{context.run_id}", daemon=True)
    thread.start()
    deadline = time.monotonic() + wait_seconds
    while not outcome.done():
        if context.cancelled():
            run.cancel()
        elif not context.always_wait and time.monotonic() >= deadline:
            return status_of(run.record.model_copy(update={"state": "running", "result": None}))
        relay_question(context, context.run_id)
        wait([outcome], timeout=0.05)
    return outcome.result()


def wait_for_all(seconds: float) -> bool:
    """Wait for this process's runs to end, and return whether they have."""
    deadline = time.monotonic() + seconds
    for thread in dict(_active).values():
        thread.join(max(0, deadline - time.monotonic()))
    return not _active


def cancel_all(patience: float) -> None:
    """Cancel this process's runs and wait for them, so that it leaves no toolchain behind as it ends."""
    for run in dict(_active):
        run.cancel()
    wait_for_all(patience)


def _work_and_record(context: Context, run: LiveRun, work: Callable[[Context, LiveRun], Run]) -> Run:
    try:
        prune_runs(context.workspace)
        result = work(context, run)
    except CancelledError:
        for step in run.record.steps:
            if step.state == "pending":
                run.update_step(step.name, state="cancelled")
        run.update(state="cancelled")
        return status_of(run.record)
    except BaseException as error:
        print_traceback_if_debugging(error)
        with suppress(OSError):
            run.update(state="failed", error=explain(error))
        raise
    run.update(state=result.state, result=result.to_json())
    return result
