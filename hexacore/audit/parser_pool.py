"""The pool of parser processes: hands them jobs, and carries on when one hangs or crashes."""

import atexit
import json
import os
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from hexacore.audit.parser_process import SECONDS_PER_FILE, SECONDS_PER_OUTLINE, ParserAnswer
from hexacore.models.errors import HexaCoreError

Job = tuple[str, bool | tuple[str, str, str, str]]
"""An absolute path, and whether to parse it or only count its lines. Or a key, and what to outline: the
file's path, its role, the name of its language or format, and its text."""

_BATCH = 16
_FILES_WORTH_A_PROCESS = 40
_MOST_PROCESSES = 6
_START = "import sys; sys.path[:] = sys.argv[1:]; from hexacore.audit.parser_process import serve; serve()"
_HOME = str(Path(__file__).resolve().parents[2])
if sys.platform == "win32":
    _TOO_SLOW = 1
else:
    _TOO_SLOW = -signal.SIGPROF


class _ParserProcess:
    def __init__(self) -> None:
        # Isolated, so that no module of the audited project is ever imported.
        paths = [*filter(os.path.isabs, sys.path), _HOME]
        self.process = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _START, *paths],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=_HOME,
            start_new_session=True,
        )
        assert self.process.stdin
        assert self.process.stdout
        self._requests, self._answers = self.process.stdin, self.process.stdout
        self._ready = False

    def ask(self, jobs: Sequence[Job]) -> list[bytes]:
        """Return an answer for each job, or fewer if the process died on the next one."""
        with suppress(OSError):
            self._requests.write(json.dumps(jobs).encode() + b"\n")
            self._requests.flush()
        if not self._ready and not self._answers.readline():
            raise HexaCoreError("The audit's parser process did not start; install HexaCore again.")
        self._ready = True
        answers: list[bytes] = []
        while len(answers) < len(jobs) and (answer := self._answers.readline()).endswith(b"\n"):
            answers.append(answer)
        return answers

    def close(self) -> int:
        self.process.kill()
        with suppress(OSError):
            self._requests.close()
        self._answers.close()
        return self.process.wait()


# One process stays for the next audit, which after an edit is mostly the cost of starting it.
_idle: deque[_ParserProcess] = deque()


@atexit.register
def _close_idle(keep: int = 0) -> None:
    with suppress(IndexError):
        while len(_idle) > keep:
            _idle.pop().close()


def _take() -> _ParserProcess:
    """Return an idle process that is still alive, or else a new one."""
    with suppress(IndexError):
        while (parser := _idle.pop()).process.poll() is not None:
            parser.close()
        return parser
    return _ParserProcess()


class _JobQueue:
    """The jobs of one call of `parse_all`. Each thread in `work` feeds them to a process of its own."""

    def __init__(self, jobs: Sequence[Job], receive: Callable[[str, ParserAnswer], None]) -> None:
        self.jobs, self.receive = deque(jobs), receive
        self.busy: set[_ParserProcess] = set()
        self.retried: set[Job] = set()
        self.errors: list[BaseException] = []
        self.stopped = False

    def _batch(self) -> list[Job]:
        batch: list[Job] = []
        with suppress(IndexError):
            while len(batch) < _BATCH:
                batch.append(self.jobs.popleft())
        return batch

    def work(self) -> None:
        try:
            while self.jobs and not self.stopped:
                self._work_with(_take())
        except BaseException as error:
            self.errors.append(error)
            self.stopped = True

    def _work_with(self, parser: _ParserProcess) -> None:
        self.busy.add(parser)
        healthy = False
        try:
            while not self.stopped and (batch := self._batch()):
                answers = parser.ask(batch)
                for (path, _), answer in zip(batch, answers, strict=False):
                    self.receive(path, ParserAnswer(*json.loads(answer)))
                # On Windows, a parser that was stopped ends with the status of one that was too slow.
                if not self.stopped and (unanswered := batch[len(answers) :]):
                    self._after_death(parser.process.wait(), *unanswered)
                    return
            healthy = not self.stopped
        finally:
            self.busy.discard(parser)
            if healthy:
                _idle.append(parser)
            else:
                parser.close()

    def _after_death(self, code: int, current: Job, *waiting: Job) -> None:
        self.jobs.extendleft(waiting)
        too_slow = code == _TOO_SLOW
        # A kill from outside says nothing about the file: it is tried again, and never remembered.
        certain = too_slow or code == -signal.SIGSEGV
        if certain or current in self.retried:
            limit = SECONDS_PER_FILE if isinstance(current[1], bool) else SECONDS_PER_OUTLINE
            problem = f"parsing it took over {limit} s" if too_slow else "it crashed the parser"
            self.receive(current[0], ParserAnswer(problem=problem, may_differ=not certain))
        else:
            self.retried.add(current)
            self.jobs.appendleft(current)


def _process_count(files: int) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _MOST_PROCESSES, -(-files // _FILES_WORTH_A_PROCESS))


def start_parsers(files: int) -> None:
    """Start processes for this many files, so that they load while the caller works out the jobs."""
    for _ in range(_process_count(files) - len(_idle)):
        _idle.append(_ParserProcess())


def parse_all(
    jobs: Sequence[Job], receive: Callable[[str, ParserAnswer], None], check: Callable[[], None]
) -> None:
    """Run the jobs, and wait for them. `check` raises to stop the work.

    `receive` gets each job's path or key with its answer, on other threads.
    """
    queue = _JobQueue(jobs, receive)
    threads = [threading.Thread(target=queue.work, daemon=True) for _ in range(_process_count(len(jobs)))]
    for thread in threads:
        thread.start()
    try:
        for thread in threads:
            while thread.is_alive():
                thread.join(0.1)
                check()
    except BaseException:
        queue.stopped = True
        for parser in list(queue.busy):
            parser.process.kill()
        for thread in threads:
            thread.join()
        raise
    finally:
        _close_idle(keep=1)
    if queue.errors:
        raise queue.errors[0]
