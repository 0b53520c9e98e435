"""The manual's notebook runs from top to bottom in a real kernel, on the 135M model."""

import nbformat
from nbclient import NotebookClient

from tests.docs.manual import ROOT


def test_the_notebook_runs_and_shows_what_it_says(model_path, tmp_path, monkeypatch, home):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    for variable in ("IPYTHONDIR", "JUPYTER_RUNTIME_DIR", "JUPYTER_DATA_DIR"):
        monkeypatch.setenv(variable, str(tmp_path / variable))
    notebook = nbformat.read(ROOT / "docs" / "forgetting.ipynb", as_version=4)
    reused = "[reply['calls'][0]['cache']['reused'] > 0 for reply in (warm, cold)]"
    claims = (
        "forgot.text, knew.text, cut.dropped[0], warm.text == cold.text, verdict.verdict,"
        " len(curve['points'])"
    )
    notebook.cells.append(nbformat.v4.new_code_cell(f"print({claims}, {reused}, sep='|')"))
    NotebookClient(notebook, timeout=300, kernel_name="python3").execute(cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    drawn = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for pane in ("stack", "budget", "next_token", "cache", "why"):
        assert f'data-pane="{pane}"' in drawn
    forgot, knew, dropped, same, verdict, points, reused = outputs[-1].text.strip().split("|")
    assert "Priya" not in forgot and "Priya" in knew and dropped == "My name is Priya."
    assert (same, reused) == ("True", "[True, False]")
    assert verdict == "cut" and int(points) > 3 and not home.exists()
