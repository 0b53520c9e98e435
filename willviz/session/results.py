"""What a Session returns. Each result gives its command's JSON, and draws itself in a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from willviz.core.calls import Call
from willviz.core.conversation.costs import Cost, Prices, costs, total
from willviz.core.conversation.document import Document
from willviz.core.conversation.kinds import ShareKind
from willviz.core.conversation.log import ContextEdit, Log
from willviz.core.conversation.shares import shares
from willviz.core.notes import Note
from willviz.core.prompt.prompt import Prompt
from willviz.core.units import plural
from willviz.session import records
from willviz.session.records import ListedBlock
from willviz.session.turns import ExplainedCall, TurnCall, answer_of, as_sent
from willviz.why.elsewhere import Elsewhere
from willviz.why.losses import Detail, losses
from willviz.why.record import record
from willviz.why.trace import Trace
from willviz.why.two_models import other_record

if TYPE_CHECKING:
    from willviz.experiments.policies import Policies, PolicyTrial


class Result(ABC):
    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What the command prints with --json."""

    @abstractmethod
    def __str__(self) -> str: ...

    def __getitem__(self, field: str) -> Any:
        return self.to_dict()[field]

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {str(self)[:200]!r}>"

    def _repr_html_(self) -> str:
        from willviz.exports.notebook import draw

        return draw(self)


@dataclass(frozen=True, eq=False, repr=False)
class OfAChat(Result):
    """It keeps the chat as it was, so it stays true however the session goes on."""

    document: Document
    notes: tuple[Note, ...]


@dataclass(frozen=True, eq=False, repr=False)
class Inspection(OfAChat):
    prompt: Prompt

    @property
    def tokens(self) -> int:
        return self.prompt.tokens

    @cached_property
    def blocks(self) -> list[ListedBlock]:
        history = as_sent(self.document.chat.history, self.document.settings)
        return records.listed_blocks(self.prompt, history, self.document.token_counts)

    @property
    def dropped(self) -> list[str]:
        return [listed.part.block.text for listed in self.blocks if listed.dropped]

    def to_dict(self) -> dict[str, Any]:
        return records.prompt_record(self.prompt, self.document.settings, self.blocks)

    def __str__(self) -> str:
        return self.prompt.text


@dataclass(frozen=True, eq=False, repr=False)
class Reply(OfAChat):
    calls: Sequence[TurnCall]

    @property
    def text(self) -> str:
        return answer_of(self.calls[-1].call)

    def blocks(self, made: TurnCall) -> list[ListedBlock]:
        return records.listed_blocks(made.call.prompt, made.history, self.document.token_counts)

    def to_dict(self) -> dict[str, Any]:
        calls = [records.call_record(made.call, self.blocks(made)) for made in self.calls]
        return {"reply": self.text, "calls": calls}

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, eq=False, repr=False)
class Explained(OfAChat):
    found: ExplainedCall
    imported: str | None  # the reply that the chat ends with, which isn't the one explained
    elsewhere: Elsewhere | None = None  # what the rest of the file has of a fact that no turn has
    other: Call | None = None  # a second model's answer

    @property
    def verdict(self) -> str:
        return str(self["verdict"])

    def to_dict(self) -> dict[str, Any]:
        verdict, call, history, sources = self.found
        said = record(verdict, call, sources, self.imported, history)
        if self.other:
            said["other_model"] = other_record(call, self.other, history)
        if not (found := self.elsewhere) or found.fate == "never_said":
            return said
        outcome = "in_file" if found.fate == "in_file" else "unclear"
        return said | {"verdict": outcome, "sentence": found.sentence, "place": found.place or None}

    def __str__(self) -> str:
        return str(self["sentence"])


@dataclass(frozen=True, eq=False, repr=False)
class RecallCurve(OfAChat):
    expect: str
    stem: str
    points: list[dict[str, Any]]  # from the smallest budget up
    p_untold: float | None

    def to_dict(self) -> dict[str, Any]:
        model = self.document.model.name if self.document.model else None
        about = {"model": model, "expect": self.expect, "stem": self.stem}
        return {**about, "p_untold": self.p_untold, "points": list(map(dict, self.points))}

    def __str__(self) -> str:
        cuts = plural(len(self.points), "cut")
        measured = sum(point["p"] is not None for point in self.points)
        if measured < len(self.points):
            return f"The probability of “{self.expect}”, measured under {measured:,} of {cuts}."
        return f"The probability of “{self.expect}” under {cuts}."


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    model: str
    experiment: "Policies"
    outcomes: "list[PolicyTrial]"

    def to_dict(self) -> dict[str, Any]:
        subject, rows = self.experiment.subject, map(asdict, self.outcomes)
        return {
            "model": self.model,
            "budget": subject.request.settings.budget,
            "seed": subject.request.settings.sampling.seed,
            "expect": subject.fact,
            "stem": self.outcomes[0].stem,
            "policies": [
                {name: value for name, value in row.items() if name != "stem"}
                | {"refusal": row["refusal"] or None}
                for row in rows
            ],
        }

    def __str__(self) -> str:
        return self.experiment.finding(self.outcomes)


@dataclass(frozen=True, eq=False, repr=False)
class CallList(Result):
    log: Log
    prices: Prices | None = None

    @property
    def by_kind(self) -> list[dict[ShareKind, int]]:
        """Each call's tokens. They add up to its recorded size."""
        return [filled.by_kind for filled in shares(self.log)]

    @property
    def cost(self) -> Cost | None:
        """Of all the prompts, at the prices given."""
        return total(costs(self.log, self.prices)) if self.prices else None

    @cached_property
    def lost(self) -> dict[ContextEdit, tuple[Detail, ...] | None]:
        return dict(zip(self.log.compactions, losses(self.log), strict=True))

    def to_dict(self) -> dict[str, Any]:
        return records.log_record(self.log, self.lost, self.prices)

    def __str__(self) -> str:
        if not self.log.calls:
            return "This file recorded no calls."
        return f"{plural(len(self.log.calls), 'call')}, in tokens as {self.log.app} recorded them."


@dataclass(frozen=True, eq=False, repr=False)
class Traced(Result):
    found: Trace

    def to_dict(self) -> dict[str, Any]:
        found = self.found
        record = {"fate": found.fate, "sentence": found.sentence, "last_sent": found.last_sent}
        return record | {"fate_at_end": found.fates[-1], "place": found.place or None}

    def __str__(self) -> str:
        return self.found.sentence


@dataclass(frozen=True, eq=False, repr=False)
class Exported(Result):
    path: str
    format: str
    note: str  # what the user should know about the file

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        return f"Wrote {self.path} ({self.format}). {self.note}".strip()
