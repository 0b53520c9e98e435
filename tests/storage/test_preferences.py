import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from willviz.storage import preferences


def go_dark(choices):
    choices.theme = "dark"


def test_with_no_file_there_are_defaults(home):
    loaded = preferences.load()
    assert (loaded.model, loaded.theme, loaded.recent) == (None, "system", [])
    assert not home.exists()


def test_recent_files_are_the_newest_ten_each_once(tmp_path):
    choices = preferences.Preferences()
    for number in [*range(12), 5]:
        choices.remember(tmp_path / str(number))
    assert choices.recent == [str(tmp_path / str(n)) for n in (5, 11, 10, 9, 8, 7, 6, 4, 3, 2)]


def test_windows_that_write_at_once_keep_each_others_changes(tmp_path):
    paths = [tmp_path / str(number) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda path: preferences.update(lambda c: c.remember(path)), paths))
    assert sorted(preferences.load().recent) == list(map(str, paths))


def test_unknown_keys_survive_a_rewrite(home):
    home.mkdir()
    (home / "settings.json").write_text('{"version": 1, "font": 14}')
    preferences.update(go_dark)
    saved = json.loads((home / "settings.json").read_text())
    assert (saved["font"], saved["theme"]) == (14, "dark")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_an_editor_saved_is_read(home, encoding):
    home.mkdir()
    (home / "settings.json").write_text('{"model": "café.gguf", "theme": "dark"}', encoding)
    assert preferences.load() == preferences.Preferences(model="café.gguf", theme="dark")


@pytest.mark.parametrize(
    "content",
    [
        *(b"", b"{", b"\xff", b"\xff{", b"[1]", b'{"theme": 3}', b'{"version": 2}'),
        *(b'{"version": 2, "model": "m"}', b'{"theme": "pink", "model": "m"}', b'{"model": 3}'),
        *(b'{"recent": "a"}', b'{"recent": [1]}', b'{"details": "no"}', b'{"motion": 0}'),
    ],
)
def test_an_unreadable_file_is_set_aside_not_lost(home, content):
    home.mkdir()
    (home / "settings.json").write_bytes(content)
    assert preferences.load() == preferences.Preferences()
    preferences.update(go_dark)
    assert preferences.load().theme == "dark"
    assert (home / "settings-unreadable.json").read_bytes() == content
