"""A person's approval of something that an agent may not accept by itself."""

from typing import Literal

from hexacore.models.base import Model, optional

ApprovalWay = Literal["terminal", "client", "init"]


class Approval(Model):
    by: str
    """Git's user, or else the system's."""
    via: ApprovalWay
    client: str | None = optional()
    """The name that the MCP client gave itself."""
    at: str

    def __str__(self) -> str:
        ways = {
            "terminal": "at a terminal",
            "client": f"in {self.client or 'an MCP client'}",
            "init": "with `hexacore init`",
        }
        return f"{self.by} {ways[self.via]}"
