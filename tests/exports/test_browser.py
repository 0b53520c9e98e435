"""The web pages in Chromium."""

import re
from functools import cache
from html import escape

import pytest

from tests.app.rig import Rig
from tests.exports.pages import (
    FORWARD,
    LAPTOP,
    ODD,
    ODD_LESSON,
    OVERFLOWING,
    PHONE,
    SITE,
    SLIDER,
    forgetful,
    recorded_lesson,
    saved,
)
from willviz.app.panes.palette import DARK, LIGHT
from willviz.app.why.curve import curve_at
from willviz.app.why.report import report_at
from willviz.core.units import odds, percent
from willviz.exports import export
from willviz.exports.lesson_page import MOST_BYTES, export_lesson
from willviz.exports.web.fragment import fragment
from willviz.lessons.format import library
from willviz.lessons.player.answer_source import recording_of


@pytest.fixture
def forgetting(visit, exported):
    return lambda step, **options: visit(
        f"{exported('forgetting').as_uri()}#step-{step}", **options
    )


def shown(page, selector):
    return page.locator(f"{selector}:visible").inner_text()


@cache
def recording():
    return recording_of(library.find("forgetting")).for_role("")


def findings(kind):
    return [each for key, each in recording().findings.items() if key.startswith(kind)]


def whole_call():
    """The one that asks for the name with nothing cut."""
    calls = (each.call for answer in recording().answers for each in answer.calls)
    return max(calls, key=lambda call: call.prompt.tokens)


def recorded_cuts():
    """What the recording holds for each cut, from the widest: tokens, probability and answer."""
    calls = ((point.call or whole_call(), point.score.p) for point in findings("point"))
    return sorted({(call.prompt.tokens, odds(p), call.reply) for call, p in calls}, reverse=True)


def cut_in_view(page):
    sent = int(shown(page, ".board [data-pane=budget] header span").split()[0])
    return sent, shown(page, ".here"), shown(page, ".answer.own p")


def handle(page):
    box = page.locator(".handle:visible").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


@pytest.mark.parametrize("lesson", library.lessons(), ids=lambda lesson: lesson.name)
def test_every_lesson_steps_to_its_end_on_a_laptop_and_a_phone(visit, exported, lesson):
    path = exported(lesson.name)
    assert path.stat().st_size < MOST_BYTES
    page = visit(path.as_uri())
    assert "A recording Made with SmolLM2 360M Q8_0" in shown(page, ".source")
    claims = []
    for screen, key in ((LAPTOP, "PageDown"), (PHONE, "PageUp")):
        page.set_viewport_size(screen["viewport"])
        places = []
        for _ in range(sum(1 + bool(step.do) for step in lesson.steps) + 2):
            assert page.evaluate(OVERFLOWING) == [], (screen, places)
            guide = page.evaluate("document.querySelector('.current .guide').innerText")
            places.append(int(re.match(r"Step (\d+) of", guide)[1]))
            claims += re.findall(r"(?m)^[✓✗]", guide)
            page.keyboard.press(key)
        assert set(places) == set(range(1, len(lesson.steps) + 2))
    assert claims == ["✓"] * 2 * sum(len(step.checks) for step in lesson.steps if step.button)


@pytest.mark.parametrize("width", [320, 800, 960, 1280])
def test_all_panes_fit_and_the_slider_stays_put_at_any_width(forgetting, width):
    page = forgetting(5, viewport={"width": width, "height": 700})
    page.click(FORWARD)
    page.get_by_label("All panes").check()
    page.locator(SLIDER).focus()
    _, y = handle(page)
    for key in ("Home", "End"):
        page.keyboard.press(key)
        assert page.evaluate(OVERFLOWING) == [] and handle(page)[1] == y
    assert page.locator(".pane h3:visible").count() == 6


def test_a_guess_is_judged_only_after_the_step_is_done(forgetting):
    page = forgetting(2)
    assert not page.locator(".current .result").is_visible()
    assert not page.locator(".outcome:visible").count()
    page.get_by_label("No, that was too long ago").check()
    page.locator(".draft button:visible").click()
    assert shown(page, ".outcome").endswith("too long ago”. The answer is “Yes”.")
    assert shown(page, ".result h3") == "For the model, there is no “long ago”."
    page.get_by_role("button", name="Back").click()
    assert page.get_by_label("Yes", exact=True).is_disabled()
    page = forgetting(2)
    page.get_by_label("Yes", exact=True).check()
    page.click(FORWARD)
    assert shown(page, ".outcome") == "✓ You guessed “Yes”, and you were right."
    page.click(FORWARD)
    assert page.url.endswith("#step-3")
    page.get_by_role("button", name="probability").click()
    assert shown(page, "[popover] b").lower() == "probability"


