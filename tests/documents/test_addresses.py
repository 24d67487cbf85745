"""Documents at an http address. Every server here is on loopback, and the redirect rule gets made-up values."""

import gzip
import io
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

import openpyxl
import pytest
from httpx2 import URL
from PIL import Image

from agentcli import load_config
from agentcli.config.addresses import cited
from agentcli.documents.web import fetching
from agentcli.documents.web.downloads import download
from agentcli.documents.web.redirects import Zone, login_follows, refusal, zone_of
from agentcli.errors import DocumentError
from agentcli.storage import bundled_folder, cache_folder, traces_folder
from agentcli.tools.toolbox import Toolbox
from tests.support.servers import Reply, Server

PAGE = b"<html><body><h1>Fees</h1><p>Mooring costs 410 euros.</p><img src='/chart.png'><a href='/more'>More</a>"
HTML = {"Content-Type": "text/html"}


class Site(Server):
    """`pages` has a status, headers and a body for each path, or a function that writes the reply."""

    def __init__(self):
        super().__init__()
        self.pages, self.statuses = {"/fees": (200, HTML, PAGE)}, []

    def get(self, handler, query):
        path = urlsplit(handler.path).path
        self.requests.append(path)
        self.headers.append(handler.headers)
        page = self.pages.get(path, (404, {}, b""))
        if callable(page):
            return page(handler)
        status, headers, body = page
        if "ETag" in headers and handler.headers["If-None-Match"] == headers["ETag"]:
            status, body = 304, b""
        self.statuses.append(status)
        handler.send_response(status)
        for name, value in {"Content-Length": str(len(body)), **headers}.items():
            handler.send_header(name, value)
        handler.end_headers()
        return handler.wfile.write(body)


@pytest.fixture
def site():
    with Site() as server:
        yield server


def moved(target):
    return 302, {"Location": target}, b""


def picture():
    Image.new("RGB", (8, 8)).save(data := io.BytesIO(), "PNG")
    return data.getvalue()


def workbook():
    openpyxl.Workbook().save(data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("query", "shown"),
    [
        ("rlkey=x7k2m9q4w8e1r5t3y6u0i2o4p&dl=1", "rlkey=***&dl=1"),
        ("code=QwErTyUiOpAsDfGh_Jk==", "code=***"),
        ("share=3f2a9c1e-77b0-4d2e-9a41-0c5be81d66fa", "share=***"),
        ("file=annual-report-2024.pdf&q=Telecommunications&cik=000032019323000106", None),
    ],
)
def test_a_sharing_links_key_is_not_cited_whatever_its_name(query, shown):
    assert cited(f"http://127.0.0.1/a.pdf?{query}") == f"http://127.0.0.1/a.pdf?{shown or query}"


def test_an_answer_cites_the_address_and_no_secret_is_kept_or_shown(cli, config, model, site):
    model.script(Reply(calls=[("fees", {"query": "mooring", "view": True})]), "Mooring costs 410 euros [1].")
    address = site.address.replace("//", "//kim:hunter2@") + "/fees?year=2024&token=s3cr3tvalue#top"
    done = cli("ask", "--json", "-c", config(agent={"type": "functions"}), "-d", address, "What does mooring cost?")
    assert done.json["sources"][0]["doc"] == f"{site.address}/fees?year=2024&token=***"
    assert (
        site.requests == ["/fees"] and site.headers[0]["Authorization"] == f"Basic {b64encode(b'kim:hunter2').decode()}"
    )

    files = [*traces_folder().iterdir(), *(cache_folder() / "downloads").rglob("*")]
    seen = done.out + done.err + str(model.requests) + "".join(path.read_text() for path in files if path.is_file())
    assert "hunter2" not in seen and "s3cr3tvalue" not in seen
    assert "give this run's documents again" in cli("resume", "--at", "0").err


def test_a_memo_cites_a_page_and_a_sheet_by_their_addresses(cli, config, model, site):
    site.pages["/rents.csv"] = (200, {}, b"city,rent\nGraz,4\nLinz,9\n")
    model.script(
        Reply(calls=[("rents", {"query": "SELECT sum(rent) FROM rents"})]),
        Reply(calls=[("fees", {"query": "mooring"})]),
        "The rents come to 13 [1]. Mooring costs 410 euros [2].",
    )
    docs = ("-d", f"{site.address}/fees", "-d", f"{site.address}/rents.csv")
    assert cli("ask", "-c", config(agent={"type": "functions"}), *docs, "-o", "memo.md", "What does it cost?").code == 0
    memo = Path("memo.md").read_text().replace("\\", "")
    assert f"{site.address}/rents.csv" in memo and f"{site.address}/fees" in memo and "downloads" not in memo


