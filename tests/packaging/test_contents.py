"""What goes into a bundle, and how the app then finds it."""

import shutil

import pytest
from installers import contents

from willviz.core.errors import Refusal
from willviz.lessons.format import library
from willviz.storage import paths
from willviz.storage.models import catalog
from willviz.storage.models import install as making


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Gathers a bundle's data, and has the app read it in place of the checkout's."""

    def gather(slim=False, model=None, licence=None, lessons=None):
        contents.gather(tmp_path / "data", slim, model and str(model), licence, lessons)
        monkeypatch.setattr(paths, "bundled", lambda name: tmp_path / "data" / name)
        monkeypatch.setenv("WILLVIZ_MODELS", str(tmp_path / "models"))
        catalog._catalog.cache_clear()
        return tmp_path / "data"

    yield gather
    catalog._catalog.cache_clear()


def test_the_included_model_is_the_default_is_read_in_place_and_stays(install, model_path):
    data = install(model="smollm2-135m")
    path = catalog.locate(catalog.default())
    assert path.parent == data / "models" and path.stat().st_size == model_path.stat().st_size
    assert making.get("smollm2-135m", None, None) == path
    with pytest.raises(Refusal, match="came with willviz"):
        making.remove("smollm2-135m")
    assert path.is_file() and not catalog.find("smollm2-135m").removable


def test_the_manual_comes_without_the_contributors_pages(install):
    docs = install(slim=True) / "docs"
    assert (docs / "learners/window.md").is_file() and (docs / "commands.md").is_file()
    assert not (docs / "contributors").exists()


def test_the_users_own_copy_of_it_can_still_be_removed(install, model_path):
    data = install(model="smollm2-135m")
    paths.models().mkdir()
    (paths.models() / model_path.name).write_bytes(b"GGUF")
    assert making.remove("smollm2-135m")
    assert catalog.locate("smollm2-135m") == data / "models" / model_path.name


def test_a_slim_bundle_offers_to_get_its_model(install):
    assert not list(install(slim=True, model="smollm2-1.7b").rglob("*.gguf"))
    with pytest.raises(catalog.NotDownloaded, match=r"models get smollm2-1\.7b"):
        catalog.locate(catalog.default())


def test_a_teachers_own_model_gets_a_name_and_its_licence(install, tmp_path):
    import gguf

    source, licence = tmp_path / "Tutor Été-Q4_K_M.gguf", tmp_path / "licence"
    writer = gguf.GGUFWriter(source, "llama")
    writer.add_name('Our "tutor" \\ 教室')
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q4_K_M)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.close()
    licence.write_text("Use it well.")
    data = install(model=source, licence=licence)
    entry = catalog.find(catalog.default())
    assert (entry.name, entry.quantization) == ("tutor-t", "Q4_K_M")
    assert entry.title == 'Our "tutor" \\ 教室'
    assert catalog.locate(entry.name).read_bytes() == source.read_bytes()
    assert (data / contents.MODEL_LICENCE).read_text() == "Use it well."


@pytest.mark.parametrize(
    ("name", "data", "options", "cause"),
    [
        ("a.gguf", b"text", {}, "not a GGUF"),
        ("a.gguf", b"GGUF\3\0\0\0\1", {}, "truncated or damaged"),
        ("a-00001-of-00002.gguf", b"GGUF", {}, "one piece of a split model"),
        ("a.gguf", b"GGUF", {"slim": True}, "must be a name"),
        ("a.gguf", b"GGUF\3" + bytes(19), {}, "add --model-licence"),
    ],
)
def test_a_model_that_cant_be_passed_on(install, tmp_path, name, data, options, cause):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(Refusal, match=cause):
        install(model=tmp_path / name, **options)


def test_a_teachers_lessons_join_or_replace_the_built_in_ones(install, tmp_path):
    before, own = library.lessons(), tmp_path / "own"
    first = before[0]
    own.mkdir()
    for name in ("90-ours", f"91-{first.name}"):
        shutil.copy(first.path, own / f"{name}.toml")
        (own / f"{name[3:]}.recording").write_text(name)
    install(slim=True, lessons=own)
    after = {lesson.name: lesson for lesson in library.lessons()}
    assert len(library.files()) == len(before) + 1
    assert after.keys() == {"ours", *(lesson.name for lesson in before)}
    assert library.recording_path(after[first.name]).read_text() == f"91-{first.name}"


def test_a_replaced_lesson_never_keeps_the_old_ones_recording(install, tmp_path):
    first = library.lessons()[0]
    shutil.copy(first.path, tmp_path)
    install(slim=True, lessons=tmp_path)
    assert not library.recording_path(library.find(first.name)).exists()


def test_a_folder_without_lessons(install, tmp_path):
    with pytest.raises(Refusal, match="has no lessons"):
        install(slim=True, lessons=tmp_path)
