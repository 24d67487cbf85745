"""A value of a result's row, as text."""

from typing import Any

from agentcli.text.sentences import squeeze


def exact(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.15g}" if abs(value) >= 1e15 else f"{float(f'{value:.12g}'):.15g}"
    return "NULL" if value is None else squeeze(str(value))


def rounded(value: Any) -> str:
    """To two places, or four digits if it is small. A value that was stored with a few more keeps them."""
    if isinstance(value, float) and len(exact(value).partition(".")[2]) > 6:
        return exact(round(value, 2) if abs(value) >= 1 else float(f"{value:.4g}"))
    return "" if value is None else exact(value)
