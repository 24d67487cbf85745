"""File names as text. Python holds each byte of a name that is not UTF-8 as a surrogate, which cannot be encoded."""

import re

_HELD_BYTE = re.compile("[\udc80-\udcff]")
_SPELLED_BYTE = re.compile(r"\\x([89a-f][0-9a-f])")


def encodable(text: str) -> str:
    r"""With such bytes spelled out, as in `caf\xe9.txt`, so that two names never become one."""
    spelled = _HELD_BYTE.sub(lambda byte: f"\\x{ord(byte[0]) - 0xDC00:02x}", text)
    return spelled.encode(errors="replace").decode()


def with_raw_bytes(text: str) -> str:
    """The name that `encodable` spelled out."""
    return _SPELLED_BYTE.sub(lambda byte: chr(0xDC00 + int(byte[1], 16)), text)
