"""What a model's name means: who provides it, where it runs and which key it takes."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from agentcli.config.model_names import EMBEDDED, provider_of
from agentcli.config.settings import ModelSettings
from agentcli.errors import UsageError
from agentcli.secrets import protect

DEFAULT_OPENAI_MODEL = "gpt-5.4-mini"
NO_KEY = "not-needed"
_OLLAMA_PORT = 11434
_FORMS = "use local, openai:NAME, ollama:NAME, PROVIDER:NAME, hf:OWNER/REPO or the path of a GGUF file"


@dataclass(frozen=True)
class Endpoint:
    name: str
    """As the user would write it."""
    provider: str
    model: str
    base_url: str | None = None
    key: str | None = field(default=None, repr=False)
    key_variable: str = ""

    @property
    def embedded(self) -> bool:
        return self.provider == EMBEDDED

    @property
    def speaks_openai(self) -> bool:
        return self.provider in (EMBEDDED, "openai")

    @property
    def where(self) -> str:
        if self.embedded:
            return "on this machine"
        if self.base_url:
            return f"at {urlsplit(self.base_url).netloc.rpartition('@')[2]}"
        return "at api.openai.com" if self.provider == "openai" else f"hosted by {self.provider}"


def find_endpoint(settings: ModelSettings) -> Endpoint:
    name = settings.name or _default_name(settings)
    provider = provider_of(name)
    if provider == EMBEDDED:
        if settings.base_url:
            raise UsageError(f"{name} runs inside agentcli and takes no base URL: for a server, use -m openai:NAME")
        return _embedded(name)

    _, colon, model = name.partition(":")
    if not colon and settings.base_url:
        model = name
    if not model:
        raise UsageError(f"'{name}' does not name a model: {_FORMS}")

    variable = settings.api_key_env or _key_variable(provider)
    in_environment = os.environ.get(variable, "").strip()
    protect(in_environment)
    key = str(settings.args.get("api_key") or in_environment) or None
    protect(key)

    base_url = settings.base_url
    if provider == "ollama":
        base_url = _ollama_url(base_url or os.environ.get("OLLAMA_HOST", ""))
    elif provider == "openai":
        base_url = base_url or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE") or None
    if not key and (settings.api_key_env or (provider == "openai" and not base_url)):
        raise UsageError(f"{name} needs a key: set the environment variable {variable}, or use -m local")
    return Endpoint(name, provider, model, base_url, key, variable)


def _key_variable(provider: str) -> str:
    if provider == "google_genai":
        only_gemini = os.environ.get("GEMINI_API_KEY") and not os.environ.get("GOOGLE_API_KEY")
        return "GEMINI_API_KEY" if only_gemini else "GOOGLE_API_KEY"
    return {"ollama": "", "mistralai": "MISTRAL_API_KEY"}.get(provider, f"{provider.upper()}_API_KEY")


def _ollama_url(host: str) -> str:
    """Ollama takes `example.org`, `:11434`, `[::1]`, `example.org/ollama` or a whole URL."""
    host = host.strip().strip("\"'")
    if "://" not in host:
        address, slash, path = host.partition("/")
        if address.count(":") > 1 and not address.startswith("["):
            address = f"[{address}]"
        name, port = address, str(_OLLAMA_PORT)
        if ":" in address and not address.endswith("]"):
            name, _, port = address.rpartition(":")
        host = f"http://{name or 'localhost'}:{port}{slash}{path}"
    return host.rstrip("/").removesuffix("/v1") + "/v1"


def _default_name(settings: ModelSettings) -> str:
    hosted = settings.base_url or os.environ.get(settings.api_key_env or "OPENAI_API_KEY", "").strip()
    return f"openai:{DEFAULT_OPENAI_MODEL}" if hosted else "local"


def _embedded(name: str) -> Endpoint:
    if name.lower() == "local":
        return Endpoint("local", EMBEDDED, "local")
    if name.lower().startswith("hf:"):
        repo = name[len("hf:") :]
        if len([part for part in repo.split("/") if part]) < 2:
            raise UsageError(f"'{name}' should be hf:OWNER/REPO or hf:OWNER/REPO/FILE.gguf")
        return Endpoint(name, EMBEDDED, f"hf:{repo}")
    if not Path(name).is_file():
        raise UsageError(f"The model file {name} does not exist")
    return Endpoint(name, EMBEDDED, name)
