"""What a model can do. The rest of the product asks this, and never a provider's name."""

from dataclasses import dataclass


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
