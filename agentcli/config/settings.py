"""What a config may hold, and how a mistake in it is worded."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from agentcli.config.yamlfile import Place, YamlFile
from agentcli.errors import UsageError


def _word(value: Any) -> Any:
    if value is False:  # YAML reads a bare `off` as false
        return "off"
    return value.strip().lower() if isinstance(value, str) else value


def _web_address(value: str) -> str:
    if not value.lower().startswith(("http://", "https://")):
        raise ValueError("must start with http:// or https://")
    return value


def _store_address(value: str) -> str:
    scheme, separator, rest = value.strip().partition("://")
    if not separator or scheme.lower().partition("+")[0] not in ("postgresql", "postgres"):
        raise ValueError("write it as postgresql://USER:PASSWORD@HOST/DATABASE")
    return f"postgresql://{rest}"


def _judge_name(value: str) -> str:
    name = value.strip()
    return name.lower() if name.lower() in ("auto", "encoder") else name


Word = BeforeValidator(_word)
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)


class Price(Section):
    """Per million tokens."""

    input: float = Field(ge=0, description="For a million tokens of input")
    output: float = Field(ge=0, description="For a million tokens of output")
    cache_read: float | None = Field(None, ge=0, description="For input that the provider had cached. Unset: as input")
    cache_write: float | None = Field(None, ge=0, description="For input that it put in its cache. Unset: as input")


class ProfileSettings(Section):
    """What the model can do, where its provider or server does not say, or is wrong."""

    small: bool | None = Field(
        None,
        description="Whether code guides it. On Ollama and llama.cpp it then thinks only if reasoning_effort is set",
    )
    tool_calling: bool | None = Field(None, description="Whether it calls tools natively")
    schemas: bool | None = Field(
        None, description="Whether its server can enforce a JSON Schema. If not, the schema goes in the prompt"
    )
    grammars: bool | None = Field(None, description="Whether its server is llama.cpp, which also enforces patterns")
    context: int | None = Field(None, ge=256, description="The same as context_window")
    thinking: bool | None = Field(None, description="Whether it reasons before it replies")
    images: bool | None = Field(None, description="Whether it is shown pictures")


class ModelSettings(Section):
    name: str | None = Field(None, description="local, PROVIDER:NAME, hf:OWNER/REPO[/FILE.gguf] or a GGUF path")
    base_url: WebAddress | None = Field(None, description="The server's address")
    api_key_env: str | None = Field(
        None, description="The environment variable that holds the key. Unset: PROVIDER_API_KEY"
    )
    temperature: float | None = Field(
        0, ge=0, le=2, description="A reasoning model keeps its provider's temperature unless you set this"
    )
    context_window: int | None = Field(
        None, ge=256, description="The context in tokens. The oldest results are shortened to fit it"
    )
    max_reply_tokens: int | None = Field(None, ge=1, description="The longest reply, hidden reasoning included")
    timeout: float = Field(120, gt=0, description="Seconds to wait for a silent server")
    price: Price | None = Field(None, description="The model's prices, so that each run can show its cost")
    reasoning_effort: Annotated[str, Word] | None = Field(None, description="none, low, medium, high and so on")
    args: dict[str, Any] = Field(
        default_factory=dict,
        description="Arguments for the LangChain client. With openai: and ollama:, any others go into each request",
    )
    profile: ProfileSettings = Field(
        default_factory=ProfileSettings, description="Overrides what is known of the model"
    )

    @property
    def longest_reply(self) -> float:
        """Seconds after which even a reply that is still trickling in is given up."""
        return self.timeout * 10

    @field_validator("args")
    @classmethod
    def _body_is_a_mapping(cls, args: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(args.get("extra_body") or {}, dict):
            raise ValueError("extra_body should be a mapping")
        return args

    @field_validator("reasoning_effort")
    @classmethod
    def _off_is_none(cls, effort: str | None) -> str | None:
        return "none" if effort == "off" else effort


class RetrievalSettings(Section):
    k: int = Field(
        5, ge=1, le=100, description="Passages in a result. Unless you set it, a large model gets all that match well"
    )
    passage_chars: int = Field(
        1000, ge=100, le=2000, description="A passage's length. A Chinese, Japanese or Korean character counts as three"
    )
    compare: bool = Field(True, description="Add the tools that compare documents and follow a figure across them")
    rerank: bool = Field(True, description="Order the best passages again with a reranker")


class AgentSettings(Section):
    type: Annotated[str, Word] | None = Field(
        None,
        description="zero-shot, conversational, docstore, functions, router or plan. Unset: one that suits the model",
    )
    max_steps: int = Field(8, ge=1, description="The step limit. The model then gives its best answer so far")
    max_seconds: float | None = Field(None, gt=0, description="The time limit. The last useful result is then given")
    max_run_tokens: int | None = Field(None, ge=1, description="The token limit. The last useful result is then given")
    constraints: Annotated[Literal["auto", "tight", "loose"], Word] = Field("auto", description="auto, tight or loose")
    verify: Annotated[Literal["repair", "mark", "off"], Word] = Field("repair", description="repair, mark or off")
    judge: Annotated[str, AfterValidator(_judge_name)] = Field("auto", description="auto, encoder or a model's name")
    instructions: str = Field(
        "", description="Added to the model's prompt. They have no effect on an answer that code states"
    )


class Note(Section):
    text: str | None = Field(None, description="The note")
    file: str | None = Field(None, description="A text file with one note to a line")

    @model_validator(mode="after")
    def _one_of(self) -> "Note":
        if (self.text is None) == (self.file is None):
            raise ValueError("a note is a line of text or {file: PATH}")
        return self


class ConfigFile(Section):
    model: ModelSettings = Field(
        default_factory=ModelSettings, description="The model that answers: a name, or a mapping"
    )
    embeddings: ModelSettings = Field(
        default_factory=ModelSettings, description="local, PROVIDER:NAME, or a mapping like model's. Unset: local"
    )
    retrieval: RetrievalSettings = Field(default_factory=RetrievalSettings, description="How documents are searched")
    agent: AgentSettings = Field(
        default_factory=AgentSettings, description="How a question is answered: a type, or a mapping"
    )
    store: Annotated[str, AfterValidator(_store_address)] | None = Field(
        None, description="The PostgreSQL database that holds the collections, as a URL"
    )
    context: list[Note] = Field([], description="Notes for the model, each a line of text or a mapping")
    tools: list[dict[str, Any]] = Field([], description="The sources and other tools, each a type or a mapping")


@dataclass(frozen=True)
class ToolEntry:
    """One item of `tools`, not yet checked against its type's settings."""

    values: dict[str, Any]
    file: YamlFile | None = None
    place: Place = ()

    @property
    def folder(self) -> Path:
        return self.file.path.parent if self.file else Path.cwd()

    @property
    def kind(self) -> str:
        return str(self.values.get("type", "")).strip().lower()

    @property
    def has_documents(self) -> bool:
        return self.kind in ("document", "documents", "collection")


