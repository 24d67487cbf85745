"""Pictures in a prompt. They stand in a user's message, which is the one place where every provider takes them."""

import base64
from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage

PICTURE_TOKENS = 2500
"""About what the dearest provider counts for a picture of the size that we send."""
MOST_PICTURES = 20
"""In one request. Providers limit their number and their bytes."""
REFUSED = "(A picture stood here, but the server takes none. Do not guess what it shows.)"
Part = dict[str, Any]


def media_type(data: bytes) -> str:
    return "image/png" if data.startswith(b"\x89PNG") else "image/jpeg"


def text_part(text: str) -> Part:
    return {"type": "text", "text": text}


def picture_part(data: bytes) -> Part:
    return {"type": "image", "base64": base64.b64encode(data).decode(), "mime_type": media_type(data)}


def count_pictures(message: BaseMessage) -> int:
    return sum(part.get("type") == "image" for part in _parts(message))


def with_text_changed(message: BaseMessage, change: Callable[[str], str]) -> BaseMessage:
    if not count_pictures(message):
        text = change(message.text)
        return message if text == message.text else _with_content(message, text)

    parts = [text_part(change(part["text"])) if part["type"] == "text" else part for part in _parts(message)]
    return _with_content(message, parts)


def joined(first: BaseMessage, second: BaseMessage) -> BaseMessage:
    """One message with the text and pictures of both."""
    if count_pictures(first) or count_pictures(second):
        return _with_content(first, [*_parts(first), *_parts(second)])
    return _with_content(first, f"{first.text}\n\n{second.text}")


def without_pictures(message: BaseMessage, instead: str = REFUSED) -> BaseMessage:
    if not count_pictures(message):
        return message
    return _with_content(message, "\n".join(part.get("text", instead) for part in _parts(message)))


def _parts(message: BaseMessage) -> list[Part]:
    parts = [message.content] if isinstance(message.content, str) else message.content
    return [text_part(part) if isinstance(part, str) else part for part in parts]


def _with_content(message: BaseMessage, content: str | list[Part]) -> BaseMessage:
    return message.model_copy(update={"content": content})
