"""Whatever the manual points at is there."""

import re

import pytest

from tests.docs.manual import PAGES, ROOT, Page

every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
SOURCE_PATH = re.compile(
    r"(?<![\w/.~-])(?:willviz|tests|docs|resources|packaging|models|\.ci|\.github)/[\w./-]*[\w/]"
)
# These are in an unpacked installer and in the user's cache folder.
NOT_SOURCE = {"willviz/willviz", "willviz/wheels"}


def sources(*folders):
    files = (path for folder in folders for path in (ROOT / folder).rglob("*"))
    return [path for path in files if path.suffix in {".py", ".toml", ".sh", ".yml", ".cmake"}]


@every_page
def test_links_and_anchors_resolve(page):
    for link in page.links():
        if "://" not in link:
            name, _, anchor = link.partition("#")
            target = (page.path.parent / name).resolve() if name else page.path
            assert target.exists(), link
            assert not anchor or anchor in Page(target).anchors(), link


@every_page
def test_source_paths_and_modules_exist(page):
    code = "\n".join([*page.code(), *page.fences("sh")])
    paths = set(SOURCE_PATH.findall(code)) - NOT_SOURCE
    modules = re.findall(r"python -m (tests[\w.]+)", code)
    paths |= {module.replace(".", "/") + ".py" for module in modules}
    assert [path for path in paths if not (ROOT / path).exists()] == []


@every_page
def test_a_name_that_links_to_a_module_is_defined_in_it(page):
    for name, link in re.findall(r"\[`([\w.]+)`\]\(([^)]+\.py)\)", page.text):
        source = (page.path.parent / link).read_text("utf-8")
        if name.endswith(".py"):
            assert link.endswith(f"/{name}")
            continue
        for word in name.split("."):
            assert re.search(rf"^\s*(def |class ){word}\b|^{word}\b", source, re.MULTILINE), name


def test_the_readme_links_to_every_page():
    readme, *others = PAGES
    assert {page.name for page in others} - set(readme.links()) == set()


def test_pages_named_in_the_source_exist():
    text = "".join(p.read_text("utf-8") for p in sources("willviz", "resources", "packaging"))
    named = set(re.findall(r"\bdocs/[\w/-]+\.md", text))
    assert named
    assert named - {page.name for page in PAGES} == set()


def test_environment_variables_are_read_by_the_code():
    files = sources("willviz", "packaging", "tests")
    text = "".join(path.read_text("utf-8") for path in files)
    named = {name for page in PAGES for name in re.findall(r"WILLVIZ_[A-Z_]+", page.text)}
    assert named - set(re.findall(r"WILLVIZ_[A-Z_]+", text)) == set()
