"""Guesses which of a transcript's labels are speakers, and their roles. It may ask instead."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import groupby, pairwise

from willviz.core.blocks import Role
from willviz.core.language import Later, sentences, tr
from willviz.formats.importers import page
from willviz.formats.importers.labels import Label, Style, find_labels, mark
from willviz.formats.importers.vocabulary import (
    BUTTONS,
    GREETINGS,
    ROLES,
    fold,
    is_heading,
    is_product,
)

SIDES: tuple[Role, Role] = ("user", "assistant")
_MARKS = {mark(role): role for role in ROLES}
_STYLES: tuple[Style, ...] = ("colon", "site", "heading", "bare", "decorated")
_READ_AS: dict[Role, Later] = {
    "user": Later('"{name}" is read as the user.'),
    "assistant": Later('"{name}" is read as the assistant.'),
}


class Cast:
    """The labels that could be speakers, and the role of each key that seems to be one.

    `question` says what can't be told, and `assumption` what was settled by position alone.
    """

    def __init__(self, lines: Sequence[str]) -> None:
        self._lines = lines
        self._all = self._unquoted(find_labels(lines))
        self.roles: dict[str, Role] = {}
        self.question = self.assumption = ""
        # A transcript marks its turns in one way. Labels in other styles are likely its content.
        self.style = max(_STYLES, key=self._strength)
        self._main = [label for label in self._all if label.style == self.style]
        self._counts = Counter(label.key for label in self._all)
        keys = {label.key for label in self._main}
        self.labels = [
            label
            for label in self._all
            if label.style in (self.style, "mark")
            or (label.key not in keys and (label.meaning or self._counts[label.key] > 1))
        ]
        if not self._by_buttons():
            self._by_names()

    def turns(self) -> list[Label]:
        return [label for label in self.labels if self.roles.get(label.key) in SIDES]

    def _unquoted(self, labels: Sequence[Label]) -> list[Label]:
        """Leaves out the labels whose place or words show them to be part of a message."""
        firsts = {label.key: label for label in reversed(labels) if label.style == "site"}
        alone = {key for key, label in firsts.items() if not self._words(label)}
        kept: list[Label] = []
        for label in labels:
            words = self._words(label)
            if words and label.key in alone:  # a reply that quotes "You said: …"
                continue
            if not label.sure_role and label.key == "model" and is_product(fold(words[:60])):
                continue
            above = kept[-1] if kept and kept[-1].line == label.line - 1 else None
            opens_a_turn = above and above.style == label.style and not self._words(above)
            if not (opens_a_turn and label.style == "colon" and not (words or label.meaning)):
                kept.append(label)
        return kept

    def _ask(self, question: str) -> None:
        self.question = self.question or question

    def _ask_about(self, label: Label) -> None:
        self._ask(
            tr(
                '"{name}" on line {line} may be a speaker, or part of a message',
                name=label.name,
                line=label.line + 1,
            )
        )

    def _strength(self, style: Style) -> tuple[int, bool, int, bool]:
        labels = [label for label in self._all if label.style == style]
        known = [(m, label) for label in labels if (m := label.meaning) and m.role in SIDES]
        sides = len({m.role for m, _ in known})
        user = next((label for m, label in known if m.role == "user"), None)
        is_list = style == "decorated" and labels[:1] != self._all[:1]
        is_sure = any(m.sure for m, _ in known)
        if sides < 2 and (is_list or (style in ("bare", "decorated") and not is_sure)):
            return -1, False, 0, False
        if user and user.sure_role and len({label.key for label in labels}) > 1:
            sides = 2  # the other side may have a name of its own
        return sides, user is not None, -(user.line if user else 0), is_sure

    def _by_buttons(self) -> bool:
        """Claude's page names no speakers, but has Edit under a message and Retry under a reply."""
        buttons = [label for label in self._all if label.style == "button"]
        roles = [BUTTONS[label.key] for label in buttons]
        if len(set(roles)) < 2 or any(label.style == "mark" for label in self._all):
            return False
        if any(
            label.sure_role and (label.line < buttons[0].line or self.style == "site")
            for label in self._main
            if label.style != "bare" or self._strength("bare")[0] == 2
        ):
            return False
        if roles[0] == "user" or any(first == second for first, second in pairwise(roles)):
            self._ask(
                tr('its "{name}" lines don\'t show where each turn ends', name=buttons[0].name)
            )
            return True
        self.style, self.labels = "button", buttons
        self.roles = {label.key: BUTTONS[label.key] for label in buttons}
        self.assumption = tr(
            'It is split at its "{first}" and "{second}" lines.',
            first=buttons[0].name,
            second=buttons[1].name,
        )
        return True

    def _by_names(self) -> None:
        names = [label for label in self._main if label.meaning or not is_heading(label.key)]
        for side in SIDES:
            if first := next((label for label in names if label.sure_role == side), None):
                self.roles[first.key] = side
        if marks := {label.key: _MARKS[label.key] for label in self._all if label.key in _MARKS}:
            self.roles |= marks
            self._add_system_and_tools()
            return
        is_sure = bool(self.roles)
        if not is_sure:
            self._without_sure_names([label for label in names if not label.sure_role])
        for side in SIDES:
            if self.roles and side not in self.roles.values():
                self._add_partner(side)
        if self.style == "bare" and len(self.roles) < 2:  # one word alone on a line proves nothing
            self.roles = {}
        if self.roles and not is_sure and not self._opens_as_a_dialogue():
            first, self.roles = self.turns()[0], {}
            self._ask_about(first)
        self._add_second_names()
        self._add_system_and_tools()
        self._check_turns()

    def _without_sure_names(self, names: Sequence[Label]) -> None:
        """The first two names are the speakers, if the text is plainly a dialogue between them."""
        firsts = list({label.key: label for label in reversed(names)}.values())
        pair = sorted(firsts, key=lambda label: label.line)[:2]
        for label in pair:
            if label.meaning:
                self.roles[label.key] = label.meaning.role
                return
        keys = {label.key for label in pair}
        turns = [label for label in names if label.key in keys]
        changes = sum(first.key != second.key for first, second in pairwise(turns))
        filled = sum(1 for line in self._lines if line.strip())
        systems = sum(label.sure_role == "system" for label in self._main)
        if len(pair) < 2 or self.style != "colon":
            return
        if changes < 2 and len(turns) + systems < filled:
            if pair[0].line == 0:
                self._ask_about(pair[1])
            return
        for label in names:
            is_alike = bool(self._words(label)) == bool(self._words(pair[0]))
            if label.key not in keys and self._counts[label.key] > 1 and is_alike:
                self._ask_about(label)
        opening = fold(" ".join(self._lines[pair[0].line : pair[1].line]))
        if any(greeting in opening for greeting in GREETINGS):
            self._ask(tr('"{name}" speaks first, but sounds like the assistant', name=pair[0].name))
            pair.reverse()
        self.roles = {label.key: side for label, side in zip(pair, SIDES, strict=True)}
        self.assumption = tr(
            '"{user}" is read as the user, and "{assistant}" replies.',
            user=pair[0].name,
            assistant=pair[1].name,
        )
        if other := next((label for label in names if label.key not in keys), None):
            if self._counts[pair[1].key] == 1 and self._lines[pair[0].line + 1 : pair[1].line]:
                self._ask_about(other)
            if not other.meaning:
                remark = tr('"{name}" is no speaker.', name=other.name)
                self.assumption = sentences(self.assumption, remark)

    def _add_partner(self, side: Role) -> None:
        """The name that most often answers the user, or that the assistant most often answers."""
        labels = [
            label
            for label in self.labels
            if label.key in self.roles
            or ("bare" not in (label.style, self.style) and label.sure_role == side)
            or (label.style == self.style and not label.sure_role and not is_heading(label.key))
        ]
        if side == "user":
            labels.reverse()
        runs = [list(run) for _, run in groupby(labels, lambda label: label.key in self.roles)]
        gaps = [run for run in runs if run[0].key not in self.roles]
        if len(gaps) > 1 and gaps[0] is runs[0]:  # it neither answers nor is answered
            del gaps[0]
        present = Counter(key for gap in gaps for key in {label.key for label in gap})
        nearest = Counter(gap[0].key for gap in gaps)
        most = max(present.values(), default=0)
        rivals = [
            label
            for gap in gaps
            for label in gap
            if present[label.key] == most and (label.style == self.style or label.key in nearest)
        ]
        if not rivals:
            return
        partner = max(rivals, key=lambda label: (nearest[label.key], label.style == self.style))
        rivals = [label for label in rivals if label.key != partner.key]
        usual = next((r for r in rivals if r.meaning and r.meaning.role == side), None)
        if not partner.meaning:
            known = self.turns()[0]
            between = sum(1 for line in self._lines[known.line : partner.line] if line.strip())
            is_late = between > (1 if self._words(known) else 2)
            is_bare = partner.style == "colon" and not self._words(partner)
            if is_late and is_bare and self._words(known) and not usual:
                self._ask_about(partner)  # it is laid out as a heading would be
                return
            if usual and (is_late or side == "user"):
                if side == "assistant" and most == 1 and usual.key != "model":
                    self._ask_about(partner)
                partner = usual
            elif rivals and (is_late or side == "user"):
                self._ask_about(partner)
        if not partner.meaning or partner.meaning.role != side:
            self.assumption = _READ_AS[side](name=partner.name)
        self.roles[partner.key] = side

    def _words(self, label: Label) -> str:
        return self._lines[label.line][label.end :].strip()

    def _opens_as_a_dialogue(self) -> bool:
        """Other text above unknown names may be a chat, and the names its replies' headings."""
        turns = self.turns()
        systems = [label for label in self._all if label.sure_role == "system"]
        top = min(label.line for label in (turns[0], *systems))
        fields = re.compile(r"\W*+\w++\W{0,2}: \S")  # "Date: …"
        lines = [line for line in self._lines[:top] if not fields.match(line)]
        above = [line.strip() for line in page.split_title(lines)[1].split("\n") if line.strip()]
        if page.is_prompt(above):
            return bool(above or self._words(turns[0])) or not page.has_footer(self._lines)
        text = "\n".join(above)
        if all(len(name) > 1 and name in text for name in {label.name for label in turns}):
            return True
        asks = any(re.search("[?？؟]", self._lines[label.line]) for label in turns)
        return len(above) == 1 and asks and not re.search("[?？؟]", text)

    def _add_second_names(self) -> None:
        """A side's second well-known name speaks only where it is that side's turn."""
        turns = self.turns()
        languages = {known.language for label in turns if (known := label.meaning)}
        last: Label | None = None
        ahead = 0
        for label in self._main:
            while ahead < len(turns) and turns[ahead].line <= label.line:
                last, ahead = turns[ahead], ahead + 1
            side, known = label.sure_role, label.meaning
            if label.key in self.roles or side not in SIDES or not (last and known and side):
                continue
            is_alike = known.language in ("", *languages) or languages == {""}
            comes_next = ahead < len(turns) and self.roles[turns[ahead].key] == side
            if self.roles[last.key] != side and not comes_next:
                if is_alike:
                    self.roles[label.key], last = side, label
                elif any(other.sure_role and other.line > label.line for other in self._main[-9:]):
                    self._ask_about(label)
            elif is_alike and (known.language or (last.meaning and not last.meaning.language)):
                self._ask_about(label)

    def _add_system_and_tools(self) -> None:
        """Among the turns, "System: Linux" may be one line of a list."""
        turns = self.turns()
        start = turns[0].line if turns else len(self._lines)
        fields = {label.line for label in self._main if not label.sure_role}
        fields -= {label.line for label in turns}
        is_english = any(label.meaning and label.meaning.language == "en" for label in turns)
        for label in self.labels:
            role, known = label.sure_role, label.meaning
            if not (role and known) or role in SIDES:
                continue
            if label.line < start:
                is_main = label.style == self.style
                if (turns or label.style != "bare") and (is_main or (turns and role == "system")):
                    self.roles[label.key] = role
            elif label.style == self.style and self.style != "site":
                is_listed = not fields.isdisjoint((label.line - 1, label.line + 1))
                if known.language == "en" or label.key in self.roles:
                    self.roles[label.key] = role
                    if is_listed and self.style == "colon":
                        self._ask_about(label)
                elif not is_listed and not is_english:
                    self._ask_about(label)

    def _check_turns(self) -> None:
        """Asks about a name that stands where a turn of the other side is missing."""
        turns = self.turns()
        starts = {
            label.line: self.roles[label.key] for label in self.labels if label.key in self.roles
        }
        side: Role | None = None
        skipped: list[Label] = []
        for label in self._all:
            if role := starts.get(label.line):
                for other in skipped:
                    if side is None:
                        is_name = other.sure_role == "user" and role == "assistant"
                        is_odd = is_name or (self._counts[other.key] > 1 and self.style != "site")
                        if is_odd and other.style in (self.style, "decorated", "colon"):
                            self._ask_about(other)
                    elif role == side and side in SIDES:
                        self._ask_about(other)
                side, skipped = role, []
            elif label.sure_role in SIDES or (
                label.style == self.style and (side == "user" or not is_heading(label.key))
            ):
                skipped.append(label)
        for other in skipped:
            recurs = self._counts[other.key] > 1 and not is_heading(other.key)
            if side == "user" and recurs and len(turns) < 4:
                self._ask_about(other)
        if self.roles and not turns:
            for other in self._all:
                if other.key not in self.roles and not is_heading(other.key):
                    self._ask_about(other)
        if len({self.roles[label.key] for label in turns}) == 1 and len(turns) > 1:
            lines = self._lines[turns[0].line :]
            if sum(1 for line in lines if line.strip()) > sum(
                1 if self._words(t) else 2 for t in turns
            ):
                self._ask(tr('only the turns of "{name}" have a label', name=turns[0].name))
