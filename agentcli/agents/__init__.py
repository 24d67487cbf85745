"""The runner, which is the one loop, and one worker for each agent type."""
