"""Forgetting in beliefs and receipts. A receipt's seal covers its terms, but of a quote only a salted hash."""

import json
import re
from collections.abc import Callable, Collection, Iterator

from appliance.core.agent import Agent
from appliance.core.message import OWNER, Message
from appliance.logic import receipts
from appliance.logic.knowledge import Knowledge
from appliance.memory import words
from appliance.wire import Json, compact


class Quotes:
    def __init__(self, agent: Agent, message: Message):
        self._store, self._message, self._beliefs = agent.store, message, agent.part(Knowledge).beliefs
        self.retracted: list[str] = []

    def within(self, phrases: Collection[str]) -> list[str]:
        """The quotes of two words or more that were cut out of these phrases."""
        whole = "\n".join(map(_wording, phrases))
        quotes = {quote for (quote,) in self._store.tuples("SELECT quote FROM beliefs WHERE quote != ''")}
        quotes |= {premise.get("quote", "") for _, receipt in self._quoting() for premise in receipt["premises"]}
        return [quote for quote in quotes if len((said := _wording(quote)).split()) > 1 and said in whole]

    def forget(self, pattern: re.Pattern[str], terms: bool) -> None:
        """What the model read out of the text goes with it. With `terms`, so does all that names it in symbols."""
        held = self._store.db.execute("SELECT id, iif(formal, '', quote), iif(?, term, '') FROM beliefs", (terms,))
        numbers = [number for number, *texts in held if any(text and pattern.search(str(text)) for text in texts)]
        among = "id IN (SELECT value FROM json_each(?))"
        if rows := self._beliefs.select(self._message.audience, among, compact(numbers)):
            self._beliefs.remove(rows, by=self._message.sender)
            self.retracted = [f"b{row['id']}" for row in rows]
        self.erase(lambda premise: bool(pattern.search(premise["quote"])))
        for number, text in self._store.tuples("SELECT number, receipt FROM receipts") if terms else ():
            receipt = json.loads(text)
            if any(map(pattern.search, (receipt["question"], *(entry["term"] for entry in receipt["premises"])))):
                self._store.run("DELETE FROM receipts WHERE number = ?", number)

    def forget_session(self, session: int, mark: str) -> None:
        """Beliefs that were read out of its messages and results stay, without their quotes."""
        items = {f"e{item}" for (item,) in self._store.tuples("SELECT id FROM items WHERE session = ?", session)}

        def is_cited(belief: Json) -> bool:
            return not belief["formal"] and belief["place"].rpartition(" ")[2] in items

        for row in filter(is_cited, self._beliefs.select(OWNER, "quote != '' AND NOT formal")):
            self._store.update("beliefs", row["id"], quote=mark)
        self.erase(is_cited)

    def erase(self, is_meant: Callable[[Json], bool]) -> int:
        """Take these premises' quotes out of the stored receipts, which still check. Gives how many changed."""
        changes = []
        for number, receipt in self._quoting():
            kept = [receipts.without_quote(p) if "quote" in p and is_meant(p) else p for p in receipt["premises"]]
            if kept != receipt["premises"]:
                changes.append((compact(receipt | {"premises": kept}), number))
        with self._store.transaction():
            self._store.db.executemany("UPDATE receipts SET receipt = ? WHERE number = ?", changes)
        return len(changes)

    def _quoting(self) -> Iterator[tuple[object, Json]]:
        rows = self._store.db.execute("""SELECT number, receipt FROM receipts WHERE instr(receipt, '"quote":')""")
        return ((number, json.loads(str(text))) for number, text in rows)


def _wording(text: str) -> str:
    return " {} ".format(" ".join(re.findall(r"\w+", words.plain(text).casefold())))
