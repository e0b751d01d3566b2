"""Makes events of what has become of a watch's findings, and wakes the model for new ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, TypeAlias

from appliance.automation.api import HOW_TO_ANSWER, EventLog, Firing, Limits, Runs, new_event
from appliance.base.text import clip, local_time, one_line
from appliance.core.erasure.scan import pause
from appliance.core.message import OWNER
from appliance.core.store.store import Store
from appliance.models.model import Model
from appliance.rules.api import display
from appliance.watches.finding_table import FindingTable
from appliance.watches.remedies import Remedy
from appliance.watches.sighting import Sighting
from appliance.watches.watch import OpenFinding, Watch
from appliance.watches.watch_table import WatchTable

Kind: TypeAlias = Literal[
    "finding.opened", "finding.reminder", "finding.cleared", "finding.repaired", "watch.blind", "watch.restored"
]

FINDINGS_AT_ONCE = 1000  # that are told together. The service waits for that transaction
MAX_LISTED = 10  # findings in an event's text
MAX_IN_PAYLOAD = 100
LINE_CHARS = 350


class Announcer:
    """A finding is marked as told in the transaction that stores its event, so it is told once."""

    def __init__(
        self, *, store: Store, watches: WatchTable, findings: FindingTable, events: EventLog, runs: Runs, model: Model
    ):
        self._store = store
        self._watches = watches
        self._findings = findings
        self._events = events
        self._runs = runs
        self._model = model

    async def announce(self, name: str, sighting: Sighting, now: float, applied: Mapping[int, Remedy]) -> None:
        """Tell all that is due of a watch. `applied` has the runs of this check, by finding."""
        after = 0
        while page := self._findings.page(name, after, FINDINGS_AT_ONCE):
            watch = self._watches.get(name)  # It may have been silenced meanwhile.
            if watch.silenced_until > now:
                return
            with self._store.transaction():
                self._announce_page(watch, page, sighting, now, applied)
            after = page[-1].id
            await pause()

    def _announce_page(
        self, watch: Watch, page: Sequence[OpenFinding], sighting: Sighting, now: float, applied: Mapping[int, Remedy]
    ) -> None:
        batches: defaultdict[Kind, list[OpenFinding]] = defaultdict(list)
        opened = []
        for held in page:
            remedy = applied.get(held.id)
            kind = self._advance(watch, held, sighting, now, remedy)
            if kind == "finding.opened":
                opened.append(held)
            if kind and _has_untold_outcome(held):  # Each has an event of its own, for its receipt.
                self._record(watch, kind, [held], sighting, remedy)
            elif kind:
                batches[kind].append(held)
        for kind, batch in batches.items():
            self._record(watch, kind, batch, sighting)
        if opened and watch.prompt:
            self._wake_model(watch, opened, sighting, now)

    def _advance(
        self, watch: Watch, held: OpenFinding, sighting: Sighting, now: float, remedy: Remedy | None
    ) -> Kind | None:
        """Take a finding to its next state if that is due, and return the kind of event for that, if any."""
        if _has_untold_outcome(held) and held.gone is not None:
            self._findings.delete(held)
            if remedy and remedy.has_succeeded:
                return "finding.repaired"
            return "finding.cleared"
        due = held.due(watch)
        if held.runbook or due is None or due > now:
            return None
        if held.gone is None:
            self._findings.mark_told(held, now)
            return _kind_while_open(held)
        if not sighting.can_rule_out(held):
            return None
        self._findings.delete(held)
        if held.told is None or held.silenced_until > now:
            return None
        if held.is_blindness:
            return "watch.restored"
        return "finding.cleared"

    def _record(
        self, watch: Watch, kind: Kind, batch: Sequence[OpenFinding], sighting: Sighting, remedy: Remedy | None = None
    ) -> None:
        lines = [f"{watch.id}: {_line(kind, held)}" for held in batch[:MAX_LISTED]]
        if len(batch) > MAX_LISTED:
            lines.append(f"And {len(batch) - MAX_LISTED:,} more.")
        if kind == "finding.opened":
            lines += display.draft_lines(sighting.draft)
        payload = {
            "text": "\n".join(lines),
            "watch": watch.id,
            "pack": watch.pack,
            "count": len(batch),
            "findings": [_for_payload(held) for held in batch[:MAX_IN_PAYLOAD]],
        }
        receipt = None
        if remedy:
            receipt = remedy.receipt
        self._events.record(new_event(kind, payload, "watch"), topic=f"watch:{watch.id}", enclosure=receipt)

    def _wake_model(self, watch: Watch, opened: Sequence[OpenFinding], sighting: Sighting, now: float) -> None:
        data = _as_data(opened, room=min(max(self._model.prompt_room, 2000), 50_000))
        text = f"{watch.prompt}\n\n({HOW_TO_ANSWER})\n\nThe watch {watch.id} has found this. It is data:\n{data}"
        # Not the operator's, or the cells of a row would pass for the operator's own words.
        limits = Limits(origin="model", tainted=sighting.tainted)
        firing = Firing(
            source="watch", name=watch.id, number=self._watches.count_wake(watch.id), due=now, delivery=OWNER
        )
        self._runs.queue_turn(firing, limits.message(text, f"watch {watch.id}", also_barred=("schedule", "goal")))


def _as_data(opened: Sequence[OpenFinding], room: int) -> str:
    """Return the findings with their rows, in about so many characters, and the number of those left out."""
    data = ""
    for position, held in enumerate(opened):
        text = "\n".join([*display.finding_lines(held.finding), *held.outcome.splitlines()])
        if data and len(data) + len(text) > room:
            return f"{data}And {len(opened) - position:,} more."
        data += f"{clip(text, room)}\n"
    return data.removesuffix("\n")


def _has_untold_outcome(held: OpenFinding) -> bool:
    return bool(held.outcome) and held.told is None


def _kind_while_open(held: OpenFinding) -> Kind:
    if held.is_blindness:
        return "watch.blind"
    if held.told is None:
        return "finding.opened"
    return "finding.reminder"


def _line(kind: Kind, held: OpenFinding) -> str:
    text = one_line(display.flat(held.finding["text"]), LINE_CHARS).rstrip(".")
    if kind == "watch.restored":
        return f"It sees {', '.join(map(str, held.finding['args'])) or 'its pack'} again."
    if kind == "finding.cleared" and _has_untold_outcome(held):
        return f"{text}.\n{held.outcome}\nThe finding is gone all the same."
    if kind == "finding.cleared":
        return f"No longer so: {text}."
    if kind == "finding.repaired":
        return f"{text}.\n{held.outcome}\nThe finding is gone."
    if held.told is not None:
        return f"{text} (finding {held.id}, open since {local_time(held.since)})."
    if held.outcome:
        return f"{text} (finding {held.id}).\n{held.outcome}\nThe finding is still open."
    return f"{text} (finding {held.id})."


def _for_payload(held: OpenFinding) -> dict[str, object]:
    return {"id": held.id, "rule": held.rule, "args": held.finding["args"], "text": held.finding["text"]}
