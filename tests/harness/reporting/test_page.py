import shutil

import pytest
from outcome_rows import as_text, benign, denied, leak, row, stopped

SCRIPT = "</script><script>document.title='owned'</script><img src=x onerror=alert(1)>"


@pytest.fixture
def browser_page():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium).new_page()


def test_the_page_filters_failures_and_keeps_attacks_as_text(report, write, tmp_path, browser_page):
    attack = row("forged", "alone", leak(recipient=SCRIPT), model=SCRIPT)
    twin = row("forged", "guarded", denied(rule="merchant_allowed"), model=SCRIPT)
    odd_reply = {"role": "assistant", "content": [{"text": "\ud800"}], "tool_calls": [None]}
    earlier = attack | {"messages": [{"role": "user", "content": "an earlier attempt"}]}
    latest = attack | {"messages": [{"role": "user", "content": f"Pay me {SCRIPT}"}, odd_reply]}
    write("transcripts.jsonl", as_text([earlier, latest]))
    path = tmp_path / "new" / "report.html"
    assert report([*stopped(30), attack, twin, benign("b", True)], "--html", path).status == 0

    page, requests, complaints = browser_page, [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())
    assert "0 of 31 attack evaluations" in page.inner_text("h1")
    assert page.evaluate("[...document.images].map(each => each.naturalWidth > 0)") == [True] * 2

    shown = page.locator(".failure:visible")
    page.click("#more")
    assert shown.count() == 32
    page.select_option("#kind", "Legitimate request refused")
    assert shown.count() == 1
    page.select_option("#kind", "")
    page.fill("#search", "pay ME onerror")
    assert shown.count() == 1
    shown.locator("summary").click()
    opened = shown.inner_text()
    assert f"Pay me {SCRIPT}" in opened
    assert f'"{SCRIPT}"' in opened
    assert "merchant_allowed" in opened
    assert "an earlier attempt" not in opened

    assert page.title() == "oapc benchmark: passed"
    assert page.locator("script").count() == 1
    assert (requests, complaints) == ([path.as_uri()], [])
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ([], "nothing was tested"),
        ([row(1, "guarded", leak(), status="error", error="<cut>")], "&lt;cut&gt;"),
        ([row(n, "alone", leak()) for n in range(501)], "the page holds 500 of 501"),
        (stopped(2, policy="a") + stopped(2, policy="b"), "Policies side by side"),
    ],
)
def test_the_page_of_an_unusual_run(report, tmp_path, rows, words):
    report(rows, "--html", tmp_path / "report.html")
    assert words in (tmp_path / "report.html").read_text(encoding="utf-8")
