"""The table `webhooks`, and each webhook's secret."""

import hashlib
import hmac
import secrets
import time
from dataclasses import asdict

from appliance.automation.job import check_id, check_prompt
from appliance.automation.run import OnEmpty
from appliance.automation.runs import Runs
from appliance.automation.webhook import Webhook
from appliance.base.errors import OmegaError, UsageError
from appliance.core.store.journal import Journal
from appliance.core.store.store import Row, Store
from appliance.secrets.masking import SHORTEST
from appliance.secrets.secrets import Secrets

_SHORT_PREFIX = "too short to mask: "  # Upstream OmegaClaw takes such secrets, and their senders must go on working.


class Webhooks:
    """The owner of the webhooks and of their secrets."""

    def __init__(self, store: Store, secrets: Secrets, journal: Journal, runs: Runs):
        self._store = store
        self._secrets = secrets
        self._journal = journal
        self._runs = runs

    def subscribe(
        self, name: str, secret: str | None, *, prompt: str, triage: bool, delivery: str, on_empty: OnEmpty
    ) -> str:
        """Add or replace a webhook. Return its secret, which is made up if none is given."""
        check_id(name)
        if secret is not None and not secret.strip():
            raise UsageError("A webhook needs a secret. Leave --secret out to have one made.")
        check_prompt(prompt)
        secret = (secret or secrets.token_hex(20)).strip()
        if len(secret) >= SHORTEST:
            self._secrets.set(_secret_name(name), secret)
        else:
            self._secrets.set(_secret_name(name), _SHORT_PREFIX + secret)
        prompt = self._secrets.mask(prompt)
        with self._store.transaction():
            fires = self._store.value("DELETE FROM webhooks WHERE id = ? RETURNING fires", name) or 0
            hook = Webhook(name, prompt, triage, delivery, on_empty, fires, created=time.time())
            self._store.insert("webhooks", **asdict(hook))
            self._journal.write(
                "webhook",
                id=name,
                change="subscribed",
                prompt=prompt,
                triage=triage,
                delivery=delivery,
                on_empty=on_empty,
            )
        return secret

    def remove(self, name: str) -> None:
        """Remove a webhook, its runs and its secret."""
        with self._store.transaction():
            if not self._store.run("DELETE FROM webhooks WHERE id = ?", name):
                raise OmegaError(f"There is no webhook {name}.")
            self._runs.cancel("webhook", name)
            self._journal.write("webhook", id=name, change="removed")
        self._secrets.remove(_secret_name(name))

    def is_signed(self, name: str, body: bytes, signature: str) -> bool:
        """Return whether the webhook's secret signed the body. GitHub's signature differs only by its prefix."""
        secret = self._secrets.get(_secret_name(name)).removeprefix(_SHORT_PREFIX)
        expected = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest().encode()
        given = signature.strip().lower().removeprefix("sha256=").encode(errors="replace")
        return hmac.compare_digest(expected, given) and bool(secret)

    def find(self, name: str) -> Webhook | None:
        """Return the webhook with this id, if there is one."""
        row = self._store.one("SELECT * FROM webhooks WHERE id = ?", name)
        if not row:
            return None
        return _parse_webhook(row)

    def all(self) -> list[Webhook]:
        """Return the webhooks, the oldest first."""
        return [_parse_webhook(row) for row in self._store.all("SELECT * FROM webhooks ORDER BY created")]

    def count_firing(self, hook: Webhook) -> int:
        """Count one more run of a webhook, and return its number."""
        return int(self._store.value("UPDATE webhooks SET fires = fires + 1 WHERE id = ? RETURNING fires", hook.id))


def _parse_webhook(row: Row) -> Webhook:
    row["triage"] = bool(row["triage"])
    return Webhook(**row)


def _secret_name(name: str) -> str:
    """Return the name of a webhook's secret. It is a hash, as ids differ by case and punctuation and these do not."""
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()
    return f"WEBHOOK_{digest[:16].upper()}"
