"""The handout's style sheet. The page's policy allows this one, by its hash, and no other."""

from willviz.formats.exports.handout.probabilities import TINTS

_RULES = """
:root { color-scheme: light dark;
  --page: #f1f3f7; --card: #fff; --ink: #1b2030; --soft: #5b6478; --line: #dde1ea;
  --bar: #b8bfce; --cut: #c93c1c; --tint: #eeb43c; --reply: #009e73;
  --mono: ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace }
@media screen and (prefers-color-scheme: dark) { :root {
  --page: #12151d; --card: #1c202b; --ink: #e8ebf2; --soft: #a3abbd; --line: #333a4a;
  --bar: #566078; --cut: #f5866a; --tint: #8f6408 } }
.system { --role: #8a5fd3 } .user { --role: #0072b2 } .assistant { --role: #009e73 }
.tool { --role: #d9820b } .markers { --role: #8d95a6 } .history { --role: #5aa9c9 }
* { box-sizing: border-box; margin: 0; print-color-adjust: exact;
  -webkit-print-color-adjust: exact }
body { max-width: 1120px; margin: auto; padding: 32px 20px 320px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
a { color: inherit }
code, .block p, .block b { font: 13px/1.5 var(--mono); font-variant-ligatures: none }
h1 { font-size: 28px; line-height: 1.2; margin: 14px 0 6px }
h2 { font-size: 19px; white-space: nowrap } h3 { font-size: 15px } h4 { font-size: 13px }
small, .hint, .fold, .scale, header > span { color: var(--soft); font-size: 13px }
.title { display: block } .title .hint { margin-top: 6px; font-size: 14px; max-width: 46em }
.brand { font-size: 18px; font-weight: 700 }
.brand span { display: inline-block; margin-left: 8px; padding: 3px 12px; border-radius: 20px;
  background: var(--ink); color: var(--card); font-size: 13px; font-weight: 600 }
header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: baseline;
  gap: 0 16px }
article { margin-top: 20px; padding: 16px 20px 20px; border: 1px solid var(--line);
  border-radius: 12px; background: var(--card) }
.panes, .budget, .odds { margin-top: 12px; padding-top: 12px; border-top: 1px solid var(--line) }
.panes { display: grid; grid-template-columns: minmax(0, 2fr) minmax(0, 3fr); gap: 16px 28px }
.bubble, .block { margin-top: 7px; background: color-mix(in srgb, var(--role) 11%, var(--card)) }
.bubble p, .block p { white-space: pre-wrap }
.bubble { width: fit-content; max-width: 92%; padding: 6px 13px 8px; border-radius: 14px }
.bubble.user { margin-left: auto } .bubble small { font-size: 11px }
.block { padding: 5px 12px 6px; border-left: 4px solid var(--role); border-radius: 6px }
.block code { color: var(--soft); font-size: 12px } .block header > span { font-size: 12px }
.block b { color: color-mix(in srgb, var(--role) 72%, var(--ink)); font-weight: 700 }
.block .label { margin-right: 1ch }
.block.open { border: 1.5px solid var(--role); background: none }
.block.dropped { border-color: var(--cut); color: var(--soft);
  background: repeating-linear-gradient(135deg, transparent 0 6px, #8d95a626 6px 8px) }
.dropped header > span { color: var(--cut); font-weight: 600 }
.fold { margin-top: 7px; padding-left: 16px }
.cut { margin: 10px 0; padding-top: 4px; border-top: 2px dashed var(--cut); color: var(--cut);
  font-size: 13px; font-weight: 600 }
.problem { margin-top: 7px; color: var(--cut) }
.budget h3, .budget p { display: inline } .budget h3 { margin-right: 12px }
.budget p { font-size: 14px } .term, .budget b { white-space: nowrap }
.term::before { content: ""; display: inline-block; width: 10px; height: 10px; margin-right: 5px;
  border-radius: 3px; background: var(--role) }
.term.reply::before { box-shadow: inset 0 0 0 1.5px var(--reply) }
svg { display: block; width: 100%; height: 26px; margin-top: 8px; border-radius: 5px;
  background: repeating-linear-gradient(135deg, transparent 0 6px, #8d95a633 6px 8px);
  box-shadow: inset 0 0 0 1px var(--line) }
rect { fill: var(--role) } rect.reply { fill: var(--card); stroke: var(--reply); stroke-width: 2 }
.scale { display: flex; justify-content: space-between; font-size: 12px }
div.reply { position: relative; display: grid; grid-template-columns: minmax(0, 1fr) 344px;
  gap: 20px; margin-top: 10px }
.tokens { display: flex; flex-wrap: wrap; align-content: start; gap: 6px 3px }
.token { text-align: center; cursor: default; outline: none }
.token > code { display: block; min-height: 29px; padding: 3px 5px; border-radius: 5px;
  font-size: 15px }
.token > small { display: block; font-size: 11px }
.token:hover > code, .token:focus > code { outline: 2px solid var(--ink) }
.top { padding: 8px 12px; border: 1px solid var(--line); border-radius: 8px;
  background: var(--card); text-align: left }
.token .top { display: none; position: absolute; right: 0; z-index: 1; width: 344px;
  margin-top: -46px; box-shadow: 0 4px 18px #0003; pointer-events: none }
.token:hover .top, .tokens:not(:has(.token:hover)) .token:focus .top { display: block }
@media screen { .tokens:has(.token:hover, .token:focus) + .least { visibility: hidden } }
.top ol { padding: 4px 0 0 }
.top li { display: grid; grid-template-columns: 104px 1fr 124px; align-items: center; gap: 8px;
  color: var(--soft); font-size: 12px }
.top li code { order: -2; color: var(--ink); text-align: right }
.top li::before { content: ""; order: -1; width: var(--share); min-width: 2px; height: 11px;
  border-radius: 3px; background: var(--bar) }
.top .chosen { color: var(--ink); font-weight: 700 }
.top .chosen::before { background: var(--reply) }
.top .rest code { color: var(--soft); font-family: inherit }
@media screen and (max-width: 720px) {
  body { padding-inline: 8px } article { padding-inline: 12px }
  .panes, div.reply { grid-template-columns: minmax(0, 1fr) }
  .token .top { left: 0; width: auto; margin-top: 2px } }
@page { margin: 12mm }
@media print {
  body { max-width: none; padding: 0; background: none; zoom: .75 } .screen { display: none }
  article, .block, .budget, .token, .least, .odds { break-inside: avoid }
  article > header, h3, .odds .hint { break-after: avoid } }
"""

STYLE = (
    _RULES
    + "".join(
        f".tint{n}{{background:color-mix(in srgb,var(--tint) {12 + 88 * n // (TINTS - 1)}%,#0000)}}"
        for n in range(TINTS)
    )
    + "".join(f".w{share}{{--share:{share}%}}" for share in range(101))
)
