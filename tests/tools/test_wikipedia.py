import json
import os
import socket
from pathlib import Path
from types import SimpleNamespace

import pytest

from agentcli import Listener
from tests.support.files import ROOT, SHARED, needs_shared
from tests.support.servers import Failure, act, final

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


def page(text, **more):
    return Failure(200, {"query": {"pages": {"1": {"title": "Otter", "extract": text}}, **more}})


def test_a_rate_limit_is_waited_out_with_a_status_line(agent, model, wiki, monkeypatch):
    waits, lines, listener = [], [], Listener()
    monkeypatch.setattr("agentcli.tools.wikipedia.mediawiki.time", SimpleNamespace(sleep=waits.append))
    listener.activity = lines.append
    wiki.canned = [
        Failure(429, "wait", {"Retry-After": 39}),
        Failure(200, {"error": {"code": "ratelimited"}}),
        page(OTTER),
    ]
    model.script(act("wikipedia", "Otter"), final("Otters are mammals."))
    result = agent({"type": "wikipedia", "api_url": wiki.url}, type="zero-shot", listener=listener).ask(
        "What are otters?"
    )
    assert result.steps[0].result.status == "ok" and waits == [39, 4]
    assert "Wikipedia has a rate limit: waiting 39 s" in lines


def test_an_article_is_fetched_once_until_its_copy_is_old_or_damaged(online, tool, wiki):
    entry = {"type": "wikipedia", "api_url": wiki.url}
    assert online("otter").text == tool(entry)("Otter").text and len(wiki.requests) == 1
    (copy,) = Path(os.environ["AGENTCLI_HOME"]).glob("cache/articles/*")
    wiki.pages["Otter"] = "Otters have changed."
    os.utime(copy, (0, 0))
    assert online("Otter").text == "Otter: Otters have changed."
    copy.write_text("{")
    assert online("Otter").status == tool(entry | {"cache_hours": 0})("Otter").status == "ok"
    assert len(wiki.requests) == 4


SECTIONS = (
    OTTER + "\n=== In winter ===\nThey hunt under ice.\n\n== Species ==\n\n== Range ==\nTheir diet varies by coast."
)


def test_a_redirect_leads_to_its_section(online, wiki):
    wiki.canned = [page(SECTIONS, redirects=[{"from": "Otter food", "to": "Otter", "tofragment": "Diet"}])]
    for _ in range(2):
        result = online("Otter food")
        assert result.text == "Otter › Diet: Some eat crabs. They hunt under ice."
        assert [item.section for item in result.evidence] == ["Diet", "Diet › In winter"]
    assert online("Otter").text.startswith("Otter: Otters are mammals.") and len(wiki.requests) == 1


def test_a_redirect_to_a_section_without_text_says_so(online, wiki):
    wiki.canned = [page(SECTIONS, redirects=[{"from": "Otter kinds", "to": "Otter", "tofragment": "Species"}])]
    assert "redirects to 'Species' in this article, where there is no text" in online("Otter kinds").text


@pytest.mark.parametrize(
    "given", ["Otter#In_winter", "Search[otter#In%20winter]", {"query": "Otter", "section": "diet › in winter"}]
)
def test_a_section_is_read_by_its_heading(online, wiki, given):
    wiki.pages["Otter"] = SECTIONS
    assert online(given).text == "[1] Otter › Diet › In winter\nThey hunt under ice."
    assert [request["titles"].title() for request in wiki.requests] == ["Otter"]


def test_a_sharp_sign_that_starts_no_fragment_does_not_open_another_article(online, wiki):
    wiki.canned = [Failure(200, {"query": {"search": [{"title": "C"}, {"title": "C Sharp"}]}})]
    result = online("C#")
    assert (result.status, result.leads) == ("empty", ("C", "C Sharp")) and len(wiki.requests) == 1


def test_lookup_finds_a_heading_before_the_sentences_with_its_word(online, wiki):
    wiki.pages["Otter"] = SECTIONS
    online("Otter")
    assert [online("Lookup[diet]").text for _ in range(2)] == [
        "(Result 1 of 2 in Otter › Diet) Some eat crabs. They hunt under ice.",
        "(Result 2 of 2 in Otter › Range) Their diet varies by coast.",
    ]


def test_typed_arguments_give_every_match_the_headings_or_what_is_missing(online, wiki):
    wiki.pages["Otter"] = SECTIONS
    found = online({"query": "Otter", "lookup": "eat"}).evidence
    assert [(item.id, item.section, item.text) for item in found] == [
        (1, "", "They eat fish."),
        (2, "Diet", "Some eat crabs."),
    ]
    assert len(online({"query": "Otter", "lookup": "eat", "section": "Diet"}).evidence) == 1
    headings = "The sections of Otter are: Diet; Diet › In winter; Species; Range"
    assert online({"query": "Otter", "outline": True}).text == headings
    assert online("Otter#Song").text == f"Otter has no section 'Song'. {headings}"
    assert "tables are not read" in online("Otter#Species").text


def test_a_long_section_says_where_to_go_on_and_loses_nothing(online, wiki):
    story = " ".join(f"Sighting {number} was on the northern river." for number in range(300))
    wiki.pages["Otter"] = f"{OTTER}\n== Sightings ==\n{story}"
    first, second, third = (online({"query": "Otter#Sightings", "part": part}) for part in (1, 2, 3))
    assert first.text.endswith("Go on with part=2.") and "the last is 2" in third.text
    assert f"{first.evidence[0].text} {second.evidence[0].text}" == story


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
