"""Reading the engine as its UI does."""

import json
from pathlib import Path

import httpx

from tests.support.workspace import eventually


class Engine:
    def __init__(self, home):
        self._folder = Path(home) / "engine"

    @property
    def record(self):
        return json.loads((self._folder / "engine.json").read_text())

    @property
    def url(self):
        return f"http://127.0.0.1:{self.record['port']}"

    @property
    def credentials(self):
        return (self._folder / "password").read_text()

    def request(self, method, path, *, signed_in=True, **options):
        auth = tuple(self.credentials.split(":")) if signed_in else None
        return httpx.request(method, self.url + path, auth=auth, trust_env=False, timeout=60, **options)

    def api(self, path, body=None):
        return self.request("POST" if body else "GET", f"/api{path}", json=body).raise_for_status().json()

    def flow_run(self, result):
        return self.api(f"/flow_runs/{flow_run_id(result)}")

    def tasks(self, result, count):
        """A run's task runs by name, once `count` of them have ended: they reach the API late."""

        def ended():
            found = self.api("/task_runs/filter", {"flow_runs": {"id": {"any_": [flow_run_id(result)]}}})
            final = [task for task in found if task["state_type"] not in ("PENDING", "RUNNING", "SCHEDULED")]
            return len(final) >= count and {task["name"]: task for task in found}

        return eventually(ended)

    def artifacts(self, result, key):
        wanted = {"flow_run_id": {"any_": [flow_run_id(result)]}, "key": {"any_": [key]}}
        return [
            row
            for artifact in self.api("/artifacts/filter", {"artifacts": wanted})
            for row in json.loads(artifact["data"])
        ]


def flow_run_id(result):
    return result["uiUrl"].rpartition("/")[2]
