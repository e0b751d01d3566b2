"""The skills that are on the shelves: which are offered, why the others are not, and their text."""

import re
from pathlib import Path

from appliance.core.agent import Agent
from appliance.errors import OmegaError, did_you_mean
from appliance.install_trust.shelf import Found, Shelf, reason
from appliance.settings.skills import BODY_CHARS, SKILLS_FILE
from appliance.skills.frontmatter import Frontmatter
from appliance.skills.gates import Gates
from appliance.skills.manifest import SKILL, Skill
from appliance.skills.plugins import Plugins
from appliance.skills.profile import Followed, SkillsProfile
from appliance.wire import Json

_OWN_FOLDER = re.compile(r"\{(baseDir|skillDir)\}|\$\{(CLAUDE|HERMES)_SKILL_DIR\}")


class Library:
    def __init__(self, agent: Agent):
        self._agent, self._plugins = agent, agent.part(Plugins)
        self.profile = Followed(agent, SKILLS_FILE, "skills.yaml", SkillsProfile.read)
        self.shelf = Shelf(agent, SKILL, self.profile.now.roots)
        self.skills: dict[str, Found[Skill]] = {}
        self.blocked: dict[str, list[Json]] = {}
        self.offered: dict[str, Skill] = {}  # to the model
        self.errors: dict[Path, str] = {}

    async def refresh(self, *, fully: bool = False) -> None:
        await self.shelf.refresh(fully=fully)
        await self._plugins.refresh(fully=fully)
        self.skills, self.errors = dict(self.shelf.found), dict(self.shelf.errors)
        for found in self._plugins.skills():
            if (first := self.skills.setdefault(found.manifest.name, found)) is not found:
                self.errors[found.folder] = f"{first.folder} has the name {found.manifest.name} already. Rename one."
        self.profile.follow()
        if self.profile.problem:
            self.skills, self.errors[self.profile.path()] = {}, self.profile.problem
        gates = Gates(self._agent, self.profile.now.flags, "skills.yaml")
        self.blocked = {name: why for name, found in self.skills.items() if (why := self._reasons(found, gates))}
        usable = (found.manifest for name, found in self.skills.items() if name not in self.blocked)
        self.offered = {skill.name: skill for skill in usable if skill.for_model}

    def advice(self, name: str) -> list[Json]:
        return self.blocked.get(name, [])

    def folders(self) -> list[Path]:
        """What the sandboxed tools may read."""
        return [found.folder for name, found in self.skills.items() if name not in self.blocked]

    async def use(self, asked: str, room: int, *, by_owner: bool = False) -> str:
        await self.refresh()
        name = asked if asked in self.skills else next((known for known in self.skills if _same(known, asked)), "")
        if not name:
            raise OmegaError(f"There is no skill {asked[:80]}.{did_you_mean(asked[:80], self.offered)}")
        if name in self.shelf.found:
            await self.shelf.load(name)
        else:
            await self._plugins.refresh(fully=True)
        await self.refresh()
        if name in self.blocked or name not in self.skills:
            why = " ".join(why["detail"] for why in self.blocked.get(name, ())) or "Its files have changed."
            raise OmegaError(f"The skill {name} is unavailable. {why} The owner can run `omegaclaw-ctl skills doctor`.")
        if name not in self.offered and not by_owner:
            raise OmegaError(f"Only the owner can start {name}, with `/skill {name}`.")
        return self._text(self.skills[name], room)

    def _text(self, found: Found[Skill], room: int) -> str:
        skill, folder = found.manifest, found.folder
        body = _OWN_FOLDER.sub(lambda _: str(folder), Frontmatter.parse((folder / skill.file).read_bytes()).body)
        header = f"SKILL {skill.name}{skill.version and f' (v{skill.version})'} — files under: {folder}"
        rest = f"\n[Cut here. The rest is in {folder / skill.file}.]"
        limit = max(min(self._agent.config[BODY_CHARS], room - len(header) - len(rest) - 2), 0)
        return f"{header}\n\n{body if len(body) <= limit else body[:limit] + rest}"

    def _reasons(self, found: Found[Skill], gates: Gates) -> list[Json]:
        skill, profile = found.manifest, self.profile.now
        if found.withheld:
            return [found.withheld]
        if skill.name in profile.disabled:
            return [reason("disabled", "It is turned off.", "See `disabled` and `entries` in skills.yaml.")]
        if profile.allowed is not None and skill.name not in (*profile.allowed, *profile.enabled):
            return [reason("not_allowlisted", "It is not on the allowlist.", "Add it to `enabled` in skills.yaml.")]
        if skill.name in profile.always:
            return []
        return gates.wrong_system(skill.needs) if skill.always else list(gates.unmet(skill.needs))


def _same(one: str, other: str) -> bool:
    return one.casefold().replace("_", "-") == other.strip().casefold().replace("_", "-")
