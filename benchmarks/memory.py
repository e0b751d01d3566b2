"""Recall and its cost, beside upstream's e5-large-v2 with Chroma.

The peer runs in the Python that `.ci/setup/memory.sh` makes, or that `MEMORY_PEER` names. The home with 100,000
memories takes minutes to make, so it is kept in `build/bench/`.
"""

import asyncio
import json
import os
import statistics
import subprocess
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from appliance import app
from appliance.base.paths import SHARE
from appliance.core.store.store import Store
from appliance.core.turn.archive import Archive
from appliance.memory.encoder import Encoder, unit
from appliance.memory.search import NEAREST
from appliance.memory.sessions import Sessions
from appliance.memory.turn_index import TurnIndex
from appliance.memory.vector_index import VectorIndex
from benchmarks import Figure, async_median_ms, times_ms
from benchmarks._memories import LOCOMO, lines, questions, spliced, write
from benchmarks._processes import cpu_seconds, pss_mb
from tests.harness import Omega, ScriptedModel

BUILD = Path(__file__).parents[1] / "build"
PEER = Path(os.environ.get("MEMORY_PEER") or BUILD / "upstream-memory" / "bin" / "python")


def measure(folder):
    if not LOCOMO.is_dir():
        print(f"  skipped: LoCoMo is not in {LOCOMO}; set TEST_DATA")
        return
    for part in (evidence, beside_upstream, ten_thousand, hundred_thousand, session_search):
        yield from part(folder / part.__name__)


def each_ms(work, inputs):
    remaining = iter(inputs)
    return times_ms(lambda: work(next(remaining)), len(inputs))


def evidence(folder):
    shares = []
    for memories in sorted(LOCOMO.glob("*.memories.jsonl")):
        omega, asked = Omega(folder / memories.name), Path(str(memories).replace(".memories.", ".questions."))
        omega.ctl("memory", "import", memories)
        answers = omega.ctl_lines("memory", "search", "--batch", asked, "--limit", 10)
        for question, answer in zip(lines(asked), answers, strict=True):
            wanted = set(question["evidence"])
            shares.append(len(wanted & {hit["id"] for hit in answer["hits"]}) / len(wanted))
    yield Figure(
        f"LoCoMo evidence in the first 10, {len(shares)} questions", statistics.mean(shares), "", at_least=0.75
    )


def beside_upstream(folder):
    """Ours includes the socket, the sync to disk and the indexing; upstream's is two library calls."""
    notes = [row["document"] for row in lines(min(LOCOMO.glob("*.memories.jsonl")))[:25]]
    queries = questions()[:25]
    with closing(Omega(folder)) as omega:
        omega.ctl("memory", "import", max(LOCOMO.glob("*.memories.jsonl")))
        omega.start()
        with omega.client() as client:
            client.call("memory find", query="warm up")

            def remember_all():
                for text in notes:
                    client.call("memory add", text=text)
                client.call("memory catch-up")

            ours = {
                "remember": times_ms(remember_all, 1)[0] / len(notes),
                "query": statistics.mean(each_ms(lambda q: client.call("memory find", query=q, limit=20), queries)),
            }
    yield from (Figure(f"{name}, mean", ms, "ms") for name, ms in ours.items())
    if not PEER.exists():
        print("  upstream skipped: run .ci/setup/memory.sh")
        return
    script, given = Path(__file__).with_name("_upstream_memory.py"), json.dumps({"notes": notes, "queries": queries})
    done = subprocess.run([PEER, script, folder / "chroma"], input=given, capture_output=True, text=True, check=True)
    for name, ms in json.loads(done.stdout).items():
        yield Figure(f"{name}, upstream, mean", ms, "ms")
        yield Figure(f"{name}, times as fast as upstream", ms / ours[name], "x", at_least=20)


def filled(count, model=None):
    """A home with so many memories. An import that was cut short goes on."""
    omega = Omega(BUILD / "bench" / f"memories-{count}", model)
    if omega.ctl("memory", "list", "--limit", 0)["total"] < count:
        source = write(omega.home / "source.jsonl", spliced(count))
        omega.spawn("ctl", "memory", "import", source, stdout=subprocess.DEVNULL).wait()
    omega.spawn("ctl", "memory", "reindex", stdout=subprocess.DEVNULL).wait()
    return closing(omega)


