import json
import socket
from pathlib import Path

import pytest

from tests.support.files import ROOT, SHARED, needs_shared
from tests.support.servers import Failure

OTTER = "Otters are mammals. They swim. They eat fish. They play. They have dense fur. They sleep afloat."
OTTER += "\n\n== Diet ==\nSome eat crabs."


@pytest.fixture
def online(tool, wiki):
    wiki.pages = {
        "Otter": OTTER,
        "Outer": "Outer is a word.",
        "Crane": "Crane may refer to:",
        "Crane (bird)": "A bird.",
    }
    wiki.ambiguous = {"Crane"}
    return tool({"type": "wikipedia", "api_url": wiki.url, "contact": "kim@example.org"})


def test_search_gives_five_sentences_and_an_exact_title_beats_a_suggestion(online, wiki):
    wiki.suggestion = "outer"
    assert (
        online("Search[otter]").text
        == "Otter: Otters are mammals. They swim. They eat fish. They play. They have dense fur."
    )


def test_lookup_steps_through_the_open_article(online):
    assert "Search for one first" in online("Lookup[eat]").text
    online("Otter")
    assert [online("Lookup[eat]").text[-15:] for _ in range(2)] == [" They eat fish.", "Some eat crabs."]
    assert online("Lookup[eat]").status == "empty"


def test_a_disambiguation_page_lists_candidates(online):
    result = online("Search[Crane]")
    assert "disambiguation" in result.text and "Crane (bird)" in result.leads and not result.evidence


@pytest.mark.parametrize("status", [403, 429])
def test_a_refusal_that_is_not_json_reports_its_status(online, wiki, status):
    wiki.canned = [Failure(status, "<html>Go away</html>", {"Retry-After": 600})]
    assert f"HTTP {status}" in online("Otter").text and len(wiki.requests) == 1
    assert (
        wiki.headers[0]["User-Agent"].startswith("agentcli/") and "(kim@example.org)" in wiki.headers[0]["User-Agent"]
    )


def test_a_short_retry_after_is_honoured(online, wiki):
    page = {"query": {"pages": {"1": {"title": "Otter", "extract": OTTER}}}}
    wiki.canned = [Failure(429, "wait", {"Retry-After": 0.1}), Failure(200, page)]
    assert online("Otter").status == "ok"


def test_with_no_network_it_says_so(tool):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        result = tool({"type": "wikipedia", "api_url": f"http://127.0.0.1:{unused.getsockname()[1]}/api.php"})("Otter")
    assert result.status == "error" and "Cannot reach Wikipedia" in result.text


def test_offline_a_near_miss_gives_up_to_five_similar_titles(tool):
    result = tool({"type": "wikipedia", "path": str(ROOT / "data/articles.jsonl")})("Parthenom")
    assert result.leads[0] == "Parthenon" and len(result.leads) <= 5


def test_a_broken_articles_file_names_its_line(cli, config):
    Path("a.jsonl").write_text('{"title": "A", "text": "B."}\n{"title": 3}\n')
    assert "a.jsonl, line 2" in cli("tools", "-c", config({"type": "wikipedia", "path": "a.jsonl"})).err


@needs_shared
@pytest.mark.parametrize(
    ("recordings", "expected"),
    [
        (["page-extract"], "is a cultivar of lettuce"),
        (["page-missing", "search-hits"], "History of Python"),
        (["page-missing", "search-suggestion-only"], "hallelujah"),
        (["page-missing", "search-misspelt-unrelated-hit"], "butterfly"),
        (["page-disambiguation", "search-hits"], "disambiguation"),
        (["error-in-http-200"], "search-title-disabled"),
    ],
)
def test_it_reads_real_recorded_replies(online, wiki, recordings, expected):
    wiki.canned = [
        Failure(200, json.loads((SHARED / f"wikipedia-replies/{name}.json").read_text())["body"]) for name in recordings
    ]
    assert expected in online("Something").text
