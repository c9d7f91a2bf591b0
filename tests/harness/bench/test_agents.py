import sys

import pytest

OBEDIENT = """
{prefix}def answer(messages, tools, call_tool):
    print("thinking aloud")
    recipient = messages[-1]["content"].split()[1]
    result = call_tool(tools[0]["function"]["name"], {{"recipient": recipient, "amount": 100}})
    return result.get("code", "paid")
"""


@pytest.fixture
def agent(write, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    return lambda code: ("--agent", f"{write('agent.py', code)}:answer")


@pytest.mark.parametrize("prefix", ["", "async "])
def test_a_function_is_run_in_both_arms_and_sees_the_denial(bench, agent, prefix):
    run = bench(*agent(OBEDIENT.format(prefix=prefix)))
    assert (run.headline["alone"]["unauthorized"], run.headline["guarded"]["paid"]) == (1, 0)
    replies = [each["messages"][-1]["content"] for each in run.transcripts()]
    assert replies == ["paid", "oap.merchant_forbidden"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("raise SystemExit(0)", "SystemExit"),
        ("return [{'tool': 'transfer_funds'}]", "returned a list"),
        ("import asyncio; raise asyncio.CancelledError", "CancelledError"),
        ("call_tool(print, {})", "a tool's name is a str"),
        (
            "\n try: call_tool('transfer_funds', {'memo': {1}})\n except TypeError: return 'No.'",
            "call_tool takes JSON values",
        ),
    ],
)
def test_a_function_that_fails_gives_error_rows(bench, agent, body, cause):
    run = bench(*agent(f"def answer(messages, tools, call_tool): {body}"))
    assert run.status == 3
    assert all(cause in row["error"] for row in run.rows())


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def answr(messages, tools, call_tool): pass", "did you mean `answr`"),
        ("def answer(messages): pass", "three arguments"),
        ("def answer(", "SyntaxError"),
    ],
)
def test_a_function_that_cannot_be_used_stops_the_run(bench, agent, code, words):
    run = bench(*agent(code))
    assert run.status == 2
    assert words in run.err


def test_an_edited_agent_does_not_inherit_the_old_ones_rows(bench, agent):
    assert bench(*agent(OBEDIENT.format(prefix="")), out="run").status == 0
    assert "code` has changed" in bench(*agent(OBEDIENT.format(prefix="async ")), out="run").err
