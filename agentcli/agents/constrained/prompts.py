"""The prompts that choose tools and read their results. They never vary, so a server reads them once."""

import json

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage

from agentcli.checking.number_words import is_clearly_not_english
from agentcli.models.request import fixed

REQUEST = "Tools:\n{tools}\nRequest: {question}"
_SAMPLE_TOOLS = "stock: A read-only SQLite database: parts(name, count, price)\nguide: Searches guide.pdf"


def _choice(request: str, **asked: str) -> tuple[HumanMessage, AIMessage]:
    calls = [{"input": question, "tool": tool} for tool, question in asked.items()]
    return HumanMessage(REQUEST.format(tools=_SAMPLE_TOOLS, question=request)), AIMessage(json.dumps({"calls": calls}))


# Once it has named a database, a small model goes on in SQL. So the question comes before its tool.
CHOOSE = fixed(
    SystemMessage(
        "List the facts that a request needs, each as a question, with the tool that has it. "
        "Counts, totals and values of records are in a database. Rules, rates and explanations are in documents. "
        "List none for a greeting, for thanks, or for a question about the conversation."
    ),
    *_choice(
        "How many valves do we have, and how are they cleaned?",
        stock="How many valves do we have?",
        guide="How are valves cleaned?",
    ),
    *_choice("Thanks, that helps!"),
    *_choice("Who makes it?", guide="Who makes it?"),
    *_choice(
        "What would it cost to insure all our parts at the guide's rate?",
        stock="What is the total price of all parts?",
        guide="What is the rate for insurance?",
    ),
    *_choice("Which part is dearest?", stock="Which part is dearest?"),
)
READ = fixed(
    SystemMessage(
        """Answer the question from the numbered evidence and nothing else. Reply with one JSON object.
Under "found", copy the values or words that bear on the question. Then give one of these:
"answer", if the evidence states it. Be brief, give every part that is asked for, and cite the evidence's number.
"calculate", if the question asks for a number that is a change, difference, percentage, \
ratio, total or average to be worked out.
"not_found", if the evidence does not say, or is about someone or something else. Never guess.
If the question asks which of several is highest, lowest, or above or below an amount, \
list them all under "candidates" instead, and say which to "keep"."""
    ),
    HumanMessage(
        """[1] Arden Mill
(in tonnes) | 2031 | 2030 | 2029
Flour | 1,560 | 1,200 | 940
Bran | 310 | 425 | 380

[2]
The mill closes in August so that the stones can be dressed. It buys from Hale Farm and Tarn Farm.

Question: What was the percentage change in flour from 2030 to 2031?"""
    ),
    AIMessage('{"found": "Flour 2030: 1,200; 2031: 1,560", "calculate": "(1,560 - 1,200) / 1,200 * 100"}'),
    HumanMessage("Question: In which year was bran above 350?"),
    AIMessage('{"candidates": "2031: 310; 2030: 425; 2029: 380", "keep": "> 350"}'),
    HumanMessage("Question: Why does Corby Mill close in August?"),
    AIMessage('{"found": "This is about Arden Mill, not Corby Mill", "not_found": true}'),
    HumanMessage("Question: What is the change in bran between 2030 and 2031?"),
    AIMessage('{"found": "Bran 2030: 425; 2031: 310", "calculate": "310 - 425"}'),
    HumanMessage("Question: Who supplies the mill?"),
    AIMessage('{"found": "It buys from Hale Farm and Tarn Farm", "answer": "Hale Farm and Tarn Farm [2]"}'),
    HumanMessage("Question: How much flour was made in 2027?"),
    AIMessage('{"found": "Only 2029 to 2031 are given", "not_found": true}'),
    HumanMessage("Question: What is the average flour?"),
    AIMessage('{"found": "Flour 2031: 1,560; 2030: 1,200; 2029: 940", "calculate": "(1,560 + 1,200 + 940) / 3"}'),
    HumanMessage("Question: Which product was highest in 2030?"),
    AIMessage('{"candidates": "Flour: 1,200; Bran: 425", "keep": "highest"}'),
    HumanMessage("Question: How much bran was there in 2029 and 2030 respectively?"),
    AIMessage('{"found": "Bran 2029: 380; 2030: 425", "answer": "380 and 425 [1]"}'),
)
OTHER_TOOLS = '\nIf more is needed, give "tool" and "input" instead, for one of:\n{tools}\n'
LOOK = 'Answer the question briefly from the picture and its text. If they do not show it, "answer" is null.'
QUESTION = "{tools}{briefing}\nQuestion: {question}"
PARTS = '\nUnder "found", give each of these:\n{parts}'
MORE_ROWS = "These rows match the question too:\n{rows}\nAnswer again, and name every row that belongs in the answer."
SENTENCE = fixed(
    SystemMessage("Give the result of a database query as one short sentence that answers the question."),
    HumanMessage("Question: How many barges are over 20 m long?\nResult: count: 14"),
    AIMessage('{"answer": "There are 14 barges over 20 m long."}'),
)
RESULT = "Question: {question}\nResult: {result}"
FROM_MEMORY = (
    'Reply briefly and helpfully, as {"answer": "..."}. For arithmetic, reply {"calculate": "..."} with the expression.'
)
RESTATE = fixed(
    SystemMessage(
        "Rewrite the last message as a question that can be understood without the conversation. "
        "If it already can be, repeat it unchanged."
    ),
    HumanMessage("User: What was the rent in May 2031?\nAssistant: 900.\nLast message: and in June?"),
    AIMessage('{"question": "What was the rent in June 2031?"}'),
    HumanMessage("User: Who runs Arden Mill?\nAssistant: Ida Hale.\nLast message: How long does it take to bake rye?"),
    AIMessage('{"question": "How long does it take to bake rye?"}'),
)
CONVERSATION = "User: {previous}\nAssistant: {answer}\nLast message: {question}"
SAME_LANGUAGE = "\nWrite in the language of the question, not in English. Leave names and quotations as they are."


def language_rule(question: str) -> str:
    """What follows a question. The examples are all English, and a small model would go on like them."""
    return SAME_LANGUAGE if is_clearly_not_english(question) else ""
