"""Starts llama.cpp's server on loopback: the xllamacpp wheel or a `llama-server` on the PATH, whichever is faster."""

import math
import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol

import httpx2

from agentcli.cores import busy_cores, usable_cores
from agentcli.errors import ModelError, UsageError
from agentcli.models.hub import built_once, model_path
from agentcli.secrets import protect
from agentcli.storage import short_hash

_PROMPT_CACHE_MIB = 1536
_LOADING_SECONDS = 600
# OpenMP's threads spin for milliseconds while they wait for each other. Once another process takes one of the cores,
# that keeps the awaited thread off the free one. This many turns take some tens of microseconds.
_SHORT_WAITS = {"GOMP_SPINCOUNT": "1000"}
NO_RUNTIME = (
    "The embedded runtime, xllamacpp, is not installed: it has no wheel for some platforms. "
    "Put llama.cpp's llama-server on the PATH, or name a hosted model with -m"
)
_CLEAR_LEAD = 0.85  # a smaller gain may be noise
_TRIAL_PROMPT = "The mill buys its wheat from two farms in the valley. " * 4
_TRIAL_REPLY_TOKENS = 6  # a question's prompt, too, is about ten times as long as its reply
_TRIALS = 2  # the first also pays for reading the model from disk


def _threads() -> int:
    """The threads keep in step, so one that shares its core with another process holds up the rest."""
    cores = usable_cores()
    if cores > 4:  # half of those listed are usually hyper-threads
        cores //= 2
    return max(cores - busy_cores(), 1) if cores > 1 else 1


@dataclass(frozen=True)
class Launch:
    model: Path
    context: int
    slots: Path | None = None
    """Where the server may save what it has read."""
    threads: int = field(default_factory=_threads)


@dataclass(frozen=True)
class Server:
    address: str
    key: str = field(repr=False)
    stop: Callable[[], None]

    @property
    def url(self) -> str:
        return f"{self.address}/v1"

    def post(self, path: str, **body: Any) -> Any:
        # A proxy named in the environment must not see the prompts, and plain HTTP needs no certificates loaded.
        headers = {"Authorization": f"Bearer {self.key}"}
        reply = httpx2.post(
            self.address + path, json=body, headers=headers, timeout=None, trust_env=False, verify=False
        )
        return reply.raise_for_status().json()


class Runtime(Protocol):
    @property
    def build(self) -> str:
        """Changes whenever the runtime is upgraded."""

    def start(self, launch: Launch) -> Server: ...


@dataclass(frozen=True)
class Wheel:
    """Runs inside this process."""

    build: str

    def start(self, launch: Launch) -> Server:
        for name, value in _SHORT_WAITS.items():
            os.environ.setdefault(name, value)  # OpenMP reads them as it is loaded
        try:
            import xllamacpp
        except ImportError as error:
            raise ModelError(f"Cannot load the embedded runtime, xllamacpp: {error}") from error

        cpu = xllamacpp.ggml_backend_dev_type.GGML_BACKEND_DEVICE_TYPE_CPU
        if any(device["type"] != cpu for device in xllamacpp.get_device_info()):
            with suppress(RuntimeError):  # a GPU that is full or has a broken driver leaves the processor
                return self._start(launch, on_gpu=True)
        try:
            return self._start(launch, on_gpu=False)
        except RuntimeError as error:
            raise _cannot_load(launch, str(error)) from error

    def _start(self, launch: Launch, on_gpu: bool) -> Server:
        import xllamacpp

        key = _new_key()
        params = xllamacpp.CommonParams()
        params.model.path = str(launch.model)
        params.n_ctx = launch.context
        params.n_parallel = 1
        params.cache_ram_mib = _PROMPT_CACHE_MIB
        params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [key]
        params.ui = params.warmup = params.endpoint_slots = False
        params.verbosity = -1
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = launch.threads
        params.fit_params = on_gpu  # as many layers as the GPU's free memory holds
        params.n_gpu_layers = -1 if on_gpu else 0
        params.no_op_offload = not on_gpu
        if launch.slots:
            params.slot_save_path = f"{launch.slots}{os.sep}"
        running = [xllamacpp.Server(params)]  # it stops when the last reference to it goes
        return Server(running[0].listening_address, key, running.clear)


