"""Writes docs/commands.md from the command line's help, and docs/settings.md from the config's and tools' models."""

import json
from collections.abc import Iterable, Sequence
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
    "A collection": CollectionArguments,
    "A database or sheet": SqlArguments,
    "Wikipedia": WikipediaArguments,
    "The calculator": CalculatorArguments,
}


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |" for line in lines)


def page(title: str, parts: Iterable[str]) -> str:
    return "\n\n".join([GENERATED, f"# {title}", *parts]) + "\n"


def written(parameter: Any) -> str:
    """An option or argument as it is typed."""
    if parameter.param_type_name == "option":
        return f"{', '.join(sorted(parameter.opts, key=len))} {parameter.metavar or ''}".strip()
    name = (parameter.metavar or parameter.name.upper()).strip("[]")
    return name if parameter.required else f"[{name}]"


def parameter_row(parameter: Any) -> tuple[str, str]:
    default = f" Default: `{parameter.default}`." if parameter.default else ""
    return f"`{written(parameter)}`", f"{parameter.help or ''}{default}"


def shared_rows() -> list[tuple[str, str]]:
    """The options of a command that has none of its own."""
    bare = typer.Typer(add_completion=False)
    bare.command("bare")(with_shared(lambda shared: None))
    return [parameter_row(parameter) for parameter in typer.main.get_command(bare).params]


def command_parts(name: str, command: Any, shared: list[tuple[str, str]]) -> list[str]:
    parameters = [parameter for parameter in command.params if not parameter.hidden]
    usage = [written(parameter) for parameter in parameters if parameter.param_type_name == "argument"]
    rows = [parameter_row(parameter) for parameter in parameters if parameter.help]

    summary = f"`{' '.join(['agentcli', name, *usage])}`: {command.help}"
    if shared[0] in rows:
        summary += " It takes the [shared options](#shared-options)."
        rows = [row for row in rows if row not in shared]

    parts = [f"## {name}", summary]
    if rows:
        parts.append(table(["Takes", "Meaning"], rows))
    return parts


def commands_page() -> str:
    program: Any = typer.main.get_command(app)
    shared = shared_rows()

    parts = [table(["Before a command", "Meaning"], map(parameter_row, program.params))]
    parts += ["## Shared options", table(["Option", "Meaning"], shared)]
    for name, command in program.commands.items():
        parts += command_parts(name, command, shared)
    parts += ["## In a chat", table(["Type", "To"], ((f"`{name}`", text) for name, text in COMMANDS.items()))]
    return page("Commands", parts)


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "Required"
    if field.default_factory or field.default in (None, "", []):
        return ""
    return f"`{json.dumps(field.default)}`"


def fields_table(model: type[BaseModel], leave_out: Iterable[str] = ()) -> str:
    fields = {field.alias or name: field for name, field in model.model_fields.items() if name not in leave_out}
    rows = [(f"`{name}`", default_of(field), field.description or "") for name, field in fields.items()]
    return table(["Key", "Default", "Meaning"], rows)


def tool_parts() -> list[str]:
    kinds: dict[type[BaseModel], list[str]] = {}
    for kind in TOOL_TYPES:
        kinds.setdefault(tool_module(kind).Settings, []).append(kind)

    plain = " and ".join(f"`{kind}`" for kind in kinds.pop(ToolSettings))
    parts = ["## tools", f"Each has a `type`, and takes these. {plain} take no others."]
    parts.append(fields_table(ToolSettings, ["type"]))
    for model, names in kinds.items():
        inherited = set(ToolSettings.model_fields) - set(model.__annotations__)
        parts += [f"### {', '.join(names)}", fields_table(model, inherited)]
    return parts


def settings_page() -> str:
    parts = ["Every key of the YAML file. [Configuration](configuration.md) has an example."]
    for title, model in SECTIONS.items():
        parts += [f"## {title}", fields_table(model)]
    parts += tool_parts()

    parts += ["## Arguments of the tools", "A tool's input is a JSON object, or plain text for its first argument."]
    for title, model in ARGUMENTS.items():
        parts += [f"### {title}", fields_table(model)]
    return page("Settings", parts)


def pages() -> dict[Path, str]:
    return {DOCS / "commands.md": commands_page(), DOCS / "settings.md": settings_page()}


if __name__ == "__main__":
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
