"""What a search lists, and how it goes on from an earlier result."""

from agentcli.documents.search import ranking, vectors
from agentcli.documents.search.paging import RANKED_AFRESH
from tests.documents.test_every_file import FOLDER, write

GOODS = ["grain", "wheat", "rope", "barley", "nails", "flour", "paint", "oats", "tar", "rye", "coal", "maize"]
SHEDS = "\n\n".join(f"# Shed {n}\n\nIt stores {goods}." for n, goods in enumerate(GOODS))
QUESTION = "Which one stores cereals for bread?"


def test_the_pages_of_a_search_hold_each_passage_once_while_vectors_are_added(tool, monkeypatch):
    monkeypatch.setattr(vectors, "QUICK_TO_EMBED", 0)
    # Every passage convinces, so the words alone rank them at first.
    monkeypatch.setattr(ranking, "relevance", lambda question, texts: [9.0] * len(texts))
    monkeypatch.setattr("agentcli.analysis.answers.passages_within_budget", three_passages)
    write(sheds=SHEDS, tides="High water is at noon.")
    search = tool(FOLDER, "library")

    pages = [search(QUESTION)]
    monkeypatch.setattr(vectors, "QUICK_TO_EMBED", 100)
    while pages[-1].more:
        pages.append(search(pages[-1].more))

    shown = [piece.text for page in pages for piece in page.evidence if piece.text.startswith("Shed")]
    assert len(pages) > 2 and sorted(shown) == sorted(f"Shed {n}\nIt stores {goods}." for n, goods in enumerate(GOODS))
    assert not any(RANKED_AFRESH in page.notes for page in pages)


def three_passages(hits, tokens):
    return [hit.index.evidence(hit.passage) for hit in hits[:3]]


def test_going_on_in_a_file_that_has_changed_gives_the_new_text_and_says_so(tool):
    write(sheds=SHEDS, tides="High water is at noon.")
    search = tool(FOLDER, "library")
    search(QUESTION)

    write(sheds=SHEDS.replace("stores", "holds"))
    rest = search({"query": QUESTION, "start": 3})
    assert RANKED_AFRESH in rest.notes and "It holds" in rest.text and "It stores" not in rest.text


def test_search_lists_the_text_under_a_heading_in_its_place(cli):
    long = ("Boats pay. " * 91).strip()  # it leaves no room for its heading
    write(port=f"# Port\n\nIt opens at dawn.\n\n## Mooring fees\n\n{long}\n\n## Fuel\n\nIt is sold by the can.")

    found = [hit["text"] for hit in cli("search", "-d", "docs", "--json", "-k", "3", "mooring fees").json]
    assert found[0] == long and len(set(found)) == 3 and "Mooring fees" not in found
