"""The options that the commands share."""

import functools
import inspect
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from agentcli.errors import AgentError, describe

if TYPE_CHECKING:
    from agentcli.config.settings import Config

AGENTS = ("zero-shot", "conversational", "docstore", "functions", "router", "plan")


def _option(*names: str, metavar: str | None = None, help: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=help, show_default=False, **more)


def _bundled_configs() -> list[str]:
    from agentcli.storage import bundled_folder

    bundled = [path.stem for path in (bundled_folder() / "configs").glob("*.yaml")]
    return bundled + [path.name for path in Path().glob("*.y*ml")]


Step = Annotated[bool, _option("--step", help="Pause before each action.")]
Yes = Annotated[bool, _option("--yes", "-y", help="Say yes to every tool that asks for confirmation.")]
TraceFile = Annotated[Path | None, _option("--trace", metavar="FILE", help="Write the trace here.")]
Output = Annotated[
    Path | None, _option("--output", "-o", metavar="FILE", help="Write the result here. The suffix gives the form.")
]


@dataclass
class Shared:
    config: Annotated[
        str | None,
        _option(
            "--config",
            "-c",
            metavar="FILE|NAME",
            help="A YAML config, or a bundled one: reports, stocks, wikipedia.",
            autocompletion=_bundled_configs,
        ),
    ] = None
    docs: Annotated[
        list[str] | None,
        _option("--doc", "-d", metavar="PATH", help="Documents, sheets, folders, globs or http(s) addresses."),
    ] = None
    dbs: Annotated[
        list[str] | None,
        _option("--db", metavar="URL|FILE", help="Databases, or files of rows: CSV, workbooks, JSON, Parquet."),
    ] = None
    agent: Annotated[
        str | None,
        _option("--agent", "-a", metavar="TYPE", help=f"{', '.join(AGENTS)}.", autocompletion=lambda: AGENTS),
    ] = None
    model: Annotated[
        str | None,
        _option(
            "--model",
            "-m",
            metavar="NAME",
            help="local, openai:NAME, ollama:NAME, PROVIDER:NAME, hf:REPO or a GGUF file.",
        ),
    ] = None
    base_url: Annotated[str | None, _option("--base-url", metavar="URL", help="An OpenAI-compatible server.")] = None
    max_steps: Annotated[int | None, _option("--max-steps", metavar="N", help="The step limit.", min=1)] = None
    constraints: Annotated[str | None, _option("--constraints", metavar="MODE", help="auto, tight or loose.")] = None
    verify: Annotated[str | None, _option("--verify", metavar="MODE", help="repair, mark or off.")] = None
    judge: Annotated[
        str | None, _option("--judge", metavar="NAME", help="Who checks the answer: auto, encoder or a model's name.")
    ] = None
    json: Annotated[bool, _option("--json", help="Print JSON.")] = False
    quiet: Annotated[bool, _option("--quiet", "-q", help="Print only the result and warnings.")] = False
    debug: Annotated[bool, _option("--debug", help="Show a traceback on failure.")] = False

    @property
    def given(self) -> dict[str, Any]:
        """The flags that were given, as arguments for `load_config`."""
        names = (field.name for field in fields(self) if field.name not in ("json", "quiet", "debug"))
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def load(self, saved: dict[str, Any] | None = None, **changes: Any) -> "Config":
        """The config for these flags, laid over the `saved` setup of an earlier run."""
        from agentcli.cli.prompts import ask_trust
        from agentcli.config.loading import load_config, setup_to_resume

        given = {name: value for name, value in (self.given | changes).items() if value}
        return load_config(**(setup_to_resume(saved, given) if saved else given), ask_trust=ask_trust)


def with_shared(command: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command the shared options, gathered into its first argument. Its own options of the same name win."""
    own = list(inspect.signature(command).parameters.values())[1:]
    shared = [p for p in inspect.signature(Shared).parameters.values() if p.name not in {mine.name for mine in own}]

    @functools.wraps(command)
    def gathered(**values: Any) -> Any:
        return command(Shared(**{parameter.name: values.pop(parameter.name) for parameter in shared}), **values)

    gathered.__signature__ = inspect.Signature([*own, *shared])  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *shared)}
    return gathered


class NotSaved(AgentError):
    """The result has been printed, so `--json` must not print a second object."""


@contextmanager
def after_the_result() -> Iterator[None]:
    try:
        yield
    except (AgentError, OSError) as error:
        raise NotSaved(describe(error)) from error


def exit_code(status: str) -> int:
    """3 is an answer that cannot be relied on, or none."""
    return {"answered": 0, "error": 1, "interrupted": 130}.get(status, 3)


def print_json(value: Any) -> None:
    from agentcli.trace.codec import printable

    print(json.dumps(printable(value)), flush=True)
