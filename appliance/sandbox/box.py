"""The sandbox as the rest of the program sees it: jobs for tools, and workers of our own.

Many methods take a `folder`. That is a message's: empty or absolute for the owner, and within `rooms/` for a room.
Its `address` brings the folders that the owner has granted in a chat.
"""

import functools
import hashlib
import json
import math
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakSet

from appliance.base import paths, wire
from appliance.base.config import Config
from appliance.base.errors import ConfigError, OmegaError
from appliance.sandbox import beneath, disk, environment, procfs, rooms, settings
from appliance.sandbox.file_policy import FilePolicy, Granted, combined
from appliance.sandbox.job import Job
from appliance.sandbox.kernel import PATH_MAX
from appliance.sandbox.landlock_rules import usable_abi
from appliance.sandbox.process import Spawner
from appliance.sandbox.worker import Prepare, Worker

PATH = "/usr/local/bin:/usr/bin:/bin"
FILE_DEADLINE = 30.0
CPU_PER_SECOND = 4  # seconds of CPU that each process may use for each second that its job may run
TOOL_UMASK = 0o022  # The service's own is 077, for its state.
_READING_OPS = ("read", "view", "read_base64", "search")

# What any program of ours reads in order to run.
LIBRARIES = (
    "/usr",
    "/lib",
    "/lib64",
    "/etc/ld.so.cache",
    "/dev/urandom",
    "/proc/cpuinfo",
    "/sys/devices/system/cpu",
)
# What a job with the network reads in order to look up names and check certificates.
_NETWORK_FILES = (
    "/etc/resolv.conf",
    "/etc/hosts",
    "/etc/nsswitch.conf",
    "/etc/gai.conf",
    "/etc/services",
    "/etc/ssl/certs",
    "/etc/pki/tls/certs",
    "/etc/pki/ca-trust",
)
_TOOL_ENV = {
    "PATH": PATH,
    "LANG": "C.UTF-8",
    "TAR_OPTIONS": "--no-same-owner",  # Root's tar would try to restore owners, which no tool can.
}


class OutOfReachError(OmegaError):
    """A file is missing, or the sandbox refused it."""

    def __init__(self, cause: str, refused: bool):
        super().__init__(cause)
        self.refused = refused


