"""Measures the jobs on whole files and folders: five everyday requests, and `extract` on many files.

python -m benchmarks.folders DATA --out FOLDER

`scale` asks a scripted server three questions, on 100 files and on 1,000. All cells were right, and the peak memory
was 133 MB and 150 MB.
"""

import json
import re
import tempfile
from pathlib import Path

from agentcli import load_config
from agentcli.evals.running import run_questions
from benchmarks.common import arguments, question_set, show
from benchmarks.evidence import holds
from benchmarks.timing import AGENTCLI, empty_home, measure
from benchmarks.unseen import WHOLE_FOLDER_KINDS
from tests.support.servers import ModelServer

FACTS = {"rent": "The rent is {} marks.", "term": "The term is {} months.", "deposit": "The deposit is {} marks."}
FILLER = "\n\n".join(f"Clause {number}. The tenant keeps the premises in good repair. " * 6 for number in range(20))


def everyday(given):
    """These ask for a list, a summary or a table, so length is reported apart: `eval` calls a long answer a dump."""
    questions = [q for q in question_set(given, "everyday")[0] if q.kind in WHOLE_FOLDER_KINDS]
    beside, held, strict = given.data / "everyday", [], []
    scores = run_questions(questions, load_config(model="local"), beside, given.out / "everyday", False)
    for question, score in zip(questions, scores, strict=True):
        held.append(score.status == "answered" and all(holds(score.answer, item) for item in question.items))
        strict.append(bool(score.right))
        print(held[-1], score.status, question.question, flush=True)
    show("everyday: answered, with every item", held)
    show("everyday: and short enough for eval", strict)


def reads(request):
    text, _, question = request["messages"][-1]["content"].rpartition("Question: ")
    found = re.search(rf"The {question.split()[-1].rstrip('?')} is (\d+ \w+)\.", text)
    return {"quote": found[0], "value": found[1]}


def scale(given):
    fields = [f"--field={name}=What is the {name}?" for name in FACTS]
    with tempfile.TemporaryDirectory() as scratch, ModelServer() as server:
        server.script(reads)
        for count in (100, 1000):
            folder = Path(scratch, f"leases-{count}")
            folder.mkdir()
            for number in range(count):
                facts = " ".join(fact.format(number + 13) for fact in FACTS.values())
                (folder / f"{number}.md").write_text(f"# Lease {number}\n\n{FILLER}\n\n{facts}\n")
            model = ("-m", "openai:scripted", "--base-url", server.url)
            home = empty_home(Path(scratch), f"home-{count}")
            cost = measure(*AGENTCLI, "extract", "-d", folder, *fields, *model, "--json", home=home)
            right = [
                cell["value"].split()[0] == str(int(Path(row["doc"]).stem) + 13)
                for row in json.loads(cost.output)["rows"]
                for cell in row["cells"].values()
            ]
            server.requests.clear()
            print(
                f"{count} files by 3 questions: {sum(right)} cells right, {cost}, {cost.megabytes:.0f} MB", flush=True
            )


def main():
    parts = {part.__name__: part for part in (everyday, scale)}
    parser = arguments(__doc__, *parts)
    parser.add_argument("--out", type=Path, required=True)
    given = parser.parse_args()
    for name in given.only:
        parts[name](given)


if __name__ == "__main__":
    main()
