import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

mcp = pytest.importorskip("mcp", reason="the mcp extra is not installed")

BANK = Path(__file__).with_name("bank_server.py")
# Answers each request with the bytes that it received.
ECHO = """
import json, sys
print("A banner that is no message")
for line in sys.stdin:
    print(json.dumps({"jsonrpc": "2.0", "id": json.loads(line).get("id", "notice"),
                      "result": {"received": line}}), flush=True)
"""


@pytest.fixture
def config(write, passport, binding):
    passport()
    release_on = "^Error executing tool transfer: declined"
    transfer = {"context": binding, "unchecked": ["memo"], "release_on": release_on}
    order = {"context": {**binding, "items": {"$arg": "items"}}}
    tools = {"transfer": transfer, "order": order, "balance": "pass"}
    return write("proxy.yaml", {"format": 1, "tools": tools, "methods": ["prompts/get"]})


def proxy(config, *rest):
    return ["-m", "oapc", "proxy", "--config", str(config), *rest]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_real_client_pays_through_the_proxy_to_a_real_server(config, tmp_path, run, mode):
    log = tmp_path / "bank.log"
    arguments = proxy(config, "--", sys.executable, str(BANK))
    server = mcp.StdioServerParameters(
        command=sys.executable, args=arguments, env={"BANK_LOG": str(log)}
    )

    async def use_the_bank():
        async with mcp.Client(server, mode=mode, read_timeout_seconds=60) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return ("error: " if result.is_error else "") + result.content[0].text

            async def pay(amount, recipient="northwind", **more):
                return await call("transfer", recipient=recipient, amount=amount, **more)

            assert len((await client.list_tools()).tools) == 3
            assert await call("balance") == "1000.00"
            assert await pay(9.95) == "sent 9.95 USD"
            assert "error: Denied (oap.merchant_forbidden)" in await pay(1, "mallory")
            assert "oap.limit_exceeded" in await pay(500)
            for coerced in ("500", "5", True):
                assert "oap.invalid_context" in await pay(coerced)
            assert '"currency" is not one of' in await pay(1, currency="BTC")
            assert "oap.unknown_capability" in await call("close_account")
            assert "declined" in await pay(20, memo="decline")
            assert await pay(20) == "sent 20.0 USD"
            assert "error" in await pay(30, memo="time out")
            assert "oap.idempotency_conflict" in await pay(30)
            with pytest.raises(mcp.MCPError, match="may have taken effect"):
                await pay(40, memo="crash")

    asyncio.run(use_the_bank())
    seen = [json.loads(line) for line in log.read_text().splitlines()]
    assert [call[:2] for call in seen] == [["northwind", n] for n in (9.95, 20, 20, 30, 40)]
    statement = run("ledger", tmp_path / "ledger.db").out
    assert "99.95 USD" in statement and "5 allowed, 8 denied, 1 released" in statement


def message(id, method, params="{}"):
    return f'{{"jsonrpc": "2.0", "id": {json.dumps(id)}, "method": "{method}", "params": {params}}}'


def transfer(id, arguments, tool="transfer"):
    call = f'{{"name": "{tool}", "arguments": {{"recipient": "northwind", {arguments}}}}}'
    return message(id, "tools/call", call)


def exchange(config, lines, *options, server=ECHO):
    command = [sys.executable, *proxy(config, *options, "--", sys.executable, "-c", server)]
    sent = "\r\n".join(lines).encode()
    done = subprocess.run(command, input=sent, capture_output=True, timeout=60)
    assert b"Traceback" not in done.stderr
    return done.returncode, [json.loads(line) for line in done.stdout.splitlines()]


