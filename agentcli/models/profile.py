"""What a model can do. The rest of the product asks this, and never a provider's name."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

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


_SNAPSHOT = re.compile(r"(?:ft:)?(.+?)(?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|latest))?(?::.*)?")
# The list drops older models and lags behind new ones. Every model of these families calls tools.
_FAMILIES = {
    r"gpt-4[.o]": ModelProfile(LARGE_CONTEXT, tool_calling=True, images=True),
    r"gpt-(?:[5-9]|[1-9]\d(?!-turbo))": ModelProfile(LARGE_CONTEXT, tool_calling=True, thinking=True, images=True),
    r"o\d\b": ModelProfile(LARGE_CONTEXT, tool_calling=True, thinking=True),
    r"claude-|gemini-": ModelProfile(LARGE_CONTEXT, tool_calling=True, schemas=False, thinking=True, images=True),
}


def overridden(profile: ModelProfile, settings: ModelSettings) -> ModelProfile:
    """The config has the last word."""
    given = settings.profile.model_dump(exclude_none=True)
    if settings.context_window:
        given["context"] = settings.context_window
    return replace(profile, **given)


def base_model(name: str) -> str:
    """The model of which this is a dated snapshot or a fine-tuning."""
    found = _SNAPSHOT.fullmatch(name)
    return found[1] if found else name


def hosted_profile(name: str, listed: Mapping[str, Any], speaks_openai: bool) -> ModelProfile:
    if not listed.get("max_input_tokens"):
        unknown = ModelProfile(LARGE_CONTEXT) if speaks_openai else _from_list(listed)
        return next((profile for family, profile in _FAMILIES.items() if re.match(family, base_model(name))), unknown)

    profile = _from_list(listed)
    if not speaks_openai:
        return profile

    # OpenAI's figure is often the whole window, of which the longest reply's share is closed to the prompt.
    context = max(profile.context - listed.get("max_output_tokens", 0), profile.context // 2)
    return replace(profile, context=context)


def _from_list(listed: Mapping[str, Any]) -> ModelProfile:
    can_rest = "none" in (listed.get("reasoning_effort_levels") or ())
    return ModelProfile(
        listed.get("max_input_tokens") or LARGE_CONTEXT,
        tool_calling=bool(listed.get("tool_calling")),
        schemas=bool(listed.get("structured_output")),
        thinking=bool(listed.get("reasoning_output")),
        thinks_unasked=not (can_rest and listed.get("reasoning_effort_default", "none") == "none"),
        images=bool(listed.get("image_inputs")),
    )
