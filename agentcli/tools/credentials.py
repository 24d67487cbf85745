"""Tells the files of a folder that hold keys or passwords, since what is read goes to the model and into traces."""

import re
from pathlib import Path

from agentcli.config.sheet_suffixes import DELIMITED, SHEET_SUFFIXES

_CONFIG_NAME = re.compile(r"(?i)(?:^agentcli|secret|credential|service.account).*\.(?:json|ya?ml|toml|ini|cfg)$")
_SHEET_NAME = re.compile(r"(?i)secrets?(?![a-z])|credential|password|logins|(?:access|api).?keys?")
_PASSWORD_COLUMNS = {"password", "login_password"}
_SITE_COLUMNS = {"url", "login_uri", "website", "web site", "console sign-in url"}


def may_hold_credentials(path: Path) -> bool:
    is_sheet = path.suffix.lower() in SHEET_SUFFIXES and path.suffix.lower() != ".json"
    return bool((_SHEET_NAME if is_sheet else _CONFIG_NAME).search(path.name)) or is_password_export(path)


def is_password_export(path: Path) -> bool:
    """Browsers, password managers and cloud consoles name the file in the user's language, but not its columns."""
    if path.suffix.lower() not in DELIMITED:
        return False
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            columns = {name.strip('" \n') for name in re.split(r"[,;\t]", file.readline(2000).lower())}
    except OSError:  # reading it says why
        return False
    return "secret access key" in columns or bool(columns & _PASSWORD_COLUMNS and columns & _SITE_COLUMNS)
