"""The entry point: the list of commands, and the one place where a failure becomes a message and an exit status."""

import atexit
import gc
import os
import sys
from typing import Annotated

import typer

from agentcli.cli import (
    cache,
    configuring,
    doctor,
    evaluate,
    extracting,
    indexing,
    inspecting,
    running,
    serving,
    traces,
)
from agentcli.cli.options import with_shared
from agentcli.errors import AgentError, describe

app = typer.Typer(
    help="Answers questions from your documents, databases and Wikipedia, with a source for every figure.",
    no_args_is_help=True,
    rich_markup_mode=None,  # Rich's help formatter doubles the start-up time
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(with_shared(running.ask))
app.command()(with_shared(running.chat))
app.command()(with_shared(extracting.extract))
app.command()(with_shared(running.resume))
app.command()(traces.replay)
app.command()(traces.traces)
app.command()(with_shared(inspecting.search))
app.command()(with_shared(inspecting.tools))
app.command(context_settings={"ignore_unknown_options": True})(with_shared(inspecting.call))
app.command()(with_shared(indexing.index))
app.command()(with_shared(serving.serve))
app.command("eval")(with_shared(evaluate.evaluate))
app.command()(configuring.init)
app.command()(with_shared(doctor.doctor))
app.command()(configuring.trust)
app.command()(cache.cache)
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
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # a character that the locale lacks must not end the run
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if "--debug" not in sys.argv:
        import warnings

        warnings.simplefilter("ignore")


def run() -> None:
    # Importing LangChain makes millions of objects that live to the end. Looking for garbage among them, again and
    # again and once more on the way out, takes a large part of a short run.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="agentcli")
    except Exception as error:
        import traceback

        from agentcli.render.safe import escape_terminal

        expected = isinstance(error, AgentError | OSError)
        hint = "" if expected else " (run again with --debug for a traceback)"
        message = traceback.format_exc() if "--debug" in sys.argv else f"Error: {describe(error)}{hint}"
        print(escape_terminal(message), file=sys.stderr)
        sys.exit(error.exit_code if isinstance(error, AgentError) else 1)
