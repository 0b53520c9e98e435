"""What a reader sees on a small screen, and what the keys do, in Chromium and in Firefox."""

import json
from pathlib import Path

import pytest

from tests.exports.pages import FORWARD, ODD_LESSON, forgetful, recorded_lesson, saved
from tests.lessons.handed_in import sample
from willviz.exports import export
from willviz.exports.course.export import export_course
from willviz.exports.lesson_page import export_lesson
from willviz.lessons.format import library
from willviz.lessons.player.answer_source import recording_of
from willviz.lessons.rehearsal.tour import tour

OUT_OF_VIEW = Path(__file__).with_name("out_of_view.js").read_text("utf-8")
PHONE, SMALL_PHONE = {"width": 390, "height": 720}, {"width": 320, "height": 568}
PROJECTOR = {"width": 1366, "height": 657}
LESSONS = [lesson.name for lesson in library.lessons() if lesson.name != library.TALK]
_TEXTS = """selector => [...document.querySelectorAll(selector)]
    .filter(each => each.checkVisibility()).map(each => each.innerText)"""
_HANDLE = """() => { const box = document.querySelector(".current .handle").getBoundingClientRect();
    return [box.x + box.width / 2, box.y + box.height / 2] }"""
GO_TO = """address => { history.replaceState(null, "", address);
    dispatchEvent(new Event("hashchange")) }"""
_PLACE = """() => { const step = document.querySelector(".step.current");
    return `${step.id} ${step.dataset.phase}` }"""


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    export_course(lambda _: None, LESSONS, path := tmp_path_factory.mktemp("all") / "course.html")
    return path.as_uri()


@pytest.fixture
def forgetting(visit_in_both, exported):
    address = exported("forgetting").as_uri()
    return lambda step, **options: visit_in_both(f"{address}#step-{step}", **options)


def texts(page, selector):
    return page.evaluate(_TEXTS, selector)


def press(page, *keys):
    """Returns the step and its phase after the last of them."""
    for key in keys:
        page.keyboard.press(key)
    return page.evaluate(_PLACE)


def test_each_steps_words_control_and_result_are_in_view_on_a_phone(visit_in_both, course):
    page, faults = visit_in_both(course), []
    for screen in (SMALL_PHONE, PHONE):
        page.set_viewport_size(screen)
        for name in LESSONS:
            page.evaluate(GO_TO, f"#{name}/step-1")
            assert press(page).startswith("step-1 ")
            faults += [f"{screen['width']} {name} {each}" for each in page.evaluate(OUT_OF_VIEW)]
    assert not faults, "\n".join(faults)


def test_no_slide_of_the_talk_is_clipped(visit_in_both, exported):
    page = visit_in_both(exported("talk").as_uri(), viewport=PROJECTOR)
    assert page.evaluate(OUT_OF_VIEW, True) == []


def test_the_check_notices_a_handle_that_is_off_the_screen(forgetting):
    page = forgetting(4, viewport={"width": 320, "height": 300})
    assert any(each.startswith("4 before: budget handle") for each in page.evaluate(OUT_OF_VIEW))


@pytest.mark.parametrize("screen", [SMALL_PHONE, PROJECTOR], ids=["phone", "projector"])
def test_after_a_drag_the_clickers_keys_turn_the_page(forgetting, screen):
    page = forgetting(4, viewport=screen)
    x, y = page.evaluate(_HANDLE)
    page.mouse.move(x, y)
    page.mouse.down()
    for pulled in (20, 40, 0.3 * x):
        page.mouse.move(x - pulled, y)
        assert page.evaluate(_HANDLE)[1] == pytest.approx(y, abs=1)
    page.mouse.up()
    assert press(page) == "step-4 after" and "Priya" not in texts(page, ".answer.own p")[0]
    assert press(page, "ArrowLeft") == "step-4 before"
    assert press(page, "[") == "step-4 after"
    assert press(page, "ArrowRight", "PageDown") == "step-5 after"


