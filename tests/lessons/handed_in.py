"""Files of answers, as a class might hand them in."""

import json
from pathlib import Path

SAMPLE = Path(__file__).parents[1] / "samples" / "answers-v1.json"
WRITTEN = "All of it, again.\nEven its own replies."


def sample():
    return json.loads(SAMPLE.read_bytes())


def without_its_stamp(record):
    """What two files of the same work have in common."""
    assert len(record["sheet"]) == 16 and record["saved"].endswith("Z")
    return record | {"sheet": "", "saved": ""}


def hand_in(path, student, guess=1, text=WRITTEN, **fields):
    record = sample() | {"student": student, "sheet": path.name} | fields
    if "lessons" not in fields:
        record["lessons"][0]["guesses"][0]["guess"] = guess
        record["lessons"][0]["explanation"]["text"] = text
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(record), "utf-8")
    return path
