"""The journal: each action, decision and change, in a hash chain whose head is signed."""

import hashlib
import os
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Set
from datetime import UTC, datetime
from typing import TypeAlias, TypedDict, cast

from appliance.base.text import storable
from appliance.base.wire import compact
from appliance.core.erasure.scan import paced, scan, select
from appliance.core.paging import Window, WordFilter
from appliance.core.store.identity import Identity
from appliance.core.store.store import Row, Store
from appliance.secrets.masking import masked

FORMAT = 1  # of an export
CHECKPOINT = "journal checkpoint 1"  # what a signature is for, with the format's version
ERASURE = "erasure"  # the kind of entry that says which payloads were erased
KEPT_CHECKPOINTS = 100  # one for so many entries
PAGE = 50  # entries read at a time. One with a receipt can hold 256 KiB, and the service waits for a page
STEP = 200  # entries looked through at a time

_LOWEST_SEQ = -(1 << 63)
_HIGHEST_SEQ = (1 << 63) - 1


class JournalEntry(TypedDict):
    """An entry as it is stored and exported."""

    seq: int
    time: str
    kind: str
    payload: str | None  # JSON; None once it is erased
    salt: str | None
    digest: str  # of the salt and the payload, so that the chain holds without them
    hash: str  # of the entry before, and this one


class Checkpoint(TypedDict):
    """A signature over the journal up to an entry."""

    checkpoint: int  # the format
    seq: int
    hash: str
    public_key: str
    signature: str


Record: TypeAlias = JournalEntry | Checkpoint


def digest(*parts: object) -> str:
    """Return the SHA-256 of the parts, as lines."""
    return hashlib.sha256("\n".join(str(part) for part in parts).encode()).hexdigest()


def signed_bytes(seq: int, head: str) -> bytes:
    """Return what a checkpoint's signature covers."""
    return f"{seq} {head}".encode()


class Journal:
    def __init__(self, store: Store, mask: Callable[[str], str], identity: Identity):
        self._store = store
        self._mask = mask
        self._identity = identity

    def write(self, kind: str, /, **payload: object) -> None:
        """Add an entry. Call this inside the transaction that makes the change, so that neither stands alone."""
        with self._store.transaction():
            # The chain goes on from what was signed, so no later entry heals a cut or vouches for an addition.
            last = self.head()
            signed_seq = 0
            signed_hash = ""
            if last:
                signed_seq = last["seq"]
                signed_hash = last["hash"]
            seq = max(signed_seq, self.count()) + 1
            time = datetime.now(UTC).isoformat(timespec="milliseconds")
            text = storable(compact(masked(payload, self._mask)))
            salt = os.urandom(16).hex()
            payload_digest = digest(salt, text)
            head = digest(signed_hash, seq, time, kind, payload_digest)
            self._store.insert(
                "journal", seq=seq, time=time, kind=kind, payload=text, salt=salt, digest=payload_digest, hash=head
            )
            new = self._sign(seq, head)
            self._store.insert(
                "checkpoints", seq=seq, hash=head, public_key=new["public_key"], signature=new["signature"]
            )
            # The new checkpoint covers the last one. But a forged one stays, to be found.
            if signed_seq % KEPT_CHECKPOINTS and last == self._sign(signed_seq, signed_hash):
                self._store.run("DELETE FROM checkpoints WHERE seq = ?", signed_seq)

    def erase_entries(self, entries: Collection[int]) -> None:
        """Erase the payloads of these entries. The erasure is an entry itself."""
        sql = """UPDATE journal SET payload = NULL, salt = NULL
                 WHERE kind != ? AND seq IN (SELECT value FROM json_each(?))"""
        with self._store.transaction():
            self._store.run(sql, ERASURE, compact(list(entries)))
            self.write(ERASURE, entries=sorted(entries))

    async def erase_turns(self, turns: Set[int]) -> None:
        """Erase the payloads that belong to these turns, some at a time."""
        sql = "SELECT seq, payload ->> 'turn' FROM journal WHERE seq > ? AND seq <= ?"
        async for after in paced(range(0, self.count(), STEP)):
            entries = [seq for seq, turn in self._store.tuples(sql, after, after + STEP) if turn in turns]
            if entries:
                with self._store.transaction(sync=False):
                    self.erase_entries(entries)

    def count(self) -> int:
        return int(self._store.value("SELECT coalesce(max(seq), 0) FROM journal"))

    def head(self) -> Checkpoint | None:
        """Return the newest checkpoint, unless the journal is empty."""
        row = self._store.one("SELECT * FROM checkpoints ORDER BY seq DESC LIMIT 1")
        if not row:
            return None
        return _checkpoint(row)

    def newest(self, limit: int, kind: str = "", before: int | None = None) -> AsyncIterator[JournalEntry]:
        """Return the last entries, of one kind or of any, the newest first."""
        clauses = "WHERE ? IN ('', kind) AND seq < ? ORDER BY seq DESC LIMIT ?"
        return self._select(clauses, kind, before or _HIGHEST_SEQ, limit)

    async def search(self, search: str, window: Window) -> tuple[AsyncIterator[JournalEntry], int]:
        """Return some of the entries that hold every word of a search, the newest first, and how many there are."""
        wanted = WordFilter(search)
        if not wanted.words:
            entries = self._select("ORDER BY seq DESC LIMIT ? OFFSET ?", window.limit, window.offset)
            return entries, self._store.value("SELECT count(*) FROM journal")
        found = []
        async for row in scan(self._store, "journal", "seq, time, kind, payload"):
            if wanted.matches(f"#{row['seq']} {row['time']} {row['kind']} {row['payload'] or ''}"):
                found.append(row["seq"])
        clauses = "WHERE seq IN (SELECT value FROM json_each(?)) ORDER BY seq DESC"
        return self._select(clauses, compact(window.cut(found[::-1]))), len(found)

    def pages(self) -> Iterator[list[Record]]:
        """Yield the entries, each followed by its checkpoint if any. The last page reaches the end as it is by then."""
        after = _LOWEST_SEQ
        while after < _HIGHEST_SEQ:
            rows = self._store.all("SELECT * FROM journal WHERE seq > ? ORDER BY seq LIMIT ?", after, PAGE)
            page = list(cast(list[Record], rows))
            up_to = _HIGHEST_SEQ
            if len(rows) == PAGE:
                up_to = page[-1]["seq"]
            signed = self._store.all("SELECT * FROM checkpoints WHERE seq > ? AND seq <= ?", after, up_to)
            page += [_checkpoint(row) for row in signed]
            yield sorted(page, key=lambda record: record["seq"])
            after = up_to

    async def _select(self, clauses: str, *values: object) -> AsyncIterator[JournalEntry]:
        async for row in select(self._store, "journal", "*", clauses, *values):
            yield cast(JournalEntry, row)

    def _sign(self, seq: int, head: str) -> Checkpoint:
        signature = self._identity.sign(CHECKPOINT, signed_bytes(seq, head))
        return Checkpoint(
            checkpoint=FORMAT, seq=seq, hash=head, public_key=self._identity.public_key, signature=signature
        )


def _checkpoint(row: Row) -> Checkpoint:
    return Checkpoint(
        checkpoint=FORMAT, seq=row["seq"], hash=row["hash"], public_key=row["public_key"], signature=row["signature"]
    )
