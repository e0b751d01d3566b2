"""The supervisor's side of the spawner: start a job, talk to it, end it."""

import asyncio
import contextlib
import math
import os
import socket
import subprocess
from collections.abc import Callable
from dataclasses import dataclass

from appliance.base import paths, wire
from appliance.base.errors import OmegaError
from appliance.sandbox import handover
from appliance.sandbox.job import Ending, Job

MAX_OUTPUT = 16 << 20
_CHUNK_BYTES = 1 << 16
_KEPT_ERROR_BYTES = 1 << 16
_SHELL = "/bin/sh"
# Once confined, the supervisor can execute nothing. So a shell, which is tiny, starts the spawner at each line.
_RUN_AT_EACH_LINE = (_SHELL, "-c", 'while read -r _; do "$@"; done', "sh")


@dataclass(frozen=True)
class Finished:
    """A job that was run to its end."""

    output: bytes
    code: int
    stopped: str = ""  # why we ended it, if we did
    left_running: int = 0  # processes that it left behind, which were ended
    errors: bytes = b""  # the start of its stderr, unless that is merged into its output
    timed_out: bool = False


@dataclass(eq=False, kw_only=True)
class Process:
    """A running job: its standard streams, and the control socket to its keeper."""

    stdin: asyncio.StreamWriter
    stdout: asyncio.StreamReader
    stderr: asyncio.StreamReader
    from_keeper: asyncio.StreamReader
    to_keeper: asyncio.StreamWriter
    output_pipes: list[asyncio.ReadTransport]
    on_close: Callable[["Process"], None]

    def kill(self) -> None:
        """Have the keeper end the job. Its report can still be read."""
        with contextlib.suppress(OSError):
            self.to_keeper.write_eof()

    async def wait(self) -> int:
        """Return the exit code, once the job and all of its descendants are gone."""
        ending = await self.ending()
        return ending.code

    async def ending(self) -> Ending:
        """Return how the job ended, once it and all of its descendants are gone."""
        with contextlib.suppress(ConnectionError):
            if report := await self.from_keeper.readline():
                return Ending.from_line(report)
        return Ending(-1, "its keeper could not start, or was killed")

    def close(self) -> None:
        """Hang up, which ends the job, and close its streams."""
        self.to_keeper.transport.close()
        self.stdin.transport.close()
        for pipe in self.output_pipes:
            pipe.close()
        self.on_close(self)


