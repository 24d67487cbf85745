"""Loopback servers that speak a hosted provider's protocol, and refuse what that provider refuses."""

import base64
import json
import re

from tests.support.servers import ModelServer, Stream, chunk, events

TOOL_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")
GEMINI_TOOL_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.:-]{0,127}")


def signed(thinking):
    return base64.b64encode(f"signed:{thinking}".encode()).decode()


def schemas_in(value):
    """Every mapping in a tool's declaration, however deep."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from schemas_in(inner)


class Provider(ModelServer):
    """`refused` lists the rules that requests broke. A reply's `finish` is given in OpenAI's words."""

    def __init__(self):
        super().__init__()
        self.refused, self.paths = [], []
        self.thoughts = {}  # what it was thinking when it made each call

    def post(self, handler, request):
        self.paths.append(handler.path)
        if problem := next(self.problems(handler, request), None):
            self.refused.append(problem)
            return handler.send(400, self.error(400, problem))
        return super().post(handler, request)

    def numbered(self, reply):
        calls = [(f"call_{len(self.requests)}_{n}", *call) for n, call in enumerate(reply.calls)]
        if calls and reply.thinking:
            self.thoughts[calls[0][0]] = reply.thinking
        return calls

    def error(self, status, message):
        return {"error": {"message": message, "type": "invalid_request_error", "param": None, "code": None}}


class OpenAIChat(Provider):
    """Chat Completions, with the rules of DeepSeek (reasoning), Gemini (signatures) and Mistral (order) too."""

    name = "openai:gpt-5.4-mini"
    keep_alive = ": keep-alive\n\n"

    def problems(self, handler, request):
        if not handler.path.endswith("/chat/completions"):
            yield "Invalid URL"
        if not all(TOOL_NAME.fullmatch(tool["function"]["name"]) for tool in request.get("tools", ())):
            yield "Invalid tool name"
        if any(spec.get("type") == "array" and "items" not in spec for spec in schemas_in(request.get("tools"))):
            yield "Invalid schema for function: array schema missing items"
        if any({"oneOf", "anyOf", "allOf"} & set(tool["function"]["parameters"]) for tool in request.get("tools", ())):
            yield "Invalid schema for function: it must not have oneOf, anyOf or allOf at the top level"
        waiting, previous = [], None
        for message in request["messages"]:
            if message["role"] == "tool":
                waiting.remove(message["tool_call_id"])
            elif waiting:
                yield "Each tool call must be followed by a tool message"
            if (previous, message["role"]) in (("tool", "user"), ("user", "user")):
                yield f"Unexpected role 'user' after role '{previous}'"
            previous = message["role"]
            for call in message.get("tool_calls", ()):
                waiting.append(call["id"])
                if thinking := self.thoughts.get(call["id"]):
                    if message.get("reasoning_content") != thinking:
                        yield "reasoning_content must be passed back"
                    if call.get("extra_content") != {"google": {"thought_signature": signed(thinking)}}:
                        yield "Function call is missing a thought_signature"

    def answer(self, handler, request, reply):
        if not reply.thinking:
            return super().answer(handler, request, reply)
        calls = [
            {"id": id, "index": n, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
            for n, (id, name, arguments) in enumerate(self.numbered(reply))
        ]
        if calls:
            calls[0]["extra_content"] = {"google": {"thought_signature": signed(reply.thinking)}}
        parts = [chunk(reasoning_content=reply.thinking[:4]), chunk(reasoning_content=reply.thinking[4:])]
        parts += [chunk(content=reply.text), *(chunk(tool_calls=[call]) for call in calls), chunk(reply.finish)]
        return handler.stream(Stream(events(*parts)))


class OpenAIResponses(Provider):
    name = "openai:gpt-5.6"
    keep_alive = events({"type": "keepalive"})[0]

    def problems(self, handler, request):
        if not handler.path.endswith("/responses"):
            if request.get("tools"):
                yield "Function tools are not supported for this model in /v1/chat/completions. Use /v1/responses."
            return
        for name in {"stop", "max_tokens", "max_completion_tokens", "response_format", "temperature"} & set(request):
            yield f"Unsupported parameter: '{name}'"
        items = [item for item in request["input"] if item.get("role") != "assistant"]
        for before, item in zip([{}, *items], items, strict=False):
            if item.get("type") == "reasoning" and not item.get("encrypted_content"):
                yield "Items are not persisted when store is false"
            if item.get("type") == "function_call":
                if not any(i.get("type") == "function_call_output" and i["call_id"] == item["call_id"] for i in items):
                    yield "No tool output found for function call"
                thinking = self.thoughts.get(item["call_id"])
                if thinking and before.get("encrypted_content") != signed(thinking):
                    yield "The encrypted content could not be verified"

    def answer(self, handler, request, reply):
        if not handler.path.endswith("/responses"):
            return ModelServer.answer(self, handler, request, reply)
        items = []
        if reply.thinking:
            items.append({"type": "reasoning", "id": f"rs_{len(self.requests)}", "summary": []})
            if "reasoning.encrypted_content" in request.get("include", ()):
                items[0]["encrypted_content"] = signed(reply.thinking)
        if reply.text or reply.refusal:
            part = {"type": "output_text", "text": reply.text, "annotations": []}
            part = {"type": "refusal", "refusal": reply.refusal} if reply.refusal else part
            items.append({"type": "message", "id": "msg_1", "role": "assistant", "content": [part]})
        items += [
            {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": json.dumps(arguments)}
            for id, name, arguments in self.numbered(reply)
        ]
        reason = {"length": "max_output_tokens", "content_filter": "content_filter"}.get(reply.finish)
        response = {
            "id": "resp_1", "object": "response", "created_at": 1, "model": request["model"], "output": items,
            "status": "incomplete" if reason else "completed", "incomplete_details": reason and {"reason": reason},
            "usage": {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110},
            "parallel_tool_calls": True, "tool_choice": "auto", "tools": [],
        }  # fmt: skip
        if not request.get("stream"):
            return handler.send(200, response)
        parts = [{"type": "response.created", "response": response | {"output": [], "status": "in_progress"}}]
        for index, item in enumerate(items):
            place = {"output_index": index, "item_id": item["id"], "content_index": 0}
            opened = item | {"arguments": ""} if item["type"] == "function_call" else item
            parts.append({"type": "response.output_item.added", "item": opened, "output_index": index})
            if item["type"] == "function_call":
                parts.append({"type": "response.function_call_arguments.delta", "delta": item["arguments"], **place})
            elif item["type"] == "message" and reply.refusal:
                parts.append({"type": "response.refusal.done", "refusal": reply.refusal, **place})
            elif item["type"] == "message":
                parts.append({"type": "response.output_text.delta", "delta": reply.text, **place})
            parts.append({"type": "response.output_item.done", "item": item, "output_index": index})
        if not reply.cut:
            parts.append({"type": f"response.{response['status']}", "response": response})
        return handler.stream(Stream(events(*parts)))


class Anthropic(Provider):
    name = "anthropic:claude-sonnet-5"
    keep_alive = events({"type": "ping"})[0]

    def __init__(self):
        super().__init__()
        self.url = self.address
        self.prefixes = {}  # the request that each call, and the thinking before it, came in reply to
        self.usage = {"input_tokens": 100, "output_tokens": 10}

    def error(self, status, message):
        return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}

    def problems(self, handler, request):
        if "temperature" in request:
            yield "`temperature` is deprecated for this model."
        if "max_tokens" not in request or not (handler.headers["x-api-key"] or handler.headers["Authorization"]):
            yield "max_tokens and a key are required"
        if not all(TOOL_NAME.fullmatch(tool["name"]) and "input_schema" in tool for tool in request.get("tools", ())):
            yield "Invalid tool"
        if any({"oneOf", "anyOf", "allOf"} & set(tool["input_schema"]) for tool in request.get("tools", ())):
            yield "input_schema does not support oneOf, allOf, or anyOf at the top level"
        if "haiku-4" in request["model"] and "effort" in request.get("output_config", {}):
            yield "This model does not support the effort parameter."
        if request["messages"][-1]["role"] != "user":
            yield "The conversation must end with a user message"
        waiting = set()
        for position, message in enumerate(request["messages"]):
            blocks = message["content"]
            blocks = [{"type": "text", "text": blocks}] if isinstance(blocks, str) else blocks
            if not blocks or any(block["type"] == "text" and not block["text"].strip() for block in blocks):
                yield "text content blocks must be non-empty"
            if any({"index", "partial_json"} & set(block) for block in blocks):
                yield "Extra inputs are not permitted"
            if waiting != {block["tool_use_id"] for block in blocks if block["type"] == "tool_result"}:
                yield "Each tool_use must have a tool_result in the next message"
            waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
            prefix = (request.get("system"), request.get("tools"), request["messages"][:position])
            if blocks[0]["type"] == "thinking" and any(self.prefixes.get(id, prefix) != prefix for id in waiting):
                yield "Invalid `signature` in `thinking` block. The block is bound to a different conversation."
            for thinking in (self.thoughts[id] for id in waiting if id in self.thoughts):
                if blocks[0] != {"type": "thinking", "thinking": thinking, "signature": signed(thinking)}:
                    yield "Invalid `signature` in `thinking` block"

    def answer(self, handler, request, reply):
        blocks = []  # each as it opens, with its deltas
        if reply.thinking:
            deltas = [{"type": "thinking_delta", "thinking": part} for part in (reply.thinking[:4], reply.thinking[4:])]
            deltas.append({"type": "signature_delta", "signature": signed(reply.thinking)})
            blocks.append(({"type": "thinking", "thinking": "", "signature": ""}, deltas))
        if reply.text:
            blocks.append(({"type": "text", "text": ""}, [{"type": "text_delta", "text": reply.text}]))
        for id, name, arguments in self.numbered(reply):
            self.prefixes[id] = (request.get("system"), request.get("tools"), request["messages"])
            delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
            blocks.append(({"type": "tool_use", "id": id, "name": name, "input": {}}, [delta]))
        endings = {"length": "max_tokens", "content_filter": "refusal"}
        ending = endings.get(reply.finish, "tool_use" if reply.calls else "end_turn")
        usage = self.usage
        message = {"id": "m", "type": "message", "role": "assistant", "model": request["model"], "usage": usage}
        if not request.get("stream"):
            return handler.send(
                200, message | {"content": [{"type": "text", "text": reply.text}], "stop_reason": ending}
            )
        parts = [{"type": "message_start", "message": message | {"content": []}}]
        for index, (block, deltas) in enumerate(blocks):
            parts.append({"type": "content_block_start", "index": index, "content_block": block})
            parts += [{"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas]
            parts.append({"type": "content_block_stop", "index": index})
        if not reply.cut:
            parts.append({"type": "message_delta", "delta": {"stop_reason": ending}, "usage": usage})
            parts.append({"type": "message_stop"})
        return handler.stream(Stream(events(*parts)))


class Gemini(Provider):
    name = "google_genai:gemini-3.5-flash"
    keep_alive = "\n"

    def __init__(self):
        super().__init__()
        self.url = self.address

    def error(self, status, message):
        return {"error": {"code": status, "message": message, "status": "INVALID_ARGUMENT"}}

    def problems(self, handler, request):
        if not handler.headers["x-goog-api-key"]:
            yield "API key not valid"
        declared = [function for tool in request.get("tools", ()) for function in tool["functionDeclarations"]]
        if not all(GEMINI_TOOL_NAME.fullmatch(function["name"]) for function in declared):
            yield "Invalid function name. Must start with a letter or an underscore."
        for spec in schemas_in(declared):
            if spec.get("type") == "ARRAY" and not spec.get("items"):
                yield "parameters.properties.items: missing field."
            if "enum" in spec and spec.get("type") != "STRING":
                yield "enum: only allowed for STRING type"
        if "gemini-2.5" in handler.path and "level" in str(request["generationConfig"].get("thinkingConfig")).lower():
            yield "Thinking level is not supported for this model."
        waiting = []
        for content in request["contents"]:
            parts = content["parts"]
            if waiting != [part["functionResponse"]["name"] for part in parts if "functionResponse" in part]:
                yield "The number of function response parts must equal the number of function call parts"
            calls = [part for part in parts if "functionCall" in part]
            waiting = [part["functionCall"]["name"] for part in calls]
            if calls and self.thoughts and calls[0].get("thoughtSignature") not in map(signed, self.thoughts.values()):
                yield "Function call is missing a thought_signature"

    def answer(self, handler, request, reply):
        parts = [{"text": text} for text in (reply.text[:3], reply.text[3:]) if text]
        calls = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in self.numbered(reply)]
        if calls and reply.thinking:
            calls[0]["thoughtSignature"] = signed(reply.thinking)
        ending = {"length": "MAX_TOKENS", "content_filter": "SAFETY"}.get(reply.finish, "STOP")

        def response(parts, written, **candidate):
            return {
                "candidates": [{"content": {"role": "model", "parts": parts}, **candidate}],
                "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": written},
                "modelVersion": "gemini-3.5-flash",
            }

        if "streamGenerateContent" not in handler.path:
            return handler.send(200, response(parts + calls, 10, finishReason=ending))
        pieces = [response([part], written) for written, part in enumerate(parts + calls, 1)]
        if not reply.cut:
            pieces.append(response([{"text": ""}], 10, finishReason=ending))
        return handler.stream(Stream(events(*pieces)))


class Ollama(Provider):
    """Its own API. Unless told not to, it reads no more of a prompt than its context holds, and says nothing."""

    name = "ollama:llama"
    keep_alive = json.dumps({"model": "llama", "message": {"role": "assistant", "content": ""}, "done": False}) + "\n"

    def __init__(self):
        super().__init__()
        self.url = self.address
        self.show(70_600_000_000, "tools", "thinking")

    def show(self, size, *abilities, trained=131072, **fields):
        facts = {"general.parameter_count": size, "llama.context_length": trained}
        self.pages["/api/show"] = {"capabilities": ["completion", *abilities], "model_info": facts, **fields}

    def error(self, status, message):
        return {"error": message}

    def post(self, handler, request):
        return self.get(handler, {}) if handler.path == "/api/show" else super().post(handler, request)

    def problems(self, handler, request):
        abilities = self.pages["/api/show"]["capabilities"]
        if handler.path != "/api/chat":
            yield "Not its own API"
        if request.get("think") and "thinking" not in abilities:
            yield '"llama" does not support thinking'
        if request.get("tools") and "tools" not in abilities:
            yield "llama does not support tools"
        if request.get("truncate") is False and self.tokens(request) > self.context(request):
            yield "the input length exceeds the context length"

    def tokens(self, request):
        return len(json.dumps(request["messages"])) // 4

    def context(self, request):
        trained = self.pages["/api/show"]["model_info"]["llama.context_length"]
        return min(request["options"].get("num_ctx", 4096), trained)

    def answer(self, handler, request, reply):
        def line(**message):
            return {"model": request["model"], "message": {"role": "assistant", "content": "", **message}}

        calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in reply.calls]
        read = min(self.tokens(request), self.context(request))
        ending = {"done": True, "done_reason": reply.finish, "prompt_eval_count": read, "eval_count": 10}
        if not request.get("stream", True):
            return handler.send(200, line(content=reply.text, thinking=reply.thinking, tool_calls=calls) | ending)
        lines = [line(thinking=reply.thinking), line(content=reply.text), line(tool_calls=calls)]
        lines += [] if reply.cut else [line() | ending]
        return handler.stream(Stream(json.dumps({"done": False} | value) + "\n" for value in lines))
