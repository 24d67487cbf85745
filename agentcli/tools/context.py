"""What tools are built from, and what each call is given."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from agentcli.config.addresses import cited
from agentcli.config.settings import Config
from agentcli.documents.index import Indexer
from agentcli.documents.library import Library
from agentcli.documents.sheets import Sheets
from agentcli.evidence.observation import Numbering
from agentcli.models.chat import Model
from agentcli.models.embeddings import Embedder
from agentcli.models.pictures import PICTURE_TOKENS

if TYPE_CHECKING:
    from agentcli.documents.web.downloads import Download

LOOSE_TOKENS = 3800
TIGHT_TOKENS = 1200
LOOSE_OVERVIEW_TOKENS = 16_000
TIGHT_OVERVIEW_TOKENS = 1800
LOOSE_PICTURES = 6


@dataclass(frozen=True)
class ToolContext:
    """All that one call may know of the run that makes it."""

    config: Config
    get_model: Callable[[], Model]
    """Most calls need no model, and so no key."""
    numbering: Numbering
    tight: bool = False
    observation_tokens: int = LOOSE_TOKENS
    activity: Callable[[str], None] = lambda text: None
    overview_tokens: int = LOOSE_OVERVIEW_TOKENS
    """The room for a result that must cover a whole file or folder."""
    pictures: int = LOOSE_PICTURES
    """How many a result may hold. None at all for a model that takes no images."""
    in_view: frozenset[str] | None = None
    """The pictures that the run has shown. None outside a run, where a picture comes only if it is asked for."""


@dataclass
class Resources:
    """What the tools of one toolbox are built from and share."""

    config: Config
    activity: Callable[[str], None] = lambda text: None
    warnings: list[str] = field(default_factory=list)
    library: Library = field(default_factory=Library)
    """The documents, without the sheets."""
    sheets: Sheets = field(default_factory=Sheets)
    purpose: Literal["ask", "search", "extract"] = "ask"
    """`search` and `extract` run no queries, so a sheet is a document to them."""
    closing: ExitStack = field(default_factory=ExitStack)
    _downloads: dict[str, "Download"] = field(default_factory=dict, repr=False)
    _numbering: Numbering = field(default_factory=Numbering)

    @cached_property
    def model(self) -> Model:
        return Model(self.config.model)

    @cached_property
    def indexer(self) -> Indexer:
        return Indexer(self.config.retrieval, Embedder(self.config.embeddings), lambda text: self.activity(text))

    def download(self, address: str) -> "Download":
        """Once in a run, however often its tools are built again."""
        from agentcli.documents.web.downloads import download

        if address not in self._downloads or not self._downloads[address].path.exists():
            self.activity(f"Fetching {cited(address)}")
            self._downloads[address] = download(address)
        return self._downloads[address]

    def paths(self) -> set[Path]:
        """Those of the documents and sheets on this machine."""
        return self.library.paths() | self.sheets.files.keys()

    def library_with_sheets(self) -> Library:
        """The first call reads the sheets' rows."""
        return self.sheets.joined_with(self.library, self.indexer) if self.sheets.files else self.library

    def context(
        self, tight: bool = False, model: Model | None = None, numbering: Numbering | None = None
    ) -> ToolContext:
        """A runner gives its model and numbers the evidence itself. Other callers get numbers that never repeat."""
        tokens = TIGHT_TOKENS if tight else LOOSE_TOKENS
        overview = TIGHT_OVERVIEW_TOKENS if tight else LOOSE_OVERVIEW_TOKENS
        return ToolContext(
            self.config,
            lambda: model or self.model,
            numbering or self._numbering,
            tight,
            min(tokens, model.prompt_budget // 3) if model else tokens,
            self.activity,
            min(overview, model.prompt_budget * 3 // 5) if model else overview,
            _room_for_pictures(model, tight) if model else LOOSE_PICTURES,
        )


def _room_for_pictures(model: Model, tight: bool) -> int:
    if not model.profile.images:
        return 0
    return 1 if tight else max(min(model.prompt_budget // 2 // PICTURE_TOKENS, LOOSE_PICTURES), 1)
