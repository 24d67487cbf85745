"""Fits the weights of a small model's confidence on the tuning halves, and shows what each threshold would keep.

python -m benchmarks.confidence DATA --out FOLDER --replies FOLDER

The confidence is a logistic regression on the four signs of agentcli/checking/confidence.py.
"""

from dataclasses import astuple, fields
from pathlib import Path

import numpy as np

from agentcli import load_config
from agentcli.agents import verdicts
from agentcli.checking.confidence import Signs, signs_of
from agentcli.evals.running import run_questions, with_sources_beside
from benchmarks.common import arguments, is_right_whatever_its_status, question_set
from benchmarks.saved_replies import save_replies_in

TUNED = {"tatqa": 50, "longdocs": 22, "hotpotqa": 40}
PULL = 0.3  # towards equal weights, as the sample is small


def answers_of(given, name):
    """Each answer that passes the judge, with its signs if the model chose it; and how many were right in all."""
    noted = []

    def note_signs(*arguments):
        noted.append(astuple(signs_of(*arguments)))
        return 1.0

    verdicts.confidence = note_signs
    questions, beside = question_set(given, name)[0][: TUNED[name]], given.data / name
    config = with_sources_beside(load_config(model="local", agent="docstore" if name == "hotpotqa" else None), beside)
    passed, right = [], 0
    for question, score in zip(
        questions, run_questions(questions, config, beside, given.out / name, True), strict=True
    ):
        right += bool(question.answers) and is_right_whatever_its_status(question, score)
        if score.status == "answered":
            passed.append((noted[-1] if noted else None, bool(score.right)))
        noted.clear()
    return passed, right


def chances(weights, signs):
    return 1 / (1 + np.exp(-(np.array(signs) @ weights[:-1] + weights[-1])))


def fitted(answers):
    signs, right = (np.array(column, float) for column in zip(*answers, strict=True))
    weights = np.zeros(signs.shape[1] + 1)
    for _ in range(20_000):
        errors = chances(weights, signs) - right
        slopes = np.append(errors @ signs + PULL * (weights[:-1] - 1), errors.sum())
        weights -= 0.3 * slopes / len(right)
    return weights


def main():
    parser = arguments(__doc__, *TUNED)
    parser.add_argument("--out", type=Path, required=True)
    parser.add_argument("--replies", type=Path, required=True, help="where the model's replies are kept")
    given = parser.parse_args()
    save_replies_in(given.replies)
    sets = {name: answers_of(given, name) for name in given.only}

    weights = fitted([answer for passed, _ in sets.values() for answer in passed if answer[0]])
    print(dict(zip([*(field.name for field in fields(Signs)), "bias"], weights.round(2).tolist(), strict=True)))
    for threshold in (0, *np.arange(0.5, 0.76, 0.02).round(2)):
        for name, (passed, right) in sets.items():
            kept = [is_right for signs, is_right in passed if not signs or chances(weights, signs) >= threshold]
            print(
                f"{threshold:.2f} {name}: keeps {sum(kept)} of {right} right; {kept.count(False)} of {len(kept)} wrong"
            )


if __name__ == "__main__":
    main()
