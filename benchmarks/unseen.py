"""Measures whole runs on public sets. The first half of each file is for tuning; the second is only ever counted.

python -m benchmarks.unseen DATA --out FOLDER               the reported questions
python -m benchmarks.unseen DATA --out FOLDER --tune -m X   30 tuning questions, with their answers

REPORTED says how many questions are taken from the start of each second half. HotpotQA is asked with the `docstore`
agent, over its own paragraphs. A question with gold rows is right if the last query returns them.

In docs/evaluation.md, "Right" and "Right and answered" are the two counts on the line "answered, of those right
whatever their status". For HotpotQA the line "right" counts only exact matches.

The 30 tuning questions are ones that code can seldom answer, so that models are compared. SmolLM3 and Granite got 11
and 5 of the 15 from TAT-QA, 2 and 1 of the 6 answerable ones from longdocs, both of its unanswerable ones, and 3 each
of the 7 from WikiTableQuestions. The earlier design, with which SmolLM2 was compared, lacked the sorting of requests,
the example queries and some checks.
"""

from pathlib import Path
from statistics import median

from agentcli import load_config
from agentcli.evals.running import run_questions, with_sources_beside
from agentcli.question.parser import parse_question
from benchmarks.common import arguments, is_right_whatever_its_status, question_set, show
from benchmarks.saved_replies import save_replies_in

REPORTED = {"tatqa": 60, "longdocs": 40, "wikitables": 40, "sql": 50, "hotpotqa": 30, "everyday": 11}
TUNED = {"tatqa": 15, "longdocs": 8, "wikitables": 7, "sql": 8, "hotpotqa": 6}
COMPARED = ("tatqa", "longdocs", "wikitables")
WHOLE_FOLDER_KINDS = ("every-file", "summary", "changes", "chart")


def chosen(name, questions, tune):
    middle = len(questions) // 2
    if name == "everyday":
        return [question for question in questions if question.kind not in WHOLE_FOLDER_KINDS]
    if not tune:
        return questions[middle:][: REPORTED[name]]
    # Those that code cannot parse, so that the model is what is measured; spread over the documents.
    for_model = [
        question for question in questions[:middle] if name != "tatqa" or parse_question(question.question).leftover
    ]
    return for_model[:: max(len(for_model) // TUNED[name], 1) if name == "longdocs" else 1][: TUNED[name]]


def summarise(name, questions, scores):
    answerable = [score for question, score in zip(questions, scores, strict=True) if question.answers]
    refusable = [score for question, score in zip(questions, scores, strict=True) if not question.answers]
    right = [score.exact if name == "hotpotqa" else bool(score.right) for score in answerable]
    show(f"{name}: right", right)
    pairs = zip(questions, scores, strict=True)
    if either := [
        score for question, score in pairs if question.answers and is_right_whatever_its_status(question, score)
    ]:
        show(f"{name}: answered, of those right whatever their status", [s.status == "answered" for s in either])
    if refusable:
        show(f"{name}: unanswerable, refused", [score.right for score in refusable])
    if answered := [score for score in scores if score.status == "answered"]:
        show(f"{name}: wrong, among those answered", [not score.right for score in answered])
    if by_code := [score for score in scores if score.status == "answered" and not score.input_tokens]:
        show(f"{name}: right, of those answered by code alone", [score.right for score in by_code])
    print(f"{name}: uncached prompt tokens, median {median(score.uncached_tokens for score in scores):.0f}", flush=True)


def main():
    parser = arguments(__doc__, *REPORTED)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", "-m", default="local")
    parser.add_argument("--replies", type=Path, help="keep the model's replies here, and use those that are kept")
    parser.add_argument("--tune", action="store_true")
    parser.set_defaults(only=None)
    given = parser.parse_args()
    if given.replies:
        save_replies_in(given.replies)
    for name in given.only or (COMPARED if given.tune else REPORTED):
        questions, beside = chosen(name, question_set(given, name)[0], given.tune), given.data / name
        config = with_sources_beside(
            load_config(model=given.model, agent="docstore" if name == "hotpotqa" else None), beside
        )
        scores = []
        for question, score in zip(
            questions, run_questions(questions, config, beside, given.out / name, False), strict=True
        ):
            scores.append(score)
            if given.tune:
                print(score.right, score.status, question.question, question.answers, repr(score.answer), flush=True)
        summarise(name, questions, scores)


if __name__ == "__main__":
    main()
