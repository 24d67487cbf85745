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


def trust() -> None:
    """Let this folder's agentcli.yaml run code, read variables and use its own URLs."""
    from agentcli.config import trust as consent
    from agentcli.config.loading import find_in
    from agentcli.config.yamlfile import read_yaml
    from agentcli.render.safe import escape_terminal

    path = find_in(Path.cwd())
    if path is None:
        raise UsageError("There is no agentcli.yaml in this folder")
    powers = consent.powers(read_yaml(path).values, path.parent)
    consent.trust(path)
    typer.echo(
        escape_terminal(f"{path} is trusted until it changes." + "".join(f"\n  It may {power}" for power in powers))
    )


def schema() -> None:
    """Print the JSON Schema of the YAML config, for editors."""
    from agentcli.tools.starter import config_schema

    print(json_module.dumps(config_schema(), indent=1))
