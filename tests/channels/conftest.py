from contextlib import closing

import pytest

from tests.channels.peers.irc import Irc
from tests.channels.peers.matrix import Matrix, Synapse
from tests.channels.peers.mattermost import Mattermost
from tests.channels.peers.slack import Slack, SlackPolling
from tests.channels.peers.telegram import Telegram
from tests.channels.peers.websocket import WebSocket

FAKES = {
    "telegram": Telegram,
    "slack": Slack,
    "slack-polling": SlackPolling,
    "mattermost": Mattermost,
    "websocket": WebSocket,
}


@pytest.fixture(scope="session")
def synapse(tmp_path_factory):
    with closing(Synapse(tmp_path_factory.mktemp("synapse"))) as server:
        yield server


@pytest.fixture(scope="session")
def make_peer(request, tmp_path_factory):
    def make(kind):
        if kind == "matrix":
            return closing(Matrix(request.getfixturevalue("synapse")))
        return closing(Irc(tmp_path_factory.mktemp("irc")) if kind == "irc" else FAKES[kind]())

    return make


def _peer_fixture(kind):
    @pytest.fixture(name=kind)
    def peer(make_peer):
        with make_peer(kind) as made:
            yield made

    return peer


telegram, slack, mattermost, websocket, irc, matrix = map(
    _peer_fixture, ("telegram", "slack", "mattermost", "websocket", "irc", "matrix")
)
