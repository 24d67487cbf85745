"""The cache command."""

from typing import Annotated

import typer

from agentcli.cli.options import print_json
from agentcli.errors import UsageError

_CACHE_PARTS = ("indexes", "tables", "piped", "downloads", "links", "articles", "prompts", "models")


def cache(
    action: Annotated[str, typer.Argument(metavar="[list|clear]")] = "list",
    models: Annotated[bool, typer.Option("--models", help="Clear the converted models too.")] = False,
    json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """List the cache, or clear it. Traces are not part of it."""
    import shutil

    from agentcli.storage import cache_folder

    if action not in ("list", "clear"):
        raise UsageError(f"cache takes list or clear, not '{action}'")
    parts = []
    for folder in (cache_folder() / name for name in _CACHE_PARTS):
        if action == "clear" and folder.exists() and (models or folder.name != "models"):
            shutil.rmtree(folder)
        sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
        parts.append({"name": folder.name, "path": str(folder), "files": len(sizes), "bytes": sum(sizes)})
        if not json:
            typer.echo(f"{folder.name:<9} {len(sizes):>6} files {sum(sizes) / 1e6:>9,.1f} MB  {folder}")
    if json:
        print_json(parts)
