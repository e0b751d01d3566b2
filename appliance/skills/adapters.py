"""Provider and channel plugins, which the operator lists in `plugins.yaml`. Each has a confined process."""

import asyncio
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias

from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.sandbox import settings as sandbox_settings
from appliance.sandbox.box import Sandbox
from appliance.sandbox.job import Job
from appliance.sandbox.worker import Link, Worker
from appliance.secrets.secrets import Secrets
from appliance.skills.confinement import confined_job
from appliance.skills.profile import AdapterEntry, PluginsProfile, ProfileFile

AdapterRole: TypeAlias = Literal["provider", "channel"]


@dataclass(frozen=True)
class Candidate:
    """A listed plugin, and the job and the worker that would run it."""

    entry: AdapterEntry
    job: Job
    worker: Worker


class Hosted:
    """Whichever listed plugin registers one name. That is known only by running them, the likeliest first."""

    def __init__(self, wanted: str, candidates: Sequence[Candidate]):
        self._wanted = wanted
        self._candidates = candidates
        self._lock = asyncio.Lock()

    async def find(self) -> Candidate:
        """Return the plugin that registers the name, with its worker started."""
        problems = []
        async with self._lock:
            for candidate in self._candidates:
                try:
                    async with candidate.worker.link():
                        self._candidates = [candidate]
                        return candidate
                except OmegaError as error:
                    problems.append(f"{candidate.entry.file.name}: {error}")
        raise OmegaError(f"No plugin in plugins.yaml gives the {self._wanted}. {' '.join(problems)}")

    async def call(self, op: str, **arguments: object) -> Any:
        """Make a request of the plugin's worker."""
        plugin = await self.find()
        return await plugin.worker.call(op, **arguments)

    def inputs(self) -> list[object]:
        """Return all that its process would be started from now. If that is the same later, it need not restart."""
        return [(each.entry, each.job, _file_stamps(each.entry.file.parent)) for each in self._candidates]

    def stop(self) -> None:
        """Stop the workers."""
        for candidate in self._candidates:
            candidate.worker.stop()


class AdapterPlugins:
    """The provider and channel plugins that `plugins.yaml` lists."""

    def __init__(self, sandbox: Sandbox, secrets: Secrets, profile: ProfileFile[PluginsProfile]):
        self._sandbox = sandbox
        self._secrets = secrets
        self._profile = profile

    @property
    def any_listed(self) -> bool:
        """Whether there are any. The names that they register are known only once they run."""
        return bool(self._profile.now.adapters)

    def host(self, role: AdapterRole, name: str, settings: Json, deadline: float) -> Hosted:
        """Return the provider or channel of this name. Its process starts when it is used, and the caller stops it."""
        wanted = f"{role} {name}".lower()
        entries = self._profile.now.adapters
        namesakes_first = sorted(entries, key=lambda entry: entry.file.stem.lower() != name.lower())
        candidates = []
        for entry in namesakes_first:
            candidates.append(self._make_candidate(entry, wanted, settings, deadline))
        return Hosted(wanted, candidates)

    def _make_candidate(self, entry: AdapterEntry, wanted: str, settings: Json, deadline: float) -> Candidate:
        async def prepare(link: Link) -> None:
            if not await link.call("start", file=str(entry.file), wanted=wanted, settings=settings | entry.config):
                raise OmegaError("It registers other names.")

        job = confined_job(
            self._sandbox,
            self._secrets,
            name=entry.file.stem,
            module="appliance.skills.adapter_worker",
            folder=entry.file.parent,
            secret_names=entry.secrets,
            network=entry.network,
        )
        job = self._sandbox.worker_job(job)
        idle = self._sandbox.config[sandbox_settings.WORKER_IDLE]
        # The sandbox would stop a worker of its own at a reload, which a channel's must outlive.
        return Candidate(entry, job, Worker(self._sandbox.spawner, job, deadline=deadline, idle=idle, prepare=prepare))


def _file_stamps(folder: Path) -> object:
    """Return what changes whenever a file under a folder does. If we may not look, it equals nothing else."""
    stamps = {}
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # a broken link
                status = Path(parent, name).stat()
                stamps[parent, name] = (status.st_ctime_ns, status.st_size)
    return stamps or object()
