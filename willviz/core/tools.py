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
    "You can use these tools:\n"
    + "".join(f"{tool.name}({tool.argument}): {tool.about}\n" for tool in TOOLS)
    + "Call a tool when you need one. Otherwise just answer.",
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


# A small model that has not seen a call writes no valid one.
EXAMPLES = (
    *_example("What is 17 times 6?", "17 times 6 is 102.", "calculator", "17 * 6", "102"),
    *_example("Who wrote Hamlet?", "William Shakespeare wrote Hamlet."),
    *_example(
        "Is it cold in Oslo?",
        "Yes, it is 2 °C and snowing.",
        "weather",
        "Oslo",
        "Oslo: 2 °C, snow (sample data)",
    ),
    *_example("What time is it?", "It is 09:15.", "clock", "local", "Monday 3 March 2025, 09:15"),
    *_example(
        "Remember that I like tea.", "I saved that.", "remember", "The user likes tea.", "Saved."
    ),
    *_example("Why do cats purr?", "Cats purr when they are content."),
)
