"""Memory's hooks: automatic recall, condensing, the sessions' index and the knowledge read at start."""

from appliance.core.agent import Agent
from appliance.core.message import Event
from appliance.memory import reminders, sessions, thread
from appliance.memory.embedder import UNEMBEDDED, Embedder
from appliance.settings.memory import IMPORT_KB


def attach(agent: Agent) -> None:
    store = agent.store

    def index_turn(event: Event) -> None:
        if event.kind == "done":
            sessions.index(store, [event.turn])

    async def catch_up() -> None:
        """After a change of model, or an import that was cut short."""
        if store.value("SELECT 1 FROM memories LIMIT 1"):
            embedder = agent.part(Embedder)
            if store.value(f"SELECT 1 {UNEMBEDDED} LIMIT 1"):
                await embedder.catch_up()

    agent.hooks.context.append(reminders.for_message)
    agent.hooks.trimmed.append(thread.condense)
    agent.hooks.events.append(index_turn)
    agent.hooks.services.append(catch_up)
    agent.hooks.status.append(lambda: {"memories": store.value("SELECT count(*) FROM memories")})
    sessions.index_interrupted(store)
    if store.get("forgetting"):
        from appliance.forgetting import erasure

        erasure.finish_interrupted(agent)
    if (agent.home.config / "knowledge-priors").is_dir() or agent.config[IMPORT_KB] or store.get("knowledge_priors"):
        from appliance.memory import priors

        priors.load(agent)
