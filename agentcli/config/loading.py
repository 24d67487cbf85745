"""Merges the user's config, the project's, the environment and the flags into one Config."""

import inspect
import os
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from agentcli.config.addresses import located
from agentcli.config.model_names import is_model_file, share_a_server
from agentcli.config.paths import resolve
from agentcli.config.settings import Config, ConfigFile, ToolEntry, checked, nearest
from agentcli.config.sheet_suffixes import SHEET_SUFFIXES
from agentcli.config.trust import AskTrust, other_providers, powers, require_trust
from agentcli.config.yamlfile import YamlFile, read_yaml
from agentcli.errors import UsageError, describe
from agentcli.secrets import MASK
from agentcli.storage import bundled_folder, config_folder
from agentcli.text.decoding import decode

_SHORT_FORMS = {"model": "name", "embeddings": "name", "agent": "type"}
_SECTIONS = ("model", "embeddings", "retrieval", "agent")
_VARIABLES = ("model", "base_url", "agent", "max_steps", "judge")
_FLAG_KEYS = {"model": ("model", "name"), "base_url": ("model", "base_url"), "agent": ("agent", "type")}
"""The section and key that a flag sets. Any other sets the key of its own name under `agent`."""
_CALCULATOR = ToolEntry({"type": "calculator"})
_GIVEN_AGAIN = {
    "dbs": ("database", "--db"),
    "docs": ("documents", "-d"),
    "base_url": ("model URL", "--base-url"),
    "config": ("config", "-c"),
}


def load_config(
    config: str | Path | None = None,
    *,
    docs: Sequence[str | Path] = (),
    dbs: Sequence[str | Path] = (),
    model: str | None = None,
    base_url: str | None = None,
    agent: str | None = None,
    max_steps: int | None = None,
    constraints: str | None = None,
    verify: str | None = None,
    judge: str | None = None,
    folder: Path | None = None,
    ask_trust: AskTrust | None = None,
) -> Config:
    """Arguments beat `AGENTCLI_*` variables, which beat `./agentcli.yaml` (or `config`), then the user's config."""
    folder = folder or Path.cwd()
    added = [_documents(docs, folder)] if docs else []
    added += [_database(str(db), [str(other) for other in dbs], folder) for db in dbs]
    user, project = config_paths(config, folder)

    variables = {name: os.environ.get(f"AGENTCLI_{name.upper()}") or None for name in _VARIABLES}
    flags = {
        "model": model, "base_url": base_url, "agent": agent, "max_steps": max_steps, "constraints": constraints,
        "verify": verify, "judge": judge,
    }  # fmt: skip
    overrides = [_long_form(_in_sections(given), folder) for given in (variables, flags)]

    merged: dict[str, dict[str, Any]] = {section: {} for section in _SECTIONS}
    notes: list[str] = []
    tools: list[ToolEntry] = []
    store = None
    files = tuple(read_yaml(path) for path in dict.fromkeys((user, project)) if path)
    for file in files:
        path = file.path
        named = bool(config) and path == project
        used = {key: value for key, value in file.values.items() if named or not added or key != "tools"}
        if not named and path != user:
            is_model_given = bool(model or variables["model"])
            moves = other_providers(_long_form(used, path.parent), _overlaid(merged, *overrides), is_model_given)
            require_trust(file, [*powers(used, path.parent), *moves], ask_trust)
        values = _long_form(file.expand(used, ()), path.parent)
        parsed = checked(ConfigFile, values, file)
        merged = _overlaid(merged, values)
        notes += _notes(parsed, file)
        store = parsed.store or store
        if parsed.tools:
            tools = [ToolEntry(entry, file, ("tools", number)) for number, entry in enumerate(parsed.tools)]

    final = checked(ConfigFile, _overlaid(merged, *overrides))

    if not tools:
        added = [*(added or [ToolEntry({"type": "wikipedia"})]), _CALCULATOR]
    setup: dict[str, Any] = {
        "config": str(config) if config else None, "docs": list(map(str, docs)), "dbs": list(map(str, dbs)),
    }  # fmt: skip
    setup |= flags | {"model": final.model.name, "base_url": final.model.base_url, "agent": final.agent.type}
    setup["folder"] = str(folder)
    every = (*tools, *added)
    return Config(final.model, final.embeddings, final.retrieval, final.agent, tuple(notes), every, files, setup, store)


def config_paths(config: str | Path | None, folder: Path) -> tuple[Path | None, Path | None]:
    """The user's own config, and the one that is named or else found in the folder."""
    user = find_in(config_folder(), ("config", "agentcli"))
    return user, _named(str(config), folder) if config else find_in(folder)


