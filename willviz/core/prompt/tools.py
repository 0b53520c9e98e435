"""What the model is told about tools. To the model a tool is only this text, and a way to reply."""

from typing import Any, NamedTuple

from willviz.core.blocks import Block

_TEXT = r'[^"\\\x00-\x1f<>{}]{1,160}'


class Tool(NamedTuple):
    name: str
    about: str
    argument: str  # every tool takes exactly one string
    pattern: str = _TEXT


TOOLS = (
    Tool("calculator", "Works out arithmetic.", "expression", r"[-+*/^%()., 0-9a-z]{1,80}"),
    Tool("clock", "Gives the current date and time.", "zone", "local|UTC"),
    Tool("weather", "Gives the weather in a city.", "city"),
    Tool("remember", "Saves a note for later chats.", "note"),
)


class CallFormat(NamedTuple):
    """The text around a call's three words."""

    before_name: str
    before_argument: str
    before_value: str
    after_value: str

    def write(self, tool: Tool, value: str) -> str:
        words = (tool.name, tool.argument, value, "")
        return "".join(before + word for before, word in zip(self, words, strict=True))


# For a model whose template has no format of its own.
PLAIN_CALLS = CallFormat('<tool_call>{"name": "', '", "arguments": {"', '": "', '"}}</tool_call>')


def named(name: str) -> Tool:
    return next(tool for tool in TOOLS if tool.name == name)


def schemas() -> list[dict[str, Any]]:
    """The tools as chat templates expect them."""

    def schema(tool: Tool) -> dict[str, Any]:
        properties = {tool.argument: {"type": "string", "description": f"The {tool.argument}."}}
        parameters = {"type": "object", "properties": properties, "required": [tool.argument]}
        return {"name": tool.name, "description": tool.about, "parameters": parameters}

    return [{"type": "function", "function": schema(tool)} for tool in TOOLS]


DESCRIPTION = Block(
    "system",
    "Tools:" + "".join(f"\n{tool.name}({tool.argument}): {tool.about}" for tool in TOOLS),
    "tool",
    "tools",
)


def _example(
    question: str, answer: str, tool: str = "", value: str = "", result: str = ""
) -> list[Block]:
    blocks = [Block("user", question, "tool", "example")]
    if tool:
        blocks.append(Block("assistant", PLAIN_CALLS.write(named(tool), value), "tool", "example"))
        blocks.append(Block("tool", result, "tool", "example"))
    return [*blocks, Block("assistant", answer, "tool", "example")]


# A small model that has not seen a call writes no valid one, and one that has seen only calls
# writes nothing else. The order matters more than the words: after any change, measure again
# with tests/evaluation/tool_use.py.
EXAMPLES = (
    *_example(
        "How's the weather in Oslo?",
        "It is 2 °C with snow in Oslo.",
        "weather",
        "Oslo",
        "Oslo: 2 °C, snow (sample data)",
    ),
    *_example(
        "Remember that I like tea.", "I saved that.", "remember", "The user likes tea.", "Saved."
    ),
    *_example(
        "Note down that I cycle.", "Noted: you cycle.", "remember", "The user cycles.", "Saved."
    ),
    *_example("I grew up in Lima.", "How nice!"),
    *_example("When did Mozart die?", "Mozart died in 1791."),
    *_example("The room number is 52.", "Got it, room 52."),
    *_example("What is Peru known for?", "Peru is known for the Andes."),
    *_example("My boat is named Gull.", "Gull is a nice name."),
    *_example("Why is ice slippery?", "Its surface melts."),
    *_example("What is the capital of Peru?", "Lima."),
    *_example(
        "What day and time is it now?",
        "Monday 3 March 2025, 09:15.",
        "clock",
        "local",
        "Monday 3 March 2025, 09:15",
    ),
    *_example(
        "Add 58 to the square root of 81.", "That makes 67.", "calculator", "58 + sqrt(81)", "67"
    ),
)
# Without these, a small model answers a question about a note by calling a tool.
EXAMPLES_WITH_MEMORY = (
    *EXAMPLES[:-8],
    *_example("What's my boat called?", "Your boat is called Gull."),
    *_example("Where did I grow up?", "You grew up in Lima."),
    *EXAMPLES[-8:],
)
