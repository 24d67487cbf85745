"""The encoder's rulings on claims in words: a sentence must follow from its source, and a bare answer must answer."""

from collections.abc import Iterator, Mapping, Sequence

from agentcli.checking.claims import Claim
from agentcli.checking.judges import Case, Ruling
from agentcli.checking.ledger import row_of
from agentcli.checking.lines import Line, lines_of
from agentcli.checking.number_words import language_of
from agentcli.checking.proofs import Proof
from agentcli.evidence.figures import read_figures
from agentcli.models.entailment import Entailment, entailment
from agentcli.models.spans import best_span
from agentcli.text.sentences import shorten, squeeze
from agentcli.text.words import mentions, split_identifier, terms, words

# The model's chances lie near 0 and 1, and it underrates a paraphrase, so a low bar is the best one.
POSSIBLY, PROBABLY, CLEARLY, SURELY = 0.08, 0.5, 0.7, 0.9
NOT_THE_ANSWER = "its source has these words, but not as the answer to the question"
_NEARLY_AS_GOOD = 0.7  # of the best line's fit
_LINES_READ = 3
_MOST_LINES_TRIED = 10
_READER_CHARACTERS = 1400
_LONGEST_PREMISE = 1200


def statement_of(claim: Claim, case: Case) -> str:
    """The claim, with what it takes to understand it."""
    first = case.proofs[0]
    answers_a_query = claim is first.claim and any(line.piece.kind == "rows" for line in first.lines)
    return f"{case.question if claim.is_bare or answers_a_query else claim.lead} {claim.plain}".strip()


def nearest_lines(proof: Proof, case: Case) -> list[Line]:
    best = case.lines.best(set(terms(statement_of(proof.claim, case))), _LINES_READ, proof.claim.cites)
    return list(dict.fromkeys([*proof.quoted, *best]))


def source_has(line: Line) -> str:
    return f"the source has “{shorten(line.text, 160)}”"


def against(chances: Entailment, reason: str) -> Ruling:
    return Ruling("contradicted" if chances.contradicts > PROBABLY else "not_stated", reason, strength=chances.follows)


def rule_on_sentence(proof: Proof, nearest: Sequence[Line], case: Case, needed: float = POSSIBLY) -> Ruling:
    if not nearest and not _may_be_translated(proof.claim, case):  # the model finds a denial in any unrelated text
        needed = SURELY

    worst, reason = Entailment(0, 1, 0), ""
    for lines in _readings(proof, nearest, case):
        chances = entailment(premise_of(lines), statement_of(proof.claim, case))
        best = next((line for line in nearest if line in lines), lines[0])
        if chances.follows >= needed and chances.contradicts <= PROBABLY:
            return Ruling("supported", lines=[best], strength=chances.follows)

        if chances.contradicts > max(worst.contradicts, PROBABLY) and best in nearest:
            worst, reason = chances, source_has(best)
        if worst.contradicts >= SURELY and best.is_sentence:
            break
    return against(worst, reason)


def _may_be_translated(claim: Claim, case: Case) -> bool:
    pieces = [piece for piece in case.evidence if piece.id in claim.cites] or case.evidence[-1:]
    return any(language_of(piece.text) != language_of(f"{case.question} {claim.plain}") for piece in pieces)


def _readings(proof: Proof, nearest: Sequence[Line], case: Case) -> Iterator[list[Line]]:
    """The lines to hold a claim against, in turn."""
    cited = [line for piece in case.evidence if piece.id in proof.claim.cites for line in lines_of(piece)]
    if not nearest:  # as for a claim in another language
        yield from ([line] for line in (cited or case.lines.all[::-1])[:_MOST_LINES_TRIED])
        return

    yield [line for line in case.lines.all if line in nearest]
    same_piece = [line for line in case.lines.all if line.piece.id == nearest[0].piece.id]
    whole = [line for line in cited or same_piece if not line.cell]
    # A remark on the answer's figures speaks of their lines, in words of its own.
    of_figures = list({row_of(line): line for other in case.proofs for line in other.lines}.values())
    yield from (lines[:_MOST_LINES_TRIED] for lines in (whole, of_figures) if set(lines) - set(nearest))


