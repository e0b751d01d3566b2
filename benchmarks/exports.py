"""How long another client waits during exports, long listings, a backup, and the pruning of old turns."""

import json
import shlex
import subprocess
import time
from contextlib import closing
from functools import partial
from http.client import HTTPConnection

import apsw

from appliance.core.message import Message
from appliance.memory.model_files import Recipe
from benchmarks import Figure
from benchmarks._waiting import longest_wait_ms
from tests.console.support import sign_in
from tests.harness import Omega, ScriptedModel, free_port, wait_until

COMMANDS = ("memory export", "sessions export 1", "sessions show 1", "trace summary")
LISTINGS = (
    "usage",
    "journal show --limit 100000",
    "journal show --kind rare",
    "sessions show 1 --turns 5000",
    "sessions list --limit 100000",
    "sessions search pump --limit 100000",
    "memory list --limit 100000",
    "cron list",
    "cron history --limit 100000",
    "runbook history --limit 100000 --json",
    "pr history --limit 100000",
    "pr history nobody",
    "bus show --limit 100000",
    "bus show nothing",
    "documents list --limit 100000",
    "documents read long.txt --limit 100000",
)
IN_CONSOLE = (
    ("journal list", {}),
    ("journal list", {"offset": 99_000}),
    ("journal list", {"search": "action"}),
    ("journal list", {"limit": 10_000}),
    ("journal list", {"search": "action", "limit": 10_000}),
    ("memory list", {"limit": 100_000}),
    ("sessions show", {"session": "1", "turns": 5000}),
    ("chat send", {"text": "/jobs"}),
)
RESULT = "The pump ran at 1450 rpm. " * 400  # of the call in each of the last 500 turns

# Written straight into the store, which is quick. An entry of the vectors' log with no vector keeps the embedder idle.
ROWS = """
    CREATE TEMP TABLE numbers AS
        WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up WHERE n < :count) SELECT n FROM up;
    INSERT INTO memories (key, kind, origin, audience, tainted, source, batch, time, speaker, digest, text, metadata)
        SELECT n, 'note', 'owner', 'owner', 0, '', '', 1e9 + n, '', randomblob(12), hex(randomblob(100)), '{}'
        FROM numbers;
    INSERT INTO vectors (memory, model) SELECT id, :model FROM memories;
    INSERT INTO sessions (address, audience, started, ended) VALUES ('past', 'owner', 1e9, 1e9);
    INSERT INTO turns (address, message, session, outcome, received)
        SELECT 'past', '{}', 1, 'replied', 1e9 FROM numbers;
    INSERT INTO items (session, turn, role, text, origin, audience, tainted, time)
        SELECT 1, n, 'user', hex(randomblob(100)), 'owner', 'owner', 0, 1e9 FROM numbers;
    INSERT INTO items (session, turn, role, text, origin, audience, tainted, time, tool, arguments, status)
        SELECT 1, n, 'tool', :result, 'tool', 'owner', 0, 1e9, 'shell', '{}', 'ok' FROM numbers WHERE n > :count - 500;
    INSERT INTO entries (session, turn, kind, text, item, sender, time)
        SELECT 1, turn, 'call', '', id, '', 1e9 FROM items WHERE role = 'tool';
"""

