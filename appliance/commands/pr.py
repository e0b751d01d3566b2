"""List, review and classify pull requests."""

from collections.abc import AsyncIterator
from typing import TYPE_CHECKING, Annotated

from appliance.automation.pulls import display
from appliance.command import Caller, command
from appliance.errors import OmegaError, UsageError
from appliance.parameters import Arg
from appliance.text import local_time
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.automation.pulls.pull import Pull

Repo = Annotated[str, Arg("OWNER/REPO")]
Number = Annotated[int, Arg("The pull request's number")]
Limit = Annotated[int, Arg("How many, at most")]
Patch = Annotated[str | None, Arg("Read this diff or `git format-patch` file in place of GitHub", file=True)]
Record = Annotated[bool, Arg("Keep the label, as part of the author's history")]
Deliver = Annotated[bool, Arg("Send the result by the pr_review_requested route")]
DryRun = Annotated[bool, Arg("Record and send nothing, and show where it would go")]


def _show(result: Json) -> str:
    verb = "Sent" if result["delivered"] else "Would go"
    sent = f"{verb} to: {', '.join(result['targets'])}" if result["targets"] else ""
    return "\n".join(filter(None, [display.verdict(result), sent, result["notice"]]))


def _history(result: Json) -> str:
    lines = (
        f"{local_time(row['recorded'])}  {row['repo']}#{row['number']}  {row['author']}  {row['label']}"
        for row in result["labels"]
    )
    return "\n".join(lines) or "No label is recorded."


@command("pr list", show=lambda result: display.listing(result["pulls"]))
async def list_(caller: Caller, repo: Repo, *, limit: Limit = 30) -> Json:
    """List the open pull requests, the newest first."""
    from appliance.automation.pulls.github import GitHub

    shown = ("repo", "number", "title", "author", "state", "is_draft", "url")
    pulls = await caller.agent.part(GitHub).open_pulls(repo, max(limit, 1))
    return {"pulls": [{name: vars(pull)[name] for name in shown} for pull in pulls]}


@command("pr fetch")
async def fetch(caller: Caller, repo: Repo = "", number: Number = 0, *, patch: Patch = None) -> Json:
    """Show one pull request."""
    return (await _pull(caller, repo, number, patch, diff=False)).to_json()


@command("pr review", show=_show)
async def review(
    caller: Caller,
    repo: Repo = "",
    number: Number = 0,
    *,
    patch: Patch = None,
    deliver: Deliver = False,
    dry_run: DryRun = False,
) -> Json:
    """Have the model review the whole diff. With no model, give a plain summary."""
    from appliance.automation.pulls.triage import Triage

    pull = await _pull(caller, repo, number, patch)
    return _finish(caller, pull, await caller.agent.part(Triage).review(pull), False, deliver, dry_run)


@command("pr classify", show=_show)
async def classify(
    caller: Caller,
    repo: Repo = "",
    number: Number = 0,
    *,
    patch: Patch = None,
    record: Record = False,
    deliver: Deliver = False,
    dry_run: DryRun = False,
) -> Json:
    """Label it human, ai-assisted-legit or ai-slop, with a receipt."""
    from appliance.automation.pulls.triage import Triage

    pull = await _pull(caller, repo, number, patch)
    return _finish(caller, pull, await caller.agent.part(Triage).classify(pull), record, deliver, dry_run)


@command("pr triage", show=_show)
async def triage(
    caller: Caller,
    repo: Repo,
    *,
    limit: Limit = 30,
    record: Record = False,
    deliver: Deliver = False,
    dry_run: DryRun = False,
) -> AsyncIterator[Json]:
    """Classify each open pull request, a result a line."""
    for found in (await list_.handler(caller, repo, limit=limit))["pulls"]:
        try:
            yield await classify.handler(caller, repo, found["number"], record=record, deliver=deliver, dry_run=dry_run)
        except OmegaError as error:
            yield {"pr_number": found["number"], "error": f"#{found['number']}: {error}"}


@command("pr history", show=_history)
async def history(
    caller: Caller, who: Annotated[str, Arg("An author, or OWNER/REPO")] = "", *, limit: Limit = 50
) -> Json:
    """List the recorded labels, the newest first."""
    import json

    sql = "SELECT * FROM pull_labels WHERE ?1 = '' OR author = ?1 OR repo = ?1 ORDER BY id DESC LIMIT ?2"
    rows = caller.agent.store.all(sql, who, min(max(limit, 1), 10**9))
    return {"labels": [row | {"signals": json.loads(row["signals"])} for row in rows]}


@command("pr forget", show=lambda _: "Forgotten.")
async def forget(caller: Caller, repo: Repo, number: Number) -> Json:
    """Take a wrong label out of its author's history."""
    if not caller.agent.store.run("DELETE FROM pull_labels WHERE repo = ? AND number = ?", repo, str(number)):
        raise OmegaError(f"No label is recorded for {repo}#{number}.")
    return {"ok": True}


async def _pull(caller: Caller, repo: str, number: int, patch: str | None, *, diff: bool = True) -> "Pull":
    from appliance.automation.pulls.github import GitHub, repository
    from appliance.automation.pulls.pull import from_patch

    if not 0 <= number < 2**31 or (patch is None and not (repo and number)):
        raise UsageError("Give OWNER/REPO and the number of a pull request, or --patch FILE.")
    if patch is not None:
        return from_patch(patch, repo and repository(repo), number)
    return await caller.agent.part(GitHub).pull(repo, number, diff=diff)


def _finish(caller: Caller, pull: "Pull", result: Json, record: bool, deliver: bool, dry_run: bool) -> Json:
    from appliance.automation.clock import Clock
    from appliance.automation.pulls.triage import KIND, Triage
    from appliance.automation.router import Router

    agent, delivered = caller.agent, deliver and not dry_run
    with agent.store.transaction():
        if record and not dry_run:
            result["recorded_id"] = agent.part(Triage).record(pull, result, "manual")
        if delivered:
            agent.part(Triage).deliver(result)
    targets = agent.part(Router).explain(KIND)["targets"] if deliver else []
    return result | {"delivered": delivered, "targets": targets, "notice": agent.part(Clock).notice * delivered}
