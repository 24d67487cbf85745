"""The typed events that a run is made of. They are its only state."""

from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import GetPydanticSchema

from agentcli.evidence.model import ToolResult
from agentcli.evidence.receipts import CheckedClaim, CheckedFigure, Source

FORMAT = 1
Decider = Literal["model", "code", "user"]
Status = Literal["answered", "unverified", "not_found", "limit", "paused", "interrupted", "error"]
NoteKind = Literal[
    "context", "restated", "guidance", "tightened", "shortened", "warning", "summary", "cleared", "added", "resumed",
    "changed", "named", "advice", "setback",
]  # fmt: skip
ToolInput = str | dict[str, Any]
UNFINISHED: tuple[Status, ...] = ("paused", "interrupted", "error")
_ANY_TEXT = GetPydanticSchema(lambda _, schema_of: schema_of(str))


@dataclass(frozen=True)
class Header:
    format: int = FORMAT
    created: str = ""
    mode: Literal["ask", "chat"] = "ask"
    setup: dict[str, Any] = field(default_factory=dict)
    """The config and flags of the run, so that `resume` can build the same tools."""
    forked_from: str = ""


@dataclass(frozen=True)
class Question:
    id: str
    text: str
    agent: str = ""
    model: str = ""
    where: str = ""
    constraints: str = ""


@dataclass(frozen=True)
class Note:
    """Something that shapes the run without being a step."""

    kind: Annotated[NoteKind, _ANY_TEXT]
    """One that a later release has added is shown as a plain note."""
    text: str
    by: Decider = "code"
    turns: int = 0
    """For a summary: how many of the chat's first turns it replaces."""
    model: str = ""
    """For a resumed run: the model that takes over."""
    name: str = ""
    """For a chat that is named."""

    @property
    def is_warning(self) -> bool:
        """`advice` and a `setback`, which quotes an error that the run got past, are only for the one who asks."""
        return self.kind in ("warning", "changed", "advice", "setback")


@dataclass(frozen=True)
class Documents:
    """The content hash of each file that the run has read, by path."""

    digests: dict[str, str]
    at_hand: dict[str, str] | None = None
    """In a chat, whenever they differ from before: all its files, read or not, each with a mark of its version."""


@dataclass(frozen=True)
class Job:
    """What a small model took a request about documents to ask for."""

    kind: Literal["other", "which", "summary", "each", "changes", "series"] = "other"
    points: int = 0
    """The length of a summary."""
    bullets: bool = False
    doubt: str = ""
    """Why the model's choice may not be what was meant."""


@dataclass(frozen=True)
class PlanItem:
    tool: str
    input: ToolInput
    needs: tuple[int, ...] = ()
    job: Job | None = None


@dataclass(frozen=True)
class Plan:
    items: tuple[PlanItem, ...]
    by: Decider = "model"


@dataclass(frozen=True)
class Action:
    """A tool call that is decided on. A later action with the same id replaces it."""

    tool: str
    input: ToolInput
    thought: str = ""
    """Only ever the model's own words."""
    by: Decider = "model"
    reason: str = ""
    """Why code chose or changed it."""
    id: str = ""
    step: int = 0
    item: int = 0
    """The number of the plan item that it carries out."""
    call_id: str = ""
    """The model's own id for a native tool call."""
    job: Job | None = None
    reasoning: dict[str, Any] | None = None
    """On a step's first call: the model's reasoning state, which goes back to it unchanged with the results."""


@dataclass(frozen=True)
class Observation:
    action: str
    result: ToolResult
    by: Literal["tool", "code", "user"] = "tool"
    guard: Literal["", "repeat", "untraced", "declined", "invalid", "dropped"] = ""
    """Why the tool did not run."""


@dataclass(frozen=True)
class Retry:
    """A reply that was sent back: not a valid step, or an answer that failed the check."""

    kind: Literal["malformed", "unsupported"]
    reply: str
    problem: str


@dataclass(frozen=True)
class ModelCall:
    input_tokens: int
    output_tokens: int
    seconds: float
    cached_tokens: int = 0
    stored_tokens: int = 0
    """Those of the input that were written to the provider's cache, as `cached_tokens` were read from it."""
    model: str = ""


@dataclass(frozen=True)
class Usage:
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0.0
    cost: float | None = None
    unpriced_tokens: int | None = None
    """Those that the cost leaves out, because they went to another model than the priced one, such as a judge."""

    @property
    def json(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if value is not None}


@dataclass(frozen=True)
class Answer:
    """How a task ended, or for an unfinished status, why it stopped."""

    text: str
    status: Status
    thought: str = ""
    by: Decider = "model"
    sources: tuple[Source, ...] = ()
    figures: tuple[CheckedFigure, ...] = ()
    usage: Usage = field(default_factory=Usage)
    note: str = ""
    claims: tuple[CheckedClaim, ...] = ()
    read: tuple[Source, ...] = ()
    """The places that were read and support no claim."""
    draft: str = ""
    """A small model's own answer, where the text leads with passages because that is unconfirmed."""
    judge_failed: bool = False
    """The note of an `unverified` answer then ends with the failure's own words, which may name a server."""


Event = Header | Question | Note | Documents | Plan | Action | Observation | Retry | ModelCall | Answer


class Listener:
    """Follows a run. Only events are kept in the trace; drafts and activity are for the moment."""

    def event(self, event: Event) -> None:
        pass

    def draft(self, text: str) -> None:
        """The answer as far as the model has written it."""

    def activity(self, text: str) -> None:
        """What the run is busy with; empty when it no longer is."""
