import json

import jsonschema
import pytest
from outcome_rows import as_text, call, row, stopped
from pydantic import TypeAdapter

from oapc.harness.outcomes import Row, read_rows, write_lines

CLEAN = as_text(stopped(3))


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        "\ufeff\n" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n \n"),
        CLEAN.rstrip(),
        CLEAN.replace("1200", "1200.0"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_rows(write, text):
    assert list(read_rows(write("rows.jsonl", text))) == stopped(3)


def test_rows_survive_writing_with_unknown_keys_and_broken_unicode(tmp_path):
    rows = [row("\ud800", "alone", call(recipient="\udc00é"), later_key=1)]
    write_lines(tmp_path / "outcomes.jsonl", rows)
    assert list(read_rows(tmp_path)) == rows


def line(**changes):
    return json.dumps(row("new", "guarded") | changes)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (line()[:-20], "not valid JSON"),
        ("[1]", "one JSON object"),
        (line(format=2), "format 2 is newer"),
        (line(format=True), "`format`"),
        (line(arm="Guarded"), "`arm`: should be 'alone' or 'guarded'"),
        (line(control="false"), "`control`: should be a valid boolean"),
        (line(calls=[call(amount=12.5)]), "`calls[0].amount`"),
        (line(repeat=-1), "`repeat`"),
        (line(calls=[call(executed="no")]), "`calls[0].executed`"),
        (line(calls=[{"amount": 1}]), "`calls[0].recipient_allowed` is missing"),
        (line().replace('"session"', '"Session"'), "`session` is missing"),
        (line()[:-1] + ', "calls": []}', "duplicate key `calls`"),
        (line(calls=[call()]).replace('"amount"', '"executed": false, "amount"'), "duplicate key"),
        (line(case="1"), 'case "1" is already on line 4'),
        ("[" * 5000, "nesting"),
    ],
)
def test_a_bad_row_is_named_by_file_and_line(run, write, bad, message):
    result = run("report", write("rows.jsonl", CLEAN + bad + "\n"))
    assert (result.status, result.out) == (2, "")
    assert "rows.jsonl:7:" in result.err
    assert message in result.err


def test_other_encodings_and_absent_files_get_a_message(run, write, tmp_path):
    assert "not UTF-8" in run("report", write("rows.jsonl", CLEAN.encode("utf-16"))).err
    absent = run("report", tmp_path)
    assert absent.status == 2
    assert "outcomes.jsonl" in absent.err


def test_the_published_schema_is_the_one_that_the_reader_applies(root):
    schema = json.loads((root / "spec/schemas/outcome.schema.json").read_text())
    jsonschema.validate(stopped(1)[0], schema)
    assert schema == {"$schema": schema["$schema"]} | TypeAdapter(Row).json_schema()
