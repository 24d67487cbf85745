"""The stock pipeline that ours is measured against: pypdf, 1,000-character chunks, MiniLM in fp32, FAISS."""

import json
from functools import cache
from pathlib import Path

import faiss
import numpy as np

from agentcli.models.catalogue import ENGLISH_EMBEDDER
from agentcli.models.encoders import Encoder, unit_length
from agentcli.models.hub import fetch
from agentcli.storage import atomic, cache_folder, digest


@cache
def encoder():
    return Encoder(fetch(ENGLISH_EMBEDDER, "onnx/model.onnx"), fetch(ENGLISH_EMBEDDER, "tokenizer.json"), 256)


def embed(texts):
    return unit_length(encoder().run(texts))


def build(path: Path):
    from langchain_text_splitters import RecursiveCharacterTextSplitter
    from pypdf import PdfReader

    splitter = RecursiveCharacterTextSplitter(chunk_size=1000, chunk_overlap=100)
    pages = enumerate(PdfReader(path).pages, 1)
    chunks = [(path.name, number, text) for number, page in pages for text in splitter.split_text(page.extract_text())]
    return chunks, embed([text for _, _, text in chunks])


def cached(path: Path):
    saved = cache_folder() / "benchmarks" / f"{digest(path)}.npz"
    if not saved.exists():
        chunks, vectors = build(path)
        with atomic(saved) as scratch, scratch.open("wb") as file:
            np.savez(file, chunks=np.frombuffer(json.dumps(chunks).encode(), np.uint8), vectors=vectors)
    with np.load(saved) as stored:
        return json.loads(stored["chunks"].tobytes()), stored["vectors"]


class StockIndex:
    def __init__(self, paths, load=cached):
        self.chunks, self.index = [], faiss.IndexFlatIP(384)
        for chunks, vectors in map(load, paths):
            self.chunks += chunks
            self.index.add(vectors)

    def search(self, question, k=5):
        """(document, page, text) of the nearest chunks."""
        return [self.chunks[number] for number in self.index.search(embed([question]), k)[1][0] if number >= 0]
