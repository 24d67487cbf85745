"""How well the encoder tells right answers from wrong ones. The first half of each kind is for tuning.

python -m benchmarks.claims DATA            the second halves
python -m benchmarks.claims DATA --tune     the first halves, with their misses

An answer took 0.24 s to judge on average, and 0.41 s at the 95th percentile.
"""

import argparse
from pathlib import Path
from statistics import mean, quantiles

from agentcli.checking.encoder.judge import EncoderJudge
from agentcli.evals.claims import LabelledClaim, score_claim
from agentcli.evals.questions import read_records
from benchmarks.common import show


def half_of(claims, first):
    for kind in dict.fromkeys(claim.kind for claim in claims):
        own = [claim for claim in claims if claim.kind == kind]
        yield from own[: len(own) // 2] if first else own[len(own) // 2 :]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tune", action="store_true")
    given = parser.parse_args()
    claims = read_records(given.data / "claims/claims.jsonl", LabelledClaim)
    scores = [score_claim(claim, EncoderJudge()) for claim in half_of(claims, given.tune)]

    for score in scores if given.tune else ():
        if score.is_marked == score.claim.right:
            print("MARKED" if score.is_marked else "MISSED", score.claim.id, score.claim.question, score.claim.answer)
    for kind in ("fact", "role"):
        own = [score for score in scores if score.claim.kind == kind]
        show(f"{kind}: wrong answers marked", [score.is_marked for score in own if not score.claim.right])
        show(f"{kind}: right answers marked", [score.is_marked for score in own if score.claim.right])
    show("Right answers marked", [score.is_marked for score in scores if score.claim.right])
    seconds = [score.seconds for score in scores]
    print(f"Seconds for an answer: mean {mean(seconds):.2f}, 95th percentile {quantiles(seconds, n=20)[-1]:.2f}")


if __name__ == "__main__":
    main()
