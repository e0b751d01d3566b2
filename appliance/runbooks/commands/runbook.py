"""Act on the host, only as declared: list, run and install runbooks, and see their history."""

import json
import textwrap
from typing import TYPE_CHECKING, Annotated, TypedDict

from appliance.base.parameters import Arg
from appliance.base.wire import Json, compact
from appliance.core.command import client_command, command
from appliance.core.message import Message
from appliance.core.paging import Offset, Window
from appliance.core.service.client import Client
from appliance.host.api import OneOf, Pattern, Runbook, shown
from appliance.runbooks import installing
from appliance.runbooks.records import Proposal, Run, summary

if TYPE_CHECKING:
    from appliance.runbooks.declared import Declared
    from appliance.runbooks.proposals import Proposals
    from appliance.runbooks.runs import Runs


class ParameterView(TypedDict, total=False):
    """That of `host-command` has neither key."""

    one_of: list[str]
    pattern: str


class RunbookView(TypedDict):
    name: str
    usage: str
    about: str
    parameters: dict[str, ParameterView]
    run: list[str]
    when: str
    approval: str
    verify: list[str]
    at_most: str
    account: str
    timeout: int


class Listed(TypedDict):
    runbooks: list[RunbookView]
    shipped: list[RunbookView]  # and not installed
    proposals: list[Proposal]


class History(TypedDict):
    runs: list[Run]  # the newest first
    total: int  # that are kept


class ReceiptText(TypedDict):
    text: str  # JSON


def _show_listed(result: Listed) -> str:
    lines = []
    for runbook in result["runbooks"]:
        lines += _runbook_lines(runbook)
    if not lines:
        lines.append("No runbook is installed, so the agent cannot act on this host.")
    if result["shipped"]:
        lines += ["", "Shipped, and off until `omegaclaw-ctl runbook install NAME`:"]
        lines += [f"  {runbook['name']}  {runbook['about']}" for runbook in result["shipped"]]
    for proposal in result["proposals"]:
        when = ""
        if proposal["tainted"]:
            when = " after it read untrusted text"
        lines += ["", f"Proposed by the model{when}, and off until `omegaclaw-ctl runbook install {proposal['id']}`:"]
        lines.append(textwrap.indent(proposal["text"].rstrip(), "  "))
    return "\n".join(lines)


def _runbook_lines(runbook: RunbookView) -> list[str]:
    lines = [f"{runbook['usage']}  {runbook['about']}".rstrip(), f"  run       {shown(runbook['run'])}"]
    if runbook["account"]:
        lines.append(f"  account   {runbook['account']}")
    if runbook["when"]:
        lines.append(f"  when      {runbook['when']}")
    if runbook["verify"]:
        lines.append(f"  verify    {shown(runbook['verify'])}")
    lines.append(f"  approval  {runbook['approval']}, at most {runbook['at_most']}")
    return lines


def _show_history(result: History) -> str:
    lines = []
    for run in result["runs"]:
        leave = "on proof"
        if run["approval"]:
            leave = f"approved as {run['approval']}"
        outcome: str = run["outcome"]
        text = summary(run)
        if not run["receipt"]:
            outcome = "running"
            text = shown(run["command"])
        lines += [f"{run['id']}  {run['started']}  {outcome}  for {run['asked_by']}, {leave}", f"  {text}"]
    return "\n".join(lines) or "No run was found."


class ListCommands:
    def __init__(self, declared: "Declared", proposals: "Proposals", runs: "Runs"):
        self._declared = declared
        self._proposals = proposals
        self._runs = runs

    @command("runbook list", slash="runbooks", show=_show_listed)
    async def list_all(self, caller: Message) -> Listed:
        """List the runbooks: those that are installed, those that are shipped, and the model's proposals."""
        installed = self._declared.all()
        return Listed(
            runbooks=[_view(runbook) for runbook in installed.values()],
            shipped=[_view(runbook) for name, runbook in installing.shipped().items() if name not in installed],
            proposals=self._proposals.all(),
        )

    @command("runbook history", show=_show_history)
    async def history(
        self,
        caller: Message,
        name: Annotated[str, Arg("Only the runs of this runbook")] = "",
        *,
        limit: Annotated[int, Arg("How many runs")] = 20,
        offset: Offset = 0,
    ) -> History:
        """List the last runs, the newest first. With --json, each has its output."""
        window = Window.of(offset, limit)
        return History(runs=await self._runs.newest(window.limit, name, window.offset), total=self._runs.count(name))

    @command("runbook receipt-text", listed=False)
    async def receipt_text(self, caller: Message, id: str) -> ReceiptText:
        """Give the receipt of a run unparsed, as it may have megabytes."""
        return ReceiptText(text=self._runs.receipt(id.strip().lower()))


@client_command("runbook receipt", show=compact, records=True)
def receipt(client: Client, id: Annotated[str, Arg("A run's number, or its receipt's id")]) -> Json:
    """Print the receipt of a run, for `reason check` on any machine."""
    parsed: Json = json.loads(client.call("runbook receipt-text", id=id)["text"])
    return parsed


def _view(runbook: Runbook) -> RunbookView:
    parameters = {}
    for name, parameter in runbook.parameters.items():
        parameters[name] = ParameterView()
        if isinstance(parameter, OneOf):
            parameters[name]["one_of"] = list(parameter.values)
        elif isinstance(parameter, Pattern):
            parameters[name]["pattern"] = parameter.pattern
    when = ""
    if runbook.when:
        when = runbook.when.text
    return RunbookView(
        name=runbook.name,
        usage=runbook.usage,
        about=runbook.about,
        parameters=parameters,
        run=list(runbook.run),
        when=when,
        approval=runbook.approval,
        verify=list(runbook.verify),
        at_most=runbook.rate.text,
        account=runbook.account,
        timeout=runbook.timeout,
    )
