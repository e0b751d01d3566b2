"""The host's TCP and UDP sockets, from sock_diag(7), as `ss` gets them.

To fill /proc/net/tcp the kernel goes through its whole table of connections, even for someone who wants only listeners.
"""

import os
import socket
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

import psutil

NETLINK_SOCK_DIAG = 4
SOCK_DIAG_BY_FAMILY = 20
NLM_F_REQUEST = 0x1
NLM_F_DUMP = 0x300
NLMSG_ERROR = 2
NLMSG_DONE = 3
DATAGRAM_BYTES = 1 << 16  # The kernel sends at most half of that at a time.

_HEADER = struct.Struct("=IHH8x")  # of `nlmsghdr`: length, type, flags
_REQUEST = struct.Struct("=BB2xI48x")  # of `inet_diag_req_v2`: family, protocol, a bit for each wanted state
_ANSWER = struct.Struct("=BB2xHH16s16s28xI")  # of `inet_diag_msg`: family, state, both ports, both addresses, inode
_ERROR = struct.Struct("=i")

_PROTOCOLS = {"tcp": socket.IPPROTO_TCP, "udp": socket.IPPROTO_UDP}
# By the kernel's numbers. A UDP socket is `established` if it has a peer, and else `close`.
_STATES = {
    1: "established",
    2: "syn_sent",
    3: "syn_recv",
    4: "fin_wait1",
    5: "fin_wait2",
    6: "time_wait",
    7: "close",
    8: "close_wait",
    9: "last_ack",
    10: "listen",
    11: "closing",
}
_EVERY_STATE = sum(1 << number for number in _STATES)
_LISTEN = 1 << 10


@dataclass(frozen=True, kw_only=True)
class Socket:
    """A socket that has a port."""

    protocol: str
    state: str  # says nothing of one for UDP
    address: str
    port: int
    peer: str
    peer_port: int  # 0: it has no peer
    pid: int | None = None

    @property
    def is_listening(self) -> bool:
        return self.state == "listen" or (self.protocol == "udp" and not self.peer_port)


def host_sockets(*, only_listening: bool = False) -> list[Socket]:
    """Return the sockets, each with a process that holds it if one can be seen."""
    try:
        found = _from_netlink(only_listening)
    except OSError:  # The kernel lacks the module tcp_diag or udp_diag.
        found = _from_proc()
    return [each for each in found if each.is_listening or not only_listening]


def _from_netlink(only_listening: bool) -> list[Socket]:
    found = []
    for protocol, number in _PROTOCOLS.items():
        states = _EVERY_STATE
        if only_listening and protocol == "tcp":
            states = _LISTEN
        for family in (socket.AF_INET, socket.AF_INET6):
            found += [_parse(protocol, answer) for answer in _dump(_REQUEST.pack(family, number, states))]
    holders = _holders({inode for _, inode in found if inode})
    return [replace(each, pid=holders.get(inode)) for each, inode in found]


def _dump(request: bytes) -> Iterator[bytes]:
    """Yield the body of each message in the kernel's answer."""
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, NETLINK_SOCK_DIAG) as link:
        link.send(_HEADER.pack(_HEADER.size + len(request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP) + request)
        while True:
            datagram = link.recv(DATAGRAM_BYTES)
            start = 0
            while start < len(datagram):
                length, kind, _ = _HEADER.unpack_from(datagram, start)
                body = datagram[start + _HEADER.size : start + length]
                if kind in (NLMSG_DONE, NLMSG_ERROR):
                    (code,) = _ERROR.unpack_from(body)
                    if code:
                        raise OSError(-code, os.strerror(-code))
                    return
                yield body
                start += length + -length % 4


def _parse(protocol: str, answer: bytes) -> tuple[Socket, int]:
    """Return a socket and its inode, which is 0 if no process holds it."""
    family, state, port, peer_port, address, peer, inode = _ANSWER.unpack_from(answer)
    if family == socket.AF_INET:
        address = address[:4]
        peer = peer[:4]
    parsed = Socket(
        protocol=protocol,
        state=_STATES[state],
        address=socket.inet_ntop(family, address),
        port=socket.ntohs(port),
        peer=socket.inet_ntop(family, peer),
        peer_port=socket.ntohs(peer_port),
    )
    return parsed, inode


def _holders(inodes: set[int]) -> dict[int, int]:
    """Return the process that holds each socket. Of several it is the last: a service, and not systemd."""
    wanted = {f"socket:[{inode}]": inode for inode in inodes}
    holders = {}
    for pid in reversed(psutil.pids()):
        if not wanted:
            break
        with suppress(OSError), os.scandir(f"/proc/{pid}/fd") as descriptors:
            for descriptor in descriptors:
                with suppress(FileNotFoundError):
                    target = os.readlink(descriptor.path)  # noqa: PTH115  (A `Path` would take longer than the call.)
                    if inode := wanted.pop(target, None):
                        holders[inode] = pid
    return holders


def _from_proc() -> list[Socket]:
    found = []
    for each in psutil.net_connections("inet"):
        if not each.laddr:
            continue
        peer, peer_port = each.raddr or ("", 0)
        found.append(
            Socket(
                protocol="tcp" if each.type == socket.SOCK_STREAM else "udp",
                state=each.status.lower(),
                address=each.laddr.ip,
                port=each.laddr.port,
                peer=peer,
                peer_port=peer_port,
                pid=each.pid,
            )
        )
    return found
