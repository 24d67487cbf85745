"""Consent to go on with a trace that was made elsewhere. Until it is given, nothing that the trace names is used."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from agentcli.cli.options import Shared
from agentcli.cli.prompts import ask_trust
from agentcli.config.addresses import cited, is_address
from agentcli.config.loading import config_paths, folder_of, setup_to_resume
from agentcli.config.paths import is_inside, resolve
from agentcli.config.places import leads_out, named_paths
from agentcli.config.settings import AgentSettings
from agentcli.config.trust import powers
from agentcli.config.yamlfile import read_yaml
from agentcli.errors import UsageError
from agentcli.secrets import redact
from agentcli.trace.file import Trace


def with_consent(saved: Trace, shared: Shared) -> Trace:
    if saved.is_trusted:
        return saved

    wanted = powers_of_trace(saved, setup_to_resume(saved.setup, shared.given))
    if not ask_trust(saved.path, wanted):
        raise UsageError(
            f"{saved.path} was not made here, or has been changed, and it wants to {'; '.join(wanted)}. "
            "If that is what you want, resume it at a terminal, or run `agentcli trust` on it once. "
            "`agentcli replay` only shows it"
        )
    return replace(saved, is_trusted=True)


def powers_of_trace(saved: Trace, setup: dict[str, Any]) -> list[str]:
    """The server, files and code that a run with this setup would use."""
    folder = folder_of(setup)
    sources = {name: [str(item) for item in setup.get(name) or ()] for name in ("docs", "dbs")}
    agent = {name: value for name, value in setup.items() if value and name in AgentSettings.model_fields}

    wanted = [_use_of_model(setup), *powers({"agent": agent}, folder)]
    wanted += [f"query the database {db}" for db in sources["dbs"] if "://" in db]
    named = [(text, folder) for text in named_paths(setup | sources)]
    named += [(text, Path.cwd()) for text in saved.added_documents]

    if config := config_paths(setup.get("config"), folder)[1]:
        values = read_yaml(config).values
        wanted += [f"use the config {config}", *powers(values, config.parent)]
        named += [(text, config.parent) for text in named_paths(values)]

    wanted += [f"fetch {cited(text)}" for text, _ in named if is_address(text)]
    paths = [resolve(text, start) for text, start in named if not is_address(text) or leads_out(text, start)]
    wanted += [f"read {path}" for path in paths]
    wanted += [f"read {path}" for path in saved.files_read if not any(is_inside(path, place) for place in paths)]
    return [redact(power) for power in dict.fromkeys(wanted)]


def _use_of_model(setup: dict[str, Any]) -> str:
    model = f"the model {setup['model']}" if setup.get("model") else "your default model"
    if setup.get("base_url"):
        return f"send your API key and what is read to {setup['base_url']}, for {model}"
    return f"give what is read to {model}"
