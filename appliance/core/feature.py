"""A feature: one object that declares all that it adds to the agent. `docs/extending.md` has an example."""

from collections.abc import Awaitable, Callable, Coroutine, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self, TypeAlias

from appliance.base.config import SettingGroup
from appliance.base.errors import OmegaError
from appliance.base.wire import Json
from appliance.core.command import Command
from appliance.core.erasure.sweep import Place
from appliance.core.events import Event
from appliance.core.gate.authority import Evidence, ProvenCondition
from appliance.core.gate.call import Call
from appliance.core.gate.effects import ActsOnHost, Effect
from appliance.core.health import PartHealth
from appliance.core.message import Situation
from appliance.core.store.open_work import OpenWork
from appliance.core.tool import Tool
from appliance.core.turn.turn import Turn
from appliance.models.providers import Provider
from appliance.models.transport import Transport
from appliance.sandbox.file_policy import Granted, combined

Service: TypeAlias = Callable[[], Coroutine[None, None, None]]
Status: TypeAlias = Mapping[str, str | int | float | bool]


@dataclass(frozen=True)
class Check:
    """A check of `omegaclaw-ctl doctor`, which tries one part for real inside the service.

    `run` says what it found, or raises an `OmegaError` with the remedy. It returns "" if the part is not in use.
    """

    name: str
    run: Callable[[], Awaitable[str]]


def migrations_beside(file: str) -> list[Path]:
    """Return the SQL scripts in the folder `schema` beside a module, which passes its `__file__`."""
    return sorted((Path(file).parent / "schema").glob("*.sql"))


class Feature:
    """Subclass this, and list the subclass in `app.py`.

    The constructor takes the `Core`, and then one instance of each class in `needs`. It builds the feature's objects
    and raises a `ConfigError` if the operator's files are wrong. It changes nothing, because a reload that is refused
    throws the new features away. Work begins in `start`.
    """

    # What is known before there is an agent.
    needs: ClassVar[Sequence[type["Feature"]]] = ()
    settings: ClassVar[Sequence[SettingGroup]] = ()
    migrations: ClassVar[Sequence[Path]] = ()  # numbered in one series with those of all other features
    open_work: ClassVar[type[OpenWork] | None] = None  # what it has yet to do, which a restore holds back

    # What the constructor sets.
    tools: Sequence[Tool] = ()
    commands: Sequence[Command] = ()  # those that run in the service
    checks: Sequence[Check] = ()
    erasers: Sequence[Place] = ()  # where it keeps people's words, for `forget`
    services: Sequence[Service] = ()  # run for as long as `omegaclaw run` does; a temporary service starts none
    service_reads: Sequence[Path] = ()  # what the supervisor, which confines itself, needs beyond its home
    service_writes: Sequence[Path] = ()

    def take_over(self, previous: Self) -> None:
        """At a reload, take what should live on from the feature that this one replaces. That is closed next."""

    def start(self) -> None:
        """Begin work, such as catching up on what a stop cut short. All features are built by now."""

    async def close(self) -> None:
        """End all work, and free what was taken. This is also called on a feature that was never started."""

    def on_event(self, event: Event) -> None:
        """Hear of an event, often inside the transaction that stores it."""

    def status(self) -> Status:
        """Return lines for `omegaclaw-ctl status`."""
        return {}

    def health(self) -> Sequence[PartHealth]:
        """Return how its parts are doing, from what it knows already. The console asks every few seconds."""
        return ()

    def instructions(self, turn: Turn) -> str:
        """Return text for the start of the prompt. It should change rarely, as a change empties the model's cache."""
        return ""

    async def context(self, turn: Turn) -> str:
        """Return text that goes after a new message, and is stored with it."""
        return ""

    def rewrite(self, text: str) -> str:
        """Return the model's words as the user may see them. Drafts pass through here too."""
        return text

    def annotate(self, turn: Turn, text: str) -> str:
        """Return lines of code's own about these words of the model, to go under them."""
        return ""

    def footer(self, turn_id: int) -> str:
        """Return lines of code's own to go under a reply."""
        return ""

    def further_effects(self, situation: Situation, effects: Sequence[Effect]) -> Sequence[Effect]:
        """Return what else a call with these effects would do here, which its tool cannot know."""
        return ()

    async def before_call(self, call: Call, tool: str, arguments: Json) -> None:
        """Act just before an authorised call starts."""

    async def prove(self, statement: str) -> Evidence | None:
        """Prove a statement for `requires_evidence`, or raise an `OmegaError`. None: this feature does not reason."""
        return None

    async def confirm(self, situation: Situation, act: ActsOnHost) -> ProvenCondition | None:
        """Raise an `ActionError` if an act may not run now. Return fresh evidence for its condition, if it has one."""
        return None

    def model_transport(self, provider: Provider) -> Transport | None:
        """Return a transport for a provider that is no preset, if this feature may have one."""
        return None

    def tool_folders(self) -> Sequence[Path]:
        """Return further folders that tools may read just now."""
        return ()

    def tool_grants(self, address: str) -> Granted:
        """Return further paths for the owner's tools in the conversation at this address."""
        return Granted()

    def tool_variables(self) -> Mapping[str, str]:
        """Return further environment variables for the owner's shell commands. None may be a secret."""
        return {}


