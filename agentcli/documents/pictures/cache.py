"""Keeps the pictures that were shown to a model. A trace holds only their names."""

import hashlib
import re

from agentcli.documents import store

_NAME = re.compile(r"[0-9a-f]{32}")


def save_picture(data: bytes) -> str:
    name = hashlib.sha256(data).hexdigest()[:32]
    store.save_part(f"picture-{name}", data, compress=False)
    return name


def load_picture(name: str) -> bytes | None:
    """None if the cache has been cleared since, or the name comes from another machine's trace."""
    return store.load_part(f"picture-{name}") if _NAME.fullmatch(name) else None
