"""How many notes hold a word, which says how much a match on it is worth."""

from appliance.core.agent import Agent

FEW = 500  # so many are quickly counted again
DRIFT = 20  # A count is kept until the notes have had one change for so many that it counted.


class Frequencies:
    """Counting takes as long as the count is large, so a large one is kept while it is nearly right."""

    def __init__(self, agent: Agent):
        self._store = agent.store
        self._kept: dict[str, tuple[int, float]] = {}

    def of(self, phrases: list[str]) -> tuple[int, dict[str, int]]:
        """The number of all notes, and of those with each phrase."""
        # A new note advances the first of these, and a deleted one the second.
        changes = self._store.value("SELECT total(seq) FROM sqlite_sequence WHERE name IN ('memories', 'vectors')")
        total = self._count(changes, "memories")
        return total, {phrase: min(total, self._count(changes, "memory_words(?)", phrase)) for phrase in phrases}

    def _count(self, changes: float, table: str, *phrase: str) -> int:
        count, stale_at = self._kept.get(key := "".join(phrase), (0, 0))
        if changes >= stale_at:
            count = self._store.value(f"SELECT count(*) FROM {table}", *phrase)
            if count > FEW:
                self._kept[key] = count, changes + count / DRIFT
        return count
