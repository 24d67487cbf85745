import stat
from pathlib import Path

import pytest
import yaml

from agentcli import load_config
from agentcli.documents.store import index_folder
from agentcli.tools.toolbox import Toolbox
from tests.documents.test_reading import encrypted
from tests.support import writers
from tests.support.writers import saved


def files(*names):
    for name in names:
        saved(name, f"This is about the {Path(name).stem} of the harbour.")


def read(cli, folder):
    return {row["doc"] for row in cli("index", "-d", folder, "--json").json}


def test_a_folder_follows_the_gitignore_files_in_and_above_it(cli):
    files(".git/HEAD", "docs/a.md", "docs/b.tmp.md", "docs/build/c.md", "docs/sub/d.tmp.md", "docs/sub/e.md")
    saved(".gitignore", "*.tmp.md\nbuild/\n!\n")
    saved("docs/sub/.gitignore", "!d.tmp.md\n/e.md\n")
    assert read(cli, "docs") == {"a.md", "d.tmp.md"}
    assert read(cli, "docs/build") == {"c.md"} and read(cli, "docs/*.tmp.md") == {"b.tmp.md"}


def test_one_warning_says_how_many_files_were_skipped_and_why(cli):
    files("docs/a.md", "docs/quay.mp3", "docs/sub/old.zip", "docs/fees.db", "docs/secrets.yaml", "docs/out/b.md")
    saved("docs/.gitignore", "out\n")
    (warning,) = [line for line in cli("index", "-d", "docs").err.splitlines() if "skipped" in line]
    assert "5 files were skipped: 2 of an unsupported type (quay.mp3, old.zip)" in warning
    assert "1 ignored by .gitignore" in warning
    skipped = Toolbox(load_config(docs=["docs"])).resources.library.skipped
    assert {file.doc for file in skipped} == {"quay.mp3", "sub/old.zip", "fees.db", "secrets.yaml"}


def test_a_folder_with_nothing_to_read_says_what_it_holds(cli):
    files("docs/quay.mp3")
    outcome = cli("index", "-d", "docs")
    assert outcome.code == 2 and "1 of an unsupported type (quay.mp3)" in outcome.err


@pytest.mark.parametrize(("count", "paths"), [(1, ["app/notes0.md"]), (20, ["app/**/*.md"])])
def test_init_lists_no_source_or_config_files(cli, count, paths):
    files("app/main.py", "package.json", "pyproject.toml", *(f"app/notes{n}.md" for n in range(count)))
    assert cli("init").code == 0
    assert [tool["path"] for tool in yaml.safe_load(Path("agentcli.yaml").read_text())["tools"][:-1]] == paths


def test_the_cache_is_private_and_its_catalogue_has_nothing_of_a_locked_file(cli, config, monkeypatch):
    saved(index_folder() / "catalogue.sqlite", "The safe holds the deeds, as the first release noted.")
    encrypted("sesame-1")
    monkeypatch.setenv("PDF_WORD", "sesame-1")
    name = config({"type": "document", "path": "locked.pdf", "password_env": "PDF_WORD"})
    assert [cli("index", "-c", name, "--json").json[0]["state"] for _ in range(2)] == ["read", "cached"]
    for path in index_folder().iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600 and b"deeds" not in path.read_bytes()


def test_what_an_earlier_reader_cached_is_read_again_without_a_word(cli, monkeypatch):
    files("a.md")
    with monkeypatch.context() as earlier:
        earlier.setattr("agentcli.documents.store.READER_VERSION", 6)
        cli("index", "-d", "a.md")
    outcome = cli("index", "-d", "a.md", "--json")
    assert outcome.json[0]["state"] == "read" and not outcome.err


def piped(monkeypatch, data):
    from agentcli.cli.piped import piped_document
    from agentcli.documents.formats import DocumentFile, read_document

    with saved("input", data).open() as stdin:
        monkeypatch.setattr("sys.stdin", stdin)
        return read_document(DocumentFile(piped_document(wait=True)))


def test_piped_text_may_be_longer_than_50_mb(monkeypatch):
    assert piped(monkeypatch, b"\n" * 60_000_000 + b"The end.").blocks[0].text == "The end."


@pytest.mark.parametrize("write", [writers.epub, writers.mail, lambda text: writers.odt(f"<text:p>{text}</text:p>")])
def test_a_piped_files_format_is_told_from_its_bytes(monkeypatch, write):
    assert [block.text for block in piped(monkeypatch, write("Dawn.").read_bytes()).blocks] == ["Dawn."]
