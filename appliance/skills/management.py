"""The commands that skills and plugins share, declared once for both groups."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from appliance.client import Client
from appliance.command import Caller, Command, command
from appliance.errors import OmegaError
from appliance.parameters import Arg
from appliance.skills import display
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.install_trust.installer import Installer
    from appliance.install_trust.kind import Kind
    from appliance.skills.library import Library
    from appliance.skills.plugins import Plugins

Name = Annotated[str, Arg("As `list` shows it")]
Approve = Annotated[bool, Arg("Accept exactly this content in spite of its HIGH findings")]


def declare(group: str) -> list[Command]:
    shared = _Shared(group)
    return [
        command(f"{group} install", show=display.installed)(shared.install),
        command(f"{group} update", show=display.installed)(shared.update),
        command(f"{group} verify", show=lambda r: display.table(s.values() for s in r[group]) or "There are none.")(
            shared.verify
        ),
        command(f"{group} pin", show=lambda r: "Pinned." if r["pinned"] else "Unpinned.")(shared.pin),
        command(f"{group} remove", show=lambda r: f"Removed {r['name']}.")(shared.remove),
        command(f"{group} review", show=lambda r: "\n".join([r["outcome"], *display.findings(r["findings"])]))(
            shared.review
        ),
        command(f"{group} scan", show=display.scanned)(shared.scan),
        command(f"{group} sources", listed=False)(shared.sources),
        command(f"{group} commit", listed=False)(shared.commit),
    ]


class _Shared:
    def __init__(self, group: str):
        self._group = group

    def install(
        self,
        client: Client,
        source: Annotated[
            str, Arg("A folder, an archive, git:OWNER/REPO[@REF], git:URL[@REF] or clawhub:SLUG[@VERSION]")
        ],
        *,
        only: Annotated[list[str] | None, Arg("Take just this one of those in the source")] = None,
        pin: Annotated[bool, Arg("Keep `update --all` from changing it")] = False,
        force: Annotated[bool, Arg("Replace one that is pinned, or was put there by hand")] = False,
        approve: Approve = False,
    ) -> Json:
        """Fetch, check and install all that a source holds."""
        from appliance.skills import transfer

        return transfer.install(client, self._kind(), source, only or [], pin=pin, force=force, approve=approve)

    def update(
        self,
        client: Client,
        name: Annotated[str, Arg("Just this one, even if it is pinned")] = "",
        *,
        all: Annotated[bool, Arg("All that are not pinned")] = False,
        approve: Approve = False,
    ) -> Json:
        """Install again from the same source."""
        from appliance.skills import transfer

        return transfer.update(client, self._kind(), name, all, approve)

    async def verify(self, caller: Caller, name: Annotated[str, Arg("Just this one")] = "") -> Json:
        """Check the files against the lockfile."""
        statuses = await self._installer(caller).verify(name)
        return {"ok": all(one["status"] == "ok" for one in statuses), self._group: statuses}

    async def pin(self, caller: Caller, name: Name, *, unpin: Annotated[bool, Arg("Take the pin off")] = False) -> Json:
        """Keep `update --all` and `install` from changing one."""
        await self._keeper(caller).shelf.refresh()
        self._installer(caller).pin(name, not unpin)
        return {"ok": True, "name": name, "pinned": not unpin}

    async def remove(self, caller: Caller, name: Name) -> Json:
        """Remove one that was installed."""
        await self._keeper(caller).shelf.refresh()
        self._installer(caller).remove(name)
        await self._keeper(caller).refresh()
        return {"ok": True, "name": name}

    async def review(self, caller: Caller, name: Name, *, approve: Approve = False) -> Json:
        """Show the findings of one that is in a root already, as after copying it there by hand."""
        from appliance.install_trust.vetting import Vetting

        shelf = self._keeper(caller).shelf
        if not (found := await shelf.load(name)):
            raise OmegaError(f"There is no {shelf.kind.noun} {name}.")
        if found.withheld and not found.verdict.approvable:
            raise OmegaError(f"{found.withheld['detail']} Approval cannot change that. {found.withheld['remediation']}")
        bundle = shelf.read(found.folder, found.entry)
        verdict = await caller.agent.part(Vetting).review(bundle, f"{shelf.kind.noun} {name}", approve)
        outcome = verdict.refusal or f"{name} is {verdict.trust}."
        return {"ok": not verdict.refusal, "outcome": outcome, "findings": verdict.findings}

    def scan(
        self,
        client: Client,
        path: Annotated[str, Arg("A folder or an archive")],
        *,
        allow_empty: Annotated[bool, Arg("Succeed if it holds nothing to scan")] = False,
    ) -> Json:
        """Scan a folder or an archive, and install nothing. It needs no service."""
        from appliance.install_trust import sources
        from appliance.install_trust.scan.files import scan_bundle
        from appliance.install_trust.verdict import Policy, decide

        kind = self._kind()
        fetched, results = sources.read(Path(path), kind.markers), []
        for bundle in fetched.bundles:
            verdict, name = decide(bundle, scan_bundle(bundle), Policy()), bundle.folder
            try:
                name = kind.read(bundle).name
            except OmegaError as error:
                fetched.problems[Path(name)] = str(error)
            high = sum(finding["severity"] == "high" for finding in verdict.findings)
            report = {"findings": verdict.findings, "high": high, "medium": len(verdict.findings) - high}
            decision = {"decision": "deny" if verdict.refusal else "allow", "reason": verdict.refusal}
            results.append({"name": name, "trust": verdict.trust, **decision, "report": report})
        worst = next((trust for trust in ("blocked", "flagged") if any(r["trust"] == trust for r in results)), "clean")
        ok = worst != "blocked" and not fetched.problems and bool(results or allow_empty)
        return {"ok": ok, "worst": worst, self._group: results, "errors": display.by_path(fetched.problems)}

    async def sources(self, caller: Caller) -> Json:
        """What a client must know to fetch."""
        from appliance.skills.transfer import SETTINGS

        root = self._installer(caller).root
        settings = {setting.name: caller.agent.config[setting] for setting in SETTINGS}
        return settings | {"root": str(root.folder), "entries": root.entries()}

    async def commit(
        self, caller: Caller, parcel: dict[str, Any], *, pin: bool = False, force: bool = False, approve: bool = False
    ) -> Json:
        """Check and install bundles that a client has fetched."""
        from appliance.install_trust.bundle import Bundle

        keeper, bundles = self._keeper(caller), [Bundle.from_json(sent) for sent in parcel["bundles"]]
        results = await self._installer(caller).install(
            bundles, parcel["origin"], pin=pin, force=force, approve=approve
        )
        await keeper.refresh()
        for result in results:
            result["unavailable"] = keeper.advice(result["name"]) if result["status"] == "installed" else []
        return {"installed": results}

    def _kind(self) -> "Kind[Any]":
        from appliance.skills.manifest import SKILL
        from appliance.skills.plugin_manifest import PLUGIN

        return SKILL if self._group == "skills" else PLUGIN

    def _keeper(self, caller: Caller) -> "Library | Plugins":
        from appliance.skills.library import Library
        from appliance.skills.plugins import Plugins

        return caller.agent.part(Library) if self._group == "skills" else caller.agent.part(Plugins)

    def _installer(self, caller: Caller) -> "Installer":
        from appliance.install_trust.installer import Installer

        return Installer(self._keeper(caller).shelf)
