"""Logging the time and outcome of each tool call and step to `.hexagen/telemetry.log`, which stays local."""

import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hexacore.models.base import now
from hexacore.models.errors import CancelledError, HexaCoreError
from hexacore.workspace.context import Context
from hexacore.workspace.disk import take_owner

ROTATE_AT_BYTES = 5_000_000


@contextmanager
def span(context: Context, kind: str, name: str) -> Iterator[dict[str, Any]]:
    """Time a block. It may add fields, or set `status` to `red`."""
    # Imported here to keep it out of the server's start-up.
    from hexacore.workspace.masking import masked

    fields: dict[str, Any] = {
        "at": now(),
        "kind": kind,
        "name": name,
        "runId": context.run_id,
        "status": "ok",
    }
    started = time.monotonic()
    try:
        yield fields
    except BaseException as error:
        fields["status"] = "cancelled" if isinstance(error, CancelledError) else "error"
        raise
    finally:
        fields["durationMs"] = round((time.monotonic() - started) * 1000)
        # A read-only workspace or a full disk is no reason to fail the call.
        with suppress(OSError, HexaCoreError):
            log = context.workspace.local("telemetry.log")
            if log.exists() and log.stat().st_size > ROTATE_AT_BYTES:
                log.replace(log.with_name("telemetry.log.1"))
            with log.open("ab") as file:
                take_owner(log)
                file.write(json.dumps(masked(context.workspace, fields)).encode() + b"\n")
