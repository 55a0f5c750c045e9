"""A question for a language model, and its reply. MCP calls asking the client's model sampling."""

from hexacore.models.base import Model


class Question(Model):
    system: str
    prompt: str
    max_tokens: int
    seconds: float
    """How long the answer is waited for."""


class Reply(Model):
    text: str = ""
    cut_off: bool = False
    refusal: str | None = None
    """Why there is no answer."""
