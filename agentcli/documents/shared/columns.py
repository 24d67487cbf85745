"""The form in which a document's parts stand in the store's columns. Writing and searching must agree on it."""

import hashlib
import json
import re
import uuid
import zlib

import numpy as np

from agentcli.documents.model import Document
from agentcli.models.weights import Floats
from agentcli.trace.codec import dump_json, load_json

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_ALIKE = str.maketrans("’‘“”‐‑–ı", "''\"\"---i", "\u0307")


def collection_name(name: str) -> str:
    """Letter case does not count. Raises ValueError if it could not also name a tool."""
    if not re.fullmatch(r"\w[\w .-]{0,59}", name.strip()):
        raise ValueError(f"a collection's name is up to 60 letters, digits, spaces, dots and dashes, not '{name}'")
    return name.strip().lower()


def storable(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def document_key(collection: str, name: str) -> uuid.UUID:
    """Every machine works out the same one, so two cannot add a document twice."""
    return uuid.UUID(bytes=hashlib.sha256(json.dumps([collection, name]).encode()).digest()[:16])


def passage_key(meaning: str) -> int:
    """A vector is found by the text that was embedded, so it can never be taken for another passage's."""
    return int.from_bytes(hashlib.sha256(meaning.encode(errors="replace")).digest()[:8], signed=True)


def plain(text: str) -> str:
    """Without what a search for an exact phrase overlooks: letter case, line breaks, kinds of quotes and dashes."""
    return storable(" ".join(text.casefold().translate(_ALIKE).split()))


def packed(document: Document) -> bytes:
    return zlib.compress(dump_json(document).encode())


def unpacked(data: bytes) -> Document:
    return load_json(Document, zlib.decompress(data))


def vector_text(vector: Floats) -> str:
    return f"[{','.join([f'{value:.5g}' for value in vector.tolist()])}]"


def vector_from(text: str) -> Floats:
    return np.array(json.loads(text), np.float32)
