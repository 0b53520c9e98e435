from pathlib import Path

import pytest

from tests.cli.shell import as_json, refusal, willviz
from willviz.core.units import megabytes
from willviz.storage.models import catalog


def test_list_path_get_and_remove(no_models):
    (path := catalog.find("smollm2-135m").path).write_bytes(b"GGUF....")
    (mine := no_models / "mine.gguf").write_bytes(b"GGUF....")
    listed = {model["name"]: model for model in as_json("models", "list")}
    assert [listed[name]["installed"] for name in ("smollm2-135m", "smollm2-360m")] == [True, False]
    assert listed[str(mine)]["size"] == 8
    plain = willviz("models", "list").stdout
    assert "not downloaded" in plain
    assert all(f"{entry.name}  " in plain for entry in catalog.entries())
    assert str(mine) in plain
    assert willviz("models", "path", "smollm2-135m").stdout == f"{path}\n"
    assert as_json("models", "get", "smollm2-135m") == {"path": str(path)}
    assert as_json("models", "remove", "smollm2-135m") == {"removed": True}
    assert "Removed" in willviz("models", "remove", mine).stdout
    assert not list(no_models.glob("*.gguf"))
    assert "nothing was removed" in willviz("models", "remove", "smollm2-135m").stdout


def test_each_models_figures_are_those_of_the_measurements_page(no_models):
    page = (Path(__file__).parents[2] / "docs/reference/measurements.md").read_text("utf-8")
    plain = willviz("models", "list").stdout
    for model in as_json("models", "list"):
        (right, asked), (reads, writes) = model["recall"].values(), model["speed"].values()
        size = megabytes(model["size"])
        assert f"| {model['title']} | {right} | {size} | {reads} | {writes} |" in page
        assert f"Recall: {right} of {asked} · Speed: reads {reads}, writes {writes}" in plain


@pytest.mark.parametrize(
    ("args", "name"),
    [
        (["ask", "Hi"], "smollm2-360m"),
        (["models", "path", "smollm2-1.7b"], "smollm2-1.7b"),
        (["ask", "Hi", "--model", "owner/repo/file.gguf"], "owner/repo/file.gguf"),
    ],
)
def test_a_missing_model_is_refused_with_the_command_that_gets_it(no_models, args, name):
    assert f"willviz models get {name}" in refusal(*args)
    assert not list(no_models.iterdir())


def test_getting_names_the_cause_when_it_cannot(no_models):
    assert "no model called nonsense" in refusal("models", "get", "nonsense")
    assert "HF_HUB_OFFLINE" in refusal("models", "get", "owner/repo/file.gguf")
    assert not list(no_models.glob("*.gguf"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [(None, "no such file"), (b"", "empty"), (b"<html>", "not a GGUF"), (b"GGUF\3\0", "truncated")],
)
def test_a_bad_model_is_refused_by_name(tmp_path, chat, content, cause):
    path = tmp_path / "bad.gguf"
    if content is not None:
        path.write_bytes(content)
    for command in (["inspect", chat], ["ask", "Hi"]):
        message = refusal(*command, "--model", path)
        assert "bad.gguf" in message
        assert cause in message


def test_a_model_cut_off_in_its_weights_is_refused(tmp_path, model_path):
    with model_path.open("rb") as whole:
        (tmp_path / "half.gguf").write_bytes(whole.read(5_000_000))
    assert "half.gguf is truncated" in refusal("ask", "Hi", "--model", tmp_path / "half.gguf")
