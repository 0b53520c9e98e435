"""What to paste into common clients so that they use the server."""

from willviz.core.language import tr, tr_as


def client_lines(url: str) -> dict[str, str]:
    hello = '{"messages": [{"role": "user", "content": "Hello"}]}'
    arguments = f'base_url="{url}", api_key="none"'
    return {
        tr("Base URL"): url,
        tr_as("a command line", "Shell"): f"export OPENAI_BASE_URL={url} OPENAI_API_KEY=none",
        "OpenAI": f"client = openai.OpenAI({arguments})",
        "Anthropic": f"client = anthropic.Anthropic({arguments})",
        "LangChain": f'model = ChatOpenAI({arguments}, model="willviz")',
        "llm": f"- {{model_id: willviz, model_name: willviz, api_base: '{url}'}}",
        "curl": f"curl {url}/chat/completions -H 'Content-Type: application/json' -d '{hello}'",
    }
