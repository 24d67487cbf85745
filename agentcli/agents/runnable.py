"""Makes an agent a LangChain Runnable: a question in, a Result out, and its steps on the way."""

import asyncio
import queue
import threading
from abc import abstractmethod
from collections.abc import AsyncIterator, Callable, Generator, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from typing import Any, TypeVar

from langchain_core.callbacks import CallbackManagerForChainRun
from langchain_core.messages import convert_to_messages, get_buffer_string
from langchain_core.prompt_values import PromptValue
from langchain_core.runnables import Runnable, RunnableConfig
from langchain_core.runnables.config import (
    ensure_config,
    get_callback_manager_for_config,
    patch_config,
    set_config_context,
)

from agentcli.agents.conversation import Result
from agentcli.agents.runner import StepOutput
from agentcli.errors import UsageError
from agentcli.secrets import redact
from agentcli.threads import next_item, start_thread, wait_for

T = TypeVar("T")
RUN_NAME = "agentcli"
Chunk = StepOutput | Result
_QUESTION_KEYS = ("question", "input", "messages")


class QuestionRun:
    """The LangChain run of one question, which is the parent of every model and tool call made for it.

    It starts with the first work and stays open between steps. Work after a failure or a stop starts another.
    """

    def __init__(self, question: str, config: RunnableConfig | None = None) -> None:
        self.question, self._config = question, ensure_config(config)
        self._run: CallbackManagerForChainRun | None = None
        self._put_off: ExitStack | None = None
        self._lock = threading.Lock()

    def perform(self, work: Callable[[], T]) -> T:
        if self._run is None:
            self._run = get_callback_manager_for_config(self._config).on_chain_start(
                None,
                {"question": redact(self.question)},
                run_id=self._config.pop("run_id", None),
                name=self._config.get("run_name") or RUN_NAME,
            )
        try:
            with set_config_context(patch_config(self._config, callbacks=self._run.get_child())) as context:
                return context.run(work)
        except BaseException as error:
            if run := self._take():
                run.on_chain_error(error)
            raise

    def end(self, outputs: Callable[[], dict[str, Any]]) -> None:
        with self._lock:
            run = self._take()
            if run and self._put_off:
                self._put_off.callback(run.on_chain_end, outputs())
            elif run:
                run.on_chain_end(outputs())

    @contextmanager
    def held_open(self) -> Iterator[None]:
        """Puts off the end while a reader is still taking chunks, so that it is the last event of a stream."""
        with ExitStack() as self._put_off:
            try:
                yield
            finally:
                with self._lock:
                    self._put_off = None

    def _take(self) -> CallbackManagerForChainRun | None:
        run, self._run = self._run, None
        return run


class AgentRunnable(Runnable[Any, Result]):
    name: str | None = RUN_NAME

    def __init__(self) -> None:
        self._busy = threading.Lock()

    @abstractmethod
    def _answer_in_steps(self, run: QuestionRun) -> Generator[Chunk, None, None]:
        """Each step that called tools, and then the result."""

    def invoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Result:
        with self._busy:
            *_, result = self._answer_in_steps(QuestionRun(question_in(input), config))
        assert isinstance(result, Result)
        return result

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Result:
        *_, result = [chunk async for chunk in self.astream(input, config)]
        assert isinstance(result, Result)
        return result

    def stream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> Iterator[Any]:
        """A StepOutput for each step that called tools, and last the Result, which is what a chain passes on."""
        chunks: queue.Queue[Chunk | BaseException] = queue.Queue()
        abandoned = threading.Event()
        thread = self._start(QuestionRun(question_in(input), config), chunks.put, abandoned)
        try:
            while isinstance(chunk := next_item(chunks), StepOutput):
                yield chunk
        except GeneratorExit:
            abandoned.set()
            wait_for(thread)  # so that the trace says how the task was left, before the caller closes it
            raise
        finally:
            abandoned.set()
        if isinstance(chunk, BaseException):
            raise chunk
        yield chunk

    async def astream(self, input: Any, config: RunnableConfig | None = None, **kwargs: Any) -> AsyncIterator[Any]:
        chunks: asyncio.Queue[Chunk | BaseException] = asyncio.Queue()
        abandoned, loop = threading.Event(), asyncio.get_running_loop()

        def send(chunk: Chunk | BaseException) -> None:
            with suppress(RuntimeError):  # the loop may have closed since the caller was cancelled
                loop.call_soon_threadsafe(chunks.put_nowait, chunk)

        run = QuestionRun(question_in(input), config)
        with run.held_open():
            self._start(run, send, abandoned)
            try:
                while isinstance(chunk := await chunks.get(), StepOutput):
                    yield chunk
            finally:
                abandoned.set()
            if isinstance(chunk, BaseException):
                raise chunk
            yield chunk

    def _start(
        self, run: QuestionRun, send: Callable[[Chunk | BaseException], None], abandoned: threading.Event
    ) -> threading.Thread:
        """Answer on a thread of its own, so that a reader who stops reading holds up no other question."""

        def answer() -> None:
            try:
                with self._busy, closing(self._answer_in_steps(run)) as chunks:
                    while not abandoned.is_set() and (chunk := next(chunks, None)):
                        send(chunk)
            except BaseException as error:
                send(error)

        return start_thread(answer)


def question_in(given: Any) -> str:
    """The question in what a chain passes on: text, a prompt, messages, or a mapping that holds one of them."""
    if isinstance(given, str):
        return given
    if isinstance(given, Mapping) and (key := next((key for key in _QUESTION_KEYS if key in given), None)):
        return question_in(given[key])
    if isinstance(given, PromptValue):
        given = given.to_messages()
    try:
        messages = convert_to_messages(given if isinstance(given, list) else [given])
    except (ValueError, NotImplementedError) as error:
        raise UsageError(
            f"An agent takes a question as text, a prompt or messages, alone or under one of the keys "
            f"{', '.join(_QUESTION_KEYS)}. This {type(given).__name__} is none of those"
        ) from error
    if any(message.type == "ai" for message in messages[:-1]):
        return get_buffer_string(messages)
    return "\n\n".join(message.text for message in messages)
