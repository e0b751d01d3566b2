"""Reads views, for the model, for packs and for the operator."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

from appliance.base.config import Config
from appliance.base.wire import Json
from appliance.host import protocol
from appliance.host.client import Helper
from appliance.host.enabled import enabled_views, require_enabled
from appliance.host.listing import Choice, Listing
from appliance.host.reading import Query, Reading
from appliance.host.settings import HOST_VIEWS

if TYPE_CHECKING:
    from appliance.sandbox.process import Spawner

DEADLINE = 50.0  # seconds


class Viewer:
    """Reads those views that `host_views` leaves on."""

    def __init__(self, config: Config, ask: Callable[[Json], Awaitable[Json]]):
        self.enabled = enabled_views(config[HOST_VIEWS], config.source(HOST_VIEWS))
        self._ask = ask

    @classmethod
    def for_service(cls, config: Config, spawner: "Spawner") -> "Viewer":
        """Return the supervisor's viewer, which asks the helper."""
        home = config.home.inside or config.home
        return cls(config, partial(Helper("views", home.service, spawner).ask, deadline=DEADLINE))

    @classmethod
    def for_client(cls, config: Config) -> "Viewer":
        """Return a viewer that needs no service. It asks the package's helper if it may, or else looks for itself."""
        service = config.home.service
        if service and os.access(protocol.socket_path(service, "views"), os.W_OK):
            return cls(config, partial(Helper("views", service).ask, deadline=DEADLINE))
        return cls(config, partial(_answer_here, config.home.state))

    async def read(self, query: Query) -> Reading:
        """Return all of a view's rows, or raise an `OmegaError` that says why there are none to be had."""
        require_enabled(query, self.enabled)
        return Reading.from_json(await self._ask(asdict(query)))

    async def listing(self, query: Query, choice: Choice) -> Listing:
        """Return some of a view's rows. The helper chooses them, as a view may have too many for the service."""
        require_enabled(query, self.enabled)
        return cast(Listing, await self._ask({**asdict(query), "choice": asdict(choice)}))


async def _answer_here(state: Path, request: Json) -> Json:
    from appliance.host.views import serving  # Late, as it loads psutil, which the supervisor never needs.

    return await asyncio.to_thread(serving.answer, state, request)
