"""The entry point: the list of commands, and the one place where a failure becomes a message and an exit status."""

import atexit
import gc
import io
import os
import sys
from itertools import takewhile
from typing import Annotated

import typer

from agentcli.cli import configuring, evaluate, extracting, indexing, inspecting, running, serving, traces
from agentcli.cli.options import NotSaved, print_json, with_shared
from agentcli.cli.path_lists import PathListCommand
from agentcli.errors import AgentError, describe

app = typer.Typer(
    help="Answers questions from your documents, databases and Wikipedia, with a source for every figure.",
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help formatter doubles the start-up time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command(cls=PathListCommand)(with_shared(running.ask))
app.command(cls=PathListCommand)(with_shared(running.chat))
app.command(cls=PathListCommand)(with_shared(extracting.extract))
app.command(cls=PathListCommand)(with_shared(running.resume))
app.command()(traces.replay)
app.command()(traces.traces)
app.command(cls=PathListCommand)(with_shared(inspecting.search))
app.command(cls=PathListCommand)(with_shared(inspecting.tools))
app.command(cls=PathListCommand, context_settings={"ignore_unknown_options": True})(with_shared(inspecting.call))
app.command(cls=PathListCommand)(with_shared(indexing.index))
app.command(cls=PathListCommand)(with_shared(serving.serve))
app.command("eval", cls=PathListCommand)(with_shared(evaluate.evaluate))
app.command()(configuring.init)
app.command(cls=PathListCommand)(with_shared(configuring.doctor))
app.command()(configuring.trust)
app.command()(configuring.cache)
app.command()(configuring.schema)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"agentcli {version('agentcli')}")
        raise typer.Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
    debug: Annotated[bool, typer.Option("--debug", help="Show a traceback on failure.")] = False,
) -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if "--debug" not in sys.argv:
        import warnings

        warnings.simplefilter("ignore")


def _use_utf8_in_pipes() -> None:
    """Windows would use its ANSI code page for a file or pipe. A terminal spells out a character that it lacks."""
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")


def _report_as_json(message: str) -> None:
    """A script that asked for JSON gets it however the command failed."""
    arguments = list(takewhile(lambda argument: argument != "--", sys.argv[1:]))
    if "--json" not in arguments:
        return

    from agentcli.secrets import redact
    from agentcli.trace.events import Answer, Question
    from agentcli.trace.task import Task, summary

    command = next((argument for argument in arguments if not argument.startswith("-")), "")
    if command in ("ask", "chat", "resume"):
        print_json(summary(Task(Question("", ""), [Answer("", "error", note=redact(message))]), None))
    else:
        print_json({"status": "error", "error": redact(message)})


def run() -> None:
    # Importing LangChain makes millions of objects that live to the end. Looking for garbage among them, again and
    # again and once more on the way out, takes a large part of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    _use_utf8_in_pipes()
    try:
        app(prog_name="agentcli")
    except SystemExit as ending:
        # Typer shows a mistake in the arguments itself, and exits while it handles the error.
        if message_of := getattr(ending.__context__, "format_message", None):
            _report_as_json(message_of())
        raise
    except Exception as error:
        import traceback

        from agentcli.render.safe import escape_terminal

        expected = isinstance(error, AgentError | OSError)
        hint = "" if expected else " (run again with --debug for a traceback)"
        message = traceback.format_exc() if "--debug" in sys.argv else f"Error: {describe(error)}{hint}"
        print(escape_terminal(message), file=sys.stderr)
        if not isinstance(error, NotSaved):
            _report_as_json(describe(error))
        sys.exit(error.exit_code if isinstance(error, AgentError) else 1)
