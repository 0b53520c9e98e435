"""A server on a free loopback port, and OpenAI's own client for it."""

import time
from contextlib import closing, contextmanager

import anthropic
import httpx2
import openai

from tests.fakes import open_fake
from willviz.server.config import ServerConfig
from willviz.server.listener import Listener
from willviz.worker.protocol import Setup

KEY = "sk-a-secret-key"


def tool(name, **properties):
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    function = {"name": name, "description": f"Does {name}.", "parameters": parameters}
    return {"type": "function", "function": function}


TOOLS = [
    tool("weather", city={"type": "string"}, unit={"enum": ["C", "F"]}),
    tool("remember", note={"type": "string"}),
]


def messages(*texts):
    """Texts take turns from the user's. A dictionary is a message as it stands."""
    roles = iter(["user", "assistant"] * len(texts))
    return [t if isinstance(t, dict) else {"role": next(roles), "content": t} for t in texts]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Client:
    def __init__(self, url, listener=None):
        self.listener = listener
        self.http = httpx2.Client(base_url=url, trust_env=False, timeout=300)
        self.api = openai.OpenAI(base_url=url, api_key=KEY, http_client=self.http, max_retries=0)
        self.claude = anthropic.Anthropic(
            base_url=url.removesuffix("/v1"), api_key=KEY, http_client=self.http, max_retries=0
        )

    def close(self):
        self.http.close()

    @property
    def entries(self):
        return self.listener.queue.log.entries

    def ask(self, *texts, **options):
        return self.api.chat.completions.create(model="any", messages=messages(*texts), **options)

    def say(self, *texts, **options):
        return self.ask(*texts, **options).choices[0].message.content

    def streamed(self, *texts, **options):
        """The completion that the library puts together from the chunks."""
        state = openai.lib.streaming.chat.ChatCompletionStreamState()
        for chunk in self.ask(*texts, stream=True, **options):
            state.handle_chunk(chunk)
        return state.current_completion_snapshot

    def post(self, body=None, **options):
        return self.http.post("/chat/completions", json=body, **options)


@contextmanager
def serving(model="Fake"):
    with (
        closing(Listener(ServerConfig(0), Setup(model), open_fake)) as listener,
        closing(Client(listener.url, listener)) as client,
    ):
        yield client