class Spawner:
    """Starts jobs. Make it before anything else: what the supervisor later gives up or learns never reaches it.

    Like a worker, the spawner's process starts on first use and leaves after `idle` seconds without a job.
    """

    def __init__(self, idle: float = math.inf, home: paths.Home | None = None) -> None:
        """`home` is that of the host's helper, for a spawner that is to start one."""
        command = [*paths.program(), "--spawner"]
        if home:
            command += [str(home.config), str(home.state)]
        if os.access(_SHELL, os.X_OK):
            command = [*_RUN_AT_EACH_LINE, *command]
        else:
            idle = math.inf  # Nothing could start it again.
        self._idle_seconds = idle
        self._running: set[Process] = set()
        self._doors: dict[str, socket.socket] = {}  # of the helpers that are running, by role
        self._leave_at = math.inf  # by the event loop's clock
        self._idle_timer: asyncio.TimerHandle | None = None
        self._requests, spawners_end = socket.socketpair()
        with spawners_end:
            self._process = subprocess.Popen(
                command, stdin=spawners_end.fileno(), stdout=subprocess.DEVNULL, env={}, cwd="/", start_new_session=True
            )

    async def start(self, job: Job, stdin: socket.socket | None = None, *, loopback: int | None = None) -> Process:
        """Start a job that stays, in a shared loopback if one is given. The caller closes the process.

        A socket as `stdin` takes the place of that pipe.
        """
        return await self._start(handover.LASTING_JOB, job, stdin, loopback)

    async def _start(self, message: bytes, job: Job, stdin: socket.socket | None, loopback: int | None) -> Process:
        if self._idle_timer:
            self._idle_timer.cancel()
        self._leave_at = asyncio.get_running_loop().time() + self._idle_seconds

        control, keepers_control = socket.socketpair()
        # Pipes, because a program cannot open /dev/stdout when that is a socket, and bash takes one for a login.
        jobs_stdin, our_stdin = os.pipe()
        if stdin:
            os.dup2(stdin.fileno(), jobs_stdin)
        our_stdout, jobs_stdout = os.pipe()
        our_stderr, jobs_stderr = os.pipe()
        descriptors = [keepers_control.detach(), jobs_stdin, jobs_stdout, jobs_stderr]
        if loopback is not None:
            descriptors.append(os.dup(loopback))
        self._hand_over(message, descriptors)

        from_keeper, to_keeper = await asyncio.open_unix_connection(sock=control)
        to_keeper.write(job.to_line())
        stdin_writer = await _open_writer(our_stdin)
        stdout, stdout_pipe = await _open_reader(our_stdout)
        stderr, stderr_pipe = await _open_reader(our_stderr)
        process = Process(
            stdin=stdin_writer,
            stdout=stdout,
            stderr=stderr,
            from_keeper=from_keeper,
            to_keeper=to_keeper,
            output_pipes=[stdout_pipe, stderr_pipe],
            on_close=self._on_process_closed,
        )
        self._running.add(process)
        return process

    async def run(
        self, job: Job, deadline: float, feed: bytes = b"", limit: int = MAX_OUTPUT, *, loopback: int | None = None
    ) -> Finished:
        """Run a job to its end, its deadline in seconds, or the limit on its output. `feed` is its input."""
        output = bytearray()
        errors = bytearray()
        timed_out = False
        with contextlib.closing(await self._start(handover.JOB, job, None, loopback)) as process:
            process.stdin.write(feed)
            process.stdin.close()
            draining = asyncio.create_task(_drain_into(errors, process.stderr))
            try:
                async with asyncio.timeout(deadline):
                    await _read_into(output, process.stdout, limit)
                    if len(output) <= limit:
                        ending = await process.ending()
                        if not job.merge_stderr:
                            await draining
                        return Finished(bytes(output), ending.code, ending.stopped, ending.left_running, bytes(errors))
                stopped = f"stopped after {limit} bytes of output"
            except TimeoutError:
                stopped = f"timed out after {deadline:g} s"
                timed_out = True
            finally:
                draining.cancel()
            process.kill()
            ending = await process.ending()
            stopped = ending.stopped or stopped
            return Finished(bytes(output[:limit]), ending.code, stopped, errors=bytes(errors), timed_out=timed_out)

    def helper_door(self, role: str) -> socket.socket:
        """Return the socket over which the host's helper takes connections, having started it if need be."""
        if role not in self._doors:
            door, helpers_end = socket.socketpair()
            door.setblocking(False)
            self._hand_over(handover.HELPERS[role], [helpers_end.detach()])
            self._doors[role] = door
            asyncio.get_running_loop().add_reader(door, self._on_helper_gone, role)
        return self._doors[role]

    async def new_loopback(self) -> int | None:
        """Return a loopback for jobs to share, or None where the host allows none. The caller closes the descriptor."""
        ours, theirs = socket.socketpair()
        with ours:
            self._hand_over(handover.LOOPBACK, [theirs.detach()])
            loop = asyncio.get_running_loop()
            answered = asyncio.Event()
            loop.add_reader(ours, answered.set)
            try:
                await answered.wait()
            finally:
                loop.remove_reader(ours)
            _, descriptors = handover.receive(ours, max_descriptors=1)
        return next(iter(descriptors), None)

    def close(self) -> None:
        """Hang up on the helpers and the spawner, and wait until that has left."""
        for door in self._doors.values():
            door.close()
        self._requests.close()
        self._process.wait()

    def _hand_over(self, message: bytes, descriptors: list[int]) -> None:
        """Send a message's descriptors to the spawner, and close them here."""
        try:
            self._requests.send(handover.WAKE)
            socket.send_fds(self._requests, [message], descriptors)
        except OSError as error:
            raise OmegaError("The spawner has stopped, so nothing can run. Restart the service.") from error
        finally:
            for descriptor in descriptors:
                os.close(descriptor)

    def _on_process_closed(self, process: Process) -> None:
        was_the_last = self._running == {process}
        if was_the_last and self._leave_at < math.inf:
            self._idle_timer = asyncio.get_running_loop().call_at(self._leave_at, self._leave_if_idle)
        self._running.discard(process)

    def _on_helper_gone(self, role: str) -> None:
        loop = asyncio.get_running_loop()
        with self._doors.pop(role) as door:
            loop.remove_reader(door)
        if self._idle_seconds < math.inf and (self._leave_at == math.inf or self._leave_at <= loop.time()):
            self._leave_if_idle()

    def _leave_if_idle(self) -> None:
        if not self._running and not self._doors:
            with contextlib.suppress(OSError):
                self._requests.send(handover.LEAVE)


async def _read_into(output: bytearray, stream: asyncio.StreamReader, limit: int) -> None:
    """Read a stream to its end, or until the output is over the limit. A timeout leaves what was read so far."""
    while len(output) <= limit:
        chunk = await stream.read(_CHUNK_BYTES)
        if not chunk:
            return
        output += chunk


async def _drain_into(errors: bytearray, stream: asyncio.StreamReader) -> None:
    """Keep the start of a stream, and read the rest so that its writer is never blocked."""
    while chunk := await stream.read(_CHUNK_BYTES):
        errors += chunk[: _KEPT_ERROR_BYTES - len(errors)]


async def _open_writer(descriptor: int) -> asyncio.StreamWriter:
    loop = asyncio.get_running_loop()
    transport, protocol = await loop.connect_write_pipe(
        lambda: asyncio.StreamReaderProtocol(asyncio.StreamReader()), os.fdopen(descriptor, "wb", 0)
    )
    return asyncio.StreamWriter(transport, protocol, None, loop)


async def _open_reader(descriptor: int) -> tuple[asyncio.StreamReader, asyncio.ReadTransport]:
    reader = asyncio.StreamReader(wire.MAX_LINE)
    transport, _ = await asyncio.get_running_loop().connect_read_pipe(
        lambda: asyncio.StreamReaderProtocol(reader), os.fdopen(descriptor, "rb", 0)
    )
    return reader, transport
