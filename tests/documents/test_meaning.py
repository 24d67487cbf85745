"""A folder is searched as a whole, by meaning too, in any language."""

from pathlib import Path

import pytest

from agentcli.documents import folder
from agentcli.documents.search import vectors
from agentcli.models import encoders
from tests.documents.test_every_file import FOLDER, write
from tests.support.servers import act, final

RULES = {
    "theft": "# Theft of a computer\n\nReport it to the security desk within one hour.",
    "laptop": "# Laptop stands\n\nA stand for the screen is handed out on request.",
    "garage": "# Vehicles\n\nCars may be left in the basement garage.",
    "urlaub": "# Urlaub\n\nAlle Beschäftigten haben dreißig freie Tage im Jahr.",
    "обед": "# Столовая\n\nГорячий обед подают с полудня до двух часов.",
    "宠物": "# 宠物\n\n办公楼内禁止携带猫和狗。",
}


@pytest.mark.parametrize(
    ("question", "doc"),
    [
        ("Who do I tell that my laptop was stolen?", "theft.md"),
        ("Wo kann ich mein Auto abstellen?", "garage.md"),
        ("How many days of holiday do we get?", "urlaub.md"),
        ("When is lunch served?", "обед.md"),
        ("هل يمكنني إحضار كلبي إلى المكتب؟", "宠物.md"),
    ],
)
def test_a_passage_is_found_in_other_words_and_languages(cli, question, doc):
    write(**RULES)
    outcome = cli("search", "-d", "docs", "--json", "-k", "2", question)
    assert doc in [hit["doc"] for hit in outcome.json] and "by meaning" not in outcome.err


def test_a_small_model_is_not_held_to_the_one_file_that_has_a_word_of_the_question(agent, model):
    model.reads_passages()
    write(**RULES)
    model.script("?")
    agent(FOLDER, constraints="tight").ask("Who is told of a stolen laptop?")
    assert any("security desk" in str(request) for request in model.requests)


def test_the_asker_is_told_once_that_vectors_are_missing_and_a_memos_reader_is_not(cli, config, model, monkeypatch):
    monkeypatch.setattr(vectors, "QUICK_TO_EMBED", 6)
    write(long="\n\n".join(f"# Shed {n}\n\nIt stores grain." for n in range(14)), **RULES)
    model.script(act("library", "grain"), act("library", "sheds"), final("It stores grain [1]."))

    outcome = cli("ask", "-c", config(FOLDER), "What is stored?", "-o", "memo.html")
    assert outcome.err.count("searched by meaning") == 1
    assert "searched by meaning" in cli("replay", "--json").json["warnings"][0]
    memo = Path("memo.html").read_text()
    assert "It stores grain" in memo and "searched by meaning" not in memo


def test_vectors_are_finished_on_later_runs_and_a_search_says_how_far_they_are(cli, tool, monkeypatch):
    monkeypatch.setattr(vectors, "QUICK_TO_EMBED", 6)
    monkeypatch.setattr(vectors, "_STEP_FOR_A_CORE", 5)
    monkeypatch.setattr(vectors, "usable_cores", lambda: 1)
    write(long="\n\n".join(f"# Shed {n}\n\nIt stores grain." for n in range(14)), **RULES)

    assert "Only 0% of the passages" in tool(FOLDER, "library")("grain").advice
    said = [" ".join(cli("search", "-d", "docs", "grain").err.split()) for _ in range(3)]
    assert "Only 25%" in said[0] and "Only 50%" in said[1] and "by meaning" not in said[2]


def test_a_long_document_in_another_language_is_searched_by_meaning_before_it_has_vectors(cli):
    filler = "".join(f"# Склад {n}\n\nЗдесь хранится зерно.\n\n" for n in range(320))
    write(manual=f"{filler}# Насос\n\nПеред зимой слейте воду из насоса.")
    outcome = cli("search", "-d", "docs", "--json", "Should water be drained from the pump in winter?")
    assert "слейте" in outcome.json[0]["text"] and "Only 0%" in outcome.err


def test_chinese_passages_are_no_longer_than_an_encoder_reads(cli):
    write(rules="仓库里存放着今年收获的粮食。" * 60 + "办公楼内禁止携带猫和狗。")
    (best,) = cli("search", "-d", "docs", "--json", "-k", "1", "Are pets allowed in the office?").json
    assert "猫和狗" in best["text"] and len(best["text"]) < 400


def test_a_large_folder_is_shortlisted_by_words_names_and_meaning(tool, monkeypatch):
    monkeypatch.setattr(folder, "_FEW", 10)
    write(**RULES, **{f"shed{n}": f"# Shed notes\n\nShed {n} stores grain." for n in range(40)})
    for year in range(1995, 2025):
        table = f"|Item|{year}|{year - 1}|\n|-|-|-|\n|Sales|{year - 1100}|{year - 1101}|\n|Rent|7|6|"
        write(**{f"alder{year}": f"# Alder Ltd\n\nAnnual report {year}\n\n{table}"})

    ask = tool(FOLDER, "library")
    assert ask("Where can I park?").evidence[0].doc == "garage.md"
    assert ask("What does shed37.md store?").consulted == ("shed37.md",)
    assert "924" in ask("What were Alder's sales in the latest year?").statement


def test_a_file_that_only_meaning_finds_is_not_served_stale_or_when_gone(tool):
    write(**RULES)
    ask = tool(FOLDER, "library")
    assert "basement" in ask("laptop parking for my car").text
    write(garage="# Vehicles\n\nCars may be left in the yard.")
    assert "basement" not in ask("laptop stands or parking").text
    Path("docs/garage.md").unlink()
    assert "yard" not in ask("laptop stands and parking").text


@pytest.mark.parametrize(
    ("question", "text", "is_english"),
    [
        ("EBITDA of Fernwick", "Fernwick's EBITDA\t60,320\t44,600", True),
        ("Wie hoch ist die Miete?", "The rent is $500 a month.", False),
        ("What is the rent?", "Die Miete beträgt monatlich fünfhundert Euro.", False),
        ("What is the rent?", "每月租金为五百元整，按季度支付。", False),
    ],
)
def test_only_english_goes_to_the_english_reranker(question, text, is_english):
    assert encoders._is_english(encoders._english_reranker(), question, [text]) == is_english
