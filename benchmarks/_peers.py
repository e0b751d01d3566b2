"""Running beside Hermes Agent and OpenClaw, which `HERMES` and `OPENCLAW` name if they are not on the path."""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys

HERMES = os.environ.get("HERMES") or shutil.which("hermes")
OPENCLAW = os.environ.get("OPENCLAW") or shutil.which("openclaw")


def on_loopback(module, folder):
    """The JSON that the module prints. The peers call home if they can, so it runs in a network namespace."""
    command = ["unshare", "--map-root-user", "--net", sys.executable, "-m", module, folder]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def bring_loopback_up():
    set_flags, up = 0x8914, 1
    with socket.socket() as control:
        fcntl.ioctl(control, set_flags, struct.pack("16sH14x", b"lo", up))


def hermes_env(folder, model):
    """The environment of a Hermes whose home is this new folder."""
    config = {
        "model": {"provider": "custom", "base_url": model.url, "default": "m", "context_length": 128_000},
        "model_catalog": {"enabled": False},
        "bedrock": {"discovery": {"enabled": False}},
        "security": {"allow_lazy_installs": False, "tirith_enabled": False},
    }
    folder.mkdir()
    (folder / "config.yaml").write_text(json.dumps(config))
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "HERMES_HOME": str(folder)}


def openclaw_env(folder, model, port, key):
    """The same for OpenClaw, with its HTTP API on that port."""
    provider = {"baseUrl": model.url, "apiKey": "none", "api": "openai-completions"}
    provider["models"] = [{"id": "m", "name": "m", "contextWindow": 128_000}]
    api = {"endpoints": {"chatCompletions": {"enabled": True}}}
    config = {
        "agents": {"defaults": {"model": {"primary": "scripted/m"}}},
        "models": {"providers": {"scripted": provider}, "catalogRefresh": {"enabled": False}},
        "gateway": {"mode": "local", "port": port, "auth": {"mode": "token", "token": key}, "http": api},
        "update": {"checkOnStart": False},
    }
    (folder / ".openclaw").mkdir(parents=True)
    (folder / ".openclaw" / "openclaw.json").write_text(json.dumps(config))
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "OPENCLAW_DISABLE_BONJOUR": "1"}
