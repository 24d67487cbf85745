"""Measures search in and across languages, and on paraphrases across a folder. No language model is used.

python -m benchmarks.languages DATA

`scales` gives the figures by which the multilingual models' scores are brought onto the English ones' scale.

`search` asks over each language's 24 files. Of questions 50 to 74, it missed one in German and one in Arabic, and,
asked in English, one in Spanish. In `paraphrases`, 29 of 30 reworded rules (model-labelled) were in the top 5, in a
folder as in one file.
"""

import json
import tempfile
from pathlib import Path
from unicodedata import normalize

import numpy as np

from agentcli.documents.search import best_passages
from agentcli.models import encoders
from agentcli.question.query import Query
from benchmarks.common import OWN_QUESTIONS, arguments, show, toolbox

LANGUAGES = ("en", "de", "es", "ru", "zh", "ar")
QUANTILES = (0.02, 0.25, 0.5, 0.7, 0.8, 0.85, 0.9, 0.95, 0.99)


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def paragraphs(given, language, doc):
    text = (given.data / "languages/docs" / language / doc).read_text()
    return [" ".join(paragraph.split()) for paragraph in text.split("\n\n") if paragraph.strip()]


def squeezed(text):
    return "".join(normalize("NFC", text).split())


def is_found(given, library, question, language, asked_in):
    """One of the top five has the answer, and a part of the paragraph that was labelled."""
    paragraph = squeezed(paragraphs(given, language, question["doc"])[question["paragraph"] - 1])
    answer = squeezed(question["answer"][language])
    hits = best_passages(library, Query(question["question"][asked_in]), 5).hits
    lines = (line for hit in hits if hit.index.name == question["doc"] for line in hit.passage.text.split("\n"))
    return any(answer in line and line in paragraph for line in map(squeezed, lines))


def search(given):
    questions = lines_of(given.data / "languages/questions.jsonl")[given.start : given.stop]
    for language in given.languages:
        library = toolbox(given.data / "languages/docs" / language).resources.library
        for asked_in in dict.fromkeys((language, "en")):
            found = (is_found(given, library, question, language, asked_in) for question in questions)
            show(f"Files in {language}, asked in {asked_in}: the answer is in the top 5", found)


def paraphrases(given):
    """Each rule has a file of its own, or a section of one file. A question avoids the words of its rule."""
    rules = lines_of(OWN_QUESTIONS / "paraphrases.jsonl")
    sections = [f"# {rule['title']}\n\n{rule['text']}\n" for rule in rules]
    with tempfile.TemporaryDirectory() as scratch:
        folder, whole = Path(scratch, "rules"), Path(scratch, "rules.md")
        folder.mkdir()
        whole.write_text("\n".join(sections))
        for number, section in enumerate(sections):
            (folder / f"rule{number}.md").write_text(section)

        for label, path in (("across a folder", folder), ("in one file", whole)):
            library = toolbox(path).resources.library
            found = [(rule, best_passages(library, Query(rule["question"]), 5).hits) for rule in rules]
            for k in (1, 5):
                held = (any(rule["text"] in hit.passage.text for hit in hits[:k]) for rule, hits in found)
                show(f"Paraphrases {label}: the passage is in the top {k}", held)


def scales(given):
    """On English: each question of the first half, with the five paragraphs of its article."""
    questions = lines_of(given.data / "languages/questions.jsonl")[:50]
    pairs = [(q["question"]["en"], text) for q in questions for text in paragraphs(given, "en", q["doc"])]
    for reranker in (encoders._english_reranker(), encoders._reranker()):
        print(type(reranker).__name__, np.quantile(reranker.run(pairs), QUANTILES).round(1))

    asked = [question["question"]["en"] for question in questions]
    texts = [paragraphs(given, "en", question["doc"])[question["paragraph"] - 1] for question in questions]
    for embed in (encoders.embed_english, encoders.embed_locally):
        print(embed.__name__, np.quantile(embed(asked) @ embed(texts).T, (0.1, 0.5, 0.9, 0.97, 0.99)).round(2))


def main():
    parts = {part.__name__: part for part in (search, paraphrases, scales)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--languages", nargs="+", choices=LANGUAGES, default=LANGUAGES)
    parser.add_argument("--start", type=int, default=50, help="the first question: those before 50 are for tuning")
    parser.add_argument("--stop", type=int, default=100)
    given = parser.parse_args()
    for name in given.only:
        parts[name](given)


if __name__ == "__main__":
    main()
