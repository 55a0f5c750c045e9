"""A run's questions as the protocol puts them: sampling for the model, elicitation for the user."""

from collections.abc import Callable
from dataclasses import dataclass

from mcp import types

from hexacore.models.sampling import Confirmation, Question, Reply
from hexacore.models.text import sendable

# With a required field, since a client may accept a form that has none without showing it.
_CONFIRMATION_FORM = {
    "type": "object",
    "properties": {"approve": {"type": "boolean", "title": "Approve", "description": "Accept this change."}},
    "required": ["approve"],
}


@dataclass(frozen=True)
class ModelQuestion:
    """A question for the client's model, and where its reply goes."""

    question: Question
    deliver: Callable[[Reply], None]

    key = "sampling"
    addressee = "its model"
    result_type = types.CreateMessageResult

    @property
    def request(self) -> types.CreateMessageRequest:
        message = types.SamplingMessage(role="user", content=types.TextContent(text=self.question.prompt))
        return types.CreateMessageRequest(
            params=types.CreateMessageRequestParams(
                messages=[message], system_prompt=self.question.system, max_tokens=self.question.max_tokens
            )
        )

    def answer(self, result: object) -> None:
        if not isinstance(result, types.CreateMessageResult | types.CreateMessageResultWithTools):
            self.deliver(Reply(refusal="The client sent no answer from its model."))
            return
        parts = result.content if isinstance(result.content, list) else [result.content]
        text = "".join(part.text for part in parts if isinstance(part, types.TextContent))
        self.deliver(Reply(text=text, cut_off=result.stop_reason == "maxTokens"))


@dataclass(frozen=True)
class UserQuestion:
    """A question for the client's user, and where the reply goes."""

    question: Confirmation
    deliver: Callable[[Reply], None]
    client_name: str | None

    key = "approval"
    addressee = "the user"
    result_type = types.ElicitResult

    @property
    def request(self) -> types.ElicitRequest:
        message = sendable(self.question.message)
        return types.ElicitRequest(
            params=types.ElicitRequestFormParams(message=message, requested_schema=_CONFIRMATION_FORM)
        )

    def answer(self, result: object) -> None:
        if not isinstance(result, types.ElicitResult) or result.action == "cancel":
            self.deliver(Reply(refusal="The user did not answer."))
        elif result.action == "accept" and (result.content or {}).get("approve") is True:
            self.deliver(Reply(client=self.client_name))
        else:
            self.deliver(Reply(refusal="The user declined."))


PendingQuestion = ModelQuestion | UserQuestion


def can_ask_user(capabilities: types.ClientCapabilities | None) -> bool:
    """Return whether a client shows forms. One that names neither mode of elicitation does."""
    modes = capabilities.elicitation if capabilities else None
    return modes is not None and (modes.form is not None or modes.url is None)
