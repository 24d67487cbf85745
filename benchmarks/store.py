"""Measures the shared store: what it finds beside the local index, how a search grows with it, and its size.

python -m benchmarks.store DATA --store postgresql://USER:PASSWORD@HOST/postgres

It makes four databases named benchmark_* on that server and leaves them, so that a second run need not index again.

The estimates in docs/store.md rest on this run, with the English embedder, and client and server on one shared core:

- A page gave 5.3 passages, 2.9 kB of text and cells, and 2.7 kB of full-text index. A note gave 1.4 kB and 0.7 kB.
- A passage's vector takes 0.9 kB, and its indexes 1.25 kB. With 1,536 dimensions, expect up to four times that.
- Reading and embedding a page took 0.16 s, and would take an estimated 0.25 s with the default embedder. The server's
  work of adding each passage to HNSW is not counted.
- From 1,000 short documents to 10,000, a warm search went from 196 ms to 238 ms. The client's memory stayed at 342 MB.
- `copied` gives 1,000 notes 99 copies each. Finding a question's documents went from 44 ms to 137 ms by words, and
  from 53 ms to 91 ms by meaning. The tables grew from 4.8 MB to 393 MB, of which 123 MB index the vectors.
- A gold page of longdocs was in the top 5 for 60 of 62 questions with the document known, as in a local index, and
  for 50 among 10,000 short documents.
"""

import json
import random
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from agentcli import load_config
from agentcli.documents.library import Library
from agentcli.documents.search import best_passages
from agentcli.question.query import Query
from agentcli.text.sentences import sentences
from agentcli.tools.toolbox import Toolbox
from benchmarks.common import arguments, question_set, show, toolbox
from benchmarks.retrieval import gold_pages, top_pages
from benchmarks.timing import AGENTCLI, empty_home, measure, timed

NEEDLE = "The zeppelin hangar at Orvane has a copper roof."
ASKED = "What covers the airship shed?"  # it shares no word with the needle
# Each copy's vector lies between two real ones, so that HNSW has distinct points to tell apart.
COPIES = """
SET search_path = agentcli, public;
SET maintenance_work_mem = '1GB';
DROP INDEX passages_embedding_idx, words_lexemes_idx;
CREATE TEMPORARY TABLE real AS SELECT *, row_number() OVER (ORDER BY name) - 1 AS place FROM documents;
CREATE TEMPORARY TABLE copies AS
    SELECT encode(substr(sha256(format('["docs", "%s/%s"]', n, own.name)::bytea), 1, 16), 'hex')::uuid AS copy,
        n || '/' || own.name AS called, own.document, other.document AS partner
    FROM generate_series(1, 99) AS n CROSS JOIN real AS own JOIN real AS other ON other.place = (own.place + n) % 1000;
INSERT INTO documents SELECT copy, collection, called, digest, reader, loader, awaits_ocr, passage_chars, pages,
    passages, stamp, metadata, vocabulary, content, plain FROM copies JOIN real USING (document);
INSERT INTO words SELECT copy, part, covers, lexemes FROM copies JOIN words USING (document);
INSERT INTO passages SELECT copy, own.passage, own.collection, l2_normalize(own.embedding + other.embedding)
    FROM copies JOIN passages AS own USING (document) JOIN passages AS other ON other.document = partner
    ON CONFLICT DO NOTHING;
CREATE INDEX ON words USING gin (lexemes) WITH (fastupdate = off);
CREATE INDEX ON passages USING hnsw (embedding halfvec_ip_ops);
UPDATE collections SET documents = 100000;
ANALYZE;
"""


