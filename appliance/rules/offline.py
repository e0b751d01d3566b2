"""What a client does with a confined worker of its own. It needs the service only for its packs and its key."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from appliance.base.config import Config
from appliance.base.paths import expanded
from appliance.base.wire import Json
from appliance.core.service.client import Client
from appliance.host.api import Viewer
from appliance.rules.audit import Audit, Auditor
from appliance.rules.opened import DRAFT_PREFIX, NAME, Opened, installed_folder, shipped
from appliance.rules.operator_sources import OperatorSources
from appliance.rules.pack import MANIFEST, RULES
from appliance.rules.records import CheckedAudit
from appliance.sandbox.box import Sandbox
from appliance.sandbox.process import Spawner

T = TypeVar("T")


def ask(client: Client, pack: str, files: Mapping[str, str], at: str, question: Callable[[Audit], Awaitable[T]]) -> T:
    """Return the answer to a question about a pack, which is a folder or a name."""
    named = _named(client, pack)  # This may fork a service, which must not inherit the spawner.
    if not client.home.service:
        with suppress(OSError):  # Only a command, or a pack in the workspace, needs the folders.
            client.home.create()

    async def answer(sandbox: Sandbox) -> T:
        sources = OperatorSources(sandbox, mask=lambda text: text, viewer=Viewer.for_client(sandbox.config))
        opened = named or sources.folder(_folder(pack))
        async with Auditor(sandbox).open(opened, sources, files=files, at=at) as audit:
            return await question(audit)

    with _own_sandbox(client.config()) as sandbox:
        return asyncio.run(answer(sandbox))


def check(config: Config, receipt: Json) -> CheckedAudit:
    """Check an audit's receipt, bar who signed it. Raise an `OmegaError` with its first fault."""
    with _own_sandbox(config) as sandbox:
        return asyncio.run(Auditor(sandbox).check(receipt))


def _named(client: Client, pack: str) -> Opened | None:
    """Return the pack of this name, or None if a folder is meant."""
    if not re.fullmatch(NAME, pack) or os.path.lexists(Path(pack, MANIFEST)):
        return None
    home = client.home
    may_be_installed = home.service and os.geteuid() != 0  # Only root can look into a system service's folder.
    if may_be_installed or pack.startswith(DRAFT_PREFIX) or os.path.lexists(installed_folder(home) / pack):
        return Opened.from_json(client.call("packs open", name=pack))
    if os.path.lexists(Path(pack, RULES)):
        return None
    return shipped(pack)


def _folder(pack: str) -> Path:
    path = expanded(pack)
    if path.name in (MANIFEST, RULES):
        return path.parent
    return path


@contextmanager
def _own_sandbox(config: Config) -> Iterator[Sandbox]:
    with closing(Spawner()) as spawner:
        yield Sandbox(config, spawner)