class Sandbox:
    """Declares jobs from the file policy, and answers what such a job could reach."""

    def __init__(
        self,
        config: Config,
        spawner: Spawner,
        tool_folders: Callable[[], list[Path]] = list,
        tool_grants: Callable[[str], Granted] = lambda address: Granted(),
    ):
        """`tool_folders` gives further folders to read, such as skills', and `tool_grants` those of one address."""
        self.config = config
        self.spawner = spawner
        self.workspace = config.home.workspace.resolve()
        self.abi = usable_abi(config[settings.MAX_ABI])
        self._tool_folders = tool_folders
        self._tool_grants = tool_grants
        self._workers: WeakSet[Worker] = WeakSet()

        self._hidden = _hidden_paths(config)
        self._frozen = _frozen_paths(config)
        self.protected = [Path(path) for path in (*self._hidden, *self._frozen)]
        for path in self.protected:
            if path.is_relative_to(self.workspace):
                raise ConfigError(f"{path} is in the workspace, where a tool could change it. Move it out.")

        procfs.mount_points()  # Once the service has confined itself, it cannot read them.
        self.policy = FilePolicy.load(settings.file_policy_path(config), self.workspace, self._hidden)
        self.writable = (str(self.workspace), *self.policy.write)  # by any audience's tools

    def tool_job(
        self,
        name: str,
        *,
        argv: tuple[str, ...] = (),
        module: str = "",
        folder: str = "",
        address: str = "",
        network: bool = False,
        read: Iterable[str] = (),
        write: Iterable[str] = (),
        env: Mapping[str, str] | None = None,
    ) -> Job:
        """Return a job with a tool's rights, and those given here. It works and writes in `folder`, or the workspace.

        If that folder is a room's, the job has that room's rights, and not the owner's.
        """
        if self.policy.landlock_required and not self.abi:
            raise OmegaError(
                "This kernel has no Landlock, so the shell and the file tools are off. "
                "Boot with `landlock` in `lsm=`, or set `compatibility: best_effort` in policy.yaml."
            )
        cwd = os.path.normpath(self.workspace / folder)
        if objection := procfs.objection(cwd):
            raise OmegaError(objection)
        scratch = self.scratch_of(folder)
        in_chat = self._granted_in_chat(folder, address)
        granted = combined([self._granted_to(folder), in_chat])
        shared = [str(path) for path in self._tool_folders()]
        writable = (cwd, scratch, *granted.write, *write)
        repositories = [path for path in granted.write if os.access(f"{path}/", os.F_OK)]
        variables = {**_TOOL_ENV, **environment.for_node(), "HOME": cwd, "TMPDIR": scratch}
        if self.is_project(folder):
            repositories.append(cwd)
            variables["HOME"] = scratch  # Package managers keep their caches there, which a commit would take in.
        variables.update(env or {})
        return Job(
            name=name,
            argv=argv,
            module=module,
            read=(*granted.read, *shared, *_network_files(network), *read),
            write=writable,
            network=network,
            cwd=cwd,
            env=variables,
            memory=self.config[settings.TOOL_MEMORY] * disk.MIB,
            file_size=self.config[settings.TOOL_FILE_SIZE] * disk.MIB,
            cpu_seconds=math.ceil(self.config[settings.SHELL_TIMEOUT]) * CPU_PER_SECOND,
            tasks=self.config[settings.TOOL_TASKS],
            merge_stderr=True,
            needs_landlock=self.policy.landlock_required,
            made=(cwd, scratch),
            umask=TOOL_UMASK,
            hidden=self._hidden_from(folder),
            frozen=self._frozen,
            untrusted=(cwd, *self.writable, *in_chat.read, *in_chat.write),
            state=str(self.config.home.state),
            delete_only=self.lacks_room(writable),
            repositories=tuple(dict.fromkeys(repositories)),
            git_notes=str(self.config.home.state / "cache" / "git"),
            abi=self.abi,
        )

    def is_project(self, folder: str) -> bool:
        """Return whether a folder is the owner's own work: one outside the workspace, or a repository within it."""
        if not folder or rooms.enclosing(folder):
            return False
        whole_path = self.workspace / folder
        if not whole_path.is_relative_to(self.workspace):
            return True
        return whole_path != self.workspace and os.path.lexists(whole_path / ".git")

    def scratch_of(self, folder: str) -> str:
        """Return where tools that work in a folder keep their temporary files. A project is left with none of ours."""
        cwd = os.path.normpath(self.workspace / folder)
        if not self.is_project(folder):
            return f"{cwd}/.tmp"
        return f"{self.workspace}/.tmp/project-{hashlib.sha256(os.fsencode(cwd)).hexdigest()[:8]}"

    def measuring_job(self, name: str, *, argv: tuple[str, ...] = (), module: str = "") -> Job:
        """Return a job whose word can be trusted. It reads what a tool may, bar all that a tool can write."""
        program: tuple[str, ...] = ()
        if module:
            program = (*paths.runtime_paths(), *LIBRARIES)
        job = self.tool_job(name, argv=argv, module=module, read=program)
        writable = [path for path in self.writable if path != "/dev/null"]
        env = {variable: job.env[variable] for variable in ("PATH", "LANG")}
        hidden = (*job.hidden, *writable)
        return replace(job, hidden=hidden, write=("/dev/null",), made=(), cwd="/", env=env, repositories=())

    def also_reading(self, job: Job, path: str) -> Job:
        """Return a room's job with one more path to read, which the owner has approved. It may be the workspace."""
        still_hidden = [hidden for hidden in job.hidden if hidden in self._hidden or not beneath.within(hidden, [path])]
        return replace(job, read=(*job.read, path), hidden=tuple(still_hidden))

    async def file_op(self, op: str, folder: str, address: str = "", **arguments: object) -> Any:
        """Call a method of `file_ops.File` with a tool's rights. This is how the workspace is touched."""
        job = self.tool_job("files", module="appliance.sandbox.file_ops", folder=folder, address=address)
        request = wire.encode({"op": op, "state": job.state, **arguments})
        # It knows each size beforehand and keeps the reserve itself, so it is never stopped with a file half written.
        job = replace(job, state="", delete_only=False)
        if op in _READING_OPS:  # A guard would search a large project twice for nothing.
            job = replace(job, repositories=())
        finished = await self.spawner.run(job, FILE_DEADLINE, request)
        if finished.code or finished.stopped:
            last_output = finished.output.decode(errors="replace")[-300:].strip()
            cause = finished.stopped or last_output or f"exit code {finished.code}"
            raise OmegaError(f"The file operation failed: {cause}.")
        answer = json.loads(finished.output)
        if answer.get("out_of_reach"):
            raise OutOfReachError(answer["error"], refused=answer.get("refused", False))
        if "error" in answer:
            raise OmegaError(answer["error"])
        return answer["result"]

    def worker(self, job: Job, deadline: float, prepare: Prepare | None = None) -> Worker:
        """Return a worker that runs a module of ours."""
        idle = self.config[settings.WORKER_IDLE]
        worker = Worker(self.spawner, self.worker_job(job), deadline=deadline, idle=idle, prepare=prepare)
        self._workers.add(worker)
        return worker

    def worker_job(self, job: Job) -> Job:
        """Return a job that may read the program besides what it declares."""
        return replace(
            job,
            read=(*paths.runtime_paths(), *LIBRARIES, *_network_files(job.network), *job.read),
            write=("/dev/null", *job.write),
            untrusted=(*self.writable, *job.untrusted),
            repositories=tuple(folder for folder in job.repositories if beneath.within(folder, job.write)),
            abi=self.abi,
        )

    def close(self) -> None:
        """Stop all workers."""
        for worker in self._workers:
            worker.stop()

    def lacks_room(self, writable: Iterable[str]) -> bool:
        """Return whether writing to one of these paths would take from the reserve of the store's disk."""
        state = self.config.home.state
        return not disk.has_room(state) and any(disk.is_shared(state, path) for path in writable)

    def kept_from_room(self, path: str, folder: str, *, write: bool) -> str:
        """Return the whole path if the owner's tools may use it and those of the room with this folder may not.

        No link that a tool could have made is followed, so the answer names what an approval would open.
        """
        if not rooms.enclosing(folder) or len(path) > PATH_MAX:
            return ""
        real_path = beneath.resolve(str(self.workspace / folder / path), self.writable)
        if beneath.within(real_path, self._hidden) or self.is_open_to(real_path, folder, write=write):
            return ""
        if beneath.within(real_path, self.writable):
            return real_path
        if not write and beneath.within(real_path, self.policy.read):
            return real_path
        return ""

    def is_open_to(self, real_path: str, folder: str, *, write: bool) -> bool:
        """Return whether the audience that works in this folder has a path. The owner always has."""
        room_folder = rooms.enclosing(folder)
        if not room_folder or beneath.within(real_path, [str(self.workspace / room_folder)]):
            return True
        granted = self._granted_to(folder)
        roots = list(granted.write)
        if not write:
            roots += granted.read
        return _is_reached(real_path, roots, left_out=self._hidden_from(folder))

    def is_read_only(self, path: Path | str, folder: str = "") -> bool:
        """Return whether `policy.yaml` grants a path that no tool can have written, nor led there with a link."""
        if not Path(path).is_absolute() or ".." in Path(path).parts:  # After a link, `..` is not where it seems.
            return False
        writable = list(self.writable)
        if folder:
            writable.append(folder)
        real_path = beneath.resolve(str(path), writable)
        if beneath.within(real_path, writable) or beneath.within(real_path, self._hidden):
            return False
        return beneath.within(real_path, self.policy.read)

    def granted_to(self, folder: str, address: str) -> Granted:
        """Return what the tools of a conversation have besides their folder."""
        return combined([self._granted_to(folder), self._granted_in_chat(folder, address)])

    def granted_by_operator(self, folder: str) -> Granted:
        """Return what `policy.yaml` gives the tools in a folder, beyond that and the system's files."""
        granted = self._granted_to(folder)
        usual = {*self._system_files.read, *self._system_files.write, os.path.normpath(self.workspace / folder)}
        return Granted(
            read=tuple(path for path in granted.read if path not in usual),
            write=tuple(path for path in granted.write if path not in usual),
        )

    def grants(self, path: str, write: bool, *, folder: str = "", address: str = "") -> bool:
        """Return what the kernel would say of a path that the owner's tool uses. This is for explaining only."""
        job = self.tool_job("explain", folder=folder, address=address)
        if write:
            granted = job.write
            left_out = job.hidden + job.frozen
        else:
            granted = job.write + job.read
            left_out = job.hidden
        roots = [beneath.resolve(root, job.untrusted) for root in granted]
        return _is_reached(os.path.realpath(self.workspace / path), roots, left_out)

    def _granted_to(self, folder: str) -> Granted:
        """Return what a job in this folder has besides it. Of the owner's grants, a room has only the system's."""
        room_folder = rooms.enclosing(folder)
        if not room_folder:
            return Granted(read=(*self.policy.read, str(self.workspace)), write=self.policy.write)
        own = Granted(read=(str(self.workspace / room_folder),))
        return combined([self._system_files, own, self.policy.for_room(room_folder)])

    def _granted_in_chat(self, folder: str, address: str) -> Granted:
        if not address or rooms.enclosing(folder):
            return Granted()
        return self._tool_grants(address)

    def _hidden_from(self, folder: str) -> tuple[str, ...]:
        """Return what no grant around it opens to a job in this folder.

        A room's grant never reaches other rooms from above, nor does the system's reach a home under `/usr`.
        """
        room_folder = rooms.enclosing(folder)
        if not room_folder:
            return self._hidden
        all_rooms = str(self.workspace / rooms.PARENT)
        granted = self.policy.for_room(room_folder)
        if beneath.within(str(self.workspace), granted.read + granted.write):
            return (*self._hidden, all_rooms)
        return (*self._hidden, all_rooms, str(self.workspace))

    @functools.cached_property
    def _system_files(self) -> Granted:
        """What both the shipped policy and the operator's grant."""
        shipped = FilePolicy.load(paths.PROFILES / "policy.yaml", self.workspace)
        return Granted(
            read=beneath.overlap(shipped.read, self.policy.read),
            write=beneath.overlap(shipped.write, self.policy.write),
        )


