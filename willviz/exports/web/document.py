"""The file around a page's body: its styles, its script, and a policy that allows only those."""

import re
from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from html import escape

from willviz.app.panes.palette import DARK, LIGHT, Theme
from willviz.core.language import current, tr
from willviz.core.model import ModelInfo
from willviz.exports.web.markup import Html, tag
from willviz.storage import paths
from willviz.storage.languages import credits

_LEGIBLE = ("cut", "watch", "user", "assistant", "system")


def document(title: str, body: Html, styles: Sequence[str], scripts: Sequence[str] = ()) -> str:
    """`styles` and `scripts` name files in resources/web."""
    style = (
        f":root{{{colour_variables(LIGHT)}}}"
        f"@media screen and (prefers-color-scheme:dark){{:root{{{colour_variables(DARK)}}}}}\n"
        f"{bundled(['page', *styles], 'css')}{place_rules(body)}"
    )
    policy = f"default-src 'none'; base-uri 'none'; form-action 'none'; style-src {_hash(style)}"
    script = icon = ""
    if code := bundled(scripts, "js"):
        policy += f"; script-src {_hash(code)}; img-src data:"
        script = f"<script>{code}</script>"
        icon = tag("link", rel="icon", href="data:,")  # or a browser asks the site for one
    return (
        f'<!doctype html>\n<html lang="{escape(page_lang())}"><head><meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"{tag('title', title)}{icon}\n<style>{style}</style></head>\n"
        f"<body>{body}{translation_credit('footer')}{script}</body></html>\n"
    )


def page_lang() -> str:
    """The catalog "zh" is in Simplified Chinese, and a browser chooses its glyphs by that."""
    code = current().code
    return "zh-Hans" if code == "zh" else code.replace("_", "-")


def translation_credit(element: str) -> Html:
    if not credits.of(current().code).by_a_model:
        return Html()
    return tag(
        f"{element}.credit", tr("A language model translated this page's words from English.")
    )


def model_name(model: ModelInfo) -> str:
    return f"{model.name} {model.quantization}".strip()[:100]


def bundled(names: Sequence[str], kind: str) -> str:
    files = (paths.bundled(f"resources/web/{name}.{kind}") for name in names)
    return "".join(file.read_text("utf-8") for file in files)


def _hash(text: str) -> str:
    return f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'"


def colour_variables(theme: Theme) -> str:
    colours = {name: value for name, value in vars(theme).items() if isinstance(value, str)}
    colours |= {f"{name}-text": theme.legible(colours[name]) for name in _LEGIBLE}
    return ";".join(f"--{name}:{value}" for name, value in colours.items())


def place_rules(body: Html) -> str:
    """A rule for each class that `placed` made. Text has no bare quote, so it never matches."""
    classes = " ".join(set(re.findall(r'class="([^"]*)"', body)))
    used = sorted(set(re.findall(r"\b([xyw])(\d+)\b", classes)))
    return "".join(
        f".{axis}{n}{{--{axis}:{int(n) / 10:g}%;--share:{int(n) / 1000:g}}}" for axis, n in used
    )
