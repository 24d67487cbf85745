"""The doctor command."""

import typer

from agentcli.cli.options import Shared, print_json


def doctor(shared: Shared) -> None:
    """Check the config, model, key, documents, databases and Wikipedia."""
    from dataclasses import asdict

    from agentcli.agents.doctor import examine
    from agentcli.render.safe import console
    from agentcli.render.terminal.view import RunView

    view, findings = RunView(console(), None), []
    for finding in examine(shared.load):
        findings.append(finding)
        if not shared.json:
            view.line(
                {"ok": "OK", "warning": "Warning", "failed": "Failed"}[finding.state],
                f"{finding.subject}: {finding.detail}",
            )
    if shared.json:
        print_json([asdict(finding) for finding in findings])
    failed = [finding.subject for finding in findings if finding.state == "failed"]
    raise typer.Exit(2 if "config" in failed else int(bool(failed)))
