"""What the supervisor, the spawner, a keeper and a job's process send each other over their Unix sockets.

Each message is one byte, with descriptors attached to some.
"""

import json
import socket
from collections.abc import Sequence

# From the supervisor to the spawner. Each job is `WAKE` and then `JOB`, and a helper likewise.
WAKE = b"\n"  # ends a line for the shell that starts the spawner
JOB = b"j"  # bears a job's descriptors, and goes on to its keeper and its process
LASTING_JOB = b"w"  # the same for one that stays, such as a worker
LOOPBACK = b"o"  # bears a socket, over which a new loopback comes back
LEAVE = b"q"
HELPERS = {"views": b"v", "runbooks": b"r"}  # Each bears the socket on which the host's helper is to serve that role.

# From a job's process to its keeper, which gets at most one of them.
_MOUNT_NAMESPACE = b"m"
_LISTENER = b"l"


def send_job(link: socket.socket, descriptors: Sequence[int]) -> None:
    """Pass on a job's descriptors."""
    socket.send_fds(link, [JOB], descriptors)


def send_loopback(link: socket.socket, descriptor: int) -> None:
    """Answer a request for a loopback with its namespace."""
    socket.send_fds(link, [LOOPBACK], [descriptor])


def receive(link: socket.socket, max_descriptors: int) -> tuple[bytes, list[int]]:
    """Wait for a message, and return it with its descriptors. Both are empty once the other side has hung up."""
    message, descriptors, _, _ = socket.recv_fds(link, 1, max_descriptors)
    return message, descriptors


def read_line(link: socket.socket) -> bytes:
    """Wait for a line that nothing follows."""
    return link.makefile("rb").readline()


def send_mount_namespace(keeper: socket.socket, namespace: int) -> None:
    """Have the keeper hold a job's mount namespace until it exits."""
    socket.send_fds(keeper, [_MOUNT_NAMESPACE], [namespace])


def send_listener(keeper: socket.socket, listener: int, writable: list[str]) -> None:
    """Give the keeper a job's seccomp listener, and the paths that the job may change."""
    socket.send_fds(keeper, [_LISTENER], [listener])
    keeper.sendall(json.dumps(writable).encode() + b"\n")


def receive_listener(child: socket.socket) -> tuple[int, list[str]] | None:
    """Wait for a job's one message. Return what `send_listener` sent, or None. A mount namespace just stays open."""
    message, descriptors = receive(child, max_descriptors=1)
    if message != _LISTENER:
        return None
    return descriptors[0], json.loads(read_line(child))