class Features:
    """All the features of one agent, asked as one. `app.py` adds them once they are built."""

    def __init__(self) -> None:
        self._features: list[Feature] = []

    def __iter__(self) -> Iterator[Feature]:
        return iter(self._features)

    def add(self, feature: Feature) -> None:
        self._features.append(feature)

    def checks(self) -> list[Check]:
        checks: list[Check] = []
        for feature in self:
            checks += feature.checks
        return checks

    def erasers(self) -> list[Place]:
        erasers: list[Place] = []
        for feature in self:
            erasers += feature.erasers
        return erasers

    def status(self) -> Status:
        status: dict[str, str | int | float | bool] = {}
        for feature in self:
            status.update(feature.status())
        return status

    def health(self) -> list[PartHealth]:
        parts: list[PartHealth] = []
        for feature in self:
            parts += feature.health()
        return parts

    def instructions(self, turn: Turn) -> list[str]:
        texts = [feature.instructions(turn) for feature in self]
        return [text for text in texts if text]

    async def context(self, turn: Turn) -> list[str]:
        texts = [await feature.context(turn) for feature in self]
        return [text for text in texts if text]

    def rewrite(self, text: str) -> str:
        for feature in self:
            text = feature.rewrite(text)
        return text

    def annotations(self, turn: Turn, text: str) -> list[str]:
        texts = [feature.annotate(turn, text) for feature in self]
        return [text for text in texts if text]

    def footers(self, turn_id: int) -> list[str]:
        texts = [feature.footer(turn_id) for feature in self]
        return [text for text in texts if text]

    def further_effects(self, situation: Situation, effects: Sequence[Effect]) -> list[Effect]:
        further: list[Effect] = []
        for feature in self:
            further += feature.further_effects(situation, effects)
        return further

    async def before_call(self, call: Call, tool: str, arguments: Json) -> None:
        for feature in self:
            await feature.before_call(call, tool, arguments)

    async def prove(self, statement: str) -> Evidence:
        for feature in self:
            if evidence := await feature.prove(statement):
                return evidence
        raise OmegaError("there is no reasoner")

    async def confirm(self, situation: Situation, act: ActsOnHost) -> ProvenCondition | None:
        for feature in self:
            if evidence := await feature.confirm(situation, act):
                return evidence
        return None

    def model_transport(self, provider: Provider) -> Transport | None:
        for feature in self:
            if transport := feature.model_transport(provider):
                return transport
        return None

    def tool_folders(self) -> list[Path]:
        folders: list[Path] = []
        for feature in self:
            folders += feature.tool_folders()
        return folders

    def tool_grants(self, address: str) -> Granted:
        return combined(feature.tool_grants(address) for feature in self)

    def tool_variables(self) -> dict[str, str]:
        variables: dict[str, str] = {}
        for feature in self:
            variables.update(feature.tool_variables())
        return variables
