"""Starting a peer in the sandbox, with what it was granted and what it needs to run."""

import itertools
import os
import re
import shutil
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from appliance.base.errors import OmegaError
from appliance.base.paths import PROFILES, Home
from appliance.bridges.peer import SECRET, Peer, is_private
from appliance.bridges.shapes import HttpLaunch, ProgramLaunch
from appliance.sandbox import beneath, environment, procfs
from appliance.sandbox.box import PATH, Sandbox
from appliance.sandbox.file_policy import FilePolicy
from appliance.sandbox.worker import Link, Worker
from appliance.secrets.secrets import Secrets

_NODE_SUFFIXES = (".js", ".mjs", ".cjs", ".ts")
_SCRIPT_SUFFIXES = (*_NODE_SUFFIXES, ".py", ".sh", ".jar")
_NODE_CODE_FOLDERS = ("build", "dist", "lib", "out", "src")


class Launcher:
    """Makes the workers that talk to peers, and keeps the peers' own folders."""

    def __init__(self, home: Home, sandbox: Sandbox, secrets: Secrets):
        self._home = home
        self._sandbox = sandbox
        self._secrets = secrets

    def remove_folder(self, peer: Peer) -> None:
        """Delete the peer's own folder."""
        shutil.rmtree(self._folder(peer), ignore_errors=True)

    def worker(
        self, peer: Peer, module: str, deadline: float, prepare: Callable[[Link], Awaitable[None]] | None = None
    ) -> Worker:
        """Return a worker for the SDK. It starts the peer's program as its child, so the two are confined alike."""
        tool_job = self._sandbox.tool_job("bridge", module=module, network=peer.network or bool(peer.url))
        untrusted = (*self._sandbox.writable, *peer.write)

        def grantable(paths: Iterable[Path | str]) -> list[str]:
            real_paths = [beneath.resolve(str(path), untrusted) for path in paths]
            for path in real_paths:
                if objection := procfs.objection(path):
                    raise OmegaError(f"{peer.name} was not started: {objection}")
            return [path for path in real_paths if not beneath.within(path, tool_job.hidden)]

        # It has a tool's limits, but not the workspace, nor what the operator granted to tools.
        system_paths = FilePolicy.load(PROFILES / "policy.yaml", self._sandbox.workspace).read
        folder = self._folder(peer)
        folder.mkdir(parents=True, exist_ok=True)
        certificates: Iterable[str] = ()
        if tool_job.network:
            certificates = environment.certificates().values()
        job = replace(
            tool_job,
            read=(*system_paths, *certificates, *grantable(_installation(peer.argv)), *grantable(peer.read)),
            write=(str(folder), *grantable(peer.write)),
            untrusted=untrusted,
            cwd="/",
            env=_worker_variables(peer),
            made=(),
            repositories=(),
            cpu_seconds=0,
            merge_stderr=False,
            delete_only=False,  # It may outlast a full disk. Its keeper stops it if it takes from the reserve.
        )
        return self._sandbox.worker(job, deadline, prepare)

    def launch_arguments(self, peer: Peer) -> ProgramLaunch | HttpLaunch:
        """Return what the peer's worker needs to start or reach it, secrets included."""
        if peer.url:
            return HttpLaunch(url=peer.url, headers=self._fill_secrets(peer, peer.headers))
        self._check_writable(peer)
        folder = str(self._folder(peer))
        env = {"PATH": _search_path(), "HOME": folder, "TMPDIR": folder, "LANG": "C.UTF-8"}
        env.update(environment.for_node())
        if peer.network:
            env.update(environment.certificates())
            env.update(environment.proxies(with_logins=False))
        env.update(self._fill_secrets(peer, peer.env))
        cwd = next((path for path in peer.write if os.access(f"{path}/", os.X_OK)), folder)
        program = _find_program(peer.argv[0])
        return ProgramLaunch(argv=[str(program), *peer.argv[1:]], env=env, cwd=cwd)

    def _check_writable(self, peer: Peer) -> None:
        """Refuse a grant that cannot be kept. The peer would otherwise do its work in some other folder."""
        for path in peer.write:
            if os.access(path, os.W_OK):
                continue
            remedy = "Make it, or take it out of the grants."
            if self._home.service:
                remedy = "Root can open it to the service with `omegaclaw-ctl grant write`."
            raise OmegaError(f"{peer.name} was not started: the service cannot find or write {path}. {remedy}")

    def _folder(self, peer: Peer) -> Path:
        return self._home.state / "cache" / "peers" / peer.home

    def _fill_secrets(self, peer: Peer, templates: dict[str, str]) -> dict[str, str]:
        """Replace each `${NAME}` that names a secret of the peer's by its value."""

        def substitute(reference: re.Match[str]) -> str:
            name = reference[1]
            if name not in peer.secrets:
                return reference[0]
            secret = self._secrets.get(name)
            if not secret:
                raise OmegaError(f"{peer.name} needs the secret {name}, which is not set.")
            return secret

        return {key: SECRET.sub(substitute, template) for key, template in templates.items()}


