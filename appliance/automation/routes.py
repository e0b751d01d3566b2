"""The routing file, in claw-hermes's format: which channels hear of an event, and how urgently."""

import os
from dataclasses import dataclass
from pathlib import Path

from appliance.config import Config
from appliance.paths import expanded
from appliance.settings.automation import ROUTES

# The routing names of kinds of event. Any other kind is its own name.
NAMES = {
    "github.ci.failed": "ci_failed",
    "github.ci.passed": "ci_passed",
    "github.pr.opened": "pr_opened",
    "github.pr.merged": "pr_merged",
    "github.pr.closed": "pr_closed",
    "github.pr.review_requested": "pr_review_requested",
    "github.issue.opened": "issue_opened",
    "github.issue.closed": "issue_closed",
    "github.release.published": "release_published",
}
KINDS = {name: kind for kind, name in NAMES.items()}
# Too many or too slight for `default_channels`.
_UNANNOUNCED = ("message.", "system.", "job.", "webhook.", "github.")


@dataclass(frozen=True)
class Route:
    event: str
    channels: tuple[str, ...]
    urgency: str = "normal"
    reason: str = "the built-in routes have a rule for it"


BUILT_IN = (
    Route("ci_failed", ("imessage", "telegram"), "urgent"),
    Route("pr_review_requested", ("telegram", "slack")),
    Route("pr_opened", ("slack",)),
    Route("issue_opened", ("slack",)),
    Route("pr_merged", ("discord",)),
    Route("release_published", ("discord", "slack")),
    Route("daily_digest", ("email", "telegram"), "digest"),
)


@dataclass(frozen=True)
class Routes:
    rules: tuple[Route, ...] = BUILT_IN
    default_channels: tuple[str, ...] = ("cli",)

    @classmethod
    def configured(cls, config: Config) -> "Routes":
        path = config.home.config / expanded(config[ROUTES] or "routes.yaml")
        return cls.load(path) if config[ROUTES] or os.path.lexists(path) else cls()

    @classmethod
    def load(cls, path: Path) -> "Routes":
        from appliance.yaml_file import Entry

        # `hermes` and `openclaw` name the programs that claw-hermes calls on, whose work we do ourselves.
        top = Entry.load(path).fields("version", "routes", "default_channels", "hermes", "openclaw")
        rules = []
        for entry in top["routes"]:
            fields = entry.fields("event", "channels", "urgency")
            if not (event := fields["event"].value(str, "").strip()):
                raise entry.error("a route needs an event.")
            urgency = fields["urgency"].choice("normal", "urgent", "digest")
            rules.append(Route(name_of(event), fields["channels"].texts(), urgency, f"{entry.where} matches"))
        return cls(tuple(rules) if top["routes"].node else BUILT_IN, top["default_channels"].texts() or ("cli",))

    def rule(self, kind: str) -> Route | None:
        return next((rule for rule in self.rules if rule.event == name_of(kind)), None)

    def decide(self, kind: str) -> Route:
        rule = self.rule(kind)
        if rule and rule.channels:
            return rule
        if not rule and name_of(kind).startswith(_UNANNOUNCED):
            return Route(name_of(kind), (), reason="no rule names it, and events of this sort are then only stored")
        reason = f"{rule.reason} and names no channel" if rule else "no rule matches"
        urgency = rule.urgency if rule else "normal"
        return Route(name_of(kind), self.default_channels, urgency, f"{reason}, so default_channels apply")


def name_of(kind: str) -> str:
    return NAMES.get(kind.casefold(), kind.casefold())
