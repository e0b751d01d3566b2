"""Proof search and single steps, through the commands that users call."""

import itertools
import json
import random
import time
from collections import defaultdict
from contextlib import closing
from functools import partial
from pathlib import Path

from benchmarks import Figure, median_ms
from benchmarks._waiting import longest_wait_ms
from benchmarks.exports import run
from tests.harness import DATA, Omega

VECTORS = Path(__file__).parents[1] / "tests/data/inference-vectors.jsonl"
UPSTREAM_STEP_MS = 0.28  # upstream OmegaClaw cff5d7b under PeTTa, measured apart from this run
BELIEFS, REACHABLE, TERMS = 100_000, 8000, 4000
RECEIPTS = 2000


def timed(work):
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def web(link):
    """A ring of terms with random chords, among beliefs that have no bearing on it. Gives the terms at depth 8 too."""
    draw, links = random.Random(1), {(n, (n + 1) % TERMS) for n in range(TERMS)}
    while len(links) < REACHABLE:
        links.add(tuple(draw.sample(range(TERMS), 2)))
    onward, level, seen = defaultdict(set), {0}, {0}
    for a, b in links:
        onward[a].add(b)
    for _ in range(8):
        level = {b for a in level for b in onward[a]} - seen
        seen |= level
    terms = ["(==> (--> $x n77) (--> $x special))", "(==> (and (--> $x y1) (--> $x y2)) (--> $x other))"]
    terms += [link.format(a, b) for a, b in links]
    terms += [f"(--> x{n} y{n % 5000})" for n in range(BELIEFS - len(terms))]
    return "".join(f"({term} (stv 1 0.99))\n" for term in terms), sorted(level)


def steps(omega):
    lines = [json.loads(line)["expression"] for line in VECTORS.read_text().splitlines()] * 50
    _, seconds = timed(lambda: omega.run("ctl", "reason", "eval", "--json", input="\n".join(lines)))
    each = seconds * 1000 / len(lines)
    yield Figure(
        f"one step in `reason eval` of {len(lines)} lines, start included", each, "ms", at_most=UPSTREAM_STEP_MS / 2
    )


def proofwriter(omega, client):
    if not (path := DATA / "proofwriter-dev.jsonl").exists():
        print(f"ProofWriter is skipped: there is no {path}.")
        return
    expected = [json.loads(line)["expect"] for line in path.read_text().splitlines()]
    answers, seconds = timed(lambda: omega.ctl_lines("reason", "ask", "--batch", path))
    right = sum(answer["verdict"] == label for answer, label in zip(answers, expected, strict=True))
    holding = sum(client.call("reason verify", receipt=answer["receipt"])["ok"] for answer in answers)
    yield Figure("ProofWriter with premises at c 0.99, right answers", right, "", at_least=len(expected))
    yield Figure("ProofWriter, receipts that check", holding, "", at_least=len(expected))
    yield Figure(
        "ProofWriter, a question with its receipt, start included", seconds * 1000 / len(expected), "ms", at_most=5
    )
    # At the default confidence, long proofs decay below the threshold. None may come out on the wrong side.
    doubtful = path.read_text().replace(" 0.99)", " 0.9)")
    verdicts = [answer["verdict"] for answer in omega.ctl_lines("reason", "ask", "--batch", "-", input=doubtful)]
    missed = [verdict for verdict, label in zip(verdicts, expected, strict=True) if verdict != label]
    wrong = [verdict for verdict in missed if verdict in ("true", "false")]
    yield Figure("ProofWriter with premises at c 0.9, right answers", len(expected) - len(missed), "", at_least=500)
    yield Figure("ProofWriter with premises at c 0.9, answers on the wrong side", len(wrong), "", at_most=0)


def large(omega, client, folder):
    def ask(goal, verdict):
        assert client.call("reason prove", statement=f"(--> n0 {goal})")["verdict"] == verdict

    text, deep = web("(--> n{} n{})")
    (file := folder / "web.metta").write_text(text)
    yield Figure("import of 100,000 beliefs", timed(lambda: omega.ctl("reason", "import", file))[1], "s")
    yield Figure("first question, which loads them", timed(lambda: ask(f"n{deep[0]}", "true"))[1], "s")
    goals = itertools.cycle(deep[:: len(deep) // 21])
    yield Figure(
        "depth-8 question, 8,000 reachable", median_ms(lambda: ask(f"n{next(goals)}", "true")), "ms", at_most=20
    )
    yield Figure("unprovable question, 8,000 reachable", median_ms(lambda: ask("y3", "unknown"), 7), "ms", at_most=300)

    def change():
        added = client.call("reason believe", statement="(--> n0 fresh)")
        ask("fresh", "true")
        client.call("reason retract", what=added["id"])

    yield Figure("believe, ask and retract among 100,000", median_ms(change), "ms")
    yield Figure("list 50 of 100,000", median_ms(lambda: client.call("reason list")), "ms")


def rules(omega, client, folder):
    """The same web as rules, which are searched from the question's end alone."""
    for name, subject in (("about one subject", "it"), ("with a variable", "$x")):
        text, deep = web(f"(==> (--> {subject} n{{}}) (--> {subject} n{{}}))")
        (file := folder / "rules.metta").write_text(f"{text}((--> it n0) (stv 1 0.99))")
        omega.ctl("reason", "import", file, "--space", "rules")
        goals = itertools.cycle(deep[:: len(deep) // 21])

        def ask(goals=goals):
            assert client.call("reason prove", statement=f"(--> it n{next(goals)})", space="rules")["verdict"] == "true"

        ask()
        yield Figure(f"depth-8 question, 8,000 rules {name}", median_ms(ask), "ms", at_most=20)


def waits(omega, client, folder):
    for count in (BELIEFS // 10, BELIEFS):
        file = folder / f"waits{count}.metta"
        lines = [f"(--> x{n} y{n % 5000})\n" for n in range(count)]
        file.write_text("".join(lines))
        one_line = folder / f"line{count}.metta"
        one_line.write_text("".join(lines).replace("\n", " "))
        steps = {
            "import": f"import {file}",
            "first question": "ask '(--> x1 y1)'",
            "question without their source": f"ask '(--> x1 y1)' --without {file}",
            "export": f"export --output {folder}/exported.metta",
            "import of the changed file": f"import {file}",
            "list of all": f"list --limit {count} --json",
            "retraction of their source": f"retract {file}",
            "import of one line": f"import {one_line}",
        }
        for name, command in steps.items():
            wait = longest_wait_ms(omega, partial(run, omega, f"reason {command} --space waits{count}"))
            yield Figure(f"{count:,} beliefs, {name}: another client's longest wait", wait, "ms", at_most=100)
            file.write_text("".join(reversed(lines)))
    for n in range(RECEIPTS):
        client.call("reason prove", statement=f"(--> x{n} y{n % 5000})", space=f"waits{BELIEFS}")
    wait = longest_wait_ms(omega, partial(run, omega, f"reason receipts --limit {RECEIPTS}"))
    yield Figure(f"list of {RECEIPTS:,} receipts: another client's longest wait", wait, "ms", at_most=100)


def measure(folder):
    with closing(Omega(folder)) as omega:
        yield from steps(omega)
        omega.start()
        with omega.client() as client:
            yield from proofwriter(omega, client)
            yield from large(omega, client, folder)
            yield from rules(omega, client, folder)
            yield from waits(omega, client, folder)
