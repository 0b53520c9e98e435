"""Each experiment's plot. With no results yet, it shows what is about to be measured."""

from collections.abc import Sequence

from willviz.core import amounts
from willviz.core.language import Later, figure, tr, tr_as, tr_count
from willviz.core.units import duration, mebibytes, percent, points
from willviz.experiments import length, middle, policies, repeats, wipe
from willviz.ui.drawing import theme
from willviz.ui.experiments.chart import Chart, Panel, Ticks, ticks, widest

_BAR_TOP, _BAR_HEIGHT, _BAR_MIDDLE, _NOTE = 0.16, 0.32, 0.32, 0.5  # within a row
_MOST_ANSWERS = 12
_SIGNS = {True: "✓ ", False: "✗ ", None: ""}  # whether an answer holds the fact
_UNMEASURED = Later("not measured yet")


def _probability_axis(highest: float | None) -> tuple[float, Ticks]:
    """Returns the top and the ticks, with room for a label beyond the highest value."""
    top = 1.14 if highest is None else min(1.14, max(highest * 1.2, 0.01))
    return top, ticks(min(top, 1), lambda p: figure(p, ".0%" if top > 0.03 else ".1%"))


def _axis(largest: float, slack: float, most: int = 5) -> tuple[float, Ticks]:
    top = largest * slack or 1.0
    return top, ticks(top, lambda value: figure(value, "g"), most) if largest else []


def _row(panel: Panel, row: int, value: float, label: str, colour: str) -> None:
    panel.bar(row + _BAR_TOP, _BAR_HEIGHT, value, colour)
    panel.write(value, row + _BAR_MIDDLE, label, theme.current().ink, bold=True)


def _waiting(panel: Panel, row: int, top: float, words: str) -> None:
    colours = theme.current()
    panel.bar(row + _BAR_TOP, _BAR_HEIGHT, top, colours.wash(colours.faint, 0.6))
    panel.write(0, row + _BAR_MIDDLE, words, colours.muted)


def draw_policies(
    chart: Chart, _: policies.Policies, results: Sequence[policies.PolicyTrial]
) -> None:
    colours, (recall, cost) = theme.current(), chart.panels(73, 27)
    top, scale = _probability_axis(max((result.p or 0 for result in results), default=None))
    recall.across(top, tr("Probability of the fact, and the model's answer"), scale)
    room = recall.rows(len(policies.NAMES), [name() for name in policies.NAMES.values()]) - 16
    longest, scale = _axis(max((result.seconds for result in results), default=0), 1.5, 3)
    cost.across(longest, tr("Seconds, and tokens read"), scale)
    cost.rows(len(policies.NAMES))
    for row, result in enumerate(results):
        if result.p is None:
            _waiting(recall, row, top, tr("no answer"))
            why = result.refused_because
            recall.write(0, row + _NOTE, why, colours.muted, (0, 0), room=room)
            continue
        _row(recall, row, result.p, percent(result.p), _recall_colour(result.recalled))
        answer = f"{_SIGNS[result.recalled]}“{result.reply}”"
        recall.write(0, row + _NOTE, answer, colours.muted, (0, 0), room=room)
        _row(cost, row, result.seconds, duration(result.seconds), colours.user)
        read = amounts.tokens(result.tokens_read)
        if result.calls > 1:
            # Translators: as in "600 tokens in 2 calls".
            read = tr("{tokens} in {calls}", tokens=read, calls=amounts.calls(result.calls))
        cost.write(0, row + _NOTE, read, colours.muted, (0, 0))
    for row in range(len(results), len(policies.NAMES)):
        _waiting(recall, row, top, _UNMEASURED())
        _waiting(cost, row, longest, "")


def _recall_colour(recalled: bool | None) -> str:
    colours = theme.current()
    return colours.user if recalled is None else colours.assistant if recalled else colours.cut


