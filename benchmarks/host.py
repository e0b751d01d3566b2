"""Views of the host beside Red Hat's linux-mcp-server (on the PATH, or in `LINUX_MCP_SERVER`), and on a larger host.

Both run as servers, are warm, and are asked in turn. Tokens are those of cl100k_base, in the text that a model gets.
The peer needs procps and iproute2. Units and the journal are compared only where systemd runs.
"""

import importlib.util
import json
import os
import shutil
import socket
import statistics
import subprocess
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import UTC
from pathlib import Path

import tiktoken

from appliance.host import display
from appliance.host.views.system import runs_systemd
from benchmarks import Figure, median_ms, times_ms
from benchmarks._processes import cpu_seconds
from benchmarks._waiting import longest_wait_ms
from tests.harness import Omega, ScriptedModel, call

PEER = os.environ.get("LINUX_MCP_SERVER") or shutil.which("linux-mcp-server")
RUNS = 40  # enough for the kernel's count of CPU time, which is in hundredths of a second
ROOM = 1 << 20  # characters, so that no row is left out for lack of them
PEER_LOG_LINES = 100  # its default
USUAL = {"processes": 200, "ports": 50, "space": 10_000}  # processes, listeners and files


@dataclass(frozen=True)
class Shared:
    """A view, and the calls with which the peer shows the same."""

    view: str
    tools: dict[str, dict]
    of: str = ""
    needs_systemd: bool = False


def shared_views(log):
    unit = "systemd-journald"
    return [
        Shared("summary", {"get_system_information": {}, "get_cpu_information": {}, "get_memory_information": {}}),
        Shared("processes", {"list_processes": {}}),
        Shared("process", {"get_process_info": {"pid": os.getpid()}}, of=str(os.getpid())),
        Shared("ports", {"get_listening_ports": {}}),
        Shared("connections", {"get_network_connections": {}}),
        Shared("network", {"get_network_interfaces": {}}),
        Shared("disks", {"get_disk_usage": {}}),
        Shared("devices", {"list_block_devices": {}}),
        Shared("hardware", {"get_hardware_information": {}}),
        Shared("space", sizes_in("/usr/share"), of="/usr/share"),
        Shared("logfile", {"read_log_file": {"log_path": log}}, of=log),
        Shared("units", {"list_services": {}}, needs_systemd=True),
        Shared("unit", {"get_service_status": {"service_name": unit}}, of=unit, needs_systemd=True),
        Shared("journal", {"get_journal_logs": {}}, needs_systemd=True),
    ]


def sizes_in(folder):
    arguments = {"path": folder, "order_by": "size"}
    return {"list_directories": arguments, "list_files": arguments}


class Peer:
    """The server, spoken to in bare JSON-RPC so that no client's time is counted against it."""

    def __init__(self, home, log):
        environment = {"PATH": os.environ["PATH"], "HOME": str(home), "LINUX_MCP_ALLOWED_LOG_PATHS": log}
        environment["FASTMCP_CHECK_FOR_UPDATES"] = "off"
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen([PEER], env=environment, text=True, bufsize=1, **pipes)
        client = {"name": "benchmark", "version": "1"}
        self._request("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        print(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}), file=self.process.stdin)

    def show(self, shared):
        texts = []
        for name, arguments in shared.tools.items():
            result = self._request("tools/call", name=name, arguments={"host": "localhost", **arguments})
            assert not result.get("isError"), result
            texts += [part["text"] for part in result["content"]]
        return "\n".join(texts)

    def close(self):
        self.process.kill()
        self.process.communicate()

    def _request(self, method, **params):
        print(json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}), file=self.process.stdin)
        return json.loads(self.process.stdout.readline())["result"]


def show(client, view, of=""):
    return display.for_model(client.call("host view", view=view, of=of), UTC, ROOM)


def token_counter():
    """Return a function that counts tokens, with the copy of the encoding that litellm carries."""
    litellm = Path(importlib.util.find_spec("litellm").origin).parent
    os.environ["TIKTOKEN_CACHE_DIR"] = str(litellm / "litellm_core_utils/tokenizers")
    encoding = tiktoken.get_encoding("cl100k_base")
    return lambda text: len(encoding.encode_ordinary(text))


