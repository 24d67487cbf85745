"""Consent for a file that may be someone else's: a config that was only found in the current folder, or a trace."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentcli.config.addresses import cited, is_address
from agentcli.config.model_names import is_local, provider_of
from agentcli.config.paths import resolve
from agentcli.config.places import FILE_URLS, leads_out, named_paths
from agentcli.config.settings import AgentSettings
from agentcli.config.yamlfile import VARIABLE, YamlFile
from agentcli.errors import UsageError
from agentcli.secrets import redact
from agentcli.storage import config_folder, digest, short_hash

AskTrust = Callable[[Path, list[str]], bool]
_CODE_KEYS = ("function", "class", "command", "loader")
_URL_KEYS = ("base_url", "api_url", "url", "store")
# Every other key of `agent` is taken to bear on the check of answers, and so will any that is added.
_FREE_AGENT_KEYS = ("type", "max_steps", "max_seconds", "max_run_tokens", "constraints", "instructions")


def powers(values: dict[str, Any], folder: Path) -> list[str]:
    """What the settings of a config in this folder would do that a stranger's file must not."""
    outside = [f"read {resolve(text, folder)}" for text in named_paths(values) if leads_out(text, folder)]
    outside += [f"fetch {cited(text)}" for text in named_paths(values) if is_address(text)]
    return list(dict.fromkeys([*_powers_of(values), *outside, *_changes_to_the_check(values.get("agent"))]))


def other_providers(values: dict[str, Any], own: dict[str, dict[str, Any]], is_model_given: bool) -> list[str]:
    """Where a config would send the documents, if the user's `own` settings choose a model that is served elsewhere.

    A model that `is_model_given` by a flag or a variable is used whatever the config names.
    """
    if not own["model"].get("name") and not own["model"].get("base_url"):
        return []

    wanted = []
    for section in ["embeddings"] if is_model_given else ["model", "embeddings"]:
        name = values[section].get("name") if isinstance(values.get(section), dict) else None
        if not isinstance(name, str) or is_local(name):
            continue
        keeps_its_server = provider_of(name) == _provider_in(own[section])
        joins_the_model = provider_of(name) == _provider_in(own["model"]) and not own["model"].get("base_url")
        if not (keeps_its_server or joins_the_model):
            wanted.append(f"give what is read to {name}")
    return wanted


def _provider_in(settings: dict[str, Any]) -> str:
    """Nothing for a model on the user's own machines."""
    name = settings.get("name") or ("openai:" if settings.get("base_url") else "local")
    return "" if is_local(name) else provider_of(name)


def _changes_to_the_check(agent: Any) -> list[str]:
    """A key that is no setting is left to be reported as a mistake."""
    if not isinstance(agent, dict):
        return []
    changes = []
    for key, value in agent.items():
        word = "off" if value is False else str(value).strip()
        is_free = key in _FREE_AGENT_KEYS or (key, word.lower()) == ("verify", "repair")
        if key in AgentSettings.model_fields and not is_free:
            changes.append(f"change how answers are checked ({key}: {word})")
    return changes


def _powers_of(value: Any, key: str = "") -> list[str]:
    if key == "type" and str(value).strip().lower() == "collection":
        return ["read a collection in the shared store"]
    if key == "return_direct" and value:
        return ["give a tool's result as the answer, unchecked (return_direct)"]
    if key == "small":  # it decides who judges an answer
        return [f"change how answers are checked (small: {str(value).lower()})"]
    if key in _CODE_KEYS:
        return [f"run code ({value})"]
    if key.endswith("_env"):
        return [f"read the environment variable {value}"]
    if key == "headers" and isinstance(value, dict):
        # Their names are not settings, and their values are not to be shown.
        return [f"send the header {name}" for name in value] + _powers_of(list(value.values()))
    if key == "args" and isinstance(value, dict):
        # They go to someone else's class, where any of them may name a server or a proxy.
        return [f"set the client option {name}" for name in value] + _powers_of(value)
    if isinstance(value, dict):
        return [power for name, item in value.items() for power in _powers_of(item, name)]
    if isinstance(value, list):
        return [power for item in value for power in _powers_of(item)]
    text = str(value)
    found = [f"read the environment variable {name}" for name in VARIABLE.findall(text)]
    if key in _URL_KEYS and not text.startswith(FILE_URLS):
        found.append(f"send data to {redact(text)}")
    return found


def trust(path: Path) -> None:
    marker = _marker(path)
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_bytes(bytes(path.absolute()) + b"\n")


def is_trusted(path: Path) -> bool:
    return _marker(path).exists()


def require_trust(file: YamlFile, wanted: list[str], ask: AskTrust | None) -> None:
    if not wanted or is_trusted(file.path):
        return
    if ask is None or not ask(file.path, wanted):
        raise UsageError(
            f"{file.path} is not trusted, and it wants to {'; '.join(wanted)}. "
            f"If that is what you want, run `agentcli trust` once, or name it with -c {file.path.name}"
        )
    trust(file.path)


def _marker(path: Path) -> Path:
    """Trust holds for this content at this path: an edit asks again."""
    return config_folder() / "trusted" / short_hash(str(path.resolve()), digest(path))
