"""The Python tools of the scenarios."""


def multiply(a: int, b: int) -> int:
    """Multiply two integers."""
    return a * b


def add(a: int, b: int) -> int:
    """Add two integers."""
    return a + b


def magic_formula(revenue: float, cost: float) -> float:
    """Runs the magic formula on revenue and cost."""
    return revenue - cost


def draft_message(to: str, subject: str, body: str) -> str:
    """Draft a message to an address."""
    return f"Drafted '{subject}' to {to}"
