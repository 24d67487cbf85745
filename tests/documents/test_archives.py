"""A small zipped file cannot take a large machine's memory."""

import zipfile
from pathlib import Path

import pytest

from agentcli.documents.formats import DocumentFile, read_document
from agentcli.errors import DocumentError


def zipped(name, parts):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for part, text in parts.items():
            archive.writestr(part, text)
    return Path(name)


@pytest.mark.parametrize("suffix", ["docx", "pptx", "odt", "odp", "epub", "xlsx"])
def test_a_file_that_expands_over_a_hundredfold_is_refused(cli, suffix):
    path = zipped(f"big.{suffix}", {"part.xml": "<p>a</p>" * 3_000_000})

    assert "100 times its size" in cli("tools", "--db" if suffix == "xlsx" else "-d", path).err


@pytest.mark.parametrize(
    ("body", "cause"),
    [("<p/>" * 4_100_000, "4,000,000 tags"), ("<s>" * 5000 + "</s>" * 5000, "nested too deeply")],
    ids=["many", "deep"],
)
def test_too_much_markup_is_refused_by_name(body, cause):
    path = zipped("t.odt", {"content.xml": f"<document><body>{body}</body></document>"})

    with pytest.raises(DocumentError, match=f"t.odt: .*{cause}"):
        read_document(DocumentFile(path))


def test_packed_json_that_is_nested_without_end_is_refused():
    Path("t.json").write_text("[" * 100_000)

    with pytest.raises(DocumentError, match="nested too deeply"):
        read_document(DocumentFile(Path("t.json")))


def test_a_chapter_that_is_listed_again_and_again_is_read_once():
    spine = '<itemref idref="a"/>' * 1000
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book.opf"/></container>',
        "book.opf": f'<package><manifest><item id="a" href="a.html"/></manifest><spine>{spine}</spine></package>',
        "a.html": "<p>Once.</p>",
    }

    assert [block.text for block in read_document(DocumentFile(zipped("t.epub", parts))).blocks] == ["Once."]
