"""Embeddings by name: the local model, or any that LangChain knows."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from agentcli.config.settings import ModelSettings
from agentcli.errors import ModelError, UsageError
from agentcli.models.catalogue import EMBEDDER, ENGLISH_EMBEDDER
from agentcli.models.encoders import embed_english, embed_locally, unit_length
from agentcli.models.endpoint import NO_KEY, find_endpoint
from agentcli.models.failures import diagnose
from agentcli.models.weights import Floats
from agentcli.text.sentences import squeeze

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

LOCAL_MODELS = (EMBEDDER, ENGLISH_EMBEDDER)
# The multilingual model's cosines where the English one has 0 and 1: see benchmarks/languages.py.
_UNRELATED, _SAME = 0.69, 1.02


class Embedder:
    def __init__(self, settings: ModelSettings, local_model: str = EMBEDDER) -> None:
        self._settings = settings
        self.local = (settings.name or "local").lower() == "local"
        self._endpoint = find_endpoint(settings.model_copy(update={"name": settings.name or "local"}))
        if self._endpoint.embedded and not self.local:
            raise UsageError(f"embeddings: use local or PROVIDER:NAME, not {settings.name}")
        self.identity = local_model if self.local else f"{settings.name} {settings.base_url}"
        self.model = local_model if self.local else str(settings.name)
        """What the vectors depend on, wherever it is served."""
        self._last_question: tuple[str, Floats] | None = None

    def passages(self, texts: Sequence[str]) -> Floats:
        if not self.local:
            return self._remotely(list(texts), query=False)
        return embed_english(texts) if self.model == ENGLISH_EMBEDDER else embed_locally(texts)

    def nearness(self, cosine: float) -> float:
        """On one scale for all models: about 0 for unrelated texts, and 1 for the same."""
        return (cosine - _UNRELATED) / (_SAME - _UNRELATED) if self.model == EMBEDDER else cosine

    def for_vectors_of(self, model: str) -> "Embedder":
        """`local` also stands for an earlier release's local model, where vectors were made with that."""
        is_earlier = self.local and model in LOCAL_MODELS and model != self.model
        return Embedder(self._settings, model) if is_earlier else self

    def question(self, text: str) -> Floats:
        """One row, shaped for FAISS. A search asks for the same one for each document."""
        last = self._last_question
        if last is None or last[0] != text:
            vector = self.passages([text]) if self.local else self._remotely([text.strip() or "?"], query=True)
            last = self._last_question = text, vector
        return last[1]

    def _remotely(self, texts: list[str], query: bool) -> Floats:
        client = self._client
        try:
            return unit_length([client.embed_query(texts[0])] if query else client.embed_documents(texts))
        except Exception as error:
            raise ModelError(f"Embeddings: {diagnose(error, self._endpoint, []).error}") from error

    @cached_property
    def _client(self) -> "Embeddings":
        from langchain.embeddings import init_embeddings

        endpoint = self._endpoint
        options: dict[str, Any] = {"base_url": endpoint.base_url} if endpoint.base_url else {}
        compatible = endpoint.provider in ("openai", "ollama")
        if compatible:
            # With the length check on, LangChain sends token ids, which only OpenAI itself accepts.
            options |= {"check_embedding_ctx_length": False, "chunk_size": 128, "timeout": self._settings.timeout}
            options["api_key"] = endpoint.key or NO_KEY
        elif self._settings.api_key_env:
            options["api_key"] = endpoint.key
        options |= self._settings.args
        try:
            return init_embeddings(endpoint.model, provider="openai" if compatible else endpoint.provider, **options)
        except (ImportError, ValueError, TypeError) as error:
            raise UsageError(f"Cannot use the embeddings {endpoint.name}: {squeeze(str(error))}") from error
