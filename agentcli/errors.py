"""The failures a user can meet. Each message says what failed and what to do."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError

EXTRAS = {
    "anthropic": ["langchain-anthropic>=1.9"],
    "community": ["langchain-community>=0.4"],
    "duckdb": ["duckdb>=1.2"],
    "gemini": ["langchain-google-genai>=4.6"],
    "mcp": ["anyio>=4.9", "fastmcp>=4.0.11", "mcp>=2.3"],
    "mysql": ["pymysql>=1.1"],
    "parquet": ["pyarrow>=17"],
    "postgres": ["psycopg[binary]>=3.2"],
}
"""As in pyproject.toml."""


class AgentError(Exception):
    """A model, service or file failed."""

    exit_code = 1


class UsageError(AgentError):
    """Bad flags or a bad config."""

    exit_code = 2


class DocumentError(AgentError):
    """A document cannot be read."""


class ModelError(AgentError):
    """The model cannot be reached or gave nothing usable."""


class ContextFullError(ModelError):
    """The prompt does not fit the model's context."""


class ToolError(AgentError):
    """A tool refused its input or failed. In a run this becomes an observation."""


class OutOfTime(Exception):
    """The run's deadline has passed. It is no failure: the runner ends the question with what it has."""


def missing_extra(what: str, extra: str) -> str:
    """It names the packages themselves, as that works however agentcli was installed."""
    packages = " ".join(f'"{package}"' for package in EXTRAS[extra])
    return f"{what} needs the '{extra}' extra: run pip install {packages} where agentcli is installed"


def describe_invalid(error: "ValidationError") -> str:
    """The first thing that is wrong with a value, after its place."""
    problem = error.errors()[0]
    return ": ".join([*map(str, problem["loc"]), problem["msg"]])


def describe(error: BaseException) -> str:
    """One line about any exception, for a person to read."""
    if isinstance(error, AgentError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error) if type(error) is ValueError else f"{type(error).__name__}: {error}"
