"""A scripted OpenAI-compatible server and a small MediaWiki, both over real HTTP on loopback."""

import json
import math
import sys
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from agentcli.agents.constrained import jobs, series
from tests.support.judging import case_in, trusting

# The short questions that are put to a small model before it reads, by the name that a test scripts them under.
CHOICES = {
    "job": jobs.SORT,
    "answer_is": jobs.ANSWER_IS,
    "subject": jobs.SUBJECT,
    "english": series.TRANSLATE,
    "row": series.CHOOSE_ROW,
    "periods": series.CHOOSE_PERIODS,
}


@dataclass
class Reply:
    text: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    finish: str = "stop"
    prompt_tokens: int | None = None
    refusal: str | None = None
    same_index: bool = False
    cut: bool = False
    delay: float = 0
    thinking: str = ""


@dataclass
class Failure:
    status: int
    body: object = ""
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    """Raw pieces of a response, sent a pause apart."""

    pieces: Iterable[str]
    pause: float = 0


def events(*values):
    """Server-sent events, named where they have a type."""
    names = [f"event: {value['type']}\n" if "type" in value else "" for value in values]
    return [f"{name}data: {json.dumps(value)}\n\n" for name, value in zip(names, values, strict=True)]


def chunk(finish=None, **delta):
    choice = {"index": 0, "delta": delta, "finish_reason": finish}
    return {"id": "c", "created": 1, "model": "m", "object": "chat.completion.chunk", "choices": [choice]}


def refusing(status, message, **fields):
    return Failure(status, {"error": {"message": message, **fields}})


def act(tool, given, thought="I should use a tool."):
    return f"Thought: {thought}\nAction: {tool}\nAction Input: {given}"


def final(text):
    return f"Thought: I am done.\nFinal Answer: {text}"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, status, body, headers=(), kind="application/json"):
        body = body if isinstance(body, str | bytes) else json.dumps(body)
        data = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def stream(self, stream):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for piece in stream.pieces:
            self.wfile.write(piece.encode())
            if self.server.closed.wait(stream.pause):
                return

    def do_GET(self):
        self.server.get(self, dict(parse_qsl(urlsplit(self.path).query)))

    def do_POST(self):
        self.server.post(self, json.loads(self.rfile.read(int(self.headers["Content-Length"]))))


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.requests, self.headers = [], []
        self.closed = threading.Event()
        self.failed_assertions = []
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """A client that hangs up is part of several tests. An assertion in this thread must still fail its test."""
        if isinstance(error := sys.exception(), AssertionError):
            self.failed_assertions.append(error)

    def __exit__(self, *_):
        self.closed.set()
        self.shutdown()
        self.server_close()
        if self.failed_assertions:
            raise self.failed_assertions[0]