def _hidden_paths(config: Config) -> tuple[str, ...]:
    """Return what no tool may read or write: the config, the state, the socket and the credentials."""
    home = config.home
    hidden = [home.config, home.state, home.socket.parent]
    if home.inside:
        hidden += [home.inside.config, home.inside.state, home.inside.workspace]
    if credentials := os.environ.get("CREDENTIALS_DIRECTORY"):
        hidden.append(Path(credentials))
    # Config files may be kept elsewhere, as in a repository of dotfiles.
    hidden += [path for path in home.config.glob("*.*") if path.is_symlink() and path.is_file()]
    return _real_paths(hidden)


def _frozen_paths(config: Config) -> tuple[str, ...]:
    """Return what no tool may write: the policies, and this program."""
    policies = [settings.file_policy_path(config), settings.tool_policy_path(config), paths.PROFILES]
    return _real_paths([*policies, *paths.runtime_paths(), *paths.starting_paths(), *paths.private_paths()])


def _real_paths(given: Iterable[Path | str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(os.path.realpath(path) for path in given))


def _network_files(network: bool) -> tuple[str, ...]:
    if network:
        return _NETWORK_FILES
    return ()


def _is_reached(real_path: str, roots: list[str], left_out: Iterable[str]) -> bool:
    """Return whether a path lies under a root. In a folder that is left out, only a root within that folder counts."""
    for folder in left_out:
        if beneath.within(real_path, [folder]):
            roots = [root for root in roots if root.startswith(f"{folder}/")]
    return beneath.within(real_path, roots)
