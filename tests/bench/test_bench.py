"""The benchmark's arithmetic and its report. Its speeds are for reading, not for asserting."""

import pytest

from willviz.bench import long_chats, speed
from willviz.cli import bench
from willviz.ui.shell.application import application


def test_the_baseline_is_the_fastest_and_rounds_are_compared_in_pairs():
    compared = speed._compared(
        {
            "write bare, slow": [50, 50, 50],
            "write bare, fast": [100, 200, 100],
            "write headless": [90, 190, 100],
            "write served": [81, 171, 90],
            "write window": [80, 160, 80],
            "write wrapped": [30, 95, 25],
            "read bare": [10, 10, 10],
            "read headless": [9, 9, 9],
        }
    )
    assert compared["baselines"]["write"] == "write bare, fast"
    assert compared["ratios"]["headless"] == {"median": 0.95, "least": 0.9, "most": 1}
    assert [compared["ratios"][name]["median"] for name in bench._RATIOS] == [
        0.95,
        0.8,
        0.9,
        3,
        0.9,
    ]


def test_every_runner_runs_on_the_real_model(model_path, tmp_path, monkeypatch, capsys, qapp):
    monkeypatch.setattr(speed, "LENGTHS", (96, 64))
    application()
    report = speed.measure(model_path, speed.Effort(1, 16, 16), tmp_path, lambda _: None)
    for name, worse in report["ratios"].items():
        both = [each["ratios"][name]["median"] for each in report["lengths"].values()]
        assert 0 < worse == pytest.approx(min(both))
    bench._show(report)
    assert "over Llama(logprobs=10)" in capsys.readouterr().out


def test_the_figures_of_logs_are_measured(model_path, tmp_path, monkeypatch, qapp):
    for name, small in (("LOG_BYTES", 300_000), ("TURNS", 100), ("_ROUNDS", 1), ("_STEPS", 3)):
        monkeypatch.setattr(long_chats, name, small)
    figures = long_chats.measure(model_path, tmp_path, lambda _: None)
    assert min(figures["plot_over_json"], figures["read_over_json"]) > 0
    assert figures["slider_tokens"] > 100 * 150
    assert min(figures["ten_times_the_size"], figures["stall_ms"], figures["slider_ms"]) > 0
