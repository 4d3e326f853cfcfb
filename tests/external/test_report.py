"""The report in a real Chromium."""

import json
import re
import unicodedata

import jsonschema
import pypdfium2
import pytest
from playwright.sync_api import expect, sync_playwright

MARKUP = "<script>window.ran = 1</script><img src=x onerror='window.ran = 1'> </td> & \\ 입력"

SPEC = f"""
requirement #TEXT {{ {json.dumps(MARKUP, ensure_ascii=False)} }}
requirement #DOOR {{ "The door shall open." }}
requirement #LOG {{ "Every question shall be answered." }}
action push(note: String = {json.dumps(MARKUP, ensure_ascii=False)})
action pull()
observe ajar: Bool
action lamp(on: Bool, dark: Bool) -> (lit: Bool = false)
requirement #LAMP for lamp {{ "The lamp shall light." when on and dark then lit }}
machine Door {{
    cover transitions
    initial state `<b>Shut`
    state Open
    `<b>Shut` -> Open on push expect ajar
    Open -> `<b>Shut` on pull expect not ajar covers #DOOR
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


def test_a_later_step_s_window_is_drawn_where_it_lies(browser, tspec, root, tmp_path):
    arguments = ["launcher.tspec", "fault.csv", "--only=started", "-o", tmp_path / "page.html"]
    tspec("validate", *arguments, cwd=root / "examples/launcher", status=1)
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    page.locator(".window").scroll_into_view_if_needed()
    opened, match, late, window = (
        page.locator(f".axis .{name}").bounding_box()
        for name in ["opened", "match", "witness", "window"]
    )
    first, start, last = (box["x"] + box["width"] / 2 for box in [opened, match, late])
    places = [start, window["x"], window["x"] + window["width"]]
    times = [4.2 + (place - first) / (last - first) * (5.175 - 4.2) for place in places]
    assert times == pytest.approx([5.05, 5.055, 5.15], abs=0.002)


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


@pytest.fixture(scope="module")
def crowded(tspec, folder, tmp_path_factory):
    """A report with every kind of table, among them a wide one and some with very long words."""
    crowded, long = tmp_path_factory.mktemp("crowded"), "very_long_name_" * 8
    inputs = [f"input_number_{number}" for number in range(24)]
    spec = f"""{SPEC}
        action vote({", ".join(f"{name}: Bool" for name in inputs)}, {long}: Bool)
            -> (carried: Bool = false, margin: Int)
        requirement #VOTE-{long}x for vote {{
            when {" and ".join(inputs)} and {long} then carried and margin > 3
        }}
        requirement #SEEN {{ "It shall be blue." waive "{long} was seen by eye." }}
    """
    (crowded / "spec.tspec").write_text(spec, encoding="utf-8")
    tspec("gen", "spec.tspec", "--emit=json", "-o", "./", cwd=crowded)
    (crowded / "spec.tspec").write_text(spec.replace("shall open", "shall slide"), encoding="utf-8")
    results = ["--results", folder / "run.json", folder / "log.json"]
    tspec("report", "spec.tspec", *results, "-o", "report.html", cwd=crowded, status=1)
    return (crowded / "report.html").as_uri()


def unfolded(browser, address, **options):
    page = browser.new_page(**options)
    page.goto(address)
    page.evaluate("document.querySelectorAll('details').forEach((it) => (it.open = true))")
    sections = page.eval_on_selector_all("section:has(table)", "(all) => all.map((it) => it.id)")
    assert len(sections) == 10 and page.locator(".grid th .chip").count() > 25, sections
    return page


def letters(text):
    """Wrapping and ligatures leave these as they were."""
    return re.sub(r"[^a-zA-Z0-9]", "", unicodedata.normalize("NFKC", text))


# A decision table's row is taken whole, since a lone `T` is found anywhere.
TEXTS = """() => [...document.querySelectorAll("tr")].flatMap((row) => {
  const texts = (node) => node.nodeType === 3 ? [node.data] : [...node.childNodes].flatMap(texts);
  return row.closest(".grid") ? [row.textContent] : texts(row);
})"""


@pytest.mark.parametrize(("paper", "scripts"), [("A4", True), ("Letter", False)])
def test_every_cell_of_every_table_is_in_the_pdf(browser, crowded, paper, scripts):
    page = browser.new_page(java_script_enabled=scripts, color_scheme="dark")
    page.goto(crowded)
    margin = dict.fromkeys(["top", "right", "bottom", "left"], "1cm")
    sheets = pypdfium2.PdfDocument(page.pdf(format=paper, margin=margin))
    # Only what lies on the sheet counts.
    printed = letters("".join(sheet.get_textpage().get_text_bounded() for sheet in sheets))
    place = 0
    for text in map(letters, unfolded(browser, crowded).evaluate(TEXTS)):
        assert text in printed[place:], f"{text} should follow {printed[place - 60 : place]}"
        place = printed.index(text, place) + len(text)
    picture = bytes(sheets[0].render(scale=0.2).buffer)
    assert sum(picture) / len(picture) > 200, "paper is white in the dark theme too"


UNREACHABLE = """() => [...document.querySelectorAll("th, td")].filter((cell) => {
  const text = document.createRange();
  text.selectNodeContents(cell);
  cell.scrollIntoView({block: "center"});
  return ["left", "right"].some((side) => {
    // A reader can scroll only what offers to be scrolled.
    const pane = cell.closest(".scroll");
    if (pane) pane.scrollLeft += text.getBoundingClientRect()[side] - innerWidth / 2;
    const frame = (pane ?? cell.closest("article, tr")).getBoundingClientRect();
    const box = text.getBoundingClientRect();
    const isInside = box[side] >= Math.max(frame.left, 0) - 1
      && box[side] <= Math.min(frame.right, innerWidth) + 1;
    return cell.textContent.trim() && !(cell.checkVisibility() && box.width > 0 && isInside);
  });
}).map((cell) => cell.textContent)"""


def test_every_cell_of_every_table_can_be_reached_on_a_phone(browser, crowded):
    page = unfolded(browser, crowded, viewport={"width": 375, "height": 667})
    assert page.evaluate(UNREACHABLE) == []
    assert page.evaluate("[document.documentElement.scrollWidth, scrollX]") == [375, 0]
    pane = page.get_by_label("Decision table of vote, part 1")
    pane.evaluate("(pane) => (pane.scrollLeft = 0)")
    pane.press("ArrowRight")
    page.wait_for_function("() => document.activeElement.scrollLeft > 0")


CONTRASTS = """() => {
  const light = (colour) => colour.match(/[\\d.]+/g).slice(0, 3).map((part) => part / 255)
    .map((part) => (part <= 0.04045 ? part / 12.92 : ((part + 0.055) / 1.055) ** 2.4))
    .reduce((sum, part, index) => sum + part * [0.2126, 0.7152, 0.0722][index], 0.05);
  const ground = (element) => {
    const colour = getComputedStyle(element).backgroundColor;
    return colour.startsWith("rgba") ? ground(element.parentElement) : light(colour);
  };
  const texts = [...document.querySelectorAll("body :not(svg *, script)")].filter((element) =>
    [...element.childNodes].some((node) => node.nodeType === 3 && node.data.trim()));
  const ratios = texts.map((it) => light(getComputedStyle(it).color) / ground(it));
  return [ground(document.body), Math.min(...ratios.map((it) => Math.max(it, 1 / it)))];
}"""


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_it_follows_the_reader_s_theme_and_stays_legible(browser, crowded, theme):
    ground, contrast = unfolded(browser, crowded, color_scheme=theme).evaluate(CONTRASTS)
    assert (ground > 0.5) == (theme == "light")
    assert contrast >= 4.5, "WCAG 2's level AA"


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