def _worker_variables(peer: Peer) -> dict[str, str]:
    """Return the host's CAs and proxies for a worker that connects itself."""
    if not peer.url:
        return {}
    if peer.url.lower().startswith("http://") and is_private(peer.url):
        return {}  # Its secrets are sent in the clear, so they must pass no proxy.
    return environment.certificates() | environment.proxies(with_logins=True)


def _search_path() -> str:
    return os.environ.get("PATH", PATH)


def _find_program(name: str) -> Path:
    path = shutil.which(name, path=_search_path())
    if not path:
        raise OmegaError(f"The service finds no program {name}. Install it, or give its whole path.")
    return Path(path).absolute()


def _installation(argv: tuple[str, ...]) -> Iterator[Path]:
    """Yield what a command must read just to start: its program and script, and the libraries installed with them."""
    if argv and argv[0] in ("env", "/usr/bin/env"):
        argv = tuple(itertools.dropwhile(_is_env_argument, argv[1:]))
    if not argv:
        return
    yield from _with_libraries(_find_program(argv[0]))
    script = next((word for word in argv[1:] if not word.startswith("--")), "")
    if script.startswith("/") and script.endswith(_SCRIPT_SUFFIXES):
        yield from _with_libraries(Path(script))


def _is_env_argument(word: str) -> bool:
    return "=" in word or word.startswith("-")


def _with_libraries(path: Path) -> Iterator[Path]:
    """Yield a program or script, and the Node or Python installation that it belongs to."""
    real_path = path.resolve()
    yield real_path
    if "node_modules" in real_path.parts:
        depth = real_path.parts.index("node_modules") + 1
        yield Path(*real_path.parts[:depth])
        if node := shutil.which("node", path=_search_path()):
            yield Path(node)
    elif real_path.suffix in _NODE_SUFFIXES:
        yield from _node_project(real_path)
    for prefix in {path.parent.parent, real_path.parent.parent}:
        if os.access(prefix / "pyvenv.cfg", os.F_OK):
            python = (prefix / "bin" / "python").resolve()
            yield prefix
            yield python
            yield python.parent.parent / "lib"
    if real_path.name.startswith("python"):
        yield real_path.parent.parent / "lib"


def _node_project(script: Path) -> Iterator[Path]:
    """Yield the code of the Node project that a script is in. The rest, such as its `.env`, stays closed."""
    projects = [folder for folder in script.parents if os.access(folder / "package.json", os.F_OK)]
    for project in projects:  # Node looks in each, as in a repository of several packages.
        yield project / "package.json"
        yield project / "node_modules"
    if projects:
        yield from (projects[0] / name for name in _NODE_CODE_FOLDERS if script.is_relative_to(projects[0] / name))
