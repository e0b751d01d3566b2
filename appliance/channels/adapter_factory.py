"""Builds each channel's adapter from the settings in force."""

from appliance.base.config import Config
from appliance.channels.adapter import Adapter, Host
from appliance.channels.adapters.apprise import Apprise
from appliance.channels.adapters.plugin import PluginChannel
from appliance.channels.catalogue import CHATS, Catalogue
from appliance.channels.channel_settings import ChannelSettings
from appliance.sandbox.box import Sandbox
from appliance.secrets.secrets import Secrets
from appliance.skills.api import PLUGIN_TIMEOUT, AdapterPlugins, Hosted


class AdapterFactory:
    """Gives each adapter its own settings and secrets, and no others."""

    def __init__(
        self, config: Config, secrets: Secrets, catalogue: Catalogue, sandbox: Sandbox, plugins: AdapterPlugins
    ):
        self._config = config
        self._secrets = secrets
        self._catalogue = catalogue
        self._sandbox = sandbox
        self._plugins = plugins

    def make(self, name: str, host: Host) -> Adapter:
        """Return a channel's adapter, or raise a `ConfigError` if it is set up wrongly."""
        settings = self._settings_of(name)
        if name in CHATS:
            return self._catalogue.adapter_class(name)(host, settings)
        if name == "apprise":
            cache = self._config.home.state / "cache"
            return Apprise(host, settings, self._catalogue.apprise_urls, self._sandbox, cache)
        if name == "openclaw":
            from appliance.channels.adapters.openclaw import OpenClaw  # It loads aiohttp.

            return OpenClaw(host, settings, self._catalogue.openclaw)
        return PluginChannel(host, settings, self._host_plugin(name))

    def would_make_the_same(self, name: str, adapter: Adapter) -> bool:
        """Return whether an adapter from before a reload can stand in for a new one."""
        if name not in self._catalogue.enabled or adapter.settings != self._settings_of(name):
            return False
        if isinstance(adapter, PluginChannel):
            return adapter.inputs == self._host_plugin(name).inputs()
        return name in CHATS  # The others have a process or a list of targets from the old agent.

    def _host_plugin(self, name: str) -> Hosted:
        return self._plugins.host("channel", name, {"commchannel": name}, self._config[PLUGIN_TIMEOUT])

    def _settings_of(self, name: str) -> ChannelSettings:
        return ChannelSettings.read(self._catalogue.adapter_class(name).uses, self._config, self._secrets)
