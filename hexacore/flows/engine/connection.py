"""Where flows report to: the embedded engine, a team's server or Prefect Cloud. No Prefect is imported."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from hexacore.flows.engine.state import Lease, read_record
from hexacore.models.errors import HexaCoreError

_CLOUD_API = re.compile(r"(.*)/api/accounts/([\w-]+)/workspaces/([\w-]+)")
_CLOUD_FORM = "https://api.prefect.cloud/api/accounts/ID/workspaces/ID"


@dataclass(frozen=True)
class Connection:
    url: str
    """The UI's address. It never holds credentials."""
    credentials: str | None = field(repr=False)
    """`user:password`, or Prefect Cloud's API key."""
    lease: Lease | None = field(default=None, compare=False)
    cloud_api: str | None = None
    notice: str | None = field(default=None, compare=False)
    """What the user should know of how the embedded engine was started."""

    @property
    def api_url(self) -> str:
        return self.cloud_api or f"{self.url}/api"

    @property
    def runs_url(self) -> str:
        return f"{self.url}/runs" if self.cloud_api else f"{self.url}/v2/runs"

    def run_url(self, flow_run_id: str) -> str:
        return f"{self.runs_url}/flow-run/{flow_run_id}"

    def note_flow_run(self, flow_run_id: str) -> None:
        """Name the flow run in the lease, so that the engine closes it if this process dies."""
        if self.lease:
            self.lease.flow_run_id = flow_run_id
            self.lease.save()

    def is_gone(self) -> bool:
        """Return whether the embedded engine has ended or moved, so that its port may be another's."""
        if self.lease is None:
            return False
        record = read_record()
        return not (record and record.url == self.url and record.alive)


def external_connection() -> Connection | None:
    """Return the server that the environment names. No message quotes the URL, which may hold a password."""
    if not (named := os.environ.get("HEXACORE_ENGINE_URL", "").strip()):
        return None
    if not _is_api_url(named):
        raise HexaCoreError(
            "HEXACORE_ENGINE_URL is not the URL of an API; write it as http://host:4200/api or "
            f"{_CLOUD_FORM}, with any credentials in HEXACORE_ENGINE_AUTH."
        )
    parts = urlsplit(named)
    user, _, host = parts.netloc.rpartition("@")
    credentials = os.environ.get("HEXACORE_ENGINE_AUTH", "").strip() or unquote(user) or None
    url = f"{parts.scheme}://{host}{parts.path.rstrip('/')}"
    if cloud := _CLOUD_API.fullmatch(url):
        if not (credentials and re.fullmatch(r"[!-~]+", credentials)):
            raise HexaCoreError("Prefect Cloud needs an API key; put it, alone, in HEXACORE_ENGINE_AUTH.")
        site = cloud[1].replace("https://api.", "https://app.", 1)
        return Connection(f"{site}/account/{cloud[2]}/workspace/{cloud[3]}", credentials, cloud_api=url)
    if parts.hostname in ("api.prefect.cloud", "app.prefect.cloud"):
        raise HexaCoreError(f"HEXACORE_ENGINE_URL names no workspace's API; write it as {_CLOUD_FORM}.")
    return Connection(url.removesuffix("/api"), credentials)


def _is_api_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        has_address = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return has_address and not (parts.query or parts.fragment or "@" in parts.path or re.search(r"\s", text))
