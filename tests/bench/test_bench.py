"""The benchmark's arithmetic and its report. Its speeds are for reading, not for asserting."""

from dataclasses import replace

import pytest

from willviz.bench import cold_ask, commands, features, long_chats, rig, speed, waits
from willviz.bench.runners import OUR_CACHE
from willviz.cli import bench
from willviz.ui.shell.application import application


def test_the_baseline_is_the_fastest_and_rounds_are_compared_in_pairs():
    bare = {
        "write bare, slow": [50] * 3,
        "write bare, fast": [100, 200, 100],
        "read bare": [10] * 3,
    }
    best = {kind: speed._fastest(bare, kind) for kind in ("write", "read")}
    assert best["write"] == "write bare, fast"
    ours = {
        "write headless": [90, 190, 100],
        "write served": [81, 171, 90],
        "write window": [80, 160, 80],
        "write wrapped": [30, 95, 25],
        f"write {OUR_CACHE}": [180, 380, 200],
        "read headless": [9] * 3,
        f"read {OUR_CACHE}": [12] * 3,
    }
    ratios = speed._compared(bare | ours, best)["ratios"]
    assert ratios["headless"] == {"median": 0.95, "least": 0.9, "most": 1, "low": 0.9, "high": 1}
    medians = [ratios[name]["median"] for name in bench._RATIOS]
    assert medians == [0.95, 0.8, 0.9, 3, 0.9, 0.5, 0.75]


@pytest.mark.parametrize(
    ("rounds", "ranks"), [(1, (1, 1)), (8, (1, 8)), (9, (2, 8)), (15, (4, 12))]
)
def test_the_interval_is_the_sign_test_s(rounds, ranks):
    found = rig.spread(range(rounds, 0, -1))
    assert (found["low"], found["high"]) == ranks


def test_every_wait_is_measured_on_the_real_model(model_path, tmp_path, monkeypatch, qapp):
    monkeypatch.setattr(waits, "SETTINGS", replace(waits.SETTINGS, budget=128, reserve=8))
    monkeypatch.setattr(waits, "_YIELDS", 1)
    monkeypatch.setattr(cold_ask, "ROUNDS", 1)
    monkeypatch.setenv("WILLVIZ_THREADS", "2")
    application()
    figures, call = waits.measure(model_path, "read bare, flash attention on, 2 threads", print)
    assert figures.keys() == bench._WAITS.keys() and min(figures.values()) > 0
    assert cold_ask.measure(model_path, call, 2, tmp_path)["median"] > 0


def test_every_runner_runs_on_the_real_model(model_path, tmp_path, monkeypatch, capsys, qapp):
    monkeypatch.setattr(speed, "LENGTHS", (96, 64))
    application()
    report = speed.measure(model_path, speed.Effort(1, 2, 16, 16), tmp_path, lambda _: None)
    for name, worse in report["ratios"].items():
        both = [each["ratios"][name]["median"] for each in report["lengths"].values()]
        assert 0 < worse == pytest.approx(min(both))
    bench._show(report)
    shown = capsys.readouterr().out
    assert "over Llama(logprobs=10)" in shown
    assert "2 rounds of writing and 1 of reading" in shown


def test_the_figures_of_logs_are_measured(model_path, tmp_path, monkeypatch, qapp):
    for name, small in (("LOG_BYTES", 300_000), ("TURNS", 100), ("_ROUNDS", 1), ("_STEPS", 3)):
        monkeypatch.setattr(long_chats, name, small)
    figures = long_chats.measure(model_path, tmp_path, lambda _: None)
    assert min(figures["plot_over_json"], figures["read_over_json"]) > 0
    assert figures["slider_tokens"] > 100 * 150
    assert min(figures["ten_times_the_size"], figures["stall_ms"], figures["slider_ms"]) > 0


def test_one_part_runs_alone_and_ranks_the_commands(model_path, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(commands, "TURNS", ())
    monkeypatch.setattr(commands, "LOG_BYTES", (100_000,))
    monkeypatch.setattr("willviz.ui.shell.application.tune_interpreter", lambda: None)
    report = bench._measure(model_path, False, ["commands"], tmp_path, lambda _: None)
    assert report.keys() == {"timings", "system", "display"} and len(report["timings"]) == 12
    lost = [row["seconds"] - row["floor_seconds"] for row in report["timings"]]
    assert lost == sorted(lost, reverse=True)
    bench._show(report)
    assert "command: inspect, a log of 0.1 MB" in capsys.readouterr().out


def test_the_features_are_timed_through_each_interface(model_path, tmp_path, monkeypatch):
    monkeypatch.setattr(features, "TURNS", (0,))
    monkeypatch.setattr(features, "_REPLY_TOKENS", 2)
    monkeypatch.setattr(commands, "TURNS", (3,))
    monkeypatch.setattr("willviz.ui.shell.application.tune_interpreter", lambda: None)
    rows = bench._measure(model_path, False, ["features"], tmp_path, lambda _: None)["timings"]
    assert {row["interface"] for row in rows} == {"Python", "server", "window"}
    assert len(rows) == 14 and all(row["seconds"] > 0 < row["floor_seconds"] for row in rows)
    assert (tmp_path / "written.md").read_text("utf-8").count("## User") == 3