def draw_middle(chart: Chart, _: middle.Middle, results: Sequence[middle.Placement]) -> None:
    colours, (panel,) = theme.current(), chart.panels(1)
    start, centre = tr_as("of the chat", "Start"), tr_as("of the chat", "Middle")
    names = (start, figure(0.25, ".0%"), centre, figure(0.75, ".0%"), tr_as("of the chat", "End"))
    of_mean, of_never = tr("mean ± standard error"), tr_as("the fact was", "never told")
    room = widest([of_mean, of_never, *(name() for name in middle.NAMES.values())]) + 36
    where = list(zip(middle.DEPTHS, names, strict=True))
    right = 1 + room / (panel.width - room - 80)
    panel.across(right, tr("Where in the chat the fact was told"), where, bottom=-0.06)
    told = [result for result in results if result.depth is not None]
    top, scale = _probability_axis(max((result.p for result in told), default=None))
    panel.up(top, tr("Probability of the fact"), scale)
    ends = []
    for fact in dict.fromkeys(result.fact for result in told):
        own = [result for result in told if result.fact == fact]
        xs, ys = [result.depth or 0 for result in own], [result.p for result in own]
        panel.line(xs, ys, colours.marker, width=1)
        panel.dots(xs, ys, colours.marker, 6)
        ends.append((ys[0], middle.NAMES[fact](), colours.muted))
    means = {depth: found for depth in middle.DEPTHS if (found := middle.spread(results, depth))}
    panel.line(list(means), [mean for mean, _ in means.values()], colours.user)
    panel.dots(list(means), [mean for mean, _ in means.values()], colours.user, 11)
    for depth, (mean, error) in means.items():
        if error:
            panel.whisker(depth, max(0, mean - error), mean + error, colours.user, 0.012)
    if means:
        ends.append((means[1.0].mean, of_mean, colours.legible(colours.user)))
    if never := middle.spread(results, None):
        panel.line([0, 1], [never.mean] * 2, colours.cut, dashed=True)
        ends.append((never.mean, of_never, colours.legible(colours.cut)))
    _label_ends(panel, 1.02, top, ends)
    if not results:
        panel.write(0.5, top / 2, _UNMEASURED(), colours.muted, (0.5, 0.5))


def _label_ends(panel: Panel, x: float, top: float, ends: list[tuple[float, str, str]]) -> None:
    """Names lines where they end, moved apart so that no two names touch."""
    gap, floor = top * 0.052, top * 0.015
    for place, (y, name, colour) in enumerate(sorted(ends)):
        y = min(max(y, floor), top - gap * (len(ends) - place - 0.5))
        panel.write(x, y, name, colour)
        floor = y + gap


def draw_length(chart: Chart, plan: length.Length, results: Sequence[length.TimedReading]) -> None:
    colours, (time, size) = theme.current(), chart.panels(64, 36)
    typical, fit = length.typical(results), length.fitted(results)
    tokens = [result.tokens for result in results]
    off = [result.seconds_cache_off for result in results]
    of_off, of_on = tr("cache off"), tr("cache on")
    of_linear, of_quadratic = tr("linear part"), tr("quadratic part")
    room = widest([of_off, of_on, of_linear, of_quadratic]) + 20
    for panel, slack, most in (
        (time, 1 + room / max(room, time.width - room - 58), 5),
        (size, 1.06, 2),
    ):
        scale = ticks(plan.tokens, lambda n: figure(n, ",.0f"), most)
        panel.across(plan.tokens * slack, tr("Tokens in the prompt"), scale)
    # The axes leave room for the lengths still to come.
    growth = plan.tokens / max(tokens, default=plan.tokens)
    top, scale = _axis(max(off, default=0) * growth, 1.1)
    time.up(top, tr("Seconds before the reply starts"), scale)
    sizes = [point.cache_bytes / 2**20 for point in typical]
    most_bytes, scale = _axis(max(sizes, default=0) * growth, 1.1)
    size.up(most_bytes, tr("MiB of cache"), scale)
    if not typical:
        for panel in (time, size):
            panel.write(plan.tokens / 2, 0.5, _UNMEASURED(), colours.muted, (0.5, 0.5))
        return
    last = typical[-1]
    ends = [
        (last.seconds_cache_off, of_off, colours.legible(colours.cut)),
        (last.seconds_cache_on, of_on, colours.legible(colours.assistant)),
    ]
    if fit:
        xs = [last.tokens * step / 48 for step in range(49)]
        linear = [fit.linear * n for n in xs]
        whole = [fit.linear * n + fit.quadratic * n * n for n in xs]
        time.between(xs, [0] * len(xs), linear, colours.wash(colours.user, 0.14))
        time.between(xs, linear, whole, colours.wash(colours.tool, 0.3))
        time.line(xs, linear, colours.user, dashed=True)
        time.line(xs, whole, colours.cut)
        ends.append((linear[-1] / 2, of_linear, colours.legible(colours.user)))
        ends.append(((linear[-1] + whole[-1]) / 2, of_quadratic, colours.legible(colours.tool)))
    time.dots(tokens, off, colours.cut, 6)
    time.dots(tokens, [result.seconds_cache_on for result in results], colours.assistant, 6, "s")
    _label_ends(time, last.tokens + plan.tokens * 0.02, top, ends)
    lengths = [point.tokens for point in typical]
    size.line(lengths, sizes, colours.system)
    size.dots(lengths, sizes, colours.system, 6)
    each = tr("{size:,.1f} KiB a token", size=last.cache_bytes / last.tokens / 1024)
    size.write(plan.tokens, 0, mebibytes(last.cache_bytes), colours.ink, (1, 1.8), bold=True)
    size.write(plan.tokens, 0, each, colours.muted, (1, 1.1))


