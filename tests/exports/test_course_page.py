"""A course in a real browser, by itself and inside a public SCORM runtime."""

import json
import re
import zipfile
from html import escape

import pytest

from tests.exports.pages import FORWARD, ODD, ODD_LESSON, SITE, recorded_lesson
from tests.lessons.handed_in import WRITTEN, sample, without_its_stamp
from willviz.exports.course import scorm
from willviz.exports.course.export import export_course
from willviz.lessons.answers import sheet as sheets
from willviz.lessons.format import library

NAMES = ["stacked-blocks", "two-calls"]
WRONG, RIGHT = "Only the new message", "Everything so far, its own reply too"
HTML = {"content_type": "text/html; charset=utf-8"}
ICON = '<!doctype html><link rel="icon" href="data:,">'


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    export_course(lambda _: None, NAMES, path := tmp_path_factory.mktemp("course") / "c.html")
    return path


def shown(page, selector):
    return page.locator(f"{selector}:visible").inner_text()


def press(page, name):
    page.locator(":is(a, button):visible").filter(has_text=name).first.click()


def to_step(page, number):
    page.locator(".pips a").nth(number - 1).click()


def explain(page, text):
    to_step(page, 0)
    page.locator("textarea").fill(text)
    page.locator(FORWARD).click()


def stored(page):
    return page.evaluate("({...localStorage})")


def test_each_lesson_leads_to_the_next_and_the_index_shows_progress(visit, course):
    page = visit(course.as_uri())
    assert shown(page, ".progress") == "Lessons done: 0 of 2" and stored(page) == {}
    page.click(".resume")
    while page.inner_text(FORWARD) != "Next lesson":
        page.keyboard.press("PageDown")
    page.dblclick(FORWARD)
    assert shown(page, "h1") == library.find("two-calls").title
    assert page.url.endswith("#two-calls/step-1")
    assert page.get_attribute(".step.current", "data-phase") == "before"
    to_step(page, 2)
    press(page, "Lessons")
    steps = len(library.find("two-calls").steps) + 1
    assert page.locator(".index .far").all_inner_texts() == ["✓ Done", f"Step 2 of {steps}"]
    page.reload()
    assert shown(page, ".progress") == "Lessons done: 1 of 2"
    page.press(".resume", "Enter")
    assert page.url.endswith("#two-calls/step-2")
    page.go_back()
    page.wait_for_selector(".index")
    page.keyboard.press("PageDown")  # a closed lesson no longer hears keys
    assert page.url.endswith("#lessons")


def test_the_first_guess_counts_and_answers_survive_to_be_handed_in(visit, course):
    page = visit(f"{course.as_uri()}#stacked-blocks/step-3")
    page.get_by_label("My two messages").check()
    page.reload()
    assert page.get_by_label("My two messages").is_checked()
    page.get_by_label(WRONG).check()
    page.click(FORWARD)
    page.reload()
    assert page.get_by_label(WRONG).is_checked() and page.get_by_label(RIGHT).is_disabled()
    assert "only a guess made before that counts" in shown(page, ".closed")
    explain(page, WRITTEN)
    page.reload()
    assert page.input_value("textarea") == WRITTEN
    press(page, "Lessons")
    press(page, "My answers")
    page.get_by_label("Your name").fill("Zoë")
    assert shown(page, ".guessed") == f"You guessed “{WRONG}”. The answer is “{RIGHT}”."
    assert (shown(page, ".written"), shown(page, ".score")) == (WRITTEN, "Right guesses: 0 of 1")
    files = []
    for _ in range(2):
        with page.expect_download() as download:
            press(page, "Save to hand in")
        assert download.value.suggested_filename == "answers-Zoë.json"
        files.append(json.loads(download.value.path().read_bytes()))
        page.reload()
    assert without_its_stamp(files[0]) == without_its_stamp(sample())
    assert files[0]["sheet"] == files[1]["sheet"]


def test_my_answers_gives_no_answer_away_and_prints_a_long_one_whole(visit, course):
    page = visit(f"{course.as_uri()}#stacked-blocks/step-3")
    page.get_by_label(WRONG).check()
    explain(page, essay := "\n".join(f"Line {number}" for number in range(200)))
    page.goto(f"{course.as_uri()}#answers")
    page.get_by_label("Your name").fill("Ann")
    assert shown(page, ".guessed") == f"You guessed “{WRONG}”."
    assert shown(page, ".score") == "Right guesses: 0 of 0"
    page.emulate_media(media="print")
    assert (shown(page, ".written"), shown(page, ".signed")) == (essay, "Ann")
    assert not page.locator("button:visible").count()
    assert len(re.findall(rb"/Type /Page\b", page.pdf(format="A4"))) >= 4


