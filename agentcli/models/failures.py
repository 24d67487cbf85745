"""Reads a model server's failure: what to tell the user, and whether trying again can help."""

import re
from dataclasses import dataclass
from typing import Any

from agentcli.errors import ContextFullError, ModelError
from agentcli.models.endpoint import Endpoint
from agentcli.secrets import redact
from agentcli.text.sentences import shorten, squeeze

MAX_WAIT = 30.0
_FULL = re.compile(r"context[ _](length|size|window)|exceed_context|prompt is too long|too many tokens", re.IGNORECASE)


@dataclass(frozen=True)
class Failure:
    error: ModelError
    temporary: bool = False
    wait: float | None = None
    rejected: str = ""
    """The request parameter that the server would not take."""


def diagnose(error: Exception, endpoint: Endpoint, sent: list[str]) -> Failure:
    status = getattr(error, "status_code", None)
    body: Any = getattr(error, "body", None)
    body = body if isinstance(body, dict) else {}
    said = shorten(squeeze(redact(str(body.get("message") or error))), 300)
    model = f"{endpoint.name} {endpoint.where}"
    codes = f"{body.get('code')} {body.get('type')}"
    kind = " ".join(parent.__name__ for parent in type(error).__mro__)
    if "insufficient_quota" in codes or status == 402:
        return Failure(ModelError(f"{model}: the account is out of quota. Check its plan and billing. ({said})"))
    if status != 429 and (_FULL.search(f"{codes} {said}") or "ContextOverflow" in kind):
        advice = "Set model.context_window to the server's real limit, or raise that limit"
        return Failure(ContextFullError(f"The prompt does not fit the context of {model}. {advice}. ({said})"))
    if status in (400, 422, 500, 501):
        named = sorted((found.start(), name) for name in sent if (found := re.search(rf"\b{name}\b", said)))
        rejected = str(body.get("param") or (named[0][1] if named and status != 500 else ""))
        if rejected in sent:
            return Failure(ModelError(f"{model} rejected '{rejected}': {said}"), rejected=rejected)
    if status in (401, 403):
        variable = endpoint.key_variable or "the variable named by model.api_key_env"
        return Failure(ModelError(f"{model} refused the API key (HTTP {status}): check {variable}. ({said})"))
    if status == 404:
        advice = f"run `ollama pull {endpoint.model}`" if endpoint.provider == "ollama" else "check the name and URL"
        return Failure(ModelError(f"{model} was not found (HTTP 404): {advice}. ({said})"))
    if status:
        wait = retry_after(getattr(getattr(error, "response", None), "headers", {}))
        temporary = (status in (408, 409, 429) or status >= 500) and (wait or 0) <= MAX_WAIT
        what = "is rate limited" if status == 429 else "failed"
        later = f" It asks to wait {wait:.0f} s." if wait else ""
        return Failure(ModelError(f"{model} {what} (HTTP {status}): {said}{later}"), temporary, wait)
    if "Timeout" in kind:
        return Failure(ModelError(f"{model} timed out. If it is only slow, raise model.timeout"), temporary=True)
    if "Connect" in kind:
        where = endpoint.base_url or endpoint.where.removeprefix("at ")
        message = f"Cannot connect to {redact(where)} for {endpoint.name}: is the server running and reachable?"
        return Failure(ModelError(message), temporary=True)
    return Failure(ModelError(f"{model} failed: {said}"), temporary=True)


def retry_after(headers: Any) -> float | None:
    try:
        return max(float(headers.get("retry-after")), 0)
    except (TypeError, ValueError):
        return None
