"""What a model can do. The rest of the product asks this, and never a provider's name."""

from dataclasses import dataclass, replace

from agentcli.config.settings import ModelSettings

SMALL_CONTEXT, LARGE_CONTEXT = 4096, 128_000


@dataclass(frozen=True)
class ModelProfile:
    context: int
    """The tokens that a prompt and its reply may take."""
    small: bool = False
    """It needs tight constraints: short observations, and replies decoded under a schema."""
    tool_calling: bool = False
    schemas: bool = True
    """Its server holds a reply to a JSON Schema."""
    grammars: bool = False
    """Its server also holds a string to the schema's `pattern`, as llama.cpp does."""
    thinking: bool = False
    images: bool = False
    thinks_unasked: bool = True
    """If it can think, it does so without a `reasoning_effort`."""


def overridden(profile: ModelProfile, settings: ModelSettings) -> ModelProfile:
    """The config has the last word."""
    given = settings.profile.model_dump(exclude_none=True)
    if settings.context_window:
        given["context"] = settings.context_window
    return replace(profile, **given)
