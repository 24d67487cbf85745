"""The connection to the store, and what is said when it fails."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from agentcli.errors import AgentError, UsageError, missing_extra
from agentcli.secrets import protect, redact

SCHEMA = "agentcli"
_OPTIONS = {
    "application_name": "agentcli",
    "connect_timeout": 5,
    # A connection whose network has gone ends within a minute.
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
    "tcp_user_timeout": 60_000,
}
_SETTINGS = {
    "enable_seqscan": "off",  # the planner cannot tell how rare a word is, and a scan would unpack every document
    "jit": "off",
    "hnsw.ef_search": "100",
    "hnsw.iterative_scan": "relaxed_order",  # go on until enough passages of this collection are found
    "idle_in_transaction_session_timeout": "0",  # a document is claimed while it is read and embedded
    "tcp_keepalives_idle": "60",  # so that the claim of a machine that has vanished ends
    "tcp_keepalives_interval": "10",
    "default_transaction_isolation": "read committed",
}
_MALFORMED = (
    "The store's URL is malformed: write it as postgresql://USER:PASSWORD@HOST/DATABASE, "
    "with %40 for an @, %2F for a / and %25 for a % in the password"
)
_TO_READ = f"GRANT USAGE ON SCHEMA {SCHEMA} TO USER; GRANT SELECT ON ALL TABLES IN SCHEMA {SCHEMA} TO USER"


class StoreError(AgentError):
    """The store as a whole failed. Unlike a DocumentError, it is no reason to go on with the next document."""


class Store:
    def __init__(self, url: str | None, writes: bool = False) -> None:
        if url is None:
            raise UsageError("A collection needs a store: add `store: postgresql://USER@HOST/DATABASE` to the config")
        try:
            import psycopg
        except ImportError as error:
            raise UsageError(missing_extra("A shared store", "postgres")) from error
        try:
            options = psycopg.conninfo.conninfo_to_dict(url)
        except (psycopg.Error, UnicodeError):
            raise UsageError(_MALFORMED) from None  # its message quotes the password
        if re.match(r"\w+://[^?]*[@/][^?]*@", url):  # the rest of the password would be taken for a host or database
            raise UsageError(_MALFORMED)
        protect(str(options.get("password", "")))
        self.label = f"The store at {redact(url.partition('?')[0])}"
        self._options: dict[str, Any] = _OPTIONS | options
        self._options["client_encoding"] = "utf8"
        self._writes, self._in_transaction = writes, False
        self._lock = threading.RLock()
        self._connection = self._connect()

    def rows(self, statement: str, values: Sequence[Any] | None = None) -> list[Any]:
        import psycopg

        with self._lock, self._explained():
            try:
                return self._rows(statement, values)
            except psycopg.OperationalError:
                if self._in_transaction or not self._connection.closed:
                    raise
            self._connection = self._connect()  # a long chat outlives a server's restart
            return self._rows(statement, values)

    def copy(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        with self._explained(), self._connection.cursor().copy(f"COPY {table} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._explained(), self._connection.transaction():
            self._in_transaction = True
            try:
                yield
            finally:
                self._in_transaction = False

    def close(self) -> None:
        self._connection.close()

    def _rows(self, statement: str, values: Sequence[Any] | None) -> list[Any]:
        cursor = self._connection.execute(statement, values)
        return list(cursor.fetchall()) if cursor.description else []

    def _connect(self) -> Any:
        import psycopg

        settings = _SETTINGS if self._writes else _SETTINGS | {"default_transaction_read_only": "on"}
        try:
            connection = psycopg.connect(autocommit=True, prepare_threshold=None, **self._options)
            connection.execute(
                "SELECT set_config(name, value, false) FROM unnest(%s::text[], %s::text[]) AS given (name, value)",
                (list(settings), list(settings.values())),
            )
            # Some hosts keep extensions in a schema of their own.
            connection.execute(
                "SELECT set_config('search_path', concat_ws(', ', %s::text, "
                "(SELECT extnamespace::regnamespace FROM pg_extension WHERE extname = 'vector'), 'public'), false)",
                (SCHEMA,),
            )
        except psycopg.Error as error:
            reason = _first_line(error).rpartition("failed: ")[2].removeprefix("FATAL: ")
            raise StoreError(
                f"{self.label} cannot be reached: {reason}. Check that the server is running, and `store` in the config"
            ) from None
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        import psycopg

        try:
            yield
        except (psycopg.errors.InsufficientPrivilege, psycopg.errors.ReadOnlySqlTransaction) as error:
            grant = _TO_READ.replace("USER", self._connection.info.user)
            advice = "Index with an account that may write there" if self._writes else f"Its owner can run: {grant}"
            raise StoreError(f"{self.label} refused: {_first_line(error)}. {advice}") from None
        except psycopg.Error as error:
            what = "was lost" if self._connection.closed else "failed"
            raise StoreError(f"{self.label} {what}: {_first_line(error)}") from None


def _first_line(error: Exception) -> str:
    return redact(" ".join(str(error).partition("\n")[0].split())).rstrip(".")