def ten_thousand(folder):
    with closing(ScriptedModel()) as model, filled(10_000, model) as omega:
        omega.start()
        with omega.client() as client:
            client.call("chat new")
            times = each_ms(lambda text: list(client.request("chat send", {"text": text})), questions()[:31])
            yield Figure("10,000 memories: message to reply with recall", statistics.median(times), "ms", at_most=25)
            yield Figure("10,000 memories: warm, all processes (PSS)", pss_mb(omega.service.pid), "MB", at_most=220)
        omega.stop()


def hundred_thousand(folder):
    queries = questions()[::3]
    with filled(100_000) as omega:
        cold = statistics.median(times_ms(lambda: omega.ctl("memory", "search", queries[0]), 3))
        yield Figure("100,000 memories: first answer from a cold start", cold / 1000, "s", at_most=1)
        omega.start()
        with omega.client() as client:
            client.call("memory find", query="warm up")
            before = cpu_seconds(omega.service.pid)
            times = each_ms(lambda query: client.call("memory find", query=query, limit=10), queries)
            spent = cpu_seconds(omega.service.pid) - before
        omega.stop()
        yield Figure("100,000 memories: recall, p95", times[len(times) * 95 // 100], "ms", at_most=25)
        yield Figure("100,000 memories: recall, mean CPU", 1000 * spent / len(queries), "ms")
        yield Figure("100,000 memories: approximate recall@10", share_of_exact(omega, queries), "", at_least=0.98)


def share_of_exact(omega, queries):
    """The service's own saved index against comparing every vector."""
    ids, blobs = zip(*omega.rows("SELECT memory, vector FROM vectors WHERE vector IS NOT NULL"), strict=True)
    vectors = unit(np.frombuffer(b"".join(blobs), "<f2").reshape(len(ids), -1).astype(np.float32))
    index, encoder = VectorIndex(omega.state / "cache" / "memory" / "index.hnsw"), Encoder(SHARE / "model")
    ((saved,),) = omega.rows("SELECT value FROM state WHERE name = 'memory_index'")
    assert index.load(**json.loads(saved)["file"])
    found = 0
    for query in (encoder.encode(query, "query") for query in queries):
        exact = {ids[at] for at in np.argpartition(-(vectors @ query), 10)[:10]}
        found += len(exact & {label for label, _ in index.nearest(query, NEAREST, None)[:10]})
    return found / (10 * len(queries))


async def median_search_ms(sessions, queries):
    remaining = iter(queries)
    return await async_median_ms(lambda: sessions.search(next(remaining), audience="owner", limit=5), len(queries))


def session_search(folder):
    """Sessions of three turns. A query is three words from one of them."""
    said = [row["document"] for row in spliced(60_000)]

    def turn(at):
        items = [
            {"role": role, "text": said[2 * at + n], "time": time.time()}
            for n, role in enumerate(("user", "assistant"))
        ]
        return {"session": at // 3, "key": at, "items": items}

    with closing(Omega(folder)) as omega:
        omega.start()
        for first, count, target in ((0, 1000, 1), (1000, 10_000, None)):
            queries = [" ".join(text.split()[2:5]) for text in said[: 6 * count : count // 30]]
            with omega.client() as client, closing(Store(omega.state / "store.db", app.migrations())) as store:
                client.call("sessions store", data={"turns": [turn(at) for at in range(3 * first, 3 * count)]})
                archive = Archive(store)
                sessions = Sessions(archive, TurnIndex(store, archive))
                inside = asyncio.run(median_search_ms(sessions, queries))
                outside = each_ms(lambda query: client.call("sessions search", query=query), queries)
            yield Figure(f"search of {count:,} sessions, median", inside, "ms", at_most=target)
            yield Figure(f"search of {count:,} sessions, through the socket", statistics.median(outside), "ms")