def test_tab_goes_through_a_step_before_its_buttons_and_arrows_leave_a_guess_alone(forgetting):
    page, reached = forgetting(3), []
    page.click(FORWARD)
    assert press(page, "Enter") == "step-4 before"
    guess = "[...document.querySelectorAll('.current fieldset input')].map(each => each.checked)"
    while "forward" not in reached:
        press(page, "Tab")
        reached.append(page.evaluate("(it => it.dataset.does ?? it.type)(document.activeElement)"))
        if reached[-1] == "radio":
            assert press(page, "Space", "ArrowDown") == "step-4 before"
        if reached[-1] == "range":
            assert press(page, "ArrowLeft", "End") == "step-4 after"
            assert page.evaluate(guess) == [False, True]
    controls = ["radio", "range", "back", "forward"]
    assert [each for each in reached if each in controls] == controls
    page.click(".pips a:nth-child(2)")
    page.click(".current label")
    assert press(page, "ArrowRight") == "step-2 after" and page.evaluate(guess) == [True, False]


def test_the_explanation_keeps_the_arrows_and_not_the_page_keys(forgetting):
    page = forgetting(7)
    page.click("textarea")
    page.keyboard.type("a]")
    assert press(page, "ArrowLeft", "[", "ArrowRight") == "step-7 before"
    assert page.evaluate("document.querySelector('textarea').value") == "a[]"
    assert press(page, "PageDown", "PageDown") == "step-7 after"


def test_a_definition_closes_when_the_page_turns(forgetting):
    page = forgetting(3)
    for place in ("step-3 after", "step-4 before"):
        page.click(".current .term")
        assert texts(page, "[popover] b") == ["Probability"]
        assert press(page, "PageDown") == place and not texts(page, "[popover]")


def test_a_double_click_skips_nothing(forgetting):
    page = forgetting(7)
    page.dblclick(FORWARD)
    assert press(page) == "step-7 after" and texts(page, ".result h3") == ["A good answer"]


def test_the_challenge_is_solved_by_pinning_with_the_recordings_answers(forgetting):
    page = forgetting(6, viewport=SMALL_PHONE)
    recorded = recording_of(library.find("forgetting")).for_role("").answers
    calls = [each.call for answer in recorded for each in answer.calls]
    last = [call for call in calls if "What is my dog called?" in call.prompt.text]

    def check(*facts):
        page.click(FORWARD)
        wanted = [fact in facts for fact in ("Priya", "4417", "Biscuit")]
        ticks = [claim[0] == "✓" for claim in texts(page, ".result li")]
        assert ticks == [*wanted, True, all(wanted)]
        tokens = int(texts(page, "[data-pane=stack] header span")[0].split()[0])
        shown = (tokens, *texts(page, ".answer.own p"))
        assert shown in [(call.prompt.tokens, call.reply) for call in last]

    page.click(".current .line.gone")
    assert texts(page, "[data-mark]") == ["Pin"] * 3
    check()
    page.click("[data-does=retry]")
    page.click("[aria-label='Pin: The door code is 4417.']")
    assert texts(page, "[data-mark]") == ["Pin", "Unpin", "Pin"]
    check("4417")
    assert texts(page, ".result p")[0].startswith("Not yet. Your name is still dropped. The dog")
    page.click("[data-does=retry]")
    page.click("[data-mark='0']")
    page.click("[data-mark='2']")
    press(page, "Enter", "Enter")  # the focus stays on the button
    check("Priya", "4417", "Biscuit")
    assert texts(page, ".result h3") == ["You chose what gets sent."]
    assert texts(page, ".turning button") == ["Back", "Next"]


def test_show_me_and_a_clicker_give_the_challenges_own_solution(forgetting):
    page = forgetting(6)
    page.click("[data-does=solve]")
    solved = texts(page, ".result")
    assert press(page, "PageUp", "PageDown") == "step-6 after"
    assert texts(page, ".result") == solved and "✗" not in solved[0]


