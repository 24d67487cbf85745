"""Asking the user. Prompts go to stderr, so that stdout stays the answer's."""

import sys
from pathlib import Path

from agentcli.render.safe import escape_terminal, one_line


def at_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def read_line(label: str, default: str = "") -> str:
    """One line, with editing at a terminal. Raises EOFError at the end of input."""
    if at_terminal():
        from prompt_toolkit import PromptSession
        from prompt_toolkit.output import create_output

        return PromptSession[str](output=create_output(sys.stderr)).prompt(
            escape_terminal(label), default=escape_terminal(default)
        )
    print(escape_terminal(label), end="", file=sys.stderr, flush=True)
    line = sys.stdin.readline()
    print(file=sys.stderr)
    if not line:
        raise EOFError
    return line.rstrip("\r\n") or default


def agrees(question: str) -> bool:
    """With no terminal there is nobody to say yes."""
    try:
        return at_terminal() and read_line(f"{question} [y/N] ").strip().lower() in ("y", "yes")
    except EOFError:
        return False


def ask_trust(path: Path, powers: list[str]) -> bool:
    if at_terminal():
        for line in (f"{path} wants to:", *(f"  - {power}" for power in powers)):
            print(one_line(line), file=sys.stderr)
    return agrees("Trust this file?")
