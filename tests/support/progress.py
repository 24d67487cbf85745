"""Finds the thread in which a progress log watches the clock."""


def is_watching(thread):
    return thread.name.endswith("(_watch)")
