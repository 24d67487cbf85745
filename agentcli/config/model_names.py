"""Who serves the model that a name stands for."""

EMBEDDED = "embedded"
_ALIASES = {"gemini": "google_genai"}


def is_model_file(name: str) -> bool:
    prefix, colon, _ = name.partition(":")
    return name.lower().endswith(".gguf") and (not colon or len(prefix) == 1)  # one letter is a drive


def provider_of(name: str) -> str:
    """A name with no provider is one that a compatible server knows."""
    prefix, colon, _ = name.lower().partition(":")
    if name.lower() == "local" or (colon and prefix == "hf") or is_model_file(name):
        return EMBEDDED
    return _ALIASES.get(prefix, prefix) if colon else "openai"


def is_local(name: str) -> bool:
    """Whether it runs on the user's own machines. Ollama passes its cloud models on to its own servers."""
    return provider_of(name) == EMBEDDED or (provider_of(name) == "ollama" and not name.lower().endswith("cloud"))


def share_a_server(one: str, other: str) -> bool:
    """Whether the address and key of one model hold for the other. One provider's key must not go to another."""
    return provider_of(one) == provider_of(other) != EMBEDDED
