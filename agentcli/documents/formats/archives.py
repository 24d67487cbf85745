"""Refuses a zip archive that would take far more memory than its size suggests. Office files and books are such."""

import zipfile
from pathlib import Path

from agentcli.errors import DocumentError
from agentcli.storage import MAX_EXPANDED_BYTES

_ALWAYS_READ_BYTES = 20_000_000
_MOST_EXPANSION = 100


def check_archive(path: Path, may_repeat: bool = False) -> None:
    """Python stops at a member's declared size, so the sum is a real bound.

    `may_repeat` is for a format whose ordinary files say the same thing so often that they expand a hundredfold.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
    except zipfile.BadZipFile as error:
        raise DocumentError(f"{path.name} is damaged, encrypted or not a {path.suffix} file") from error

    parts = [member for member in members if "/media/" not in member.filename]
    size = sum(part.file_size for part in parts)
    whole = sum(member.file_size for member in members)
    if size > MAX_EXPANDED_BYTES or whole > MAX_EXPANDED_BYTES + path.stat().st_size:
        raise DocumentError(f"{path.name} expands past the limit of {MAX_EXPANDED_BYTES // 1_000_000} MB: split it")

    swollen = sum(part.file_size for part in parts if part.file_size > _MOST_EXPANSION * part.compress_size)
    if swollen > _ALWAYS_READ_BYTES and not may_repeat:
        raise DocumentError(
            f"{path.name} expands to {size // 1_000_000} MB, past the limit of {_MOST_EXPANSION} times its size: "
            "if it is not damaged, split it"
        )
