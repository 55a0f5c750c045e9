"""A question for a language model or for the client's user, and its reply.

MCP calls asking the client's model sampling, and asking its user elicitation.
"""

from hexacore.models.base import Model


class Question(Model):
    system: str
    prompt: str
    max_tokens: int
    seconds: float
    """How long the answer is waited for."""


class Confirmation(Model):
    """A question that the user answers with yes or no. All but a yes is a reply with a `refusal`."""

    message: str
    seconds: float


class Reply(Model):
    text: str = ""
    cut_off: bool = False
    refusal: str | None = None
    """Why there is no answer."""
    client: str | None = None
    """The name of the client in which the user said yes."""