@dataclass(frozen=True)
class Program:
    """Runs beside this process, and ends with it. It uses a GPU by itself, if it was built for one."""

    path: Path

    @property
    def build(self) -> str:
        return file_version(self.path)

    def start(self, launch: Launch) -> Server:
        key, port = _new_key(), _free_port()
        command = [self.path, "--model", launch.model, "--ctx-size", launch.context, "--threads", launch.threads]
        command += ["--host", "127.0.0.1", "--port", port, "--parallel", 1, "--cache-ram", _PROMPT_CACHE_MIB]
        command += ["--jinja", "--no-webui", "--no-slots", "--no-warmup"]
        if launch.slots:
            command += ["--slot-save-path", launch.slots]
        # The user's LLAMA_ARG_* are meant for a server of their own. The key stays out of the list of processes.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")}
        process = subprocess.Popen(
            [sys.executable, "-I", str(Path(__file__).with_name("tether.py")), *map(str, command)],
            env=_SHORT_WAITS | inherited | {"LLAMA_API_KEY": key},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C in a chat ends the question, and not the server
        )

        def stop() -> None:
            process.communicate()

        server = Server(f"http://127.0.0.1:{port}", key, stop)
        try:
            self._wait_until_ready(server, process, launch)
        except BaseException:
            stop()
            raise
        return server

    def _wait_until_ready(self, server: Server, process: subprocess.Popen[bytes], launch: Launch) -> None:
        deadline = time.monotonic() + _LOADING_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx2.HTTPError):
                server.post("/tokenize", content="")
                return
            time.sleep(0.05)
        raise _cannot_load(launch, f"{self.path} did not start; AGENTCLI_RUNTIME=wheel passes it over")


def find_runtimes() -> list[Runtime]:
    """Those that may be used, the wheel first."""
    found: dict[str, Runtime | None] = {"wheel": find_wheel(), "llama-server": find_program()}
    if wanted := os.environ.get("AGENTCLI_RUNTIME"):
        if wanted not in found:
            raise UsageError(f"AGENTCLI_RUNTIME takes {' or '.join(found)}, not '{wanted}'")
        if not (runtime := found[wanted]):
            raise UsageError(f"AGENTCLI_RUNTIME asks for {wanted}, which is not installed or not on the PATH")
        return [runtime]
    if not any(found.values()):
        raise ModelError(NO_RUNTIME)
    return [runtime for runtime in found.values() if runtime]


def fastest(runtimes: list[Runtime], launch: Launch) -> Runtime:
    if len(runtimes) == 1:
        return runtimes[0]

    def measure(target: Path) -> None:
        print("Timing the llama-server on the PATH against the embedded runtime, once", file=sys.stderr, flush=True)
        ours, theirs = (trial_seconds(runtime, launch) for runtime in runtimes)
        target.write_text("llama-server" if theirs < ours * _CLEAR_LEAD else "wheel", encoding="utf-8")

    wheel, program = runtimes
    name = short_hash(wheel.build, program.build, file_version(launch.model), usable_cores())
    winner = built_once(model_path(f"{name}.runtime"), measure, "the choice of a runtime").read_text(encoding="utf-8")
    return program if winner == "llama-server" else wheel


def trial_seconds(runtime: Runtime, launch: Launch) -> float:
    """How long the runtime takes over a short prompt and reply. Infinite if it cannot run the model."""
    try:
        server = runtime.start(replace(launch, slots=None))
    except ModelError:
        return math.inf
    body = {"prompt": _TRIAL_PROMPT, "n_predict": _TRIAL_REPLY_TOKENS, "ignore_eos": True, "cache_prompt": False}
    try:
        timings = [server.post("/completion", **body)["timings"] for _ in range(_TRIALS)]
        return min(float(timing["prompt_ms"] + timing["predicted_ms"]) for timing in timings) / 1000
    except (httpx2.HTTPError, KeyError, ValueError):
        return math.inf
    finally:
        server.stop()


def find_wheel() -> Wheel | None:
    try:
        files = metadata.distribution("xllamacpp")
    except metadata.PackageNotFoundError:
        return None
    # The builds for a GPU have the same version as the one without.
    return Wheel(f"{files.version} {file_version(Path(str(files.locate_file('xllamacpp'))))}")


def find_program() -> Program | None:
    found = shutil.which("llama-server")
    # A relative path is a file in the working folder, which may have come with someone's documents.
    return Program(Path(found)) if found and Path(found).is_absolute() else None


def file_version(path: Path) -> str:
    status = path.stat()
    return f"{path.resolve()} {status.st_size} {status.st_mtime_ns}"


def _new_key() -> str:
    key = secrets.token_urlsafe(24)
    protect(key)
    return key


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def _cannot_load(launch: Launch, reason: str) -> ModelError:
    return ModelError(
        f"Cannot load the model {launch.model} ({reason}). It may be damaged or too large for this machine's memory"
    )
