"""The report in a real Chromium."""

import json

import jsonschema
import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> </td> & \\ 입력"

SPEC = f"""
requirement #TEXT {{ {json.dumps(MARKUP, ensure_ascii=False)} }}
requirement #DOOR {{ "The door shall open." }}
requirement #LOG {{ "Every question shall be answered." }}
action push(note: String = {json.dumps(MARKUP, ensure_ascii=False)})
action pull()
action lamp(on: Bool, dark: Bool) -> (lit: Bool = false)
requirement #LAMP for lamp {{ "The lamp shall light." when on and dark then lit }}
machine Door {{
    initial state `<b>Shut`
    state Open
    `<b>Shut` -> Open on push covers #DOOR
    Open -> `<b>Shut` on pull
}}
log L {{ time t in ms event Ask() when kind == "ask" event Answer() when kind == "answer" }}
rule answered covers #LOG {{ when Ask then expect Answer within 10ms }}
"""


@pytest.fixture(scope="module")
def browser(system_program):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=system_program("chromium"))


@pytest.fixture(scope="module")
def folder(tspec, tmp_path_factory):
    """A report in which the machine's test and the rule have failed, and the rest has passed."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "spec.tspec").write_text(SPEC, encoding="utf-8")
    (folder / "log.csv").write_text("t,kind,x\n0,ask,<script>window.ran=1</script>\n40,answer,\n")
    tspec(
        "validate", "spec.tspec", "log.csv", "--emit=json", "-o", "log.json", cwd=folder, status=1
    )
    suites = json.loads(tspec("gen", "spec.tspec", "--emit=json", cwd=folder).stdout)["suites"]
    failed = {"outcome": "failed", "message": MARKUP, "step": 1}
    tests = [
        {"id": test["id"], "fingerprint": test["fingerprint"]}
        | (failed if suite["name"] == "Door" else {"outcome": "passed"})
        for suite in suites
        for test in suite["tests"]
    ]
    tests.append({"id": MARKUP, "outcome": "passed"})
    (folder / "run.json").write_text(json.dumps({"format": 2, "tests": tests}))
    for form in ["html", "json"]:
        flags = ["--results", "run.json", "log.json", "--emit", form, "-o", f"report.{form}"]
        tspec("report", "spec.tspec", *flags, cwd=folder, status=1)
    return folder


@pytest.fixture
def page(browser, folder):
    """The page, which must raise no error, run no user's text and ask for nothing else."""
    page, troubles = browser.new_page(), []
    page.on("pageerror", lambda error: troubles.append(error))
    page.on("console", lambda message: troubles.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or troubles.append(request))
    page.goto((folder / "report.html").as_uri())
    yield page
    assert page.evaluate("window.ran") is None
    assert troubles == []
    page.close()


def shown_requirements(page):
    return page.locator("#requirements tbody tr:not([hidden]) th")


def test_the_json_fits_its_schema(folder, root):
    schema = json.loads((root / "docs/schemas/report.json").read_text())
    jsonschema.validate(json.loads((folder / "report.json").read_text(encoding="utf-8")), schema)


def test_markup_stays_text(page):
    for place in ["#requirements .text", "#tests pre", "#unmatched tbody th"]:
        assert page.locator(place).first.text_content() == MARKUP
    expect(page.locator("script")).to_have_count(1)
    expect(page.locator("img")).to_have_count(0)


def test_it_is_searched_and_followed_by_keyboard(page):
    expect(shown_requirements(page)).to_have_text(["#TEXT", "#DOOR", "#LOG", "#LAMP"])
    page.keyboard.press("/")
    page.keyboard.type("SHALL light")
    expect(shown_requirements(page)).to_have_text(["#LAMP"])
    page.keyboard.press("Tab")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("#tests tr:target details[open] li")).to_contain_text("Call lamp")
    expect(page.locator("#tests tr:target")).to_be_in_viewport()
    page.get_by_label("Hide passed").press("Space")
    expect(shown_requirements(page)).to_have_text(["#TEXT", "#DOOR", "#LOG"])


def test_diagrams_are_coloured_by_result(page):
    def ink(label):
        return page.locator("figure text", has_text=label).last.get_attribute("fill")

    assert ink("push") == ink("#LAMP") != ink("pull")
    expect(page.get_by_label("Diagram of Door")).to_contain_text("failed")
    expect(page.get_by_label("Diagram of lamp")).not_to_contain_text("failed")
    expect(page.locator("figure text", has_text="<b>Shut")).to_have_count(1)


def test_the_timeline_is_to_scale(page):
    page.locator(".axis").scroll_into_view_if_needed()
    boxes = [mark.bounding_box() for mark in page.locator(".axis .moment").all()]
    opened, deadline, answer = (box["x"] + box["width"] / 2 for box in boxes)
    assert (deadline - opened) / (answer - opened) == pytest.approx(10 / 40, abs=0.01)


def test_printing_opens_what_is_folded(page):
    folded = page.locator("details:not([open])").count()
    assert folded > 0
    page.evaluate(
        "onbeforeprint = () => "
        "(window.left = document.querySelectorAll('details:not([open])').length)"
    )
    assert page.pdf().startswith(b"%PDF")
    assert page.evaluate("window.left") == 0
    expect(page.locator("details:not([open])")).to_have_count(folded)


def test_it_reads_without_scripts_and_on_a_phone(browser, folder):
    page = browser.new_page(java_script_enabled=False, viewport={"width": 400, "height": 800})
    page.goto((folder / "report.html").as_uri())
    expect(shown_requirements(page)).to_have_count(4)
    assert page.locator("#requirements tbody tr").first.bounding_box()["width"] <= 400


def test_five_thousand_requirements_are_laid_out_only_as_they_come_into_view(
    tspec, browser, tmp_path
):
    lines = [
        f'requirement #R-{n} refines #R-{n // 10} {{ "Unit {n} shall work." }}'
        for n in range(1, 5001)
    ]
    tests = [f'test "unit {n}" covers #R-{n} {{ wait {n}ms }}' for n in range(1, 5001)]
    (tmp_path / "spec.tspec").write_text("\n".join([*lines, 'suite "All" {', *tests, "}"]))
    tspec("report", "spec.tspec", "-o", "report.html", cwd=tmp_path)
    page = browser.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    laid_out = page.evaluate(
        "[...document.querySelectorAll('tbody td:first-child')]"
        ".filter((cell) => cell.checkVisibility({contentVisibilityAuto: true})).length"
    )
    assert laid_out < 500
    page.get_by_label("Search").fill("4321 shall")
    expect(shown_requirements(page)).to_have_text(["#R-432", "#R-4321"])
