"""Reads Slack's messages."""

import html
import re

from appliance.base.wire import Json
from appliance.channels.adapter import Attachment, Quoted
from appliance.channels.adapters.cards import text_of_blocks, text_of_card

SPOKEN = (None, "file_share", "thread_broadcast", "me_message", "bot_message")  # the subtypes that say something

_LINK = re.compile(r"<(?P<target>[^<>|]+)(?:\|(?P<label>[^<>]*))?>")


def sender_of(message: Json) -> str:
    """Return the id of the person who typed a message, or "" if an app wrote it, in whoever's name."""
    if "bot_id" in message:
        return ""
    return str(message.get("user", ""))


def bot_name_of(message: Json) -> str:
    """Return the name of the app that wrote a message, or ""."""
    return str(message.get("username") or message.get("bot_profile", {}).get("name", ""))


def text_of(message: Json) -> str:
    """Return a message's own words. An app's are also in its blocks and cards; a person's cards are not theirs."""
    parts = [message.get("text", "")]
    if not sender_of(message):
        parts.append(text_of_blocks(message))
        parts += [text_of_card(card) for card in message.get("attachments", ())]
    return plain_text("\n".join(dict.fromkeys(filter(None, parts))))


def forwards_in(message: Json) -> tuple[Quoted, ...]:
    """Return the messages that a person has forwarded or linked to."""
    if not sender_of(message):
        return ()
    cards = [card for card in message.get("attachments", ()) if card.get("is_share") or card.get("is_msg_unfurl")]
    return tuple(
        Quoted(
            relation="forward",
            text=plain_text(text_of_card(card)),
            name=card.get("author_name", ""),
            files=files_of(card),
        )
        for card in cards
    )


def files_of(message: Json) -> tuple[Attachment, ...]:
    """Return the files that come with a message."""
    return tuple(_to_attachment(file) for file in message.get("files", ()))


def _to_attachment(file: Json) -> Attachment:
    name = file.get("name") or "file"
    if file.get("subtype") == "slack_audio":  # A clip's own type may be that of a video.
        return Attachment(name, "audio/", file.get("url_private", ""), is_voice=True)
    return Attachment(name, file.get("mimetype", ""), file.get("url_private", ""))


def plain_text(text: str) -> str:
    """Return a message as it was typed, without the markup that Slack adds."""
    return html.unescape(_LINK.sub(_plain_link, text))


def _plain_link(link: re.Match[str]) -> str:
    target = link["target"]
    label = link["label"]
    if not label:
        return target
    if label in (target, re.sub(r"\A\w+:(//)?", "", target)):  # Slack made a link of what was typed.
        return label
    return f"{label} ({target})"


def edited_at(message: Json) -> str:
    """Return when a message's own author last edited it, or ""."""
    edit = message.get("edited")
    if not edit or edit.get("user") != message.get("user"):
        return ""
    return str(edit["ts"])
