"""Writes docs/commands.md from the command line's help, and docs/settings.md from the config's and tools' models."""

import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from agentcli.cli.chat import COMMANDS
from agentcli.cli.main import app
from agentcli.cli.options import with_shared
from agentcli.config import settings
from agentcli.tools.base import ToolSettings
from agentcli.tools.calculator import CalculatorArguments
from agentcli.tools.documents.changes import ChangesArguments
from agentcli.tools.documents.collection import CollectionArguments
from agentcli.tools.documents.document import DocumentArguments
from agentcli.tools.documents.library import LibraryArguments
from agentcli.tools.registry import TOOL_TYPES, tool_module
from agentcli.tools.sql.tool import SqlArguments
from agentcli.tools.wikipedia.tool import WikipediaArguments

Entry = tuple[str, str]
"""A name as it is typed, and what it means."""

DOCS = Path(__file__).parents[1] / "docs"
GENERATED = "<!-- Written by scripts/make_reference.py. Change the words in the code, then run `make reference`. -->"
SECTIONS = {
    "The file": settings.ConfigFile,
    "model": settings.ModelSettings,
    "model.profile": settings.ProfileSettings,
    "model.price": settings.Price,
    "retrieval": settings.RetrievalSettings,
    "agent": settings.AgentSettings,
    "context": settings.Note,
}
ARGUMENTS = {
    "A document": DocumentArguments,
    "library": LibraryArguments,
    "changes": ChangesArguments,
    "A database or sheet": SqlArguments,
    "Wikipedia": WikipediaArguments,
    "The calculator": CalculatorArguments,
}


def listing(entries: Iterable[Entry]) -> str:
    return "\n".join(f"- `{name}`: {meaning}" for name, meaning in entries)


def in_a_sentence(names: Iterable[str]) -> str:
    *others, last = (f"`{name}`" for name in names)
    return f"{', '.join(others)} and {last}" if others else last


def page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join([GENERATED, f"# {title}", *filter(None, parts)]) + "\n"


def written(parameter: Any) -> str:
    """An option or argument as it is typed."""
    if parameter.param_type_name == "option":
        return f"{', '.join(sorted(parameter.opts, key=len))} {parameter.metavar or ''}".strip()
    name = (parameter.metavar or parameter.name.upper()).strip("[]")
    return name if parameter.required else f"[{name}]"


def entries_of(command: Any) -> list[Entry]:
    entries = []
    for parameter in command.params:
        if parameter.help and not parameter.hidden:
            default = f" Default: `{parameter.default}`." if parameter.default else ""
            entries.append((written(parameter), parameter.help + default))
    return entries


def shared_entries() -> list[Entry]:
    """The options of a command that has none of its own."""
    bare = typer.Typer(add_completion=False)
    bare.command("bare")(with_shared(lambda shared: None))
    return entries_of(typer.main.get_command(bare))


def command_parts(name: str, command: Any, own: list[Entry], common: list[Entry]) -> list[str]:
    """The options that are `common` to several commands are only named."""
    arguments = [written(parameter) for parameter in command.params if parameter.param_type_name == "argument"]
    summary = f"`{' '.join(['agentcli', name, *arguments])}`: {command.help}"
    if flags := [option.split(", ")[-1].split()[0] for option, meaning in own if (option, meaning) in common]:
        summary += f" It also takes {in_a_sentence(flags)}."
    return [f"## {name}", summary, listing(entry for entry in own if entry not in common)]


def commands_page() -> str:
    program: Any = typer.main.get_command(app)
    shared = shared_entries()

    own = {name: entries_of(command) for name, command in program.commands.items()}
    sharing = [name for name, entries in own.items() if shared[0] in entries]
    for name in sharing:
        own[name] = [entry for entry in own[name] if entry not in shared]

    uses = Counter(entry for entries in own.values() for entry in entries)
    common = [entry for entry, count in uses.items() if count > 2 and entry not in shared]

    parts = ["## Shared options", f"{in_a_sentence(sharing)} all take these:", listing(shared)]
    parts += ["Some commands also take these:", listing(common)]
    parts += ["These go before any command:", listing(entry for entry in entries_of(program) if entry not in shared)]
    for name, command in program.commands.items():
        parts += command_parts(name, command, own[name], common)
    parts += ["## In a chat", listing(COMMANDS.items())]
    return page("Commands", parts)


def meaning_of(field: FieldInfo) -> str:
    meaning = f"{field.description}."
    if field.is_required():
        return f"{meaning} Required."
    if field.default_factory or field.default in (None, "", []):
        return meaning
    return f"{meaning} Default: `{json.dumps(field.default)}`."


def fields_of(model: type[BaseModel], leave_out: Iterable[str] = ()) -> str:
    fields = model.model_fields.items()
    return listing((field.alias or name, meaning_of(field)) for name, field in fields if name not in leave_out)


def tool_parts() -> list[str]:
    kinds: dict[type[BaseModel], list[str]] = {}
    for kind in TOOL_TYPES:
        kinds.setdefault(tool_module(kind).Settings, []).append(kind)

    plain = in_a_sentence(kinds.pop(ToolSettings))
    parts = ["## tools", f"Each has a `type`, and takes these. {plain} take no others."]
    parts.append(fields_of(ToolSettings, ["type"]))
    for model, names in kinds.items():
        inherited = set(ToolSettings.model_fields) - set(model.__annotations__)
        parts += [f"### {' or '.join(names)}", fields_of(model, inherited)]
    return parts


def argument_parts() -> list[str]:
    parts = [
        "## Arguments of the tools",
        "A tool's input is a JSON object, or plain text for its first argument. "
        "A long result from documents ends with a number: pass it as `start` to go on.",
    ]
    for title, model in ARGUMENTS.items():
        parts += [f"### {title}", fields_of(model, ["start"])]

    own = fields_of(CollectionArguments, LibraryArguments.model_fields)
    return [*parts, "### A collection", "It takes the arguments of `library`, and these:", own]


def settings_page() -> str:
    parts = ["Every key of the YAML file. [Configuration](configuration.md) has an example."]
    for title, model in SECTIONS.items():
        parts += [f"## {title}", fields_of(model)]
    return page("Settings", [*parts, *tool_parts(), *argument_parts()])


def pages() -> dict[Path, str]:
    return {DOCS / "commands.md": commands_page(), DOCS / "settings.md": settings_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