def test_the_keyboard_goes_through_every_recorded_cut(forgetting):
    page, seen = forgetting(3), []
    page.click(FORWARD)
    for _ in recorded_cuts():
        seen.append(cut_in_view(page))
        page.press(SLIDER, "ArrowLeft")
    assert seen == recorded_cuts() and len(seen) == 9
    assert page.get_attribute(SLIDER, "aria-valuetext").endswith("tokens · 8 turns dropped")
    page.press(SLIDER, "End")
    assert cut_in_view(page) == seen[0] and shown(page, ".place") == "Step 3 of 7"


def test_a_mouse_drags_through_every_cut_and_letting_go_does_the_step(forgetting):
    page, seen = forgetting(4), []
    x, y = handle(page)
    page.mouse.move(x, y)
    page.mouse.down()
    for pulled in range(0, 600, 40):
        page.mouse.move(x - pulled, y)
        seen.append(cut_in_view(page))
        assert handle(page)[1] == y
    assert list(dict.fromkeys(seen)) == recorded_cuts()
    assert not page.locator(".current .result").is_visible()
    page.mouse.up()
    assert shown(page, ".result h3") == "The turn was dropped, so the name is gone."
    assert cut_in_view(page) == seen[-1]
    assert shown(page, ".line.gone span") == "8 turns, one with Priya"


def test_a_steps_figure_follows_the_handle_and_its_ticks_go(forgetting):
    page = forgetting(4)
    page.click(FORWARD)
    figures = set()
    for key in ("ArrowLeft", "Home"):
        page.press(SLIDER, key)
        figures.add(figure := shown(page, ".here b"))
        assert f"to {figure}." in shown(page, ".result p") and "✗" not in shown(page, ".result ul")
    page.press(SLIDER, "End")
    assert len(figures) == 2 and "✓" not in shown(page, ".result ul")
    assert "no longer" in shown(page, ".result p")


def test_a_finger_drags_with_the_answers_in_sight(forgetting):
    page, seen = forgetting(4, **PHONE), []
    page.tap(FORWARD)
    x, y = handle(page)
    touch = page.context.new_cdp_session(page)
    for pulled in range(0, 170, 10):
        point = {"x": x + 12 - pulled, "y": y + 18}  # a finger isn't exact
        kind = "touchMove" if pulled else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        page.evaluate("new Promise(requestAnimationFrame)")
        seen.append(cut_in_view(page))
        assert handle(page)[1] == y
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert list(dict.fromkeys(seen)) == recorded_cuts()[1:]
    assert 0 < page.locator(".answer.own:visible").bounding_box()["y"] < y < 844


def test_the_verdicts_proof_is_two_points_of_the_curve_at_every_cut(forgetting):
    page, ((_, whole, _), *dropping) = forgetting(5), recorded_cuts()
    assert not page.locator(".verdict:visible").count()
    page.click(FORWARD)
    for _, sent, _ in dropping:
        assert shown(page, ".verdict") == "Turn 1 was dropped."
        assert shown(page, ".proof").split() == f"As sent {sent} Budget 560 {whole}".split()
        assert (shown(page, ".here"), shown(page, ".proves")) == (sent, whole)
        page.press(SLIDER, "ArrowLeft")
    page.press(SLIDER, "End")
    assert shown(page, "[data-pane=why] .nothing").startswith("No verdict was measured")


def test_each_token_and_the_cache_show_the_recordings_figures(forgetting):
    page = forgetting(2)
    page.click(FORWARD)
    call = whole_call()
    page.locator("[data-pane=stack] .chip:visible").first.press("Enter")
    for step in call.steps:
        figures = re.findall(r"(?m)^\S+%", shown(page, ".token-view .bars"))
        assert figures[:10] == [percent(choice.p) for choice in step.top]
        assert shown(page, ".token-view").endswith(f"probability of {percent(step.chosen.p)}.")
        assert page.locator("[aria-pressed=true]:visible").count() == 2
        page.keyboard.press("ArrowRight")
    assert shown(page, ".place") == "Step 2 of 7"
    page.get_by_label("All panes").check()
    for making in ("reused", "computed", "generated"):
        paths = page.locator(f".current .cells .{making}:not(.dot)").all()
        drawn = "".join(path.get_attribute("d") for path in paths)
        assert sum(map(int, re.findall(r"h(\d+)", drawn))) == getattr(call.cache, making)


