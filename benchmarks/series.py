"""Measures whole runs that follow a figure across reports, with a real model.

`series` and the first twenty wordings, `tuned`, were used for tuning. The other twenty, `unseen`, are only counted.
Traces are kept in --out, and a stopped run resumes from them.

python -m benchmarks.series DATA --out FOLDER
"""

from pathlib import Path

from agentcli import load_config
from agentcli.evals.questions import read_questions
from agentcli.evals.running import run_questions
from benchmarks.common import OWN_QUESTIONS, arguments, show
from benchmarks.saved_replies import save_replies_in


def main():
    parser = arguments(__doc__, "series", "tuned", "unseen")
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--model", default="local")
    parser.add_argument("--base-url")
    parser.add_argument("--replies", type=Path, help="a folder in which the model's replies are saved and looked up")
    given = parser.parse_args()
    if given.replies:
        save_replies_in(given.replies)

    config = load_config(model=given.model, base_url=given.base_url)
    wordings = read_questions(OWN_QUESTIONS / "series.jsonl")
    sets = {
        "series": read_questions(given.data / "series/questions.jsonl"),
        "tuned": wordings[:20],
        "unseen": wordings[20:],
    }
    for name in given.only:
        scores = list(run_questions(sets[name], config, given.data, given.out / name, fresh=False))
        show(f"{name}: right", [bool(score.right) for score in scores])
        if answered := [score for score in scores if score.status == "answered"]:
            show(f"{name}: wrong, among those answered", [not score.right for score in answered])


if __name__ == "__main__":
    main()
