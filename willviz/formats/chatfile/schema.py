"""Versions 1 to 3 of the file, spelled out so that a change to the code can't alter them."""

from typing import Annotated, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field

from willviz.formats import signature
from willviz.why.findings import Outcome

FORMAT = signature.FORMAT
VERSION = 3  # its findings have other keys, and name what they measure

T = TypeVar("T")
# One problem is enough to name, and listing a million would take gigabytes.
Many = Annotated[list[T], Field(fail_fast=True)]
Count = Annotated[int, Field(ge=0, lt=2**31)]
Positive = Annotated[int, Field(ge=1, lt=2**31)]
SavedShare = Annotated[float, Field(ge=0, le=1)]
SavedSeconds = Annotated[float, Field(ge=0)]
SavedChoice = tuple[Count, SavedShare, SavedShare]  # id, p, chance
Time = Annotated[float, Field(ge=0, lt=32_000_000_000)]  # every platform can show it as a date
_NUMBERED = "(passage|note|recalled|example|system|summary):[0-9]{1,8}"
ExtraSource = Annotated[str, Field(pattern=f"^(tools|document|summary|{_NUMBERED})$")]
SavedSource = Count | Literal["template", "system", "open"] | ExtraSource
Sources = Annotated[Many[SavedSource], Field(min_length=1)]
Nats = Annotated[float, Field(gt=-1e9, lt=1e9)]
_HASH = "[0-9a-f]{20}"
Key = Annotated[str, Field(pattern=f"^{_HASH}$")]
Token = tuple[Count, str, SavedShare, Positive]  # id, piece, p, rank
SavedScore = Annotated[Many[Token], Field(min_length=1)]
SavedStemSource = Literal["given", "answer", "restored", "told", "none"]
SavedFault = Literal["summed", "cached_summed", "fresh_only", "under_cached", "over_window"]
SavedFate = Literal[
    "sent",
    "cut",
    "summed_up",
    "history_off",
    "left_out",
    "reasoning",
    "unused_note",
    "not_retrieved",
    "dropped_by_app",
]


class Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class SavedBlock(Record):
    role: Literal["system", "user", "assistant", "tool"]
    text: str
    origin: Literal[
        "typed",
        "generated",
        "imported",
        "template",
        "filler",
        "tool",
        "memory",
        "summary",
        "attached",
    ]
    kind: Literal[
        "message",
        "instructions",
        "memory",
        "reasoning",
        "tool_call",
        "attachment",
        "tools",
        "example",
    ]
    name: str
    call_id: str


class Shape(Record):
    layers: Count
    heads: Count
    head_size: Count
    value_bytes: Count
    key_type: Literal["F16", "Q8_0"] = "F16"


class Model(Record):
    name: str
    quantization: str
    fingerprint: str
    backend: str
    trained_context: Positive
    shape: Shape | None
    cache_note: str
    warnings: Many[str]
    native_tools: bool
    pieces: Annotated[dict[int, str], Field(fail_fast=True)]


class SavedPart(Record):
    model: Count
    block: Count
    ids: Many[Count]
    head: Count
    tail: Count
    opener: str
    body: str | None
    closer: str
    note: str


class SavedSampling(Record):
    temperature: Annotated[float, Field(ge=0)]
    top_k: Count
    top_p: SavedShare
    seed: Annotated[int, Field(ge=0)] | None


class Client(Record):
    tools: Many[str]
    tool_choice: str
    response_schema: str
    strict: bool
    stop: Many[str]
    after_others: bool = False


class SavedAttachment(Record):
    block: Count
    in_passages: bool


class SavedSettings(Record):
    budget: Positive
    reserve: Count
    max_tokens: Positive
    system: Count | None
    history: bool
    sampling: SavedSampling
    cache: Literal["reuse", "discard", "shift"]
    date: str
    policy: Literal["oldest", "middle", "summary", "notes", "stop"]
    tools: bool
    think: bool
    keep_reasoning: bool
    memory: Literal["off", "all", "recall"]
    client: Client | None = None
    attachment: SavedAttachment | None = None


class SavedStep(Record):
    chosen: SavedChoice
    top: Annotated[Many[SavedChoice], Field(min_length=1)]
    forced: bool = False
    ends: bool = False
    constrained: bool = False


class Cache(Record):
    reused: Count
    computed: Count
    generated: Count
    shifted: Count = 0
    cannot_shift: bool = False
    prepared: bool = False


class SavedExtra(Record):
    source: ExtraSource
    block: Count
    author: Literal["", "user", "model"] = ""
    created: Time = 0.0
    score: float | None = None


