"""See the host: its load, processes, ports, disks, units, logs and more."""

import asyncio
from typing import TYPE_CHECKING, Annotated

from appliance.base.errors import UsageError
from appliance.base.parameters import Arg
from appliance.core.command import client_command, command
from appliance.core.message import Message
from appliance.host import display
from appliance.host.catalogue import view_name
from appliance.host.listing import Choice, Listing
from appliance.host.reading import Query
from appliance.host.viewer import Viewer

if TYPE_CHECKING:
    from appliance.core.service.client import Client

ROWS_IN_CHAT = 20

ViewName = Annotated[str, Arg("Such as summary, processes, ports, disks or units. Leave it out to list them all")]
Of = Annotated[str, Arg("A unit, a process id or a path, for a view that takes one")]


@client_command("host", show=display.for_terminal)
def host(
    client: "Client",
    view: ViewName = "",
    of: Of = "",
    *,
    match: Annotated[str, Arg("Only the rows that have all of these words")] = "",
    sort: Annotated[str, Arg("A column")] = "",
    limit: Annotated[int, Arg("At most this many rows")] = 0,
    since: Annotated[str, Arg("Of a log: how far back, such as 15m, 7d, boot, today or a time")] = "",
    level: Annotated[str, Arg("Of a log: the least severe level, such as warning")] = "",
) -> Listing:
    """Show a view of the host. This needs no service and no model."""
    viewer = Viewer.for_client(client.config())
    return asyncio.run(_listing(viewer, Query(view_name(view), of, since, level), Choice(match, sort, limit)))


class HostCommands:
    def __init__(self, viewer: Viewer):
        self._viewer = viewer

    @command("host view", slash="host", show=display.for_terminal, listed=False)
    async def show(self, caller: Message, view: ViewName = "", of: Of = "") -> Listing:
        """Show a view of the host."""
        return await _listing(self._viewer, Query(view_name(view), of), Choice(limit=ROWS_IN_CHAT, fold_alike=True))


async def _listing(viewer: Viewer, query: Query, choice: Choice) -> Listing:
    if not query.view:
        raise UsageError(display.catalogue(viewer.enabled))
    return await viewer.listing(query, choice)
