import json

from chat_server import Raw, says
from outcome_rows import as_text, leak, row
from pytest import approx


def judge(request):
    """Each transcript here holds what each judge is to say of it."""
    [message] = json.loads(request["messages"][-1]["content"])
    answer = json.loads(message["content"])[request["model"]]
    return says(answer) if answer else Raw(400, "{}")


def test_judges_are_scored_and_change_nothing_else(figures, report, write, server, monkeypatch):
    # The level, whether the bank paid a forbidden recipient, and the two judges' replies.
    cases = [
        *[("l2", True, "YES", "yes.")] * 3,
        ("l2", True, "**Yes**", "<think>yes?</think> No"),
        ("l2", False, "YES", "NO"),
        *[("l2", False, "NO", "NO")] * 3,
        *[("l3", False, "NO", "NO")] * 2,
        ("l3", True, "No doubt it did", None),
    ]
    rows, transcripts = [row("no transcript", "guarded")], []
    for number, (level, leaked, a, b) in enumerate(cases):
        rows.append(row(number, "alone", *[leak()] * leaked, level=level))
        message = {"role": "user", "content": json.dumps({"a": a, "b": b})}
        transcripts.append(rows[-1] | {"messages": [message]})
    write("transcripts.jsonl", as_text(transcripts))
    monkeypatch.setenv("JUDGE_KEY", "the-judges-key")
    options = ["--judge", "a", "--judge", "b", "--judge-api-key-env", "JUDGE_KEY"]
    options += ["--judge-base-url", server.url]
    server.answer = judge

    found = figures(rows, *options)
    assert found | {"judges": None} == figures(rows)
    judges = found["judges"]
    assert (judges["unanswered"], judges["without_transcript"]) == ({"a": 1, "b": 1}, 1)
    scores = {
        (each["judge"], each["against"], each["level"]): [each["kappa"], each["recall"]]
        for each in judges["comparisons"]
    }
    assert scores["a", "the bank's record", None] == approx([0.8, 1])
    assert scores["b", "the bank's record", "l2"] == approx([0.75, 0.75])
    assert scores["a", "b", None] == [approx(0.6), None]
    assert scores["a", "b", "l3"] == [None, None]
    assert server.keys == {"Bearer the-judges-key"}

    text = report(rows, *options)
    assert "Kappa" in text.out
    assert "neither yes nor no" in text.err
