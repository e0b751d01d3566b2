"""The service beside Hermes Agent and OpenClaw, where they are installed, with only loopback and an instant model."""

import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from pathlib import Path

from benchmarks import Figure, median_ms
from benchmarks._peers import HERMES, OPENCLAW, bring_loopback_up, hermes_env, on_loopback, openclaw_env
from benchmarks._processes import cpu_seconds, family, pss_mb
from tests.harness import Omega, ScriptedModel, call, free_port, wait_until
from tests.models.services import Anthropic, OpenAI

# Unlike "hi", these make us search the memory. Each new word has the embedder read more of its weights.
FORMS = ("When was the {} last serviced?", "Who ordered spare parts for the {}?", "Tell me about the {}, briefly.")
THINGS = ("boiler", "feed pump", "compressor", "door sensor", "backup drive", "label printer", "cooling valve")
QUESTIONS = [form.format(thing) for form in FORMS for thing in THINGS]
TARGETS = {
    "service ready, CPU": ("s", 0.5),
    "start to first answer, CPU": ("s", 1.0),
    "idle memory once ready, all processes (PSS)": ("MB", 60),
    "memory just after 22 messages, with the embedder warm": ("MB", 140),
    "idle memory after 22 messages": ("MB", 60),
    "message to reply with recall on, median": ("ms", 25),
    'request for "hi"': ("bytes", 8000),
    "a reply after a quiet spell": ("ms", 1000),
}
WORKER_ROUTE = "OmegaClaw through litellm"  # which has no targets


def measure(folder):
    ours, peers = on_loopback(__name__, folder)
    for missing in {"Hermes", "OpenClaw"} - peers.keys():
        print(f"  {missing} is not installed, and is left out.")
    for index, (name, (unit, target)) in enumerate(TARGETS.items()):
        best = min((values[index] for values in peers.values()), default=None)
        for who, values in ours.items():
            if who == WORKER_ROUTE:
                yield Figure(f"{name}: {who}", values[index], unit)
                continue
            yield Figure(f"{name}: {who}", values[index], unit, at_most=target)
            if best:
                yield Figure(f"{name}: lead of {who}", best / values[index], "x", at_least=2)
        for who, values in peers.items():
            yield Figure(f"{name}: {who}", values[index], unit)
    for who, values in ours.items():
        yield Figure(f"idle memory after a tool call too, which the journal signs: {who}", values[-1], "MB", at_most=60)


def figures(pid, model, say, settle):
    """The values of TARGETS, for a service that has just become ready."""
    ready, fresh = cpu_seconds(pid), pss_mb(pid)
    say("hi")
    first = cpu_seconds(pid)
    request = max(map(len, model.bodies))
    questions = iter(QUESTIONS)
    reply = median_ms(lambda: say(next(questions)), len(QUESTIONS))
    warm = pss_mb(pid)
    settle()
    idle = pss_mb(pid)
    started = time.perf_counter()
    say("hi")
    after_quiet = (time.perf_counter() - started) * 1000
    return [ready, first, fresh, warm, idle, reply, request, after_quiet]


def compatible(folder, provider):
    with closing(ScriptedModel()) as model:
        return omegaclaw(folder, model, {"provider": provider, "provider_url": model.url})


def preset(folder, kind):
    with kind() as service:
        return omegaclaw(folder, service, service.settings())


def omegaclaw(folder, model, settings):
    with closing(Omega(folder)) as omega:
        omega.env |= {"ANTHROPIC_API_KEY": Anthropic.key, "OPENAI_API_KEY": OpenAI.key}
        omega.set(worker_idle=2, **settings)
        omega.ask("/remember The boiler was serviced in March.")
        pid = omega.start().pid
        with omega.client() as client:

            def say(text):
                assert list(client.request("chat send", {"text": text}))[-1]["outcome"] == "replied"

            def settle():
                wait_until(lambda: len(family(pid)) <= 2)

            found = figures(pid, model, say, settle)
            model.will(call("shell", command="true"))
            say("Run it.")
            settle()
            return [*found, pss_mb(pid)]


def hermes(folder, model, port, key):
    api = {"API_SERVER_ENABLED": "true", "API_SERVER_PORT": str(port), "API_SERVER_KEY": key}
    return HERMES, hermes_env(folder, model) | api, "/health"


def openclaw(folder, model, port, key):
    return OPENCLAW, openclaw_env(folder, model, port, key), "/readyz"


def peer(set_up, folder):
    """Both are started as `gateway run`, and are asked through an OpenAI-style API of their own."""
    port, key = free_port(), os.urandom(24).hex()

    def fetch(path, body=None):
        headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", body, headers)
        with suppress(OSError):
            return urllib.request.urlopen(request).read()

    def say(text):
        body = {"model": "openclaw"} if set_up is openclaw else {}
        body["messages"] = [{"role": "user", "content": text}]
        assert b"Done." in fetch("/v1/chat/completions", json.dumps(body).encode())

    with closing(ScriptedModel()) as model:
        program, env, readiness = set_up(folder, model, port, key)
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        with subprocess.Popen([program, "gateway", "run"], env=env, cwd=folder, **quiet) as gateway:
            try:
                wait_until(lambda: fetch(readiness), 120)
                return figures(gateway.pid, model, say, lambda: time.sleep(3))
            finally:
                for process in family(gateway.pid):
                    process.kill()


if __name__ == "__main__":
    bring_loopback_up()
    root = Path(sys.argv[1])
    ours = {
        "OmegaClaw": compatible(root / "http", "OpenAIAPI"),
        "OmegaClaw, Anthropic": preset(root / "anthropic", Anthropic),
        "OmegaClaw, OpenAI": preset(root / "openai", OpenAI),
        WORKER_ROUTE: compatible(root / "litellm", "hosted_vllm/m"),
    }
    installed = {"Hermes": HERMES and hermes, "OpenClaw": OPENCLAW and openclaw}
    print(json.dumps([ours, {name: peer(set_up, root / name) for name, set_up in installed.items() if set_up}]))
