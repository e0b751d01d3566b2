"""A job's keeper: its parent, which watches it and leaves none of its descendants alive.

When the job ends, passes a limit, or the supervisor hangs up, the keeper kills what is left and reports how it ended.
"""

import contextlib
import os
import select
import signal
import socket
import time
from collections.abc import Iterable

from appliance.sandbox import descendants, disk, forked, git_guard, handover, job_process, kernel, namespaces
from appliance.sandbox.job import Ending, Job
from appliance.sandbox.referee import Referee

WATCH_INTERVAL = 0.05  # seconds
_GIT_CHANGED = "stopped, because git's hooks or settings changed, which the owner's git would run outside the sandbox"
_MAX_REPORTS = 5
_KILL_INTERVAL = 0.001
_ANY_PROCESS = -1  # to `waitpid` and to `kill`


def run(clone_flags: int, spawner: socket.socket) -> None:
    """Fork a job's process ahead, and keep the one job that the spawner sends, if it sends any."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    kernel.prctl(kernel.PR_SET_NAME, b"omega-keeper")
    kernel.prctl(kernel.PR_SET_CHILD_SUBREAPER, 1)
    namespaces.map_identity(clone_flags)
    to_child, to_keeper = socket.socketpair()
    child = os.fork()
    if child == 0:
        forked.exit_after(job_process.run, clone_flags, to_keeper)
    to_keeper.close()
    kernel.drop_privileges()

    # 1. The spawner sends the job's descriptors, and the supervisor the job itself.
    _, descriptors = handover.receive(spawner, max_descriptors=4)
    if not descriptors:
        return
    control = socket.socket(fileno=descriptors[0])
    streams = descriptors[1:]
    line = handover.read_line(control)
    if not line.endswith(b"\n"):
        return
    job = Job.from_line(line)
    disk_watch = _watch_disk(job)
    guards = [git_guard.Guard(folder, job.git_notes, is_project=folder == job.cwd) for folder in job.repositories]

    # 2. The child gets both, and starts.
    handover.send_job(to_child, streams)
    to_child.sendall(line)
    for descriptor in streams:
        os.close(descriptor)
    referee = _receive_referee(to_child)

    # 3. It is watched to its end.
    ending = _Keeper(job, child, control, referee, disk_watch, guards).keep()
    with contextlib.suppress(ConnectionError):
        control.sendall(ending.to_line())


def _watch_disk(job: Job) -> disk.Watch | None:
    """Return a watch on the store's disk, if the job can fill it. Make it before the job starts."""
    if job.state and not job.delete_only and any(disk.is_shared(job.state, path) for path in job.write):
        return disk.Watch(job.state)
    return None


def _receive_referee(to_child: socket.socket) -> Referee | None:
    received = handover.receive_listener(to_child)
    if not received:
        return None
    listener, writable = received
    return Referee(listener, writable)


class _Keeper:
    """Watches one running job."""

    def __init__(
        self,
        job: Job,
        child: int,
        control: socket.socket,
        referee: Referee | None,
        disk_watch: disk.Watch | None,
        guards: list[git_guard.Guard],
    ):
        self._job = job
        self._child = child
        self._control = control
        self._referee = referee
        self._disk_watch = disk_watch
        self._guards = guards

    def keep(self) -> Ending:
        """Wait until the job ends, passes a limit or is hung up on. Then end all that is left of it."""
        left_running = []
        try:
            stopped = self._wait()
            if not stopped:
                left_running = [process for process in descendants.walk() if process.is_running()]
        finally:
            code = self._kill_child()
            _kill_descendants()
            undone = [report for guard in self._guards for report in guard.undo()]
        if undone:
            stopped = f"{_GIT_CHANGED}. {' '.join(undone[:_MAX_REPORTS])} Only the owner may make such a change"
        return Ending(code, stopped, len(left_running))

    def _wait(self) -> str:
        """Return the limit that the job passed, or "" if it ended or was hung up on."""
        poller = select.poll()
        child_ended = kernel.syscall("pidfd_open", self._child, 0)  # Not each Python has this call.
        hung_up = self._control.fileno()
        poller.register(child_ended, select.POLLIN)
        poller.register(hung_up, select.POLLIN)
        if self._referee:
            poller.register(self._referee.listener, select.POLLIN)
        next_count = time.monotonic() + WATCH_INTERVAL
        while True:
            ready = dict(poller.poll(self._poll_milliseconds()))
            if child_ended in ready or hung_up in ready:
                return ""
            if self._disk_watch and self._disk_watch.exceeded():
                return disk.STOPPED
            if self._referee and ready.get(self._referee.listener) == select.POLLIN:
                self._referee.decide()
            if self._job.tasks and time.monotonic() >= next_count:
                self._reap_orphans()
                if limit := self._limit_passed():
                    return limit
                if any(guard.has_planted() for guard in self._guards):
                    return _GIT_CHANGED
                next_count = time.monotonic() + WATCH_INTERVAL

    def _poll_milliseconds(self) -> float | None:
        """Return how long to sleep before the next check, or None if there is nothing to check."""
        if self._disk_watch:
            return 1000 * min(WATCH_INTERVAL, self._disk_watch.safe_seconds())
        if self._job.tasks:
            return 1000 * WATCH_INTERVAL
        return None

    def _limit_passed(self) -> str:
        """Return the limit that the job's processes have passed together, or ""."""
        tasks = 0
        memory = 0
        for process in descendants.walk():
            tasks += len(process.threads)
            memory += process.memory()
            if tasks > self._job.tasks:
                return f"stopped at the limit of {self._job.tasks} processes and threads"
            if memory > self._job.memory:
                return f"stopped at the limit of {self._job.memory >> 20} MiB of memory"
        return ""

    def _reap_orphans(self) -> None:
        """Reap the descendants that have ended, but not the child, whose exit code is still needed."""
        while True:
            ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if not ended or ended.si_pid == self._child:
                return
            os.waitpid(ended.si_pid, 0)

    def _kill_child(self) -> int:
        """Kill the child and its process group, and return its exit code."""
        os.kill(self._child, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._child, signal.SIGKILL)  # at one stroke, which forking cannot outrun
        _, status = os.waitpid(self._child, 0)
        return os.waitstatus_to_exitcode(status)


def _kill_descendants() -> None:
    """Kill and reap, over and over, until there is no child left."""
    with contextlib.suppress(ChildProcessError):
        while True:
            _reap_ended()
            for target in _kill_targets():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(target, signal.SIGKILL)
            time.sleep(_KILL_INTERVAL)


def _reap_ended() -> None:
    """Reap each child that has ended. Raise `ChildProcessError` once there is no child at all."""
    while True:
        pid, _ = os.waitpid(_ANY_PROCESS, os.WNOHANG)
        if not pid:
            return


def _kill_targets() -> Iterable[int]:
    if os.getpid() == 1:  # We head a namespace, in which every other process is the job's.
        return [_ANY_PROCESS]
    return descendants.signal_targets()
