"""One way to call any chat model: streamed, bounded, and adapting to what its server will take."""

import json
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from langchain_core.messages import AIMessage, BaseMessage

from agentcli.config.settings import ModelSettings
from agentcli.errors import AgentError, ModelError, OutOfTime
from agentcli.models.connection import Call, Connection
from agentcli.models.cut_prompts import PROMPT_WAS_CUT, CutDetector
from agentcli.models.embedded.files import is_at_hand
from agentcli.models.endpoint import find_endpoint
from agentcli.models.failures import PICTURES, REASONING_STATE, Failure, PromptTooLong, diagnose
from agentcli.models.pictures import PICTURE_TOKENS, count_pictures, with_text_changed
from agentcli.models.profile import ModelProfile
from agentcli.models.reasoning import thinking_text
from agentcli.models.replies import Reply, ReplyCut, UnusableReply, before_stop
from agentcli.models.request import Request, with_user_text
from agentcli.threads import pause

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel

T = TypeVar("T")
MOST_EMPTY_REPLIES = 3
MOST_SHORTENINGS = 3
AFTER_EMPTY_REPLY = "(Your last reply was empty. Go on.)"
_WAIT_WORTH_A_WARNING = 4.0
_REPLY_LIMITS = ("max_tokens", "max_completion_tokens", "max_output_tokens")
_SETTING_BEHIND = {
    **dict.fromkeys(("reasoning", "think"), "reasoning_effort"),
    **dict.fromkeys(_REPLY_LIMITS, "max_reply_tokens"),
}
_CHARACTERS_PER_TOKEN = 3  # on the safe side for text that is dense with figures
_TEMPLATE_TOKEN = re.compile(r"<(?=[|｜][^\s<>]{1,40}[|｜]>|/?s>|(?:start|end)_of_turn>|<SYS>>)|\[(?=/?INST\])")


class Observer:
    """Hears of each call, including those made inside tools."""

    deadline: float | None = None

    def called(self, reply: Reply, seconds: float) -> None:
        pass

    def warn(self, text: str) -> None:
        pass

    def setback(self, text: str) -> None:
        """A warning that quotes the server's error."""

    def activity(self, text: str) -> None:
        pass


def estimate_tokens(text: str) -> int:
    wide = 0 if text.isascii() else sum(ord(character) > 0x2E7F for character in text)
    return (len(text) - wide) // _CHARACTERS_PER_TOKEN + wide + 4


def message_tokens(message: BaseMessage) -> int:
    calls = json.dumps(message.tool_calls) if isinstance(message, AIMessage) and message.tool_calls else ""
    return estimate_tokens(message.text + calls + thinking_text(message)) + PICTURE_TOKENS * count_pictures(message)


def _request_tokens(request: Request) -> int:
    return sum(map(message_tokens, request.messages)) + estimate_tokens(json.dumps(list(request.tools)))


