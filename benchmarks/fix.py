"""What an attempt costs beyond the toolchain and the model: python -m benchmarks.fix

The checks are `grep` and `true` and the model answers at once, so that all the time is HexaCore's.
"""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import count
from statistics import median
from typing import Any

from benchmarks.server import HEXACORE, ROUNDS, Client, own_home, report, serving, timed

TARGET_SECONDS = 0.5
FILE = "app/slices/orders/domain/pricing.py"
CHECKS = {
    "test": {"run": ["grep", "-q", "cents - cents", FILE], "report": "exit-code"},
    "build": {"run": ["true"], "report": "exit-code"},
}
_numbers = count()


def edits(*, fixing: bool) -> list[dict[str, str]]:
    new = "cents - cents" if fixing else f"{next(_numbers)} + cents + cents"
    return [{"file": FILE, "search": "cents + cents", "replace": new}]


class UselessModel(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["content-length"]))
        self.send_response(200)
        self.end_headers()
        message = {"content": json.dumps({"edits": edits(fixing=False)})}
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_: Any) -> None:
        pass


def call(client: Client, tool: str, **arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = client.ask("tools/call", name=tool, arguments=arguments)
    return time.perf_counter() - started, result["structuredContent"]


def kept_patch(client: Client) -> float:
    seconds, result = call(client, "apply_patch", edits=edits(fixing=True))
    assert result["success"], result
    call(client, "rollback_changes", checkpointId=result["checkpointId"])
    call(client, "run_quality_assurance")
    return seconds


def undone_attempt(client: Client) -> float:
    """A flow of five attempts, less one of a single attempt, for each of the four."""
    seconds = []
    for attempts in (1, 5):
        spent, result = call(client, "auto_fix", maxAttempts=attempts, waitSeconds=600)
        assert [attempt["outcome"] for attempt in result["attempts"]] == ["rolled_back"] * attempts, result
        seconds.append(spent)
    return (seconds[1] - seconds[0]) / 4


def main() -> None:
    with own_home() as folder, HTTPServer(("127.0.0.1", 0), UselessModel) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        (workspace := folder / "shop").mkdir()
        for name in ("orders", "invoices"):
            timed([HEXACORE, "scaffold", "python", name], workspace)
        (workspace / FILE).write_text("def discounted(cents):\n    return cents + cents // 10\n")
        (workspace / ".hexagen/stacks.yaml").write_text(
            json.dumps({"stacks": {"python": {"checks": CHECKS}}})
        )
        model = {"api": "openai", "name": "useless", "url": f"http://127.0.0.1:{server.server_port}"}
        (folder / "home").mkdir(exist_ok=True)
        (folder / "home/config.yaml").write_text(json.dumps({"model": model}))
        with serving([HEXACORE, "mcp"], workspace) as client:
            for what, measure in (
                ("apply_patch, kept", kept_patch),
                ("an attempt in the auto_fix flow: brief, patch, QA and rollback", undone_attempt),
            ):
                seconds = median([measure(client) for _ in range(ROUNDS + 1)][1:])
                report(what, f"{seconds:.2f} s (at most {TARGET_SECONDS})", met=seconds <= TARGET_SECONDS)
        server.shutdown()


if __name__ == "__main__":
    main()
