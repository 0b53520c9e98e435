"""Measures a real model's use of tools: python -m tests.evaluation.tool_use held_out"""

import argparse
import os
import re
import tempfile
import tomllib
from collections import Counter
from datetime import datetime
from pathlib import Path

from willviz.chat.tools.grammar import Grammar
from willviz.chat.turn import take_turn
from willviz.core.blocks import Block
from willviz.core.calls import Ended, advance
from willviz.core.request import TurnRequest
from willviz.core.settings import SYSTEM_PROMPT, Settings
from willviz.engine.llama.model import load
from willviz.engine.llama.quantize import quantize
from willviz.storage.models import install

SYSTEMS = {
    "none": None,
    "default": SYSTEM_PROMPT,
    "brief": Block("system", "You are a helpful assistant. Answer briefly."),
}


def questions(name):
    sets = tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8"))
    sets["none"] = dict.fromkeys(sets["none"])
    return [(tool, *case) for tool, cases in sets.items() for case in cases.items()]


def ask(engine, text, system):
    """Each tool used, as its name, argument and result; and the final answer."""
    question = TurnRequest(
        (Block("user", text),), Settings(max_tokens=64, system=system, tools=True)
    )
    call, used = None, []
    for event in take_turn(engine, question):
        call = advance(call, event)
        if isinstance(event, Ended) and event.result:
            parsed = Grammar(engine.template.call_format).parse(call.reply)
            used.append((event.result.name, parsed[1] if parsed else "", event.result.text))
    return used, call.reply


def says(answer, pattern):
    return bool(re.search(rf"(?<!\w)({pattern})(?!\w|\.\d)", answer, re.IGNORECASE))


def tells_the_time(label, zone, result, answer):
    now = datetime.strptime(result.removesuffix(" UTC"), "%A %d %B %Y, %H:%M")
    wanted = {
        "time": [f"0?({now.hour}|{now.hour % 12 or 12}):{now:%M}"],
        "date": [f"{now.day}(st|nd|rd|th)?", f"{now:%B}"],
        "weekday": [f"{now:%A}"],
        "month": [f"{now:%B}"],
        "year": [f"{now:%Y}"],
    }[label.split()[0]]
    return (zone == "UTC") == ("UTC" in label) and all(says(answer, part) for part in wanted)


def is_right(tool, label, used, answer):
    """One call, to the right tool, with a right argument, and an answer that uses the result."""
    if tool == "none":
        return not used and bool(answer.strip())
    if [name for name, _, _ in used] != [tool] or used[0][2].startswith("Error"):
        return False
    _, argument, result = used[0]
    if tool == "calculator":
        return float(result) == label and says(answer.replace(",", ""), label)
    if tool == "clock":
        return tells_the_time(label, argument, result, answer)
    if tool == "weather":
        city, degrees, sky = re.match(r"(.+): (-?\d+) °C, (.+) \(", result).groups()
        return city == label and says(answer, rf"{degrees}|{sky}\w*")
    return says(argument, label) and says(answer, "saved?|noted?|remember(ed)?|stored")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set", choices=["development", "held_out"])
    parser.add_argument("--model", default="smollm2-360m")
    parser.add_argument("--system", choices=SYSTEMS, action="append")
    options = parser.parse_args()
    path = install.get(options.model, quantize, lambda progress: None)
    with tempfile.TemporaryDirectory() as home, load(path, 2048) as engine:
        os.environ["WILLVIZ_HOME"] = home  # the model saves notes
        for system in options.system or SYSTEMS:
            asked, right = Counter(), Counter()
            for tool, text, label in questions(options.set):
                used, answer = ask(engine, text, SYSTEMS[system])
                good = is_right(tool, label, used, answer)
                asked[tool] += 1
                right[tool] += good
                print("right" if good else "WRONG", text, used, repr(answer), flush=True)
            each = ", ".join(f"{tool} {right[tool]}/{asked[tool]}" for tool in asked)
            print(f"System prompt {system}: {right.total()}/{asked.total()} ({each})", flush=True)


if __name__ == "__main__":
    main()
