"""The sandbox as the rest of the program sees it: jobs for tools, and workers of our own."""

import json
import math
import os
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from appliance import paths, wire
from appliance.config import Config
from appliance.errors import ConfigError, OmegaError
from appliance.sandbox import beneath, tool_policy
from appliance.sandbox.file_policy import FilePolicy
from appliance.sandbox.job import Job
from appliance.sandbox.landlock_rules import usable_abi
from appliance.sandbox.process import Spawner
from appliance.sandbox.worker import Link, Worker
from appliance.settings import sandbox as settings

PATH = "/usr/local/bin:/usr/bin:/bin"
FILE_DEADLINE = 30.0
LIBRARIES = (
    *("/usr", "/lib", "/lib64", "/etc/ld.so.cache"),
    *("/dev/urandom", "/proc/cpuinfo", "/sys/devices/system/cpu"),
)
_NETWORK_FILES = (
    *("/etc/resolv.conf", "/etc/hosts", "/etc/nsswitch.conf", "/etc/gai.conf", "/etc/services"),
    *("/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/ca-trust"),
)
# Root's tar would try to restore owners, which no tool can.
_TOOL_ENV = {"PATH": PATH, "LANG": "C.UTF-8", "TAR_OPTIONS": "--no-same-owner"}


class Sandbox:
    def __init__(self, config: Config, spawner: Spawner):
        self.config, self.spawner, home = config, spawner, config.home
        self.workspace = home.workspace.resolve()
        self.abi = usable_abi(config[settings.MAX_ABI])
        self.readable: list[Callable[[], list[Path]]] = []  # features add folders that tools may read
        # What the supervisor itself needs beyond its home. Add to these while attaching.
        self.service_read: list[Path] = []
        self.service_write: list[Path] = []
        policies = [
            config.path(settings.FILE_POLICY, "policy.yaml"),
            tool_policy.path_in(config),
        ]
        credentials = [Path(folder)] if (folder := os.environ.get("CREDENTIALS_DIRECTORY")) else []
        self._hidden = _real([home.config, home.state, home.socket.parent, *credentials, *_linked_from(home.config)])
        program = (*map(Path, paths.runtime_paths()), *paths.starting_paths(), *paths.private_paths())
        self._frozen = _real([*policies, paths.PROFILES, *program])
        self.protected = [Path(path) for path in (*self._hidden, *self._frozen)]
        if inside := [path for path in self.protected if path.is_relative_to(self.workspace)]:
            raise ConfigError(f"{inside[0]} is in the workspace, where a tool could change it. Move it out.")
        self.policy = FilePolicy.load(policies[0], self.workspace, self._hidden)
        self.writable = (str(self.workspace), *self.policy.write)
        self._workers: WeakSet[Worker] = WeakSet()

    def tool_job(
        self,
        name: str,
        *,
        argv: tuple[str, ...] = (),
        module: str = "",
        folder: str = "",
        network: bool = False,
        read: Iterable[str] = (),
        write: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Job:
        """A job with a tool's rights, and those given here. It works and writes in `folder`, or the workspace."""
        if self.policy.landlock_required and not self.abi:
            raise OmegaError(
                "This kernel has no Landlock, so the shell and the file tools are off. "
                "Boot with `landlock` in `lsm=`, or set `compatibility: best_effort` in policy.yaml."
            )
        folder = os.path.normpath(self.workspace / folder)
        own = folder if beneath.within(folder, [str(self.workspace)]) else str(self.workspace)
        scratch = f"{own}/.tmp"  # A project outside the workspace is left with no folder of ours.
        shared = (str(path) for more in self.readable for path in more())
        network_files = _NETWORK_FILES if network else ()
        folders = (folder,) if own == folder else (folder, scratch)
        return Job(
            name,
            argv,
            module,
            read=(*self.policy.read, str(self.workspace), *shared, *network_files, *read),
            write=(*folders, *self.policy.write, *write),
            network=network,
            cwd=folder,
            env={**_TOOL_ENV, "HOME": folder, "TMPDIR": scratch, **(env or {})},
            memory=self.config[settings.TOOL_MEMORY] << 20,
            file_size=self.config[settings.TOOL_FILE_SIZE] << 20,
            cpu_seconds=math.ceil(self.config[settings.SHELL_TIMEOUT]) * 4,
            tasks=self.config[settings.TOOL_TASKS],
            merge_stderr=True,
            needs_landlock=self.policy.landlock_required,
            made=(folder, scratch),
            hidden=self._hidden,
            frozen=self._frozen,
            untrusted=(folder, *self.writable),
            abi=self.abi,
        )

    def is_read_only(self, path: Path | str, folder: str = "") -> bool:
        """Whether `policy.yaml` grants a path that no tool can have written, nor have led there with a link."""
        writable = (*self.writable, *filter(None, [folder]))
        if not Path(path).is_absolute() or ".." in Path(path).parts:  # After a link, `..` is not where it seems.
            return False
        real = beneath.resolve(str(path), writable)
        return beneath.within(real, self.policy.read) and not beneath.within(real, (*writable, *self._hidden))

    def grants(self, path: str, write: bool) -> bool:
        """What the kernel would say of a tool's path. For explaining only."""
        real, job = os.path.realpath(self.workspace / path), self.tool_job("explain")
        granted = job.write if write else (*job.write, *job.read)
        closed = (*job.hidden, *job.frozen) if write else job.hidden
        roots = [beneath.resolve(root, job.untrusted) for root in granted]
        barred = [found for found in closed if beneath.within(real, [found])]
        return any(beneath.within(real, [root]) and all(root.startswith(f"{b}/") for b in barred) for root in roots)

    async def file_op(self, op: str, folder: str = "", **arguments: object) -> Any:
        """Call a function of `file_ops` with a tool's rights. This is how the workspace is touched."""
        job = self.tool_job("files", module="appliance.sandbox.file_ops", folder=folder)
        finished = await self.spawner.run(job, FILE_DEADLINE, wire.encode({"op": op, **arguments}))
        if finished.code:
            cause = finished.stopped or finished.output.decode(errors="replace")[-300:].strip()
            raise OmegaError(f"The file operation failed: {cause or f'exit code {finished.code}'}.")
        answer = json.loads(finished.output)
        if "error" in answer:
            raise OmegaError(answer["error"])
        return answer["result"]

    def worker(self, job: Job, deadline: float, prepare: Callable[[Link], Awaitable[None]] | None = None) -> Worker:
        """A worker that runs a module of ours. It may read the program besides what its job declares."""
        job = replace(
            job,
            read=(*paths.runtime_paths(), *LIBRARIES, *_NETWORK_FILES * job.network, *job.read),
            write=("/dev/null", *job.write),
            untrusted=(*self.writable, *job.untrusted),
            abi=self.abi,
        )
        worker = Worker(self.spawner, job, deadline=deadline, idle=self.config[settings.WORKER_IDLE], prepare=prepare)
        self._workers.add(worker)
        return worker

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()


def _real(found: Iterable[Path | str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(os.path.realpath, found)))


def _linked_from(config: Path) -> list[Path]:
    """Config files that are kept elsewhere, as in a repository of dotfiles."""
    return [path for path in config.glob("*.*") if path.is_symlink() and path.is_file()]
