"""The views `ports`, `connections` and `network`."""

import functools
import ipaddress
import socket
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psutil

from appliance.host.reading import Cell, Gap, Query, Reading, Row
from appliance.host.views.processes import name_of, unit_of
from appliance.host.views.sockets import host_sockets
from appliance.host.views.system import REMEDY, text_of, user_name

IFF_UP = 1
_OWNER_COLUMNS = ("user", "pid", "process", "unit")
_CONNECTION_COLUMNS = ("protocol", "direction", "local", "peer", "port", "state", "pid")


def ports(query: Query) -> Reading:
    owner_of = functools.cache(_owner)
    rows: list[Row] = []
    for each in host_sockets(only_listening=True):
        row: Row = {
            "protocol": each.protocol,
            "address": each.address,
            "port": each.port,
            "exposed": not _is_loopback(each.address),
        }
        rows.append(row | owner_of(each.pid))
    rows.sort(key=lambda row: (not row["exposed"], row["protocol"], row["port"], row["address"]))
    return Reading(rows, _gaps_in_owners(rows))


def connections(query: Query) -> Reading:
    sockets = host_sockets()
    listening = {each.port for each in sockets if each.state == "listen"}
    counts: Counter[tuple[Cell, ...]] = Counter()
    for each in sockets:
        if not each.peer_port:
            continue
        direction = "out"
        port = each.peer_port
        state = each.state
        if each.protocol == "udp":
            state = "connected"
        elif each.port in listening:
            direction = "in"
            port = each.port
        counts[each.protocol, direction, each.address, each.peer, port, state, each.pid] += 1
    names: dict[Cell, str | None] = {pid: name_of(pid) for pid in {each.pid for each in sockets} if pid}
    rows: list[Row] = []
    for cells, count in counts.most_common():
        row = dict(zip(_CONNECTION_COLUMNS, cells, strict=True))
        rows.append(row | {"count": count, "process": names.get(row["pid"])})
    return Reading(rows, _gaps_in_owners([row for row in rows if row["state"] != "time_wait"]))


def network(query: Query) -> Reading:
    addresses = psutil.net_if_addrs()
    gateways = _default_gateways()
    rows: list[Row] = []
    for name, traffic in psutil.net_io_counters(pernic=True, nowrap=False).items():
        prefixes = []
        mac = None
        for each in addresses.get(name, []):
            if each.family == psutil.AF_LINK:
                mac = each.address
            else:
                prefixes.append(_with_prefix(each.address, each.netmask))
        rows.append(
            {
                "name": name,
                "state": _state_of(name),
                "addresses": ",".join(prefixes) or None,
                "gateway": ",".join(gateways.get(name, [])) or None,
                "mac": mac,
                "mtu": int(text_of(f"/sys/class/net/{name}/mtu") or 0) or None,
                "received": traffic.bytes_recv,
                "sent": traffic.bytes_sent,
                "packets_received": traffic.packets_recv,
                "packets_sent": traffic.packets_sent,
                "errors": traffic.errin + traffic.errout,
                "dropped": traffic.dropin + traffic.dropout,
            }
        )
    rows.sort(key=lambda row: (not row["gateway"], not row["addresses"], row["name"]))
    return Reading(rows)


def _is_loopback(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped.is_loopback
    return address.is_loopback


def _owner(pid: int | None) -> Row:
    if pid:
        with suppress(psutil.Error):
            user = user_name(psutil.Process(pid).uids().effective)
            return {"user": user, "pid": pid, "process": name_of(pid), "unit": unit_of(pid)}
    return dict.fromkeys(_OWNER_COLUMNS)


def _gaps_in_owners(rows: list[Row]) -> list[Gap]:
    """Return a gap if owners are missing for lack of rights. The kernel's own sockets have none."""
    if all(row["pid"] for row in rows):
        return []
    try:
        Path("/proc/1/exe").readlink()
    except OSError:
        return [Gap(f"Not every owner can be seen. {REMEDY}", _OWNER_COLUMNS)]
    return []


def _with_prefix(address: str, netmask: str | None) -> str:
    bare, _, _ = address.partition("%")  # A link-local address ends in its interface.
    if not netmask:
        return bare
    return f"{bare}/{int(ipaddress.ip_address(netmask)).bit_count()}"


def _state_of(name: str) -> str | None:
    """Return an interface's state. Loopback and tunnels report none, so their flags decide."""
    state = text_of(f"/sys/class/net/{name}/operstate")
    if state == "unknown" and int(text_of(f"/sys/class/net/{name}/flags") or "0", 16) & IFF_UP:
        return "up"
    return state or None


def _default_gateways() -> dict[str, list[str]]:
    """Return the gateways of the default routes, by interface."""
    gateways: dict[str, list[str]] = {}
    for line in text_of("/proc/net/route").splitlines()[1:]:
        name, destination, gateway, *_ = line.split()
        if not int(destination, 16) and int(gateway, 16):
            address = ipaddress.IPv4Address(socket.ntohl(int(gateway, 16)))
            gateways.setdefault(name, []).append(str(address))
    for line in text_of("/proc/net/ipv6_route").splitlines():
        _, prefix_length, _, _, gateway, *_, name = line.split()
        if not int(prefix_length, 16) and int(gateway, 16):
            gateways.setdefault(name, []).append(str(ipaddress.IPv6Address(int(gateway, 16))))
    return gateways