def test_start_again_asks_and_then_leaves_nothing_even_in_another_tab(visit, exported):
    page = visit(address := f"{exported('stacked-blocks').as_uri()}#step-3")
    page.click(FORWARD)
    explain(page, "Mine.")
    (other := page.context.new_page()).goto(address.replace("#step-3", "#step-5"))
    assert other.input_value("textarea") == "Mine."
    page.click(FORWARD)
    assert shown(page, ".guessed") == "You saw the answer without a guess."
    page.get_by_label("Your name").fill("Ann")
    press(page, "Start again")
    page.keyboard.press("Enter")
    assert shown(page, ".written") == "Mine." and not page.locator("dialog[open]").count()
    press(page, "Start again")
    press(page, "Clear everything")
    assert stored(page) == {} and page.url.endswith("#step-1")
    to_step(page, 3)
    assert page.get_by_label(RIGHT).is_enabled() and page.input_value("textarea") == ""
    other.wait_for_function("() => document.querySelector('textarea').value === ''")


def test_where_storage_is_blocked_it_says_so_and_the_answers_can_still_be_saved(visit, course):
    allowed, source = "allow-scripts allow-downloads", escape(course.read_text("utf-8"))
    frame = f'<iframe sandbox="{allowed}" width="1000" height="680" srcdoc="{source}"></iframe>'
    page = visit(SITE, {SITE: {"body": ICON + frame, **HTML}})
    inside = page.frame_locator("iframe")
    assert "blocks storage" in shown(inside, ".unkept")
    inside.locator(".resume").click()
    assert "blocks storage" in shown(inside, ".unkept")
    explain(inside, "Kept for now.")
    press(inside, "Lessons")
    press(inside, "My answers")
    with page.expect_download() as download:
        press(inside, "Save to hand in")
    assert sheets.load(download.value.path()).lessons[0].explanation.text == "Kept for now."


def test_text_stays_text_and_damaged_storage_does_no_harm(visit, tmp_path):
    recorded_lesson(
        path := tmp_path / "my #1 lesson.toml", ODD_LESSON.replace("</script>", "</noscript>")
    )
    export_course(lambda _: None, [path], out := tmp_path / "odd.html", ODD)
    page = visit(out.as_uri())
    assert shown(page, "h1") == ODD
    page.click(".resume")
    page.locator("[type=radio]").first.check()
    explain(page, ODD)
    page.reload()
    press(page, "Lessons")
    press(page, "My answers")
    page.get_by_label("Your name").fill(ODD)
    assert shown(page, ".written") == ODD and not page.locator("img").count()
    for damage in ("{", "7", '[99, 0, "x", null]'):
        page.evaluate("to => Object.keys(localStorage).map(key => localStorage[key] = to)", damage)
        page.reload()
        assert shown(page, ".score") == "Right guesses: 0 of 0"


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_index_and_the_answers_suit_a_small_phone_and_axe(visit, course, violations, scheme):
    small = {"width": 320, "height": 568}
    page = visit(f"{course.as_uri()}#two-calls/", viewport=small, color_scheme=scheme)
    explain(page, "x" * 300)
    for name in ("Lessons", "My answers", "Start again"):
        press(page, name)
        assert violations(page) == []
        assert page.evaluate("document.documentElement.scrollWidth") == 320


@pytest.fixture(scope="module")
def package(course):
    export_course(lambda _: None, NAMES, path := course.with_suffix(".zip"))
    return zipfile.ZipFile(path).read("index.html")


# The runtime takes more than the standard's 4,096 characters, so the tests measure them.
SYSTEM = """<script src="runtime.js"></script><script>
window.API = new Scorm12API({logLevel: 4}); window.finished = false;
API.loadFromJSON(%s); API.on("LMSFinish", () => finished = true);
</script><iframe src="index.html" width="1200" height="680"></iframe>"""


