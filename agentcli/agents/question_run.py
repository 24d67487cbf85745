"""The LangChain run of one question, which is the parent of every model and tool call made for it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

from langchain_core.callbacks import CallbackManagerForChainRun
from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import (
    ensure_config,
    get_callback_manager_for_config,
    patch_config,
    set_config_context,
)

from agentcli.secrets import redact

T = TypeVar("T")
RUN_NAME = "agentcli"


class QuestionRun:
    """It starts with the first work and stays open between steps. Work after a failure or a stop starts another."""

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
