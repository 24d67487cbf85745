"""What a caller gets for a question."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, Source
from agentcli.trace.events import Status, Usage
from agentcli.trace.task import Step


@dataclass(frozen=True)
class Result:
    answer: str
    status: Status
    steps: tuple[Step, ...]
    sources: tuple[Source, ...]
    figures: tuple[CheckedFigure, ...]
    usage: Usage
    trace: Path
    json: dict[str, Any]
    """What `--json` prints."""
    claims: tuple[CheckedClaim, ...] = ()