@dataclass(frozen=True)
class Config:
    """Everything a run needs, after files, environment and flags are merged."""

    model: ModelSettings = field(default_factory=ModelSettings)
    embeddings: ModelSettings = field(default_factory=ModelSettings)
    retrieval: RetrievalSettings = field(default_factory=RetrievalSettings)
    agent: AgentSettings = field(default_factory=AgentSettings)
    context: tuple[str, ...] = ()
    tools: tuple[ToolEntry, ...] = ()
    files: tuple[YamlFile, ...] = ()
    setup: dict[str, Any] = field(default_factory=dict)
    """The arguments that `load_config` was given, which a trace keeps so that its run can be resumed."""
    store: str | None = field(default=None, repr=False)
    outputs: tuple[Path, ...] = ()
    """The files that the run will write. They are not read, even if they lie among its documents."""
    watches_files: bool = True
    """Whether each question takes up the files as they then are. A run that asks at once has no need to."""

    def where(self, *place: str) -> str:
        """The file and line that set a value, to lead an error message; empty if no file did."""
        return next((f"{file.where(place)}: " for file in reversed(self.files) if place[:1] in file.lines), "")


S = TypeVar("S", bound=BaseModel)


def nearest(word: str, valid: Iterable[str]) -> str:
    choices = list(valid)
    close = get_close_matches(word, choices, n=1, cutoff=0.5)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices[:30])}"


def checked(model: type[S], values: dict[str, Any], file: YamlFile | None = None, place: Place = ()) -> S:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        problem = min(error.errors(), key=lambda item: item["type"] != "extra_forbidden")
        inner = problem["loc"]
        key = ".".join(part for part in inner if isinstance(part, str))
        if problem["type"] == "extra_forbidden":
            message = f"unknown key '{inner[-1]}': {nearest(str(inner[-1]), _keys(model, inner[:-1]))}"
        elif problem["type"] == "missing":
            message = f"'{key}' is missing"
        else:
            reason = "should be a mapping" if problem["type"] == "model_type" else problem["msg"]
            message = f"{key + ': ' if key else ''}{reason.removeprefix('Value error, ').removeprefix('Input ')}"
            if problem["type"] == "literal_error":
                message += f", not '{problem['input']}'"
        raise UsageError(f"{file.where(place + inner)}: {message}" if file else message) from error


def _keys(model: type[BaseModel], place: Place) -> list[str]:
    for key in (part for part in place if isinstance(part, str)):
        kind = model.model_fields[key].annotation
        model = next(item for item in (*get_args(kind), kind) if isinstance(item, type) and issubclass(item, BaseModel))
    return [info.alias or name for name, info in model.model_fields.items()]
