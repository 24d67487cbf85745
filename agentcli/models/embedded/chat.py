"""The chat model for a GGUF file: starts its server once a process, and has it load each prompt's fixed messages."""

import atexit
import threading
from pathlib import Path
from typing import Any

import httpx2
from langchain_core.language_models import LanguageModelInput
from pydantic import Field, SecretStr

from agentcli.errors import ModelError
from agentcli.models.compatible import CompatibleChat
from agentcli.models.embedded.files import gguf_for
from agentcli.models.embedded.prefixes import Prefixes, prefix_folder
from agentcli.models.embedded.runtimes import Launch, Server, fastest, file_version, find_runtimes
from agentcli.models.request import count_fixed

_TIMEOUT = 1800  # a processor can be silent for many minutes over a long prompt
_TEMPLATE_OPTIONS = ("tools", "chat_template_kwargs", "reasoning_effort")
_running: dict[tuple[Path, int], tuple[Server, Prefixes | None]] = {}
_starting = threading.Lock()


class EmbeddedChat(CompatibleChat):
    prefixes: Prefixes | None = Field(default=None, exclude=True)

    def _get_request_payload(
        self, input_: LanguageModelInput, *, stop: list[str] | None = None, **kwargs: Any
    ) -> dict[str, Any]:
        """Every way of calling the model comes through here just before it sends."""
        payload = super()._get_request_payload(input_, stop=stop, **kwargs)
        if (
            self.prefixes
            and "messages" in payload
            and (count := count_fixed(self._convert_input(input_).to_messages()))
        ):
            body = payload | (payload.get("extra_body") or {})
            self.prefixes.load(
                body["messages"][:count], {name: body[name] for name in _TEMPLATE_OPTIONS if name in body}
            )
        return payload


def embedded_chat(name: str, context: int, options: dict[str, Any]) -> EmbeddedChat:
    server, prefixes = serve(name, context)
    own: dict[str, Any] = {"base_url": server.url, "api_key": SecretStr(server.key), "timeout": _TIMEOUT}
    # A proxy named in the environment must not see the prompts of a local model.
    own |= {"http_client": httpx2.Client(trust_env=False), "openai_proxy": None}
    return EmbeddedChat(prefixes=prefixes, **own | options)


def serve(name: str, context: int) -> tuple[Server, Prefixes | None]:
    runtimes = find_runtimes()  # before a download that nothing could run
    path = gguf_for(name)
    with _starting:
        if (path, context) not in _running:
            with path.open("rb") as file:
                if file.read(4) != b"GGUF":
                    raise ModelError(f"{path} is not a GGUF model file")
            launch = Launch(path, context, prefix_folder())
            runtime = fastest(runtimes, launch)
            server = runtime.start(launch)
            atexit.register(server.stop)
            prefixes = None
            if launch.slots:
                prefixes = Prefixes(server, launch.slots, f"{runtime.build} {file_version(path)}")
            _running[path, context] = server, prefixes
        return _running[path, context]