def test_each_attempt_at_the_challenge_has_the_marks_that_its_number_says():
    visit = tour(library.find("forgetting"))[0][5]
    assert visit.marks == ((0, "pinned"), (2, "pinned"), (4, "pinned")) and len(visit.attempts) == 8
    for choice, attempt in enumerate(visit.attempts):
        marks = dict(mark for bit, mark in enumerate(visit.marks) if choice >> bit & 1)
        assert attempt.before.cuts.first.chat.marks == attempt.after.cuts.first.chat.marks == marks
        assert bool(attempt.after.view.headline) == (choice == 7)


def test_a_challenge_that_marks_cant_solve_says_so(visit, tmp_path):
    source = ODD_LESSON.replace("\nnotes =", "\nsolution = [{ history = false }]\nnotes =")
    export_lesson(recorded_lesson(tmp_path / "odd.toml", source), path := tmp_path / "odd.html")
    page = visit(path.as_uri())
    assert texts(page, ".turning button") == ["Back", "Show me"]
    assert texts(page, ".aside")[0].startswith("A page can't try your own solution.")


def test_axe_finds_nothing_in_steps_with_every_kind_of_pane(visit, course, violations):
    page, found = visit(course, has_touch=True), []
    before = ["forgetting/step-4", "forgetting/step-6", "memory/step-4"]
    light = ["forgetting/step-7", "inventing/step-2", "cache/step-3"]
    dark = ["forgetting/step-5", "compaction/step-2", "one-budget/step-1", "attention/step-3"]
    for address in (*before, *light, *dark):
        if address in (before[0], dark[0]):
            page.set_viewport_size(PROJECTOR if address in dark else SMALL_PHONE)
            page.emulate_media(color_scheme="dark" if address in dark else "light")
        page.evaluate(GO_TO, f"#{address}")
        if address not in before:
            press(page, "PageDown")
        found += [f"{address} {each}" for each in violations(page)]
    assert not found, "\n".join(found)


def test_axe_finds_nothing_in_a_definition_or_with_every_pane(forgetting, violations):
    page = forgetting(5)
    page.click(FORWARD)
    page.click(".every")
    page.click(".current .term")
    assert "\n".join(violations(page)) == ""


def test_axe_finds_nothing_in_a_handout(visit_in_both, violations, tmp_path):
    export(saved(forgetful()), path := tmp_path / "chat.html")
    assert violations(visit_in_both(path.as_uri())) == []


@pytest.mark.parametrize("visit_in_both", ["firefox"], indirect=True)  # Chromium has its own test
def test_a_courses_index_and_answers_suit_a_small_phone(visit_in_both, course, violations):
    page = visit_in_both(f"{course}#forgetting/step-2", viewport=SMALL_PHONE)
    page.click(".current label")
    press(page, "PageDown")
    for address in ("#lessons", "#answers"):
        page.evaluate(GO_TO, address)
        assert len(texts(page, ".sheet h1")) == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= SMALL_PHONE["width"]
        assert "\n".join(violations(page)) == ""


# Keeps the file in the page, since only one of the browsers can be told where downloads go.
CATCH_THE_FILE = """() => {
    URL.createObjectURL = blob => (window.saved = blob, "");
    HTMLAnchorElement.prototype.click = () => {} }"""


def test_keys_alone_guess_explain_and_save(visit_in_both, course):
    page = visit_in_both(f"{course}#stacked-blocks/step-3")

    def key_on(selector, key):
        page.evaluate("selector => document.querySelector(selector).focus()", selector)
        page.keyboard.press(key)

    key_on(".current [type=radio]", "Space")
    key_on(FORWARD, "Enter")
    key_on(".pips a:last-child", "Enter")
    key_on("textarea", "End")
    page.keyboard.type("All of it.")
    page.reload()
    key_on(".home", "Enter")
    for key in ("Tab", "Tab", "Enter"):  # from the index's heading to My answers
        page.keyboard.press(key)
    page.evaluate(CATCH_THE_FILE)
    for key in ("Tab", "A", "Tab", "Enter"):
        page.keyboard.press(key)
    saved = json.loads(page.evaluate("saved.text()"))
    [lesson] = saved["lessons"]
    assert (saved["student"], lesson["explanation"]["text"]) == ("A", "All of it.")
    assert lesson["guesses"] == sample()["lessons"][0]["guesses"]
