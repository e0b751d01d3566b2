"""The service beside Hermes Agent (`HERMES`, or `hermes` on the path), with only loopback and an instant model."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import Figure, median_ms
from benchmarks._hermes import HERMES, bring_loopback_up, hermes_env, on_loopback
from benchmarks._processes import cpu_seconds, family, pss_mb
from tests.harness import Omega, ScriptedModel, free_port, wait_until

QUESTION = "When was the boiler last serviced?"  # Unlike "hi", it makes us search the memory.
TARGETS = {
    "service ready, CPU": ("s", 0.5),
    "start to first answer, CPU": ("s", 1.0),
    "idle memory after 22 messages, all processes (PSS)": ("MB", 55),
    "message to reply with recall on, median": ("ms", 25),
    'request for "hi"': ("bytes", 6000),
}


def measure(folder):
    results = on_loopback(__name__, folder)
    if not HERMES:
        print("  Hermes Agent is not installed, so only our own figures follow.")
    for index, (name, (unit, target)) in enumerate(TARGETS.items()):
        for who, values in results.items():
            yield Figure(f"{name}: {who}", values[index], unit, at_most=target if who == "OmegaClaw" else None)
        if HERMES:
            yield Figure(f"{name}: our lead", results["Hermes"][index] / results["OmegaClaw"][index], "x", at_least=2)


def figures(pid, model, say, settle):
    """The values of TARGETS, for a service that has just become ready."""
    ready = cpu_seconds(pid)
    say("hi")
    first = cpu_seconds(pid)
    request = max(map(len, model.bodies))
    reply = median_ms(lambda: say(QUESTION))
    settle()
    return ready, first, pss_mb(pid), reply, request


def omegaclaw(folder, **settings):
    with closing(ScriptedModel()) as model, closing(Omega(folder, model)) as omega:
        omega.set(worker_idle=2, provider_url=model.url, **settings)
        omega.ask("/remember The boiler was serviced in March.")
        pid = omega.start().pid
        with omega.client() as client:

            def say(text):
                assert list(client.request("chat send", {"text": text}))[-1]["outcome"] == "replied"

            return figures(pid, model, say, lambda: wait_until(lambda: len(family(pid)) <= 2))


def hermes(folder):
    port, key = free_port(), os.urandom(24).hex()

    def fetch(path, body=None):
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        with suppress(OSError):
            return urllib.request.urlopen(
                urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, headers)
            ).read()

    def say(text):
        body = json.dumps({"messages": [{"role": "user", "content": text}]}).encode()
        assert b"Done." in fetch("/v1/chat/completions", body)

    with closing(ScriptedModel()) as model:
        env = hermes_env(folder, model)
        env |= {"API_SERVER_ENABLED": "true", "API_SERVER_PORT": str(port), "API_SERVER_KEY": key}
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen([HERMES, "gateway", "run"], env=env, cwd=folder, **quiet) as gateway:
            try:
                wait_until(lambda: fetch("/health"), 120)
                return figures(gateway.pid, model, say, lambda: time.sleep(3))
            finally:
                gateway.kill()


if __name__ == "__main__":
    bring_loopback_up()
    root = Path(sys.argv[1])
    measured = {
        "OmegaClaw": omegaclaw(root / "http"),
        "OmegaClaw through litellm": omegaclaw(root / "litellm", provider="hosted_vllm/m"),
    }
    print(json.dumps(measured | ({"Hermes": hermes(root / "hermes")} if HERMES else {})))