class Database:
    """One with a collection called `docs`."""

    def __init__(self, server, name, scratch):
        with psycopg.connect(server, autocommit=True) as connection:
            if not connection.execute("SELECT 1 FROM pg_database WHERE datname = %s", (name,)).fetchone():
                connection.execute(f"CREATE DATABASE {name}")
        self.url, self.config = f"{server.rpartition('/')[0]}/{name}", scratch / f"{name}.yaml"
        self.config.write_text(json.dumps({"store": self.url, "tools": [{"type": "collection", "name": "docs"}]}))

    def fill(self, *folders, home=None):
        flags = [flag for folder in folders for flag in ("-d", folder)]
        cost = measure(*AGENTCLI, "index", "-c", self.config, "--into", "docs", "--prune", "--json", *flags, home=home)
        states = Counter(row["state"] for row in json.loads(cost.output))
        print(f"Indexing {dict(states)}: {cost}, {cost.megabytes:.0f} MB", flush=True)

    def toolbox(self):
        return Toolbox(load_config(self.config))

    def show_size(self, label):
        with psycopg.connect(self.url) as connection:
            totals = "SELECT count(*), sum(pages), sum(passages) FROM agentcli.documents"
            documents, pages, passages = connection.execute(totals).fetchone()
            sizes = connection.execute(
                "SELECT relname, pg_table_size(relid), pg_indexes_size(relid) FROM pg_stat_user_tables "
                "WHERE relname IN ('documents', 'words', 'passages') ORDER BY relname"
            ).fetchall()
        parts = "; ".join(
            f"{name} {rows / 1e6:.1f} + {indexes / 1e6:.1f} MB of indexes" for name, rows, indexes in sizes
        )
        print(f"{label}: {documents:,} documents, {pages:,} pages, {passages:,} passages. {parts}", flush=True)


def short_documents(given, folder, count):
    """Each has a title and two sentences, drawn from Wikipedia's. A larger set starts with the smaller one."""
    articles = [json.loads(line) for line in (given.data / "hotpotqa/articles.jsonl").read_text().splitlines()]
    pool = [sentence for article in articles for sentence in sentences(article["text"]) if 40 < len(sentence) < 160]
    rng = random.Random(0)
    folder.mkdir(exist_ok=True)
    for number in range(count):
        text = NEEDLE if number == 7 else " ".join(rng.sample(pool, 2))
        title = "Site notes" if number == 7 else rng.choice(articles)["title"]
        (folder / f"note{number}.md").write_text(f"# {title}\n\n{text}\n")
    return folder


def recall(given, scratch):
    questions, folder = question_set(given, "longdocs")
    questions = [question for question in questions if gold_pages(question.sources)]

    def found(label, library):
        show(f"longdocs, {label}", (bool(top_pages(library, q.question) & gold_pages(q.sources)) for q in questions))

    def found_in_its_document(label, library):
        known = [(question, library.named([question.sources[0].doc])) for question in questions]
        outcomes = (bool(top_pages(Library(own), q.question) & gold_pages(q.sources)) for q, own in known)
        show(f"longdocs, {label}, document known", outcomes)

    local = toolbox(folder).resources.library
    for index in local.indexes:
        index.embed_all()
    found_in_its_document("gold page in the top 5: local index", local)
    found("the same: local index, all documents", local)
    database = Database(given.store, "benchmark_longdocs", scratch)
    database.fill(folder, home=empty_home(scratch, "indexer"))
    database.show_size("longdocs")
    with database.toolbox() as box:
        found_in_its_document("the same: collection", box.resources.library)
        found("the same: collection, all documents", box.resources.library)
    # So few documents need no shortlist. Among many, the database has to find them.
    crowded = Database(given.store, "benchmark_large", scratch)
    crowded.fill(short_documents(given, scratch / "large", 10_000), folder)
    with crowded.toolbox() as box:
        found("the same: collection, among 10,000 short documents", box.resources.library)


