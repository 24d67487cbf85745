"""Starts real PostgreSQL, MariaDB and MediaWiki servers on loopback, each in a scratch folder."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "tiger-lily-9"
MEDIAWIKI = Path("/usr/share/mediawiki")
AS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0


def program(name, *folders):
    """The program's path. Without it the test skips, or fails where REQUIRE_SERVERS is set."""
    found = shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))
    return found or absent(name)


def absent(what):
    (pytest.fail if os.environ.get("REQUIRE_SERVERS") else pytest.skip)(f"{what} is not installed")


@contextmanager
def scratch(user=None):
    """A folder and a free port. Database servers refuse to run as root, so they get a user of their own."""
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        who = {"user": user} if user and AS_ROOT else {}
        if who:
            shutil.chown(folder, user)
        yield Path(folder), port, {"cwd": folder, **who}


@contextmanager
def running(command, ready, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        for _ in range(600):
            try:
                ready()
                break
            except Exception:
                assert process.poll() is None, f"{command[0]} stopped"
                time.sleep(0.1)
        yield
    finally:
        process.terminate()
        process.wait()


def quietly(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def postgresql():
    """Yields the superuser's URL, a function that runs a statement as it, and the server's folder."""
    import psycopg

    named = [os.environ["POSTGRES_BIN"]] if "POSTGRES_BIN" in os.environ else []
    tools = Path(program("initdb", *named, *Path("/usr/lib/postgresql").glob("*/bin"))).parent
    with scratch("nobody") as (folder, port, who):
        (folder / "password").write_text(PASSWORD)
        quietly(
            tools / "initdb", "-D", "db", "-U", "admin", "-A", "scram-sha-256", "--pwfile=password", "--no-sync", **who
        )
        url = f"postgresql://admin:{PASSWORD}@127.0.0.1:{port}/postgres"

        def execute(statement):
            with psycopg.connect(url, autocommit=True) as connection:
                cursor = connection.execute(statement)
                return cursor.fetchall() if cursor.description else None

        command = [tools / "postgres", "-D", "db", "-p", str(port), "-h", "127.0.0.1", "-k", folder, "-F"]
        with running(command, lambda: execute("SELECT 1"), **who):
            yield url, execute, folder


@contextmanager
def mariadb():
    import pymysql

    server, install = program("mariadbd", "/usr/sbin"), program("mariadb-install-db")
    with scratch("nobody") as (folder, port, who):
        quietly(install, "--no-defaults", f"--datadir={folder}/db", "--skip-test-db", **who)
        setup = f"CREATE DATABASE shop;\nGRANT ALL ON *.* TO admin@'127.0.0.1' IDENTIFIED BY '{PASSWORD}'"
        (folder / "setup.sql").write_text(f"{setup} WITH GRANT OPTION;\n")

        def execute(statement):
            login = {"host": "127.0.0.1", "port": port, "user": "admin", "password": PASSWORD, "database": "shop"}
            with pymysql.connect(**login, autocommit=True) as connection, connection.cursor() as cursor:
                cursor.execute(statement)
                return list(cursor.fetchall())

        command = [server, "--no-defaults", f"--datadir={folder}/db", f"--port={port}", "--bind-address=127.0.0.1"]
        command += [f"--socket={folder}/socket", f"--init-file={folder}/setup.sql", "--skip-name-resolve"]
        with running(command, lambda: execute("SELECT 1"), **who):
            yield f"mysql://admin:{PASSWORD}@127.0.0.1:{port}/shop", execute, folder


@contextmanager
def duckdb():
    """No server, but used like the two that are."""
    from duckdb import connect

    with scratch() as (folder, _, _):

        def execute(statement):
            with connect(folder / "shop.duckdb") as connection:
                return connection.execute(statement).fetchall()

        yield f"duckdb:///{folder}/shop.duckdb", execute, folder


@contextmanager
def mediawiki(pages):
    """Yields the API's URL of a wiki with these pages."""
    php = program("php")
    if not (MEDIAWIKI / "extensions/TextExtracts").is_dir():
        absent("MediaWiki with TextExtracts")
    with scratch() as (folder, port, _):
        settings = folder / "LocalSettings.php"
        environment = {"env": os.environ | {"MW_CONFIG_FILE": str(settings)}}
        quietly(
            php, MEDIAWIKI / "maintenance/install.php", "--dbtype=sqlite", f"--dbpath={folder}", f"--confpath={folder}",
            f"--server=http://127.0.0.1:{port}", "--scriptpath=", f"--pass={PASSWORD}", "--extensions=TextExtracts",
            "Test", "Admin", **environment,
        )  # fmt: skip
        with settings.open("a") as file:
            file.write("\n$wgPingback = false;\n$wgUseInstantCommons = false;\n$wgCacheDirectory = __DIR__;\n")
        for title, text in pages.items():
            quietly(php, MEDIAWIKI / "maintenance/edit.php", title, input=text, **environment)
        command = [php, "-S", f"127.0.0.1:{port}", "-t", MEDIAWIKI]
        with running(command, lambda: socket.create_connection(("127.0.0.1", port)).close(), **environment):
            yield f"http://127.0.0.1:{port}/api.php"
