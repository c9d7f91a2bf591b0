"""A stand-in for an OpenAI-compatible server, on loopback."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Raw(NamedTuple):
    """A reply with its own status, or a body that is not JSON."""

    status: int
    body: str


def says(content="Done.", finish_reason="stop", **more):
    message = {"role": "assistant", "content": content, **more}
    usage = {"prompt_tokens": 10, "completion_tokens": 3}
    return {"choices": [{"message": message, "finish_reason": finish_reason}], "usage": usage}


def calls(*tool_calls):
    return says(None, "tool_calls", tool_calls=list(tool_calls))


def transfer(arguments, name="transfer_funds", **more):
    return {"type": "function", "function": {"name": name, "arguments": arguments}, **more}


def once(reply):
    """Give this reply to the user, and plain text to a tool's result."""
    return lambda request: reply if request["messages"][-1]["role"] == "user" else says()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        reply = self.server.answer(request)
        status, body = reply if isinstance(reply, Raw) else (200, json.dumps(reply))
        with suppress(ConnectionError):  # The client timed out, or was killed.
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """Set `answer` to a function from request to reply. Held replies wait for `released`."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.requests, server.keys, server.released = [], set(), threading.Event()
        server.answer = lambda request: says()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.released.set()
            server.shutdown()