class ModelServer(Server):
    """Gives its scripted replies in order, and repeats the last. A reply may be a function of the request.

    Requests to judge, and those in CHOICES, are answered apart from the script. `calls` has them all.
    """

    def __init__(self):
        super().__init__()
        self.url, self.replies = f"{self.address}/v1", []
        self.pages = {}  # what it says of itself, by path
        self.calls = []  # what each request was: "script", "judge", or a name in CHOICES
        self.choices = {}  # the reply to each of those. One that is asked for and is missing fails the test
        self.cases, self.judges = [], [trusting]  # what it was asked to judge, and its judges in turn
        self.judge_requests = []

    def get(self, handler, query):
        page = self.pages.get(urlsplit(handler.path).path)
        return handler.send(404, "not found") if page is None else handler.send(200, page)

    def script(self, *replies):
        self.replies = list(replies)

    def reads_passages(self):
        """As a small model, it finds the request an ordinary one, which no row of a table answers."""
        self.choices |= {"job": {"job": "other"}, "row": {"wants": "other"}}

    def prompt(self, number=-1):
        return "\n".join(str(message.get("content") or "") for message in self.requests[number]["messages"])

    def post(self, handler, request):
        if choice := _choice_in(request):
            self.calls.append(choice)
            assert choice in self.choices, f"the model was asked for its {choice!r}, which the test does not script"
            reply = self.choices[choice]
            reply = reply(request) if callable(reply) else reply
        elif case := case_in(request):
            self.calls.append("judge")
            self.cases.append(case)
            self.judge_requests.append(request)
            reply = (self.judges.pop(0) if len(self.judges) > 1 else self.judges[0])(case)
        else:
            self.calls.append("script")
            self.requests.append(request)
            self.headers.append(handler.headers)
            if handler.path.endswith("/embeddings"):
                return self.embed(handler, request["input"])
            reply = self.replies.pop(0) if len(self.replies) > 1 else self.replies[0]
            reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Failure):
            return handler.send(reply.status, reply.body, reply.headers)
        if isinstance(reply, Stream):
            return handler.stream(reply)
        reply = reply if isinstance(reply, Reply) else Reply(reply if isinstance(reply, str) else json.dumps(reply))
        self.closed.wait(reply.delay)
        return self.answer(handler, request, reply)

    def answer(self, handler, request, reply):
        calls = [
            {"id": f"call{len(self.requests)}-{n}", "type": "function", "index": 0 if reply.same_index else n,
             "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (name, arguments) in enumerate(reply.calls)
        ]  # fmt: skip
        read = reply.prompt_tokens or len(json.dumps(request["messages"])) // 4
        usage = {"prompt_tokens": read, "completion_tokens": 10, "total_tokens": read + 10}
        base = {"id": "c", "created": 1, "model": request["model"]}
        if not request.get("stream"):
            message = {
                "role": "assistant",
                "content": reply.text,
                "refusal": reply.refusal,
                "tool_calls": calls or None,
            }
            choice = {"index": 0, "message": message, "finish_reason": reply.finish}
            return handler.send(200, {**base, "object": "chat.completion", "choices": [choice], "usage": usage})
        deltas = [{"role": "assistant", "refusal": reply.refusal}]
        deltas += [{"content": reply.text[n : n + 12]} for n in range(0, len(reply.text), 12)]
        chunks = [{"choices": [{"index": 0, "delta": d}]} for d in deltas + [{"tool_calls": [call]} for call in calls]]
        ending = [
            {"choices": [{"index": 0, "delta": {}, "finish_reason": reply.finish}]},
            {"choices": [], "usage": usage},
        ]
        lines = [json.dumps({**base, "object": "chat.completion.chunk", **chunk}) for chunk in chunks + ending]
        lines = lines[:2] if reply.cut else [*lines, "[DONE]"]
        return handler.send(200, "".join(f"data: {line}\n\n" for line in lines), kind="text/event-stream")

    def embed(self, handler, texts):
        if not all(isinstance(text, str) and text for text in texts):
            return handler.send(400, {"error": {"message": "input must be strings"}})
        vectors = [[float(text.lower().count(letter)) for letter in "etaoinshrdlu"] for text in texts]
        data = [{"object": "embedding", "index": n, "embedding": vector} for n, vector in enumerate(vectors)]
        return handler.send(200, {"object": "list", "model": "e", "data": data})


def _choice_in(request):
    opening = [message.get("content") for message in request.get("messages", ())[:1]]
    return next((name for name, prompt in CHOICES.items() if opening == [prompt[0].content]), None)


class WikiServer(Server):
    def __init__(self):
        super().__init__()
        self.url = f"{self.address}/w/api.php"
        self.pages, self.ambiguous, self.suggestion, self.canned = {}, set(), None, []

    def get(self, handler, query):
        self.requests.append(query)
        self.headers.append(handler.headers)
        if self.canned:
            reply = self.canned.pop(0) if len(self.canned) > 1 else self.canned[0]
            return handler.send(reply.status, reply.body, reply.headers)
        if query.get("list") == "search":
            hits = [{"title": title} for title in self.pages if query["srsearch"].lower() in title.lower()]
            info = {"suggestion": self.suggestion} if self.suggestion else {}
            return handler.send(200, {"query": {"searchinfo": info, "search": hits}})
        title = query["titles"][:1].upper() + query["titles"][1:]
        page = {"title": title, **({"extract": self.pages[title]} if title in self.pages else {"missing": ""})}
        page |= {"pageprops": {"disambiguation": ""}} if title in self.ambiguous else {}
        return handler.send(200, {"query": {"pages": {"1": page}}})


def scored(*tokens):
    """A reply with its tokens' chances. Each is a certain text, or (text, chance, {another text: its chance})."""
    chunks = []
    for token in tokens:
        text, chance, others = (token, 1, {}) if isinstance(token, str) else token
        top = [{"token": word, "logprob": math.log(own)} for word, own in ({text: chance} | others).items()]
        chunks.append(chunk(content=text))
        chunks[-1]["choices"][0]["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    return Stream(events(*chunks, chunk("stop")))
