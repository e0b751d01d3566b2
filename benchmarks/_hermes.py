"""Running beside Hermes Agent: `HERMES`, or `hermes` on the path."""

import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys

HERMES = os.environ.get("HERMES") or shutil.which("hermes")


def on_loopback(module, folder):
    """The JSON that the module prints. Hermes calls home unless it cannot, so it runs in a network namespace."""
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
