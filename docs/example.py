"""From messages to a reply, with the pieces that willviz itself uses.

Get the model with `willviz models get smollm2-135m`, then run `python docs/example.py`.
"""

from willviz.chat.turn import build_prompt, take_turn
from willviz.core.blocks import Block
from willviz.core.calls import advance
from willviz.core.request import TurnRequest
from willviz.core.settings import Settings
from willviz.engine.llama.model import load
from willviz.storage.models import catalog

HISTORY = (
    Block("user", "My name is Priya."),
    Block("assistant", "Got it."),
    Block("user", "What is the capital of France?"),
    Block("assistant", "Paris."),
    Block("user", "What is my name?"),
)

with load(catalog.locate("smollm2-135m"), context=256) as engine:
    # The budget holds the prompt and the reply together. The second is too small for the chat.
    for budget in (256, 88):
        settings = Settings(budget=budget, reserve=16, max_tokens=16)
        request = TurnRequest(HISTORY, settings, start="Your name is")

        # 1. The messages that fit go through the chat template, and its text is tokenized.
        prompt = build_prompt(engine, request)
        print(f"== A budget of {budget} tokens ==")
        print("Text:", repr(prompt.text))
        print("Ids:", prompt.ids)

        # 2. The cut: the model never sees a message that isn't in the prompt.
        dropped = [block.text for index, block in enumerate(HISTORY) if index not in prompt.parts]
        print("Dropped:", dropped)

        # 3. A turn builds that same prompt. The model reads it, and writes one token at a time.
        call = None
        for event in take_turn(engine, request):
            call = advance(call, event)
        print("Reply:", call.reply)
