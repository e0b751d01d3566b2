"""The scanner beside cisco-ai-skill-scanner, and what 500 skills cost a message.

Ordinary skills are the public set, or the folder that SKILLS_CORPUS names. The peer is `skill-scanner` on the PATH.
"""

import json
import os
import shutil
import subprocess
import tarfile
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import Figure, _processes, median_ms
from benchmarks.turn import cpu_seconds
from tests.harness import DATA, Omega, ScriptedModel
from tests.skills.bad_bundles import BAD
from tests.skills.kit import skill


def measure(folder):
    with closing(ScriptedModel()) as model, closing(Omega(folder, model)) as omega:
        omega.run("--version")  # The executable unpacks itself.
        if corpus := ordinary_skills(folder):
            yield from scans(omega, "ordinary skills", corpus, folder, at_most=1)
        for cases in BAD.values():
            for name, content in cases.items():
                skill(folder / "bad", name, **{"body" if isinstance(content, str) else "files": content})
        yield from scans(omega, "of our own bad bundles", folder / "bad", folder, at_least=100)
        yield from many_skills(omega, folder)


def ordinary_skills(folder):
    if named := os.environ.get("SKILLS_CORPUS"):
        return Path(named)
    if not (archive := DATA / "public-skills.tar.gz").exists():
        print(f"  skipped the ordinary skills: there is no {archive}")
        return None
    with tarfile.open(archive) as opened:
        opened.extractall(folder / "public", filter="data")
    return folder / "public"


def scans(omega, what, corpus, folder, **target):
    results = []
    cpu = cpu_seconds(lambda: results.extend(omega.ctl("skills", "scan", corpus, code=None)["skills"]))
    share = 100 * sum(one["decision"] == "deny" for one in results) / len(results)
    yield Figure(f"{len(results)} {what}: blocked", share, "%", **target)
    yield Figure("  their scan, CPU", cpu, "s")
    if not shutil.which("skill-scanner"):
        print("  skipped the peer: skill-scanner is not on the PATH")
        return
    command = ["skill-scanner", "scan-all", corpus, "--recursive", "--format", "json", "--output", folder / "peer.json"]
    offline = os.environ | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    theirs = cpu_seconds(lambda: subprocess.run(command, env=offline, capture_output=True, check=False))
    rated = json.loads((folder / "peer.json").read_text())["results"]
    alarms = sum(one["max_severity"] in ("HIGH", "CRITICAL") for one in rated)
    yield Figure(f"  the peer: HIGH or CRITICAL, of the {len(rated)} that it read", 100 * alarms / len(rated), "%")
    yield Figure("  the peer's CPU over ours", theirs / cpu, "x", at_least=2)


def many_skills(omega, folder):
    for number in range(500):
        about = f"Handles routine chore number {number} of the office. " * 4
        skill(folder / "many", f"chore-{number}", "Do the next step with care.\n" * 200, description=about)
    omega.start()
    with omega.client() as client:

        def message_ms(runs):
            before = _processes.cpu_seconds(omega.service.pid)
            for _ in range(runs):
                client.call("chat new")
                list(client.request("chat send", {"text": "Do chore 7."}))
            return (_processes.cpu_seconds(omega.service.pid) - before) * 1000 / runs

        message_ms(1)
        bare, size = message_ms(50), len(omega.model.bodies[-1])
        yield Figure(
            "installing 500 skills", median_ms(lambda: omega.ctl("skills", "install", folder / "many"), 1), "ms"
        )
        message_ms(1)
        yield Figure("what they add to a message, CPU of the service", message_ms(50) - bare, "ms", at_most=10)
        yield Figure("what they add to its request", len(omega.model.bodies[-1]) - size, "bytes", at_most=2000)
    for query in ("list", "doctor", "verify"):
        took = median_ms(partial(omega.ctl, "skills", query), 5)
        yield Figure(f"`skills {query}`, which hashes them all", took, "ms", at_most=150)