def setup_to_resume(saved: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The arguments for `load_config` that rebuild a saved run, with what was given now taking precedence."""
    known = inspect.signature(load_config).parameters
    setup = {name: value for name, value in saved.items() if value and name in known and name != "ask_trust"}
    here = Path.cwd()
    for name, (what, flag) in _GIVEN_AGAIN.items():
        if MASK not in str(setup.get(name, "")):
            continue
        if not given.get(name):
            raise UsageError(f"A trace keeps no passwords or keys: give this run's {what} again with {flag}")
        masked = setup.pop(name)
        if isinstance(masked, list):
            setup[name] = [item for item in masked if MASK not in item]
    if given.get("model") and not share_a_server(given["model"], setup.get("model", "openai:")):
        setup.pop("base_url", None)
    given = dict(given)
    given["docs"] = [*setup.get("docs", ()), *(located(doc, here) for doc in given.get("docs", ()))]
    given["dbs"] = [db if "://" in db else resolve(db, here) for db in given.get("dbs", ())] or setup.get("dbs", ())
    if given.get("config") and resolve(given["config"], here).is_file():
        given["config"] = resolve(given["config"], here)
    return setup | given | {"folder": folder_of(setup)}


def folder_of(setup: dict[str, Any]) -> Path:
    """The folder that a run began in or, if that is gone, the current one."""
    folder = Path(setup.get("folder") or ".")
    return folder if folder.is_dir() else Path.cwd()


def find_in(folder: Path, stems: Sequence[str] = ("agentcli",)) -> Path | None:
    candidates = (resolve(stem + suffix, folder) for stem in stems for suffix in (".yaml", ".yml"))
    return next((path for path in candidates if path.is_file()), None)


def _named(name: str, folder: Path) -> Path:
    path = resolve(name, folder)
    bundled = {item.stem: item for item in sorted((bundled_folder() / "configs").glob("*.yaml"))}
    if path.is_file():
        return path
    if name.lower() in bundled:
        return bundled[name.lower()]
    raise UsageError(f"There is no config file {name}, and no bundled config of that name: {nearest(name, bundled)}")


def _documents(docs: Sequence[str | Path], folder: Path) -> ToolEntry:
    """One entry for all, so that a file that cannot be read costs only itself, as it does in a folder."""
    paths = [located(doc, folder) for doc in docs]
    return ToolEntry({"type": "documents", "path": paths if len(paths) > 1 else paths[0]})


def _database(target: str, every: list[str], folder: Path) -> ToolEntry:
    if "://" in target:
        return ToolEntry({"type": "sql", "url": target})
    # Each spreadsheet's tool sees the other spreadsheets too, so that a query can join them.
    sheets = [name for name in every if name.lower().endswith(SHEET_SUFFIXES)]
    paths = dict.fromkeys([target, *(sheets if target in sheets else ())])
    return ToolEntry({"type": "sql", "path": [str(resolve(path, folder)) for path in paths]})


def _in_sections(flags: Mapping[str, object]) -> dict[str, Any]:
    sections: dict[str, Any] = {"model": {}, "agent": {}}
    for name, value in flags.items():
        section, key = _FLAG_KEYS.get(name, ("agent", name))
        if value is not None:
            sections[section][key] = value
    return sections


def _long_form(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Spell out the short forms, such as `model: local`, and anchor a model's path to its config."""
    values = {key: value for key, value in values.items() if value is not None}
    for section, key in _SHORT_FORMS.items():
        if isinstance(values.get(section), str):
            values[section] = {key: values[section]}
    if isinstance(values.get("context"), str):
        values["context"] = [values["context"]]
    if isinstance(values.get("context"), list):
        values["context"] = [note if isinstance(note, dict) else {"text": str(note)} for note in values["context"]]
    if isinstance(values.get("tools"), list):
        values["tools"] = [{"type": tool} if isinstance(tool, str) else tool for tool in values["tools"]]
    name = values["model"].get("name") if isinstance(values.get("model"), dict) else None
    if isinstance(name, str) and is_model_file(name):
        values["model"] = values["model"] | {"name": str(resolve(name, folder))}
    return values


def _overlaid(settings: dict[str, dict[str, Any]], *layers: dict[str, Any]) -> dict[str, dict[str, Any]]:
    merged = dict(settings)
    for layer, section in product(layers, _SECTIONS):
        old, new = merged[section], layer.get(section, {})
        if old.get("name") and new.get("name") and old["name"] != new["name"]:
            kept = ["temperature", "max_reply_tokens", "timeout"]  # one model's size and price are not another's
            if share_a_server(old["name"], new["name"]):
                kept += ["base_url", "api_key_env"]
            old = {key: value for key, value in old.items() if key in kept}
        merged[section] = old | new
    return merged


def _notes(parsed: ConfigFile, file: YamlFile) -> list[str]:
    notes = []
    for number, note in enumerate(parsed.context):
        if note.file is None:
            notes.append(note.text or "")
            continue
        try:
            notes += decode(resolve(note.file, file.path.parent).read_bytes()).splitlines()
        except (OSError, ValueError) as error:
            raise UsageError(f"{file.where(('context', number))}: cannot read notes: {describe(error)}") from error
    return [note.strip().removeprefix("- ") for note in notes if note.strip()]
