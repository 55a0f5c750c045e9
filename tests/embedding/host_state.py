"""Lets a host program watch the process-wide state that HexaCore must leave alone."""

import logging
import os
import signal
import sys
import tempfile
import threading
import warnings
from contextlib import contextmanager


def snapshot():
    loggers = {name: logging.getLogger(name) for name in ("", "host", "prefect.task_runs", "httpx", "mcp")}
    return {
        "directory": os.getcwd(),
        "environment": dict(os.environ),
        "loggers": {
            name: (logger.handlers[:], logger.filters[:], logger.level, logger.propagate, logger.disabled)
            for name, logger in loggers.items()
        },
        "logging": (logging.getLoggerClass(), logging.getLogRecordFactory(), logging.raiseExceptions),
        "warnings": warnings.filters[:],
        "signals": {number: signal.getsignal(number) for number in signal.valid_signals()},
        "path": sys.path[:],
        "streams": (sys.stdin, sys.stdout, sys.stderr),
        "hooks": (sys.excepthook, threading.excepthook, warnings.showwarning),
        "umask": new_folder_mode(),
    }


def new_folder_mode():
    """Return what the umask leaves of 0o777. Reading the umask itself would mean setting it."""
    with tempfile.TemporaryDirectory() as folder:
        os.mkdir(probe := os.path.join(folder, "probe"))
        return os.stat(probe).st_mode


def is_a_librarys_own(category):
    """Return whether pydantic or ruamel.yaml filters this warning for a moment. None may stay in the end."""
    return category.__name__ == "UnsupportedFieldAttributeWarning" or category.__module__.startswith("ruamel")


@contextmanager
def unchanged():
    """Fail if the state differs after the block, or at any time during it as another thread sees it."""
    before, changed, done = snapshot(), set(), threading.Event()

    def compare(now):
        changed.update(name for name in before if now[name] != before[name])

    def watch():
        while not done.wait(0.002):
            now = snapshot()
            now["warnings"] = [entry for entry in now["warnings"] if not is_a_librarys_own(entry[2])]
            compare(now)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        compare(snapshot())
        assert not changed, f"The host's state changed: {sorted(changed)}"
