"""List, review and classify pull requests."""

import sys
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated, TypedDict

from appliance.base.errors import OmegaError, UsageError
from appliance.base.parameters import Arg
from appliance.base.text import local_time
from appliance.core.command import Ok, command
from appliance.core.message import Message
from appliance.pulls import display
from appliance.pulls.patch import from_patch
from appliance.pulls.pull import Pull, PullDetails, PullListing, repository
from appliance.pulls.results import Classification, RecordedLabel, Review

if TYPE_CHECKING:
    from appliance.core.store.store import Store
    from appliance.pulls.github import GitHub
    from appliance.pulls.history import LabelHistory
    from appliance.pulls.triage import Triage

Repo = Annotated[str, Arg("OWNER/REPO")]
Number = Annotated[int, Arg("The pull request's number")]
Limit = Annotated[int, Arg("How many, at most")]
Patch = Annotated[str | None, Arg("Read this diff or `git format-patch` file in place of GitHub", file=True)]
Record = Annotated[bool, Arg("Keep the label, as part of the author's history")]
Deliver = Annotated[bool, Arg("Send the result by the pr_review_requested route")]
DryRun = Annotated[bool, Arg("Record and send nothing, and show where it would go")]


class ListResult(TypedDict):
    """The result of `pr list`."""

    pulls: list[PullListing]
    more: bool  # further ones are open, past the limit


class Delivery(TypedDict):
    """Where a result went, or would go."""

    delivered: bool
    targets: list[str]
    notice: str


class ReviewResult(Review, Delivery):
    """The result of `pr review`."""


class ClassifyResult(Classification, Delivery):
    """The result of `pr classify`."""


class Failure(TypedDict):
    """A pull request that `pr triage` could not classify."""

    pr_number: int
    error: str


class HistoryResult(TypedDict):
    """The result of `pr history`."""

    labels: list[RecordedLabel]


def _show_list(result: ListResult) -> str:
    text = display.format_listing(result["pulls"])
    if result["more"]:
        text += "\nMore are open. Raise --limit to see them."
    return text


def _show_review(result: ReviewResult) -> str:
    return _with_delivery(display.format_review(result), result)


def _show_classification(result: ClassifyResult) -> str:
    return _with_delivery(display.format_classification(result), result)


def _with_delivery(text: str, delivery: Delivery) -> str:
    lines = [text]
    targets = ", ".join(delivery["targets"])
    if targets and delivery["delivered"]:
        lines.append(f"Sent to: {targets}")
    elif targets:
        lines.append(f"Would go to: {targets}")
    lines.append(delivery["notice"])
    return display.join_lines(lines)


def _show_history(result: HistoryResult) -> str:
    lines = [
        f"{local_time(row['recorded'])}  {row['repo']}#{row['number']}  {row['author']}  {row['label']}"
        for row in result["labels"]
    ]
    return "\n".join(lines) or "No label is recorded."


class PullCommands:
    """The commands `pr ...`."""

    def __init__(self, store: "Store", github: "GitHub", triage: "Triage", history: "LabelHistory"):
        self._store = store
        self._github = github
        self._triage = triage
        self._history = history

    @command("pr list", show=_show_list)
    async def list_pulls(self, caller: Message, repo: Repo, *, limit: Limit = 30) -> ListResult:
        """List the open pull requests, the newest first."""
        limit = max(limit, 1)
        pulls = await self._github.open_pulls(repo, limit + 1)
        return ListResult(pulls=[pull.listing() for pull in pulls[:limit]], more=len(pulls) > limit)

    @command("pr fetch")
    async def fetch(self, caller: Message, repo: Repo = "", number: Number = 0, *, patch: Patch = None) -> PullDetails:
        """Show one pull request."""
        pull = await self._load_pull(repo, number, patch, diff=False)
        return pull.details()

    @command("pr review", show=_show_review)
    async def review(
        self,
        caller: Message,
        repo: Repo = "",
        number: Number = 0,
        *,
        patch: Patch = None,
        deliver: Deliver = False,
        dry_run: DryRun = False,
    ) -> ReviewResult:
        """Have the model review the whole diff. With no model, give a plain summary."""
        result = await self._triage.review(await self._load_pull(repo, number, patch))
        if deliver and not dry_run:
            self._triage.deliver_review(result)
        return {**result, **self._describe_delivery(deliver, dry_run)}

    @command("pr classify", show=_show_classification)
    async def classify(
        self,
        caller: Message,
        repo: Repo = "",
        number: Number = 0,
        *,
        patch: Patch = None,
        record: Record = False,
        deliver: Deliver = False,
        dry_run: DryRun = False,
    ) -> ClassifyResult:
        """Label it human, ai-assisted-legit or ai-slop, with a receipt."""
        pull = await self._load_pull(repo, number, patch)
        return await self._classify(pull, record=record, deliver=deliver, dry_run=dry_run)

    @command("pr triage", show=_show_classification)
    async def triage_all(
        self,
        caller: Message,
        repo: Repo,
        *,
        limit: Annotated[int, Arg("Only so many of the newest. 0: all")] = 0,
        record: Record = False,
        deliver: Deliver = False,
        dry_run: DryRun = False,
    ) -> AsyncIterator[ClassifyResult | Failure]:
        """Classify each open pull request, a result a line."""
        if limit <= 0:
            limit = sys.maxsize
        for listed in await self._github.open_pulls(repo, limit):
            try:
                pull = await self._github.pull(repo, listed.number)
                yield await self._classify(pull, record=record, deliver=deliver, dry_run=dry_run)
            except OmegaError as error:
                yield Failure(pr_number=listed.number, error=f"#{listed.number}: {error}")

    @command("pr history", show=_show_history)
    async def history(
        self, caller: Message, who: Annotated[str, Arg("An author, or OWNER/REPO")] = "", *, limit: Limit = 50
    ) -> HistoryResult:
        """List the recorded labels, the newest first."""
        limit = min(max(limit, 1), 10**9)
        return HistoryResult(labels=await self._history.newest(who, limit))

    @command("pr forget", show=lambda _: "Forgotten.")
    async def forget(self, caller: Message, repo: Repo, number: Number) -> Ok:
        """Take a wrong label out of its author's history."""
        self._history.forget(repo, number)
        return Ok(ok=True)

    async def _load_pull(self, repo: str, number: int, patch: str | None, *, diff: bool = True) -> Pull:
        """Return the pull request in the patch, or with no patch fetch it."""
        is_named = patch is not None or (repo and number)
        if not is_named or not 0 <= number < 2**31:
            raise UsageError("Give OWNER/REPO and the number of a pull request, or --patch FILE.")
        if patch is None:
            return await self._github.pull(repo, number, diff=diff)
        if repo:
            repo = repository(repo)
        return from_patch(patch, repo, number)

    async def _classify(self, pull: Pull, *, record: bool, deliver: bool, dry_run: bool) -> ClassifyResult:
        result = await self._triage.classify(pull)
        with self._store.transaction():
            if record and not dry_run:
                result["recorded_id"] = self._history.record(pull, result, "manual")
            if deliver and not dry_run:
                self._triage.deliver_classification(result)
        return {**result, **self._describe_delivery(deliver, dry_run)}

    def _describe_delivery(self, deliver: bool, dry_run: bool) -> Delivery:
        if not deliver:
            return Delivery(delivered=False, targets=[], notice="")
        routing = self._triage.routing()
        if dry_run:
            return Delivery(delivered=False, targets=routing.targets, notice="")
        return Delivery(delivered=True, targets=routing.targets, notice=routing.notice)
