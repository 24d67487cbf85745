"""The commands that look after a config: init, trust and schema."""

import json as json_module
from pathlib import Path
from typing import Annotated

import typer

from agentcli.errors import UsageError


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
