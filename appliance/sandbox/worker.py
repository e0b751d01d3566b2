"""Workers: confined helpers that start on first use, leave after a quiet spell, and are safe to kill."""

import asyncio
import contextlib
import itertools
import json
from collections.abc import AsyncGenerator, Awaitable, Callable
from typing import Any, TypeAlias

from appliance.base import wire
from appliance.base.errors import OmegaError
from appliance.base.text import one_line
from appliance.sandbox.job import Job
from appliance.sandbox.process import Process, Spawner
from appliance.sandbox.serve import Answer, Request

_STDERR_TAIL_BYTES = 4096
_SHOWN_CHARS = 300

_Answers: TypeAlias = asyncio.Queue[Answer | None]  # None: the worker is gone


class WorkerLostError(OmegaError):
    """The worker died or was killed. The next request starts a new one."""


class Link:
    """Requests to one running worker, which may overlap."""

    def __init__(self, name: str, process: Process, deadline: float):
        self.alive = True
        self._name = name
        self._process = process
        self._deadline = deadline
        self._waiting: dict[int, _Answers] = {}  # by request
        self._request_ids = itertools.count()
        self._stderr_tail = b""
        self._stopped = ""  # the limit at which its keeper ended it, if any
        self._listener = asyncio.create_task(self._listen())

    async def stream(self, op: str, /, **arguments: object) -> AsyncGenerator[Any, None]:
        """Yield a handler's items. Waiting for one beyond the deadline kills the worker."""
        request_id = next(self._request_ids)
        answers: _Answers = asyncio.Queue()
        self._waiting[request_id] = answers
        request = Request(id=request_id, op=op, args=arguments)
        self._process.stdin.write(wire.encode(dict(request)))
        ended = False
        try:
            while not ended:
                answer = await self._next_answer(answers)
                ended = answer.get("end", False)
                if "error" in answer:
                    raise OmegaError(answer["error"])
                if "item" in answer:
                    yield answer["item"]
        finally:
            del self._waiting[request_id]
            if self.alive and not ended:
                self._process.stdin.write(wire.encode({"cancel": request_id}))

    async def call(self, op: str, /, **arguments: object) -> Any:
        """Return a handler's one result."""
        (result,) = [item async for item in self.stream(op, **arguments)]
        return result

    def close(self) -> None:
        """Hang up, which has the keeper kill the worker."""
        self.alive = False
        self._process.close()

    async def _next_answer(self, answers: _Answers) -> Answer:
        if not self.alive and answers.empty():
            raise self._lost()
        try:
            async with asyncio.timeout(self._deadline):
                answer = await answers.get()
        except TimeoutError:
            self.close()
            raise WorkerLostError(f"The {self._name} timed out after {self._deadline:g} s.") from None
        if answer is None:
            raise self._lost()
        return answer

    def _lost(self) -> WorkerLostError:
        """Return the error for a worker that is gone, with the limit that it passed or the last that it printed."""
        if self._stopped:
            return WorkerLostError(f"The {self._name} stopped unexpectedly: {self._stopped}.")
        _, _, last_line = self._stderr_tail.decode(errors="replace").strip().rpartition("\n")
        return WorkerLostError(f"The {self._name} stopped unexpectedly. {one_line(last_line, _SHOWN_CHARS)}".strip())

    async def _listen(self) -> None:
        """Read the worker's output until it is gone, and then tell each request that waits."""
        try:
            await asyncio.gather(self._read_answers(), self._read_stderr(), return_exceptions=True)
            if self.alive:  # We did not hang up, so its keeper will say how it ended.
                ending = await self._process.ending()
                self._stopped = ending.stopped
        finally:
            self.close()
            for answers in self._waiting.values():
                answers.put_nowait(None)

    async def _read_answers(self) -> None:
        try:
            async for line in self._process.stdout:
                answer: Answer = json.loads(line)
                if answer["id"] in self._waiting:
                    self._waiting[answer["id"]].put_nowait(answer)
        finally:
            self._process.kill()

    async def _read_stderr(self) -> None:
        while chunk := await self._process.stderr.read(_STDERR_TAIL_BYTES):
            self._stderr_tail = (self._stderr_tail + chunk)[-_STDERR_TAIL_BYTES:]


Prepare: TypeAlias = Callable[[Link], Awaitable[None]]


class Worker:
    """A job that answers requests, and is started again whenever one needs it."""

    def __init__(self, spawner: Spawner, job: Job, *, deadline: float, idle: float, prepare: Prepare | None = None):
        """`prepare` gives each newly started worker its state, before any other request reaches it."""
        self._spawner = spawner
        self._job = job
        self._deadline = deadline
        self._idle_seconds = idle
        self._prepare = prepare
        self._link: Link | None = None
        self._starting = asyncio.Lock()
        self._users = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    @property
    def running(self) -> bool:
        """Whether it has a process just now."""
        return self._link is not None and self._link.alive

    async def call(self, op: str, /, **arguments: object) -> Any:
        """Return a handler's one result, starting the worker if need be."""
        async with self.link() as link:
            return await link.call(op, **arguments)

    @contextlib.asynccontextmanager
    async def link(self) -> AsyncGenerator[Link, None]:
        """Give the link to the running worker, which stays for as long as that is held."""
        self._users += 1
        if self._idle_timer:
            self._idle_timer.cancel()
        try:
            async with self._starting:
                if self._link is None or not self._link.alive:
                    self._link = await self._start()
            yield self._link
        finally:
            self._users -= 1
            if self.running and not self._users:
                self._idle_timer = asyncio.get_running_loop().call_later(self._idle_seconds, self.stop)

    def stop(self) -> None:
        """End its process, if it has one."""
        if self._idle_timer:  # It would keep a worker that is done with in memory.
            self._idle_timer.cancel()
        if self._link:
            self._link.close()

    async def _start(self) -> Link:
        process = await self._spawner.start(self._job)
        link = Link(self._job.name, process, self._deadline)
        try:
            if self._prepare:
                await self._prepare(link)
        except BaseException:
            link.close()
            raise
        return link