def scale(given, scratch):
    databases = []
    for name, count in (("small", 1000), ("large", 10_000)):
        databases.append(Database(given.store, f"benchmark_{name}", scratch))
        databases[-1].fill(short_documents(given, scratch / name, count))
        databases[-1].show_size("Short documents")
    asked = [ASKED, *(question.question for question in question_set(given, "hotpotqa")[0][:20])]
    # First, as a child process is charged with the memory of its parent.
    rounds = [[measure(*AGENTCLI, "search", "-c", d.config, question) for d in databases] for question in asked[:6]]
    compare("The search command", "s", [[run.seconds for run in runs] for runs in rounds])
    compare("Its peak memory", "MB", [[run.megabytes for run in runs] for runs in rounds])
    with databases[0].toolbox() as small, databases[1].toolbox() as large:
        warm_searches([small.resources.library, large.resources.library], asked, 1000)


def copied(given, scratch):
    """The database's own work at 100,000 documents: 1,000 that are indexed, and 99 copies of each."""
    database = Database(given.store, "benchmark_copied", scratch)
    database.fill(short_documents(given, scratch / "copied", 1000))
    asked = [ASKED, *(question.question for question in question_set(given, "hotpotqa")[0][:20])]
    time_the_database(database, asked)
    with psycopg.connect(database.url) as connection:
        print(f"Copying and building the indexes: {timed(lambda: connection.execute(COPIES)).seconds:.0f} s")
    time_the_database(database, asked)


def time_the_database(database, asked):
    database.show_size("Short documents")
    with database.toolbox() as box:
        library = box.resources.library
        by_words = [timed(partial(library.select, Query(question))).seconds for question in asked]
        by_meaning = [timed(partial(library.nearest, question)).seconds for question in asked]
        is_found = any(index.name.endswith("note7.md") for index in library.nearest(ASKED))
    print(f"By words {1000 * median(by_words):.0f} ms, by meaning {1000 * median(by_meaning):.0f} ms", flush=True)
    print(f"A question that shares no word with its document finds it: {is_found}", flush=True)


def files(given, scratch):
    """The same for a folder on this machine, which needs no store."""
    folders = [short_documents(given, scratch / f"notes-{count}", count) for count in (100, 10_000)]
    for folder in folders:
        print(f"Indexing {folder.name}: {measure(*AGENTCLI, 'index', '-q', '-d', folder)}", flush=True)
    asked = [ASKED, *(question.question for question in question_set(given, "hotpotqa")[0][:20])]
    rounds = [[measure(*AGENTCLI, "search", "-d", folder, question) for folder in folders] for question in asked[:3]]
    compare("The search command", "s", [[run.seconds for run in runs] for runs in rounds], 100)
    compare("Its peak memory", "MB", [[run.megabytes for run in runs] for runs in rounds], 100)
    warm_searches([toolbox(folder).resources.library for folder in folders], asked, 100)


def warm_searches(libraries, asked, few):
    rounds = [[timed_search(library, Query(question)) for library in libraries] for question in asked]
    print(f"A question that shares no word with its document finds it: {[NEEDLE in best for *_, best in rounds[0]]}")
    compare("Choosing the documents", "ms", [[1000 * run[0] for run in runs] for runs in rounds[1:]], few)
    compare("A warm search", "ms", [[1000 * run[1] for run in runs] for runs in rounds[1:]], few)


def timed_search(library, query):
    """Seconds until the documents are chosen, and until the passages are ranked, and the text of the best five."""
    started = time.perf_counter()
    library.select(query)
    chosen = time.perf_counter()
    hits = best_passages(library, query, 5).hits
    return chosen - started, time.perf_counter() - started, " ".join(hit.passage.text for hit in hits)


def compare(label, unit, pairs, few=1000):
    small, large = map(median, zip(*pairs, strict=True))
    print(
        f"{label}: {small:.1f} {unit} for {few:,} documents, {large:.1f} for 10,000; {large / small:.2f}x", flush=True
    )


def main():
    parts = {part.__name__: part for part in (scale, recall, copied, files)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--store", help="a PostgreSQL server with pgvector, as its superuser")
    given = parser.parse_args()
    if not given.store and list(given.only) != ["files"]:
        parser.error("give --store, or --only files")
    with tempfile.TemporaryDirectory() as scratch:
        for name in given.only:
            parts[name](given, Path(scratch))


if __name__ == "__main__":
    main()