class SavedCall(Record):
    model: Count
    settings: SavedSettings
    stack: Annotated[Many[tuple[SavedSource, Count]], Field(min_length=1)]
    why: Literal["budget", "history_off"]
    extras: Many[SavedExtra]
    marks: Many[tuple[Count, Literal["pinned", "left_out"]]]
    covers: Count
    # Each with the first request that lacked it, and what the other app put in its place.
    withheld: Many[tuple[Count | ExtraSource, Positive, Literal["", "summary", "text"]]] = []
    cause: Literal["send", "again", "what_if", "forced", "summary"]
    inherited: Count
    cache: Cache
    stop: Literal["end", "max_tokens", "budget", "stopped", "tool_call"]
    tool: str
    read_seconds: SavedSeconds
    write_seconds: SavedSeconds
    before: Many["SavedCall"]
    steps: Many[SavedStep]


class SavedNode(Record):
    parent: Count | None
    block: Count
    mark: Literal["", "pinned", "left_out"] = ""
    call: SavedCall | None = None


class Ruler(Record):
    model: Count
    opening: Count
    added: Count | None
    parts: Many[Count]


class SavedStem(Record):
    kind: Literal["stem"]
    key: Annotated[str, Field(pattern=f"^(stem {_HASH} )?{_HASH}$")]
    fact: str = ""
    text: str
    source: SavedStemSource
    form: str = ""


class SavedPoint(Record):
    kind: Literal["point"]
    key: Annotated[str, Field(pattern=f"^(point|untold) {_HASH} {_HASH}$")]
    word: str = ""
    stem: str = ""
    prompt: str = ""
    score: SavedScore
    answer_due: bool = False
    call: SavedCall | None


class SavedVerdict(Record):
    kind: Literal["verdict"]
    key: Annotated[str, Field(pattern=f"^verdict {_HASH} {_HASH}$")]
    outcome: Outcome
    fact: str
    stem: tuple[str, SavedStemSource]
    reply: str
    copies: Many[tuple[SavedSource, SavedFate, bool]]  # the last says whether the model wrote it
    sent: SavedScore
    restored: SavedScore | None
    removed: SavedScore | None
    repeated: SavedScore | None
    other_reply: str | None
    steered: bool
    cut_short: bool
    form: str = ""
    correction: tuple[Count, str, bool, bool] | None = None  # its block, its value, sent, sure
    prompts: dict[str, Key] = {}


class Explanation(Record):
    kind: Literal["explanation"]
    key: Annotated[str, Field(pattern=f"^(verdict|why {_HASH}) {_HASH} {_HASH}$")]
    outcome: Outcome
    reply: str
    causes: Many[tuple[Sources, Nats, SavedFate]]
    dependent: Many[Count]
    quote: tuple[SavedSource, Count, Count, str] | None
    other_reply: str | None
    changed: Many[SavedSource]
    proof: tuple[Annotated[str, Field(min_length=1)], str, SavedShare, SavedShare] | None
    untried: Count
    quoted: Many[SavedSource] = []
    passage: str = ""  # that the reply overlooked
    control: SavedShare | None = None
    prompts: dict[str, Key] = {}


class Blame(Record):
    kind: Literal["blame"]
    key: Annotated[str, Field(pattern=f"^blame {_HASH}$")]
    losses: Many[tuple[Sources, Nats]]


SavedFinding = SavedStem | SavedPoint | SavedVerdict | Explanation | Blame
AnyFinding = Annotated[SavedFinding, Field(discriminator="kind")]


class SavedContextEdit(Record):
    kind: Literal["summary", "encrypted", "cleared", "dropped", "hidden"]
    at: Count
    before_call: Count
    removed: Many[Count]
    summary: Count | None
    added: Many[Count]


class SavedLog(Record):
    app: str
    blocks: Annotated[Many[Count], Field(min_length=1)]
    calls: Many[tuple[Count, Annotated[int, Field(ge=1, lt=2**33)], Count | None]]
    edits: Many[SavedContextEdit]
    context_window: Count | None
    starts_late: bool
    written: Many[Count | None] = []  # for each call
    faults: dict[int, SavedFault] = {}
    gaps: Many[tuple[Count, Count, str]] = []
    longest_result: Count | None = None


class SavedWatched(Record):
    fact: Annotated[str, Field(min_length=1, max_length=1000)]
    stem: Annotated[str, Field(max_length=1000)] | None
    guessed_for: str
    paused: bool


class Tables(Record):
    """What is stored once, and referred to by index."""

    models: Many[Model]
    blocks: Many[SavedBlock]
    parts: Many[SavedPart]


class SavedChat(Tables):
    title: str
    draft: str = ""
    checksum: int | None = None
    edited: bool = False
    head: Count | None
    settings: SavedSettings
    ruler: Ruler | None
    nodes: Many[SavedNode]
    findings: Many[AnyFinding] = []
    watched: SavedWatched | None = None
    log: SavedLog | None = None
    imported_in_part: bool = False