def draw_wiping(chart: Chart, _: wipe.Wiping, results: Sequence[wipe.Wait]) -> None:
    colours, (panel,) = theme.current(), chart.panels(1)
    waits = {way: wipe.typical_wait(results, way) for way in wipe.NAMES}
    top, scale = _axis(max((result.seconds for result in results), default=0), 1.15)
    panel.across(top, tr("Seconds before the reply starts"), scale)
    room = panel.rows(len(waits), [name() for name in wipe.NAMES.values()]) - 16
    paints = (colours.assistant, colours.user, colours.tool, colours.user)
    for row, (wait, colour) in enumerate(zip(waits.values(), paints, strict=True)):
        if wait is None:
            _waiting(panel, row, top, (results and results[-1].skipped_because) or _UNMEASURED())
            continue
        _row(panel, row, wait.seconds, duration(wait.seconds), colour)
        notes = [tr_count("{count:,} token read", "{count:,} tokens read", wait.computed)]
        if wait.way == "shifted" and wait.shifted:
            notes.append(
                tr_count(
                    "{count:,} cell shifted: a different computation",
                    "{count:,} cells shifted: a different computation",
                    wait.shifted,
                )
            )
        elif wait.way == "shifted":
            notes.append(tr("the cells couldn't be shifted"))
        if wait.difference:
            moved = points(wait.difference)
            notes.append(tr("probabilities up to {points} from the row above", points=moved))
        elif wait.difference is not None:
            notes.append(tr("the same probabilities as the row above"))
        panel.write(0, row + _NOTE - 0.03, f"“{wait.reply}”", colours.ink, (0, 0), room=room)
        panel.write(0, row + _NOTE - 0.03, " · ".join(notes), colours.muted, (0, -0.7), room=room)


def draw_repeats(chart: Chart, plan: repeats.Repeats, results: Sequence[repeats.Repeat]) -> None:
    colours = theme.current()
    recalled = {result.reply: result.recalled for result in results}
    titles = (
        tr("Greedy: always the likeliest token"),
        tr("Sampled at temperature {temperature:g}", temperature=plan.temperature),
    )
    scale = [tick for tick in ticks(plan.times, lambda n: figure(n, "g"), 6) if tick[0] % 1 == 0]
    for panel, greedy, title in zip(chart.panels(45, 55), (True, False), titles, strict=True):
        panel.across(plan.times * 1.03, tr("Times that the answer was given"), scale)
        panel.rows(_MOST_ANSWERS + 1)
        panel.write(0, 0.4, title, colours.ink, bold=True)
        tally = repeats.tally(results, greedy)
        shown = tally if len(tally) <= _MOST_ANSWERS else tally[: _MOST_ANSWERS - 1]
        lines = [
            (count, f"{_SIGNS[recalled[reply]]}“{reply}”", _recall_colour(recalled[reply]))
            for reply, count in shown
        ]
        if rest := [count for _, count in tally[len(shown) :]]:
            others = tr_count(
                "{count} other answer: see the table",
                "{count} other answers: see the table",
                len(rest),
            )
            lines.append((sum(rest), others, colours.marker))
        indent = plan.times * 34 / panel.width  # clear of the count
        for row, (count, text, colour) in enumerate(lines, 1):
            panel.bar(row + 0.08, 0.84, count, colours.wash(colour, 0.34))
            panel.write(0, row + 0.5, figure(count), colours.ink, bold=True)
            panel.write(indent, row + 0.5, text, colours.ink, room=panel.width - 62)
        if not tally:
            panel.bar(1.08, 0.84, plan.times, colours.wash(colours.faint, 0.6))
            panel.write(0, 1.5, _UNMEASURED(), colours.muted)
