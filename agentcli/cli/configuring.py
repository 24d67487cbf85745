"""The commands that look after the set-up: init, trust, schema, doctor and cache."""

import json as json_module
from pathlib import Path
from typing import Annotated

import typer

from agentcli.cli.options import Shared, print_json
from agentcli.errors import UsageError

_STATES = {"ok": "OK", "warning": "Warning", "failed": "Failed"}
_CACHE_PARTS = ("indexes", "tables", "piped", "downloads", "links", "articles", "prompts", "models")


def init(force: Annotated[bool, typer.Option("--force", help="Replace an existing agentcli.yaml.")] = False) -> None:
    """Write a starter agentcli.yaml for the files in this folder."""
    from agentcli.config.loading import find_in
    from agentcli.storage import atomic, config_folder
    from agentcli.tools.starter import config_schema, starter_config

    existing = find_in(Path.cwd())
    if existing and not force:
        raise UsageError(f"{existing.name} already exists, and was left alone. Pass --force to replace it")
    schema_file = config_folder() / "agentcli.schema.json"
    text, found = starter_config(Path.cwd(), schema_file)
    for path, content in (
        (schema_file, json_module.dumps(config_schema(), indent=1)),
        (existing or Path("agentcli.yaml"), text),
    ):
        with atomic(path) as scratch:
            scratch.write_text(content, encoding="utf-8")
    typer.echo(f'Wrote agentcli.yaml for {found}. Next: agentcli doctor, then agentcli ask "…"')


def trust(
    trace: Annotated[str | None, typer.Argument(help="A trace that was made elsewhere.", show_default=False)] = None,
) -> None:
    """Trust this folder's agentcli.yaml, or a trace, with the files, code and servers that it names."""
    from agentcli.cli.consent import powers_of_trace
    from agentcli.config import trust as consent
    from agentcli.config.loading import find_in
    from agentcli.config.yamlfile import read_yaml
    from agentcli.render.safe import one_line
    from agentcli.trace.file import find_trace, read_trace

    if trace:
        saved = read_trace(find_trace(trace))
        path, powers = saved.path, powers_of_trace(saved, saved.setup)
    elif found := find_in(Path.cwd()):
        path, powers = found, consent.powers(read_yaml(found).values, found.parent)
    else:
        raise UsageError("There is no agentcli.yaml in this folder")

    consent.trust(path)
    for line in (f"{path} is trusted until it changes.", *(f"  It may {power}" for power in powers)):
        typer.echo(one_line(line))


def schema() -> None:
    """Print the JSON Schema of the YAML config, for editors."""
    from agentcli.tools.starter import config_schema

    print(json_module.dumps(config_schema(), indent=1))


def doctor(shared: Shared) -> None:
    """Check the config, model, key, documents, databases and Wikipedia."""
    from dataclasses import asdict

    from agentcli.agents.doctor import examine
    from agentcli.render.safe import console
    from agentcli.render.terminal.view import RunView

    view, findings = RunView(console(), None), []
    for finding in examine(shared.load):
        findings.append(finding)
        if not shared.json:
            view.line(_STATES[finding.state], f"{finding.subject}: {finding.detail}")
    if shared.json:
        print_json([asdict(finding) for finding in findings])
    failed = [finding.subject for finding in findings if finding.state == "failed"]
    if failed:
        raise typer.Exit(2 if "config" in failed else 1)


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
