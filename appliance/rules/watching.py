"""Audits for watches: each gives its findings with their rows and keys, and says what it read."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from appliance.base.errors import UsageError
from appliance.base.paths import expanded
from appliance.rules.opened import DRAFT_PREFIX, Opened
from appliance.rules.records import Finding, Report, Supply
from appliance.rules.sources import reads_logs

if TYPE_CHECKING:  # Clients import this module too, through `api`.
    from appliance.rules.audit import Audit
    from appliance.rules.library import Library
    from appliance.rules.service_audits import ServiceAudits


@dataclass(frozen=True)
class HostTables:
    """The rows that an audit got from views of the host."""

    opened: Opened
    supplies: Mapping[str, Supply]  # by table


@dataclass(frozen=True)
class Look:
    """One audit of a watched pack."""

    report: Report  # without its findings
    findings: AsyncIterator[Finding]  # with their rows and keys
    host_tables: HostTables
    is_untrusted: bool  # the model, or anyone who can write to a log, may have written some of its rows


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

    @asynccontextmanager
    async def look(self, opened: Opened, files: Mapping[str, str], limit: int) -> AsyncIterator[Look]:
        """Audit a pack for up to `limit` findings of each kind. `files` take the place of those tables' sources."""
        async with self._audits.auditor.open(opened, self._audits.sources, files=files) as audit:
            report = await audit.report(limit=0)
            is_untrusted = reads_logs(opened) or any(table["origin"] == "model" for table in report["tables"])
            yield Look(report, _findings(audit, report, limit), HostTables(opened, audit.host_tables), is_untrusted)

    async def has_changed(self, last: HostTables, table: str) -> bool:
        """Return whether a view of the host now gives a table other rows than it did. This needs no worker."""
        supply = await self._audits.sources.table(last.opened, last.opened.pack.tables[table])
        return supply != last.supplies.get(table)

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


async def _findings(audit: "Audit", report: Report, limit: int) -> AsyncIterator[Finding]:
    from appliance.core.erasure.scan import Pace  # with SQLite, which clients do without

    if not any(report["counts"].values()):  # as when the worker has failed
        return
    pace = Pace()
    async for batch in audit.findings(with_rows=True, with_keys=True, limit=limit):
        for finding in batch:
            yield finding
            await pace.pause_if_due()
