"""Writes the encoders that are published only as safetensors as int8 ONNX graphs."""

from agentcli.models import catalogue
from agentcli.models.graphs import bert, deberta, modernbert

WRITERS = {
    catalogue.EMBEDDER: modernbert.write_embedder,
    catalogue.ENGLISH_RERANKER: bert.write_reranker,
    catalogue.RERANKER: bert.write_roberta_reranker,
    catalogue.ENTAILMENT: deberta.write_classifier,
    catalogue.SPAN_FINDER: bert.write_span_finder,
}
