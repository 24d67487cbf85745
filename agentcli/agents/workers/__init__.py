"""One module for each agent type, beside its prompts."""
