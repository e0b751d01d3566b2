"""Probes: code turns a file or a command's output into beliefs, with no model in between."""

import hashlib
import json
import math
import operator
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from appliance import paths, wire
from appliance.errors import OmegaError, did_you_mean
from appliance.logic import beliefs, declared, statements
from appliance.logic.beliefs import Belief, Beliefs, Source
from appliance.logic.declared import VALUE, Probe
from appliance.sandbox.box import LIBRARIES
from appliance.sandbox.job import Job
from appliance.settings.sandbox import SHELL_TIMEOUT
from appliance.text import one_line
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.core.agent import Agent

CONFIDENCE = beliefs.cap("tool", formal=True)

_TESTS = {"above": operator.gt, "at_least": operator.ge, "below": operator.lt, "at_most": operator.le}
_SYMBOL = re.compile(r"\w[\w.:/@+-]{0,99}")


async def run(agent: "Agent", held: Beliefs, name: str = "", space: str = "") -> list[Json]:
    """Run the named probe, or those of a space, or all. Each replaces what it found before."""
    probes = declared.load(agent.home).probes
    if name and name not in probes:
        raise OmegaError(f"There is no probe {name} in {declared.FILE}.{did_you_mean(name, probes)}")
    results = []
    for probe in probes.values():
        if name in ("", probe.name) and space in ("", probe.space):
            try:
                found, problem = await _measure(agent, probe), {}
            except OmegaError as error:
                found, problem = [], {"error": f"The probe {probe.name} failed: {agent.secrets.mask(str(error))}"}
            results.append({"probe": probe.name, "beliefs": store(held, probe, found), **problem})
    return results


def store(held: Beliefs, probe: Probe, found: list[Belief]) -> list[Json]:
    """Even a probe that failed withdraws its last reading, which nobody can vouch for now."""
    earlier = "probe = ? AND probe != ''"
    held.add(probe.space, found, instead_of=held.select("owner", earlier, probe.name))
    return list(map(beliefs.described, held.select("owner", earlier, probe.name)))


def readings(probe: Probe, scanned: Json, path: str = "") -> list[Belief]:
    source = Source("tool", path or f"probe:{probe.name}", formal=True, sha256=scanned["sha256"], probe=probe.name)
    found = []
    for reading in scanned["readings"]:
        names = {name: reading["groups"][name[1:]] or "" for name in statements.variables(probe.term)}
        if odd := [text for text in names.values() if not _SYMBOL.fullmatch(text)]:
            raise OmegaError(f"{one_line(odd[0], 40)!r}, on line {reading['line']}, is no name for a term.")
        term = statements.normal(statements.substituted(probe.term, dict(names)))
        holds = all(_TESTS[test](_number(reading), bound) for test, bound in probe.bounds.items())
        limits = "".join(f", {test.replace('_', ' ')} {bound:g}" for test, bound in probe.bounds.items())
        place = f"line {reading['line']}, probe {probe.name}{limits}"
        found.append(Belief(term, float(holds), CONFIDENCE, replace(source, quote=reading["quote"], place=place)))
    return found


def _number(reading: Json) -> float:
    text = reading["groups"][VALUE] or ""
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise OmegaError(f"{one_line(text, 40)!r}, on line {reading['line']}, is not a number such as 9.2.")


async def _measure(agent: "Agent", probe: Probe) -> list[Belief]:
    sandbox, deadline = agent.sandbox, agent.config[SHELL_TIMEOUT]
    path, text = str(Path(probe.file).resolve()) if probe.file else "", ""
    if path and not sandbox.is_read_only(Path(probe.file)):
        raise OmegaError(
            f"{probe.file} must be granted read-only (`omegaclaw-ctl grant read`), under nothing writable."
        )
    if probe.command:
        job = _blind_to_the_model(agent, sandbox.tool_job("probe", argv=("/bin/sh", "-c", probe.command)))
        finished = await sandbox.spawner.run(job, deadline)
        text = agent.secrets.mask(finished.output.decode(errors="replace"))
        if finished.stopped or finished.code not in ((0,) if probe.pattern else (0, 1)):
            raise OmegaError(f"{finished.stopped or f'exit code {finished.code}'}. {one_line(text, 200)}".strip())
        if not probe.pattern:
            return [_by_exit_code(probe, finished.code, text)]
    subject = sorted(name[1:] for name in statements.variables(probe.term))
    request = {"file": path, "text": text, "pattern": probe.pattern, "subject": subject}
    program = (*paths.runtime_paths(), *LIBRARIES)
    job = _blind_to_the_model(agent, sandbox.tool_job("probe", module="appliance.logic.scanner", read=program))
    finished = await sandbox.spawner.run(job, deadline, wire.encode(request))
    if finished.code or finished.stopped:
        raise OmegaError(f"{finished.stopped or one_line(finished.output.decode(errors='replace')[-200:], 200)}.")
    if "error" in (scanned := json.loads(finished.output)):
        raise OmegaError(f"{scanned['error']}.")
    for reading in scanned["readings"]:
        reading["quote"] = agent.secrets.mask(reading["quote"])
    return readings(probe, scanned, path)


def _by_exit_code(probe: Probe, code: int, text: str) -> Belief:
    sha256, place = hashlib.sha256(text.encode()).hexdigest(), f"exit code {code}"
    source = Source("tool", f"probe:{probe.name}", True, quote=one_line(text, 300), place=place, sha256=sha256)
    return Belief(statements.normal(probe.term), float(code == 0), CONFIDENCE, replace(source, probe=probe.name))


def _blind_to_the_model(agent: "Agent", job: Job) -> Job:
    """A probe's word is trusted, so it may read nothing that the model can write."""
    hidden = (*job.hidden, *(path for path in agent.sandbox.writable if path != "/dev/null"))
    environment = {name: job.env[name] for name in ("PATH", "LANG")}
    return replace(job, hidden=hidden, write=("/dev/null",), made=(), cwd="/", env=environment)
