"""The spawner: a small single-threaded process, with no secrets, that starts every job.

Each job gets a keeper, which outlives it. One short job is often followed by another, so the next keeper and its child
are then forked ahead. They take 5 MB, which a service that runs only its workers does without.
"""

import contextlib
import gc
import os
import signal
import socket
from collections.abc import Callable

from appliance.base import paths

# file_ops runs with a tool's rights, which do not include reading this program, so it is loaded here.
from appliance.sandbox import confine, file_ops, forked, handover, keeper, kernel, loopback, namespaces  # noqa: F401

LAST_KEEPERS_SECONDS = 1
JOB_DESCRIPTORS = 4  # control, stdin, stdout, stderr. A fifth is a shared loopback.
_HELPER_ROLES = {message: role for role, message in handover.HELPERS.items()}


def main(helper_folders: list[str]) -> None:
    """Serve the socket on standard input."""
    os.environ["LANG"] = "C.UTF-8"  # For Prolog. Set here, as the executable cannot start in a missing locale.
    kernel.prctl(kernel.PR_SET_NAME, b"omega-spawner")
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # With no handler, process 1 gets no signal from its job.
    clone_flags = namespaces.usable_flags()
    loopback.host_network()
    confine.rehearse(clone_flags)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    gc.freeze()  # A collection in a child would copy each page that it shares with us.

    requests = socket.socket(fileno=0)
    spare_keeper = None
    while True:
        message, descriptors = handover.receive(requests, max_descriptors=JOB_DESCRIPTORS + 1)
        if message not in (handover.WAKE, handover.JOB, handover.LASTING_JOB, handover.LOOPBACK, *_HELPER_ROLES):
            break
        if message in _HELPER_ROLES:
            _start_helper(_HELPER_ROLES[message], helper_folders, descriptors)
        elif message == handover.LOOPBACK:
            _hand_to_child(descriptors, loopback.make_shared, clone_flags)
        elif len(descriptors) > JOB_DESCRIPTORS:
            _hand_to_child(descriptors, _start_in_loopback, clone_flags)
        elif message == handover.LASTING_JOB:
            _hand_over(descriptors, _fork_keeper(clone_flags), clone_flags)
        elif descriptors:
            _hand_over(descriptors, spare_keeper or _fork_keeper(clone_flags), clone_flags)
            spare_keeper = _fork_keeper(clone_flags)
    if message == handover.LEAVE:
        if spare_keeper:
            spare_keeper.close()
        _wait_for_keepers()


def _fork_keeper(clone_flags: int) -> socket.socket:
    """Start a keeper and return the link to it, which is dead if the host is short of processes or memory."""
    to_keeper, to_spawner = socket.socketpair()
    with to_spawner, contextlib.suppress(OSError):
        if namespaces.fork(clone_flags) == 0:
            forked.exit_after(keeper.run, clone_flags, to_spawner)
    return to_keeper


def _hand_over(descriptors: list[int], to_keeper: socket.socket, clone_flags: int) -> None:
    try:
        with to_keeper:
            handover.send_job(to_keeper, descriptors)
    except OSError:  # A spare may have been killed.
        with contextlib.suppress(OSError), _fork_keeper(clone_flags) as new_keeper:
            handover.send_job(new_keeper, descriptors)
    for descriptor in descriptors:
        os.close(descriptor)


def _start_helper(role: str, folders: list[str], descriptors: list[int]) -> None:
    """Start the host's helper. It is not confined, so the supervisor chooses nothing of its command but the role."""
    command = [*paths.program(), "--host-helper", role, *folders]
    for door in descriptors:
        os.set_inheritable(door, False)
        with contextlib.suppress(OSError):  # The supervisor then finds the door closed.
            as_stdin = [(os.POSIX_SPAWN_DUP2, door, 0)]
            os.posix_spawn(command[0], command, {}, file_actions=as_stdin, setsigdef=[signal.SIGCHLD])
        os.close(door)


def _hand_to_child(descriptors: list[int], work: Callable[[int, socket.socket], None], clone_flags: int) -> None:
    """Pass descriptors to a new child that is in our own namespaces. Without namespaces, just close them."""
    to_child, to_spawner = socket.socketpair()
    with to_child, to_spawner, contextlib.suppress(OSError):
        if clone_flags and os.fork() == 0:
            forked.exit_after(work, clone_flags, to_spawner)
        handover.send_job(to_child, descriptors)
    for descriptor in descriptors:
        os.close(descriptor)


def _start_in_loopback(clone_flags: int, spawner: socket.socket) -> None:
    """Start a job's keeper inside a shared loopback, which a spare keeper could no longer enter, and reap it."""
    _, descriptors = handover.receive(spawner, max_descriptors=JOB_DESCRIPTORS + 1)
    loopback.join(clone_flags, descriptors.pop())
    _hand_over(descriptors, _fork_keeper(clone_flags), clone_flags)
    with contextlib.suppress(ChildProcessError):
        os.wait()


def _wait_for_keepers() -> None:
    """Wait a moment for the last keepers. Left behind, they would be zombies where process 1 reaps nothing."""
    signal.alarm(LAST_KEEPERS_SECONDS)
    with contextlib.suppress(ChildProcessError):
        os.wait()
