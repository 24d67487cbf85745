"""What the scripted server does when it is asked to judge an answer."""

import json

from agentcli.checking.model_judge import INSTRUCTIONS


def case_in(request):
    """What a judge is given, in any provider's request. None if it is no request to a judge."""
    texts = list(_texts(request))
    if not any(INSTRUCTIONS in text for text in texts):
        return None
    decoder = json.JSONDecoder()
    return next(decoder.raw_decode(text)[0] for text in texts if text.startswith("{") and '"claims"' in text)


def trusting(case):
    """Marks what code doubts, and passes the rest. A test of what words mean gives its own judge."""
    sources = case.get("sources", [])
    rulings = []
    for claim in case["claims"]:
        verdict = "not_stated" if claim.get("doubts") else "supported" if sources else "no_claim"
        nearest = sorted(sources, key=lambda source: -sum(word in str(source) for word in claim["text"].split()))
        numbers = claim.get("cites") or [source["source"] for source in nearest[:1]]
        rulings.append({"claim": claim["claim"], "sources": numbers, "quote": "", "reason": "", "verdict": verdict})
    return {"claims": rulings, "reason": "", "answered": "wholly"}


def ruling(*verdicts, answered="wholly", reason=""):
    """A judge that gives these verdicts in turn. Each is a word, or a word and its reason."""

    def judge(case):
        said = trusting(case)
        for claim, verdict in zip(said["claims"], verdicts, strict=False):
            claim["verdict"], claim["reason"] = (verdict, "") if isinstance(verdict, str) else verdict
        return said | {"answered": answered, "reason": reason}

    return judge


def _texts(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)
