"""Add, list and retract beliefs."""

import bisect
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, TypedDict

from appliance.base.parameters import Arg
from appliance.core.command import command
from appliance.core.message import EVERYONE, Message
from appliance.core.paging import Offset, Window
from appliance.logic import atoms, display, statements
from appliance.logic.arguments import Shared, Space, split_space
from appliance.logic.belief import MAX_QUOTE, Belief, Source, number_of
from appliance.logic.records import BeliefView, Retracted

if TYPE_CHECKING:
    from appliance.logic.belief_queries import SpaceSize
    from appliance.logic.erasure import QuoteEraser
    from appliance.logic.knowledge import Knowledge

MAX_SOURCE_CHARS = 1000
MAX_LISTED = 100_000


class BeliefsPage(TypedDict):
    """Some of a space's beliefs."""

    space: str
    beliefs: list[BeliefView]
    more: bool  # others follow these
    found: int  # by the search, on all pages
    total: int  # in the space


class Spaces(TypedDict):
    """All spaces."""

    spaces: list["SpaceSize"]


def _show_page(page: BeliefsPage) -> str:
    lines = [display.format_belief(belief) for belief in page["beliefs"]]
    if page["more"]:
        lines.append(f"More follow: --after {page['beliefs'][-1]['id']}")
    return "\n".join(lines) or "No belief was found."


def _show_spaces(result: Spaces) -> str:
    return "\n".join(f"{space['name']}: {space['beliefs']}" for space in result["spaces"]) or "main: 0"


class BeliefCommands:
    """The commands for single beliefs."""

    def __init__(self, knowledge: "Knowledge", quote_eraser: "QuoteEraser", mask: Callable[[str], str]):
        self._knowledge = knowledge
        self._quote_eraser = quote_eraser
        self._mask = mask

    @command("reason believe", slash="believe", members=True, show=display.format_belief)
    async def believe(
        self,
        caller: Message,
        statement: Annotated[str, Arg("A statement, or (STATEMENT (stv f c)). The default is (stv 1 0.9).")],
        *,
        space: Space = "",
        source: Annotated[str, Arg("Whose word it is, if not your own. Different sources are revised together.")] = "",
        quote: Annotated[str, Arg("The words that it stands for.")] = "",
        shared: Shared = False,
    ) -> BeliefView:
        """Store a fact or a rule."""
        statement, space = split_space(statement, space)
        speaker = replace(Source.of_sender(caller), quote=self._mask(quote)[:MAX_QUOTE])
        if shared:
            speaker = replace(speaker, audience=EVERYONE)
        if source.strip() not in ("", "owner"):
            speaker = replace(speaker, origin="operator", name=self._mask(source.strip())[:MAX_SOURCE_CHARS])
        term, f, c = statements.belief(atoms.parse(self._mask(statement)))
        return self._knowledge.believe(space, Belief(term, f, c, speaker))

    @command("reason retract", slash="retract", show=display.format_retracted)
    async def retract(
        self,
        caller: Message,
        what: Annotated[str, Arg("A belief's id, a statement, or a source for all that it said.")],
        *,
        space: Space = "",
        erase: Annotated[bool, Arg("Also erase the quotes from stored receipts, which still check.")] = False,
    ) -> Retracted:
        """Withdraw beliefs. Every answer that rested on them changes."""
        what, space = split_space(what, space)
        if erase:
            return await self._quote_eraser.retract(what, space, caller.audience, caller.sender)
        return await self._knowledge.retract(what, space, caller.audience, caller.sender)

    @command("reason list", slash="beliefs", members=True, show=_show_page)
    async def list_beliefs(
        self,
        caller: Message,
        search: Annotated[str, Arg("An id, or words of the term, its English, the quote or the source.")] = "",
        *,
        space: Space = "",
        conflicts: Annotated[bool, Arg("Only beliefs that another contradicts.")] = False,
        after: Annotated[str, Arg("Start after the belief with this id.")] = "",
        offset: Offset = 0,
        limit: int = 50,
    ) -> BeliefsPage:
        """List beliefs, each read back in English beside its quote."""
        beliefs = self._knowledge.beliefs
        audience = caller.audience
        search, space = split_space(search, space)
        space = beliefs.open_space(space, audience)
        found = await beliefs.search(space, audience, search, conflicting=conflicts)
        following = found[bisect.bisect(found, number_of(after)) :]
        window = Window.of(offset, min(max(limit, 1), MAX_LISTED))
        views = await beliefs.views_of(window.cut(following), audience)
        beliefs.open_space(space, audience)  # An import or a retraction may have begun meanwhile.
        more = len(following) > window.offset + window.limit
        return BeliefsPage(
            space=space, beliefs=views, more=more, found=len(found), total=beliefs.count(space, audience)
        )

    @command("reason spaces", show=_show_spaces)
    async def spaces(self, caller: Message) -> Spaces:
        """List the spaces, with the number of beliefs in each."""
        return Spaces(spaces=self._knowledge.beliefs.spaces())
