"""The serve command."""

import os
import sys
from importlib.util import find_spec
from typing import TextIO

from agentcli.cli.options import Shared
from agentcli.errors import UsageError, missing_extra


def serve(shared: Shared) -> None:
    """Offer the tools, ask and extract to another assistant, over MCP on stdio."""
    if find_spec("mcp") is None:
        raise UsageError(missing_extra("serve", "mcp"))
    if shared.json:
        raise UsageError("serve writes only MCP messages to stdout: leave out --json")
    from agentcli.agents import mcp_server
    from agentcli.agents.offers import Offer, offers_of, without_confirmed
    from agentcli.render.safe import console
    from agentcli.render.terminal.view import RunView
    from agentcli.tools.context import Resources
    from agentcli.tools.toolbox import Toolbox

    config, left_out = without_confirmed(shared.load())
    view = RunView(console(stderr=True), None, shared.quiet)
    with _stdout_alone() as wire, Toolbox(config, Resources(config)) as toolbox:

        def current_offers() -> list[Offer]:
            for change in toolbox.refresh():
                view.line("Note", change)
            view.take_warnings(toolbox.resources.warnings)
            return offers_of(toolbox)

        if left_out:
            view.line("Warning", f"Left out, because nobody is here to confirm a call: {', '.join(left_out)}")
        offers = current_offers()
        if not shared.quiet:
            view.line("Serving", ", ".join(offer.name for offer in offers))
        if sys.stdin.isatty():
            view.line("Note", "An MCP client is meant to start this command, and talks to it on stdin. Ctrl-D ends it.")
        mcp_server.serve(current_offers, wire)


def _stdout_alone() -> TextIO:
    """Stdout, for the caller alone. Whatever else writes there, a tool's `print` or its child, goes to stderr."""
    wire = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace", newline="\n")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return wire
