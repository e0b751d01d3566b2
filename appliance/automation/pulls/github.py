"""GitHub's REST API, read through the broker."""

import itertools
import json
import re
from typing import TYPE_CHECKING, Any

from appliance.automation.pulls.pull import File, Pull, read_diff
from appliance.errors import OmegaError, UsageError
from appliance.settings.automation import GITHUB_URL
from appliance.text import local_time, one_line, retry_seconds
from appliance.wire import Json

if TYPE_CHECKING:
    from appliance.core.agent import Agent
    from appliance.web.broker import Response

TOKEN = "GITHUB_TOKEN"
PAGE = 100  # GitHub's largest
MAX_FILES = 3000  # that GitHub lists for one pull request
MAX_BYTES = 32 << 20


def repository(text: str) -> str:
    name = re.sub(r"^https://[^/]+/|(\.git)?/?$", "", text.strip())
    if not re.fullmatch(r"\w[\w-]{0,99}/(?!\.\.?$)[\w.-]{1,100}", name, re.ASCII):
        raise UsageError(f"{one_line(text, 100)!r} is not a repository. Write OWNER/REPO.")
    return name


class GitHub:
    def __init__(self, agent: "Agent"):
        self._agent = agent

    async def open_pulls(self, repo: str, limit: int) -> list[Pull]:
        """The newest first, without their sizes or diffs."""
        return [_pull(repo, found) for found in await self._pages(f"{repository(repo)}/pulls", limit)]

    async def pull(self, repo: str, number: int, *, diff: bool = True) -> Pull:
        path = f"{repository(repo)}/pulls/{number}"
        pull = _pull(repo, _json(await self._get(path)))
        if not diff:
            return pull
        response = await self._get(path, "diff")
        if response.status not in (406, 422):  # Its answers to a diff of over 300 files or 20,000 lines.
            pull.files = read_diff(_body(response).decode(errors="replace"))
            return pull
        listed = await self._pages(f"{path}/files", MAX_FILES)
        pull.files = [File(found["filename"], found.get("patch", "").split("\n")) for found in listed]
        # Past its limits GitHub leaves a patch out with no mark, just as it does for a binary file.
        pull.unseen = pull.changed_files - sum("patch" in found or found["status"] == "renamed" for found in listed)
        return pull

    async def _pages(self, path: str, limit: int) -> list[Json]:
        found: list[Json] = []
        for page in itertools.count(1):
            response = await self._get(f"{path}?per_page={min(PAGE, limit)}&page={page}")
            found += (more := _json(response))
            if len(found) >= limit or not more or 'rel="next"' not in response.headers.get("Link", ""):
                break
        return found[:limit]

    async def _get(self, path: str, form: str = "json") -> "Response":
        from appliance.web.broker import Broker

        media = "application/vnd.github+json" if form == "json" else f"application/vnd.github.{form}"
        return await self._agent.part(Broker).request(
            "GET",
            f"{self._agent.config[GITHUB_URL].rstrip('/')}/repos/{path}",
            headers={"Accept": media, "X-GitHub-Api-Version": "2022-11-28"},
            secret=TOKEN if self._agent.secrets.get(TOKEN) else "",
            max_bytes=MAX_BYTES,
            configured=True,
        )


def _body(response: "Response") -> bytes:
    headers, status = response.headers, response.status
    if status == 200:
        return response.body
    advice = f"Give it a token that can read the repository: gh auth token | omegaclaw-ctl secrets set {TOKEN}"
    if status in (403, 429) and (wait := retry_seconds(headers.get("Retry-After"))) is not None:
        raise OmegaError(f"GitHub's rate limit is reached. Try again in {wait:.0f} s.")
    if status in (403, 429) and headers.get("X-RateLimit-Remaining") == "0":
        reset = headers.get("X-RateLimit-Reset", "")
        raise OmegaError(
            f"GitHub's rate limit is reached{f' until {local_time(int(reset))}' if reset.isdecimal() else ''}."
        )
    if status == 404:
        raise OmegaError(f"GitHub has no such repository or pull request, or it is private. {advice}")
    raise OmegaError(f"GitHub answered {status}. {advice if status in (401, 403) else 'Try again later.'}")


def _json(response: "Response") -> Any:
    try:
        return json.loads(_body(response))
    except ValueError as error:
        raise OmegaError("The answer is not JSON. Check that github_url names the API.") from error


def _pull(repo: str, found: Json) -> Pull:
    return Pull(
        repository(repo),
        found["number"],
        found["title"],
        (found["user"] or {"login": "ghost"})["login"],
        (found["body"] or "").replace("\r\n", "\n"),
        "MERGED" if found.get("merged_at") else found["state"].upper(),
        found.get("draft", False),
        found["html_url"],
        found["head"]["sha"],
        **{name: found.get(name, 0) for name in ("additions", "deletions", "changed_files")},
    )
