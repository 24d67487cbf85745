"""Wraps someone else's LangChain tool so that it validates its arguments and leaves evidence."""

import asyncio
import json
import re
from collections.abc import Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from pydantic import BaseModel, ValidationError

from agentcli.errors import ToolError
from agentcli.evidence.figures import read_figures
from agentcli.evidence.model import Evidence, ToolResult
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import split_identifier
from agentcli.tools.base import Tool
from agentcli.tools.context import ToolContext
from agentcli.tools.json_schema import arguments_of, describe_arguments, invites, typed_value, types_of
from agentcli.tools.outputs import output_text
from agentcli.trace.events import ToolInput

MAX_CHARACTERS = 12_000
_RESERVED = ("config", "run_manager")
_SETTING_SIZE = 100  # a whole number up to this in a search tool's input is a page size, not a fact


class Adapted(Tool):
    inner: BaseTool
    wait: Callable[[Coroutine[Any, Any, Any]], Any] = asyncio.run
    """How to run the tool if it is asynchronous."""

    @classmethod
    def of(cls, inner: BaseTool, **fields: Any) -> "Adapted":
        schema = convert_to_openai_tool(inner)["function"].get("parameters") or {}
        schema = {"type": "object", "properties": {}, **schema}
        description = squeeze(inner.description) or split_identifier(inner.name)
        return cls(
            name=inner.name, description=description, parameters=schema, inner=inner,
            return_direct=inner.return_direct, **fields,
        )  # fmt: skip

    def arguments(self, given: ToolInput) -> dict[str, Any]:
        named = given if isinstance(given, dict) else self._from_text(given.strip())
        problems = [f"'{name}' is missing" for name in self.parameters.get("required", ()) if name not in named]
        problems += [f"there is no argument '{name}'" for name in self._unlisted(named) if self._refuses(name, named)]
        schema = self.inner.tool_call_schema
        if not problems and isinstance(schema, type) and issubclass(schema, BaseModel) and self.inner.args_schema:
            try:
                valid = schema.model_validate(named).model_dump(mode="json", by_alias=True)
                named = {name: valid.get(name, value) for name, value in named.items()}
            except ValidationError as error:
                problems = [f"{'.'.join(map(str, item['loc']))}: {item['msg']}" for item in error.errors()]
        if problems:
            takes = "It takes no arguments"
            if arguments_of(self.parameters):
                listed = describe_arguments(self.parameters) or f"  - {self.argument} (string)"
                takes = f"It takes a JSON object with:\n{listed}"
            raise ToolError(f"Invalid input for {self.name}: {'; '.join(problems)}. {takes}")
        return named

    def _unlisted(self, named: dict[str, Any]) -> list[str]:
        listed = arguments_of(self.parameters)
        return [name for name in named if name not in listed and not invites(name, self.parameters)]

    def _refuses(self, unlisted: str, named: dict[str, Any]) -> bool:
        """A JSON Schema allows what it does not forbid. A slip for one of its own names would be ignored, though."""
        if not isinstance(self.inner.args_schema, dict) or self.parameters.get("additionalProperties") is False:
            return True
        return bool(get_close_matches(unlisted, arguments_of(self.parameters).keys() - named.keys(), cutoff=0.75))

    def _from_text(self, text: str) -> dict[str, Any]:
        properties = arguments_of(self.parameters)
        wanted = self.parameters.get("required") or list(properties)[:1]
        with suppress(ValueError, RecursionError):
            if isinstance(parsed := json.loads(text), dict):
                is_the_value = len(wanted) == 1 and "object" in types_of(properties[wanted[0]])
                return {wanted[0]: parsed} if is_the_value and not parsed.keys() & properties.keys() else parsed
        if not text or not wanted:
            return {}
        pairs = [part.strip().partition("=") for part in text.strip("()[]").split(",")]
        if all(sign and name.strip() in properties for name, sign, _ in pairs):
            return {name.strip(): typed_value(value, properties[name.strip()]) for name, _, value in pairs}
        values = [text] if len(wanted) == 1 else text.strip("()[]").split(",")
        if len(values) != len(wanted):
            return {}
        return {name: typed_value(value, properties[name]) for name, value in zip(wanted, values, strict=True)}

    def takes_prose(self, text: str) -> bool:
        return False

    def numbers_in(self, arguments: dict[str, Any]) -> str:
        figures = [
            figure for value in _leaves(arguments) for figure in read_figures(str(value), not isinstance(value, str))
        ]
        kept = [f for f in figures if self.checks_inputs or f.size > _SETTING_SIZE or f.number % 1]
        return " ; ".join(figure.text for figure in kept)

    def _execute(self, named: dict[str, Any], context: ToolContext) -> ToolResult:
        result = self._result(named)
        if unlisted := self._unlisted(named):
            return replace(
                result, notes=(f"{self.name} does not list {', '.join(unlisted)}, and may have ignored it.",)
            )
        return result

    def _result(self, named: dict[str, Any]) -> ToolResult:
        inner = _with_reserved_bound(self.inner, named)
        call = {"type": "tool_call", "id": "call", "name": inner.name, "args": named}
        only_async = getattr(inner, "coroutine", None) and not getattr(inner, "func", None)
        message = self.wait(inner.ainvoke(call)) if only_async else inner.invoke(call)
        text = output_text(message)
        if len(text) > MAX_CHARACTERS:
            text = f"{shorten(text, MAX_CHARACTERS)}\n[cut: the result has {len(text):,} characters]"
        if getattr(message, "status", "") == "error":
            raise ToolError(f"{self.name} failed: {text}")
        inputs = self.numbers_in(named)
        if inputs and re.fullmatch(r"-?\d+(?:\.\d+)?", text):
            given = ", ".join(f"{name}={_short(value)}" for name, value in named.items())
            working = f"{self.name}({given}) = {_short(text)}"
            return ToolResult(
                text, evidence=(Evidence("calculation", self.name, working, inputs=inputs),), statement=working
            )
        return ToolResult(text or "(no output)", evidence=(Evidence("tool", self.name, text, inputs=inputs),))


def _with_reserved_bound(tool: BaseTool, named: dict[str, Any]) -> BaseTool:
    """LangChain puts its own values under some names, so such arguments are given to the function beforehand."""
    reserved = {name: named[name] for name in _RESERVED if name in named}
    if not reserved or not isinstance(tool, StructuredTool):
        return tool

    if isinstance(tool.args_schema, type) and issubclass(tool.args_schema, BaseModel):
        typed = tool.args_schema.model_validate(named)
        reserved = {name: getattr(typed, name, value) for name, value in reserved.items()}
    functions = {"func": tool.func, "coroutine": tool.coroutine}
    return tool.model_copy(update={key: partial(given, **reserved) for key, given in functions.items() if given})


def _short(value: object) -> str:
    return str(value).removesuffix(".0")


def _leaves(value: Any) -> list[Any]:
    if isinstance(value, dict | list):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(item)]
    return [] if value is None or isinstance(value, bool) else [value]
