"""The helper's role `views`."""

import os
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from appliance.base.errors import OmegaError, cause
from appliance.base.wire import Json
from appliance.host.catalogue import view_for
from appliance.host.enabled import require_enabled_in_file
from appliance.host.listing import Choice, choose
from appliance.host.reading import Query, Reading
from appliance.host.views import (
    accounts,
    disks,
    growth,
    hardware,
    logs,
    network,
    packages,
    processes,
    space,
    sshd,
    summary,
    units,
)
from appliance.sandbox import kernel

CAP_DAC_READ_SEARCH = 2  # to read any folder, /etc/shadow and the journal
CAP_SYS_PTRACE = 19  # to see which files and sockets another user's process has open


def _certificates(query: Query) -> Reading:
    from appliance.host.views import certificates  # Late, as its library is larger than all the rest.

    return certificates.certificates(query)


READERS: Mapping[str, Callable[[Query], Reading]] = {
    "summary": summary.summary,
    "processes": processes.processes,
    "process": processes.process,
    "arguments": processes.arguments,
    "ports": network.ports,
    "connections": network.connections,
    "network": network.network,
    "disks": disks.disks,
    "space": space.space,
    "deleted": space.deleted,
    "devices": disks.devices,
    "hardware": hardware.hardware,
    "units": units.units,
    "troubled": units.troubled,
    "unit": units.unit,
    "timers": units.timers,
    "journal": logs.journal,
    "kernel": logs.kernel,
    "audit_log": logs.audit_log,
    "oom_kills": logs.oom_kills,
    "logfile": logs.logfile,
    "packages": packages.packages,
    "accounts": accounts.accounts,
    "sshd": sshd.sshd,
    "certificates": _certificates,
    "clock": summary.clock,
}


def drop_privileges() -> None:
    """Give up all of root's capabilities but the two that looking needs."""
    if os.geteuid() == 0:  # The package's user has only those, and would lose the right to pass them to journalctl.
        kernel.drop_privileges(keep=(1 << CAP_DAC_READ_SEARCH) | (1 << CAP_SYS_PTRACE))


def answer(state: Path, request: Json) -> Json:
    """Return a whole reading; or, for a request with a `choice`, a listing, so that only its rows are sent."""
    query = _query_in(request)
    if "choice" not in request:
        return look(query, state).to_json()
    choice = Choice.from_json(request["choice"])
    return dict(choose(query.view, look(query, state), choice))


def answer_if_enabled(config_folder: Path, state: Path, request: Json) -> Json:
    """Answer as the package's helper, which has rights that its peers lack, and so checks `host_views` for itself."""
    require_enabled_in_file(_query_in(request), config_folder)
    return answer(state, request)


def _query_in(request: Json) -> Query:
    return Query.from_json({name: value for name, value in request.items() if name != "choice"})


def look(query: Query, state: Path | None = None) -> Reading:
    """Return what a view shows now. The folder `state` keeps earlier readings of the disks."""
    view_for(query)
    try:
        reading = READERS[query.view](query)
    except OSError as error:
        raise OmegaError(f"The view {query.view} cannot be read: {cause(error)}.") from error
    if query.view == "disks":
        growth.fill_in(reading, state, time.time())
    return reading
