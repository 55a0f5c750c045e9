"""Running a tool call on a worker thread, and relaying its progress, questions and cancellation."""

import asyncio
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import anyio
from mcp import MCPError, types
from mcp.server import ServerRequestContext
from mcp_types.version import MODERN_PROTOCOL_VERSIONS
from pydantic import ValidationError

from hexacore.models.errors import HexaCoreError
from hexacore.models.sampling import Confirmation, Question, Reply
from hexacore.server.questions import ModelQuestion, PendingQuestion, UserQuestion, can_ask_user
from hexacore.workspace.context import Context
from hexacore.workspace.paths import Workspace

_HEARTBEAT_SECONDS = 10
# Clients give up on a call after ten rounds, and asking for the roots takes one.
_QUESTIONS_IN_A_CALL = 8
_PAUSE_SECONDS = 3600

Request = ServerRequestContext[Any]


class ToolCall:
    """One call, which starts on its thread at once. It is also the `Client` of the call's context."""

    def __init__(self, request: Request, name: str, work: Callable[["ToolCall"], str]) -> None:
        capabilities = request.session.client_capabilities
        self.can_sample = capabilities is not None and capabilities.sampling is not None
        self.can_ask_user = can_ask_user(capabilities)
        introduction = request.session.client_params
        self._client_name = introduction.client_info.name if introduction else None
        self._loop = asyncio.get_running_loop()
        self._events: asyncio.Queue[str | PendingQuestion | None] = asyncio.Queue()
        self._cancelled = threading.Event()
        self._message, self._reports, self._questions = name, 0, 0
        self.working = asyncio.ensure_future(
            anyio.to_thread.run_sync(self._work_and_signal_end, work, abandon_on_cancel=True)
        )

    def context(self, workspace: Workspace) -> Context:
        return Context(workspace, progress=self._post, cancelled=self._cancelled.is_set, client=self)

    @property
    def has_room(self) -> bool:
        return self._questions < _QUESTIONS_IN_A_CALL

    def ask(self, question: Question | Confirmation, deliver: Callable[[Reply], None]) -> None:
        self._questions += 1
        if isinstance(question, Confirmation):
            self._post(UserQuestion(question, deliver, self._client_name))
        else:
            self._post(ModelQuestion(question, deliver))

    async def next_question(self, request: Request) -> PendingQuestion | None:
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

    def _post(self, event: str | PendingQuestion | None) -> None:
        with suppress(RuntimeError):  # A run may outlive the loop.
            self._loop.call_soon_threadsafe(self._events.put_nowait, event)


class ToolCalls:
    """The calls in progress.

    The newer protocol has no requests to the client, so there a call returns its question, and is resumed
    when the client calls again with the answer.
    """

    def __init__(self) -> None:
        self._paused: dict[str, tuple[ToolCall, PendingQuestion]] = {}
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
        pending.answer((params.input_responses or {}).get(pending.key))
        return await self._await_result(request, call)

    async def _await_result(self, request: Request, call: ToolCall) -> str | types.InputRequiredResult:
        while pending := await call.next_question(request):
            if request.protocol_version in MODERN_PROTOCOL_VERSIONS:
                token = secrets.token_urlsafe()
                self._paused[token] = call, pending
                # A client that refuses never calls again.
                asyncio.get_running_loop().call_later(_PAUSE_SECONDS, self._paused.pop, token, None)
                requests: types.InputRequests = {pending.key: pending.request}
                return types.InputRequiredResult(input_requests=requests, request_state=token)
            # A task of its own, since the call may have to answer `running` before the client has.
            task = asyncio.create_task(_ask(request, pending))
            self._asking.add(task)
            task.add_done_callback(self._asking.discard)
        return await call.working


async def _ask(request: Request, pending: PendingQuestion) -> None:
    with anyio.move_on_after(pending.question.seconds):
        try:
            pending.answer(await request.session.send_request(pending.request, pending.result_type))
        except (MCPError, ValidationError) as error:
            pending.deliver(
                Reply(refusal=f"The client refused to ask {pending.addressee}: {str(error)[:200]}")
            )
