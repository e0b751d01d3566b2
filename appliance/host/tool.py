"""The model's tool for the views."""

from typing import Annotated

from appliance.base import zones
from appliance.base.errors import OmegaError
from appliance.base.parameters import Arg
from appliance.base.wire import Json
from appliance.core.gate.call import Call
from appliance.core.gate.effects import Effect, ReadsLogs, ReadsUntrusted
from appliance.core.message import OWNER, Situation
from appliance.core.tool import Result, tool
from appliance.host import display
from appliance.host.catalogue import VIEWS, view_name
from appliance.host.listing import Choice
from appliance.host.reading import Query
from appliance.host.viewer import Viewer

SHOWN_ROWS = 20
MOST_ROWS = 1000  # The service waits while they are put into words.


class HostTool:
    def __init__(self, viewer: Viewer, zone_name: str):
        self._viewer = viewer
        self._zone_name = zone_name

    def _effects(self, situation: Situation, arguments: Json) -> list[Effect]:
        """Return none for a call that will be refused, so that the owner is not asked in vain."""
        name = view_name(arguments["view"])
        if name in self._viewer.enabled and VIEWS[name].is_log and situation.message.audience == OWNER:
            return [ReadsLogs(), ReadsUntrusted()]
        return []

    def _is_set_up(self) -> bool:
        return bool(self._viewer.enabled)

    @tool("host", effects=_effects, is_set_up=_is_set_up)
    async def host(
        self,
        call: Call,
        view: str,
        of: Annotated[str, Arg(aliases=("unit", "path", "name"))] = "",
        pid: int = 0,
        match: Annotated[str, Arg(aliases=("filter", "grep"))] = "",
        sort: str = "",
        limit: Annotated[int, Arg(aliases=("lines",))] = SHOWN_ROWS,
        since: str = "",
        level: Annotated[str, Arg(aliases=("priority",))] = "",
    ) -> Result:
        """See this machine, as shell cannot; view is summary (load, memory), processes, ports, disks, space (what fills
        the folder `of`), units, troubled (failed units), journal, kernel, network, packages, accounts, sshd,
        certificates, or help for more. The host is shown only to the owner, in private."""
        if call.turn.message.audience != OWNER:
            raise OmegaError("The host is shown only to the owner in private, and others read this conversation.")
        name = view_name(view)
        if name == "help":
            return Result(display.catalogue(self._viewer.enabled))
        choice = Choice(match, sort, min(max(limit, 1), MOST_ROWS), fold_alike=True)
        listing = await self._viewer.listing(Query(name, str(pid or of).strip(), since, level), choice)
        text = display.for_model(listing, zones.chosen(self._zone_name), call.room)
        if VIEWS[name].is_log:
            return Result(text, "untrusted", f"host:{name}")
        return Result(text, "tool", f"host:{name}")