@pytest.fixture
def launch(visit, package, npm_file):
    runtime = npm_file("scorm-again@3.4.3", "dist/scorm12.min.js")
    site = {
        SITE: {},
        f"{SITE}runtime.js": {"body": runtime, "content_type": "text/javascript; charset=utf-8"},
        f"{SITE}index.html": {"body": package, **HTML},
    }

    def launch(kept=None, student="s1", page=None):
        """Opens the package with what the system `kept`, in a new browser or in that of `page`."""
        kept = kept or {"core": {}}
        core = {name: kept["core"].get(name) for name in ("lesson_status", "lesson_location")}
        core = {name: value for name, value in core.items() if value}
        core |= {"student_id": student, "student_name": "Lee, Ann"}
        given = json.dumps({"cmi": {"core": core, "suspend_data": kept.get("suspend_data", "")}})
        site[SITE] = {"body": ICON + SYSTEM % given, **HTML}
        if page:
            page.goto(SITE)
        page = page or visit(SITE, site)
        return page, page.frame_locator("iframe")

    return launch


def leave(page):
    """Returns what the system keeps once the student has left. Its errors would fail the test."""
    page.evaluate("document.querySelector('iframe').src = 'about:blank'")
    page.wait_for_function("finished")
    return page.evaluate("API.renderCMIToJSONObject().cmi")


def test_a_learning_system_resumes_the_course_elsewhere_and_hears_of_its_completion(launch):
    page, inside = launch()
    inside.locator(".resume").click()
    to_step(inside, 3)
    inside.get_by_label(WRONG).check()
    inside.locator(FORWARD).click()
    explain(inside, WRITTEN)
    inside.locator(FORWARD).click()
    to_step(inside, 2)
    kept = leave(page)
    assert (kept["core"]["lesson_status"], kept["core"]["exit"]) == ("incomplete", "suspend")
    assert stored(page) == {}

    page, inside = launch(kept)
    assert shown(inside, "h1") == library.find("two-calls").title
    assert inside.locator(".step.current").get_attribute("id") == "step-2"
    explain(inside, "")
    assert page.evaluate("API.cmi.core.lesson_status") == "completed"
    inside.locator(FORWARD).click()
    assert inside.get_by_label("Your name").input_value() == "Lee, Ann"
    assert inside.locator(".written").first.inner_text() == WRITTEN
    assert WRONG in inside.locator(".guessed").first.inner_text()
    assert not inside.locator(".unkept").count()
    press(inside, "Start again")
    press(inside, "Clear everything")
    kept = leave(page)
    assert (kept["core"]["lesson_status"], kept["suspend_data"]) == ("completed", "[1,{}]")


def test_what_does_not_fit_in_4096_characters_stays_in_the_browser_and_is_told_of(launch):
    page, inside = launch()
    inside.locator(".resume").click()
    for text in ("Short.", essay := "模型不记得。" * 300):
        inside.locator("body").press("PageDown")
        explain(inside, text)
        inside.locator(FORWARD).click()
    assert "no room" in shown(inside, ".unkept")
    kept = leave(page)
    assert len(kept["suspend_data"].encode()) <= 4096 and "Short." in kept["suspend_data"]
    for browser, written, told in ((page, essay, "no room"), (None, "You haven't", "too long")):
        _, inside = launch(kept, page=browser)
        press(inside, "My answers")
        assert inside.locator(".written").last.inner_text().startswith(written)
        assert told in shown(inside, ".unkept")
    _, inside = launch(student="s2", page=page)
    assert shown(inside, ".progress") == "Lessons done: 0 of 2"
    assert not inside.locator(".unkept").count()


def test_the_room_that_an_export_counts_on_holds_every_guess(launch):
    page, inside = launch()
    inside.locator(".resume").click()
    for _ in NAMES:
        while inside.locator(FORWARD).inner_text() not in ("Next lesson", "My answers"):
            inside.locator("body").press("PageDown")
        inside.locator("textarea").fill("x" * 5000)
        inside.locator(FORWARD).click()
    questions = sum(bool(step.predict) for name in NAMES for step in library.find(name).steps)
    assert len(leave(page)["suspend_data"]) <= scorm.room_for(2, questions) - 40  # with no name


def test_a_system_that_is_missing_or_takes_nothing_is_told_of(visit, package, launch):
    page = visit(SITE, {SITE: {"body": package, **HTML}})
    assert "No learning system" in shown(page, ".unkept")
    page, inside = launch()
    page.evaluate("() => { API.LMSCommit = () => 'false' }")
    inside.locator(".resume").click()
    assert "didn't take" in shown(inside, ".unkept")
