"""A mock of the hosts' models. It speaks each one's API, and keeps what it was sent."""

import json
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

REPLY = "Understood, and I have looked at every part of that."
SUMMARY = "<state_snapshot>Always deploy on Fridays.</state_snapshot>"


class MockModel(ThreadingHTTPServer):
    """Answers with the queued tool calls, one a request, and then with a sentence.

    A distilling task is kept apart, and answered by `distil`, which takes the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.tool_calls = []
        self.tasks = []
        self.distil = lambda request: '{"changes": []}'

    def answer(self, request):
        """Give a text, or a tool's name and arguments."""
        if "END OF THE DIGEST" in request:
            self.tasks.append(request)
            return self.distil(request)
        self.requests.append(request)
        # Hosts also ask for titles and the like, and offer no tool when they do.
        if self.tool_calls and json.loads(request).get("tools"):
            return self.tool_calls.pop(0)
        return REPLY


def _anthropic(answer):
    if isinstance(answer, str):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": answer}
    else:
        block = {"type": "tool_use", "id": _new_id(), "name": answer[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer[1])}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": _new_id(), "type": "message", "role": "assistant", "model": "mock"}
    reason = "end_turn" if isinstance(answer, str) else "tool_use"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(answer):
    if isinstance(answer, str):
        content = [{"type": "output_text", "text": answer}]
        item = {"type": "message", "role": "assistant", "content": content}
    else:
        namespace, _, name = answer[0].rpartition(".")
        item = {"type": "function_call", "call_id": _new_id(), "name": name}
        item["arguments"] = json.dumps(answer[1])
        if namespace:
            item["namespace"] = namespace
    response = {"id": _new_id()}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item | {"id": _new_id()}},
        {"type": "response.completed", "response": response},
    ]


def _chat_completions(answer):
    if isinstance(answer, str):
        delta = {"content": answer}
    else:
        function = {"name": answer[0], "arguments": json.dumps(answer[1])}
        call = {"index": 0, "id": _new_id(), "type": "function", "function": function}
        delta = {"tool_calls": [call]}
    chunk = {"id": _new_id(), "object": "chat.completion.chunk", "created": 1, "model": "mock"}
    reason = "stop" if isinstance(answer, str) else "tool_calls"
    usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
    return [
        chunk | {"choices": [{"index": 0, "delta": {"role": "assistant"} | delta}]},
        chunk | {"choices": [{"index": 0, "delta": {}, "finish_reason": reason}], "usage": usage},
    ]


def _gemini(answer):
    if isinstance(answer, str):
        part = {"text": answer}
    else:
        part = {"functionCall": {"name": answer[0], "args": answer[1]}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": {"totalTokenCount": 2}}]


_APIS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/chat/completions": _chat_completions,
    ":streamGenerateContent": _gemini,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if path.endswith(":generateContent"):  # Gemini's summaries are not streamed
            self._send("application/json", json.dumps(_gemini(SUMMARY)[0]))
            return
        if api is None:
            self.send_error(404)
            return
        stream = ""
        for event in api(self.server.answer(body)):
            if "type" in event:
                stream += f"event: {event['type']}\n"
            stream += f"data: {json.dumps(event)}\n\n"
        if api is _chat_completions:
            stream += "data: [DONE]\n\n"
        self._send("text/event-stream", stream)

    def _send(self, content_type, text):
        self.send_response(200)
        self.send_header("content-type", content_type)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _new_id():
    return f"id_{uuid4().hex[:16]}"
