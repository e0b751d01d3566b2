"""What the agent believes, and answers from it with signed receipts. Other features start here."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import aclosing
from typing import cast

from appliance.base.errors import OmegaError
from appliance.base.text import one_line
from appliance.core.erasure.scan import paced
from appliance.core.message import EVERYONE, OWNER
from appliance.core.paging import Window
from appliance.core.store.identity import Identity
from appliance.logic import checking, grounds, questions, receipts, statements
from appliance.logic.belief import MAIN, Belief, StoredBelief, max_confidence, number_of, space_name
from appliance.logic.beliefs import STEP_SIZE, Beliefs
from appliance.logic.grounds import GIVEN, PAGE_SIZE
from appliance.logic.mirror import Mirror, SearchBudget
from appliance.logic.novelty import Novelty
from appliance.logic.protocol import Question, SearchResult
from appliance.logic.reasoner import Reasoner
from appliance.logic.receipt_file import Unchecked
from appliance.logic.receipt_store import ReceiptStore
from appliance.logic.records import Answer, BeliefView, Checked, Failure, Receipt, ReceiptSummary, Rejected, Retracted
from appliance.logic.retractions import Retractions

MAX_LISTED = 100  # retracted beliefs
MAX_STALE_TRIED = 200  # results of probes, for one unknown answer

_PROOF_FIELDS = ("premises", "steps", "others", "canonical")


class Knowledge:
    """Believes, retracts and answers."""

    def __init__(
        self,
        *,
        beliefs: Beliefs,
        receipt_store: ReceiptStore,
        reasoner: Reasoner,
        budget: SearchBudget,
        novelty: Novelty,
        identity: Identity,
        mask: Callable[[str], str],
    ):
        self.beliefs = beliefs
        self.reasoner = reasoner
        self.retractions = Retractions(beliefs)
        self._receipts = receipt_store
        self._mirror = Mirror(beliefs, reasoner.worker, budget)
        self._novelty = novelty
        self._identity = identity
        self._mask = mask

    async def ask(
        self,
        question: str,
        space: str = MAIN,
        audience: str = OWNER,
        *,
        formal: bool = False,
        weak: bool = False,
        given: Sequence[str] = (),
        without: Sequence[str] = (),
        keep: bool = True,
        name_stale: bool = True,
        page: int = 1,
        page_size: int = PAGE_SIZE,
    ) -> Answer:
        """Answer from the beliefs that this audience may see.

        `formal` admits only what the owner, an operator or a probe stated formally. With `given` premises added,
        or `without` some beliefs, sources or statements, the answer is hypothetical. `keep` stores the receipt.
        With `name_stale`, an unknown answer says which stale results would settle it.
        The answers to a question with variables come in pages.
        """
        space = self.beliefs.open_space(space, audience)
        asked = questions.make(self._mask(question), given, weak, page, page_size)
        asked["space"] = space
        asked["formal"] = formal
        asked["without"] = []
        for what in without:
            asked["without"] += await self._numbers_chosen(what, space, audience)
        if audience != OWNER:
            asked["audiences"] = [audience, EVERYONE]

        while True:
            result = await self._mirror.ask(asked)
            if "error" in result:
                raise OmegaError(result["error"])
            stale = []
            if name_stale:
                stale = await self._stale_results_that_settle(asked, result, audience)
            self.beliefs.open_space(space, audience)  # An import may have begun, or a premise gone stale, meanwhile.
            used = self._beliefs_used(result)
            if used is not None:  # Or else one was retracted during the search.
                break

        answer = self._answer(result, used, space, hypothetical=bool(given or without))
        if stale:
            answer["stale"] = [belief.view() for belief in stale]
        if keep:
            self.keep(answer, audience)
        return answer

    async def suppose(self, premises: Sequence[str], question: str, *, weak: bool = False, keep: bool = True) -> Answer:
        """Answer from these premises alone."""
        (answer,) = await self._suppose_each([questions.make(question, premises, weak)])
        if "error" in answer:
            raise OmegaError(answer["error"])
        if keep:
            self.keep(answer, OWNER)
        return answer

    async def suppose_lines(self, lines: Sequence[str], weak: bool) -> list[Answer | Failure]:
        """Return an answer or an error for each line of `{"premises": [...], "question": ...}`."""
        parsed = [questions.from_line(line, weak) for line in lines]
        answers = iter(await self._suppose_each([asked for asked in parsed if "error" not in asked]))
        outcomes: list[Answer | Failure] = []
        for asked in parsed:
            if "error" in asked:
                outcomes.append(asked)
            else:
                outcomes.append(next(answers))
        return outcomes

    async def check(self, receipt: Unchecked, signer: str = "", any_signer: bool = False) -> Checked | Rejected:
        """Check a receipt, which this appliance must have signed unless another signer is named or any will do."""
        signers = checking.Signers(self._identity.public_key, signer, any_signer)
        return await checking.check(receipt, self.reasoner, signers)

    def believe(self, space: str, belief: Belief) -> BeliefView:
        """Store one belief, and return it as stored, with those that it contradicts. A new space is made."""
        (placed,) = self.beliefs.add(space_name(space), [self._novelty.discounted(belief)])
        (stored,) = self.beliefs.numbered([placed.number])
        view = self.beliefs.with_conflicts(stored, belief.source.audience)
        view["restated"] = placed.replaced is not None
        return view

    async def retract(self, what: str, space: str, audience: str, by: str) -> Retracted:
        """Withdraw the beliefs that an id, a source or a statement names. None is used after its first pause."""
        beliefs = self._chosen(what, space, audience)
        numbers = [belief.number for belief in beliefs]
        listed = [belief.view() for belief in beliefs[:MAX_LISTED]]
        if not _is_large_source(what, beliefs):
            self.beliefs.remove(numbers, by)
            return Retracted(count=len(beliefs), retracted=listed)
        count = self.beliefs.accept_retraction(what.strip(), beliefs[0].space, audience, by, numbers)
        await self.retractions.finish()
        return Retracted(count=count, retracted=listed)

    async def why(
        self, what: str, space: str, audience: str, turn: int | None = None, tainted: bool = False
    ) -> Answer | BeliefView:
        """Return a stored receipt (the latest, for no name), a stored belief, or a fresh answer to a statement."""
        if not what.strip() or receipts.ID.fullmatch(what.strip().casefold()):
            return self.receipt(what, audience)
        number = number_of(what)
        if belief := self.beliefs.get(number, audience):
            return self.beliefs.with_conflicts(belief, audience)
        answer = await self.ask(what, space, audience, keep=False)
        if number and not answer["c"]:
            raise OmegaError(f"There is no belief b{number}. It may have been retracted or restated.")
        self.keep(answer, audience, turn, tainted)
        return answer

    def keep(self, answer: Answer, audience: str, turn: int | None = None, tainted: bool = False) -> None:
        """Store the answer's receipt. If a stored one says the same, the answer gets that one instead."""
        answer["receipt"] = self._receipts.keep(answer["receipt"], audience, tainted or answer["tainted"], turn)

    def receipt(self, name: str, audience: str = OWNER) -> Answer:
        """Return a stored receipt as an answer; with no name, the latest."""
        name = name.strip().casefold()
        if name:
            stored = self._receipts.get(name, audience)
            if not stored:
                raise OmegaError(f"There is no receipt {name[:40]}.")
        else:
            stored = self._receipts.last(audience)
            if not stored:
                raise OmegaError("Nothing has been asked yet.")
        believed = [premise["id"] for premise in stored.receipt["premises"] if premise["origin"] != GIVEN]
        answer = grounds.as_answer(stored.receipt)
        answer["withdrawn"] = [belief_id for belief_id in believed if not self.beliefs.get(number_of(belief_id))]
        answer["tainted"] = stored.tainted
        return answer

    async def latest_receipts(self, audience: str, search: str, window: Window) -> tuple[list[ReceiptSummary], int]:
        """Return some of the receipts that an audience may see, the latest first, and how many a search finds."""
        page, total = await self._receipts.latest(audience, search, window)
        return [_summary(stored.receipt) async for stored in paced(page)], total

    def _chosen(self, what: str, space: str, audience: str) -> list[StoredBelief]:
        """Return the beliefs that an id or a statement names, or a source's first. It is an error if there are none."""
        space = self.beliefs.open_space(space, audience)
        beliefs = self.beliefs.named(what.strip(), space, audience, limit=STEP_SIZE + 1)
        if not beliefs:
            raise OmegaError(f"No belief in {space} has the id, source or statement {one_line(what, 80)}.")
        return beliefs

    async def _numbers_chosen(self, what: str, space: str, audience: str) -> list[int]:
        beliefs = self._chosen(what, space, audience)
        if _is_large_source(what, beliefs):
            return await self.beliefs.numbers_from(what.strip(), space, audience)
        return [belief.number for belief in beliefs]

    async def _suppose_each(self, asked: list[Question]) -> list[Answer | Failure]:
        for question in asked:
            question["question"] = self._mask(question["question"])
        outcomes: list[Answer | Failure] = []
        async with aclosing(self._mirror.ask_each(asked)) as results:
            async for result in results:
                if "error" in result:
                    outcomes.append(result)
                else:
                    outcomes.append(self._answer(result, {}, "", hypothetical=True))
        return outcomes

    def _beliefs_used(self, result: SearchResult) -> dict[str, StoredBelief] | None:
        """Return the stored beliefs that a result names, by id; or None if one of them is gone."""
        ids = set(result["premises"])
        for lack in result["missing"]:
            ids.update(lack["via"])
        numbers = [number_of(name) for name in ids if name.startswith("b")]
        beliefs = self.beliefs.numbered(numbers)
        if len(beliefs) < len(numbers):
            return None
        return {belief.id: belief for belief in beliefs}

    async def _stale_results_that_settle(
        self, asked: Question, result: SearchResult, audience: str
    ) -> list[StoredBelief]:
        """Return the stale results for lack of which an answer is unknown, by asking again as if they were fresh."""
        if _is_settled(result) or result["search"] == "budget":
            return []
        names = statements.names(statements.read(result["question"]))
        stale = self.beliefs.void_results(names[:MAX_STALE_TRIED], asked["space"], audience, MAX_STALE_TRIED)
        if not stale:
            return []
        premises = list(asked["premises"])
        supposed = {}
        for belief in stale:
            premises.append(statements.written(belief.term, belief.f, max_confidence("tool", formal=True)))
            supposed[f"p{len(premises)}"] = belief
        again = asked.copy()
        again["premises"] = premises
        if_fresh = await self._mirror.ask(again)
        if "error" in if_fresh or not _is_settled(if_fresh):
            return []
        return [supposed[name] for name in if_fresh["premises"] if name in supposed]

    def _answer(self, result: SearchResult, used: Mapping[str, StoredBelief], space: str, hypothetical: bool) -> Answer:
        receipt = receipts.seal(receipts.draw_up(result, used, space, hypothetical), self._identity)
        answer = grounds.as_answer(receipt)
        answer["matches"] = result["matches"]
        answer["total"] = result["total"]
        answer["page"] = result["page"]
        answer["pages"] = result["pages"]
        answer["missing"] = result["missing"]
        answer["spent"] = result["spent"]
        answer["objections"] = result["objections"]
        answer["out_of_time"] = result["out_of_time"]
        answer["tainted"] = any(belief.source.tainted for belief in used.values())
        return answer


def _is_large_source(what: str, chosen: Sequence[StoredBelief]) -> bool:
    """Return whether these are only the first beliefs of the source or probe that was named."""
    source = chosen[0].source
    return len(chosen) > STEP_SIZE and what.strip() in (source.name, source.probe)


def _is_settled(result: SearchResult) -> bool:
    return any(finding["verdict"] != "unknown" for finding in result["answers"])


def _summary(receipt: Receipt) -> ReceiptSummary:
    summary = cast(ReceiptSummary, {key: value for key, value in receipt.items() if key not in _PROOF_FIELDS})
    summary["readings"] = grounds.readings(receipt, receipt)
    return summary