@pytest.mark.parametrize("login", ["kim:hunter2", "hunter2", "kim:hun/ter2", "kim:hun#ter2"])
def test_an_error_shows_no_login(cli, site, login):
    done = cli("tools", "-d", site.address.replace("//", f"//{login}@") + "/gone.pdf")
    assert done.code and f"{site.address}/gone.pdf" in done.err and "ter2" not in done.err


def test_a_pdf_and_a_sheet_are_read_as_their_files_are(cli, site):
    report = next((bundled_folder() / "data").rglob("*.pdf"))
    site.pages["/get"] = (200, {"Content-Type": "application/octet-stream"}, report.read_bytes())
    site.pages["/rents.csv"] = (200, {"Content-Type": "text/plain"}, b"city,rent\nGraz,4\nLinz,9\n")
    with Toolbox(load_config(docs=[f"{site.address}/get", f"{site.address}/rents.csv"])) as toolbox:
        (piece, *_) = toolbox.find("get").call({"pages": "1"}).evidence
        assert (piece.doc, piece.page) == (f"{site.address}/get", 1)
        (row,) = toolbox.find("rents").call("SELECT sum(rent) AS total FROM rents").evidence
        assert (row.doc, row.text) == (f"{site.address}/rents.csv", "total: 13")
    found = cli("search", "--exact", "-d", f"{site.address}/fees", f"{site.address}/rents.csv", "-q", "Linz")
    assert f"{site.address}/rents.csv › rows 2–3" in found.out


