"""Carries MCP messages between a client on standard input and output and a stdio server."""

import logging
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import suppress

import anyio
from anyio.to_thread import run_sync
from mcp import StdioServerParameters, stdio_client, types
from mcp.shared.message import SessionMessage

from oapc import bounds
from oapc.diagnostics import error, printable
from oapc.enforce.gate import Gate, Refusal

_LAST_ANSWERS_SECONDS = 5.0

_log = logging.getLogger("oapc")


def run_proxy(gate: Gate, command: Sequence[str]) -> None:
    """Returns when the client hangs up. Raises OapcError if the server stops first."""
    logging.getLogger("mcp.client.stdio").disabled = True  # It logs a stray line as a traceback.
    if anyio.run(_relay, gate, command):
        raise error(f"the server stopped: {command[0]}")


async def _relay(gate: Gate, command: Sequence[str]) -> bool:
    """True if the server stopped while the client still needed it."""
    server = StdioServerParameters(command=command[0], args=[*command[1:]], env=dict(os.environ))
    hung_up, stopped_early = anyio.Event(), False
    async with stdio_client(server) as (incoming, outgoing), anyio.create_task_group() as tasks:

        async def serve_client() -> None:
            with suppress(anyio.BrokenResourceError):  # The server has stopped: `incoming` ends.
                await _forward_requests(gate, outgoing.send)
                hung_up.set()
                with anyio.move_on_after(_LAST_ANSWERS_SECONDS):
                    while gate.waiting:
                        await anyio.sleep(0.01)
                tasks.cancel_scope.cancel()

        tasks.start_soon(serve_client)
        async for item in incoming:
            if isinstance(item, SessionMessage):
                await run_sync(gate.observe, item.message)
                _answer(item.message)
            else:
                _log.warning("The server wrote a line that is not a JSON-RPC message")
        stopped_early = bool(gate.waiting) or not hung_up.is_set()
        tasks.cancel_scope.cancel()
    for reply in gate.abandon():
        _answer(reply)
    return stopped_early


async def _forward_requests(gate: Gate, send: Callable[[SessionMessage], Awaitable[None]]) -> None:
    async for line in _client_lines():
        try:
            await send(SessionMessage(await run_sync(gate.admit, line)))
        except Refusal as refusal:
            _log.warning("%s", printable(str(refusal)))
            if refusal.reply:
                _answer(refusal.reply)


async def _client_lines() -> AsyncIterator[bytes]:
    # The SDK's reader hides duplicate keys, and cannot be stopped while the client is silent.
    # This is not sys.stdin, whose lock Python needs at exit while a thread may still be reading.
    stream = os.fdopen(sys.stdin.fileno(), "rb", closefd=False)

    def next_line() -> bytes:
        line = rest = stream.readline(bounds.FILE_BYTES + 1)
        while rest and not rest.endswith(b"\n"):  # The start alone is enough to be refused.
            rest = stream.readline(bounds.FILE_BYTES)
        return line

    while line := await run_sync(next_line, abandon_on_cancel=True):
        if line.strip():
            yield line


def _answer(message: types.JSONRPCMessage) -> None:
    line = message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"
    with suppress(BrokenPipeError):  # The client has gone, and its input ends next.
        sys.stdout.buffer.write(line)
        sys.stdout.buffer.flush()
