"""Lets `-d` and `--db` take all the names that a shell makes of an unquoted glob."""

import os
import re
from itertools import takewhile
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from agentcli.config.addresses import cited, is_address
from agentcli.errors import UsageError

_PATH_FLAG = re.compile(r"--doc|--db|-[qy]*d")


class PathListCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            args = self._with_a_flag_for_each(args)
        return super().parse_args(ctx, args)

    def _with_a_flag_for_each(self, args: list[str]) -> list[str]:
        """`-d a.pdf b.pdf Why?` becomes `-d a.pdf -d b.pdf Why?`."""
        words = self._positional(args)
        flags: dict[int, str] = {}
        for place, arg in enumerate(args):
            if _PATH_FLAG.fullmatch(arg):
                following = range(place + 2, len(args))
                existing = takewhile(lambda at: at in words and _can_be_read(args[at]), following)
                flags |= dict.fromkeys(existing, "--db" if arg == "--db" else "--doc")

        if flags and any(param.param_type_name == "argument" for param in self.params):
            last = max(flags)
            if self._is_argument(args, last, words - flags.keys()):
                del flags[last]
                words = {last}
            else:
                words -= flags.keys()
            self._refuse_doubt(args, flags, words)

        return [part for place, arg in enumerate(args) for part in ([flags[place], arg] if place in flags else [arg])]

    def _positional(self, args: list[str]) -> set[int]:
        """The places of the arguments that are neither an option nor an option's value."""
        options = [param for param in self.params if param.param_type_name == "option"]
        with_value = {name for option in options if not getattr(option, "is_flag", False) for name in option.opts}
        places: set[int] = set()
        is_value = False
        for place, arg in enumerate(args):
            if is_value:
                is_value = False
            elif arg == "--":
                return places | set(range(place + 1, len(args)))
            elif arg.startswith("-"):
                is_value = arg in with_value or bool(_PATH_FLAG.fullmatch(arg))
            else:
                places.add(place)
        return places

    def _is_argument(self, args: list[str], last: int, others: set[int]) -> bool:
        """Whether the last of the names is the command's own argument, which happens to name a file."""
        name = Path(args[last])
        if self.name == "call":
            return _is_bare(args[last]) and all(place > last for place in others)
        if others:
            return False
        if self.name == "eval":
            return True
        if self.name == "resume":
            from agentcli.trace.file import is_trace

            return name.is_file() and is_trace(name)
        if self.name == "ask":  # its question may be piped
            return _is_bare(args[last]) and not any(arg.startswith("--questions") for arg in args)

        before = Path(args[last - 1])
        is_like_the_rest = name.parent == before.parent and (name.parent != Path() or name.suffix == before.suffix)
        return _is_bare(args[last]) or not is_like_the_rest

    def _refuse_doubt(self, args: list[str], flags: dict[int, str], words: set[int]) -> None:
        """In `-d docs tests fail`, `tests` may be a folder or the first word."""
        for place, flag in flags.items():
            runs_on = place + 1 in words and len(args[place + 1].split()) == 1
            if runs_on and (_is_bare(args[place]) or is_address(args[place])) and self.name in ("ask", "search"):
                kind = "an address" if is_address(args[place]) else "a file or folder here"
                raise UsageError(
                    f"'{cited(args[place])}' is {kind}, and may also be a word of the text after it. "
                    f"Write {flag} {cited(args[place])} to read it, or put the whole text in quotes"
                )


def _can_be_read(name: str) -> bool:
    return os.path.lexists(name) or (is_address(name) and len(name.split()) == 1)


def _is_bare(name: str) -> bool:
    """With no folder and no suffix, it looks like any word."""
    return Path(name).stem == name