# Beside those: 5,000 turns with calls, 20,000 sessions of one turn, 20,000 documents of one passage and one of 20,000,
# 10,000 jobs, and 100,000 rows in each other table that is listed.
LISTED_ROWS = """
    UPDATE turns SET message = :message, received = 1e9 + id;
    INSERT INTO items (session, turn, role, text, origin, audience, tainted, time, tool, arguments, status)
        SELECT 1, n, 'tool', :result, 'tool', 'owner', 0, 1e9, 'shell', '{}', 'ok' FROM numbers
        WHERE n > :count - 5000 AND n <= :count - 500;
    INSERT INTO entries (session, turn, kind, text, item, sender, time)
        SELECT 1, turn, 'call', '', id, '', 1e9 FROM items WHERE role = 'tool' AND turn <= :count - 500;
    INSERT INTO sessions (address, audience, started, ended)
        SELECT 'past', 'owner', 1e9, 1e9 FROM numbers WHERE n <= 20000;
    UPDATE turns SET session = id + 1 WHERE id <= 20000;
    UPDATE items SET session = turn + 1 WHERE turn <= 20000;
    INSERT INTO turn_words (rowid, text) SELECT n, 'pump' FROM numbers WHERE n <= 20000;
    UPDATE memories SET kind = 'chunk', batch = iif(id > 20000, id || '.txt', 'long.txt'),
        source = iif(id > 20000, id || '.txt', 'long.txt'), metadata = json_object('position', id)
        WHERE id <= 40000;
    INSERT INTO journal
        SELECT n + 1000, '2001-09-09T01:46:40.000+00:00', 'action', json_object('turn', n, 'arguments',
            json_object('command', hex(randomblob(50)))), '', hex(randomblob(32)), hex(randomblob(32))
        FROM numbers;
    INSERT INTO jobs (id, kind, spec, zone, prompt, delivery, limits, created, next_run)
        SELECT id || n, kind, spec, zone, prompt, delivery, limits, created, next_run FROM jobs, numbers
        WHERE n <= 10000;
    INSERT INTO runs (source, name, number, delivery, on_empty, status, output, due, started, ended)
        SELECT 'cron', 'check', n, '', '', 'ok', hex(randomblob(100)), 1e9, 1e9, 1e9 FROM numbers;
    INSERT INTO runbook_runs (turn, session, receipt, record, output, rests_on, audit)
        SELECT 0, 0, n, json_object('runbook', 'restart'), hex(randomblob(100)), '', 'null' FROM numbers;
    INSERT INTO events
        SELECT n, 'note', '', json_object('event_id', hex(n), 'payload', json_object('text', hex(randomblob(100)))), n
        FROM numbers;
    INSERT INTO pull_labels (repo, number, author, head, label, confidence, signals, source, recorded)
        SELECT 'acme/pump', n, 'author', hex(randomblob(20)), 'human', 0.5, '["unfilled_template"]', 'auto', 1e9
        FROM numbers;
    INSERT INTO usage
        SELECT date('now', '-1 day'), 'OpenAI', value, 1, 1, 1, 0, 0, 0
        FROM json_each('["gpt-4o", "gpt-4o-mini", "o3"]');
"""


def measure(folder):
    yield from exports(folder)
    yield from listings(folder)


def exports(folder):
    for count in (10_000, 100_000):
        with closing(Omega(folder / str(count))) as omega:
            omega.ctl("status")
            with closing(apsw.Connection(str(omega.state / "store.db"))) as store, store:
                store.execute(ROWS, {"count": count, "model": Recipe.identity, "result": RESULT})
            omega.start()
            for words in COMMANDS:
                name = f"{words}, with {count:,} notes and turns"
                started = time.perf_counter()
                longest = longest_wait_ms(omega, partial(run, omega, words))
                yield Figure(f"{name}: its time", time.perf_counter() - started, "s")
                yield Figure(f"{name}: another client's longest wait", longest, "ms", at_most=100)


def listings(folder):
    with closing(ScriptedModel()) as model, closing(Omega(folder / "listings", model)) as omega:
        omega.ctl("cron", "create", "check", "--spec", "0 6 29 2 *", "--prompt", "Check the pumps.")
        message = Message.from_owner("past", "How fast did the pump run?").to_json()
        values = {"count": 100_000, "model": Recipe.identity, "result": RESULT, "message": message}
        with closing(apsw.Connection(str(omega.state / "store.db"))) as store, store:
            store.execute(ROWS + LISTED_ROWS, values)
        omega.start("history_days=1", f"console_port={free_port()}")
        headers = sign_in(wait_until(lambda: omega.ctl("console", code=None).get("url")))
        work = {words: partial(run, omega, words) for words in LISTINGS}
        for name, arguments in IN_CONSOLE:
            work[f"console: {name} {json.dumps(arguments)}"] = partial(run_in_console, headers, name, arguments)
        work["backup"] = partial(run, omega, f"backup {folder / 'backup'}")
        work["pruning 5,000 turns"] = partial(prune, omega)
        for name, each in work.items():
            yield Figure(f"{name}: another client's longest wait", longest_wait_ms(omega, each), "ms", at_most=100)


def run(omega, words):
    assert omega.spawn("ctl", *shlex.split(words), stdout=subprocess.DEVNULL).wait() == 0


def run_in_console(headers, name, arguments):
    """The answer is read bit by bit, or this thread would hold up the one that is timed."""
    body = json.dumps({"command": name, "args": arguments})
    with closing(HTTPConnection(headers["Origin"].removeprefix("http://"))) as connection:
        connection.request("POST", "/command", body, headers)
        response = connection.getresponse()
        assert response.status == 200
        while chunk := response.read(1 << 16):
            assert not chunk.startswith(b'{"error"') and b'"outcome":"failed"' not in chunk, chunk


def prune(omega):
    omega.ask("Hello.")  # The day's first turn sets it off.
    wait_until(lambda: not omega.rows("SELECT 1 FROM sessions WHERE id = 5001"), 120)