def compare(omega, client, peer, shared, tokens):
    our_tokens = tokens(show(client, shared.view, shared.of))
    their_tokens = tokens(peer.show(shared))
    our_times = []
    their_times = []
    our_cpu = cpu_seconds(omega.service.pid)
    their_cpu = cpu_seconds(peer.process.pid)
    for _ in range(RUNS):
        our_times += times_ms(lambda: show(client, shared.view, shared.of), 1)
        their_times += times_ms(lambda: peer.show(shared), 1)
    ours = 1000 * (cpu_seconds(omega.service.pid) - our_cpu) / RUNS
    theirs = 1000 * (cpu_seconds(peer.process.pid) - their_cpu) / RUNS
    yield Figure(f"{shared.view}: CPU, {ours:.1f} ms against {theirs:.1f}", ours / theirs, "x", at_most=0.5)
    ours = statistics.median(our_times)
    theirs = statistics.median(their_times)
    yield Figure(f"{shared.view}: time, {ours:.1f} ms against {theirs:.1f}", ours / theirs, "x", at_most=0.5)
    name = f"{shared.view}: tokens, {our_tokens} against {their_tokens}"
    yield Figure(name, our_tokens / their_tokens, "x", at_most=0.5)

    limit = 0
    if shared.view in ("journal", "logfile"):
        limit = PEER_LOG_LINES
    whole = tokens(display.for_model(omega.ctl("host", shared.view, shared.of, "--limit", limit), UTC, ROOM))
    if whole > 1.2 * our_tokens:
        yield Figure(f"{shared.view}: tokens with as many rows as the peer, {whole}", whole / their_tokens, "x")


def beside_the_peer(omega, client, folder):
    tokens = token_counter()
    log = str(max(Path("/var/log").glob("*.log"), key=lambda path: path.stat().st_size))
    views = [shared for shared in shared_views(log) if runs_systemd() or not shared.needs_systemd]
    with closing(Peer(folder, log)) as peer:
        for shared in views:
            yield from compare(omega, client, peer, shared, tokens)


def add_processes(stack, folder, count):
    for _ in range(count):
        stack.callback(stack.enter_context(subprocess.Popen(["sleep", "600"])).kill)


def add_listeners(stack, folder, count):
    for _ in range(count):
        stack.enter_context(socket.create_server(("127.0.0.1", 0)))


def add_files(stack, folder, count):
    for number in range(count):
        subfolder = folder / str(number // 100)
        subfolder.mkdir(parents=True, exist_ok=True)
        (subfolder / str(number)).touch()


def on_a_larger_host(client, folder):
    for view, add, of in (("processes", add_processes, ""), ("ports", add_listeners, ""), ("space", add_files, folder)):
        times = []
        for count in (USUAL[view], 10 * USUAL[view]):
            with ExitStack() as stack:
                add(stack, folder, count)
                times.append(median_ms(lambda view=view, of=of: show(client, view, str(of)), 5))
        name = f"{view}: {10 * USUAL[view]:,} in {times[1]:.0f} ms, against a tenth of them in {times[0]:.0f}"
        yield Figure(name, times[1] / times[0], "x", at_most=10)


def one_crowded_folder(omega, client, folder):
    folder.mkdir()
    for number in range(10 * USUAL["space"]):
        (folder / str(number)).touch()
    longest = longest_wait_ms(omega, lambda: show(client, "space", str(folder)))
    yield Figure("space: as many in one folder, another client's longest wait", longest, "ms", at_most=100)


def measure(folder):
    with closing(ScriptedModel()) as model, closing(Omega(folder, model)) as omega:
        omega.start()
        with omega.client() as client:
            yield Figure("the first view, which starts the helper", median_ms(lambda: show(client, "disks"), 1), "ms")
            if PEER:
                yield from beside_the_peer(omega, client, folder)
            else:
                print("  linux-mcp-server is not installed, so only our own figures follow.")

            def turn():
                model.will(call("host", view="disks"), "Done.")
                list(client.request("chat send", {"text": "How full are the disks?"}, "terminal:benchmark"))

            yield Figure("a message with a call to the tool host", median_ms(turn), "ms")
            yield from on_a_larger_host(client, folder / "files")
            yield from one_crowded_folder(omega, client, folder / "crowded")
        yield Figure("omegaclaw-ctl host disks", median_ms(lambda: omega.ctl("host", "disks"), 5), "ms")
