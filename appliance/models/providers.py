"""Which model is meant: one of the presets, or any `provider/model` that litellm knows."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from appliance.base.config import Config
from appliance.base.errors import ConfigError, did_you_mean
from appliance.base.wire import Json
from appliance.models import settings
from appliance.secrets.secrets import Secrets

NO_MODEL = (
    "No model is set up. Run `omegaclaw-ctl init`, or set a key such as ANTHROPIC_API_KEY or OPENAI_API_KEY. "
    "For a local one: omegaclaw-ctl init --url http://localhost:11434/v1 --model NAME"
)


@dataclass(frozen=True)
class Provider:
    name: str
    key_variable: str
    model: str
    url: str = ""
    # Over HTTP go chat completions ("http"), Anthropic's Messages API and OpenAI's Responses API.
    transport: Literal["http", "messages", "responses", "litellm", "llama", "plugin", "test"] = "http"
    route: str = ""  # litellm's prefix for the model
    window: int = 128_000
    window_is_set: bool = False  # by the operator; else it is a guess, and a server's own word replaces it
    needs_key: bool = True
    extras: Json = field(default_factory=dict)
    key: str = field(default="", repr=False)
    why: str = ""  # how it came to be chosen
    alias: str = "main"  # its name in `models.yaml`
    file: Path = Path()  # the GGUF file that our own server loads,
    server: str = ""  # and that server's name or path


_LOCAL = Provider(
    "OpenAIAPI", "OPENAIAPI_API_KEY", "qwen3.5:9b", "http://localhost:11434/v1/", window=8192, needs_key=False
)
_LLAMA = Provider(
    "llama.cpp",
    "",
    "",
    transport="llama",
    window=8192,
    needs_key=False,
    why="model_file is set",
)
PRESETS = (
    Provider("Anthropic", "ANTHROPIC_API_KEY", "claude-opus-4-8", transport="messages"),
    Provider("OpenAI", "OPENAI_API_KEY", "gpt-5.5", transport="responses"),
    Provider("ASICloud", "ASI_API_KEY", "minimax/minimax-m3", "https://inference.asicloud.cudos.org/v1"),
    Provider(
        "ASIOne",
        "ASIONE_API_KEY",
        "asi1-ultra",
        "https://api.asi1.ai/v1",
        extras={"enable_thinking": True, "thinking_budget": 6000},
    ),
    Provider(
        "OpenRouter",
        "OPENROUTER_API_KEY",
        "z-ai/glm-5.2",
        "https://openrouter.ai/api/v1",
        extras={"reasoning": {"enabled": True}},
    ),
    Provider("SNET", "SNET_API_KEY", "openai/gpt-oss-120b", "https://llm.c.singularitynet.io/v1"),
    _LOCAL,
    replace(_LOCAL, name="Ollama-local", key_variable="OLLAMA_API_KEY"),
    Provider("Test", "", "test", transport="test", needs_key=False),
)


def choose(config: Config, secrets: Secrets) -> Provider | None:
    """Return the configured provider, else the first whose key is at hand, else None."""
    provider = configured(config, fallback=_first_with_key(secrets))
    if not provider:
        return None
    return replace(provider, key=secrets.get(provider.key_variable))


def configured(config: Config, fallback: Provider | None = None) -> Provider | None:
    """Return the provider that the settings name, without its key. An unknown name is taken for a plugin's."""
    name = config[settings.PROVIDER]
    model = config[settings.MODEL]
    if config[settings.MODEL_FILE] and not name:
        file = config.path(settings.MODEL_FILE, "")
        window = config[settings.WINDOW] or _LLAMA.window
        return replace(_LLAMA, model=file.stem, window=window, file=file, server=config[settings.LLAMA_SERVER])
    if name:
        provider = _named(name)
    elif config[settings.LOCAL_URL]:
        provider = _LOCAL
    elif "/" in model:
        provider = _named(model)
        model = provider.model
    elif fallback:
        provider = fallback
    else:
        return None
    extras = dict(provider.extras)
    if provider.name == "OpenAI":
        extras["reasoning_effort"] = config[settings.REASONING]
    return replace(
        provider,
        model=model or provider.model,
        url=_address(provider, config),
        key_variable=config[settings.KEY_VARIABLE] or provider.key_variable,
        window=config[settings.WINDOW] or provider.window,
        window_is_set=bool(config[settings.WINDOW]),
        extras=extras,
        why=provider.why or "configured",
    )


def unknown_provider(name: str) -> ConfigError:
    """Return the error for a provider's name that neither a preset nor a plugin has."""
    names = [preset.name for preset in PRESETS]
    return ConfigError(
        f"Unknown provider {name}.{did_you_mean(name, names)} "
        f"Use one of {', '.join(names)}, or a litellm provider/model."
    )


def _first_with_key(secrets: Secrets) -> Provider | None:
    for preset in PRESETS:
        if secrets.get(preset.key_variable):
            return replace(preset, why=f"{preset.key_variable} is set")
    return None


def _named(name: str) -> Provider:
    route, _, model = name.partition("/")
    if model and route.casefold() == "anthropic":
        return replace(_named(route), name=route, model=model)
    if model:
        key_variable = f"{route.upper()}_API_KEY"
        return Provider(route, key_variable, model, transport="litellm", route=route.lower(), needs_key=False)
    name = name.strip()
    for preset in PRESETS:
        if preset.name.casefold() == name.casefold():
            return preset
    return Provider(name, "", name, transport="plugin", window=32_000, needs_key=False)


def _address(provider: Provider, config: Config) -> str:
    url = provider.url
    if provider.url == _LOCAL.url and config[settings.LOCAL_URL]:
        url = config[settings.LOCAL_URL]
    if config[settings.PROVIDER_URL]:
        url = config[settings.PROVIDER_URL]
    if url and not _is_web_address(url):
        raise ConfigError(f"The model's address must look like http://host:port/v1, not {url!r}.")
    return url


def _is_web_address(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
