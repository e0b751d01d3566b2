"""Install tool plugins, and grant them what they ask for."""

from typing import Annotated

from appliance.command import Caller, command
from appliance.parameters import Arg
from appliance.skills import display
from appliance.skills.management import Name, declare
from appliance.wire import Json

Permissions = Annotated[list[str] | None, Arg("By default, all that it declares")]

install, update, verify, pin, remove, review, scan, sources, commit = declare("plugins")


def _granted(result: Json) -> str:
    return f"{result['name']} has: {', '.join(result['granted']) or 'nothing'}."


def _listing(result: Json) -> str:
    lines = []
    for one in result["plugins"]:
        lines.append(f"{one['name']} {one['version']} ({one['trust']}): {', '.join(one['tools']) or 'no tools'}")
        lines += [f"  {_granted(one)}"] * bool(one["granted"]) + display.reasons(one["reasons"])
        lines += [f"  Note: {warning}." for warning in one["warnings"]]
    lines += [f"Provider or channel plugin: {file}" for file in result["adapters"]]
    return "\n".join(lines + display.errors(result)) or "No plugin is installed."


@command("plugins list", show=_listing)
async def list_(caller: Caller) -> Json:
    """List the plugins, their tools and permissions, and why any is unavailable."""
    from appliance.skills.plugins import Plugins

    await (plugins := caller.agent.part(Plugins)).refresh(fully=True)
    listed = []
    for name, found in sorted(plugins.shelf.found.items()):
        tools = [tool for tool, about in plugins.tools.items() if about["plugin"] == name]
        clashes = [f"another plugin has the tool {tool} already" for tool in plugins.clashes.get(name, ())]
        rights = {"permissions": found.manifest.permissions, "granted": plugins.granted(found)}
        notes = {"reasons": plugins.advice(name), "warnings": found.manifest.warnings + clashes}
        listed.append(found.summary() | {"tools": tools} | rights | notes)
    adapters = [str(entry.file) for entry in plugins.profile.now.adapters]
    return {"ok": True, "plugins": listed, "adapters": adapters, "errors": display.by_path(plugins.shelf.errors)}


@command("plugins grant", show=_granted)
async def grant(caller: Caller, name: Name, permissions: Permissions = None) -> Json:
    """Give a plugin, with exactly its present content, permissions that it declares."""
    from appliance.skills.plugins import Plugins

    return {"name": name, "granted": await caller.agent.part(Plugins).grant(name, permissions or [], give=True)}


@command("plugins revoke", show=_granted)
async def revoke(caller: Caller, name: Name, permissions: Permissions = None) -> Json:
    """Take permissions back."""
    from appliance.skills.plugins import Plugins

    return {"name": name, "granted": await caller.agent.part(Plugins).grant(name, permissions or [], give=False)}
