"""The settings, as an operator sees and checks them."""

import asyncio
import os
import shlex
import subprocess
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias, TypedDict

from appliance.base.config import Config
from appliance.base.errors import ConfigError
from appliance.base.paths import Home
from appliance.core.service import systemd
from appliance.sandbox.process import Spawner

if TYPE_CHECKING:
    from appliance.core.service.program import Program
    from appliance.core.store.store import Store


class SettingValue(TypedDict):
    value: str | int | float | bool
    source: str


Settings: TypeAlias = dict[str, SettingValue]  # by name


def describe(config: Config) -> Settings:
    """Return each setting's value and source. A secret is hidden, and one with no effect is there only if given."""
    settings = {}
    for setting in config.settings:
        source = config.source(setting)
        if setting.unused and source == "default":
            continue
        value = config[setting]
        if setting.secret and value:
            value = "[REDACTED]"
        settings[setting.name] = SettingValue(value=value, source=source)
    return settings


def check(program: "Program", home: Home) -> Config:
    """Build an agent on a throwaway store, so that every feature reads its files as at a start. Return its settings."""
    if home.service:
        _check_service_can_read(home)
    with tempfile.TemporaryDirectory() as scratch:
        trial = replace(home, state=Path(scratch, "state"), workspace=Path(scratch, "workspace"))
        trial.create()
        # The store comes first: secrets with no store beside them would be taken for a store's loss.
        with closing(program.open_store(trial)) as store:
            _borrow_secrets(home, trial)
            try:
                config = program.load_config(trial)
                asyncio.run(_build_and_close(program, config, store))
            except ConfigError as error:
                raise ConfigError(str(error).replace(str(trial.state), str(home.state))) from error
    return config


def _check_service_can_read(home: Home) -> None:
    """Refuse files that root can read and the service cannot, such as those written under a strict umask."""
    paths = {*home.config.glob("*.yaml"), *home.config.glob("prompt*.txt")}
    paths.discard(home.config / systemd.CREDENTIALS_FILE)
    closed = shlex.join(str(path) for path in sorted(paths) if not _can_read(home.service, path))
    if closed:
        remedy = f"sudo chgrp {home.service} {closed} && sudo chmod g+r {closed}"
        raise ConfigError(f"The service cannot read {closed}. Run: {remedy}")


def _can_read(user: str, path: Path) -> bool:
    return subprocess.run(["test", "-r", path], user=user, group=user, extra_groups=[]).returncode == 0


def _borrow_secrets(home: Home, trial: Home) -> None:
    """Give the trial the secrets of the real home. A channel refuses to start without its token."""
    for stored in home.state.glob("secrets.*"):
        (trial.state / stored.name).symlink_to(stored)  # A copy of the key would stay in TMPDIR after a kill.
    if not home.service:
        return
    os.environ.update(systemd.credentials(home.config))
    # What the running unit was given by its drop-ins, which may be the key of the stored secrets.
    unit_credentials = Path("/run/credentials", home.unit)
    if unit_credentials.is_dir():
        os.environ["CREDENTIALS_DIRECTORY"] = str(unit_credentials)


async def _build_and_close(program: "Program", config: Config, store: "Store") -> None:
    # It is never started: that would tidy the real roots of skills, in which the service may be installing one.
    with closing(Spawner()) as spawner:
        agent = program.build(config, store, spawner)
        await agent.close()
