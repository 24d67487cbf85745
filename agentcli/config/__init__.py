"""Finding and loading YAML. Each tool type owns its own settings model."""
