"""What a model is asked to answer, and reading its answer."""

import json
from typing import Any

from pydantic import Field, ValidationError

from hexacore.models.base import Model, dotted, first_problem
from hexacore.models.fixes import MAX_EDITS, Edit, PatchText
from hexacore.models.sampling import Reply
from hexacore.tasks.fix.refusals import NeedsHumanError, RejectedError, UnavailableError

INSTRUCTIONS = """You repair failing checks in a code base. Answer with one JSON object and nothing \
else: no prose and no code fences.
To change code: {"edits": [{"file": "path/as/in/the/brief", "search": "old text", "replace": "new text"}], \
"needsHuman": ""}
`search` is copied exactly from the file and occurs in it exactly once. An empty `search` creates the file.
If the test itself looks wrong: {"edits": [], "needsHuman": "why it looks wrong"}"""


def _object(**properties: Any) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


_TEXT = {"type": "string"}
SCHEMA = _object(
    edits={"type": "array", "items": _object(file=_TEXT, search=_TEXT, replace=_TEXT)}, needsHuman=_TEXT
)


class _Answer(Model):
    edits: list[Edit] = Field([], max_length=MAX_EDITS)
    diff: PatchText | None = None
    needs_human: str | bool | None = None
    reason: str = ""


def read_reply(reply: Reply) -> list[Edit] | str:
    """Return a reply's edits or diff. None is taken out of other text: a part could pass for the whole."""
    text = reply.text.strip()
    if reply.refusal:
        raise UnavailableError(reply.refusal)
    if reply.cut_off:
        raise RejectedError("The reply was cut off at its token limit; send a smaller patch.")
    if text.startswith(("diff --git ", "--- ")):
        return reply.text.lstrip()
    if text.startswith(("```", "~~~")):
        raise RejectedError("The reply is wrapped in code fences; send the bare JSON object.")
    if not text.startswith("{"):
        raise RejectedError(
            f"The reply is {'prose' if text else 'empty'}, not a patch; send one JSON object."
        )
    return _read_json(text)


def _read_json(text: str) -> list[Edit] | str:
    try:
        answer = _Answer.model_validate(json.loads(text, strict=False))
    except ValidationError as error:
        path, message = first_problem(error)
        raise RejectedError(f"The reply is not a patch: {dotted(path)}: {message}") from None
    except (ValueError, RecursionError) as error:
        raise RejectedError(f"The reply is cut off or is not one JSON object: {error}.") from None
    if patch := answer.edits or answer.diff:
        return patch
    if answer.needs_human:
        why = answer.needs_human if isinstance(answer.needs_human, str) else answer.reason
        raise NeedsHumanError(f"The fixer holds that the test is wrong: {why[:1000] or 'it gave no reason.'}")
    raise RejectedError("The reply has no edits.")
