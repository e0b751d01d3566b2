"""A search among the passages of documents. Unlike notes they are long and alike, and they stand on pages."""

import asyncio
import itertools
from collections import defaultdict
from dataclasses import replace

from appliance.base import words
from appliance.base.errors import OmegaError
from appliance.core.erasure.scan import paced
from appliance.memory import page_mentions
from appliance.memory.candidates import Candidates, Scope
from appliance.memory.embedder import Embedder
from appliance.memory.passages import Passages, Placed
from appliance.memory.ranking import TRUST
from appliance.memory.search import NEAREST, nearest_in, rarity

# A passage that has all the words of the query scores about 1.
MEANING = 0.5  # times the cosine
NAMED_PAGE = 2.0
SAME_PAGE = 0.5  # what is left of the score of each further passage of a page

POSTINGS = 5000  # A word in more passages than this says too little to be looked up.
WEIGHED = 100  # best matches, at the least


class PassageSearch:
    """One query, with what has been learnt about it so far."""

    def __init__(self, candidates: Candidates, passages: Passages, embedder: Embedder, query: str):
        self._candidates = candidates
        self._passages = passages
        self._embedder = embedder
        self._query = query[: words.MAX_QUERY]
        self._mentions = page_mentions.find(self._query)
        self._similarity: dict[int, float] = {}
        self._coverage: dict[int, float] = defaultdict(float)
        self.partial = ""  # why search by meaning was incomplete

    async def run(self, scope: Scope, limit: int, patience: float | None) -> dict[int, float]:
        """Return the scores of the best passages, by id, the best first."""
        # In this order, the words are looked up while the embedder works.
        _, scores = await asyncio.gather(self._match_meaning(scope, limit, patience), self._match_words(scope))
        far = min(self._similarity.values(), default=0)
        for note_id in self._similarity.keys() | scores.keys():
            scores[note_id] += MEANING * self._similarity.get(note_id, far)
        best = _best_first(scores)[: max(WEIGHED, 2 * limit)]
        placed = self._passages.placed(best, scope)
        if placed and self._mentions.pages:
            on_named_pages = self._on_named_pages(placed[0].path, scope)
            for passage in on_named_pages:
                scores[passage.id] += NAMED_PAGE
            placed += on_named_pages
        final = _spread_over_pages(set(placed), scores)
        return {note_id: final[note_id] for note_id in _best_first(final)[:limit] if final[note_id] > 0}

    def similarity(self, note_id: int) -> float:
        """Return a passage's cosine with the query, or 0 if it was not among the nearest."""
        return self._similarity.get(note_id, 0)

    def coverage(self, note_id: int) -> float:
        """Return the share of the query's words, weighed by rarity, that a passage holds."""
        return self._coverage.get(note_id, 0)

    async def _match_meaning(self, scope: Scope, limit: int, patience: float | None) -> None:
        try:
            async with asyncio.timeout(patience):
                self.partial = await self._embedder.settle()
                limit = max(NEAREST, limit)
                self._similarity = await nearest_in(scope, self._query, limit, self._candidates, self._embedder)
        except (OmegaError, TimeoutError) as error:
            self.partial = str(error) or "The embedder is slow."

    async def _match_words(self, scope: Scope) -> dict[int, float]:
        """Return each match's score by BM25, in which a word, or a pair, is as rare as it is within the scope."""
        total = self._passages.count_in(scope)
        terms = words.terms(self._mentions.rest) or words.search_terms(self._query)
        scores: dict[int, float] = defaultdict(float)
        held: dict[int, float] = defaultdict(float)
        weight_of_all = 0.0
        weight_of_found = 0.0
        async for term in paced([*terms, *_pairs(self._mentions.rest)]):
            strengths = self._passages.strengths(words.phrase(term), scope, POSTINGS)
            is_too_common = len(strengths) == POSTINGS
            if is_too_common:
                continue
            weight = rarity(len(strengths), total)
            if term in terms:
                weight_of_all += weight
                if strengths:
                    weight_of_found += weight
                for note_id in strengths:
                    held[note_id] += weight
            for note_id, strength in strengths.items():
                scores[note_id] += weight * strength
        for note_id in held:
            scores[note_id] /= weight_of_found
            self._coverage[note_id] = held[note_id] / weight_of_all
        return scores

    def _on_named_pages(self, path: str, scope: Scope) -> list[Placed]:
        """Return a document's passages on the pages that the query names, by their count or their printed number."""
        scope = replace(scope, within=(path,))
        pages = self._mentions.pages
        if page_mentions.LAST in pages:
            pages = [*pages, self._passages.last_page(scope)]
        return self._passages.on_pages(pages, scope)


def _pairs(query: str) -> list[str]:
    """Return each two words that follow each other, such as `figure 3`, unless one of them is a common word."""
    pairs = [pair for pair in itertools.pairwise(words.split(query)) if words.COMMON.isdisjoint(pair)]
    return list(dict.fromkeys(" ".join(pair) for pair in pairs))[: words.MAX_TERMS]


def _spread_over_pages(placed: set[Placed], scores: dict[int, float]) -> dict[int, float]:
    """Return the final scores. A page that is among the hits already can be read whole, so others come first."""
    final = {}
    seen_pages = set()
    for passage in sorted(placed, key=lambda passage: (-scores[passage.id], passage.id)):
        score = scores[passage.id] * TRUST[passage.origin]
        if passage.page and (passage.path, passage.page) in seen_pages:
            score *= SAME_PAGE
        seen_pages.add((passage.path, passage.page))
        final[passage.id] = score
    return final


def _best_first(scores: dict[int, float]) -> list[int]:
    return sorted(scores, key=lambda note_id: (-scores[note_id], note_id))
