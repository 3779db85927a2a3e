"""An OpenAI-compatible service on loopback.

    with ModelStandIn() as server:      # or the model_server fixture
        server.reply = "Hello."         # or a function of the request body
        server.reply = Use("search", query="keys")  # calls a tool, if the request offers any
        server.fail(429)                # faults apply to the next chat requests, one each
        stall = server.stall(after=1)   # stall.reached.wait(), then stall.release()

Some names in ROSEMARY_MODEL behave as OpenAI's models do: gpt-5.6 takes tools only with
`reasoning_effort` "none", gpt-6-astra only at /responses, and gpt-5 fails if its cap is small.

`env` switches retries off, so that one scripted fault is one failure.
"""

import email
import json
import math
import re
import select
import threading
import zlib
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

ROLES = {"system", "developer", "user", "assistant", "tool"}
PARAMETERS = {
    *("model", "messages", "stream", "stream_options", "response_format", "temperature"),
    *("max_tokens", "max_completion_tokens", "tools", "tool_choice", "reasoning_effort"),
    "prompt_cache_options",
}
RESPONSES_PARAMETERS = {
    *("model", "input", "stream", "temperature", "max_output_tokens", "tools", "store"),
    "prompt_cache_options",
}
THINKING_TOKENS = 200
NOTHING_LEARNED = {"facts": [], "items": [], "insights": []}


def read_question(body):
    """Return the person's words, without the records before them and the guidance after."""
    last = body["messages"][-1]["content"]
    framed = re.search(r"^[^\[\n]+ (?:asks|says): (.*)\n\nAnswer [^\n]*\Z", last, re.M | re.S)
    return framed[1] if framed else re.sub(r"\A.*?It is now [^\n]*\n\n", "", last, flags=re.S)


def error_body(message, code=None, param=None, type="invalid_request_error"):
    return {"error": {"message": message, "type": type, "param": param, "code": code}}