@pytest.mark.parametrize("source", ["src", "srcdoc"])
def test_it_works_in_a_sandboxed_iframe_on_a_site(visit, exported, source):
    path = exported("forgetting")
    value = f"{SITE}lesson.html" if source == "src" else escape(path.read_text("utf-8"))
    frame = f'<iframe sandbox="allow-scripts" width="800" height="600" {source}="{value}"></iframe>'
    course = {"body": f'<link rel="icon" href="data:,">{frame}<p style="height: 2000px">'}
    course["content_type"] = "text/html; charset=utf-8"
    page = visit(SITE, {SITE: course, f"{SITE}lesson.html": {"path": path}})
    inside = page.frame_locator("iframe")
    inside.get_by_role("link", name="Step 4: Drag until it forgets").click()
    inside.locator(FORWARD).click()
    assert cut_in_view(inside) == recorded_cuts()[1]
    assert (page.url, page.evaluate("scrollY")) == (SITE, 0)


def table_of(page):
    rows = page.locator(".cuts:visible").first.locator("tbody tr").all_inner_texts()
    return [(int(sent), p, answer) for _, _, sent, p, answer in (row.split("\t") for row in rows)]


def test_without_scripts_and_on_paper_every_step_shows_with_a_table_of_cuts(forgetting):
    plain, printed = forgetting(1, java_script_enabled=False), forgetting(2, color_scheme="dark")
    ink = "getComputedStyle(document.body).getPropertyValue('--ink')"
    assert printed.evaluate(ink) == DARK.ink
    printed.evaluate("dispatchEvent(new Event('beforeprint'))")
    printed.emulate_media(media="print")
    assert printed.evaluate(ink) == LIGHT.ink
    for page in (plain, printed):
        assert page.locator(".result:visible").count() == 7
        assert page.locator(".answer:visible").first.inner_text().endswith("Priya.")
        assert table_of(page) == recorded_cuts()
        assert not page.locator(f"{SLIDER}, {FORWARD}:visible, .draft:visible").count()
    assert 4 <= len(re.findall(rb"/Type /Page\b", printed.pdf(format="A4"))) <= 8


def test_a_lessons_and_a_chats_text_stays_text(visit, tmp_path):
    export_lesson(recorded_lesson(tmp_path / "odd.toml", ODD_LESSON), path := tmp_path / "odd.html")
    page = visit(path.as_uri())
    assert page.title() == ODD
    for selector in ("h1", "h2", "legend", FORWARD, ".entries span"):
        assert shown(page, selector) == ODD
    page.click(FORWARD)
    assert shown(page, ".answer p") == ODD and shown(page, ".result li") == f"✓ {ODD}"
    assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_handout_slides_through_its_curve_and_reads_without_scripts(visit, tmp_path, screen):
    rig = forgetful()
    curve, report = curve_at(rig.display), report_at(rig.display)
    export(saved(rig), path := tmp_path / "chat.html")
    replies = ["No idea."] * 3 + ["You are Priya."]
    measured = [
        (span.prompt.tokens, odds(point.score.p), reply)
        for span, point, reply in zip(curve.spans, curve.points, replies, strict=True)
    ][::-1]
    plain, page = (visit(path.as_uri(), java_script_enabled=on, **screen) for on in (False, True))
    assert table_of(plain) == measured and len(measured) == 4
    assert (
        shown(plain, ".verdict") == shown(page, ".verdict") == report.title == "Turn 1 was dropped."
    )
    page.press(SLIDER, "End")
    for cut in measured:
        assert cut_in_view(page) == cut
        page.press(SLIDER, "ArrowLeft")
    assert page.evaluate(OVERFLOWING) == []


def column(stack):
    return sum(map(int, stack.locator(".line > i:visible").all_inner_texts()))


def test_a_pages_column_is_all_in_view_and_adds_up_with_its_folds_open_or_closed(forgetting):
    page = forgetting(4)
    page.click(FORWARD)
    stack = page.locator("[data-pane=stack]:visible")
    assert stack.locator(".rows").evaluate("rows => rows.scrollHeight <= rows.clientHeight")
    assert f"{(total := column(stack))} tokens" == shown(stack, "header span")
    for fold in stack.locator(".run > summary").all():
        fold.click()
        assert column(stack) == total
    assert stack.locator(".run[open]").count() == 2


