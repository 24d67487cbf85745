from pathlib import Path

import pytest


@pytest.fixture(autouse=True)
def folder(isolated):
    Path("docs").mkdir()
    rows = "".join(f"|Part {number} of the long list|{number}|\n" for number in range(200))
    Path("docs/a.md").write_text("# Lease\n\n## Disputes\n\nBe kind. Each party waives a JURY\ntrial. It’s final.")
    Path("docs/b.md").write_text(f"A jury trial is no jury trial.\n\n|Item|Unit price|\n|-|-|\n{rows}")
    Path("docs/c.md").write_text("The jury sat. A trial followed.")


def test_every_occurrence_is_listed_with_its_place_and_counted(cli):
    found = cli("search", "-d", "docs", "--exact", "jury trial")
    assert found.out.splitlines() == [
        "a.md, line 5 › Lease › Disputes: Each party waives a JURY trial.",
        "b.md, line 1 (2 times): A jury trial is no jury trial.",
    ]
    assert "3 occurrences in 2 files; 3 of 3 files read." in found.err


@pytest.mark.parametrize(("phrase", "count"), [("unit price", 1), ("long list", 200), ("it's final", 1), ("j.ry", 0)])
def test_json_has_an_item_for_each_occurrence(cli, phrase, count):
    found = cli("search", "-d", "docs", "--exact", phrase, "--json")
    assert found.code == 0 and len(found.json) == count
    assert all(item.keys() == {"doc", "page", "section", "line", "text"} for item in found.json)


def test_a_limit_says_how_many_there_are_even_when_quiet(cli):
    found = cli("search", "-d", "docs", "--exact", "long list", "-k", 2, "-q")
    assert len(found.out.splitlines()) == 2 and "200 occurrences" in found.err


def test_a_line_that_runs_on_gives_each_occurrence_with_only_the_words_near_it(cli):
    Path("log.txt").write_text(" ".join(f"valve {number:06} open" for number in range(3000)))
    found = cli("search", "-d", "log.txt", "--exact", "--json", "valve").json
    assert len(found) == 3000
    for number, item in enumerate(found):
        assert f"valve {number:06}" in item["text"] and len(item["text"]) < 1000
        assert all(len(word) == 6 for word in item["text"].strip("…").split() if word.isdigit())
