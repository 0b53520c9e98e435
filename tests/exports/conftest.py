"""Real browsers for the web pages. Any console message, dialog or request fails a test.

A module keeps one of each browser. Playwright's event loop must not outlast it, since other
modules run their own.
"""

import os
import shutil
import subprocess
import tarfile
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.exports.firefox import running
from tests.exports.pages import LAPTOP, SITE
from willviz.exports.lesson_page import export_lesson
from willviz.lessons.format import library

AXE = "axe-core@4.14.1"
# Chromium loads two pages of its own for each address bar, which cost twice what ours does.
# This list replaces Playwright's, so it goes on with those that reach out or that Playwright needs.
_FEATURES_OFF = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,LensOverlay,MediaRouter,OptimizationHints,"
    "NetworkTimeServiceQuerying,PreconnectToSearch,HttpsUpgrades,PaintHolding,"
    "DestroyProfileOnBrowserClose,AvoidUnnecessaryBeforeUnloadCheckSync"
)
_VIOLATIONS = """async () => (await axe.run({resultTypes: ["violations"], preload: false,
    rules: {"target-size": {enabled: true}}})).violations.flatMap(rule =>
    rule.nodes.map(node => `${rule.id}: ${node.html.slice(0, 120)} ${node.failureSummary}`))"""


def _installed(variable, programs, package):
    """A browser that the variable names must be there. Without one, any other will do."""
    named = os.environ.get(variable)
    found = next(filter(None, map(shutil.which, [named] if named else programs)), None)
    assert found or not named, f"{variable} names {named}, which isn't installed."
    return found or pytest.skip(
        f"The web pages were not tested in {programs[0]}, which isn't on the PATH. Install it"
        f" (on Debian: apt-get install {package}), or give its path in {variable}."
    )


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = _installed("WILLVIZ_TEST_BROWSER", names, "chromium")
    with sync_playwright() as playwright:
        arguments = ["--disable-gpu", "--disable-quic", f"--disable-features={_FEATURES_OFF}"]
        yield (launched := playwright.chromium.launch(executable_path=found, args=arguments))
        launched.close()


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    found = _installed("WILLVIZ_TEST_FIREFOX", ("firefox-esr", "firefox"), "firefox-esr")
    with running(found, tmp_path_factory.mktemp("firefox")) as launched:
        yield launched


@pytest.fixture
def visit(browser):
    contexts, trouble = [], []

    def visit(address, site=None, **options):
        """`site` maps the only addresses that may be asked for to their pages."""
        context = browser.new_context(reduced_motion="reduce", **{**LAPTOP, **options})
        contexts.append(context)
        page, site = context.new_page(), site or {}
        context.route(f"{SITE}**", lambda route: route.fulfill(**site[route.request.url]))
        allowed = {address.partition("#")[0], *site}
        page.on("request", lambda asked: asked.url in allowed or trouble.append(asked.url))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("pageerror", lambda error: trouble.append(str(error)))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.goto(address)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert trouble == []


@pytest.fixture(params=["browser", "firefox"], ids=["chromium", "firefox"])
def visit_in_both(request):
    """Opens one file in each browser in turn. Use only the methods that `firefox.Tab` has."""
    if request.param == "browser":
        yield request.getfixturevalue("visit")
        return
    with request.getfixturevalue("firefox").tab() as tab:

        def visit(address, viewport=LAPTOP["viewport"]):
            tab.set_viewport_size(viewport)
            tab.goto(address)
            return tab

        yield visit


@pytest.fixture(scope="session")
def npm_file(pytestconfig, tmp_path_factory):
    """Returns the text of a file in an npm package. Each version is fetched once, and kept."""
    kept, npm = pytestconfig.cache.mkdir("npm"), shutil.which("npm")

    def npm_file(package, name):
        if not (archive := kept / f"{package}.tgz").exists():
            folder, command = tmp_path_factory.mktemp("npm"), [npm, "pack", "--silent", package]
            if not npm or subprocess.run(command, cwd=folder, check=False).returncode:
                give_up = pytest.fail if os.environ.get("WILLVIZ_TEST_BROWSER") else pytest.skip
                give_up(f"This test needs npm, and a network to fetch {package} from.")
            shutil.move(next(folder.iterdir()), part := kept / f"{os.getpid()}.part")
            part.replace(archive)  # another worker may be reading it
        with tarfile.open(archive) as files:
            return files.extractfile(f"package/{name}").read().decode()

    return npm_file


@pytest.fixture(scope="session")
def violations(npm_file):
    """Returns what axe-core finds wrong with a page as it is now."""
    source = npm_file(AXE, "axe.min.js")

    def violations(page):
        if not page.evaluate("'axe' in window"):
            page.evaluate(f"() => {{ {source}\n }}")
        return page.evaluate(_VIOLATIONS)

    return violations


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    """Returns the path of a built-in lesson's page."""
    folder = tmp_path_factory.mktemp("pages")

    @cache
    def exported(name):
        path = folder / f"{name}.html"
        assert export_lesson(library.find(name), path) == ""
        return path

    return exported