@pytest.mark.parametrize(
    ("path", "headers", "body", "name"),
    [
        ("/", HTML, PAGE, "127.0.0.1.html"),
        ("/view.php", HTML, b"<p>Hello", "view.html"),
        ("/pdf/2401.01234", {"Content-Type": "application/pdf"}, b"%PDF-1.4", "2401.01234.pdf"),
        ("/notes.md", {"Content-Type": "text/plain"}, b"# Notes", "notes.md"),
        ("/logo", {}, picture(), "logo.png"),
        ("/export", {}, workbook(), "export.xlsx"),
        ("/export", {"Content-Type": "text/csv; charset=utf-8"}, b"a\n1\n", "export.csv"),
        ("/a.csv", {"Content-Type": "application/vnd.ms-excel"}, b"a,b\n1,2\n", "a.csv"),
        ("/get", {"Content-Disposition": 'attachment; filename="../../Q1 rents.csv"'}, b"a\n1\n", "Q1_rents.csv"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_kind_comes_from_the_reply_and_its_name(site, path, headers, body, name):
    site.pages[path] = (200, headers, body)
    fetched = download(site.address + path)
    assert fetched.path.name == name and fetched.path.parent.parent == cache_folder() / "downloads"


def test_a_page_in_place_of_the_file_is_said_and_the_replys_encoding_holds(cli, site):
    site.pages["/report.pdf"] = (200, {"Content-Type": "text/html; charset=koi8-r"}, "<p>Вход".encode("koi8-r"))
    done = cli("tools", "-d", f"{site.address}/report.pdf")
    assert "gave a web page, not a .pdf file" in " ".join(done.err.split()) and "Вход" in done.out


def test_a_copy_is_revalidated_listed_and_cleared(cli, site):
    site.pages["/fees"] = (200, HTML | {"ETag": '"1"'}, PAGE)
    first, second = download(f"{site.address}/fees"), download(f"{site.address}/fees")
    assert first == second and site.statuses == [200, 304]

    first.path.write_bytes(b"damaged")
    assert download(f"{site.address}/fees").path.read_bytes() == PAGE
    site.pages["/fees"] = (200, HTML | {"ETag": '"2"'}, b"<p>Mooring is free.")
    assert download(f"{site.address}/fees").path.read_bytes() == b"<p>Mooring is free."

    assert next(part for part in cli("cache", "--json").json if part["name"] == "downloads")["files"] == 2
    cli("cache", "clear")
    assert not first.path.exists()


def test_a_chat_fetches_once_and_goes_on_with_the_address(cli, config, model, site):
    Path("docs").mkdir()
    Path("docs/barn.md").write_text("The barn has a tin roof.")
    with Toolbox(load_config(docs=["docs", f"{site.address}/fees"])) as toolbox:
        Path("docs/mill.md").write_text("The mill has a slate roof.")
        assert toolbox.refresh() == ["New among the documents: mill.md."] and toolbox.find("fees")
    assert site.requests == ["/fees"]

    model.script("Hello.")
    name = config(agent={"type": "functions"})
    assert "fees" in cli("chat", "-c", name, stdin=f"/add {site.address}/fees\nHi\n").err
    assert f"{site.address}/fees" in cli("chat", "--resume", "last", stdin="/tools\n").err


def test_what_fails_is_said(site, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_BYTES", 1_000_000)
    site.pages |= {
        "/locked": (401, {}, b""),
        "/empty": (200, {}, b""),
        "/loop": moved("/loop"),
        "/file": moved("file:///nothing/here"),
        "/large": (200, {"Content-Length": "1000001"}, b"x"),
        "/bomb": (200, {"Content-Encoding": "gzip"}, gzip.compress(b"x" * 5_000_000)),
        "/short": (200, {"Content-Length": "100"}, b"x"),
    }
    reasons = {
        "/gone": "404 Not Found", "/locked": "needs a login", "/empty": "is empty", "/loop": "more than 5 times",
        "/file": "other than an http", "/large": "1 MB limit", "/bomb": "1 MB limit", "/short": "cut short",
    }  # fmt: skip
    for path, reason in reasons.items():
        with pytest.raises(DocumentError, match=f"Cannot fetch {site.address}{path}: .*{reason}"):
            download(site.address + path)
    assert site.requests.count("/loop") == 6 and not (cache_folder() / "downloads").exists()


def test_a_reply_that_trickles_in_is_given_up(site, monkeypatch):
    def trickle(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\nX-Slow: ")
        while not site.closed.wait(0.05):
            handler.wfile.write(b"x")

    site.pages["/slow"] = trickle
    monkeypatch.setattr(fetching, "MAX_SECONDS", 0.4)
    with pytest.raises(DocumentError, match=r"longer than the limit of 0\.4 s"):
        download(f"{site.address}/slow")


def test_the_login_follows_a_redirect_only_on_its_own_server(site):
    with Site() as other:
        site.pages |= {"/old": moved("/new"), "/new": moved(f"{other.address}/fees")}
        fetched = download(site.address.replace("//", "//kim:hunter2@") + "/old")
        assert fetched.address == f"{site.address}/old" and fetched.path.read_bytes() == PAGE
        assert [bool(headers["Authorization"]) for headers in site.headers] == [True, True]
        assert not other.headers[0]["Authorization"]


@pytest.mark.parametrize(
    ("target", "follows"),
    [
        ("https://a.example/b", True),
        ("http://a.example/b", False),
        ("https://b.a.example", False),
        ("https://a.example:444", False),
    ],
)
def test_where_a_login_may_go(target, follows):
    assert login_follows(URL("https://kim:pw@a.example/x"), URL(target)) == follows


@pytest.mark.parametrize(
    "ip",
    ["127.9.9.9", "::1", "0.0.0.0", "10.1.2.3", "192.168.7.7", "100.64.0.9", "169.254.7.7", "fe80::7%eth9", "fd00::7",
     "::ffff:10.1.2.3", "64:ff9b::a01:203", "2002:a01:203::"],
)  # fmt: skip
def test_a_public_address_may_not_redirect_inwards(ip):
    assert refusal(Zone.PUBLIC, [ip]) and refusal(Zone.PUBLIC, ["11.22.33.44", ip])
    assert not refusal(zone_of(ip), [ip]) and not refusal(zone_of(ip), ["11.22.33.44"])


def test_a_private_address_may_not_redirect_to_this_machine():
    assert refusal(Zone.PRIVATE, ["127.9.9.9"]) == "a private address may not redirect to a loopback one"


def test_a_found_config_fetches_nothing_until_it_is_trusted(cli, site):
    Path("agentcli.yaml").write_text(f"tools: [{{type: documents, path: ['{site.address.upper()}/fees']}}]")
    done = cli("tools")
    assert done.code == 2 and "wants to fetch" in done.err and not site.requests
    cli("trust")
    assert cli("tools").code == 0 and site.requests == ["/fees"]


def test_a_trace_from_elsewhere_fetches_nothing(cli, config, model, site):
    model.script("Hello.")
    cli(
        "chat",
        "-c",
        config(agent={"type": "functions"}),
        "-d",
        f"{site.address}/fees",
        "--trace",
        "t.jsonl",
        stdin="Hi\n",
    )
    Path("t.jsonl").write_text(Path("t.jsonl").read_text().replace("/fees", "/other"))
    done = cli("chat", "--resume", "t.jsonl")
    assert done.code == 2 and f"fetch {site.address}/other" in done.err and site.requests == ["/fees"]


def test_a_model_cannot_choose_an_address(agent, model, site):
    other = f"{site.address}/more"
    model.script(Reply(calls=[("fees", {"query": other}), ("use_unlisted_tool", {"tool": other, "input": "x"})]), "No.")
    agent({"type": "documents", "path": f"{site.address}/fees"}, type="functions").ask(f"Read {other}")
    assert site.requests == ["/fees"]


def test_another_scheme_is_refused(cli):
    assert "not an http or https address" in cli("tools", "-d", "file:///nothing/here.pdf").err
