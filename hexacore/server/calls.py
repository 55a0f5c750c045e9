"""Running a tool call on a worker thread, and relaying its progress, questions and cancellation."""

import asyncio
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from hexacore.models.errors import HexaCoreError
from hexacore.models.sampling import Question, Reply
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

_HEARTBEAT_SECONDS = 10
# Clients give up on a call after ten rounds, and asking for the roots takes one.
_QUESTIONS_IN_A_CALL = 8
_PAUSE_SECONDS = 3600
_KEY = "sampling"

Request = ServerRequestContext[Any]


@dataclass(frozen=True)
class _PendingQuestion:
    """A question for the client's model, and where its reply goes."""

    question: Question
    deliver: Callable[[Reply], None]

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


class ToolCall:
    """One call, which starts on its thread at once. It is also the `Sampler` of the call's context."""

    def __init__(self, request: Request, name: str, work: Callable[["ToolCall"], str]) -> None:
        capabilities = request.session.client_capabilities
        self._samples = capabilities is not None and capabilities.sampling is not None
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | _PendingQuestion | None] = asyncio.Queue()
        self._cancelled = threading.Event()
        self._message, self._reports, self._questions = name, 0, 0
        self.working = asyncio.ensure_future(
            anyio.to_thread.run_sync(self._work_and_signal_end, work, abandon_on_cancel=True)
        )

    def context(self, workspace: Workspace) -> Context:
        sampler = self if self._samples else None
        return Context(workspace, progress=self._post, cancelled=self._cancelled.is_set, sampler=sampler)

    @property
    def has_room(self) -> bool:
        return self._questions < _QUESTIONS_IN_A_CALL

    def ask(self, question: Question, deliver: Callable[[Reply], None]) -> None:
        self._questions += 1
        self._post(_PendingQuestion(question, deliver))

    async def next_question(self, request: Request) -> _PendingQuestion | None:
        """Report progress until the work asks something or ends."""
        try:
            while True:
                # With nothing new the last message is repeated, which keeps clients from timing out.
                with anyio.move_on_after(_HEARTBEAT_SECONDS):
                    if not isinstance(event := await self._events.get(), str):
                        return event
                    self._message = event
                self._reports += 1
                await request.session.report_progress(self._reports, message=self._message)
        except BaseException:
            self._cancelled.set()
            self.working.cancel()
            raise

    def _work_and_signal_end(self, work: Callable[["ToolCall"], str]) -> str:
        try:
            return work(self)
        finally:
            self._post(None)

    def _post(self, event: str | _PendingQuestion | None) -> None:
        with suppress(RuntimeError):  # A run may outlive the loop.
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


class ToolCalls:
    """The calls in progress.

    The newer protocol has no requests to the client, so there a call returns its question, and is resumed
    when the client calls again with the answer.
    """

    def __init__(self) -> None:
        self._paused: dict[str, tuple[ToolCall, _PendingQuestion]] = {}
        self._asking: set[asyncio.Task[None]] = set()
        self._working: set[ToolCall] = set()

    async def start(
        self, request: Request, name: str, work: Callable[[ToolCall], str]
    ) -> str | types.InputRequiredResult:
        def tracked(call: ToolCall) -> str:
            self._working.add(call)
            try:
                return work(call)
            finally:
                self._working.discard(call)

        return await self._await_result(request, ToolCall(request, name, tracked))

    def wait_for_workers(self, seconds: float) -> None:
        """Give the calls that are still working time to end, so that an exit cuts no write short."""
        deadline = time.monotonic() + seconds
        while self._working and time.monotonic() < deadline:
            time.sleep(0.02)

    async def resume(
        self, request: Request, params: types.CallToolRequestParams
    ) -> str | types.InputRequiredResult:
        if params.request_state not in self._paused:
            raise HexaCoreError("The call that this answers is over; get_run without an id lists the runs.")
        call, pending = self._paused.pop(params.request_state)
        pending.answer((params.input_responses or {}).get(_KEY))
        return await self._await_result(request, call)

    async def _await_result(self, request: Request, call: ToolCall) -> str | types.InputRequiredResult:
        while pending := await call.next_question(request):
            if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
                token = secrets.token_urlsafe()
                self._paused[token] = call, pending
                # A client that refuses never calls again.
                asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._paused.pop, token, None)
                return types.InputRequiredResult(input_requests={_KEY: pending.request}, request_state=token)
            # A task of its own, since the call may have to answer `running` before the model has.
            task = asyncio.create_task(_ask(request, pending))
            self._asking.add(task)
            task.add_done_callback(self._asking.discard)
        return await call.working


async def _ask(request: Request, pending: _PendingQuestion) -> None:
    with anyio.move_on_after(pending.question.seconds):
        try:
            pending.answer(await request.session.send_request(pending.request, types.CreateMessageResult))
        except (MCPError, ValidationError) as error:
            pending.deliver(Reply(refusal=f"The client refused to ask its model: {str(error)[:200]}"))
