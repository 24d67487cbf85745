"""A small model is shown the article that the first one points to."""

import json
from pathlib import Path

import pytest

ARTICLES = {
    "Arden Mill": "Arden Mill is a water mill on the Tarn. It was founded by Ida Hale.",
    "Corby Mill": "Corby Mill is a windmill. It was founded by Oskar Lund.",
    "Ida Hale": "Ida Hale was a baker. She grew up in Wick.",
    "Oskar Lund": "Oskar Lund was a sailor. He grew up in Leith.",
}


@pytest.fixture
def ask(agent, model):
    def asking(question, answer, **settings):
        lines = (json.dumps({"title": title, "text": text}) for title, text in ARTICLES.items())
        Path("articles.jsonl").write_text("\n".join(lines))
        model.script({"answer": answer})
        return agent({"type": "wikipedia", "path": "articles.jsonl"}, constraints="tight", **settings).ask(question)

    return asking


def test_a_name_in_the_first_article_is_looked_up(ask, model):
    result = ask("Which town is the founder of Arden Mill from?", "Wick")

    assert "She grew up in Wick." in model.prompt()
    assert result.status == "answered" and len(model.requests) == 1


def test_a_question_about_two_articles_gets_no_third(ask, model):
    ask("Which is a windmill, Arden Mill or Corby Mill?", "Corby Mill")

    assert "Corby Mill is a windmill" in model.prompt() and "grew up" not in model.prompt()


def test_it_leaves_a_step_for_the_answer(ask):
    assert ask("Who founded Arden Mill?", "Ida Hale", max_steps=3).status == "answered"
