"""The table `webhook_bodies`, and what becomes of a body that has come before.

A signature covers only the body. So a retry, a stranger's replay and the same alert anew differ in no byte.
"""

import hashlib
import time
from collections.abc import Callable

from appliance.automation.delivery import Delivery
from appliance.base.text import one_line
from appliance.core.message import OWNER
from appliance.core.store.store import Store
from appliance.secrets.secrets import Secrets

WINDOW = 300  # seconds in which a sender retries, and between two notices
QUOTE_WIDTH = 300

_DROPPED = (
    "The webhook {name} got a message that it has had before, and dropped it: {quote}\n"
    "If that was news, have its sender put the time in each body. "
    "If someone is replaying it, subscribe again, which makes a new secret."
)


class Repeats:
    """Drops a body that has come before, so that a replay starts nothing. In case it was news, tells the owner."""

    def __init__(self, store: Store, secrets: Secrets, delivery: Delivery):
        self.dropped = 0
        self._store = store
        self._secrets = secrets
        self._delivery = delivery
        # These are by webhook.
        self._last_digests: dict[str, bytes] = {}
        self._quiet_until: dict[str, float] = {}

    def drop_if_repeated(self, name: str, body: bytes, read_text: Callable[[], str]) -> bool:
        """Return whether a body is dropped. Unless it is a plain retry, the owner is then shown its text."""
        digest = _digest(name, body)
        accepted = self._store.value("SELECT accepted FROM webhook_bodies WHERE digest = ?", digest)
        if accepted is None:
            return False
        self.dropped += 1
        is_recent = abs(time.time() - accepted) < WINDOW
        is_retry = is_recent and self._last_digests.get(name, digest) == digest
        if not is_retry:
            self._tell_owner(name, read_text)
        return True

    def mark_accepted(self, name: str, body: bytes) -> None:
        """Record that a body has been accepted now."""
        digest = _digest(name, body)
        self._store.insert("webhook_bodies", digest=digest, accepted=time.time())
        self._last_digests[name] = digest

    def _tell_owner(self, name: str, read_text: Callable[[], str]) -> None:
        now = time.monotonic()
        if now < self._quiet_until.get(name, 0):  # Replays must not flood the owner.
            return
        masked = self._secrets.mask(read_text())  # first, as a secret that is cut short would not be known
        self._delivery.send(OWNER, _DROPPED.format(name=name, quote=one_line(masked, QUOTE_WIDTH)))
        self._quiet_until[name] = now + WINDOW


def _digest(name: str, body: bytes) -> bytes:
    return hashlib.sha256(f"{name}\0".encode() + body).digest()
