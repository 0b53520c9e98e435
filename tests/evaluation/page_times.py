"""How long the web pages take to open and to answer a key, in Chromium.

python -m tests.evaluation.page_times

A page's floor is the time to parse the same file, hidden and without its scripts and styles.
"""

import re
import shutil
import statistics
import tempfile
from functools import partial
from pathlib import Path

from playwright.sync_api import sync_playwright

import willviz
from tests.cli.shell import willviz as command
from willviz.bench.responsiveness import written_chat
from willviz.bench.timings import timed

PAINTED = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def pages(folder):
    command("lessons", "export", "4", folder / "lesson 4.html")
    command("lessons", "course", folder / "the course.html")
    for turns in (200, 2000):
        with willviz.Session(model="smollm2-135m") as session:
            session.load(written_chat(folder, turns))
            session.export(folder / f"a handout of {turns:,} turns.html")
    return sorted(folder.glob("*.html"))


def painted_after(page, work):
    return timed(lambda: (work(), page.evaluate(PAINTED)))


def times(browser, path):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_default_timeout(120_000)
    bare = path.with_suffix(".htm")
    text = re.sub(r"<(script|style).*?</\1>", "", path.read_text("utf-8"), flags=re.DOTALL)
    bare.write_text(text.replace("<body", "<body hidden"), "utf-8")
    floor, opening = (painted_after(page, partial(page.goto, p.as_uri())) for p in (bare, path))
    keys = [painted_after(page, partial(page.keyboard.press, "ArrowRight")) for _ in range(9)]
    page.close()
    return f"opens in {opening:.2f} s, floor {floor:.2f} s, a key {statistics.median(keys):.2f} s"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for path in pages(Path(folder)):
            print(f"{path.stem}, {path.stat().st_size / 1e6:.1f} MB: {times(browser, path)}")
