"""The store's tables: making them, and checking that they are the ones that this version and embedder can use.

They are laid out for Citus, which has not been tried. `about` and `collections` stay on the coordinator. Run

    SELECT create_distributed_table('agentcli.documents', 'document');

and the same for `words`, `passages` and `problems`, each with `colocate_with => 'agentcli.documents'`. agentcli sets
`hnsw.iterative_scan = relaxed_order` and `enable_seqscan = off` only for its own connection, so set them for the
accounts on each worker too. HNSW is quick only while it fits in memory: a million reports of 24 pages would need one
server with 256 GB, or eight workers with 32 GB each.
"""

from dataclasses import replace

from agentcli.documents.index import Indexer
from agentcli.documents.shared.connection import SCHEMA, Store, StoreError
from agentcli.models.embeddings import LOCAL_MODELS, Embedder

VERSION = 1  # raise it whenever a table, or what a column holds, changes
_OLDEST_PGVECTOR = (0, 8)
_MOST_DIMENSIONS = 4000  # that HNSW can index
# All that grows has `document` first in its key, and is joined on nothing else, so Citus can distribute it by that.
_TABLES = """
CREATE TABLE about (version integer NOT NULL, embedder text NOT NULL, dimensions integer NOT NULL);
CREATE TABLE collections (name text PRIMARY KEY, documents bigint NOT NULL, revision bigint NOT NULL);
CREATE TABLE documents (
    document uuid PRIMARY KEY, collection text NOT NULL, name text COLLATE "C" NOT NULL, digest text NOT NULL,
    reader integer NOT NULL, loader text, awaits_ocr boolean NOT NULL, passage_chars integer NOT NULL,
    pages integer NOT NULL, passages integer NOT NULL,
    stamp text NOT NULL, metadata text NOT NULL, vocabulary bytea NOT NULL, content bytea NOT NULL, plain text NOT NULL
);
CREATE INDEX ON documents (collection, name);
CREATE INDEX ON documents (digest);
CREATE TABLE words (
    document uuid REFERENCES documents ON DELETE CASCADE, part integer, covers integer NOT NULL,
    lexemes tsvector NOT NULL, PRIMARY KEY (document, part)
);
CREATE INDEX ON words USING gin (lexemes) WITH (fastupdate = off);
CREATE TABLE passages (
    document uuid REFERENCES documents ON DELETE CASCADE, passage bigint, collection text NOT NULL,
    embedding halfvec({dimensions}) NOT NULL, PRIMARY KEY (document, passage)
);
CREATE INDEX ON passages (collection);
CREATE INDEX ON passages USING hnsw (embedding halfvec_ip_ops);
CREATE TABLE problems (
    document uuid PRIMARY KEY, collection text NOT NULL, name text COLLATE "C" NOT NULL, skipped boolean NOT NULL,
    reason text NOT NULL
);
CREATE INDEX ON problems (collection, skipped, name);
"""


def recorded(store: Store) -> tuple[str, int]:
    """The embedder that the vectors were made with, and their size. Raises unless this version can use the store."""
    if not _exists(store):
        _check_extension(store)
        raise StoreError(f"{store.label} has no collections yet: fill one with `agentcli index --into NAME -d FOLDER`")
    ((version,),) = store.rows(f"SELECT version FROM {SCHEMA}.about")
    if version != VERSION:
        advice = "upgrade agentcli" if version > VERSION else "index the documents into a new database"
        raise StoreError(f"{store.label} has schema version {version}, and this agentcli needs {VERSION}: {advice}")
    ((model, dimensions),) = store.rows("SELECT embedder, dimensions FROM about")
    return model, int(dimensions)


def indexer_for(store: Store, indexer: Indexer) -> Indexer:
    """One with the store's embedder. Raises if this run is set to another."""
    model, _ = recorded(store)
    embedder = indexer.embedder.for_vectors_of(model)
    if model != embedder.model:
        raise StoreError(
            f"{store.label} was indexed with the embedder {model}, and this run has {embedder.model}: "
            f"set `embeddings: {'local' if model in LOCAL_MODELS else model}` in the config, "
            "or have its owner run `agentcli index --rebuild`"
        )
    return indexer if embedder is indexer.embedder else replace(indexer, embedder=embedder)


def check_vector(store: Store, embedder: Embedder, size: int) -> None:
    """Raises unless such a vector can be set beside those that the store has now."""
    ((model, dimensions),) = store.rows("SELECT embedder, dimensions FROM about")
    if model != embedder.model:
        raise StoreError(f"{store.label} has been rebuilt with the embedder {model} since this run began: start again")
    if dimensions != size:
        raise StoreError(
            f"{store.label} has vectors of {dimensions} dimensions, and the embedder {model} now gives {size}: "
            "set `embeddings` as it was for indexing"
        )


def dimensions_of(embedder: Embedder) -> int:
    dimensions = int(embedder.question("size").shape[1])
    if dimensions > _MOST_DIMENSIONS:
        raise StoreError(f"{embedder.model} gives {dimensions} dimensions, and pgvector indexes {_MOST_DIMENSIONS}")
    return dimensions


def create(store: Store, embedder: Embedder) -> None:
    """Makes the tables unless they are there. Of several machines that start at once, one does."""
    if _exists(store):
        return
    dimensions = dimensions_of(embedder)
    with store.transaction():
        store.rows("SELECT pg_advisory_xact_lock(hashtext(%s))", (SCHEMA,))
        if _exists(store):
            return
        if not _check_extension(store):
            try:
                store.rows("CREATE EXTENSION vector SCHEMA public")
            except StoreError as error:
                raise StoreError(
                    f"{store.label} lacks the pgvector extension, and this account cannot add it: "
                    "have a superuser run CREATE EXTENSION vector in that database"
                ) from error
        if not store.rows("SELECT 1 FROM pg_namespace WHERE nspname = %s", (SCHEMA,)):
            store.rows(f"CREATE SCHEMA {SCHEMA}")
        store.rows(_TABLES.format(dimensions=dimensions))
        store.rows("INSERT INTO about VALUES (%s, %s, %s)", (VERSION, embedder.model, dimensions))


def _exists(store: Store) -> bool:
    return bool(store.rows("SELECT 1 FROM pg_tables WHERE schemaname = %s AND tablename = 'about'", (SCHEMA,)))


def _check_extension(store: Store) -> bool:
    """Raises if the server has no pgvector that is new enough. Says whether this database has it already."""
    found = store.rows("SELECT installed_version, default_version FROM pg_available_extensions WHERE name = 'vector'")
    needed = ".".join(map(str, _OLDEST_PGVECTOR))
    if not found:
        raise StoreError(f"{store.label} lacks the pgvector extension: install {needed} or newer on that server")
    installed, default = found[0]
    version = installed or default
    if tuple(map(int, version.split(".")[:2])) < _OLDEST_PGVECTOR:
        raise StoreError(
            f"{store.label} has pgvector {version}: install {needed} or newer, and run ALTER EXTENSION vector UPDATE"
        )
    return bool(installed)