class Model:
    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings
        self.endpoint = find_endpoint(settings)
        self.observer = Observer()
        self._connection = Connection(self.endpoint, settings)
        self._guessed_budget: int | None = None
        self._cuts = CutDetector(may_have_small_context=bool(self.endpoint.base_url))

    @property
    def profile(self) -> ModelProfile:
        return self._connection.profile

    @property
    def prompt_budget(self) -> int:
        """Tokens that a prompt may take, leaving room for the reply."""
        context = self.profile.context
        budget = context - min(self.settings.max_reply_tokens or min(context // 8, 4096), context // 2)
        return min(budget, self._guessed_budget or budget)

    @property
    def client(self) -> "BaseChatModel":
        """The LangChain model. An embedded one is fetched and loaded on first use."""
        return self._connection.client()

    def needs_download(self) -> bool:
        return self.endpoint.embedded and not is_at_hand(self.endpoint.model)

    def forget_overflow(self) -> None:
        """A limit that the server stated holds for good. One that was guessed holds for one question."""
        self._guessed_budget = None

    def fitting(self, attempt: Callable[[], T]) -> T:
        """Tries again if the prompt proves too long. `attempt` must size it by `prompt_budget`, which shrinks."""
        for _ in range(MOST_SHORTENINGS):
            with suppress(PromptTooLong):
                return attempt()
        return attempt()

    def complete(self, request: Request) -> Reply:
        """Raises ReplyCut for a reply that reached a length limit. One that only reached `brief` comes back `cut`."""
        request = replace(request, messages=[with_text_changed(message, _defused) for message in request.messages])
        nudged = replace(request, messages=with_user_text(list(request.messages), AFTER_EMPTY_REPLY))
        for number in range(MOST_EMPTY_REPLIES):
            reply = self._read_in_full(nudged if number else request)
            if reply.refusal:
                raise ModelError(f"{self.endpoint.name} refused to answer: {reply.refusal}")
            if reply.cut and not self._connection.parameters.brief_cap(request.brief):
                raise ReplyCut(reply)
            if reply.text or reply.calls or self.endpoint.embedded:  # which would only repeat itself, slowly
                return reply
        raise UnusableReply(f"{self.endpoint.name} gave {MOST_EMPTY_REPLIES} empty replies in a row")

    def _read_in_full(self, request: Request) -> Reply:
        """Raises PromptTooLong for a reply to only a part of the prompt."""
        reply, read = self._with_retries(request)
        prompt = "\n".join(message.text for message in request.messages)
        if self.endpoint.embedded or not self._cuts.seems_cut(prompt, read):  # llama.cpp refuses what does not fit
            return reply

        if self._cuts.needs_second_count(read):
            reply, read_again = self._with_retries(request)
            self._cuts.compare_counts(read, read_again)
            if not self._cuts.seems_cut(prompt, read_again):
                return reply

        # A server that drops whole messages may have read far less than it had room for.
        sent = _request_tokens(request)
        self._guessed_budget = min(max(read, sent // 4), sent * 2 // 3, self.prompt_budget)
        problem = PROMPT_WAS_CUT.format(read=read)
        self.observer.warn(problem)
        raise PromptTooLong(problem, None)

    def _with_retries(self, request: Request) -> tuple[Reply, int]:
        """The reply, and the tokens that the server says it read: 0 where the reply has only our estimate."""
        tries, waited = 0, 0.0
        while True:
            self._check_deadline()
            if self.endpoint.embedded and not self._connection.has_client:
                self.observer.activity("Loading the model")
            call = self._connection.prepare(request)
            self.observer.activity("Thinking")
            started = time.monotonic()
            try:
                reply = self._connection.send(call, request, self.observer.deadline)
            except AgentError:
                raise
            except Exception as error:
                self._check_deadline()
                failure = diagnose(error, self.endpoint, call.rejectable)
                if failure.rejected:
                    self._leave_out(failure, call, request)
                    continue
                if isinstance(failure.error, PromptTooLong):
                    self._shrink(request, failure.error.limit)
                tries += 1
                if (seconds := failure.wait(tries, waited)) is None:
                    raise failure.error from error
                self._wait(seconds, failure)
                waited += seconds
            else:
                read = reply.input_tokens
                return self._finished(reply, request, time.monotonic() - started), read

    def _leave_out(self, failure: Failure, call: Call, request: Request) -> None:
        name = failure.rejected
        self._connection.leave_out(name, request)
        if name in _REPLY_LIMITS and any(other in call.rejectable for other in _REPLY_LIMITS if other != name):
            return  # the limit still goes under its other name
        if _SETTING_BEHIND.get(name, name) in self.settings.model_fields_set or name in (REASONING_STATE, PICTURES):
            self.observer.warn(f"Going on without what was rejected. {failure.error}")

    def _shrink(self, request: Request, limit: int | None) -> None:
        if limit and limit < self.profile.context:
            self._connection.profile = replace(self.profile, context=limit)
        sent = _request_tokens(request)
        if sent <= self.prompt_budget:  # the limit is unknown, or this text takes more tokens than most
            self._guessed_budget = sent * 2 // 3

    def _wait(self, seconds: float, failure: Failure) -> None:
        deadline = self.observer.deadline
        left = float("inf") if deadline is None else max(deadline - time.monotonic(), 0)
        if seconds >= min(_WAIT_WORTH_A_WARNING, left):
            self.observer.setback(f"Waiting to try again: {failure.error}")
        self.observer.activity(f"Trying again in {seconds:.0f} s")
        pause(min(seconds, left))

    def _finished(self, reply: Reply, request: Request, seconds: float) -> Reply:
        reply.model = self.endpoint.name
        sent = sum(map(message_tokens, request.messages))
        reply.input_tokens = reply.input_tokens or sent
        reply.output_tokens = reply.output_tokens or estimate_tokens(reply.raw)
        self.observer.called(reply, seconds)
        if (text := before_stop(reply.text, request.stop)) != reply.text:
            reply.raw, reply.cut = text, False  # what was cut comes after the stop, and is not wanted
        return reply

    def _check_deadline(self) -> None:
        if self.observer.deadline is not None and time.monotonic() >= self.observer.deadline:
            raise OutOfTime


def _defused(text: str) -> str:
    """Break up chat-template tokens, which a server would otherwise obey wherever they stand."""
    return _TEMPLATE_TOKEN.sub(r"\g<0> ", text).encode(errors="replace").decode()
