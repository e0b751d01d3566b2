"""Keeps a text from mentioning everyone, on services that read such a mention out of plain words."""

import re

# Each alternative ends where a space of no width breaks the mention.
_PINGS = re.compile(
    r"""
      @ (?= everyone | here | (?:channel|all|room) (?![a-z0-9]) )
    | @ (?= \w* & [#a-z] )                      # with a letter spelt as an entity
    | < (?= !(?:everyone|here|channel|group|subteam) | @& )   # Slack's and Discord's own forms
    | & (?= \#0*64; | \#x0*40; | commat; )      # the `@` spelt as an entity
    """,
    re.IGNORECASE | re.VERBOSE,
)
_CODE_SPAN = re.compile(r"((?<!\S)`[^`\n]+`(?!`))")


def without_pings(text: str) -> str:
    """Return a text that looks the same, and mentions no crowd."""
    return _PINGS.sub("\\g<0>\u200b", text)


def without_pings_outside_code(markdown: str) -> str:
    """Do the same for a service that finds no mention in code, which people copy and must get as it is."""
    from appliance.base.markdown import fenced_code  # It loads the Markdown parser, which most services do without.

    parts = []
    done = 0
    for block in fenced_code(markdown):
        parts += [_in_prose(markdown[done : block.start]), markdown[block.start : block.stop]]
        done = block.stop
    return "".join([*parts, _in_prose(markdown[done:])])


def _in_prose(text: str) -> str:
    parts = _CODE_SPAN.split(text)  # prose and code, in turn
    if any("`" in prose for prose in parts[::2]):  # The service may pair the backticks in another way.
        return without_pings(text)
    parts[::2] = map(without_pings, parts[::2])
    return "".join(parts)
