"""Measures how often a system prompt makes the model parrot, refuse and recall a statement.

Run `python -m tests.evaluation.system_prompt MODEL SET PROMPT...`, where SET is `development` or
`held_out`.
"""

import re
import sys
import tomllib
from pathlib import Path

import willviz

STATEMENTS = tomllib.loads(Path(__file__).with_name("statements.toml").read_text("utf-8"))
# Turning "my" into "your" is still only repeating.
PERSONS = {"i", "m", "am", "my", "me", "we", "our", "you", "your", "re", "are", "is"}
REFUSAL = re.compile(r"I'm sorry|I'm not sure|I'm afraid|as an AI|as a chatbot", re.IGNORECASE)


def words(text):
    return set(re.findall(r"\w+", text.casefold()))


def parrots(statement, reply):
    return words(reply) <= words(statement) | PERSONS


def measure(session, system, statements):
    parroted = refused = recalled = 0
    for statement, question, answer in statements:
        session.clear()
        first = session.ask(statement, system=system).text
        session.grow(2)
        second = session.ask(question, system=system).text
        parroted += parrots(statement, first)
        refused += bool(REFUSAL.search(first))
        recalled += answer.casefold() in second.casefold()
        print(f"  {statement} -> {first!r} / {second!r}", flush=True)
    print(f"{system}: {parroted=}, {refused=}, {recalled=}, of {len(statements)}")


if __name__ == "__main__":
    model, chosen, *prompts = sys.argv[1:]
    with willviz.Session(model=model, max_tokens=24) as session:
        for prompt in prompts:
            measure(session, prompt, STATEMENTS[chosen])
