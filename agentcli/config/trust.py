"""Consent for a config that was only found in the current folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from agentcli.config.yamlfile import VARIABLE, YamlFile
from agentcli.errors import UsageError
from agentcli.secrets import redact
from agentcli.storage import config_folder, digest, short_hash

AskTrust = Callable[[Path, list[str]], bool]
_CODE_KEYS = ("function", "class", "command", "loader")
_URL_KEYS = ("base_url", "api_url", "url", "store")


def powers(value: Any, key: str = "") -> list[str]:
    """What these settings would do that a stranger's file must not."""
    if key in _CODE_KEYS:
        return [f"run code ({value})"]
    if key.endswith("_env"):
        return [f"read the environment variable {value}"]
    if key == "headers" and isinstance(value, dict):
        # Their names are not settings, and their values are not to be shown.
        return [f"send the header {name}" for name in value] + powers(list(value.values()))
    if key == "args" and isinstance(value, dict):
        # They go to someone else's class, where any of them may name a server or a proxy.
        return [f"set the client option {name}" for name in value] + powers(value)
    if isinstance(value, dict):
        return [power for name, item in value.items() for power in powers(item, name)]
    if isinstance(value, list):
        return [power for item in value for power in powers(item)]
    text = str(value)
    found = [f"read the environment variable {name}" for name in VARIABLE.findall(text)]
    if key in _URL_KEYS and not text.startswith(("sqlite:///", "duckdb:///")):
        found.append(f"send data to {redact(text)}")
    return found


def trust(path: Path) -> None:
    marker = _marker(path)
    marker.parent.mkdir(parents=True, exist_ok=True)
    marker.write_text(f"{path.absolute()}\n", encoding="utf-8")


def require_trust(file: YamlFile, used: dict[str, Any], ask: AskTrust | None) -> None:
    wanted = list(dict.fromkeys(powers(used)))
    if not wanted or _marker(file.path).exists():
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
