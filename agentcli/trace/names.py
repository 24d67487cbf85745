"""The name that a person gives a chat. It is a note in the trace, so it goes wherever the file does."""

import json
import re
import unicodedata
from contextlib import suppress
from pathlib import Path

from agentcli.errors import UsageError
from agentcli.secrets import redact
from agentcli.trace.events import Event, Note

LIKE_AN_ID = re.compile(r"\d{8}-(?:\d{0,6}|\d{6}-[0-9a-f]{0,4})")
_LIKE_A_FILE = re.compile(r"[/\\]|^~|\.jsonl?$", re.IGNORECASE)
_RESERVED = ("last", "sample")
_LONGEST = 60
_NAMING_LINE = b'{"type": "note", "kind": "named"'


def naming(name: str) -> Note:
    return Note("named", f"This chat is now named {name}.", "user", name=name)


def is_naming(event: Event) -> bool:
    return isinstance(event, Note) and event.kind == "named"


def name_of(path: Path) -> str:
    """The last that was given, if any. A search looks at every trace, so no other line is parsed."""
    name = ""
    with suppress(OSError), path.open("rb") as file:
        for line in file:
            if line.startswith(_NAMING_LINE):
                with suppress(ValueError, KeyError):
                    name = str(json.loads(line)["name"])
    return name


def is_same_name(one: str, other: str) -> bool:
    return _tidy(one).casefold() == _tidy(other).casefold()


def valid_name(text: str) -> str:
    """Raises UsageError for one that could not be typed again, or would be taken for something else."""
    name = _tidy(text)
    if not name or len(name) > _LONGEST or any(unicodedata.category(letter) in ("Cc", "Cs") for letter in name):
        raise UsageError(f"A chat's name has 1 to {_LONGEST} characters, and no control characters")
    if redact(name) != name:
        raise UsageError("A trace keeps no passwords or keys, and that name holds one: choose another")

    taken_for = ""
    if name.casefold() in _RESERVED:
        taken_for = "the newest run" if name.casefold() == "last" else "the bundled run"
    elif LIKE_AN_ID.fullmatch(name):
        taken_for = "a trace's id"
    elif _LIKE_A_FILE.search(name):
        taken_for = "a file"
    elif name.startswith("-"):
        taken_for = "an option"
    if taken_for:
        raise UsageError(f"'{name}' would be taken for {taken_for}: choose another name")
    return name


def _tidy(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).split())
