import shutil

from tests.cli.shell import as_json, refusal, willviz
from tests.lessons.desk import SAMPLE
from willviz.lessons.format import library
from willviz.storage import paths


def test_the_list_has_the_lessons_the_talk_and_the_teachers_own(home):
    (home / "lessons").mkdir(parents=True)
    shutil.copy(SAMPLE, home / "lessons")
    (home / "lessons" / "broken.toml").write_text("version = 1\ntitle = ")
    listed = as_json("lessons", "list")
    assert [each["name"] for each in listed[-3:]] == ["attention", "talk", "sample"]
    assert len(listed) == len(library.lessons()) + 1
    assert listed[0]["title"] == "Two calls, nothing shared"
    result = willviz("lessons", "list")
    assert " 4  forgetting " in result.stdout and "broken.toml, line 2" in result.stderr


def test_every_recording_still_matches_its_lesson_with_no_model(no_models):
    checked = as_json("lessons", "check", "--recorded")
    assert checked["held"] and len(checked["lessons"]) == len(library.lessons())
    assert all(step["recorded"] for each in checked["lessons"] for step in each["steps"])


def test_refusals_name_their_cause(no_models, tmp_path):
    assert "willviz models get smollm2-360m" in refusal("lessons", "check", "1")
    assert "Did you mean forgetting?" in refusal("lessons", "check", "forgeting", "--recorded")
    assert "has no recording" in refusal("lessons", "check", SAMPLE, "--recorded")
    assert "no such file" in refusal("lessons", "record", tmp_path / "absent.toml")
    willviz("lessons", "check", "--recorded", "--model", "smollm2-135m", code=2)


def test_a_teacher_records_a_lesson_on_the_real_model_and_it_then_needs_none(
    model, no_models, tmp_path
):
    source = paths.bundled("resources/lessons/03-one-budget.toml").read_text("utf-8")
    source = source.replace('button = "Send it"', 'prepare = [{ room = 8 }]\nbutton = "Send it"')
    source = source.replace("grow = 10", "grow = 14")
    (path := tmp_path / "mine.toml").write_text(
        source.replace("tokens < prompt_", "tokens > prompt_"), "utf-8"
    )
    result = willviz("lessons", "record", path, *model, code=1)
    assert "FAILED The question is less than half of the prompt (message_block_" in result.stdout
    assert "SmolLM2 135M Q8_0, live" in result.stdout and not list(tmp_path.glob("*.recording"))

    path.write_text(source, "utf-8")
    live = as_json("lessons", "record", path, *model)["lessons"][0]
    played = as_json("lessons", "check", path, "--recorded")["lessons"][0]
    assert [s["outcomes"] for s in played["steps"]] == [s["outcomes"] for s in live["steps"]]
    assert played["model"] == "SmolLM2 135M Q8_0" and not live["steps"][0]["recorded"]


def test_a_lesson_is_made_from_a_chat_on_the_real_model_and_plays_its_replies(
    model, no_models, tmp_path
):
    chat, out, short = tmp_path / "chat.willviz", tmp_path / "mine.toml", ("--max-tokens", "6")
    willviz("ask", "My name is Priya.", "--save", chat, *short, *model)
    again = ("--from", chat, "--save", chat, "--no-history", "--temperature", "1", *short)
    reply = willviz("ask", "What did I say my name was?", *again, *model).stdout.strip()
    assert "must end in .toml" in refusal("lessons", "make", chat, tmp_path / "mine.html")
    assert "there is no folder" in refusal(
        "lessons", "make", chat, tmp_path / "absent" / "mine.toml"
    )
    assert as_json("lessons", "make", chat, out)["held"]
    for how in (model, ["--recorded"]):
        _, asked = as_json("lessons", "check", out, *how)["lessons"][0]["steps"]
        assert asked["outcomes"][1]["claim"] == "“Priya” isn't in the prompt"
        assert " ".join(reply.split()) in asked["outcomes"][2]["measured"]
