"""Asking a language model for a patch: its instructions, reading its reply, and the user's own endpoint.

An endpoint speaks Anthropic's API or an OpenAI-compatible one.
"""

import json
import random
import time
from concurrent.futures import wait
from contextlib import suppress
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import httpx2
from pydantic import Field, ValidationError, model_validator

from hexacore.models.base import Model, Strict, dotted, first_problem, problem
from hexacore.models.fixes import MAX_EDITS, Edit, PatchText
from hexacore.models.sampling import Reply
from hexacore.models.values import Seconds, Text
from hexacore.tasks.fix.refusals import NeedsHumanError, RejectedError, UnavailableError
from hexacore.workspace import user_env
from hexacore.workspace.context import Context, in_background

INSTRUCTIONS = """You repair failing checks in a code base. Answer with one JSON object and nothing \
else: no prose and no code fences.
To change code: {"edits": [{"file": "path/as/in/the/brief", "search": "old text", "replace": "new text"}], \
"needsHuman": ""}
`search` is copied exactly from the file and occurs in it exactly once. An empty `search` creates the file.
If the test itself looks wrong: {"edits": [], "needsHuman": "why it looks wrong"}"""
_DEFAULT_URLS = {"anthropic": "https://api.anthropic.com", "openai": "https://api.openai.com/v1"}
_TRANSIENT = (408, 409, 429)
_OUT_OF_MONEY = ("insufficient_quota", "credit_balance", "spend_limit", "usage_limit")
_LONGEST_WAIT_SECONDS = 60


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
    """Return a reply's edits or diff. A patch amid other text is rejected, as it may be only a part."""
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


class Endpoint(Strict):
    """The `model` section of the user's settings."""

    api: Literal["anthropic", "openai"]
    name: Text
    url: str | None = None
    key_env: str = Field("HEXACORE_MODEL_KEY", pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,39}$")
    max_tokens: int = Field(8192, gt=0)
    timeout: Seconds = 300
    retries: int = Field(2, ge=0, le=10)
    json_schema: bool = True
    """Have the endpoint hold the reply to its format."""

    @model_validator(mode="after")
    def _has_an_address(self) -> Self:
        if self.url is not None and not (
            self.url.startswith(("http://", "https://")) and urlsplit(self.url).hostname
        ):
            raise problem("write the whole address, such as http://localhost:11434/v1.", "url")
        return self

    def ask(self, context: Context, prompt: str) -> Reply:
        key = user_env.environment().get(self.key_env, "").strip()
        if not key and self.url is None:
            return Reply(refusal=f"The model's key is not set; put it in the variable {self.key_env}.")
        request = self._request(prompt, key)
        for tries in range(self.retries + 1):
            reply, pause = self._try(context, request, key, min(8, 0.5 * 2**tries) * random.uniform(0.75, 1))
            if pause is None or pause > _LONGEST_WAIT_SECONDS or tries == self.retries:
                break
            resume = time.monotonic() + pause
            while time.monotonic() < resume:
                context.raise_if_stopped()
                time.sleep(0.05)
        return reply

    def _request(self, prompt: str, key: str) -> dict[str, Any]:
        base = (self.url or _DEFAULT_URLS[self.api]).rstrip("/")
        body: dict[str, Any] = {"model": self.name, "messages": [{"role": "user", "content": prompt}]}
        if self.api == "anthropic":
            url = f"{base.removesuffix('/v1')}/v1/messages"
            headers = {"anthropic-version": "2023-06-01"} | ({"x-api-key": key} if key else {})
            body |= {"system": INSTRUCTIONS, "max_tokens": self.max_tokens}
            form: dict[str, Any] = {"output_config": {"format": {"type": "json_schema", "schema": SCHEMA}}}
        else:
            url = f"{base if urlsplit(base).path else f'{base}/v1'}/chat/completions"
            headers = {"authorization": f"Bearer {key}"} if key else {}
            body["messages"].insert(0, {"role": "system", "content": INSTRUCTIONS})
            # OpenAI's newer models refuse the name that the compatible servers know.
            limit_key = "max_completion_tokens" if base == _DEFAULT_URLS["openai"] else "max_tokens"
            body[limit_key] = self.max_tokens
            schema = {"name": "patch", "strict": True, "schema": SCHEMA}
            form = {"response_format": {"type": "json_schema", "json_schema": schema}}
        is_local = urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1")
        return {
            "url": url,
            "headers": headers,
            "json": body | (form if self.json_schema else {}),
            "timeout": self.timeout,
            "trust_env": not is_local,
        }

    def _try(
        self, context: Context, request: dict[str, Any], key: str, pause: float
    ) -> tuple[Reply, float | None]:
        """Return the reply and, where the APIs say to try again, how long to wait first."""
        try:
            response = _post(context, request)
        except (httpx2.HTTPError, httpx2.InvalidURL, UnicodeError) as error:
            cause = _quotable(f"{type(error).__name__}: {error}".rstrip(": "), key)
            reply = Reply(refusal=f"The model did not answer ({cause}); check `model` in config.yaml.")
            return reply, pause if isinstance(error, httpx2.TransportError) else None
        if response.is_success:
            return self._read(response), None
        status, advice = response.status_code, response.headers.get("x-should-retry")
        detail = " ".join(response.text.split())
        with suppress(ValueError, LookupError, TypeError):
            detail = str(response.json()["error"]["message"])
        way_out = f" Check the key in {self.key_env}." if status in (401, 403) else ""
        is_transient = status >= 500 or (
            status in _TRANSIENT and not any(map(response.text.count, _OUT_OF_MONEY))
        )
        with suppress(KeyError, ValueError):
            pause = float(response.headers["retry-after"])
        again = is_transient if advice is None else advice == "true"
        reply = Reply(refusal=f"The model's API answered {status}: {_quotable(detail, key)}{way_out}")
        return reply, pause if again else None

    def _read(self, response: httpx2.Response) -> Reply:
        try:
            data = response.json()
            if self.api == "anthropic":
                text = "".join(part["text"] for part in data["content"] if part["type"] == "text")
                stop = data.get("stop_reason")
            else:
                message, stop = data["choices"][0]["message"], data["choices"][0].get("finish_reason")
                text, stop = message.get("content") or "", "refusal" if message.get("refusal") else stop
            if stop in ("refusal", "content_filter"):
                return Reply(refusal="The model declined to answer.")
            return Reply(text=text, cut_off=stop in ("length", "max_tokens", "model_context_window_exceeded"))
        except (ValueError, LookupError, TypeError, AttributeError):
            return Reply(
                refusal=f"The answer is not one of the {self.api} API; check `model` in config.yaml."
            )


def _quotable(text: str, key: str) -> str:
    return (text.replace(key, "***") if key else text)[:300]


def _post(context: Context, request: dict[str, Any]) -> httpx2.Response:
    """Send the request from another thread, so that a cancelled run need not wait for the model."""
    response = in_background(lambda: httpx2.post(**request))
    while not wait([response], timeout=0.05).done:
        context.raise_if_stopped()
    return response.result()