def event(content=None, finish_reason=None, **delta):
    """One chunk of a stream, as sent."""
    delta = delta if content is None else {"content": content, **delta}
    return _data({"choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]})


class Use:
    """A reply that says some words and calls a tool. With none on offer, only the words come."""

    def __init__(self, tool, saying="", /, **arguments):
        self.tool, self.saying, self.arguments = tool, saying, json.dumps(arguments)

    def whole(self):
        function = {"name": self.tool, "arguments": self.arguments}
        return [{"id": "call_1", "type": "function", "function": function}]

    def events(self):
        opening = {"index": 0, "id": "call_1", "function": {"name": self.tool, "arguments": ""}}
        yield event(tool_calls=[opening])
        for piece in re.findall(".{1,7}", self.arguments):
            yield event(tool_calls=[{"index": 0, "function": {"arguments": piece}}])


class Stall:
    def __init__(self, after):
        self.after = after
        self.reached = threading.Event()
        self.released = threading.Event()
        self.abandoned = threading.Event()

    def release(self):
        self.released.set()


class ModelStandIn:
    def __init__(self, reply="OK.", *, key="stand-in-key", delay=0.0, upkeep_apart=False):
        """With `upkeep_apart`, background work learns nothing, and is kept out of the records."""
        self.upkeep_apart = upkeep_apart
        self.reply = reply
        self.key = key
        self.delay = delay
        self.report_usage = True
        self.transcript = None  # With none, the service has no such route.
        self.has_responses = True
        self.context = None  # The words that a prompt may have.
        self.requests = []
        self.headers = []
        self.paths = []
        self.ports = []
        self._faults = deque()
        self._closed = threading.Event()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.standin = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def env(self):
        return {
            "ROSEMARY_MODEL": "stand-in",
            **({"ROSEMARY_UPKEEP_MODEL": "upkeep"} if self.upkeep_apart else {}),
            "OPENAI_BASE_URL": self.url,
            "OPENAI_API_KEY": self.key,
            "AZURE_OPENAI_ENDPOINT": "",
            "AZURE_OPENAI_API_KEY": "",
            "ROSEMARY_MODEL_PROXY": "",
            "ROSEMARY_MODEL_RETRIES": "0",
        }

    def prompts(self):
        """All the text of each chat request."""
        return [_prompt(body) for body in list(self.requests) if "messages" in body]

    def fail(self, status=500, body=None, *, headers=None, times=1):
        """Answer with this status and body: JSON, or a string sent as it is."""
        body = error_body("Scripted failure.") if body is None else body
        self._faults.extend([lambda handler, _: handler.send(status, body, headers)] * times)

    def cut(self, after=1, *, cleanly=False):
        """Stop after some words: drop the connection, or end with no finish_reason."""
        self._faults.append(lambda handler, body: handler.chat(body, cut=after, cleanly=cleanly))

    def stall(self, after=0):
        """Go silent after some words, until released. `abandoned` tells of a hang-up."""
        stall = Stall(after)
        self._faults.append(lambda handler, body: handler.chat(body, stall=stall))
        return stall

    def raw(self, events):
        """Send a string, or each string of an iterable, as the event stream."""
        events = [events] if isinstance(events, str) else events
        self._faults.append(lambda handler, _: handler.send_events(events))


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def handle(self):
        self.standin = self.server.standin
        with suppress(ConnectionError):
            super().handle()

    def do_POST(self):
        standin = self.standin
        sent, kind = (
            self.rfile.read(int(self.headers["Content-Length"])),
            self.headers["Content-Type"],
        )
        if len(sent) < int(self.headers["Content-Length"]):
            raise ConnectionAbortedError
        body = _form(kind, sent) if kind.startswith("multipart/") else json.loads(sent)
        if standin._closed.is_set():
            raise ConnectionAbortedError
        if standin.upkeep_apart and body.get("model") == "upkeep":
            return self.chat(body, reply=NOTHING_LEARNED)
        standin.headers.append({name.lower(): value for name, value in self.headers.items()})
        standin.paths.append(self.path)
        standin.ports.append(self.client_address[1])
        standin.requests.append(body)
        route = urlsplit(self.path).path
        if route.startswith("/openai/"):
            authorized = self.headers["api-key"] == standin.key
        else:
            authorized = self.headers["Authorization"] == f"Bearer {standin.key}"
        if standin.key and not authorized:
            return self.send(401, error_body("Incorrect API key provided.", "invalid_api_key"))
        if route == "/openai/v1/audio/transcriptions":
            return self.send(404, error_body("No such deployment.", "DeploymentNotFound"))
        if route.startswith("/openai/deployments/") and "api-version=" not in self.path:
            return self.send(404, error_body("Resource not found", "404"))
        if route.endswith("/audio/transcriptions") and standin.transcript is not None:
            return self.send(200, {"text": standin.transcript})
        if route == "/v1/embeddings":
            return self.send(*_embeddings(body))
        if route in ("/v1/responses", "/openai/v1/responses") and standin.has_responses:
            respond, refusal = _Handler.respond, _check_responses_request(body)
        elif not re.fullmatch(
            r"(/v1|/openai/v1|/openai/deployments/[^/]+)/chat/completions", route
        ):
            return self.send(404, error_body("Unknown route."))
        elif problem := _broken_rule(body):
            return self.send(400, error_body(problem))
        else:
            respond, refusal = _Handler.chat, _check_for_model(body)
            if standin.context and len(_prompt(body).split()) > standin.context:
                message = "the request exceeds the available context size, try increasing it"
                refusal = error_body(message, 400, type="exceed_context_size_error")
        if refusal:
            return self.send(400, refusal)
        with suppress(IndexError):
            respond = standin._faults.popleft()
        return respond(self, body)

    def respond(self, body):
        """Answer as the Responses API does."""
        reply = self.standin.reply
        reply = reply(body) if callable(reply) else reply
        words = re.findall(r"\s*\S+", reply.saying if isinstance(reply, Use) else reply)
        cap = body.get("max_output_tokens", len(words))
        content = [{"type": "output_text", "text": "".join(words[:cap])}]
        output = [{"type": "reasoning", "summary": []}, {"type": "message", "content": content}]
        if isinstance(reply, Use):
            call = {"call_id": "call_1", "name": reply.tool, "arguments": reply.arguments}
            output.append({"type": "function_call", **call})
        response = {"object": "response", "status": "completed", "error": None, "output": output}
        response["usage"] = {"input_tokens": len(body["input"]), "output_tokens": len(words[:cap])}
        if len(words) > cap:
            response["status"] = "incomplete"
            response["incomplete_details"] = {"reason": "max_output_tokens"}
        if not body.get("stream"):
            return self.send(200, response)
        events = [
            {"type": "response.created", "response": {"status": "in_progress", "output": []}},
            *({"type": "response.output_text.delta", "delta": word} for word in words[:cap]),
            *({"type": "response.output_item.done", "item": item} for item in output),
            {"type": f"response.{response['status']}", "response": response},
        ]
        return self.send_events(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)

    def chat(self, body, cut=None, cleanly=False, stall=None, reply=None):
        if stall and not (stall.after and body.get("stream")):
            self.hold(stall)
        reply = reply or self.standin.reply
        reply = reply(body) if callable(reply) else reply
        use = reply if isinstance(reply, Use) and body.get("tools") else None
        if isinstance(reply, Use):
            reply = reply.saying if use else reply.saying or "OK."
        # A word stands for a token.
        words = re.findall(r"\s*\S+|\s+", reply if isinstance(reply, str) else json.dumps(reply))
        cap = body.get("max_completion_tokens") or body.get("max_tokens") or len(words)
        finish, words = "length" if len(words) > cap else "stop", words[:cap]
        finish = "tool_calls" if use else finish
        read = len(_prompt(body).split())
        counts = {"prompt_tokens": read, "completion_tokens": len(words)}
        usage = counts | {"total_tokens": read + len(words)} if self.standin.report_usage else None
        if cut is not None:
            finish, words, usage = None, words[:cut], None
        broken = cut is not None and not cleanly

        def events():
            yield event("", role="assistant")
            for count, word in enumerate(words, 1):
                yield event(word)
                if stall and count == stall.after:
                    self.hold(stall)
            if broken:
                raise ConnectionAbortedError
            if finish:
                yield from use.events() if use else ()
                yield event(finish_reason=finish)
                if usage and body.get("stream_options", {}).get("include_usage"):
                    yield _data({"choices": [], "usage": usage})
                yield "data: [DONE]\n\n"

        if body.get("stream"):
            return self.send_events(events())
        if broken:
            raise ConnectionAbortedError
        message = {"role": "assistant", "content": "".join(words)}
        message |= {"tool_calls": use.whole()} if use else {}
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        return self.send(200, {"object": "chat.completion", "choices": choices, "usage": usage})

    def hold(self, stall):
        stall.reached.set()
        while not stall.released.wait(0.02):
            # A client that is waiting sends nothing, so a readable socket has been closed.
            if self.standin._closed.is_set() or select.select([self.connection], [], [], 0)[0]:
                stall.abandoned.set()
                raise ConnectionAbortedError

    def send(self, status, body, headers=None):
        text = isinstance(body, str)
        payload = (body if text else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if text else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    def send_events(self, events):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        for text in filter(None, events):
            if self.standin._closed.wait(self.standin.delay):
                raise ConnectionAbortedError
            payload = text if isinstance(text, bytes) else text.encode()
            self.wfile.write(b"%x\r\n%s\r\n" % (len(payload), payload))
        self.wfile.write(b"0\r\n\r\n")


def _form(kind, sent):
    parts = email.message_from_bytes(f"Content-Type: {kind}\n\n".encode() + sent).get_payload()
    return {
        p.get_param("name", header="content-disposition"): p.get_payload(decode=True) for p in parts
    }


def _data(chunk):
    return f"data: {json.dumps({'object': 'chat.completion.chunk', **chunk})}\n\n"


def _prompt(body):
    return "\n".join(str(message.get("content") or "") for message in body["messages"])


def _broken_rule(body):
    if unknown := body.keys() - PARAMETERS:
        return f"Unrecognized request argument supplied: {min(unknown)}"
    if not body.get("model") or not body.get("messages"):
        return "A model and at least one message are required."
    for message in body["messages"]:
        if message.get("role") not in ROLES:
            return "Invalid role."
        if not message.get("content") and not message.get("tool_calls"):
            return "A message must not be empty."
    if "stream_options" in body and not body.get("stream"):
        return "'stream_options' is only allowed when 'stream' is enabled."
    json_mode = body.get("response_format", {}).get("type") == "json_object"
    if json_mode and "json" not in _prompt(body).lower():
        return "'messages' must contain the word 'json' to use 'json_object'."
    return None


def _check_for_model(body):
    """Return the error with which this model of OpenAI's would refuse a chat request, if any."""
    name, effort = body["model"], body.get("reasoning_effort")
    current = name.startswith(("gpt-5.6", "gpt-6"))
    if name == "gpt-6-astra" and effort == "none":
        message = "Unsupported value: 'reasoning_effort' does not support 'none' with this model."
        return error_body(message, "unsupported_value", "reasoning_effort")
    if current and body.get("tools") and effort != "none":
        message = (
            f"Function tools with reasoning_effort are not supported for {name} in "
            "/v1/chat/completions. To use function tools, use /v1/responses or set "
            "reasoning_effort to 'none'."
        )
        return error_body(message, param="reasoning_effort")
    if "prompt_cache_options" in body and not current:
        return error_body("Unsupported parameter.", "unsupported_parameter", "prompt_cache_options")
    cap = body.get("max_completion_tokens") or body.get("max_tokens") or THINKING_TOKENS
    if name == "gpt-5" and cap < THINKING_TOKENS:
        return error_body(
            "Could not finish the message because max_tokens or model output limit was reached. "
            "Please try again with higher max_tokens."
        )
    return None


def _check_responses_request(body):
    if unknown := body.keys() - RESPONSES_PARAMETERS:
        return error_body("Unknown parameter.", "unknown_parameter", min(unknown))
    if not all("name" in tool for tool in body.get("tools", ())):
        return error_body("Missing required parameter.", param="tools[0].name")
    contents = [each["content"] for each in body["input"] if isinstance(each["content"], list)]
    if any(part["type"] != "input_text" for content in contents for part in content):
        return error_body("Invalid value.", "invalid_value", "input")
    return None


def _embeddings(body):
    """Vectors of hashed words, so that texts which share words are close."""
    texts = body.get("input")
    texts = [texts] if isinstance(texts, str) else texts
    if not body.get("model") or not texts or not all(texts) or len(texts) > 2048:
        return 400, error_body("Give a model and 1 to 2048 non-empty strings.", param="input")
    data = []
    for index, text in enumerate(texts):
        vector = [0.0] * body.get("dimensions", 64)
        for word in re.findall(r"\w+", text.lower()) or [text]:
            vector[zlib.crc32(word.encode()) % len(vector)] += 1
        length = math.hypot(*vector)
        unit = [value / length for value in vector]
        data.append({"object": "embedding", "index": index, "embedding": unit})
    tokens = sum(len(text.split()) for text in texts)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return 200, {"object": "list", "model": body["model"], "data": data, "usage": usage}
