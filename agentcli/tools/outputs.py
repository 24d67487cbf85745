"""Turns what someone else's tool returned into text, leaving no part of it out unnamed."""

import json
from typing import Any


def output_text(message: Any) -> str:
    """`message` is a ToolMessage, or whatever the tool gave in place of one."""
    content = getattr(message, "content", message)
    blocks = [_block_text(block) for block in content] if isinstance(content, list) else [str(content)]
    artifact = getattr(message, "artifact", None)
    if isinstance(artifact, dict) and "structured_content" in artifact:
        data = artifact["structured_content"]
        if isinstance(data, dict) and list(data) == ["result"]:  # how MCP servers wrap a value that is no object
            data = data["result"]
        if not _repeats(data, blocks):
            blocks.append(data if isinstance(data, str) else json.dumps(data, ensure_ascii=False))
    return "\n\n".join(blocks) if blocks else "[]"


def not_shown(kind: str, *details: object) -> str:
    """Stands for content that is not text, so that the model knows that it has not seen it."""
    return f"[{', '.join(str(part) for part in (kind, *details) if part)}: not shown]"


def _block_text(block: Any) -> str:
    if not isinstance(block, dict):
        return str(block)
    kind = str(block.get("type", ""))
    if kind in ("text", "text-plain") and "text" in block:
        return str(block["text"])
    if kind in ("image", "image_url", "audio", "video", "file", "document"):
        address = str(block.get("url", ""))
        return not_shown(
            kind.removesuffix("_url"), "" if address.startswith("data:") else address, block.get("mime_type")
        )
    return json.dumps(block, ensure_ascii=False, default=str)


def _repeats(data: Any, blocks: list[str]) -> bool:
    """Most servers send structured content as text too: whole, or a block for each item."""
    if any(_says(block, data) for block in blocks):
        return True
    return isinstance(data, list) and len(data) == len(blocks) and all(map(_says, blocks, data))


def _says(text: str, value: Any) -> bool:
    try:
        return bool(text == value or json.loads(text) == value)
    except (ValueError, RecursionError):
        return False
