"""Rules on each claim: by entailment for sentences, and by an extractive reader for bare answers."""

from collections.abc import Sequence
from dataclasses import replace

from agentcli.checking.encoder.figures import rule_on_figures
from agentcli.checking.encoder.words import PROBABLY, SURELY, nearest_lines, rule_on_bare_words, rule_on_sentence
from agentcli.checking.judges import Case, JudgeFailed, Judgement, Ruling
from agentcli.checking.lines import Line
from agentcli.checking.number_words import language_of, spelled_figures
from agentcli.checking.proofs import GIVEN_BY_YOU, NO_SOURCE, Doubt, Proof
from agentcli.errors import ModelError
from agentcli.evidence.figures import read_figures
from agentcli.models.entailment import entailment
from agentcli.text.words import words

DECLINES = ("I don't know.", "The information is missing.", "The answer could not be found in the text.")
GREETINGS = ("Hello!", "Thank you!")
COURTESY = "This is a greeting or a courtesy."
_DECLINED = 0.35
_GREETS = 0.7
_LONGEST_GREETING = 5  # words
_LARGEST_COUNT = 12


class EncoderJudge:
    name = "encoder"

    def judge(self, case: Case) -> Judgement:
        if all(proof.claim.is_stated for proof in case.proofs):  # it cannot tell whether a query was the right one
            return Judgement([Ruling("supported") for _ in case.proofs])

        try:
            if _is_small_talk(case):
                return Judgement([Ruling("no_claim") for _ in case.proofs])
            rulings = [_rule(proof, case) for proof in case.proofs]
            opening = next((number for number, proof in enumerate(case.proofs) if not proof.claim.is_heading), 0)
            if _declines(case.proofs[opening], case):
                rulings[opening] = Ruling("no_claim")
                return Judgement(rulings, "declined")
        except ModelError as error:
            raise JudgeFailed(str(error)) from error
        return Judgement(rulings)


def _rule(proof: Proof, case: Case) -> Ruling:
    claim = proof.claim
    if claim.is_heading or not words(claim.text) or proof.wrong_sums:
        return Ruling("no_claim")

    nearest = nearest_lines(proof, case)
    doubts = _doubts_left(proof, nearest, case)
    if amounts := [doubt for doubt in doubts if doubt.kind == "amount"]:
        is_in_words = amounts[0] not in proof.doubts
        return Ruling("not_stated", f"no source states “{amounts[0].text}”" if is_in_words else "", strength=0)

    if proof.facts:
        return rule_on_figures(proof, nearest, doubts, case)
    if claim.plain.endswith(("?", "？")) and not doubts:
        return Ruling("no_claim")
    if doubts or any(receipt.assumption == GIVEN_BY_YOU for receipt in proof.receipts.values()):
        return rule_on_sentence(proof, nearest, case, needed=SURELY)

    return rule_on_bare_words(proof, nearest, case) if claim.is_bare else rule_on_sentence(proof, nearest, case)


def _is_small_talk(case: Case) -> bool:
    """Both the question and the answer must be. The model takes many a short answer for a greeting."""
    if any(proof.claim.figures for proof in case.proofs) or len(words(case.question)) > _LONGEST_GREETING:
        return False
    answer = " ".join(proof.claim.plain for proof in case.proofs)
    return _says_any(case.question, GREETINGS, _GREETS) and _says_any(answer, (*GREETINGS, COURTESY), PROBABLY)


def _says_any(text: str, statements: Sequence[str], needed: float) -> bool:
    return any(entailment(text, statement).follows >= needed for statement in statements)


def _doubts_left(proof: Proof, nearest: Sequence[Line], case: Case) -> list[Doubt]:
    """Code's doubts, less the amounts that a source spells out, and with those that only the claim spells out."""
    claim = proof.claim
    in_digits = {
        receipt.doubt: figure for figure, receipt in proof.receipts.items() if receipt.doubt and not receipt.fact
    }
    spelled = list(spelled_figures(claim.plain, language_of(f"{case.question} {claim.plain}")))
    if not in_digits and not spelled:
        return proof.doubts

    cited = [piece for piece in case.evidence if piece.id in claim.cites]
    texts = {piece.text for piece in (*cited, *(line.piece for line in (*nearest, *proof.lines)))}
    held = {figure.size for text in texts for figure in spelled_figures(text, language_of(text))}
    written = {figure.size for text in (*texts, case.question) for figure in read_figures(text, everything=True)}

    missing = in_digits | {
        Doubt(figure.text, NO_SOURCE): figure
        for figure in spelled
        if figure.size not in written and not any(figure.text in text for text in (*texts, case.question))
    }
    doubts = [doubt for doubt in proof.doubts if doubt not in missing]
    for doubt, figure in missing.items():
        may_be_a_count = figure.plain and figure.number in range(_LARGEST_COUNT + 1)
        if figure.size not in held:
            doubts.append(replace(doubt, kind="wording") if may_be_a_count else doubt)
    return doubts


def _declines(proof: Proof, case: Case) -> bool:
    """An entailment model finds "the report does not say" in any text, so support does not rule a decline out."""
    copied = proof.claim.words & {word for line in case.lines.best(proof.claim.words, 2) for word in line.words}
    has_amount = proof.facts or any(doubt.kind == "amount" for doubt in proof.doubts)
    if has_amount or proof.quoted or 2 * len(copied) > len(proof.claim.words):
        return False
    is_one_word = len(words(proof.claim.plain)) == 1  # of which the model can make little
    return _says_any(proof.claim.plain, DECLINES, PROBABLY if is_one_word else _DECLINED)