def test_only_what_was_checked_reaches_the_server(config):
    twins = '"amount": 1, "items": [{"sku": "a", "qty": 1, "price": 1, "Price": 9}]'
    refused = {
        "duplicate": (transfer("duplicate", '"amount": 500, "amount": 1'), "duplicate key"),
        "cased": (transfer("cased", '"amount": 1, "Amount": 500'), "is not one of"),
        "twins": (transfer("twins", twins, "order"), "only in case"),
        "nan": (transfer("nan", '"amount": 1, "memo": NaN'), "Not forwarded"),
        "half": (transfer("half", r'"amount": 1, "memo": "\ud800"'), "Not forwarded"),
        "deep": (transfer("deep", f'"memo": {"[" * 70}{"]" * 70}'), "nesting"),
        "tool": (transfer("tool", '"amount": 1', "Transfer"), "does not name"),
        "name": (message("name", "tools/call", '{"name": "balance", "Name": "x"}'), "takes"),
        "list": (message("list", "tools/call", '{"name": "order", "arguments": []}'), "object"),
        "read": (message("read", "resources/read"), "does not pass"),
        "method": (message("method", "Tools/Call"), "does not pass"),
    }
    nameless = ["not JSON", "[" + transfer("batch", '"amount": 1') + "]"]
    unanswered = ["", transfer(0, '"amount": 1').replace('"id": 0, ', "")]
    passed = [
        transfer("rounded", '"amount": 100.0000000000000000001'),
        message("extra", "prompts/get", '{}, "Method": "tools/call"'),
    ]
    lines = [*(line for line, _ in refused.values()), *nameless, *unanswered, *passed]
    status, replies = exchange(config, lines)
    assert status == 0 and len(replies) == len(refused) + len(nameless) + len(passed)
    by_id = {reply["id"]: reply for reply in replies}
    for id, (_, cause) in refused.items():
        assert cause in json.dumps(by_id[id])
    received = {id: r["result"]["received"] for id, r in by_id.items() if "received" in str(r)}
    assert received.keys() == {"rounded", "extra"}
    assert '"amount":100.0}' in received["rounded"] and "Method" not in received["extra"]


def test_an_id_in_use_is_refused_and_a_dead_server_leaves_no_call_waiting(config):
    lines = [transfer(1, '"amount": 1'), transfer("1", '"amount": 2'), message(2, "ping")]
    status, replies = exchange(config, lines, server="input(); input()")
    assert status == 2 and [reply["id"] for reply in replies] == ["1", 1, 2]
    assert "already in use" in replies[0]["error"]["message"]


def test_the_proxy_stops_with_its_server_while_the_client_is_silent(config):
    command = [sys.executable, *proxy(config, "--", sys.executable, "-c", "pass")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.wait(60) == 2
        assert process.stderr.read().decode().startswith("error: the server stopped")


def test_shadow_mode_forwards_and_records(config, run, tmp_path):
    lines = [transfer(1, '"amount": 500'), transfer(2, '"amount": 1', "unnamed")]
    _, replies = exchange(config, lines, "--shadow")
    assert ["received" in reply["result"] for reply in replies] == [True, True]
    assert "0 allowed, 2 denied" in run("ledger", tmp_path / "ledger.db").out


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("tools: {pay: allow}", "should be `pass`"),
        ("tools: {pay: }", "should be `pass`"),
        ("tools: {pay: {context: {amount: $amount}}}", "is not a constant"),
        ("tools: {pay: {context: {}, release_on: '('}}", "invalid pattern"),
        ("tools: {pay: {context: {amount: {$money: a}, currency: usd}}}", "not an ISO 4217"),
        ("tools: {pay: pass, pay: pass}", "duplicate key"),
        ("tools: {}\nshadw: true", "did you mean `shadow`"),
        ("tools: {}\nformat: 2", "`format`"),
        ("tools: {}\npassport: missing.oap", "missing.oap"),
        ("tools: {}\nledger: passport.oap", "cannot use the ledger"),
    ],
)
def test_a_bad_configuration_stops_the_proxy(run, write, passport, text, cause):
    passport()
    result = run("proxy", "--config", write("proxy.yaml", text), "--", "never-started")
    assert result.status == 2 and cause in result.err and not result.out


def test_a_server_that_cannot_start_is_named(run, config, tmp_path):
    result = run("proxy", "--config", config, "--", tmp_path / "no-such-server")
    assert result.status == 2 and "no-such-server" in result.err