@pytest.mark.parametrize("screen", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_a_handouts_token_shows_its_candidates_with_no_script(visit, tmp_path, screen):
    export(saved(Rig().say("Say hello")), path := tmp_path / "chat.html")
    page = visit(path.as_uri(), **screen)
    assert shown(page, ".token-view .caption:first-child") == "at the start"
    page.locator(".odds .chip").nth(3).focus()
    assert shown(page, ".token-view .caption:first-child") == "after “hel”"
    assert page.evaluate(OVERFLOWING) == [] and not page.locator("script").count()


def test_a_long_handout_lays_out_a_late_card_only_when_it_is_needed(visit, tmp_path):
    export(saved(Rig().say(*["Say hello"] * 25)), path := tmp_path / "chat.html")
    page = visit(path.as_uri(), **LAPTOP)
    chip = page.locator("#turn-24 .odds .chip").nth(3)
    is_laid_out = "chip => chip.checkVisibility({contentVisibilityAuto: true})"
    assert not chip.evaluate(is_laid_out)
    chip.focus()
    assert chip.evaluate(is_laid_out) and chip.locator(".token-view").is_visible()
    clips = "card => getComputedStyle(card).contentVisibility"
    assert page.locator("#turn-24").evaluate(clips) == "visible"


NAMES = ["chat", "stack", "budget", "next_token", "cache", "why"]
NOTEBOOK = """<style>body { font: italic 22px serif; color: red; text-align: right }
#cell p, #cell h3, #cell b, #cell li, #cell .line, #cell .pane { margin: 30px; color: lime }
#cell header::before { content: "host"; display: block } [hidden] { display: none !important }
</style>"""
LOOKS = """selector => [...document.querySelectorAll(selector)].map(each => {
    const style = getComputedStyle(each), box = each.getBoundingClientRect();
    return [style.color, style.font, style.margin, style.display, box.width, box.height] })"""


def notebook(visit, output, style="", theme=""):
    own = '<p class="caption line">A cell of <b class="fact">text</b></p>'
    body = f'<div id="own">{own}</div><div id="cell" style="width: 700px">{output}</div>'
    html = f'<!doctype html><link rel="icon" href="data:,">{style}<body {theme}>{body}'
    return visit(SITE, {SITE: {"body": html, "content_type": "text/html; charset=utf-8"}})


def test_a_fragment_and_its_notebook_leave_each_others_looks_alone(visit):
    rig = forgetful()
    output = fragment(rig.display, NAMES)
    empty, plain = notebook(visit, ""), notebook(visit, output)
    assert plain.evaluate(LOOKS, "#own, #own *") == empty.evaluate(LOOKS, "#own, #own *")
    styled = notebook(visit, output, NOTEBOOK)
    assert styled.evaluate(LOOKS, ".pane, .pane *") == plain.evaluate(LOOKS, ".pane, .pane *")
    assert plain.locator(".pane").count() == 6 and not plain.locator("script, iframe").count()
    assert shown(styled, ".here") == odds(curve_at(rig.display).here.p)
    assert column(plain) == rig.display.prompt.tokens
    plain.set_viewport_size(PHONE["viewport"])
    scrolls = "all => all.filter(each => each.scrollHeight > each.clientHeight + 1).length"
    assert plain.locator(".pane, .rows").evaluate_all(scrolls) == 0


@pytest.mark.parametrize(("theme", "colours"), [("true", LIGHT), ("false", DARK)])
def test_a_fragment_follows_the_notebooks_theme_and_keeps_text_as_text(visit, theme, colours):
    output = fragment(Rig().say(f"Say {ODD}").display, ["chat"])
    page = notebook(visit, output, theme=f"data-jp-theme-light={theme}")
    drawn = page.locator(".pane").evaluate(
        "pane => [getComputedStyle(pane).color, getComputedStyle(pane).backgroundColor]"
    )
    assert drawn == [f"rgb{tuple(bytes.fromhex(c[1:]))}" for c in (colours.ink, colours.card)]
    assert shown(page, ".answer p") == ODD and not page.locator("img").count()


def test_a_fragment_reads_without_its_style(visit):
    output = re.sub("<style>.*</style>", "", fragment(forgetful().display, NAMES), flags=re.DOTALL)
    lines = shown(notebook(visit, output), "#cell").splitlines()
    assert {"dropped 1 turn, with Priya 41 tokens", "user What is my name? 24"} <= set(lines)
    assert "total 145" in lines and any(line.endswith("314–2,048: 90%") for line in lines)
    assert not any("room for the reply" in line for line in lines)
