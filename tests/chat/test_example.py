import ast
import runpy
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "docs" / "example.py"


def test_the_example_recalls_the_name_until_it_is_cut(model_path, capsys):
    runpy.run_path(str(EXAMPLE))
    lines = capsys.readouterr().out.splitlines()

    def printed(label):
        return [line.removeprefix(label) for line in lines if line.startswith(label)]

    text, ids, dropped = (
        [ast.literal_eval(value) for value in printed(label)]
        for label in ("Text: ", "Ids: ", "Dropped: ")
    )
    assert "<|im_start|>user\nMy name is Priya.<|im_end|>" in text[0]
    assert "Priya" not in text[1] and "Paris" in text[1]
    assert len(ids[1]) + 16 <= 88 < len(ids[0]) + 16
    assert dropped == [[], ["My name is Priya.", "Got it."]]
    assert ["Priya" in reply for reply in printed("Reply: ")] == [True, False]