def rule_on_bare_words(proof: Proof, nearest: Sequence[Line], case: Case) -> Ruling:
    """Any words of a source are true. They must also be what the question asks for."""
    claim = proof.claim
    said, asked = set(terms(claim.plain)), set(terms(case.question))
    sharing = case.lines.best(said, _MOST_LINES_TRIED, claim.cites)
    holders = proof.lines or [line for line in sharing if said <= line.words or claim.plain in line.text]
    if not holders and (table := _in_one_table(said, sharing)):
        return Ruling("supported", lines=table, strength=PROBABLY)
    if not holders and len(case.proofs) > 1 and len(words(claim.plain)) == 1:
        return _rule_on_opening_word(claim, nearest, case)
    if not holders:
        return rule_on_sentence(proof, nearest, case, needed=POSSIBLY if len(case.proofs) > 1 else PROBABLY)

    line = max(holders, key=lambda line: (line.piece.id in claim.cites, case.lines.fit(line, asked)))
    if not line.is_sentence:  # neither model can read a table's layout
        return Ruling("supported", lines=[line], strength=PROBABLY)
    return _by_the_reader(proof, line, case) or _by_entailment(claim, line, case)


def _rule_on_opening_word(claim: Claim, nearest: Sequence[Line], case: Case) -> Ruling:
    """A "Yes." that the next sentences spell out. The model is poor at questions, so it can only object."""
    if not nearest:
        return Ruling("supported", strength=PROBABLY) if case.evidence else Ruling("not_stated", strength=0)
    chances = entailment(premise_of(nearest), statement_of(claim, case))
    if chances.contradicts >= SURELY:
        return against(chances, source_has(nearest[0]))
    return Ruling("supported", lines=nearest[:1], strength=chances.follows)


def _in_one_table(said: set[str], sharing: Sequence[Line]) -> list[Line]:
    """The rows of a list whose members stand in several."""
    rows = {row_of(line): line for line in sharing if not line.is_sentence and line.piece.id == sharing[0].piece.id}
    held = {word for line in rows.values() for word in line.words} | set(terms(sharing[0].piece.text) if rows else ())
    return list(rows.values())[:_LINES_READ] if said and said <= held else []


def _by_the_reader(proof: Proof, line: Line, case: Case) -> Ruling | None:
    """The reader knows only English. None also where it finds no answer at all."""
    text = line.piece.text
    if language_of(f"{case.question} {text}") != "en":
        return None

    text = text[max(text.find(line.text) + len(line.text) - _READER_CHARACTERS, 0) :]
    span = best_span(case.question, text)
    read = text[span.start : span.end].strip()
    if agrees_with(read, proof.claim.plain):
        return Ruling("supported", lines=[line])
    if span.score > 0:
        return Ruling("contradicted", f"its source gives “{shorten(read, 80)}” as the answer", strength=0)
    return None


def agrees_with(read: str, said: str) -> bool:
    found, given = read_figures(read, everything=True), read_figures(said, everything=True)
    if found and given:
        return any(one.size == other.size or one.number == other.number for one in found for other in given)

    first, second = set(terms(read)), set(terms(said))
    return mentions(read, said) or (bool(first & second) and 2 * len(first & second) >= min(len(first), len(second)))


def _by_entailment(claim: Claim, line: Line, case: Case) -> Ruling:
    """The answer mostly stands in the sentence that has the question's words. In another, the model must be surer."""
    asked = set(terms(case.question))
    best_fit = max((case.lines.fit(other, asked) for other in case.lines.best(asked, 1)), default=0)
    needed = POSSIBLY if case.lines.fit(line, asked) >= _NEARLY_AS_GOOD * best_fit else CLEARLY

    chances = entailment(premise_of([line]), statement_of(claim, case))
    if chances.follows >= needed:
        return Ruling("supported", lines=[line], strength=chances.follows)
    return against(chances, NOT_THE_ANSWER)


def premise_of(lines: Sequence[Line], amounts: Mapping[Line, str] | None = None) -> str:
    """The lines, worded as the plain sentences that an entailment model was trained on.

    `amounts` replace those of cells. Given the claim's own rounding, the model compares only the words.
    """
    parts = (_worded(line, (amounts or {}).get(line, "")) for line in lines if line.piece.kind != "user")
    # An article goes on about "he" or "it", and only its title says who that is.
    titles = (f"{line.piece.doc}:" for line in lines[:1] if line.piece.kind == "article")
    return shorten(" ".join(dict.fromkeys((*titles, *parts))), _LONGEST_PREMISE)


def _worded(line: Line, amount: str) -> str:
    piece, cell = line.piece, line.cell
    if cell:
        column = f" in {cell.column}" if cell.column else ""
        return f"{cell.label.replace(' › ', ', ')} was {amount or cell.amount}{column}."
    if piece.kind == "rows":
        return f"The query {shorten(squeeze(piece.caption), 300)} gives {line.text}."
    if piece.kind == "tool":
        return f"{split_identifier(piece.doc)} was done, and gave: {line.text}."
    if "\t" in line.text:
        headings = next(row for row in piece.text.split("\n") if "\t" in row).split("\t")
        cells = zip(headings, line.text.split("\t"), strict=False)
        named = (value if value == heading else f"{heading}: {value}" for heading, value in cells if value)
        return f"{'; '.join(named)}."
    return line.text
