"""The recorded labels, which are each author's history."""

import json
import time
from collections import Counter
from typing import Literal, cast

from appliance.base.errors import OmegaError, UsageError
from appliance.base.wire import compact
from appliance.core.erasure.scan import select
from appliance.core.store.store import Store
from appliance.pulls.pull import Pull
from appliance.pulls.results import Judgement, Label, RecordedLabel


class LabelHistory:
    """The owner of the table `pull_labels`."""

    def __init__(self, store: Store):
        self._store = store

    def record(self, pull: Pull, judgement: Judgement, source: Literal["manual", "auto"]) -> int:
        """Store a label, and return its id. It replaces an earlier one, so asking again adds nothing to a history."""
        if not (pull.repo and pull.number):
            raise UsageError("To record the label of a patch, also give OWNER/REPO and a number.")
        self._delete(pull.repo, pull.number)
        return self._store.insert(
            "pull_labels",
            repo=pull.repo,
            number=pull.number,
            author=pull.author,
            head=pull.head,
            label=judgement["label"],
            confidence=judgement["confidence"],
            signals=compact(judgement["signals"]),
            source=source,
            recorded=time.time(),
        )

    def forget(self, repo: str, number: int) -> None:
        """Remove a pull request's label."""
        if not self._delete(repo, number):
            raise OmegaError(f"No label is recorded for {repo}#{number}.")

    def has(self, pull: Pull) -> bool:
        """Return whether this version of the pull request has a label."""
        sql = "SELECT 1 FROM pull_labels WHERE repo = ? AND number = ? AND head = ?"
        return bool(self._store.value(sql, pull.repo, pull.number, pull.head))

    async def newest(self, author_or_repo: str, limit: int) -> list[RecordedLabel]:
        """Return the labels of an author or a repository, or with neither all labels; the newest first."""
        clauses = "WHERE ?1 = '' OR author = ?1 OR repo = ?1 ORDER BY id DESC LIMIT ?2"
        labels = []
        async for row in select(self._store, "pull_labels", "*", clauses, author_or_repo, limit):
            # So many lists would make each garbage collection hold up the service. It passes over tuples of text.
            row["signals"] = tuple(json.loads(row["signals"]))
            labels.append(cast(RecordedLabel, row))
        return labels

    def count_others(self, pull: Pull) -> Counter[Label]:
        """Count the labels of the author's other pull requests, in any repository."""
        rows = self._store.all(
            """SELECT label FROM pull_labels
               WHERE author = ?
               AND author NOT IN ('', 'ghost')
               AND NOT (repo = ? AND number = ?)""",
            pull.author,
            pull.repo,
            pull.number,
        )
        return Counter(row["label"] for row in rows)

    def _delete(self, repo: str, number: int) -> int:
        # As text, since an operator may type a number that is too large for SQLite.
        return self._store.run("DELETE FROM pull_labels WHERE repo = ? AND number = ?", repo, str(number))
