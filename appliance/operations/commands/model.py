"""Choose the language model and the embedder."""

from typing import Annotated, TypedDict

from appliance.base.parameters import Arg
from appliance.core.command import client_command
from appliance.core.service.client import Client
from appliance.operations import edit, host


class ModelChosen(TypedDict):
    ok: bool
    model_file: str
    next: str


def _show(result: ModelChosen) -> str:
    next_step = result["next"] or "Try it: omegaclaw-ctl doctor"
    return f"The model is {result['model_file']}. {next_step}"


@client_command("model use", show=_show)
def use(
    client: Client,
    file: Annotated[str, Arg("A model in GGUF format.")],
    *,
    server: Annotated[str, Arg("llama-server, if it is not on the PATH.")] = "",
) -> ModelChosen:
    """Serve a model file with llama.cpp, confined and with no network."""
    from appliance.operations import setting_up  # Late, as it loads aiohttp, which the rest of the group does without.

    host.require_root(client.home)
    settings = setting_up.prepare_model_file(client, file, server)
    edit.write_settings(client.home, settings)
    return ModelChosen(ok=True, model_file=settings["model_file"], next=host.apply_changes(client))
