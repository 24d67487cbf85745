"""Embeds all of a store's passages again with another embedder, from the text that it holds.

The new vectors gather in a table of their own, so searches go on with the old ones and a stopped run loses nothing.
"""

from collections.abc import Iterator
from uuid import UUID

from agentcli.documents.index import Content, Indexer
from agentcli.documents.shared import columns, schema
from agentcli.documents.shared.connection import SCHEMA, Store, StoreError
from agentcli.documents.shared.filling import Outcome

_TABLE = """
CREATE TABLE IF NOT EXISTS rebuilt (
    document uuid, passage bigint, stamp text NOT NULL, embedder text NOT NULL, embedding halfvec NOT NULL,
    PRIMARY KEY (document, passage)
)
"""
_WAITING = """
SELECT document FROM documents WHERE NOT EXISTS (
    SELECT 1 FROM rebuilt WHERE rebuilt.document = documents.document AND rebuilt.stamp = documents.stamp
) ORDER BY collection, name
"""
_EXCHANGE = """
TRUNCATE passages;
DROP INDEX passages_embedding_idx;
ALTER TABLE passages ALTER embedding TYPE halfvec({dimensions});
INSERT INTO passages SELECT document, passage, collection, embedding FROM rebuilt JOIN documents USING (document);
CREATE INDEX ON passages USING hnsw (embedding halfvec_ip_ops);
DROP TABLE rebuilt;
ANALYZE passages (document, collection);
"""


def rebuild(store: Store, indexer: Indexer) -> Iterator[Outcome]:
    """Gives nothing if the store has this embedder's vectors already."""
    embedder = indexer.embedder
    dimensions = schema.dimensions_of(embedder)
    if schema.recorded(store) == (embedder.model, dimensions):
        return
    if not store.rows("SELECT pg_try_advisory_lock(hashtext(%s))", (f"{SCHEMA}.rebuilt",))[0][0]:
        raise StoreError(f"{store.label} is being rebuilt by another run: wait for that one")

    store.rows(_TABLE)
    store.rows("DELETE FROM rebuilt WHERE embedder <> %s OR vector_dims(embedding) <> %s", (embedder.model, dimensions))
    for (key,) in store.rows(_WAITING):
        with store.transaction():
            outcomes = _embed(store, indexer, key)
        yield from outcomes

    indexer.activity("Putting the new vectors in place")
    with store.transaction():
        store.rows("LOCK documents IN SHARE MODE")  # others may have added some in the meantime
        late = [outcome for (key,) in store.rows(_WAITING) for outcome in _embed(store, indexer, key)]
        store.rows(_EXCHANGE.format(dimensions=dimensions))
        store.rows("UPDATE about SET embedder = %s, dimensions = %s", (embedder.model, dimensions))
    yield from late


def _embed(store: Store, indexer: Indexer, key: UUID) -> list[Outcome]:
    """Nothing, if the document has been removed."""
    rows = store.rows(
        "SELECT collection, name, stamp, pages, passage_chars, content FROM documents WHERE document = %s", (key,)
    )
    if not rows:
        return []

    collection, name, stamp, pages, size, data = rows[0]
    meanings = Content(columns.unpacked(data), size).meanings
    vectors = dict(zip(map(columns.passage_key, meanings), indexer.embed(meanings, name), strict=True))
    model = indexer.embedder.model
    store.rows("DELETE FROM rebuilt WHERE document = %s", (key,))
    store.copy("rebuilt", [(key, own, stamp, model, columns.vector_text(vector)) for own, vector in vectors.items()])
    return [Outcome(f"{collection}/{name}", "updated", pages, len(meanings))]
