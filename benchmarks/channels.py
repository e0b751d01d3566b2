"""Message to reply over the WebSocket channel, with an instant model; and what a channel costs while idle."""

import statistics
import time
from contextlib import closing

from benchmarks import Figure
from benchmarks._processes import cpu_seconds, pss_mb
from tests.channels.peers.mattermost import Mattermost
from tests.channels.peers.slack import Slack
from tests.channels.peers.telegram import Telegram
from tests.channels.peers.websocket import WebSocket
from tests.channels.support import run
from tests.harness import Omega, ScriptedModel, wait_until


def round_trip_ms(peer, text):
    start = time.perf_counter()
    peer.ask(text)
    return (peer.arrivals[-1] - start) * 1000


def burst_ms(omega, peer, count):
    """Those that come during a turn join it, so there are fewer replies than messages."""

    def answered():
        return omega.rows("SELECT count(*) FROM turns WHERE outcome IS NOT NULL")[0][0]

    wanted = answered() + count
    start = time.perf_counter()
    for number in range(count):
        peer.say(str(number))
    wait_until(lambda: answered() == wanted, 120)
    return (time.perf_counter() - start) * 1000 / count


def measure(folder):
    with closing(ScriptedModel()) as model, closing(Omega(folder / "ws", model)) as omega, closing(WebSocket()) as peer:
        run(omega, peer)
        model.default = "Hello."
        yield Figure("idle with the WebSocket channel, PSS", pss_mb(omega.service.pid), "MB", at_most=60)
        cpu = cpu_seconds(omega.service.pid)
        times = sorted(round_trip_ms(peer, f"hi {number}") for number in range(200))
        yield Figure("WebSocket message to reply, median of 200", statistics.median(times), "ms", at_most=25)
        yield Figure("WebSocket message to reply, 95th percentile", times[189], "ms")
        yield Figure("WebSocket message to reply, CPU", (cpu_seconds(omega.service.pid) - cpu) * 1000 / 200, "ms")
        for count in (200, 2000):
            yield Figure(f"a burst of {count} messages, each", burst_ms(omega, peer, count), "ms")
    with (
        closing(ScriptedModel()) as model,
        closing(Omega(folder / "four", model)) as omega,
        closing(WebSocket()) as websocket,
        closing(Telegram()) as telegram,
        closing(Slack()) as slack,
        closing(Mattermost()) as mattermost,
    ):
        run(omega, websocket, telegram, slack, mattermost)
        yield Figure("idle with WebSocket, Telegram, Slack and Mattermost, PSS", pss_mb(omega.service.pid), "MB", 60)
