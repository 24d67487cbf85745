"""Every file takes part in a search, and a result says how much of each was looked at."""

from pathlib import Path

import pytest

FOLDER = {"type": "documents", "path": "docs"}
TITLES = ("Supply Contract", "Service Agreement", "Lease", "Licence")
CLAUSES = (
    "It is governed by the laws of the State of {}.",
    "The parties agree that {} law applies.",
    "It shall be construed under the laws of {}.",
    "Disputes are settled by the law of {}.",
)
FILLER = "Goods are packed in crates and sent by rail. "


def contract(number, padding=0):
    """Two in three are under Ohio law."""
    clause = CLAUSES[number // 4 % 4].format("Ohio" if number % 3 else "Utah")
    return f"# {TITLES[number % 4]}\n\nThe fee is ${100 + number}.\n\n## Other\n\n{clause} {FILLER * padding}"


def write(**files):
    Path("docs").mkdir(exist_ok=True)
    for name, text in files.items():
        Path(f"docs/{name}.md").write_text(text)


@pytest.fixture
def ohio():
    names = ["deal0", "ohio_mill", *(f"deal{number}" for number in range(2, 30))]
    write(**{name: contract(number, padding=16) for number, name in enumerate(names)})
    return {f"{name}.md" for number, name in enumerate(names) if number % 3}


@pytest.mark.parametrize(
    "question", ["Ohio", "ohio law", "Ohio or Utah law", "Which agreements are governed by Ohio law?"]
)
def test_a_search_gives_every_file_that_matches(cli, ohio, question):
    hits = cli("search", "-d", "docs", "--json", "-k", "30", question).json
    assert {hit["doc"] for hit in hits if "Ohio" in hit["text"]} == ohio


def test_a_short_search_says_how_many_more_files_match(cli, ohio):
    assert "15 more files may match as well" in cli("search", "-d", "docs", "-k", "5", "Ohio law").err


@pytest.mark.parametrize("tight", [False, True])
def test_a_result_names_the_matching_files_that_it_had_no_room_for(tool, ohio, tight):
    write(**{name[:-3]: Path("docs", name).read_text().replace("crates", f"{name} crates") for name in ohio})
    library = tool(FOLDER, "library", tight)
    first = library("Which contracts are under Ohio law?")
    shown = {item.doc for item in first.evidence} & ohio
    assert first.unseen and set(first.unseen) == ohio - shown
    assert "This result is incomplete" in first.text and first.unseen[0] in first.text
    assert len(library(first.more).unseen) < len(first.unseen)


def test_a_question_about_one_file_leaves_nothing_unseen(tool, ohio):
    result = tool(FOLDER, "library", tight=True)("What is the fee in deal7?")
    assert "$107" in result.text and not result.unseen


def test_compare_names_the_files_that_fit_and_were_not_asked(tool, ohio):
    result = tool(FOLDER, "compare")("What is the fee?")
    assert len({*result.consulted, *result.unseen}) == 30


def test_find_counts_every_file_and_tells_a_word_from_a_longer_one(tool, ohio):
    write(trip="Indiana is next.", tea="Tea comes from India.")
    library = tool(FOLDER, "library")
    assert all(f"{name}: 1" in library({"find": "Ohio"}).text for name in ohio)
    assert "only inside a longer word in trip.md (Indiana)." in library({"find": "india"}).text


def test_a_file_with_a_part_that_could_not_be_read_is_not_called_read(tool):
    write(note="Nothing.")
    Path("docs/post.eml").write_text(
        'Subject: Plan\nContent-Type: multipart/mixed; boundary="b"\n\n--b\n\nSee the plan.\n--b\n'
        'Content-Type: application/pdf\nContent-Disposition: attachment; filename="plan.pdf"\n\nx\n--b--\n'
    )
    text = tool(FOLDER, "library")({"find": "quay"}).text
    assert "1 read whole, and 1 only in the text that could be read" in text and "missing from post.eml" in text


@pytest.fixture
def long_and_short():
    write(short="The fee is $5.", long="\n\n".join(f"Rule {number}. {FILLER * 20}" for number in range(70)))


def test_a_file_of_which_the_model_saw_only_passages_is_not_called_read(cli, config, model, tool, long_and_short):
    model.script({"quote": "", "value": ""}, {"quote": "", "value": ""})
    coverage = "2 of 2 files looked at: 1 read whole, and 1 only in the passages that match best."
    for _ in ("asked", "saved"):
        done = cli("extract", "-c", config(FOLDER, llm={"context_window": 6000}), "-f", "pets=Pets?", "--json")
        assert coverage in " ".join(done.err.split()) and done.json["read_in_part"] == ["long.md"]
        assert ["not read" in row["cells"]["pets"]["note"] for row in done.json["rows"]] == [True, False]
    result = tool(FOLDER, "library")({"each": "Are pets allowed?"})
    assert result.coverage == coverage and "not the whole text, of 1 of them: long.md" in result.text


def test_a_summary_says_when_it_rests_on_picked_sentences(tool, long_and_short):
    assert "1 read whole, and 1 only in sentences picked" in tool(FOLDER, "library")({"summary": True}).coverage
    assert "not on all of its text" in tool(FOLDER, "long")({"summary": True}).coverage
    assert not tool(FOLDER, "short")({"summary": True}).coverage


@pytest.mark.parametrize(
    ("words", "rows"),
    [
        (["India"], ["| tea.md | India |", "Only inside a longer word:", "| trip.md | Indiana |"]),
        (["Peru", "cookie"], ["| india_cake.md | Cookies |", "| trip.md | Peru |"]),
    ],
)
def test_a_small_model_leaves_which_files_hold_a_word_to_exact_search(agent, model, words, rows):
    write(trip="Indiana is next, then Peru.", tea=f"{FILLER * 90}\n\nTea comes from India.", india_cake="Cookies.")
    model.choices = {"job": {"job": "find", "words": words}, "answer_is": {"answer_is": "file names"}}
    result = agent(FOLDER, constraints="tight").ask(f"Which files mention {' or '.join(words)}?")
    assert all(row in result.answer for row in rows) and result.answer.endswith("3 of 3 files read.")
    assert result.status == "answered" and model.calls == ["job", "answer_is"]


def test_a_word_that_no_file_holds_is_reported_with_what_was_looked_for(agent, model):
    write(trip="Peru is next.", tea="Tea is hot.")
    model.choices = {"job": {"job": "find", "words": ["Chile"]}, "answer_is": {"answer_is": "file names"}}
    result = agent(FOLDER, constraints="tight").ask("Which files mention Chile?")
    assert result.status == "not_found" and 'an exact search finds "Chile" in no file' in result.answer
