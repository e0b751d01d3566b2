"""Audits for watches: each gives its findings with their rows and keys, and says what it read."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.base.errors import UsageError
from appliance.base.paths import expanded
from appliance.rules.opened import DRAFT_PREFIX, Opened
from appliance.rules.records import Report, Supply
from appliance.rules.sources import reads_logs

if TYPE_CHECKING:  # Clients import this module too, through `api`.
    from appliance.rules.library import Library
    from appliance.rules.service_audits import ServiceAudits


@dataclass(frozen=True)
class Look:
    """One audit of a watched pack."""

    report: Report
    opened: Opened
    host_tables: Mapping[str, Supply]  # the rows that it got from views of the host, by table

    @property
    def is_untrusted(self) -> bool:
        """Whether the model, or anyone who can write to a log, may have written some of its rows."""
        return reads_logs(self.opened) or any(table["origin"] == "model" for table in self.report["tables"])


@dataclass(frozen=True)
class Inputs:
    """What a pack reads that may change."""

    files: list[Path]
    views: dict[str, str]  # the view of the host, by table


class Watching:
    """These read with the rights of the owner's tools."""

    def __init__(self, library: "Library", audits: "ServiceAudits"):
        self._library = library
        self._audits = audits

    async def open(self, name: str) -> Opened:
        """Return an installed or a shipped pack."""
        if name.startswith(DRAFT_PREFIX):
            raise UsageError(f"A draft cannot be watched. Approve it first, with `packs approve {name}`.")
        if "/" in name:
            raise UsageError(f"A watch takes the name of a pack. Install this one first: `packs install {name}`.")
        return await self._library.open(name)

    async def look(self, opened: Opened, files: Mapping[str, str], limit: int) -> Look:
        """Audit a pack for up to `limit` findings of each kind. `files` take the place of those tables' sources."""
        async with self._audits.auditor.open(opened, self._audits.sources, files=files) as audit:
            report = await audit.report(with_rows=True, with_keys=True, limit=limit)
        return Look(report, opened, audit.host_tables)

    async def has_changed(self, look: Look, table: str) -> bool:
        """Return whether a view of the host now gives a table other rows than it did. This needs no worker."""
        supply = await self._audits.sources.table(look.opened, look.opened.pack.tables[table])
        return supply != look.host_tables.get(table)

    def inputs(self, opened: Opened, files: Mapping[str, str]) -> Inputs:
        """Return the files and the views that an audit would read. A pack's own files never change."""
        paths = []
        views = {}
        for name, table in opened.pack.tables.items():
            file = expanded(files.get(name) or table.file)
            if file.is_absolute():
                paths.append(file)
            elif table.host:
                views[name] = table.host.query["view"]
        return Inputs(paths, views)
