"""The documents' search as a LangChain retriever."""

from langchain_core.callbacks import CallbackManagerForRetrieverRun
from langchain_core.documents import Document
from langchain_core.retrievers import BaseRetriever

from agentcli.documents.library import Library
from agentcli.documents.search import Hit, best_passages
from agentcli.question.query import Query


class PassageRetriever(BaseRetriever):
    library: Library
    k: int

    def _get_relevant_documents(self, query: str, *, run_manager: CallbackManagerForRetrieverRun) -> list[Document]:
        return [_as_document(hit) for hit in best_passages(self.library, Query(query), self.k).hits]


def _as_document(hit: Hit) -> Document:
    return Document(hit.passage.text, metadata={"doc": hit.index.name, "page": hit.passage.page})
